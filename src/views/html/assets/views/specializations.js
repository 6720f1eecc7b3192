// What was compiled: by function, down to its instances, and by method.

import { chooser, revealOpenRow } from "../controls.js";
import { h, note, prose, swatch } from "../elements.js";
import { bytes, count, duration } from "../format.js";
import { leftOutNote } from "../run.js";
import { countColumn, filteredTable, meterColumn, optional, table, timeColumn } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Column } from "../table.js" */
/** @import { PageFunction, Method, View } from "../types.js" */

const MAX_DEFINITIONS = 12;

/** @param {Run} run @param {State} state @returns {View} */
export function specializationsView(run, state) {
  const { functions: rows, owners, left_out: leftOut } = run.data;
  if (!rows.length) return { content: note("This run compiled nothing.") };
  const { box, element } = filteredTable(
    [
      { title: "Function", key: (row) => row.name, cell: (row) => h("code", row.name) },
      optional({
        title: "Module",
        key: (row) => row.module,
        cell: (row) => h("span.place", swatch(owners[row.owner]), row.module),
      }),
      countColumn("Specializations", (row) => row.specializations),
      meterColumn("Own compile time", rows, (row) => row.total_s),
      optional({ title: "What varies", cell: (row) => row.variations[0] && prose(row.variations[0].text) }),
    ],
    rows,
    {
      state,
      sortedBy: 3,
      details: { key: "open", id: (row) => row.id, content: (row) => functionDetails(run, state.within(row.id), row) },
      noun: "function",
      text: (row) => row.id,
      choice: { key: "owner", of: (row) => row.owner },
    },
  );
  const choices = Object.entries(owners).map(([owner, paint]) => [owner, `Only ${paint.name}`]);
  const functions = h(
    "div.card.functions",
    h("div.row.tools", box, chooser(state, "owner", "Owner", [["", "All code"], ...choices])),
    element,
    leftOutNote(leftOut.functions, "cheaper function", "jlat specializations"),
  );
  return { content: [functions, methodsCard(run, state.within("methods"))], reveal: () => revealOpenRow(functions) };
}

/** @param {Run} run @param {State} state @param {PageFunction} row */
function functionDetails(run, state, row) {
  const { labels } = run.data;
  const instances = table(
    [
      { title: "Specialization", cell: (it) => h("code", it.signature) },
      optional({ title: "First needed by", cell: (it) => it.line != null && run.place(labels[it.line]) }),
      optional(countColumn("Native code", (it) => it.native_bytes, bytes)),
      meterColumn("Own compile time", row.instances, (it) => it.total_s),
    ],
    row.instances,
    { size: 6, sortedBy: 3, state },
  );
  const variations = row.variations.map(({ text, forms, left_out: leftOut }, index) => {
    const grid = table(
      [
        { title: "Form", cell: (form) => h("code", form.text) },
        countColumn("Count", (form) => form.specializations),
        meterColumn("Time", forms, (form) => form.total_s),
      ],
      forms,
      { size: 6, sortedBy: 2, state: state.within(String(index)) },
    );
    return h("div.variation", h("h4", prose(text)), grid, leftOut > 0 && note(`${count(leftOut)} more left out.`));
  });
  // A keyword method is several methods on one line.
  const sites = new Map(row.methods.filter((it) => it.file).map((it) => [`${it.file}:${it.line}`, it]));
  const places = [...sites.values()].slice(0, MAX_DEFINITIONS).map((site) => run.place(site));
  const unlisted = row.specializations - row.instances.length;
  return [
    h(
      "div.row.links",
      places.length > 0 && h("span.quiet", "Defined at"),
      places,
      run.chartLinks({ function: row.id }),
    ),
    variations.length > 0 && h("div.columns", variations),
    instances,
    leftOutNote(unlisted, "cheaper specialization", "jlat specializations --function NAME"),
  ];
}

/** @param {Run} run @param {State} state */
function methodsCard(run, state) {
  const methods = run.report.methods.map((method, index) => ({ ...method, row: run.data.method_functions[index] }));
  /** @type {Column<Method>} */
  const running = {
    title: "Running, by samples",
    number: true,
    key: (it) => it.run_s,
    cell: ({ run_s: time, specializations_sampled: seen, specializations }) =>
      seen ? `~${duration(time)} in ${count(seen)} of ${count(specializations)}` : "unseen",
  };
  const { box, element } = filteredTable(
    [
      { title: "Method", key: (it) => it.name, cell: (it) => run.functionLink(it.row, h("code", it.name)) },
      { title: "Defined at", cell: (it) => run.place(it) },
      optional(countColumn("Specializations", (it) => it.specializations)),
      optional(countColumn("IR size", (it) => it.ir_statements)),
      optional(countColumn("Native code", (it) => it.native_bytes, bytes)),
      optional(timeColumn("In LLVM", (it) => it.llvm_s)),
      meterColumn("Own compile time", methods, (it) => it.total_s),
      ...(methods.some((it) => it.run_s != null) ? [optional(running)] : []),
    ],
    methods,
    { state, size: 6, sortedBy: 6, noun: "method", text: (it) => `${it.module}.${it.name}` },
  );
  const tools = h("div.row.tools", h("h3", "By method"), box);
  return h("div.card.methods", tools, element, run.leftOut("methods", "cheaper method"));
}
