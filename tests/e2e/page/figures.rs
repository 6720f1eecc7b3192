//! Every figure on the page against the JSON of the same profile.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{assert_reads_as, reads_as, text_of};
use crate::browser::Browser;

/// What `report`, `specializations` and `invalidations` print with `--format json`.
pub struct Printed {
    pub report: Value,
    pub specializations: Value,
    pub invalidations: Value,
}

#[derive(Debug, Deserialize)]
struct Grid {
    /// The selector among those asked for that it is within.
    within: Option<String>,
    /// Each title, and whether the column holds figures.
    columns: Vec<(String, bool)>,
    rows: Vec<Vec<String>>,
}

/// A table's place on the page, its rows as JSON, the field that names a row, and the field of each column.
type Expected = (&'static str, Vec<Value>, &'static str, &'static [(&'static str, &'static str)]);

pub fn all_agree(browser: &Browser, printed: &Printed) {
    summary_agrees(browser, &printed.report);
    findings_agree(browser, &printed.report);
    phases_agree(browser, &printed.report);
    let mut tables = expected_tables(printed);
    // A run of one process has no table of them.
    tables.retain(|(place, rows, ..)| *place != ".processes" || !rows.is_empty());
    tables_agree(browser, &tables);
}

fn share(part: &Value, whole: f64) -> Value {
    json!(part.as_f64().unwrap() / whole)
}

fn sum(times: &Value) -> f64 {
    times.as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum()
}

fn rows(list: &Value) -> Vec<Value> {
    list.as_array().unwrap().clone()
}

fn summary_agrees(browser: &Browser, report: &Value) {
    let figures = browser.texts("#summary .figure b");
    let fields = ["wall_s", "compile_phases_s", "specializations", "gc_s", "peak_memory_bytes"];
    assert_eq!(figures.len(), fields.len(), "{figures:?}");
    figures.iter().zip(fields).for_each(|(text, field)| assert_reads_as(text, &report[field]));
    let compiling = text_of(browser, "#summary .figure:nth-child(2)");
    let of_the_run = share(&report["compile_phases_s"], report["wall_s"].as_f64().unwrap());
    assert_reads_as(compiling.rsplit_once(", ").unwrap().1, &of_the_run);
    let probes = text_of(browser, "#phases .note");
    assert_reads_as(probes.strip_prefix("Start-up has ").unwrap().split(" for ").next().unwrap(), &report["probes_s"]);
    assert_reads_as(text_of(browser, ".accounts h3").split(" of ").next().unwrap(), &json!(sum(&report["accounts"])));
    let chain = text_of(browser, ".chain h3");
    let chain = chain.split_once(", ").unwrap().1.split(" on ").next().unwrap();
    assert_reads_as(chain, &report["precompilation"]["longest_chain_s"]);
    let root = browser.evaluate("document.querySelector('#flamegraph .frame').title");
    let root = root.as_str().unwrap().strip_prefix("all (").unwrap().strip_suffix(", 100%)").unwrap();
    assert_reads_as(root, &json!(sum(&report["accounts"])));
}

fn findings_agree(browser: &Browser, report: &Value) {
    let findings = rows(&report["findings"]);
    assert_eq!(browser.texts(".finding").len(), findings.len());
    for (finding, number) in findings.iter().zip(1..) {
        let texts = |part: &str| browser.texts(&format!("#findings article:nth-of-type({number}) {part}"));
        let plain = |text: &Value| text.as_str().unwrap().replace('`', "");
        let whole = texts("").concat();
        for sentence in rows(&finding["evidence"]).iter().chain([&finding["message"], &finding["help"]]) {
            assert!(whole.contains(&plain(sentence)), "{sentence} is not in {whole}");
        }
        assert_reads_as(&texts(".cost b")[0], &finding["cost_s"]);
        let of_the_run = share(&finding["cost_s"], report["wall_s"].as_f64().unwrap());
        assert_reads_as(texts(".cost .quiet")[0].strip_suffix(" of the run").unwrap(), &of_the_run);
        let mut phases: Vec<_> = finding["phases"].as_object().unwrap().values().collect();
        phases.sort_by(|a, b| b.as_f64().partial_cmp(&a.as_f64()).unwrap());
        for (part, time) in texts(".phases").iter().flat_map(|list| list.split(", ")).zip(phases) {
            assert_reads_as(part.split(" in ").next().unwrap(), time);
        }
    }
}

fn phases_agree(browser: &Browser, report: &Value) {
    let (phases, mut seen) = (&report["phases"], BTreeSet::new());
    let read = "[...document.querySelectorAll('.stage tr')].map((row) => \
                [row.dataset.phases, row.cells[1].textContent, row.cells[2].textContent])";
    for [names, time, percent] in serde_json::from_value::<Vec<[String; 3]>>(browser.evaluate(read)).unwrap() {
        let total = json!(names.split(' ').map(|name| phases[name].as_f64().unwrap()).sum::<f64>());
        assert_reads_as(&time, &total);
        assert_reads_as(&percent, &share(&total, sum(phases)));
        seen.extend((!names.contains(' ')).then_some(names));
    }
    let spent = phases.as_object().unwrap().iter().filter(|(_, time)| time.as_f64() > Some(0.0));
    assert_eq!(seen, spent.map(|(name, _)| name.clone()).collect());
}

#[rustfmt::skip]
fn expected_tables(Printed { report, specializations, invalidations }: &Printed) -> Vec<Expected> {
    let by_time = |mut rows: Vec<Value>| {
        rows.sort_by(|a, b| b["total_s"].as_f64().partial_cmp(&a["total_s"].as_f64()).unwrap());
        rows
    };
    let accounts = report["accounts"].as_object().unwrap().iter().filter(|(_, time)| time.as_f64() > Some(0.0));
    let whole = sum(&report["phases"]);
    let accounts = accounts.map(|(name, time)| json!({"name": name, "total_s": time, "share": share(time, whole)}));
    let passes = rows(&report["llvm_passes"]).into_iter().flat_map(|method| {
        rows(&method["passes"]).into_iter().map(move |mut pass| {
            pass["share"] = share(&pass["total_s"], method["total_s"].as_f64().unwrap());
            pass
        })
    });
    let lines = rows(&report["lines"]).into_iter().map(|mut line| {
        line["place"] = format!("{}:{}", line["file"].as_str().unwrap().rsplit('/').next().unwrap(), line["line"]).into();
        line
    });
    let mut functions = rows(&specializations["functions"]);
    functions.retain(|it| it["specializations"] != 0 || it["total_s"] != 0.0);
    const PRECOMPILED: &[(&str, &str)] = &[("Started at", "start_s"), ("Time", "elapsed_s")];
    vec![
        (".accounts", by_time(accounts.collect()), "name", &[("Of the run", "share"), ("Time", "total_s")]),
        (".processes", rows(&report["processes"]), "name", &[
            ("Started", "start_s"), ("Ran for", "elapsed_s"), ("Loading", "loading_s"), ("Compiling", "compiling_s"),
        ]),
        (".macros", rows(&report["macros"]), "name", &[("Expansions", "expansions"), ("Time", "total_s")]),
        (".passes", by_time(passes.collect()), "name", &[("Share of the method", "share"), ("Time", "total_s")]),
        ("#tests", rows(&report["test_sets"]), "name", &[
            ("Started", "start_s"), ("Compiling", "compile_s"), ("Running", "run_s"), ("Packages", "packages_s"),
            ("Without inner sets", "own_s"), ("Time", "total_s"),
        ]),
        (".functions", functions, "function", &[
            ("Specializations", "specializations"), ("Own compile time", "total_s"),
        ]),
        (".methods", rows(&report["methods"]), "name", &[
            ("Specializations", "specializations"), ("IR size", "ir_statements"), ("Native code", "native_bytes"),
            ("In LLVM", "llvm_s"), ("Own compile time", "total_s"),
        ]),
        (".lines", lines.collect(), "place", &[("Entries", "entries"), ("Own time", "total_s")]),
        (".by-package", rows(&invalidations["packages"]), "package", &[
            ("Causes", "causes"), ("Invalidated", "invalidated"), ("Compiled again", "recompiled"),
            ("Paid", "recompile_s"),
        ]),
        (".causes", rows(&invalidations["causes"]), "name", &[
            ("Invalidated", "invalidated"), ("Compiled again", "recompiled"), ("Paid", "recompile_s"),
        ]),
        (".loading", rows(&report["packages"]), "name", &[
            ("Loading", "load_s"), ("Precompilation", "precompile_s"), ("__init__", "init_s"),
            ("Compiling", "compile_s"), ("Total, without dependencies", "total_s"),
        ]),
        (".precompiled", rows(&report["precompilation"]["packages"]), "name", PRECOMPILED),
        (".chain", rows(&report["precompilation"]["longest_chain"]), "name", PRECOMPILED),
    ]
}

/// A table or a column of figures that `expected` lacks is a failure, so none can be added without being compared.
fn tables_agree(browser: &Browser, expected: &[Expected]) {
    let show_more = "[...document.querySelectorAll('button.more:not([hidden])')].map((it) => it.click()).length";
    while browser.evaluate(show_more) != 0 {}
    let places = json!(expected.iter().map(|(place, ..)| place).collect::<Vec<_>>());
    let grids = browser.evaluate(&format!(
        "[...document.querySelectorAll('table:not(.stage)')].map((table) => ({{
            within: {places}.find((place) => table.closest(place)),
            columns: [...table.tHead.rows[0].cells].map((it) => [it.textContent, it.matches('.number')]),
            rows: [...table.tBodies[0].rows].map((row) => [...row.cells].map((it) => it.textContent)),
        }}))"
    ));
    let grids: Vec<Grid> = serde_json::from_value(grids).unwrap();
    assert_eq!(json!(grids.iter().map(|grid| &grid.within).collect::<Vec<_>>()), places);
    for (grid, (place, rows, name, fields)) in grids.iter().zip(expected) {
        let figures = grid.columns.iter().enumerate().filter(|(_, (_, is_figure))| *is_figure);
        let (positions, titles): (Vec<_>, Vec<_>) = figures.map(|(at, (title, _))| (at, title.as_str())).unzip();
        assert_eq!(titles, fields.iter().map(|&(title, _)| title).collect::<Vec<_>>(), "{place}");
        assert_eq!(grid.rows.len(), rows.len(), "{place}");
        // Rows that tie may come in either order.
        let mut unmatched: Vec<_> = grid.rows.iter().collect();
        for row in rows {
            let is_it = |cells: &&Vec<String>| {
                cells[0].contains(row[name].as_str().unwrap_or_default())
                    && positions.iter().zip(*fields).all(|(&at, (_, field))| reads_as(&cells[at], &row[field]))
            };
            let found = unmatched.iter().position(is_it);
            unmatched.remove(found.unwrap_or_else(|| panic!("{place} lacks {row}; next is {:?}", unmatched[0])));
        }
    }
}
