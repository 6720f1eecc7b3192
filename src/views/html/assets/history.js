// The served page's list of runs, and the diff of any two.

/** `−45%`, green when it is less. */
function changeOf({ old, new: now, percent: share }) {
  if (old == null || now == null) return null;
  if (share == null) return h("span.bad", "new");
  const rounded = Math.round(share);
  if (rounded === 0) return h("span.quiet", "same");
  return h(rounded < 0 ? "span.good" : "span.bad", `${rounded < 0 ? "−" : "+"}${count(Math.abs(rounded))}%`);
}

/** `pair` holds the ids of the old and the new run. `actions` has `show` and `compare`. */
function historyTable(runs, shown, pair, actions) {
  const choice = (side, name) => ({
    title: name,
    cell: (run) =>
      h("input", {
        type: "radio",
        name: side,
        checked: pair[side] === run.id && "",
        "aria-label": `${name} run: ${clockTime(run.started_unix_ms)}`,
        onchange: () => actions.compare({ [side]: run.id }),
      }),
  });
  const started = (run) =>
    button(h("span.link", clockTime(run.started_unix_ms)), () => actions.show(run.id), { class: "plain" });
  return table(
    [
      choice("old", "Old"),
      choice("new", "New"),
      { title: "Started", cell: (run) => [started(run), run.id === shown && [" ", h("span.badge", "shown")]] },
      {
        title: "Script",
        cell: (run) => h("code", { title: run.script }, [scriptName(run.script), ...run.script_args].join(" ")),
      },
      { title: "Ending", cell: (run) => statusBadge(run.status) },
      { title: "Julia", cell: (run) => run.julia_version },
      countColumn("Specializations", (run) => run.specializations),
      timeColumn("In all", (run) => run.wall_s),
      meterColumn("Compiling", runs, (run) => run.compile_s),
    ],
    runs,
    { size: 8 },
  );
}

function diffCard(diff, phases) {
  const changes = (title, rows) =>
    table(
      [
        { title, cell: ([name]) => name },
        ...["old", "new"].map((side) => ({
          title: side === "old" ? "Old" : "New",
          number: true,
          cell: ([, change, format]) => (change[side] == null ? "–" : format(change[side])),
        })),
        { title: "Change", number: true, cell: ([, change]) => changeOf(change) },
      ],
      rows.filter(([, change]) => change.old || change.new),
      { size: 20 },
    );
  const totals = [
    ["In all", diff.wall_s, duration],
    ["Compiling", diff.compile_s, duration],
    ["Specializations", diff.specializations, count],
    ["Longest single compile", diff.longest_compile_s, duration],
    ["Native code", diff.native_bytes, bytes],
    ["Peak memory", diff.peak_memory_bytes, bytes],
  ];
  const phaseRows = Object.entries(diff.phases).map(([phase, change]) => [
    [swatch(phases[phase]), phases[phase].name],
    change,
    duration,
  ]);
  const findings = [
    ["resolved", "good"],
    ["new", "bad"],
    ["remaining", "quiet"],
  ].flatMap(([kind, tone]) =>
    diff.findings[kind]
      .slice(0, 20)
      .map((finding) =>
        h("p", h(`b.${tone}`, `${kind}: `), `${finding.rule}, ${duration(finding.cost_s)}: `, prose(finding.message)),
      ),
  );
  const fromTo = (change, format) => `${format(change.old ?? 0)} → ${format(change.new ?? 0)}`;
  const difference = (change) => (change.new ?? 0) - (change.old ?? 0);
  const signed = (time) => h(time < 0 ? "span.good" : "span.bad", `${time < 0 ? "−" : "+"}${duration(Math.abs(time))}`);
  return h(
    "div.card.diff",
    h("h3", "What changed"),
    diff.warnings.map((warning) => h("p.bad", prose(warning))),
    findings,
    h("div.columns", changes("Total", totals), changes("Phase", phaseRows)),
    diff.methods.length > 0 &&
      table(
        [
          { title: "Method", key: (row) => row.name, cell: (row) => h("code", row.name) },
          { title: "Where", cell: (row) => row.file && h("span.quiet", `${baseName(row.file)}:${row.line}`) },
          { title: "How", key: (row) => row.change, cell: (row) => row.change },
          {
            title: "Specializations",
            number: true,
            key: (row) => Math.abs(difference(row.specializations)),
            cell: (row) => fromTo(row.specializations, count),
          },
          { title: "Time", number: true, cell: (row) => fromTo(row.total_s, duration) },
          {
            title: "Change",
            number: true,
            key: (row) => Math.abs(difference(row.total_s)),
            cell: (row) => signed(difference(row.total_s)),
          },
        ],
        diff.methods,
        { size: 10, sortedBy: 5 },
      ),
    note(prose("Times vary from run to run, far more than counts. `jlat compare` tells a real change from noise.")),
  );
}
