// Rows of bars over a range that can be zoomed. The flamegraph and the timeline are both one of these.
// Only what is wide enough to see becomes an element, so the cost of a redraw does not grow with the profile.

import { searchBox, searched } from "./controls.js";
import { button, fill, h, swatch, visible } from "./elements.js";
import { count, percent, plural } from "./format.js";

/** @import { State } from "./address.js" */
/** @import { Run } from "./run.js" */
/** @import { Item } from "./types.js" */

/** @typedef {{row: number, name?: string}} Heading It starts a track at its row. */
/** @typedef {{item: Item, left: number, right: number, end: number, items: number, dense: boolean, lit: boolean}} Bar */

const ROW_HEIGHT = 20;
const NARROWEST_PIXELS = 2;
const LABELLED_PIXELS = 28;
/** A track's first rows are always drawn. A deeper one is drawn only if it has a bar that is wide enough to see. */
const FIRST_ROWS = 4;
/** The rows that fit in `.plot`. Tracks and their headings share them, so that a deep one hides no other. */
const SHARED_ROWS = 26;
/** A link uses these keys to pick out a finding, a function or a line. Setting them to null clears the pick. */
const NO_PICK = { finding: null, function: null, file: null, line: null };

/**
 * A chart keeps these keys in the address: `zoom`, `search`, the selected `item`, the tracks that are shown `whole`,
 * and the keys of `NO_PICK`.
 */
export class Chart {
  /** @type {Item[]} */
  items = [];
  /** @type {Item[][]} */
  rows = [];
  /** @type {Heading[]} */
  headings = [];
  /** @type {Item[]} What the search or the pick found, widest first. */
  matches = [];
  /** @type {Set<Item> | null} The matches while a search or a pick is on. All other items are then dimmed. */
  lit = null;
  /** @type {Item | undefined} */
  selected;
  /** @type {(string | null)[]} The zooms that Backspace returns to. */
  earlierZooms = [];
  /** @type {{x: number, from: number, moved: boolean} | undefined} */
  grip;
  /** @type {WeakMap<EventTarget, Bar>} */
  bars = new WeakMap();
  extent = 1;
  from = 0;
  to = 1;
  width = 0;

  /**
   * @param {Run} run @param {State} state
   * @param {{name: string, hint: string, onDraw?: (from: number, to: number, pixels: number) => void}} options
   */
  constructor(run, state, options) {
    this.run = run;
    this.state = state;
    this.options = options;
    const { name, hint } = options;
    this.surface = h("div");
    const role = { tabindex: 0, role: "application", "aria-label": `${name}. ${hint}`, "data-scrolls": name };
    this.plot = h("div.plot", role, this.surface);
    this.details = h("div.details", { "aria-live": "polite" });
    this.legend = h("div.row.legend.push");
    this.found = h("span.found.quiet", { role: "status" });
    this.search = searchBox(state, `Search the ${name.toLowerCase()}`, NO_PICK);
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.nextMatch());
    this.reset = button("Show all", () => state.go({ zoom: null }), { class: "reset" });
    this.plot.addEventListener("keydown", (event) => this.press(event));
    this.plot.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.plot.addEventListener("pointerdown", (event) => {
      this.grip = { x: event.clientX, from: this.from, moved: false };
    });
    this.plot.addEventListener("pointermove", (event) => this.drag(event));
    this.plot.addEventListener("click", (event) => this.click(event));
    new ResizeObserver(() =>
      requestAnimationFrame(() => this.surface.clientWidth !== this.width && this.draw()),
    ).observe(this.plot);
    state.watch(["zoom", "search", "item", "whole", ...Object.keys(NO_PICK)], () => this.items.length && this.update());
  }

  /**
   * @param {Item[]} items Within a row, in the order of their starts.
   * @param {number[][]} findings By finding, the indices of the items that hold its work.
   * @param {number} extent @param {Heading[]} headings
   */
  load(items, findings, extent, headings = [{ row: 0 }]) {
    Object.assign(this, { items, extent, headings, rows: [], earlierZooms: [] });
    for (const item of items) {
      this.rows[item.row] ??= [];
      this.rows[item.row].push(item);
    }
    for (const [finding, holders] of findings.entries())
      for (const index of holders) items[index].findings.push(finding);
    const paints = [...new Set(items.map((item) => item.paint))].sort((a, b) => a.rank - b.rank);
    fill(this.legend, ...paints.map((paint) => h("span", swatch(paint), paint.name)));
    this.update();
  }

  /** Draws what the address says. */
  update() {
    const [from, to] = (this.state.get("zoom") ?? "").split("-").map(Number);
    [this.from, this.to] = to > from ? this.fitted(from, to) : [0, this.extent];
    const [pick, wanted] = [this.run.picked(this.state), searched(this.state)];
    const test =
      pick?.test ?? (wanted ? (/** @type {Item} */ it) => it.label.text.toLowerCase().includes(wanted) : null);
    this.matches = test ? this.items.filter(test).sort((a, b) => b.end - b.start - (a.end - a.start)) : [];
    this.lit = test && new Set(this.matches);
    this.selected = this.items[Number(this.state.get("item") ?? -1)] ?? (pick ? this.matches[0] : undefined);

    const share = percent(covered(this.matches), this.extent);
    if (pick) {
      const clear = button("Clear", () => this.state.go(NO_PICK));
      fill(
        this.found,
        h("code", pick.name),
        this.matches.length ? " " : " has nothing long enough to draw here ",
        clear,
      );
    } else if (this.matches.length) {
      fill(this.found, `${count(this.matches.length)} found, ${share} of the width`);
    } else {
      fill(this.found, test && "Nothing found");
    }
    fill(this.details, this.selected ? this.describe(this.selected) : h("span.quiet", this.options.hint));
    this.draw();
  }

  /** @param {Item} item */
  describe(item) {
    return [
      h("div", h("code", textOf(item))),
      h("div.row.links", h("b", item.size), item.remark && h("span.quiet", item.remark), this.run.itemLinks(item)),
    ];
  }

  /** Brings the selected item into sight, after a link from another view was followed. */
  reveal() {
    if (!this.selected) return;
    this.plot.focus({ preventScroll: true });
    this.scrollToSelected();
  }

  scrollToSelected() {
    const element = this.surface.querySelector(".selected");
    if (!(element instanceof HTMLElement)) return;
    const [top, plot] = [element.offsetTop, this.plot];
    plot.scrollTop = Math.max(Math.min(plot.scrollTop, top), top + ROW_HEIGHT - plot.clientHeight);
  }

  /** The nearest range that lies within the chart. @param {number} from @param {number} to */
  fitted(from, to) {
    const width = Math.min(Math.max(to - from, 1), this.extent);
    const start = Math.max(0, Math.min(from, this.extent - width));
    return [start, start + width];
  }

  /** Writes a range as the value of the key `zoom`. @param {number} from @param {number} to */
  zoomTo(from, to) {
    return to - from >= this.extent ? null : this.fitted(from, to).map(Math.round).join("-");
  }

  /** Zooms in a way that Backspace undoes. @param {number} from @param {number} to @param {Item} [item] */
  enter(from, to, item = this.selected) {
    const zoom = this.zoomTo(from, to);
    if (zoom !== this.state.get("zoom")) this.earlierZooms.push(this.state.get("zoom"));
    this.state.go({ zoom, item: item && this.items.indexOf(item) });
    this.scrollToSelected();
  }

  /** @param {Item | undefined} item */
  open(item) {
    if (item) this.enter(item.start, item.end, item);
  }

  nextMatch() {
    const at = this.selected ? this.matches.indexOf(this.selected) : -1;
    this.open(this.matches[(at + 1) % this.matches.length]);
  }

  /** Selects an item, and pans to it if it is out of sight. @param {Item} item */
  moveTo(item) {
    const from = item.end <= this.from || item.start >= this.to ? item.start : this.from;
    this.state.adjust({ item: this.items.indexOf(item), zoom: this.zoomTo(from, from + this.to - this.from) });
    this.scrollToSelected();
  }

  /** @param {number} factor @param {number} at The place that stays, from 0 at the left edge to 1 at the right. */
  scale(factor, at = 0.5) {
    const width = this.to - this.from;
    const from = this.from + at * width * (1 - factor);
    // The address has whole units, so a step out must add at least one.
    this.state.adjust({ zoom: this.zoomTo(from, from + (factor > 1 ? Math.ceil(width * factor) : width * factor)) });
  }

  /** @param {MouseEvent} event */
  click({ target }) {
    const bar = target && this.bars.get(target);
    if (!bar || this.grip?.moved) return;
    if (bar.items > 1) this.enter(bar.item.start, bar.end);
    else this.open(bar.item);
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = this.surface.getBoundingClientRect();
    this.scale(Math.exp(event.deltaY / 300), (event.clientX - box.left) / box.width);
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const grip = this.grip;
    if (event.buttons !== 1 || !grip) return;
    grip.moved ||= Math.abs(event.clientX - grip.x) > 4;
    if (!grip.moved) return;
    const width = this.to - this.from;
    const from = grip.from - ((event.clientX - grip.x) / this.width) * width;
    this.state.adjust({ zoom: this.zoomTo(from, from + width) });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { selected } = this;
    /** @type {(item: Item, step: number) => Item | undefined} */
    const beside = (item, step) => this.rows[item.row][this.rows[item.row].indexOf(item) + step];
    /** @type {(next: (item: Item) => Item | undefined) => void} */
    const move = (next) => this.moveTo(selected ? (next(selected) ?? selected) : this.items[0]);
    const action = {
      ArrowLeft: () => move((item) => beside(item, -1)),
      ArrowRight: () => move((item) => beside(item, 1)),
      ArrowUp: () => move((item) => this.nearest(item, -1)),
      ArrowDown: () => move((item) => this.nearest(item, 1)),
      Enter: () => this.open(selected),
      Backspace: () => this.state.go({ zoom: this.earlierZooms.pop() }),
      Escape: () => this.state.go({ zoom: null }),
      "+": () => this.scale(0.5),
      "-": () => this.scale(2),
    }[event.key];
    if (!action || event.target !== this.plot || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** The item that overlaps `item` most, in the next row up or down that has one. @param {Item} item @param {number} step */
  nearest(item, step) {
    const overlap = (/** @type {Item} */ other) => Math.min(item.end, other.end) - Math.max(item.start, other.start);
    for (let row = item.row + step; row >= 0 && row < this.rows.length; row += step) {
      const best = this.rows[row]?.reduce((best, other) => (overlap(other) > overlap(best) ? other : best));
      if (best && overlap(best) > 0) return best;
    }
  }

  draw() {
    this.width = this.surface.clientWidth;
    if (!this.width) return;
    const pixels = this.width / (this.to - this.from);
    /** @type {(bars: Bar[]) => boolean} */
    const isSought = (bars) => bars.some((bar) => bar.item === this.selected || (this.lit && bar.lit));
    /** @type {(bars: Bar[], depth: number) => boolean} */
    const isWorthARow = (bars, depth) => isSought(bars) || bars.some((bar) => depth < FIRST_ROWS || !bar.dense);
    const tracks = this.headings.map(({ name, row }, index) => {
      const rows = Array.from(this.rows.slice(row, this.headings[index + 1]?.row), (it) =>
        this.barsOf(it ?? [], pixels),
      );
      return { name, rows: rows.slice(0, rows.findLastIndex(isWorthARow) + 1) };
    });
    const deepTracks = tracks.filter(({ rows }) => rows.length > FIRST_ROWS).length;
    const taken = tracks.reduce((sum, { rows }) => sum + 1 + (rows.length > FIRST_ROWS ? 0 : rows.length), 0);
    const spare = Math.max(0, SHARED_ROWS - taken) / Math.max(deepTracks, 1);
    const share = tracks.length > 1 ? Math.max(FIRST_ROWS, Math.floor(spare)) : Infinity;
    const elements = document.createDocumentFragment();
    let top = 0;
    for (const [index, { name, rows }] of tracks.entries()) {
      const [id, room] = [String(index), Math.max(share, rows.findLastIndex(isSought) + 1)];
      const isWhole = this.state.all("whole").includes(id);
      if (name) {
        const text = isWhole ? "fewer rows" : plural(rows.length - room, "more row");
        const toggle = rows.length > room && button(text, () => this.state.toggle("whole", id), { class: "plain" });
        elements.append(h("div.track", { style: `top:${top}px` }, name, " ", toggle));
        top += ROW_HEIGHT;
      }
      for (const bars of isWhole ? rows : rows.slice(0, room)) {
        for (const bar of bars) elements.append(this.barElement(bar, top));
        top += ROW_HEIGHT;
      }
    }
    this.surface.style.height = `${top}px`;
    this.surface.replaceChildren(elements);
    this.reset.disabled = this.to - this.from >= this.extent;
    this.options.onDraw?.(this.from, this.to, pixels);
  }

  /** Neighbours that are too narrow to tell apart share one bar. @param {Item[]} row @param {number} pixels */
  barsOf(row, pixels) {
    /** @type {Bar[]} */
    const bars = [];
    for (const item of row) {
      if (item.end <= this.from || item.start >= this.to) continue;
      const left = (Math.max(item.start, this.from) - this.from) * pixels;
      const right = (Math.min(item.end, this.to) - this.from) * pixels;
      const dense = right - left < NARROWEST_PIXELS && item !== this.selected;
      const lit = !this.lit || this.lit.has(item);
      const last = bars.at(-1);
      // A shared bar stays narrow, so that a click on it zooms in a long way.
      const room = last?.lit === lit && last.item.paint === item.paint ? LABELLED_PIXELS : NARROWEST_PIXELS;
      if (dense && last?.dense && left - last.right < 1 && last.right - last.left < room) {
        Object.assign(last, { right, end: item.end, items: last.items + 1, lit: lit || last.lit });
      } else {
        bars.push({ item, left, right, end: item.end, items: 1, dense, lit });
      }
    }
    return bars.filter((bar) => bar.right - bar.left >= 0.3 || (this.lit && bar.lit) || !bar.dense);
  }

  /** @param {Bar} bar @param {number} top */
  barElement(bar, top) {
    const { item, left, right, items, dense, lit } = bar;
    const element = document.createElement("div");
    const width = Math.max(right - left, dense ? 1 : NARROWEST_PIXELS);
    const classes = { frame: true, dense, hairline: width < 3, dim: !lit, selected: item === this.selected };
    for (const [name, isSet] of Object.entries(classes)) element.classList.toggle(name, isSet);
    element.style.cssText = `left:${left}px;top:${top}px;width:${width}px;background:${item.paint.color}`;
    element.title =
      items > 1 ? `${count(items)} narrow ones: click to zoom in` : visible(`${textOf(item)} (${item.size})`);
    if (width >= LABELLED_PIXELS && !dense) element.textContent = visible(textOf(item));
    this.bars.set(element, bar);
    return element;
  }
}

/** @param {Item} item */
const textOf = ({ label }) => (label.source ? `${label.text}  ${label.source}` : label.text);

/** The length that at least one of the items covers. @param {Item[]} items */
function covered(items) {
  let [length, reached] = [0, 0];
  for (const { start, end } of items.toSorted((a, b) => a.start - b.start)) {
    length += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return length;
}
