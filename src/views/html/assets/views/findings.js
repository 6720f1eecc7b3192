// The findings, and the accounts that their time is in.

import { to } from "../address.js";
import { costliestPhases, excerpt } from "../code.js";
import { disclosure } from "../controls.js";
import { h, link, note, prose } from "../elements.js";
import { duration, percent } from "../format.js";
import { meterColumn, optional, table } from "../table.js";

/** @import { State } from "../address.js" */
/** @import { Run } from "../run.js" */
/** @import { Finding, View } from "../types.js" */

/** @param {Run} run @param {State} state @returns {View} */
export function findingsView(run, state) {
  const { findings, status } = run.report;
  const cards = findings.map((finding, index) => findingCard(run, state, finding, index));
  const verdict = run.data.overview.verdict.map((sentence) => [" ", prose(sentence)]);
  const isQuiet = findings.every((finding) => finding.severity !== "warning");
  const quiet = status === "ok" ? "No warnings." : "The run did not finish. The part that ran gave no warning.";
  return {
    content: [
      isQuiet && h("div.card.verdict", h("b", quiet), verdict),
      cards,
      !isQuiet && verdict.map((sentence) => note(sentence)),
      run.leftOut("findings", "smaller finding"),
      accountsCard(run),
    ],
    reveal() {
      const card = cards[Number(state.get("finding") ?? -1)];
      card?.scrollIntoView();
      card?.focus();
    },
  };
}

/** @param {Run} run */
function accountsCard(run) {
  const { accounts, latency_s: latency } = run.data.overview;
  if (!accounts.length) return null;
  /** @param {string} account */
  const findingsIn = (account) =>
    h(
      "div.row.links",
      run.report.findings.map((it, index) => it.account === account && run.findingLink(index, it.rule)),
    );
  return h(
    "div.card.accounts",
    h("h3", `${duration(latency)} of latency, by cause`),
    table(
      [
        { title: "Account", cell: (row) => h("b", row.name) },
        { title: "Meaning", cell: (row) => prose(row.meaning) },
        optional({ title: "Findings", cell: (row) => findingsIn(row.name) }),
        { title: "Of the run", number: true, cell: (row) => percent(row.total_s, run.data.overview.phase_sum_s) },
        { ...meterColumn("Time", accounts, (row) => row.total_s), key: undefined },
      ],
      accounts,
    ),
  );
}

/** @param {Run} run @param {State} state @param {Finding} finding @param {number} index */
function findingCard(run, state, finding, index) {
  const leads = run.data.leads[index];
  const phases = costliestPhases(finding.phases).slice(0, 3);
  const share = run.shareOfRun(finding.cost_s);
  const whyTitle = finding.signatures.length ? "Why, with examples" : "Why";
  const why = disclosure(state, "why.finding", String(index), whyTitle, () => [
    leads.explanation.split("\n\n").map((paragraph) => h("p", prose(paragraph))),
    h("ul", ...finding.signatures.map((signature) => h("li", h("code", signature)))),
  ]);
  const subject = leads.function != null && h("code", run.data.functions[leads.function].name);
  return h(
    `article.card.finding.${finding.severity}`,
    { tabindex: -1 },
    h(
      "div.row",
      h(`span.badge.${finding.severity}`, `${finding.severity}: ${finding.rule}`),
      h("h3", prose(finding.message)),
      h("span.cost", h("b", duration(finding.cost_s)), share && h("span.quiet", ` ${share} of the run`)),
    ),
    excerpt(run, finding, 2),
    finding.related.map((place) => excerpt(run, place, 0)),
    h("p.help", h("b", finding.severity === "warning" ? "Fix: " : "Help: "), prose(finding.help)),
    h(
      "ul",
      finding.evidence.map((fact) => h("li", prose(fact))),
      finding.searched && h("li", `line ${finding.line} was found by a search of the source, not measured`),
      finding.help_source && h("li", `see ${finding.help_source}`),
      phases.length > 0 &&
        h("li.phases", phases.map(([phase, time]) => `${duration(time)} in ${run.data.phases[phase].name}`).join(", ")),
    ),
    h(
      "div.row.links",
      why.control,
      finding.cost_s > 0 && run.chartLinks({ finding: index }),
      subject && run.functionLink(leads.function, ["Specializations of ", subject]),
      leads.cause != null && link(to("invalidations", { cause: leads.cause }), "Invalidation tree"),
      finding.account === "loading" && link(to("packages"), "Packages"),
    ),
    why.box,
  );
}
