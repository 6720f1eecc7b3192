// The views that are tables: specializations, invalidations and packages.

function specializationsView(run, state) {
  const rows = run.functions;
  if (!rows.length) return { content: note("This run compiled nothing.") };
  const functions = new Table(
    [
      { title: "Function", key: (row) => row.name, cell: (row) => h("code", row.name) },
      {
        title: "Module",
        optional: true,
        key: (row) => row.module,
        cell: (row) => h("span.place", swatch(run.owners[row.owner]), row.module),
      },
      countColumn("Specializations", (row) => row.specializations),
      meterColumn("Own compile time", rows, (row) => row.total_s),
      { title: "What varies", optional: true, cell: (row) => row.variations[0] && prose(row.variations[0].text) },
    ],
    rows,
    { sortedBy: 3, state, details: { key: "open", id: (row) => `${rows.indexOf(row)}`, content: (row) => functionDetails(run, row) } },
  );
  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    const isOwned = (row) => !owner.value || row.owner === owner.value;
    functions.setRows(rows.filter((row) => isOwned(row) && `${row.module}.${row.name}`.toLowerCase().includes(wanted)));
  };
  const search = searchBox("Filter by function or module", filter);
  const owners = Object.entries(run.owners).map(([owner, paint]) => [owner, `Only ${paint.name}`]);
  const owner = chooser("Owner", [["", "All code"], ...owners], filter);
  return {
    content: h(
      "div.card",
      h("div.row.tools", search, owner),
      functions.element,
      run.left_out.functions > 0 &&
        note(
          prose(`${plural(run.left_out.functions, "cheaper function")} left out; \`jlat specializations\` lists them.`),
        ),
    ),
    show(index) {
      if (!rows[index]) return;
      search.value = owner.value = "";
      filter();
      state.go({ open: index });
    },
  };
}

function functionDetails(run, row) {
  const instances = new Table(
    [
      { title: "Specialization", cell: (instance) => h("code", run.labels[instance.label].text) },
      { title: "First needed by", optional: true, cell: (instance) => run.place(run.labels[instance.line]) },
      meterColumn("Own compile time", row.instances, (instance) => instance.total_s),
    ],
    row.instances,
    { size: 6, sortedBy: 2 },
  );
  const forms = (variation) =>
    h(
      "div.variation",
      h("h4", prose(variation.text)),
      table(
        [
          { title: "Form", cell: (form) => h("code", form.text) },
          countColumn("Count", (form) => form.specializations),
          meterColumn("Time", variation.forms, (form) => form.total_s),
        ],
        variation.forms,
        { size: 6, sortedBy: 2 },
      ),
      variation.left_out > 0 && note(`${plural(variation.left_out, "cheaper form")} left out.`),
    );
  // A keyword method is several methods on one line.
  const places = new Map(
    row.methods.filter((method) => method.file).map((method) => [method.file + method.line, method]),
  );
  const methods = [...places.values()].slice(0, 12).map((method) => run.place(method));
  const unlisted = row.specializations - row.instances.length;
  return [
    h(
      "div.row.links",
      methods.length > 0 && h("span.quiet", "Defined at"),
      methods,
      run.chartLinks(`function/${run.functions.indexOf(row)}`),
    ),
    row.variations.length > 0 && h("div.columns", row.variations.map(forms)),
    instances.element,
    unlisted > 0 &&
      note(
        prose(
          `${plural(unlisted, "cheaper specialization")} left out; \`jlat specializations --function NAME\` lists them.`,
        ),
      ),
  ];
}

function invalidationsView(run, state) {
  const rows = run.invalidations;
  const ran = run.report.probes.some((probe) => probe.probe === "invalidations" && !probe.failure);
  if (!rows.length)
    return { content: note(ran ? "No compiled code was invalidated." : "Invalidations were not recorded.") };
  const victim = (row) =>
    h(
      "li",
      { style: `padding-left:${Math.min(row.depth, 40) * 12}px`, title: row.signature },
      run.signature({ text: row.signature, function: run.functionNamed(row.function) }),
      " ",
      run.place(row),
      row.recompile_s > 0 && h("b", `compiled again in ${duration(row.recompile_s)}`),
    );
  const tree = (row) => [
    note("Each one calls the one that it hangs from.", row.on_load && " Cached package code is among them."),
    h("ul.tree", { tabindex: 0 }, row.victims.map(victim)),
    row.invalidated > row.victims.length &&
      note(
        prose(
          `${count(row.invalidated - row.victims.length)} more left out; \`jlat invalidations --top all\` lists them.`,
        ),
      ),
  ];
  const cause = ({ kind, signature, name }) => [
    {
      inserted: "Defining ",
      replaced: "Overwriting a method with ",
      removed: "Deleting ",
      binding: "Redefining ",
      unknown: "Not logged by Julia",
    }[kind],
    kind !== "unknown" && (name ? h("code", signature ?? name) : "a constant or a global"),
  ];
  const causes = new Table(
    [
      { title: "Cause", cell: cause },
      { title: "Where", cell: (row) => [row.package, " ", run.place(row)] },
      countColumn("Invalidated", (row) => row.invalidated),
      optional(countColumn("Compiled again", (row) => row.recompiled)),
      meterColumn("Time paid", rows, (row) => row.recompile_s),
    ],
    rows,
    { size: 8, sortedBy: 4, state, details: { key: "cause", id: (row) => `${rows.indexOf(row)}`, content: tree } },
  );
  return {
    show: (index) => index != null && state.go({ cause: index }),
    content: h(
      "div.card",
      causes.element,
      run.left_out.invalidations > 0 && note(`${plural(run.left_out.invalidations, "cheaper cause")} left out.`),
    ),
  };
}

function packagesView(run) {
  const rows = run.report.packages;
  const measured = !run.report.unmeasured_phases.includes("load");
  if (!rows.length)
    return { content: note(measured ? "This run loaded no package." : "Package loading was not measured.") };
  return {
    content: h(
      "div.card",
      table(
        [
          { title: "Package", key: (row) => row.name, cell: (row) => h("code", row.name) },
          { title: "First needed by", optional: true, cell: (row) => run.place(row) },
          timeColumn("Loading", (row) => row.load_s),
          optional(timeColumn("Precompilation", (row) => row.precompile_s)),
          timeColumn("__init__", (row) => row.init_s),
          optional(timeColumn("Compiling", (row) => row.compile_s)),
          meterColumn("Total, without dependencies", rows, (row) => row.total_s),
        ],
        rows,
        { sortedBy: 6 },
      ),
      run.left_out.packages > 0 && note(`${plural(run.left_out.packages, "cheaper package")} left out.`),
    ),
  };
}
