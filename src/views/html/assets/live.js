// The served page: it follows the server, and shows the run that the address names, or else the newest.

import { address, placeNow, restorePlace, savedPlace } from "./address.js";
import { api, ServerGone } from "./api.js";
import { Banner } from "./banner.js";
import { byId, fill, h, note, section } from "./elements.js";
import { diffCard, historyTable } from "./history.js";
import { drawNavigation, showRun } from "./main.js";

/** @import { Place } from "./address.js" */
/** @import { Situation } from "./banner.js" */
/** @import { ServerStatus, StoredRun } from "./served.js" */
/** @import { PageData } from "./types.js" */

/** The page polls, because a browser has six connections for all its tabs, and an event stream would keep one. */
const POLL_MS = 250;

class LivePage {
  constructor() {
    /** @type {Situation} */
    this.now = { runs: [] };
    /** @type {PageData["phases"]} */
    this.phases = {};
    /** @type {Record<string, string>} For each part of the page, what it was last made from. */
    this.made = {};
    this.parts = { list: new AbortController(), diff: new AbortController() };
    this.wake = () => {};
    this.isStale = false;
    /** @type {Place | "view" | undefined} Where to scroll once the runs that the address names have been drawn. */
    this.destination = undefined;
    this.banner = new Banner({
      start: () => this.ask("start"),
      cancel: () => this.ask("cancel"),
      showNewest: () => address.go({ run: null }),
    });
    this.list = h("div.card", note("Loading the runs."));
    this.diff = h("div.more");
    const subtitle = "Open any run, and choose the baseline that it is compared with";
    byId("served").append(section("history", "History", subtitle, [this.list, this.diff]));
    drawNavigation();
    address.watch(["run", "baseline"], () => {
      this.destination = savedPlace();
      this.hurry();
    });
    document.addEventListener("visibilitychange", () => this.hurry());
  }

  /** Polls the server for ever. It makes one round at a time, so that a slow answer cannot replace a later one. */
  async follow() {
    for (;;) {
      this.isStale = false;
      await this.attempt(() => this.catchUp());
      if (this.isStale) continue;
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        setTimeout(this.wake, this.now.gone || this.now.problem ? 8 * POLL_MS : POLL_MS);
      });
    }
  }

  hurry() {
    this.isStale = true;
    this.wake();
  }

  /** @param {() => Promise<void>} task */
  async attempt(task) {
    try {
      await task();
      this.now.gone = this.now.problem = undefined;
    } catch (error) {
      this.now[error instanceof ServerGone ? "gone" : "problem"] = /** @type {Error} */ (error).message;
    }
    this.banner.draw(this.now);
  }

  /** @param {"start" | "cancel"} wish */
  ask(wish) {
    this.banner.start.disabled = this.banner.cancel.disabled = true;
    this.attempt(async () => {
      this.now.status = await api(wish, "POST");
    });
  }

  /** Makes a part anew if what it is made from has changed. @param {string} part @param {unknown[]} from @param {() => unknown} make */
  async remake(part, from, make) {
    const key = JSON.stringify(from);
    if (this.made[part] === key) return;
    await make();
    this.made[part] = key;
  }

  async catchUp() {
    const { now } = this;
    /** @type {ServerStatus} */
    const status = await api("status");
    await this.remake("runs", [status.newest_run, status.last_run], async () => {
      now.runs = (await api("runs")).runs;
    });
    const { newest, shown, baseline } = choose(now.runs, status.script);
    let place = this.destination;
    this.destination = undefined;
    await this.remake("report", [shown?.id, status.settings_revision], async () => {
      if (!shown) return fill(byId("report"));
      /** @type {PageData} */
      const data = await api(`runs/${shown.id}/page`);
      this.phases = data.phases;
      place ??= placeNow();
      showRun(data);
    });
    if (shown?.id !== now.shown?.id || baseline?.id !== now.baseline?.id) {
      now.diff = undefined;
      fill(this.diff);
      this.made.diff = "";
    }
    Object.assign(now, { status, newest, shown, baseline });
    await this.remake("list", [now.runs.map((run) => run.id), shown?.id, baseline?.id], () => this.drawList());
    this.banner.draw(now);
    if (place) restorePlace(place);
    const top = scrollY;
    await this.remake("diff", [shown?.id, baseline?.id, status.settings_revision], async () => {
      const hasPair = shown && baseline && shown !== baseline;
      now.diff = hasPair ? await api(`diff?old=${baseline.id}&new=${shown.id}`) : undefined;
      const hasStayed = scrollY === top;
      fill(this.diff, now.diff && diffCard(now.diff, this.phases, this.stateOf("diff")));
      // Without the diff, the page may have been too short to scroll that far.
      if (place && hasStayed) restorePlace(place);
    });
  }

  /** The keys of a part that is being drawn anew. The watchers of the old one end. @param {"list" | "diff"} part */
  stateOf(part) {
    this.parts[part].abort();
    this.parts[part] = new AbortController();
    return address.within("history").within(part, this.parts[part].signal);
  }

  drawList() {
    const focused = this.list.querySelector(":focus[value]");
    const actions = {
      show: (/** @type {StoredRun} */ run) => address.go({ run: run === this.now.newest ? null : run.id }),
      compareWith: (/** @type {StoredRun} */ run) => address.go({ baseline: run.id }),
    };
    const isChosen = this.now.baseline && address.get("baseline") === this.now.baseline.id;
    const release = h("a", { href: "#history", onclick: () => address.go({ baseline: null }) }, "Use the run before");
    const hint = isChosen
      ? note("The baseline stays as new runs arrive. ", release)
      : note("Until you choose one, the baseline is the last finished run before the shown one.");
    fill(
      this.list,
      historyTable(this.now.runs, this.now, actions, this.stateOf("list")),
      this.now.runs.length > 1 && hint,
    );
    const again = focused && this.list.querySelector(`${focused.tagName}[value="${focused.getAttribute("value")}"]`);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  }
}

/**
 * Picks the run to show and its baseline. A default stands in for one that the address does not name, or that has left
 * the history.
 * @param {StoredRun[]} runs @param {string | null} script
 */
function choose(runs, script) {
  const named = (/** @type {string} */ key) => runs.find((run) => run.id === address.get(key));
  const newest = runs.find((run) => !script || run.script === script);
  const shown = named("run") ?? newest;
  const earlier = shown ? runs.slice(runs.indexOf(shown) + 1).filter((run) => run.script === shown.script) : [];
  return { newest, shown, baseline: named("baseline") ?? earlier.find((run) => run.status === "ok") ?? earlier.at(0) };
}

new LivePage().follow();
