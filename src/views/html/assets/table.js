// Tables that sort, grow and open their rows.

import { searchBox, searched } from "./controls.js";
import { button, fill, h, largest, meter, note } from "./elements.js";
import { count, duration } from "./format.js";

/** @import { State } from "./address.js" */
/** @import { Child } from "./types.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => string | number | null} [key] What it sorts by.
 * @property {boolean} [number]
 * @property {boolean} [optional] A narrow window leaves it out.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {number} [size] How many rows it shows at first.
 * @property {number} [sortedBy] The column that it is sorted by at first, largest first.
 * @property {State} [state] Where the address keeps its order, length and open rows. Without one it forgets them.
 * @property {{key: string, id: (row: Row) => string, content: (row: Row) => Child}} [details] What the first cell
 *   opens. The state's `key` lists the `id` of each open row.
 * @property {string} [empty] What it says when it has no rows.
 */

/**
 * @template Row
 * @typedef {{state: State, noun: string, text: (row: Row) => string, choice?: {key: string, of: (row: Row) => string}}} Filter
 */

const MORE_ROWS = 100;

/** @template Row */
export class Table {
  /** @param {Column<Row>[]} columns @param {Row[]} rows @param {TableOptions<Row>} [options] */
  constructor(columns, rows, options = {}) {
    this.columns = columns;
    this.rows = rows;
    this.options = options;
    /** @type {Record<string, string>} A table that has no keys in the address keeps its order and length here. */
    this.own = {};
    /** @type {Map<Row, HTMLElement>} A row's element is reused, so that it keeps the focus through a redraw. */
    this.drawn = new Map();
    /** @type {Map<Row, HTMLElement>} */
    this.opened = new Map();
    this.headings = columns.map((column, index) => {
      const title = column.key ? button(column.title, () => this.sortBy(index), { class: "plain" }) : column.title;
      return h(`th${classesOf(column)}`, { scope: "col" }, title);
    });
    this.body = h("tbody");
    this.shown = 0;
    this.more = button("", () => this.set("rows", String(this.shown + MORE_ROWS)), { class: "more" });
    this.empty = note(options.empty);
    const grid = h("table", h("thead", h("tr", this.headings)), this.body);
    this.element = h("div", h("div.scroll", grid), this.empty, this.more);
    if (options.state) options.state.watch(["sort", "rows", options.details?.key ?? ""], () => this.draw());
    else this.draw();
  }

  /** @param {string} key */
  get(key) {
    return this.options.state?.get(key) ?? this.own[key];
  }

  /** @param {string} key @param {string} value */
  set(key, value) {
    if (this.options.state) return this.options.state.go({ [key]: value });
    this.own[key] = value;
    this.draw();
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.rows = rows;
    this.draw();
  }

  /** Reads the key `sort`, which is a column's index. A minus sign, as in `-3`, puts the largest first. */
  order() {
    const sort = this.get("sort") ?? `-${this.options.sortedBy}`;
    return { index: Math.abs(Number(sort)), isDescending: sort.startsWith("-") };
  }

  /** @param {number} index */
  sortBy(index) {
    const now = this.order();
    const isDescending = index === now.index ? !now.isDescending : this.columns[index].number;
    this.set("sort", `${isDescending ? "-" : ""}${index}`);
  }

  sorted() {
    const { index, isDescending } = this.order();
    const key = this.columns[index]?.key;
    this.headings.forEach((heading, at) => {
      heading.ariaSort = key && at === index ? (isDescending ? "descending" : "ascending") : null;
    });
    if (!key) return this.rows;
    return this.rows.toSorted((first, second) => {
      const [a, b] = [key(first) ?? -1, key(second) ?? -1];
      return (a < b ? -1 : a > b ? 1 : 0) * (isDescending ? -1 : 1);
    });
  }

  draw() {
    const { size = 12, details, state } = this.options;
    const rows = this.sorted();
    const open = (details && state?.all(details.key)) ?? [];
    const isOpen = (/** @type {Row} */ row) => Boolean(details && open.includes(details.id(row)));
    // A link may open a row that is far down.
    const wanted = Math.max(Number(this.get("rows")) || size, rows.findLastIndex(isOpen) + 1);
    this.shown = Math.min(wanted, rows.length);
    const elements = rows.slice(0, this.shown).flatMap((row) => this.elementsOf(row, isOpen(row)));
    const kept = new Set(elements);
    for (const element of [...this.body.rows]) if (!kept.has(element)) element.remove();
    let next = this.body.firstElementChild;
    for (const element of elements) {
      if (element === next) next = element.nextElementSibling;
      else this.body.insertBefore(element, next);
    }
    this.empty.hidden = rows.length > 0 || !this.options.empty;
    this.more.hidden = this.shown === rows.length;
    fill(this.more, `Show more (${count(rows.length - this.shown)} left)`);
  }

  /** @param {Row} row @param {boolean} isOpen */
  elementsOf(row, isOpen) {
    const { details, state } = this.options;
    const element = remembered(this.drawn, row, () => {
      const cells = this.columns.map((column) => column.cell(row));
      if (details) cells[0] = button(cells[0], () => state?.toggle(details.key, details.id(row)), { class: "plain" });
      return h("tr", ...cells.map((cell, index) => h(`td${classesOf(this.columns[index])}`, cell)));
    });
    if (!details) return [element];
    element.querySelector("button")?.setAttribute("aria-expanded", String(isOpen));
    const opened = () => h("tr.opened", h("td", { colspan: this.columns.length }, details.content(row)));
    return isOpen ? [element, remembered(this.opened, row, opened)] : [element];
  }
}

/** @template Key, Value @param {Map<Key, Value>} map @param {Key} key @param {() => Value} make */
function remembered(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** @param {{number?: boolean, optional?: boolean}} column */
const classesOf = (column) => (column.number ? ".number" : "") + (column.optional ? ".optional" : "");

/** @template Row @param {Column<NoInfer<Row>>[]} columns @param {Row[]} rows @param {TableOptions<NoInfer<Row>>} [options] */
export const table = (columns, rows, options) => new Table(columns, rows, options).element;

/**
 * A table that has only the rows whose `text` holds what is typed into its `box`. With a `choice`, they must also be
 * `of` the value that the state has for that `key`.
 * @template Row
 * @param {Column<NoInfer<Row>>[]} columns @param {Row[]} rows
 * @param {TableOptions<NoInfer<Row>> & Filter<NoInfer<Row>>} options
 */
export function filteredTable(columns, rows, options) {
  const { state, noun, text, choice } = options;
  const grid = new Table(columns, [], { ...options, empty: `No ${noun} matches.` });
  state.watch(["search", choice?.key ?? ""], () => {
    const [wanted, chosen] = [searched(state), choice && state.get(choice.key)];
    grid.setRows(
      rows.filter((row) => (!chosen || choice?.of(row) === chosen) && text(row).toLowerCase().includes(wanted)),
    );
  });
  return { box: searchBox(state, `Filter the ${noun}s`), element: grid.element };
}

/** @template Row @param {Column<Row>} column @returns {Column<Row>} */
export const optional = (column) => ({ ...column, optional: true });

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number | null} key @param {(value: number) => Child} [format]
 * @returns {Column<Row>}
 */
export function countColumn(title, key, format = count) {
  const cell = (/** @type {Row} */ row) => {
    const value = key(row);
    return value == null ? "–" : format(value);
  };
  return { title, key, number: true, cell };
}

/** @template Row @param {string} title @param {(row: Row) => number | null} key */
export const timeColumn = (title, key) => countColumn(title, key, duration);

/** @template Row @param {string} title @param {Row[]} rows @param {(row: Row) => number | null} key */
export function meterColumn(title, rows, key) {
  const most = largest(rows, key);
  return countColumn(title, key, (seconds) => meter(seconds, most));
}
