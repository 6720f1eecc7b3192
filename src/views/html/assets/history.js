// The served page's list of runs, and the diff of the shown run against its baseline.

import { button, h, note, prose, swatch } from "./elements.js";
import { baseName, bytes, clockTime, count, duration, STATUS, scriptName } from "./format.js";
import { countColumn, meterColumn, table, timeColumn } from "./table.js";

/** @import { State } from "./address.js" */
/** @import { Change, Diff, MethodChange, StoredRun } from "./served.js" */
/** @import { Child, Paint } from "./types.js" */

/** The server keeps an interrupted run only if the user cancelled it, so the history uses that word. */
export const ENDINGS = { ...STATUS, interrupted: "cancelled" };
const SHOWN_FINDINGS = 20;

/** A change as a percentage, such as `−45%`. A fall is green, and a rise is red. @param {Change} change */
export function changeOf({ old, new: now, percent: share }) {
  if (old == null || now == null) return null;
  if (share == null) return h("span.bad", "new");
  const rounded = Math.round(share);
  if (rounded === 0) return h("span.quiet", "same");
  return h(rounded < 0 ? "span.good" : "span.bad", `${rounded < 0 ? "−" : "+"}${count(Math.abs(rounded))}%`);
}

/**
 * @param {StoredRun[]} runs
 * @param {{shown?: StoredRun, baseline?: StoredRun}} chosen
 * @param {{show: (run: StoredRun) => void, compareWith: (run: StoredRun) => void}} actions
 * @param {State} state
 */
export function historyTable(runs, { shown, baseline }, actions, state) {
  /** @param {StoredRun} run */
  const choice = (run) =>
    h("input", {
      type: "radio",
      name: "baseline",
      value: run.id,
      checked: run === baseline && "",
      "aria-label": `Baseline: ${clockTime(run.started_unix_ms)}`,
      onclick: () => actions.compareWith(run),
    });
  /** @param {StoredRun} run */
  const started = (run) => [
    button(h("span.link", clockTime(run.started_unix_ms)), () => actions.show(run), { class: "plain", value: run.id }),
    run === shown && [" ", h("span.badge", "shown")],
  ];
  return table(
    [
      { title: "Baseline", cell: choice },
      { title: "Started", cell: started },
      {
        title: "Script",
        optional: true,
        cell: (run) => h("code", { title: run.script }, [scriptName(run.script), ...run.script_args].join(" ")),
      },
      { title: "Ending", cell: (run) => h(`span.badge.${run.status}`, ENDINGS[run.status]) },
      { title: "Julia", optional: true, cell: (run) => run.julia_version },
      { ...countColumn("Specializations", (run) => run.specializations), optional: true },
      { ...timeColumn("In all", (run) => run.wall_s), optional: true },
      meterColumn("Compiling", runs, (run) => run.compile_phases_s),
    ],
    runs,
    { size: 8, state, empty: "There is no run yet." },
  );
}

/** @typedef {[name: Child, change: Change, format: (value: number) => string]} ChangeRow */

/** @param {string} title @param {ChangeRow[]} rows */
function changesTable(title, rows) {
  /** @param {string} heading @param {"old" | "new"} side */
  const column = (heading, side) => ({
    title: heading,
    number: true,
    cell: (/** @type {ChangeRow} */ [, change, format]) => (change[side] == null ? "–" : format(change[side])),
  });
  return table(
    [
      { title, cell: ([name]) => name },
      column("Baseline", "old"),
      column("Shown", "new"),
      { title: "Change", number: true, cell: ([, change]) => changeOf(change) },
    ],
    rows.filter(([, change]) => change.old || change.new),
    { size: 20 },
  );
}

/** @param {MethodChange[]} methods @param {State} state */
function methodsTable(methods, state) {
  /** @type {(change: Change, format: (value: number) => string) => string} */
  const fromTo = (change, format) => `${format(change.old ?? 0)} → ${format(change.new ?? 0)}`;
  const difference = (/** @type {Change} */ change) => (change.new ?? 0) - (change.old ?? 0);
  const signed = (/** @type {number} */ time) =>
    h(time < 0 ? "span.good" : "span.bad", `${time < 0 ? "−" : "+"}${duration(Math.abs(time))}`);
  return table(
    [
      { title: "Method", key: (row) => row.name, cell: (row) => h("code", row.name) },
      {
        title: "Where",
        optional: true,
        cell: (row) => row.file && h("span.quiet", `${baseName(row.file)}:${row.line}`),
      },
      { title: "How", key: (row) => row.change, cell: (row) => row.change },
      {
        title: "Specializations",
        number: true,
        optional: true,
        key: (row) => Math.abs(difference(row.specializations)),
        cell: (row) => fromTo(row.specializations, count),
      },
      { title: "Time", number: true, optional: true, cell: (row) => fromTo(row.total_s, duration) },
      {
        title: "Change",
        number: true,
        key: (row) => Math.abs(difference(row.total_s)),
        cell: (row) => signed(difference(row.total_s)),
      },
    ],
    methods,
    { size: 10, sortedBy: 5, state },
  );
}

/** @param {Diff} diff @param {Record<string, Paint>} phases @param {State} state */
export function diffCard(diff, phases, state) {
  const findings = /** @type {const} */ ([
    ["resolved", "resolved", "good"],
    ["unreached", "perhaps not reached", "quiet"],
    ["new", "new", "bad"],
    ["remaining", "remaining", "quiet"],
  ]).map(([kind, name, tone]) =>
    diff.findings[kind]
      .slice(0, SHOWN_FINDINGS)
      .map((it) => h("p", h(`b.${tone}`, `${name}: `), `${it.rule}, ${duration(it.cost_s)}: `, prose(it.message))),
  );
  const totals = changesTable("Total", [
    ["In all", diff.wall_s, duration],
    ["Compiling", diff.compile_phases_s, duration],
    ["Specializations", diff.specializations, count],
    ["Longest single compile", diff.longest_compile_s, duration],
    ["Native code", diff.native_bytes, bytes],
    ["Peak memory", diff.peak_memory_bytes, bytes],
  ]);
  /** @type {ChangeRow[]} */
  const phaseRows = Object.entries(diff.phases).map(([id, change]) => [
    [swatch(phases[id]), phases[id].name],
    change,
    duration,
  ]);
  return h(
    "div.card.diff",
    h("h3", "What changed from the baseline to the shown run"),
    diff.warnings.map((warning) => h("p.bad", prose(warning))),
    findings,
    h("div.columns", totals, changesTable("Phase", phaseRows)),
    diff.methods.length > 0 && methodsTable(diff.methods, state),
    note(prose("Times vary from run to run, far more than counts. `jlat compare` tells a real change from noise.")),
  );
}
