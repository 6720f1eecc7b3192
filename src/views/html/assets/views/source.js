// The user's files, with the time that each line led to.

import { to } from "../address.js";
import { costliestPhases, inked, phaseBar } from "../code.js";
import { chooser, disclosure } from "../controls.js";
import { fill, h, largest, link, meter, note } from "../elements.js";
import { duration, plural } from "../format.js";
import { countColumn, meterColumn, optional, table } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Child, Report, Site, SourceFile, SourceLine, View } from "../types.js" */

const LINES_AT_ONCE = 500;

/**
 * This view keeps three keys in the address: the `file`, the `line` to mark, and the lines that are `open`.
 * @param {Run} run @param {State} state @returns {View}
 */
export function sourceView(run, state) {
  const { files, left_out: leftOut } = run.data;
  if (!files.length) return { content: note("The profile holds no source text.") };
  const listing = h("div.listing", { tabindex: 0, role: "group", "aria-label": "Source", "data-scrolls": "Source" });
  const shownFile = () => run.fileNamed(state.get("file")) ?? files[0];
  const scrollToAnchor = () => {
    const anchor = listing.querySelector(`[data-line="${anchorOf(state, shownFile())}"]`);
    listing.scrollTop = anchor instanceof HTMLElement ? anchor.offsetTop - listing.clientHeight / 4 : 0;
  };
  let drawing = new AbortController();
  state.watch(["file", "line"], () => {
    drawing.abort();
    drawing = new AbortController();
    fill(listing, fileListing(run, state.until(drawing.signal), shownFile()));
    scrollToAnchor();
  });
  const names = files.map((file) => [file.name, `${file.name} (${duration(file.total_s)})`]);
  const tools = [
    chooser(state, "file", "File", names, { line: null, open: null }),
    h("span.quiet", "A line's total includes the lines that it calls, as in the flamegraph. Click it for its parts."),
  ];
  const card = h(
    "div.card",
    h("div.row.tools", tools),
    listing,
    leftOut.files > 0 && note(`${plural(leftOut.files, "cheaper file")} left out.`),
    leftOut.work > 0 && note(`The times of ${plural(leftOut.work, "cheaper line")} are left out.`),
  );
  return {
    content: [card, linesCard(run, state.within("lines"))],
    attach: scrollToAnchor,
    reveal() {
      const target = listing.querySelector(".target");
      if (!(target instanceof HTMLElement)) return;
      target.focus({ preventScroll: true });
      scrollToAnchor();
    },
  };
}

/** The line that the address names, or else the costliest. @param {State} state @param {SourceFile} file */
function anchorOf(state, file) {
  const most = largest(Object.values(file.work), (work) => work?.total_s ?? 0);
  return Number(state.get("line") ?? Object.entries(file.work).find(([, work]) => work?.total_s === most)?.[0]);
}

/**
 * Draws the part of a file around the line that `anchorOf` gives.
 * @param {Run} run @param {State} state @param {SourceFile} file
 */
function fileListing(run, state, file) {
  const [target, anchor] = [Number(state.get("line")), anchorOf(state, file)];
  const position = file.lines.findIndex(([number]) => number === anchor);
  const first = Math.max(0, Math.min(position - LINES_AT_ONCE / 2, file.lines.length - LINES_AT_ONCE));
  const shown = file.lines.slice(first, first + LINES_AT_ONCE);
  const costs = new Map(run.report.lines.filter((cost) => cost.file === file.path).map((cost) => [cost.line, cost]));
  const most = largest(Object.values(file.work), (work) => work?.total_s ?? 0);
  const asides = asidesOf(run, file.path);
  const lines = shown.map((line, index) => {
    const [number] = line;
    const [work, cost] = [file.work[number], costs.get(number)];
    const hasDetails = work || findingsAt(run, file, number).length > 0;
    const details = () => lineDetails(run, file, number, cost);
    const opener = hasDetails
      ? disclosure(state, "open", String(number), meter(work?.total_s ?? 0, most), details)
      : null;
    const element = h(
      number === target ? "div.line.target" : "div.line",
      { "data-line": number, tabindex: number === target && -1 },
      h("span.time", opener?.control),
      h("span.own.optional", cost && duration(cost.total_s) !== duration(work?.total_s) && duration(cost.total_s)),
      h("span.at", number),
      h("span.text", inked(line)),
      asides.get(number),
    );
    element.classList.toggle("flagged", Boolean(element.querySelector(".warning")));
    return [index > 0 && number > shown[index - 1][0] + 1 && h("div.quiet", "⋮"), element, opener?.box];
  });
  /** @type {(line: SourceLine | undefined, text: string) => Child} */
  const further = (line, text) => line && h("p", link(to("source", { file: file.name, line: line[0] }), text));
  return [
    h("div.line.heading", h("span.time", "Total"), h("span.own.optional", "Own")),
    further(file.lines[first - 1], "Earlier lines"),
    lines,
    further(file.lines[first + LINES_AT_ONCE], "Later lines"),
    file.excerpted && note("This file is too large for the page. These are the lines around those that cost time."),
  ];
}

/** The indices of the findings that say to edit a line. @param {Run} run @param {SourceFile} file @param {number} line */
const findingsAt = (run, file, line) =>
  run.report.findings.flatMap((finding, index) => (finding.file === file.path && finding.line === line ? [index] : []));

/**
 * The links beside the lines of a file: to findings, and to the methods that were compiled more than once.
 * @param {Run} run @param {string} path
 */
function asidesOf(run, path) {
  /** @type {Map<Site["line"], Child>} */
  const asides = new Map();
  /** @type {(site: Site, kind: string, aside: Child) => void} */
  const add = (site, kind, aside) => asides.set(site.line, [asides.get(site.line), h(`span.aside.${kind}`, aside)]);
  for (const [index, finding] of run.report.findings.entries()) {
    if (finding.file !== path) continue;
    add(finding, finding.severity, run.findingLink(index, `◀ ${finding.rule}, ${duration(finding.cost_s)}`));
  }
  const repeated = run.data.functions.flatMap(({ methods }, row) =>
    methods.filter((it) => it.file === path && it.specializations > 1).map((method) => ({ ...method, row })),
  );
  // One line can define many methods, through keywords, closures or `@eval`. The link is to the costliest function.
  for (const [line, methods] of Map.groupBy(repeated, (method) => method.line)) {
    const [{ row }] = methods;
    const total = methods.reduce((sum, it) => sum + (it.row === row ? it.specializations : 0), 0);
    const others = new Set(methods.map((it) => it.row)).size - 1;
    add({ line }, "note", [
      run.functionLink(row, plural(total, "specialization")),
      others > 0 && h("span.quiet", ` of ${run.data.functions[row].name}, and ${plural(others, "more function")}`),
    ]);
  }
  return asides;
}

/** @param {Run} run @param {SourceFile} file @param {number} line @param {Report["lines"][0] | undefined} cost */
function lineDetails(run, file, line, cost) {
  const { labels, leads } = run.data;
  const work = file.work[line];
  // A finding names the line to edit, and its time may be charged to the lines that follow from that one.
  const findings = findingsAt(run, file, line).map((index) => {
    const { rule, cost_s: total } = run.report.findings[index];
    const parts = leads[index].lines.map(([label, time], at) => [
      at > 0 ? ", " : ", charged to ",
      run.place(labels[label]),
      ` (${duration(time)})`,
    ]);
    return h("p.charged", "The ", run.findingLink(index, rule), " finding costs ", h("b", duration(total)), parts, ".");
  });
  const [inFlamegraph, onTimeline] = run.chartLinks({ file: file.name, line });
  return h(
    "div.line-details",
    findings,
    work && h("p", "This line led to ", h("b", duration(work.total_s)), ", most of it through:"),
    work?.callees.map(([label, time]) =>
      h("div.callee", h("b", duration(time)), h("span", run.labelLink(labels[label]))),
    ),
    cost && [
      h("p", h("b", duration(cost.total_s)), " of that is its own, and came through no other line of yours:"),
      phaseBar(run, cost.phases),
    ],
    h(
      "div.row.links",
      cost && cost.entries > 0 && h("span.quiet", `Entered the compiler ${plural(cost.entries, "time")}`),
      work && inFlamegraph,
      cost && onTimeline,
    ),
  );
}

/** @param {Run} run @param {State} state */
function linesCard(run, state) {
  const { lines } = run.report;
  if (!lines.length) return null;
  const grid = table(
    [
      { title: "Line", cell: (line) => run.place(line) },
      { title: "Code", cell: (line) => h("code.clipped", line.source?.trim()) },
      optional({ title: "Mostly", cell: (line) => run.data.phases[costliestPhases(line.phases)[0][0]].name }),
      optional(countColumn("Entries", (line) => line.entries)),
      meterColumn("Own time", lines, (line) => line.total_s),
    ],
    lines,
    { size: 6, sortedBy: 4, state },
  );
  return h("div.card.lines", h("h3", "Costliest lines"), grid, run.leftOut("lines", "cheaper line"));
}
