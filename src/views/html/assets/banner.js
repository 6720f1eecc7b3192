// The top of the served page: what the server is doing, what is wrong, and what the script is printing.

import { button, byId, fill, h, link, prose } from "./elements.js";
import { clockTime, plural, scriptName } from "./format.js";
import { changeOf } from "./history.js";

/** @import { Diff, ServerStatus, StoredRun } from "./served.js" */

/**
 * @typedef {object} Situation
 * @property {ServerStatus} [status]
 * @property {string} [gone] Why the server cannot be reached.
 * @property {string} [problem] Why the last request failed.
 * @property {StoredRun[]} runs
 * @property {StoredRun} [shown]
 * @property {StoredRun} [newest]
 * @property {StoredRun} [baseline]
 * @property {Diff} [diff] From `baseline` to `shown`.
 */

const OUTCOMES = {
  error: "The last run failed.",
  timeout: "The last run timed out.",
  interrupted: "Cancelled.",
  crashed: "The last run crashed.",
};

export class Banner {
  /** @param {{start: () => void, cancel: () => void, showNewest: () => void}} actions */
  constructor(actions) {
    // Both buttons keep their places, so the second half of a double click never lands on the other.
    this.start = button("Run again", actions.start, { hidden: "" });
    this.cancel = button("Cancel", actions.cancel, { hidden: "" });
    this.text = h("span", { id: "status" }, "Connecting");
    this.change = h("span", { id: "change" });
    this.notice = h("span");
    this.earlier = h(
      "div",
      { id: "earlier", hidden: "" },
      this.notice,
      button("Show the newest run", actions.showNewest),
    );
    this.problems = h("div.card.alert", { id: "problems", role: "alert", hidden: "" });
    this.output = h("pre.printed", { tabindex: 0 });
    this.printing = h(
      "div.card.more",
      { id: "printing", hidden: "" },
      h("h3", "Output of the run under way"),
      this.output,
    );
    /** @type {Map<Element, string>} */
    this.drawn = new Map();
    fill(byId("live"), this.start, this.cancel, this.text, this.change, this.earlier).hidden = false;
    byId("report").before(this.problems, this.printing);
  }

  /** @param {Situation} situation */
  draw(situation) {
    const { status, gone, problem, shown, newest } = situation;
    const isIdle = status?.state === "idle";
    this.start.hidden = this.cancel.hidden = !status?.script || Boolean(gone);
    [this.start.disabled, this.cancel.disabled] = [!isIdle, isIdle];
    const isEarlier = Boolean(shown && shown !== newest);
    const [tone, text] = describe(situation);
    this.update(this.text, text, () => prose(text)).className = tone || (isEarlier ? "earlier" : "");

    this.earlier.hidden = !isEarlier;
    const notice = shown ? `This is an earlier run, from ${clockTime(shown.started_unix_ms)}, and not the newest.` : "";
    this.update(this.notice, notice, () => notice);
    this.drawChange(isEarlier ? {} : situation);

    const settings = status?.settings_error && `${status.settings_error}\nThe findings follow the default settings.`;
    const problems = (gone ? [gone] : [problem, status?.error, settings]).flatMap((it) => (it ? [it] : []));
    this.update(this.problems, problems.join(), () => problems.map((it) => h("p.lines", prose(it))));
    this.problems.hidden = problems.length === 0;
    this.drawOutput((!gone && status?.live_output) || "");
  }

  /** @param {Partial<Situation>} situation */
  drawChange({ diff, baseline, shown, status }) {
    const isComparable = diff && baseline && baseline !== shown && diff.warnings.length === 0;
    // While a newer run is under way, the figure would be taken for that run's.
    const change = isComparable && status?.state === "idle" && diff.compile_phases_s;
    this.update(this.change, JSON.stringify([change, baseline?.id]), () => {
      const time = new Date(baseline?.started_unix_ms ?? 0).toLocaleTimeString();
      return change && link("#history", "Compiling: ", changeOf(change), ` against the run of ${time}`);
    });
  }

  /** Shows the live output, and follows its end unless the reader has scrolled up. @param {string} text */
  drawOutput(text) {
    const { scrollTop, scrollHeight, clientHeight } = this.output;
    this.printing.hidden = !text;
    this.update(this.output, text, () => text);
    if (scrollTop + clientHeight >= scrollHeight - 2) this.output.scrollTop = this.output.scrollHeight;
  }

  /**
   * Refills `element` only if `key` has changed. A needless redraw would drop the selection, and repeat an alert.
   * @param {HTMLElement} element @param {string} key @param {() => import("./types.js").Child} content
   */
  update(element, key, content) {
    if (this.drawn.get(element) !== key) fill(element, content());
    this.drawn.set(element, key);
    return element;
  }
}

/** @param {Situation} situation @returns {[tone: string, text: string]} */
function describe({ status, gone, runs }) {
  if (gone || !status) return ["failed", gone ?? "Connecting"];
  if (!status.script) return ["", "Showing the stored runs. A new one appears as soon as `jlat profile` saves it."];
  const script = scriptName(status.script);
  if (status.state !== "idle") return ["running", `Profiling ${script} · ${status.progress ?? "starting"}`];
  const watching = `Watching ${plural(status.watched_files, "file")}: a save profiles ${script} again.`;
  if (status.error) return ["failed", `The last run left no report. ${watching}`];
  const last = runs.find((run) => run.id === status.last_run);
  if (status.last_run && !last) return ["running", "Opening the new run"];
  return !last || last.status === "ok" ? ["", watching] : ["failed", `${OUTCOMES[last.status]} ${watching}`];
}
