// The views that answer first: the summary, the findings and the phases.

function summary(run) {
  const report = run.report;
  const figure = (value, name) => h("div.figure", h("b", value), name);
  const facts = [
    `Julia ${[report.julia.version, ...report.julia.args].join(" ")}`,
    report.julia.threads > 1 && plural(report.julia.threads, "thread"),
    report.tier && `${report.tier} probes`,
    report.exit_code && `exit status ${report.exit_code}`,
    clockTime(report.started_unix_ms),
  ];
  return h(
    "section",
    { id: "summary", tabindex: -1 },
    h(
      "div.row",
      h(
        "div",
        h(
          "h1",
          [scriptName(report.script), ...report.script_args].join(" ").slice(0, 200),
          " ",
          report.status !== "ok" && statusBadge(report.status),
        ),
        h("div.note", facts.filter(Boolean).join(" · ")),
      ),
      h(
        "div.row.push",
        figure(duration(report.wall_s), "in all"),
        figure(duration(report.compile_phases_s), `compiling, ${percent(report.compile_phases_s, report.wall_s)}`),
        figure(count(report.specializations), "specializations"),
        report.peak_memory_bytes && figure(bytes(report.peak_memory_bytes), "peak memory"),
      ),
    ),
    report.unfinished.length > 0 &&
      h(
        "div.card.alert",
        h("h3", "Under way when the run was cut short"),
        table(
          [
            { title: "Phase", cell: (step) => [swatch(run.phases[step.phase]), run.phases[step.phase].name] },
            { title: "Of, innermost first", cell: (step) => h("code", step.signature ?? step.function) },
            { title: "Where", cell: (step) => run.place(step) },
            { title: "For", number: true, cell: (step) => duration(step.elapsed_s) },
          ],
          report.unfinished.toReversed(),
          { size: 6 },
        ),
      ),
  );
}

function findingsView(run) {
  const { findings, advice, silenced_findings: silenced } = run.report;
  const cards = findings.map((finding, index) => findingCard(run, finding, index));
  const hasWarning = findings.some((finding) => finding.severity === "warning");
  return {
    content: [
      !hasWarning && h("div.card", h("b", "No warnings. "), advice && prose(advice)),
      accountsLine(run.report),
      cards,
      silenced > 0 && note(`${plural(silenced, "finding")} silenced by jlat.toml or a comment.`),
      run.left_out.findings > 0 && note(`${plural(run.left_out.findings, "smaller finding")} left out.`),
    ],
    show(index) {
      cards[index]?.scrollIntoView();
      cards[index]?.focus();
    },
  };
}

function accountsLine({ accounts }) {
  const spent = Object.entries(accounts)
    .filter(([, time]) => time > 0)
    .sort((a, b) => b[1] - a[1]);
  const parts = spent.map(([account, time]) => `${account} ${duration(time)}`);
  return spent.length > 0 && note(`Latency by cause: ${parts.join(" · ")}`);
}

function findingCard(run, finding, index) {
  const functionIndex = run.functionNamed(finding.function);
  const phases = Object.entries(finding.phases)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3);
  const cause = run.invalidations.findIndex(
    (row) => row.file && row.file === finding.file && row.line === finding.line,
  );
  const isPackage = run.report.packages.some((row) => row.name === finding.function);
  const rule = run.rules[finding.rule];
  const card = h(
    `article.card.finding.${finding.severity}`,
    { tabindex: -1 },
    h(
      "div.row",
      h(`span.badge.${finding.severity}`, `${finding.severity}: ${finding.rule}`),
      h("h3", prose(finding.message)),
      h(
        "span.cost",
        h("b", duration(finding.cost_s)),
        h("span.quiet", ` ${percent(finding.cost_s, run.report.wall_s)} of the run`),
      ),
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
        h("li", phases.map(([phase, time]) => `${duration(time)} in ${run.phases[phase].name}`).join(", ")),
    ),
    h(
      "div.row.links",
      disclosure(
        "Why, with examples",
        () => card.querySelector(".links"),
        () =>
          h(
            "div",
            rule.split("\n\n").map((paragraph) => h("p", prose(paragraph))),
            h(
              "ul",
              finding.signatures.map((signature) => h("li", h("code", signature))),
            ),
          ),
      ),
      run.chartLinks(`finding/${index}`),
      functionIndex != null && link(`#specializations/${functionIndex}`, "Specializations"),
      cause >= 0 && link(`#invalidations/${cause}`, "Invalidation tree"),
      isPackage && link("#packages", "Packages"),
    ),
  );
  return card;
}

/** A place in the source, with `context` lines on each side. */
function excerpt(run, place, context) {
  if (place.file == null) return null;
  const text = run.files[run.fileIndex.get(place.file)]?.text;
  if (!text?.has(place.line)) return h("p", run.place(place), " ", prose(place.label));
  const lines = [];
  for (let number = place.line - context; number <= place.line + context; number++) {
    if (!text.has(number)) continue;
    const isPlace = number === place.line;
    lines.push(
      h(
        isPlace ? "div.line.flagged" : "div.line",
        h("span.at", number),
        h("span.text", isPlace ? marked(text.get(number), place) : highlighted(text.get(number))),
        isPlace && h("span.remark", prose(place.label)),
      ),
    );
  }
  return h("div.excerpt", run.place(place), lines);
}

function marked(text, { line, column, end_line, end_column }) {
  if (column == null) return highlighted(text);
  const characters = [...text];
  const end = end_line === line ? end_column - 1 : characters.length;
  const part = (from, to) => highlighted(characters.slice(from, to).join(""));
  return [part(0, column - 1), h("mark", part(column - 1, end)), part(end)];
}

function phaseBar(run, phases) {
  const total = phases.reduce((sum, [, time]) => sum + time, 0);
  const parts = phases
    .filter(([, time]) => time > 0)
    .map(([phase, time]) => {
      const { name, color } = run.phases[phase];
      const style = `flex:${(1000 * time) / total} 0 0;background:${color}`;
      return h("span", { style, title: `${name}: ${duration(time)}` }, time / total > (name.length + 1) / 170 && name);
    });
  return h("div.stack", { "aria-hidden": "true" }, parts);
}

function phasesView(run) {
  const report = run.report;
  const phases = Object.entries(report.phases);
  const total = phases.reduce((sum, [, time]) => sum + time, 0);
  const spent = phases.filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]);
  const columns = [
    { title: "Phase", cell: ([phase]) => [swatch(run.phases[phase]), run.phases[phase].name] },
    { title: "Time", number: true, cell: ([, time]) => duration(time) },
    { title: "Share", number: true, cell: ([, time]) => percent(time, total) },
  ];
  const third = Math.ceil(spent.length / 3);
  const thirds = [0, 1, 2].map((part) => spent.slice(part * third, (part + 1) * third)).filter((rows) => rows.length);
  const unmeasured = report.unmeasured_phases.map((phase) => run.phases[phase].name);
  const dropped = report.probes.filter((probe) => probe.failure);
  return {
    content: h(
      "div.card",
      phaseBar(run, phases),
      h(
        "div.columns",
        thirds.map((rows) => table(columns, rows)),
      ),
      total > report.wall_s * 1.01 &&
        note(`Threads worked at once, so the phases add up to ${duration(total)}, more than the run took.`),
      unmeasured.length > 0 &&
        note(`Not measured apart, and so counted within other phases: ${unmeasured.join(", ")}.`),
      dropped.map((probe) => note(`The ${probe.probe} probe dropped out: ${probe.failure}`)),
    ),
  };
}
