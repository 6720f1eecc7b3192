// Lines of the user's source, and bars of phases, which several views show.

import { h, prose } from "./elements.js";
import { duration } from "./format.js";

/** @import { Run } from "./run.js" */
/** @import { Child, Place, SourceLine } from "./types.js" */

/** The characters `from` up to `upTo` of a line, in their colours. @param {SourceLine} line @returns {Child} */
export function inked([, text, inks], from = 0, upTo = Infinity) {
  const characters = [...text];
  /** @type {(start: number, end: number) => string} */
  const part = (start, end) => characters.slice(Math.max(start, from), Math.min(end, upTo)).join("");
  const parts = inks.map(([start, end, ink], index) => [
    part(inks[index - 1]?.[1] ?? 0, start),
    part(start, end) && h(`span.${ink}`, part(start, end)),
  ]);
  return [parts, part(inks.at(-1)?.[1] ?? 0, Infinity)];
}

/** A place in the source, with `context` lines on each side. @param {Run} run @param {Place} place @param {number} context */
export function excerpt(run, place, context) {
  if (place.file == null) return null;
  if (!run.sourceOf(place)) return h("p", run.place(place), " ", prose(place.label));
  const lines = Array.from({ length: 2 * context + 1 }, (_, index) => {
    const line = run.sourceOf({ file: place.file, line: Number(place.line) - context + index });
    if (!line) return null;
    if (index !== context) return h("div.line", h("span.at", line[0]), h("span.text", inked(line)));
    const remark = h("span.remark", prose(place.label));
    return h("div.line.flagged", h("span.at", line[0]), h("span.text", marked(line, place)), remark);
  });
  return h("div.excerpt", run.place(place), lines);
}

/** @param {SourceLine} line @param {Place} place */
function marked(line, { column, end_line, end_column }) {
  if (column == null || end_column == null) return inked(line);
  const end = end_line === line[0] ? end_column - 1 : Infinity;
  return [inked(line, 0, column - 1), h("mark", inked(line, column - 1, end)), inked(line, end)];
}

/** @param {Record<string, number>} phases */
export const costliestPhases = (phases) => Object.entries(phases).sort((a, b) => b[1] - a[1]);

/** @param {Run} run @param {Record<string, number>} phases */
export function phaseBar(run, phases) {
  const spent = Object.entries(phases).filter(([, time]) => time > 0);
  const total = spent.reduce((sum, [, time]) => sum + time, 0);
  const parts = spent.map(([phase, time]) => {
    const { name, color } = run.data.phases[phase];
    const style = `flex:${(1000 * time) / total} 0 0;background:${color}`;
    return h("span", { style, title: `${name}: ${duration(time)}` }, time / total > (name.length + 1) / 170 && name);
  });
  return h("div.stack", { "aria-hidden": "true" }, parts);
}
