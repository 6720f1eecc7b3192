// The served page: it follows the server's events, and fetches the run to show.

const token = new URLSearchParams(location.search).get("token");

async function api(path, method = "GET") {
  const response = await fetch(`/api/${path}`, { method, headers: { Authorization: `Bearer ${token}` } });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

class LivePage {
  constructor() {
    Object.assign(this, { status: {}, runs: [], shown: null, pinned: null, pair: {}, queue: Promise.resolve() });
    this.text = h("span", { id: "status" }, "Connecting");
    this.change = h("a", { href: "#history" });
    this.newest = button("Back to the newest run", () => this.pin(null), { hidden: "" });
    this.start = button("Run again", () => this.later(() => api("start", "POST")), { hidden: "" });
    this.cancel = button("Cancel", () => this.later(() => api("cancel", "POST")), { hidden: "" });
    this.list = h("div.card", note("There is no run yet."));
    this.diff = h("div.more");
    this.problem = h("div.card.alert", { role: "alert", hidden: "" });
    this.output = h("pre", { tabindex: 0 });
    this.printed = h("details.card.more", { hidden: "" }, h("summary", "What the script printed"), this.output);
    fill(byId("live"), this.text, this.change, this.newest, this.start, this.cancel).hidden = false;
    byId("report").before(this.problem, this.printed);
    byId("served").append(
      section("history", "History", "The stored runs. Choose any two to compare", [this.list, this.diff]),
    );
    drawNavigation();

    const events = new EventSource(`/api/events?token=${encodeURIComponent(token)}`);
    events.onmessage = (event) => this.hear(JSON.parse(event.data));
    events.onerror = () => {
      // A new server has a new token, so there is nothing to reconnect to.
      events.close();
      this.say("failed", "The server has stopped. Start jlat serve again, and open the address that it prints.");
      this.start.hidden = this.cancel.hidden = true;
    };
  }

  /** Fetches are done in order, so that a slow answer cannot replace a later one. */
  later(task) {
    this.queue = this.queue.then(task).catch((error) => this.complain(error.message));
  }

  complain(message) {
    fill(this.problem, message && prose(message)).hidden = !message;
  }

  say(tone, text) {
    fill(this.text, text).className = tone;
  }

  hear(status) {
    const before = this.status;
    this.status = status;
    if (status.error !== before.error) this.complain(status.error);
    if (status.output !== before.output) fill(this.output, status.output);
    if (status.newest_run !== before.newest_run || status.last_run !== before.last_run)
      this.later(() => this.refresh());
    this.drawStatus();
  }

  drawStatus() {
    const { script, state, progress, error, output, watched_files: files, last_run: last } = this.status;
    const ending = this.runs.find((run) => run.id === last)?.status ?? "ok";
    const watching = `Watching ${plural(files, "file")}: a save profiles ${scriptName(script ?? "")} again.`;
    if (!script) this.say("", "Showing the stored runs. A new one appears as soon as jlat profile saves it.");
    else if (state !== "idle") this.say("running", `Profiling ${scriptName(script)} · ${progress ?? "starting"}`);
    else if (error || ending !== "ok")
      this.say("failed", `The last run ${error ? "left no report" : ENDINGS[ending]}. ${watching}`);
    else this.say("", watching);
    this.start.hidden = !script || state !== "idle";
    this.cancel.hidden = !script || state === "idle";
    this.printed.hidden = !output || this.shown !== last;
    this.newest.hidden = !this.pinned;
  }

  pin(id) {
    this.pinned = id === this.current() ? null : id;
    this.later(() => this.refresh().then(() => scrollTo(0, 0)));
  }

  /** The newest run of the server's script, or of any if it has none. */
  current() {
    return this.runs.find((run) => !this.status.script || run.script === this.status.script)?.id;
  }

  async refresh() {
    const before = JSON.stringify(this.runs);
    this.runs = (await api("runs")).runs;
    const run = this.runs.find((run) => run.id === this.pinned) ?? this.runs.find((run) => run.id === this.current());
    const isNew = run && run.id !== this.shown;
    if (isNew) {
      const data = await api(`runs/${run.id}/page`);
      const earlier = this.runs.slice(this.runs.indexOf(run) + 1).filter((other) => other.script === run.script);
      this.pair = { old: (earlier.find((other) => other.status === "ok") ?? earlier[0])?.id, new: run.id };
      Object.assign(this, { shown: run.id, phases: data.phases });
      showRun(data);
      this.printed.open ||= run.status === "error";
    }
    const compare = (choice) => {
      Object.assign(this.pair, choice);
      this.later(() => this.compare());
    };
    const rows = historyTable(this.runs, this.shown, this.pair, { show: (id) => this.pin(id), compare });
    // Drawing the same list again would take the focus from it.
    if (isNew || JSON.stringify(this.runs) !== before) fill(this.list, rows);
    this.drawStatus();
    if (!isNew) return;
    const diff = await this.compare();
    const isAlike = diff && !diff.warnings.length;
    fill(this.change, isAlike && ["Compiling: ", changeOf(diff.compile_s), " against the run before"]);
  }

  async compare() {
    const { old, new: now } = this.pair;
    const diff = old && now && (await api(`diff?old=${old}&new=${now}`));
    this.phases ??= diff && (await api(`runs/${now}/page`)).phases;
    fill(this.diff, diff && diffCard(diff, this.phases));
    return diff;
  }
}

const ENDINGS = { ...STATUS, interrupted: "was cancelled" };

new LivePage();
