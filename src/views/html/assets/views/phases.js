// The run by phase and by process, and two phases in detail: macros and LLVM's passes.

import { phaseBar } from "../code.js";
import { h, note, swatch } from "../elements.js";
import { duration, percent } from "../format.js";
import { countColumn, meterColumn, optional, table, timeColumn } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Child, View } from "../types.js" */

/** @param {Run} run @param {State} state @returns {View} */
export function phasesView(run, state) {
  const { phases, probes_s: probes } = run.report;
  const { stages: allStages, phase_sum_s: whole } = run.data.overview;
  /** @type {(tag: string, name: Child, time: number, of: string[]) => HTMLElement} */
  const row = (tag, name, time, of) =>
    h(
      "tr",
      { "data-phases": of.join(" ") },
      h(tag, name),
      h(`${tag}.number`, duration(time)),
      h(`${tag}.number.share`, percent(time, whole)),
    );
  const stages = allStages.map((stage) => {
    const paints = stage.phases.map((phase) => run.data.phases[phase]);
    const parts = stage.phases.map((phase, at) =>
      row("td", [swatch(paints[at]), paints[at].name], phases[phase], [phase]),
    );
    const isOnePhase = paints.length === 1 && paints[0].name === stage.name;
    const heading = row("th", [isOnePhase && swatch(paints[0]), stage.name], stage.total_s, stage.phases);
    return h("table.stage", heading, !isOnePhase && parts);
  });
  return {
    content: [
      h(
        "div.card",
        phaseBar(run, Object.fromEntries(allStages.flatMap((stage) => stage.phases).map((it) => [it, phases[it]]))),
        h("div.stages", stages),
        probes > 0 && note(`Start-up has ${duration(probes)} for jlat's probes.`),
      ),
      processesCard(run, state.within("processes")),
      macrosCard(run, state.within("macros")),
      passesCard(run, state.within("passes")),
    ],
  };
}

/** @param {Run} run @param {State} state */
function processesCard(run, state) {
  const { processes } = run.report;
  if (!processes.length) return null;
  const grid = table(
    [
      { title: "Process", key: (row) => row.name, cell: (row) => h("code", row.name) },
      optional({
        title: "Started",
        number: true,
        key: (row) => row.start_s,
        cell: (row) => run.startLink(row.start_s, row.elapsed_s),
      }),
      timeColumn("Ran for", (row) => row.elapsed_s),
      timeColumn("Loading", (row) => row.loading_s),
      meterColumn("Compiling", processes, (row) => row.compiling_s),
    ],
    processes,
    { size: 8, sortedBy: 4, state },
  );
  return h("div.card.processes", h("h3", "Processes"), grid, run.leftOut("processes", "later one"));
}

/** @param {Run} run @param {State} state */
function macrosCard(run, state) {
  const { macros } = run.report;
  if (!macros.length) return null;
  const grid = table(
    [
      { title: "Macro", key: (row) => row.name, cell: (row) => h("code", row.name) },
      optional({ title: "Defined at", cell: (row) => run.place(row) }),
      countColumn("Expansions", (row) => row.expansions),
      meterColumn("Time", macros, (row) => row.total_s),
    ],
    macros,
    { size: 4, sortedBy: 3, state },
  );
  return h("div.card.macros", h("h3", "Macros"), grid, run.leftOut("macros", "cheaper macro"));
}

/** @param {Run} run @param {State} state */
function passesCard(run, state) {
  const passes = run.report.llvm_passes.flatMap((method) => method.passes.map((pass) => ({ ...pass, method })));
  if (!passes.length) return null;
  const grid = table(
    [
      { title: "Pass", key: (row) => row.name, cell: (row) => h("code", row.name) },
      { title: "Method", key: (row) => row.method.function, cell: (row) => h("code", row.method.function) },
      optional({ title: "Defined at", cell: (row) => run.place(row.method) }),
      { title: "Share of the method", number: true, cell: (row) => percent(row.total_s, row.method.total_s) },
      meterColumn("Time", passes, (row) => row.total_s),
    ],
    passes,
    { size: 8, sortedBy: 4, state },
  );
  return h("div.card.passes", h("h3", "LLVM's passes"), grid, run.leftOut("llvm_passes", "cheaper method"));
}
