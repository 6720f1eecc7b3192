// The table of test sets.

import { h } from "../elements.js";
import { filteredTable, meterColumn, optional, timeColumn } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Report, View } from "../types.js" */

/** @param {Run} run @param {State} state @returns {View | null} */
export function testSetsView(run, state) {
  const sets = run.report.test_sets;
  if (!sets.length) return null;
  /**
   * A set is named with its parent, unless that is an outermost set, which usually holds all the others.
   * @param {Report["test_sets"][0]} set
   */
  const name = (set) => [h("code", set.name), set.depth > 1 && h("span.quiet", ` (in ${set.parent})`)];
  /** @param {Report["test_sets"][0]} set */
  const span = (set) => run.startLink(set.start_s, set.total_s);
  const { box, element } = filteredTable(
    [
      { title: "Test set", key: (set) => set.name, cell: name },
      optional({ title: "At", cell: (set) => run.place(set) }),
      optional({ title: "Started", number: true, key: (set) => set.start_s, cell: span }),
      timeColumn("Compiling", (set) => set.compile_s),
      timeColumn("Running", (set) => set.run_s),
      optional(timeColumn("Packages", (set) => set.packages_s)),
      optional(timeColumn("Without inner sets", (set) => set.own_s)),
      meterColumn("Time", sets, (set) => set.total_s),
    ],
    sets,
    { state, sortedBy: 7, noun: "test set", text: (set) => set.name },
  );
  return { content: h("div.card", h("div.row.tools", box), element, run.leftOut("test_sets", "quicker set")) };
}
