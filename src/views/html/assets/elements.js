// Building blocks of every view. Text reaches the page only through text nodes and attributes, never as markup.

const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out what would be invisible or would reorder the line. */
const visible = (text) => String(text).replace(CONTROLS, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child != null && child !== false)
    .map((child) => (child instanceof Node ? child : visible(child)));

/** `h("a.link", {href}, "text")`. The attributes may be left out, and those named `on…` are listeners. */
function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, visible(value));
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

const count = new Intl.NumberFormat("en-US").format;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const largest = (rows, value) => rows.reduce((most, row) => Math.max(most, value(row) ?? 0), 0);

function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds === 0) return "0 ms";
  if (seconds < 0.00005) return "<0.1 ms";
  if (seconds < 0.9995) return `${(seconds * 1e3).toFixed(seconds < 0.00995 ? 1 : 0)} ms`;
  if (seconds < 119.5) return `${seconds.toFixed(seconds < 9.995 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  return `${count(Math.floor(whole / 60))} min ${String(whole % 60).padStart(2, "0")} s`;
}

function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return part > 0 && share <= 0.5 ? "<1%" : `${Math.round(share)}%`;
}

function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 9.95 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** A sentence with code in backticks. */
function prose(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? h("code", part) : part)) : text;
}

const link = (href, ...text) => h("a", { href }, text);
const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);
const note = (...text) => h("p.note", text);
const swatch = (paint) => h("span.swatch", { style: `background:${paint.color}` });
const meter = (seconds, most) =>
  h("span.meter", { style: `--share:${(100 * seconds) / (most || 1)}%` }, duration(seconds));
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

/**
 * A table that shows `size` rows at first. A column has a `title` and a `cell`, and is sortable if it has a `key`.
 * A narrow window leaves out the `optional` columns. With `details`, the first cell opens a row.
 */
class Table {
  constructor(columns, rows, { size = 12, details, sortedBy } = {}) {
    Object.assign(this, { columns, size, details, sortedBy, descending: true });
    this.headings = columns.map((column, index) => {
      const title = column.key ? button(column.title, () => this.sortBy(index), { class: "plain" }) : column.title;
      return h(`th${classesOf(column)}`, { scope: "col" }, title);
    });
    this.body = h("tbody");
    this.more = button("", () => this.draw(this.shown + 100), { class: "more" });
    this.element = h("div", h("div.scroll", h("table", h("thead", h("tr", this.headings)), this.body)), this.more);
    this.setRows(rows);
  }

  setRows(rows) {
    this.rows = [...rows];
    const key = this.columns[this.sortedBy]?.key;
    const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0) * (this.descending ? -1 : 1);
    if (key) this.rows.sort((a, b) => order(key(a), key(b)));
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[this.sortedBy]?.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    this.elements = [];
    this.shown = 0;
    fill(this.body);
    this.draw(this.size);
  }

  sortBy(index) {
    this.descending = index === this.sortedBy ? !this.descending : Boolean(this.columns[index].number);
    this.sortedBy = index;
    this.setRows(this.rows);
  }

  draw(shown) {
    for (const row of this.rows.slice(this.shown, shown)) {
      const cells = this.columns.map((column) => column.cell(row));
      const opened = () => h("tr.opened", h("td", { colspan: cells.length }, this.details(row)));
      if (this.details) cells[0] = disclosure(cells[0], () => element, opened);
      const element = h(
        "tr",
        cells.map((cell, index) => h(`td${classesOf(this.columns[index])}`, cell)),
      );
      this.elements.push(this.body.appendChild(element));
    }
    this.shown = this.elements.length;
    this.more.hidden = this.shown === this.rows.length;
    fill(this.more, `Show more (${count(this.rows.length - this.shown)} left)`);
  }

  /** Opens a row and moves the focus to it. */
  reveal(row) {
    const index = this.rows.indexOf(row);
    if (index < 0) return;
    this.draw(Math.max(this.shown, index + 1));
    const control = this.elements[index].querySelector("button");
    if (control.ariaExpanded === "false") control.click();
    control.scrollIntoView();
    control.focus();
  }
}

const classesOf = (column) => (column.number ? ".number" : "") + (column.optional ? ".optional" : "");
const optional = (column) => ({ ...column, optional: true });
const table = (...args) => new Table(...args).element;
const countColumn = (title, key) => ({ title, key, number: true, cell: (row) => count(key(row)) });
const timeColumn = (title, key) => ({ title, key, number: true, cell: (row) => duration(key(row)) });

function meterColumn(title, rows, key) {
  const most = largest(rows, key);
  return { title, key, number: true, cell: (row) => meter(key(row), most) };
}
