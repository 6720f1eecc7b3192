// Rows of bars over a range that can be zoomed. The flamegraph and the timeline are both one of these.
// Only what is wide enough to see becomes an element, so the cost of a redraw does not grow with the profile.

const ROW_HEIGHT = 20;
const NARROWEST_PIXELS = 2;
const LABELLED_PIXELS = 28;
/** Below this many rows of a track, one is drawn only if it has something wide enough to tell apart. */
const FIRST_ROWS = 4;

class Chart {
  /** `describe` gives the details of an item. Items have `start`, `end`, `row`, `label` and `paint`. */
  constructor({ name, describe, hint, onDraw }) {
    Object.assign(this, { describe, hint, onDraw });
    this.surface = h("div");
    this.plot = h("div.plot", { tabindex: 0, role: "application", "aria-label": `${name}. ${hint}` }, this.surface);
    this.details = h("div.details", { "aria-live": "polite" });
    this.legend = h("div.row.legend.push");
    this.found = h("span.found.quiet", { role: "status" });
    this.search = searchBox(`Search the ${name.toLowerCase()}`, () => this.searchFor(this.search.value));
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.nextMatch());
    this.reset = button("Show all", () => this.zoom(0, this.extent), { class: "reset" });
    this.plot.addEventListener("keydown", (event) => this.press(event));
    this.plot.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.plot.addEventListener("pointerdown", (event) => (this.grip = { x: event.clientX, from: this.from }));
    this.plot.addEventListener("pointermove", (event) => this.drag(event));
    this.plot.addEventListener("click", (event) => this.grip?.moved || event.target.open?.());
    new ResizeObserver(() =>
      requestAnimationFrame(() => this.surface.clientWidth !== this.width && this.draw()),
    ).observe(this.plot);
  }

  /** Within a row, `items` come in the order of their starts. A heading starts a track at its `row`. */
  load(items, extent, headings = [{ row: 0 }]) {
    Object.assign(this, { items, extent, rows: [], from: 0, to: extent, history: [] });
    items.forEach((item) => (this.rows[item.row] ??= []).push(item));
    this.tracks = headings.map(({ row, name }, index) => ({
      name,
      rows: [...this.rows.slice(row, headings[index + 1]?.row)],
    }));
    this.select(null);
    this.searchFor(this.search.value);
  }

  repaint(paintOf) {
    this.items.forEach((item) => (item.paint = paintOf(item)));
    const paints = [...new Set(this.items.map((item) => item.paint))].sort((a, b) => a.rank - b.rank);
    fill(
      this.legend,
      paints.map((paint) => h("span", swatch(paint), paint.name)),
    );
    this.draw();
  }

  searchFor(text) {
    const wanted = text.trim().toLowerCase();
    this.highlight(wanted && { test: (item) => item.label.text.toLowerCase().includes(wanted) });
  }

  /** Dims all that `selection.test` does not pick. */
  highlight(selection) {
    this.matches = selection ? this.items.filter(selection.test) : null;
    this.lit = selection ? new Set(this.matches) : null;
    this.matches?.sort((a, b) => b.end - b.start - (a.end - a.start));
    const clear = () => this.highlight(null);
    if (selection?.name) {
      this.search.value = "";
      const name = [h("code", selection.name), this.matches.length ? " " : " is too small to be drawn "];
      fill(this.found, name, button("Clear", clear));
    } else if (selection) {
      const share = percent(covered(this.matches), this.extent);
      fill(
        this.found,
        this.matches.length ? `${count(this.matches.length)} found, ${share} of the width` : "Nothing found",
      );
    } else {
      fill(this.found);
    }
    this.draw();
  }

  /** Follows a link from another view. */
  present(selection) {
    this.zoom(0, this.extent);
    this.highlight(selection);
    this.select(this.matches[0]);
    this.plot.focus({ preventScroll: true });
  }

  nextMatch() {
    if (this.matches?.length) this.open(this.matches[(this.matches.indexOf(this.selected) + 1) % this.matches.length]);
  }

  open(item) {
    this.enter(item.start, item.end);
    this.select(item);
  }

  /** Zooms in a way that Backspace undoes. */
  enter(from, to) {
    if (from !== this.from || to !== this.to) this.history.push([this.from, this.to]);
    this.zoom(from, to);
  }

  select(item) {
    this.selected = item;
    fill(this.details, item ? this.describe(item) : h("span.quiet", this.hint));
    if (item && (item.end <= this.from || item.start >= this.to))
      this.zoom(item.start, item.start + this.to - this.from);
    else this.draw();
    if (!item) return;
    const [top, plot] = [this.surface.querySelector(".selected")?.offsetTop ?? 0, this.plot];
    plot.scrollTop = Math.max(Math.min(plot.scrollTop, top), top + ROW_HEIGHT - plot.clientHeight);
  }

  zoom(from, to) {
    const width = Math.min(Math.max(to - from, 1), this.extent);
    this.from = Math.max(0, Math.min(from, this.extent - width));
    this.to = this.from + width;
    this.draw();
  }

  /** `at` is the place that stays, from 0 at the left edge to 1 at the right. */
  scale(factor, at = 0.5) {
    const width = this.to - this.from;
    const from = this.from + at * width * (1 - factor);
    this.zoom(from, from + width * factor);
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = this.surface.getBoundingClientRect();
    this.scale(Math.exp(event.deltaY / 300), (event.clientX - box.left) / box.width);
  }

  drag(event) {
    const grip = this.grip;
    if (event.buttons !== 1 || !grip || !(grip.moved ||= Math.abs(event.clientX - grip.x) > 4)) return;
    const width = this.to - this.from;
    const from = grip.from - ((event.clientX - grip.x) / this.width) * width;
    this.zoom(from, from + width);
  }

  press(event) {
    const item = this.selected;
    const beside = (step) => this.rows[item.row][this.rows[item.row].indexOf(item) + step];
    const move = (next) => this.select(item ? (next() ?? item) : this.items[0]);
    const action = {
      ArrowLeft: () => move(() => beside(-1)),
      ArrowRight: () => move(() => beside(1)),
      ArrowUp: () => move(() => this.nearest(item, -1)),
      ArrowDown: () => move(() => this.nearest(item, 1)),
      Enter: () => item && this.open(item),
      Backspace: () => this.zoom(...(this.history.pop() ?? [0, this.extent])),
      Escape: () => this.zoom(0, this.extent),
      "+": () => this.scale(0.5),
      "-": () => this.scale(2),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** The item that overlaps `item` most, in the next row up or down that has one. */
  nearest(item, step) {
    const overlap = (other) => Math.min(item.end, other.end) - Math.max(item.start, other.start);
    for (let row = item.row + step; row >= 0 && row < this.rows.length; row += step) {
      const best = this.rows[row]?.reduce((best, other) => (overlap(other) > overlap(best) ? other : best));
      if (best && overlap(best) > 0) return best;
    }
    return null;
  }

  draw() {
    this.width = this.surface.clientWidth;
    if (!this.width || !this.items?.[0]?.paint) return;
    const pixels = this.width / (this.to - this.from);
    const elements = document.createDocumentFragment();
    let top = 0;
    for (const { name, rows } of this.tracks) {
      if (name) {
        elements.append(h("div.track", { style: `top:${top}px` }, name));
        top += ROW_HEIGHT;
      }
      const bars = rows.map((row) => this.barsOf(row ?? [], pixels));
      const isWorthARow = (row, depth) => row.some((bar) => depth < FIRST_ROWS || !bar.dense || (this.lit && bar.lit));
      for (const row of bars.slice(0, bars.findLastIndex(isWorthARow) + 1)) {
        row.forEach((bar) => elements.append(this.barElement(bar, top)));
        top += ROW_HEIGHT;
      }
    }
    this.surface.style.height = `${top}px`;
    this.surface.replaceChildren(elements);
    this.reset.disabled = this.to - this.from >= this.extent;
    this.onDraw?.(this.from, this.to, pixels);
  }

  /** Neighbours that are too narrow to tell apart share one bar. */
  barsOf(row, pixels) {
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
        Object.assign(last, { right, end: item.end, count: last.count + 1, lit: lit || last.lit });
      } else {
        bars.push({ item, left, right, end: item.end, count: 1, dense, lit });
      }
    }
    return bars.filter((bar) => bar.right - bar.left >= 0.3 || (this.lit && bar.lit) || !bar.dense);
  }

  barElement({ item, left, right, end, count: items, dense, lit }, top) {
    const element = document.createElement("div");
    const width = Math.max(right - left, dense ? 1 : NARROWEST_PIXELS);
    const classes = { frame: true, dense, hairline: width < 3, dim: !lit, selected: item === this.selected };
    element.className = Object.keys(classes)
      .filter((name) => classes[name])
      .join(" ");
    element.style.cssText = `left:${left}px;top:${top}px;width:${width}px;background:${item.paint.color}`;
    element.title =
      items > 1 ? `${count(items)} narrow ones: click to zoom in` : visible(`${item.label.text} (${item.size})`);
    if (width >= LABELLED_PIXELS && !dense) element.textContent = visible(item.label.text);
    element.open = () => (items > 1 ? this.enter(item.start, end) : this.open(item));
    return element;
  }
}

/** The length that at least one of the items covers. */
function covered(items) {
  let [length, reached] = [0, 0];
  for (const { start, end } of [...items].sort((a, b) => a.start - b.start)) {
    length += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return length;
}
