// Puts the views on the page, and moves between them.

import { address, currentView, isScrolledToEnd, onArrival, restorePlace, savedPlace, stampRun, to } from "./address.js";
import { byId, fill, link, section, visible } from "./elements.js";
import { scriptName } from "./format.js";
import { Run } from "./run.js";
import { findingsView } from "./views/findings.js";
import { flamegraphView } from "./views/flamegraph.js";
import { invalidationsView } from "./views/invalidations.js";
import { packagesView } from "./views/packages.js";
import { phasesView } from "./views/phases.js";
import { sourceView } from "./views/source.js";
import { specializationsView } from "./views/specializations.js";
import { summarySection } from "./views/summary.js";
import { testSetsView } from "./views/test_sets.js";
import { timelineView } from "./views/timeline.js";

/** @import { State } from "./address.js" */
/** @import { PageData, View } from "./types.js" */

/** @type {[id: string, title: string, subtitle: string, build: (run: Run, state: State) => View | null][]} */
const VIEWS = [
  ["findings", "Findings", "What to change, costliest first", findingsView],
  ["phases", "Phases", "Each moment of the run is in one phase", phasesView],
  ["tests", "Test sets", "Times include a set's inner sets, and the compiling of its block", testSetsView],
  ["flamegraph", "Flamegraph", "What each line of your code made Julia compile and load", flamegraphView],
  ["timeline", "Timeline", "When it happened", timelineView],
  ["specializations", "Specializations", "How often each function was compiled, and for what", specializationsView],
  ["source", "Source", "The time that each line led to, without run time", sourceView],
  ["invalidations", "Invalidations", "Compiled code that a later definition threw away", invalidationsView],
  ["packages", "Packages", "What loading each one cost", packagesView],
];
/** A section becomes the current one when its top comes this close to the header. */
const CURRENT_PIXELS = 90;

/** @type {Map<string, View | null>} */
const views = new Map();
let shownRun = new AbortController();

/** Draws a run in place of any other. The caller then restores the reader's place. @param {PageData} data */
export function showRun(data) {
  const [run, report] = [new Run(data), byId("report")];
  shownRun.abort();
  shownRun = new AbortController();
  stampRun(String(data.report.started_unix_ms));
  const sections = VIEWS.map(([id, title, subtitle, build]) => {
    const view = build(run, address.within(id, shownRun.signal));
    views.set(id, view);
    return view && section(id, title, subtitle, view.content);
  });
  fill(report, summarySection(run, address.within("summary", shownRun.signal)), sections);
  document.title = visible(`${scriptName(run.report.script)} · jlat`);
  drawNavigation();
  for (const view of views.values()) view?.attach?.();
}

const sections = () => [...document.querySelectorAll("section[aria-label]")];
const navigationLinks = () => [...byId("views").querySelectorAll("a")];

export function drawNavigation() {
  fill(byId("views"), ...sections().map((section) => link(to(section.id), section.ariaLabel)));
  fitHeader();
  markCurrent();
}

function markCurrent() {
  const [isAtEnd, nearTop] = [isScrolledToEnd(), byId("header").offsetHeight + CURRENT_PIXELS];
  // The last sections cannot scroll up to the top, so at the end of the page the address says which is current.
  const reach = (/** @type {Element} */ it) => (isAtEnd && it.id === currentView() ? innerHeight : nearTop);
  const current = sections().findLastIndex((section) => section.getBoundingClientRect().top < reach(section));
  for (const [index, link] of navigationLinks().entries()) {
    const isCurrent = index === Math.max(current, 0);
    // In a narrow window the links scroll sideways.
    if (isCurrent && !link.ariaCurrent) byId("views").scrollLeft = link.offsetLeft - link.offsetWidth;
    link.ariaCurrent = isCurrent ? "true" : null;
  }
}

function arrive() {
  const target = document.getElementById(currentView());
  if (!target) return;
  target.scrollIntoView();
  target.focus({ preventScroll: true });
  views.get(target.id)?.reveal?.();
  markCurrent();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = event.key === "/" && document.querySelector("#flamegraph input");
  if (search instanceof HTMLElement) {
    event.preventDefault();
    byId("flamegraph").scrollIntoView();
    search.focus();
  } else if (/^[1-9]$/.test(event.key)) {
    navigationLinks()[Number(event.key) - 1]?.click();
  }
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (address.get("theme") ?? (system.matches ? "dark" : "light")) === "dark";
  const draw = () => {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    fill(byId("theme"), isDark() ? "Light" : "Dark");
  };
  byId("theme").addEventListener("click", () => address.adjust({ theme: isDark() ? "light" : "dark" }));
  system.addEventListener("change", draw);
  address.watch(["theme"], draw);
}

/** Keeps what a link leads to from landing under the header. */
function fitHeader() {
  document.documentElement.style.setProperty("--header", `${byId("header").offsetHeight}px`);
}

startTheme();
onArrival(arrive);
addEventListener("scroll", markCurrent, { passive: true });
addEventListener("keydown", shortcut);
new ResizeObserver(fitHeader).observe(byId("header"));

const embedded = JSON.parse(byId("data").textContent);
if (embedded) {
  showRun(embedded);
  restorePlace(savedPlace());
}
