// One run's data, with the look-ups that let its views link to each other.

class Run {
  constructor(data) {
    Object.assign(this, data);
    this.fileIndex = new Map(this.files.map((file, index) => [file.path, index]));
    this.files.forEach((file) => (file.text = new Map(file.lines)));
  }

  /** The row of the costliest function of that name. */
  functionNamed(name) {
    const index = this.functions.findIndex((row) => row.name === name);
    return index < 0 ? null : index;
  }

  /** The address of a line in the source view, if the page has its text. */
  sourceRoute({ file, line }) {
    const index = this.fileIndex.get(file);
    return this.files[index]?.text.has(line) ? `#source/${index}/${line}` : null;
  }

  /** `main.jl:12`, as a link where it can be one. */
  place(site) {
    if (site?.file == null) return null;
    const path = this.files[this.fileIndex.get(site.file)]?.name ?? "/";
    const name = path.startsWith("/") ? baseName(site.file) : path;
    const href = this.sourceRoute(site);
    return h(
      href ? "a.place" : "span.place.quiet",
      { href, title: site.file },
      site.line ? `${name}:${site.line}` : name,
    );
  }

  /** A label's text, linked to its function's specializations. */
  signature(label) {
    const text = h("code", label.text);
    return label.function == null ? text : link(`#specializations/${label.function}`, text);
  }

  chartLinks(route) {
    return [link(`#flamegraph/${route}`, "In the flamegraph"), link(`#timeline/${route}`, "On the timeline")];
  }

  /** What a route such as `finding/0` picks out in a chart: a name, and a test of an item. */
  selection(kind, first, second) {
    if (kind === "finding" && this.report.findings[first]) {
      return { name: this.report.findings[first].rule, test: (item) => item.finding === first };
    }
    if (kind === "function" && this.functions[first]) {
      return { name: this.functions[first].name, test: (item) => item.label.function === first };
    }
    if (kind === "line" && this.files[first]) {
      const { path, name } = this.files[first];
      return { name: `${name}:${second}`, test: (item) => item.line?.file === path && item.line.line === second };
    }
    return null;
  }

  /** The links from a chart's item to the other views. */
  itemLinks({ label, line, finding }) {
    return [
      line && h("span", "from ", this.place(line)),
      label !== line && label.file != null && h("span", "defined at ", this.place(label)),
      label.function != null && link(`#specializations/${label.function}`, "Specializations"),
      this.report.findings[finding] && link(`#findings/${finding}`, `Finding: ${this.report.findings[finding].rule}`),
    ];
  }
}

const searchBox = (name, oninput) => h("input", { type: "search", placeholder: name, "aria-label": name, oninput });

/** `options` are pairs of a value and its text. */
function chooser(name, options, onchange, chosen) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": name, onchange: (event) => onchange(event.target.value) }, items);
}

/** A button that shows what `content` makes right after `anchor()`, and hides it again. */
function disclosure(label, anchor, content) {
  let shown = null;
  const toggle = () => {
    shown?.remove();
    shown = shown ? null : content();
    if (shown) anchor().after(shown);
    control.setAttribute("aria-expanded", Boolean(shown));
  };
  const control = button(label, toggle, { class: "plain", "aria-expanded": "false" });
  return control;
}
