// Puts the views on the page, and follows the links between them. A link is `#view/argument/…`.

const VIEWS = [
  ["findings", "Findings", "What to change, costliest first", findingsView],
  ["phases", "Phases", "Each moment of the run is in one", phasesView],
  ["flamegraph", "Flamegraph", "What each line of your code made Julia compile and load", flamegraphView],
  ["timeline", "Timeline", "When it happened", timelineView],
  ["specializations", "Specializations", "How often each function was compiled, and for what", specializationsView],
  ["source", "Source", "The time that each line led to, without run time", sourceView],
  ["invalidations", "Invalidations", "Compiled code that a later definition threw away", invalidationsView],
  ["packages", "Packages", "What loading each one cost", packagesView],
];

let views = new Map();
let runEnd = new AbortController();

/** @param {object} data */
export function showRun(data) {
  if (!views.size) {
    const place = history.state;
    afterDrawing(() => restorePlace(place));
  }
  runEnd.abort();
  runEnd = new AbortController();
  stampRun(String(data.report.started_unix_ms));
  const run = new Run(data);
  views = new Map(VIEWS.map(([id, , , build]) => [id, build(run, address.within(id, runEnd.signal))]));
  // Charts are drawn a moment later. Keeping the height until then keeps the reader's place.
  byId("report").style.minHeight = `${byId("report").offsetHeight}px`;
  fill(
    byId("report"),
    summary(run),
    VIEWS.map(([id, title, subtitle]) => section(id, title, subtitle, views.get(id).content)),
  );
  afterDrawing(() => (byId("report").style.minHeight = ""));
  document.title = visible(`${scriptName(run.report.script)} · jlat`);
  drawNavigation();
}

const afterDrawing = (action) => setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(action)));

export function drawNavigation() {
  const sections = [...document.querySelectorAll("section[aria-label]")];
  fill(
    document.querySelector("nav"),
    sections.map((section) => link(`#${section.id}`, section.ariaLabel)),
  );
  markCurrent();
}

function markCurrent() {
  const links = [...document.querySelectorAll("nav a")];
  const isAtEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  // The last sections never reach the top, so there the address decides.
  const reach = (link) => (isAtEnd && location.hash.startsWith(link.hash) ? innerHeight : 140);
  const current = links.findLast((link) => byId(link.hash.slice(1).split("?")[0]).getBoundingClientRect().top < reach(link));
  links.forEach((link) => (link.ariaCurrent = link === (current ?? links[0]) ? "true" : null));
}

function follow() {
  const [id, ...route] = currentView().split("/");
  const target = id && byId(id);
  if (!target) return;
  target.scrollIntoView();
  target.focus({ preventScroll: true });
  markCurrent();
  views.get(id)?.show?.(...route.map((part) => (/^\d+$/.test(part) ? Number(part) : part)));
}

function shortcut(event) {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = event.key === "/" && document.querySelector("#flamegraph input");
  if (search) {
    event.preventDefault();
    byId("flamegraph").scrollIntoView();
    search.focus();
  } else if (/^[1-9]$/.test(event.key)) {
    document.querySelectorAll("nav a")[event.key - 1]?.click();
  }
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () =>
    (document.documentElement.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  const label = () => fill(byId("theme"), other() === "dark" ? "Dark" : "Light");
  byId("theme").addEventListener("click", () => {
    document.documentElement.dataset.theme = other();
    label();
  });
  system.addEventListener("change", label);
  label();
}

startTheme();
onArrival(follow);
addEventListener("scroll", markCurrent, { passive: true });
addEventListener("keydown", shortcut);
new ResizeObserver(([{ target }]) =>
  document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`),
).observe(document.querySelector("header"));

const embedded = JSON.parse(byId("data").textContent);
if (embedded) showRun(embedded);
