// What loading and precompiling each package cost.

import { h, note } from "../elements.js";
import { duration } from "../format.js";
import { filteredTable, meterColumn, optional, table, timeColumn } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Child, Precompiled, View } from "../types.js" */

/** @param {Run} run @param {State} state @returns {View} */
export function packagesView(run, state) {
  const { packages, longest_chain: chain, longest_chain_s: length } = run.report.precompilation;
  const chainTitle = `Longest dependency chain, ${duration(length)} on any number of cores`;
  const unlisted = run.leftOut("precompiled", "quicker package");
  return {
    content: [
      loadingCard(run, state),
      packages.length > 0 && precompiledCard("precompiled", "Precompilation", packages, state, unlisted),
      chain.length > 1 && precompiledCard("chain", chainTitle, chain, state),
    ],
  };
}

/** @param {Run} run @param {State} state */
function loadingCard(run, state) {
  const rows = run.report.packages;
  const isMeasured = !run.report.unmeasured_phases.includes("load");
  if (!rows.length) return note(isMeasured ? "This run loaded no package." : "Package loading was not measured.");
  const { box, element } = filteredTable(
    [
      { title: "Package", key: (row) => row.name, cell: (row) => h("code", row.name) },
      optional({ title: "First needed by", cell: (row) => run.place(row) }),
      timeColumn("Loading", (row) => row.load_s),
      optional(timeColumn("Precompilation", (row) => row.precompile_s)),
      optional(timeColumn("__init__", (row) => row.init_s)),
      optional(timeColumn("Compiling", (row) => row.compile_s)),
      meterColumn("Total, without dependencies", rows, (row) => row.total_s),
    ],
    rows,
    { state, sortedBy: 6, noun: "package", text: (row) => row.name },
  );
  return h("div.card.loading", h("div.row.tools", box), element, run.leftOut("packages", "cheaper package"));
}

/** @param {string} id @param {string} title @param {Precompiled[]} rows @param {State} state @param {Child} [footnote] */
function precompiledCard(id, title, rows, state, footnote) {
  const grid = table(
    [
      { title: "Package", key: (row) => row.name, cell: (row) => h("code", row.name) },
      timeColumn("Started at", (row) => row.start_s),
      meterColumn("Time", rows, (row) => row.elapsed_s),
    ],
    rows,
    { state: state.within(id) },
  );
  return h(`div.card.${id}`, h("h3", title), grid, footnote);
}
