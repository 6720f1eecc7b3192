// The user's files, with the time that each line led to.

const KEYWORDS =
  "abstract baremodule begin break catch const continue do else elseif end export finally for function " +
  "global if import in let local macro module mutable quote return struct try using where while";
const TOKENS = new RegExp(
  `(#.*)|("(?:\\\\.|[^"\\\\])*")|(@\\w+|(?<![\\w.:])(?:${KEYWORDS.replaceAll(" ", "|")})(?![\\w!]))`,
);
const LINES_AT_ONCE = 500;

/** Colours comments, strings and keywords, one line at a time. */
function highlighted(text) {
  const kinds = [null, "span.comment", "span.string", "span.keyword"];
  return text.split(TOKENS).map((part, index) => (part && kinds[index % 4] ? h(kinds[index % 4], part) : part));
}

function sourceView(run) {
  if (!run.files.length) return { content: note("The profile holds no source text.") };
  const listing = h("div.listing", { tabindex: 0, role: "group", "aria-label": "Source" });
  const costliest = h("div.row.links");
  const most = largest(run.report.lines, (line) => line.total_s);

  /** Draws the lines around `target`, and returns the element of that one. */
  function open(index, target) {
    const file = run.files[index];
    const costs = new Map(run.report.lines.filter((line) => line.file === file.path).map((line) => [line.line, line]));
    const asides = asidesOf(run, file.path);
    const position = file.lines.findIndex(([number]) => number === target);
    const first = Math.max(0, Math.min(position - LINES_AT_ONCE / 2, file.lines.length - LINES_AT_ONCE));
    const shown = file.lines.slice(first, first + LINES_AT_ONCE);
    const elements = shown.map(([number, text]) => {
      const cost = costs.get(number);
      const element = h(
        "div.line",
        { "data-line": number },
        h(
          "span.time",
          cost &&
            disclosure(
              meter(cost.total_s, most),
              () => element,
              () => lineDetails(run, index, cost),
            ),
        ),
        h("span.at", number),
        h("span.text", highlighted(text)),
        asides.get(number),
      );
      element.classList.toggle("flagged", Boolean(element.querySelector(".warning")));
      return element;
    });
    const further = (line, text) => line && h("p", link(`#source/${index}/${line[0]}`, text));
    fill(
      listing,
      further(file.lines[first - 1], "Earlier lines"),
      elements.map((element, at) => [at > 0 && shown[at][0] > shown[at - 1][0] + 1 && h("div.quiet", "⋮"), element]),
      further(file.lines[first + LINES_AT_ONCE], "Later lines"),
      file.excerpted && note("This file is too large for the page. These are the lines around those that cost time."),
    );
    const top = [...costs.values()].filter((cost) => file.text.has(cost.line)).slice(0, 5);
    fill(
      costliest,
      top.length > 0 && h("span.quiet", "Costliest:"),
      top.map((cost) => link(`#source/${index}/${cost.line}`, `line ${cost.line} (${duration(cost.total_s)})`)),
    );
    files.value = index;
    listing.scrollTop = 0;
    return elements[position - first];
  }

  const names = run.files.map((file, index) => [index, `${file.name} (${duration(file.total_s)})`]);
  const files = chooser("File", names, (index) => open(index));
  open(0);
  return {
    content: h(
      "div.card",
      h("div.row.tools", files, costliest),
      listing,
      run.left_out.files > 0 && note(`${plural(run.left_out.files, "cheaper file")} left out.`),
      run.left_out.lines > 0 && note(`The times of ${plural(run.left_out.lines, "cheaper line")} are left out.`),
    ),
    show(index, line) {
      const element = run.files[index] && open(index, line);
      if (!element) return;
      element.classList.add("target");
      element.querySelector("button")?.click();
      element.tabIndex = -1;
      element.focus({ preventScroll: true });
      listing.scrollTop = element.offsetTop - listing.clientHeight / 3;
    },
  };
}

/** The links beside the lines of a file: to findings, and to the methods that were compiled more than once. */
function asidesOf(run, path) {
  const asides = new Map();
  const add = (site, element) => site.file === path && asides.set(site.line, [asides.get(site.line), element()]);
  run.report.findings.forEach((finding, index) => {
    add(finding, () => h(`a.aside.${finding.severity}`, { href: `#findings/${index}` }, `◀ ${finding.rule}`));
  });
  run.functions.forEach((row, index) => {
    for (const method of row.methods.filter((method) => method.specializations > 1)) {
      add(method, () =>
        h("a.aside", { href: `#specializations/${index}` }, plural(method.specializations, "specialization")),
      );
    }
  });
  return asides;
}

function lineDetails(run, fileIndex, cost) {
  const isHere = (item) => item?.line?.file === cost.file && item.line.line === cost.line;
  const work = flameItems(run, run.flames[0]).filter((item) => isHere(item.parent) && !item.line);
  work.sort((a, b) => b.end - b.start - (a.end - a.start));
  return h(
    "div.line-details",
    phaseBar(run, Object.entries(cost.phases)),
    work.slice(0, 5).map((item) => h("div", h("b", item.size), " ", run.signature(item.label))),
    h(
      "div.row.links",
      cost.entries > 0 && h("span.quiet", `Entered the compiler ${plural(cost.entries, "time")}`),
      run.chartLinks(`line/${fileIndex}/${cost.line}`),
    ),
  );
}
