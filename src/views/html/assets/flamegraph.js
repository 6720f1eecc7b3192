// The flamegraph view.

/** Lays out the frames of a tree, which come in pre-order. */
function flameItems(run, flame) {
  const amount = (value) => (flame.sampled ? plural(value, "sample") : duration(value / 1e6));
  const next = [0];
  const callers = [];
  return flame.frames.map(([row, total, own, labelIndex, byOwner, byPhase, finding]) => {
    const [start, label, parent] = [next[row], run.labels[labelIndex], callers[row - 1]];
    next[row] += total;
    next[row + 1] = start;
    const line = label.is_line ? label : null;
    const sizes = { size: amount(total), own: own > 0 && own < total && amount(own) };
    return (callers[row] = {
      start,
      end: start + total,
      row,
      label,
      line,
      parent,
      finding,
      byOwner,
      byPhase,
      ...sizes,
    });
  });
}

function flamegraphView(run) {
  if (!run.flames[0].frames[0][1]) return { content: note("This run compiled and loaded nothing.") };
  const chart = new Chart({
    name: "Flamegraph",
    hint: "Click a frame to zoom in, or use the arrow keys and Enter. Callers are above their callees.",
    describe: (item) => [
      h("div", h("code", item.label.text)),
      h(
        "div.row.links",
        h("b", `${item.size}, ${percent(item.end - item.start, chart.extent)}`),
        item.own && h("span.quiet", `${item.own} by itself`),
        run.itemLinks(item),
      ),
    ],
  });
  const folded = h("p.note.folded");
  let coloring = "byOwner";
  const repaint = () => chart.repaint((item) => run.paints[item[coloring]]);
  const load = (index) => {
    const flame = run.flames[index];
    chart.load(flameItems(run, flame), flame.frames[0][1]);
    repaint();
    fill(folded, flame.folded);
    trees.value = index;
  };
  const trees = chooser(
    "Tree",
    run.flames.map((flame, index) => [index, flame.name]),
    load,
  );
  const colorings = chooser(
    "Colours",
    [
      ["byOwner", "Colour by owner"],
      ["byPhase", "Colour by phase"],
    ],
    (chosen) => {
      coloring = chosen;
      repaint();
    },
  );
  load(0);
  return {
    content: h(
      "div.card",
      h("div.row.tools", chart.search, trees, colorings, chart.reset, chart.found, chart.legend),
      chart.plot,
      chart.details,
      folded,
    ),
    show(...route) {
      const selection = run.selection(...route);
      if (!selection) return;
      load(0);
      chart.present(selection);
    },
  };
}
