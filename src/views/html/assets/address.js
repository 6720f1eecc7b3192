// The page's state, which lives in its address, so that Back, reload and a pasted link all work.
//
//     #flamegraph?run=…&flamegraph.search=sum&flamegraph.zoom=0-1500&source.file=main.jl
//
// The address starts with the view that the reader was last in, and each view's keys start with its name. The served
// page adds `run` and `baseline`. A control never draws its own effect: it changes the state, and a watcher draws that.

/** @typedef {Record<string, string | number | string[] | null | undefined>} Changes A key without a value is removed. */

/**
 * @typedef {object} Place How far the page and its boxes are scrolled.
 * @property {number} top
 * @property {{id: string, top: number}} [anchor] The section that is being read, and where its top is in the window.
 *   It outranks `top`, since what is above it has another height in another run.
 * @property {Record<string, number>} boxes
 */

/** These keys hold positions, which mean nothing in another run. The key `of` says which run they are for. */
const OF_ONE_RUN = /\.(zoom|item|finding|cause)$/;
/** Browsers refuse a page that rewrites its address more often. */
const WRITE_INTERVAL_MS = 150;

const addressEvents = new EventTarget();
let current = parseAddress(location.hash);
let runStamp = "";
/** The keys that `adjust` changed last. A further change to the same keys makes no new entry in the history. */
let adjusting = "";
let writeTimer = 0;
let lastWrite = -Infinity;

/** @param {string} hash */
function parseAddress(hash) {
  const [view, ...query] = hash.slice(1).split("?");
  return { view, keys: new URLSearchParams(query.join("?")) };
}

/** @param {{view: string, keys: URLSearchParams}} state */
function printAddress({ view, keys }) {
  return `#${view}${keys.size ? "?" : ""}${keys.toString().replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

/** @param {string} key */
const valuesOf = (key) => (OF_ONE_RUN.test(key) && current.keys.get("of") !== runStamp ? [] : current.keys.getAll(key));

/** @param {string} prefix @param {Changes} changes */
function entriesOf(prefix, changes) {
  return Object.entries(changes).flatMap(([key, values]) =>
    [values ?? []].flat().flatMap((value) => (value === "" ? [] : [[prefix + key, String(value)]])),
  );
}

/**
 * The present keys, with `entries` in place of those that `isReplaced` picks.
 * @param {(key: string) => boolean} isReplaced @param {string[][]} entries
 */
function keysWith(isReplaced, entries) {
  const kept = [...current.keys].filter(([key]) => key !== "of" && !isReplaced(key) && valuesOf(key).length > 0);
  const keys = new URLSearchParams([...kept, ...entries]);
  if ([...keys.keys()].some((key) => OF_ONE_RUN.test(key))) keys.set("of", runStamp);
  return keys;
}

/** The boxes that scroll by themselves, and whose position is kept. */
const scrollingBoxes = () => [...document.querySelectorAll("[data-scrolls]")];

export const isScrolledToEnd = () => scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;

/** @returns {Place} */
export function placeNow() {
  const boxes = scrollingBoxes().map((box) => [box.getAttribute("data-scrolls"), box.scrollTop]);
  const sections = [...document.querySelectorAll("section")].map((it) => ({
    id: it.id,
    top: it.getBoundingClientRect().top,
  }));
  const reach = isScrolledToEnd() ? innerHeight : innerHeight / 2;
  const anchor = scrollY > 0 ? sections.findLast((it) => it.top < reach) : undefined;
  return { top: scrollY, anchor, boxes: Object.fromEntries(boxes) };
}

/** Where the reader left the present entry of the history, or "view" if the entry is new. @returns {Place | "view"} */
export const savedPlace = () => history.state ?? "view";

/** Writes the state and the place into the present entry of the history. */
function write() {
  clearTimeout(writeTimer);
  [writeTimer, lastWrite] = [0, performance.now()];
  history.replaceState(placeNow(), "", printAddress(current));
}

function writeSoon() {
  writeTimer ||= setTimeout(write, lastWrite + WRITE_INTERVAL_MS - performance.now());
}

/** @param {typeof current} next @param {boolean} isNewEntry */
function moveTo(next, isNewEntry) {
  if (isNewEntry && printAddress(next) !== printAddress(current)) {
    write();
    history.pushState(history.state, "", printAddress(next));
  }
  current = next;
  addressEvents.dispatchEvent(new Event("change"));
  writeSoon();
}

/** The keys of one view, or of one part of it. */
export class State {
  /** @param {string} prefix @param {AbortSignal} [signal] Ends its watchers. */
  constructor(prefix, signal) {
    this.prefix = prefix;
    this.signal = signal;
  }

  /** @param {string} name @param {AbortSignal} [signal] */
  within(name, signal = this.signal) {
    return new State(`${this.prefix}${name}.`, signal);
  }

  /** A state with the same keys, whose watchers also end when `signal` aborts. @param {AbortSignal} signal */
  until(signal) {
    return new State(this.prefix, AbortSignal.any([this.signal ?? signal, signal]));
  }

  /** @param {string} key @returns {string | null} */
  get(key) {
    return this.all(key)[0] ?? null;
  }

  /** @param {string} key */
  all(key) {
    return valuesOf(this.prefix + key);
  }

  /** Changes keys in one step, which Back undoes. @param {Changes} changes */
  go(changes) {
    adjusting = "";
    moveTo(this.#with(changes), true);
  }

  /** Like `go`, for typing and dragging: repeated changes to the same keys make one step. @param {Changes} changes */
  adjust(changes) {
    const keys = this.prefix + Object.keys(changes);
    const next = this.#with(changes);
    if (printAddress(next) === printAddress(current)) return;
    const isNewEntry = keys !== adjusting;
    adjusting = keys;
    moveTo(next, isNewEntry);
  }

  /** Adds a value to a key's list, or takes it out. @param {string} key @param {string} value */
  toggle(key, value) {
    const values = this.all(key);
    this.go({ [key]: values.includes(value) ? values.filter((other) => other !== value) : [...values, value] });
  }

  /** Calls `listener` now, and whenever one of `keys` has changed. @param {string[]} keys @param {() => void} listener */
  watch(keys, listener) {
    let seen = "";
    const check = () => {
      const now = JSON.stringify(keys.map((key) => this.all(key)));
      if (now === seen) return;
      seen = now;
      listener();
    };
    addressEvents.addEventListener("change", check, { signal: this.signal });
    check();
  }

  /** @param {Changes} changes */
  #with(changes) {
    const replaced = Object.keys(changes).map((key) => this.prefix + key);
    const keys = keysWith((key) => replaced.includes(key), entriesOf(this.prefix, changes));
    return { view: this.prefix.split(".")[0] || current.view, keys };
  }
}

/** The keys that belong to no view. */
export const address = new State("");

export const currentView = () => current.view;

/** Notes which run is about to be drawn, so that positions from another run are ignored. @param {string} stamp */
export function stampRun(stamp) {
  runStamp = stamp;
}

/**
 * The `href` of a link to a view. Any `keys` replace all of that view's, and the other views stay as they are.
 * @param {string} view @param {Changes} [keys]
 */
export const to = (view, keys = {}) => printAddress({ view, keys: new URLSearchParams(entriesOf(`${view}.`, keys)) });

/** @param {string} href */
function destination(href) {
  const { view, keys } = parseAddress(href);
  return { view, keys: keysWith((key) => keys.size > 0 && key.startsWith(`${view}.`), [...keys]) };
}

/** Follows a link. @param {string} href */
export function visit(href) {
  adjusting = "";
  moveTo(destination(href), true);
  addressEvents.dispatchEvent(new Event("arrive"));
}

/** Calls `listener` after a link is followed. It should scroll to `currentView()`. @param {() => void} listener */
export function onArrival(listener) {
  addressEvents.addEventListener("arrive", listener);
}

/** Scrolls to a place, or to the view that the address names. @param {Place | "view"} place */
export function restorePlace(place) {
  if (place === "view") return void addressEvents.dispatchEvent(new Event("arrive"));
  for (const box of scrollingBoxes()) box.scrollTop = place.boxes[box.getAttribute("data-scrolls") ?? ""] ?? 0;
  const section = place.anchor && document.getElementById(place.anchor.id);
  if (place.anchor && section) scrollBy(0, section.getBoundingClientRect().top - place.anchor.top);
  else scrollTo(0, place.top);
}

/**
 * Gives the link under an event its whole address, for copying it or opening it in a new tab.
 * @param {Event} event @returns {string | undefined} The link as it was written.
 */
function completeLink({ target }) {
  const anchor = target instanceof Element && target.closest("a[href^='#']");
  if (!(anchor instanceof HTMLAnchorElement)) return;
  anchor.dataset.to ??= anchor.hash;
  anchor.href = printAddress(destination(anchor.dataset.to));
  return anchor.dataset.to;
}

history.scrollRestoration = "manual";
addEventListener("scroll", writeSoon, { capture: true, passive: true });
addEventListener("pointerover", completeLink);
addEventListener("focusin", completeLink);
addEventListener("click", (event) => {
  const href = completeLink(event);
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(href);
});
addEventListener("popstate", () => {
  const place = savedPlace();
  adjusting = "";
  moveTo(parseAddress(location.hash), false);
  restorePlace(place);
});
