// The flamegraph view.

import { Chart } from "../chart.js";
import { chooser } from "../controls.js";
import { fill, h, note } from "../elements.js";
import { duration, percent, plural } from "../format.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Flame, Item, View } from "../types.js" */

const TREES = {
  specializations: "By specialization",
  methods: "Merged by method",
  inverted: "Inverted",
  sampled: "Sampled, with run time",
};
const COLOURS = [
  ["owner", "Colour by owner"],
  ["phase", "Colour by phase"],
];

/** @param {Run} run @param {State} state @returns {View} */
export function flamegraphView(run, state) {
  const flames = run.data.flames.filter((flame) => extentOf(flame) > 0);
  if (!flames.length) return { content: note("This run compiled and loaded nothing.") };
  const chart = new Chart(run, state, {
    name: "Flamegraph",
    hint: "Click a frame to zoom in, or use the arrow keys and Enter. Callers are above their callees.",
  });
  const folded = h("p.note.folded");
  state.watch(["tree", "colours"], () => {
    const flame = flames.find((flame) => flame.id === state.get("tree")) ?? flames[0];
    chart.load(flameItems(run, flame, state.get("colours") === "phase"), flame.findings, extentOf(flame));
    fill(folded, flame.folded);
  });
  const trees = flames.map(({ id }) => [id, TREES[id]]);
  const tools = [
    chart.search,
    chooser(state, "tree", "Tree", trees, { zoom: null, item: null }),
    chooser(state, "colours", "Colours", COLOURS),
    chart.reset,
    chart.found,
    chart.legend,
  ];
  return {
    content: h("div.card", h("div.row.tools", tools), chart.plot, chart.details, folded),
    attach: () => chart.draw(),
    reveal: () => chart.reveal(),
  };
}

/** @param {Flame} flame */
const extentOf = (flame) => flame.frames[0][1];

/**
 * Lays out the frames of a tree, which come in pre-order.
 * @param {Run} run @param {Flame} flame @param {boolean} isByPhase @returns {Item[]}
 */
function flameItems(run, flame, isByPhase) {
  /** @param {number} value */
  const amount = (value) => (flame.id === "sampled" ? plural(value, "sample") : duration(value / 1e6));
  const next = [0];
  return flame.frames.map(([row, total, own, labelIndex, byOwner, byPhase]) => {
    const [start, label] = [next[row], run.data.labels[labelIndex]];
    next[row] += total;
    next[row + 1] = start;
    return {
      start,
      end: start + total,
      row,
      label,
      line: label.is_line ? label : null,
      size: `${amount(total)}, ${percent(total, extentOf(flame))}`,
      paint: run.data.paints[isByPhase ? byPhase : byOwner],
      findings: [],
      remark: own > 0 && own < total ? `${amount(own)} by itself` : null,
    };
  });
}
