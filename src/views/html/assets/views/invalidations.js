// What threw compiled code away, by package and by cause.

import { to } from "../address.js";
import { chooser, revealOpenRow } from "../controls.js";
import { h, link, note, prose } from "../elements.js";
import { count, duration } from "../format.js";
import { leftOutNote } from "../run.js";
import { countColumn, filteredTable, meterColumn, optional, table } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Cause, View } from "../types.js" */

const DEEDS = {
  inserted: "Defining ",
  replaced: "Overwriting a method with ",
  removed: "Deleting ",
  binding: "Redefining ",
  unknown: "Not logged by Julia",
};
const MAX_INDENT = 20;

/** @param {{package: string | null}} row */
const packageOf = (row) => row.package ?? "(no method)";

/** @param {Run} run @param {State} state @returns {View} */
export function invalidationsView(run, state) {
  const { headline, causes, packages, left_out: leftOut } = run.data.invalidations;
  if (!causes.length) return { content: note(prose(headline)) };
  const byPackage = table(
    [
      {
        title: "Package",
        key: packageOf,
        cell: (row) => link(to("invalidations", { package: packageOf(row) }), h("code", packageOf(row))),
      },
      optional(countColumn("Causes", (row) => row.causes)),
      countColumn("Invalidated", (row) => row.invalidated),
      countColumn("Compiled again", (row) => row.recompiled),
      meterColumn("Paid", packages, (row) => row.recompile_s),
    ],
    packages,
    { size: 6, sortedBy: 4, state: state.within("packages") },
  );
  /** @param {Cause} cause */
  const deed = ({ kind, signature, name }) => [
    DEEDS[kind],
    kind !== "unknown" && (name ? h("code", signature ?? name) : "a constant or a global"),
  ];
  const { box, element } = filteredTable(
    [
      { title: "Cause", cell: deed },
      optional({ title: "Where", cell: (row) => [row.package, " ", run.place(row)] }),
      countColumn("Invalidated", (row) => row.invalidated),
      optional(countColumn("Compiled again", (row) => row.recompiled)),
      meterColumn("Paid", causes, (row) => row.recompile_s),
    ],
    causes,
    {
      state,
      size: 8,
      sortedBy: 4,
      details: {
        key: "cause",
        id: (row) => String(causes.indexOf(row)),
        content: (row) => victimTree(run, state, causes.indexOf(row)),
      },
      noun: "cause",
      text: (row) => row.signature ?? row.name ?? "",
      choice: { key: "package", of: packageOf },
    },
  );
  const choices = [["", "All packages"], ...packages.map((row) => [packageOf(row), packageOf(row)])];
  const byCause = h(
    "div.card.causes",
    h("div.row.tools", h("h3", "By cause"), box, chooser(state, "package", "Package", choices)),
    element,
    leftOutNote(leftOut, "cheaper cause", "jlat invalidations --top all"),
  );
  return {
    content: [h("div.card.by-package", h("h3", prose(headline)), byPackage), byCause],
    reveal: () => revealOpenRow(byCause),
  };
}

/** @param {Run} run @param {State} state @param {number} index */
function victimTree(run, state, index) {
  const { causes, functions, unlisted } = run.data.invalidations;
  const cause = causes[index];
  const victims = cause.victims.map((victim, at) => ({ ...victim, row: functions[index][at] }));
  /** @param {number} time */
  const paid = (time) => time > 0 && duration(time);
  const tree = table(
    [
      {
        title: "Instance",
        cell: ({ depth, row, signature }) => {
          const style = `--depth:${Math.min(depth, MAX_INDENT)}`;
          return h("div.victim", { style, title: signature }, run.functionLink(row, h("code", signature)));
        },
      },
      optional({ title: "Defined at", cell: (victim) => run.place(victim) }),
      optional({ title: "Callers", number: true, cell: (victim) => count(victim.callers) }),
      { title: "Itself", number: true, cell: (victim) => paid(victim.recompile_s) },
      { title: "Paid", number: true, cell: (victim) => paid(victim.with_callers_s) },
    ],
    victims,
    { state: state.within(String(index)) },
  );
  return [
    note(
      "Each instance calls the one that it hangs from, and Paid includes those callers.",
      cause.on_load && " Cached package code is among them.",
    ),
    h("div.tree", tree),
    leftOutNote(unlisted[index], "more instance", "jlat invalidations --top all"),
  ];
}
