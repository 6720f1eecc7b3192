// The head of the page: what ran, its totals, and what went wrong.

import { h, note, prose, statusBadge, swatch } from "../elements.js";
import { bytes, clockTime, count, duration, plural, scriptName } from "../format.js";
import { table, timeColumn } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */

/** @param {Run} run @param {State} state */
export function summarySection(run, state) {
  const { report } = run;
  /** @type {(value: string, name: string) => HTMLElement} */
  const figure = (value, name) => h("div.figure", h("b", value), name);
  const facts = [
    `Julia ${[report.julia.version, ...report.julia.args].join(" ")}`,
    Number(report.julia.threads) > 1 && plural(Number(report.julia.threads), "thread"),
    report.tier && `${report.tier} probes`,
    report.exit_code && `exit status ${report.exit_code}`,
    clockTime(report.started_unix_ms),
  ];
  const command = [scriptName(report.script), ...report.script_args].join(" ").slice(0, 200);
  const share = run.shareOfRun(report.compile_phases_s);
  const figures = [
    figure(duration(report.wall_s), "in all"),
    figure(duration(report.compile_phases_s), share ? `compiling, ${share}` : "compiling, summed"),
    figure(count(report.specializations), "specializations"),
    report.peak_memory_bytes != null && [
      figure(duration(report.gc_s), "GC"),
      figure(bytes(report.peak_memory_bytes), "peak memory"),
    ],
  ];
  const title = h("h1", command, " ", report.status !== "ok" && statusBadge(report.status));
  return h(
    "section",
    { id: "summary", tabindex: -1 },
    h("div.row", h("div", title, h("div.note", facts.filter(Boolean).join(" · "))), h("div.row.push", figures)),
    report.status !== "ok" && failureCard(run, state),
    run.data.overview.notes.map((text) => note(prose(text))),
    outputCard(run, state),
  );
}

/** @param {Run} run @param {State} state */
function failureCard(run, state) {
  const { overview, phases } = run.data;
  const { error } = run.report;
  const steps = run.report.unfinished.toReversed();
  return h(
    "div.card.alert",
    h("h3", overview.ending ? ["Stopped: ", prose(overview.ending)] : "The script failed."),
    error && h("pre.lines", { id: "error" }, error.message),
    error && foldaway(state, "trace", "All that Julia said", false, h("pre.printed", { tabindex: 0 }, error.text)),
    h("p", "This profile is partial: it has only what was compiled until then."),
    steps.length > 0 &&
      table(
        [
          { title: "Under way", cell: (step) => [swatch(phases[step.phase]), phases[step.phase].name] },
          { title: "Of, innermost first", cell: (step) => h("code", step.signature ?? step.function) },
          { title: "Where", cell: (step) => run.place(step) },
          timeColumn("For", (step) => step.elapsed_s),
        ],
        steps,
        { size: 6, state },
      ),
    run.leftOut("unfinished", "outer step"),
  );
}

/**
 * What the script printed. It starts open if the run crashed or left no error, since only it can then say why.
 * @param {Run} run @param {State} state
 */
function outputCard({ report }, state) {
  if (!report.output?.head) return null;
  const { head, omitted_bytes: omitted, tail } = report.output;
  const gap = omitted > 0 && h("b.quiet", `\n… ${bytes(omitted)} left out …\n\n`);
  const text = h("pre.printed", { id: "output", tabindex: 0 }, head, gap, tail);
  const isNeeded = report.status === "crashed" || (report.status === "error" && !report.error);
  return h("div.card.more", foldaway(state, "output", "What the script printed", isNeeded, text));
}

/** @param {State} state @param {string} key @param {string} title @param {boolean} startsOpen @param {HTMLElement} content */
function foldaway(state, key, title, startsOpen, content) {
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    state.go({ [key]: details.open ? "closed" : "open" });
  };
  const details = h("details", h("summary", { onclick }, title), content);
  state.watch([key], () => {
    details.open = (state.get(key) ?? (startsOpen ? "open" : "closed")) === "open";
  });
  return details;
}
