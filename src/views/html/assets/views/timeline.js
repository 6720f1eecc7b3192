// The timeline view. Its unit is the microsecond.

import { Chart } from "../chart.js";
import { button, fill, h, largest, note, prose } from "../elements.js";
import { duration } from "../format.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Item, View } from "../types.js" */

/** The room that a mark on the axis needs. */
const LABEL_PIXELS = 48;

/** @param {Run} run @param {State} state @returns {View} */
export function timelineView(run, state) {
  const { timeline, labels, paints } = run.data;
  /** @type {Item[]} */
  const items = [];
  const headings = [];
  let row = 0;
  for (const track of timeline.tracks) {
    headings.push({ row, name: track.name });
    for (const [start, length, depth, label, paint, line] of track.spans) {
      items.push({
        start,
        end: start + length,
        row: row + depth,
        label: labels[label],
        line: line == null ? null : labels[line],
        size: duration(length / 1e6),
        paint: paints[paint],
        findings: [],
        remark: `${paints[paint].name}, from ${(start / 1e6).toFixed(3)} s on`,
      });
    }
    row += largest(track.spans, (span) => span[2]) + 1;
  }
  if (!items.length) return { content: note("This run has no spans to show.") };

  const axis = h("div.axis", { "aria-hidden": "true" });
  const chart = new Chart(run, state, {
    name: "Timeline",
    hint: "Click a span to zoom in, or use the arrow keys and Enter. Drag to pan; Ctrl and the wheel, + and - zoom.",
    onDraw: (from, to, pixels) => fill(axis, ticks(from, to, pixels)),
  });
  const end = largest(items, (item) => item.end);
  chart.load(items, timeline.findings, Math.max(Math.ceil(run.report.wall_s * 1e6), end), headings);
  const tools = [
    chart.search,
    button("+", () => chart.scale(0.5), { "aria-label": "Zoom in" }),
    button("−", () => chart.scale(2), { "aria-label": "Zoom out" }),
    chart.reset,
    chart.found,
    chart.legend,
  ];
  const folded = h("p.note.folded", prose(timeline.folded));
  return {
    content: h("div.card", h("div.row.tools", tools), axis, chart.plot, chart.details, folded),
    attach: () => chart.draw(),
    reveal: () => chart.reveal(),
  };
}

/** Marks at round times, about a hundred pixels apart. @param {number} from @param {number} to @param {number} pixels */
function ticks(from, to, pixels) {
  const power = 10 ** Math.floor(Math.log10(90 / pixels));
  const step = power * ([1, 2, 5].find((factor) => factor * power * pixels >= 90) ?? 10);
  const decimals = Math.max(0, -Math.floor(Math.log10(step / 1e6) + 1e-9));
  const marks = [];
  for (let at = Math.ceil(from / step) * step; at < to - LABEL_PIXELS / pixels; at += step) {
    marks.push(h("span", { style: `left:${(at - from) * pixels}px` }, `${(at / 1e6).toFixed(decimals)} s`));
  }
  return marks;
}
