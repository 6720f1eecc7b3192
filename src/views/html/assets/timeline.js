// The timeline view. Its unit is the microsecond.

function timelineView(run) {
  const [items, headings] = [[], []];
  let row = 0;
  for (const track of run.timeline.tracks) {
    headings.push({ row, name: track.name });
    for (const [start, length, depth, label, paint, line, finding] of track.spans) {
      const names = { label: run.labels[label], line: run.labels[line], size: duration(length / 1e6) };
      items.push({ start, end: start + length, row: row + depth, paintIndex: paint, finding, ...names });
    }
    row += largest(track.spans, (span) => span[2]) + 1;
  }
  if (!items.length) return { content: note("This run has no spans to show.") };

  const axis = h("div.axis", { "aria-hidden": "true" });
  const chart = new Chart({
    name: "Timeline",
    hint: "Click a span to zoom in, or use the arrow keys and Enter. Drag to pan; Ctrl and the wheel, + and - zoom.",
    onDraw: (from, to, pixels) => fill(axis, ticks(from, to, pixels)),
    describe: (item) => [
      h("div", h("code", item.label.text)),
      h(
        "div.row.links",
        h("b", item.size),
        h("span", swatch(item.paint), item.paint.name),
        h("span.quiet", `at ${(item.start / 1e6).toFixed(3)} s`),
        run.itemLinks(item),
      ),
    ],
  });
  chart.load(
    items,
    Math.max(
      run.report.wall_s * 1e6,
      largest(items, (item) => item.end),
    ),
    headings,
  );
  chart.repaint((item) => run.paints[item.paintIndex]);
  const zoomer = (text, name, factor) => button(text, () => chart.scale(factor), { "aria-label": name });
  return {
    content: h(
      "div.card",
      h(
        "div.row.tools",
        chart.search,
        zoomer("+", "Zoom in", 0.5),
        zoomer("−", "Zoom out", 2),
        chart.reset,
        chart.found,
        chart.legend,
      ),
      axis,
      chart.plot,
      chart.details,
      h("p.note.folded", prose(run.timeline.folded)),
    ),
    show(...route) {
      const selection = run.selection(...route);
      if (selection) chart.present(selection);
    },
  };
}

/** Marks at round times, about a hundred pixels apart. */
function ticks(from, to, pixels) {
  const power = 10 ** Math.floor(Math.log10(90 / pixels));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * pixels >= 90);
  const decimals = Math.max(0, -Math.floor(Math.log10(step / 1e6) + 1e-9));
  const marks = [];
  for (let at = Math.ceil(from / step) * step; at < to; at += step) {
    marks.push(h("span", { style: `left:${(at - from) * pixels}px` }, `${(at / 1e6).toFixed(decimals)} s`));
  }
  return marks;
}
