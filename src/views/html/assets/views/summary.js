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
  );
}

/** @param {Run} run @param {State} state */
function failureCard(run, state) {
  const { overview, phases } = run.data;
  const steps = run.report.unfinished.toReversed();
  return h(
    "div.card.alert",
    h("h3", overview.ending ? ["Stopped: ", prose(overview.ending)] : "The script failed."),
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
