use super::*;
use crate::analysis::Analysis;
use crate::model::sketch::Sketch;
use crate::model::{Location, MILLISECOND, Measure, Probe};
use crate::rules::{Finding, Place, Rule};

/// Compiles `count` instances of the script's function at `line`, in `milliseconds` each.
fn compile(sketch: &mut Sketch, name: &str, line: u32, count: i64, milliseconds: u64) {
    for size in 0..count {
        let argument = sketch.int(size);
        let instance = sketch.call(name, line, &[argument]);
        sketch.compile(&[("main", 1)], &[(instance, milliseconds, 0)]);
        sketch.size(instance, Measure::NativeBytes, 100);
    }
}

pub fn finding(function: &str, location: Location, milliseconds: u64) -> Finding {
    static RULE: Rule = Rule { name: "rule", kind: "", summary: "", explanation: "", bad: "", better: "" };
    Finding {
        place: Some(Place::line(location, "")),
        cost: milliseconds * MILLISECOND,
        ..Finding::new(&RULE, function.to_owned())
    }
}

fn snapshot(sketch: Sketch, findings: &[Finding]) -> Snapshot {
    Snapshot::new(&Analysis::new(&sketch.finish()), findings)
}

/// Each function is its name, line, instances and time for each.
fn run(source: &str, functions: &[(&str, u32, i64, u64)]) -> Snapshot {
    let mut sketch = Sketch::new(source);
    functions.iter().for_each(|&(name, line, count, time)| compile(&mut sketch, name, line, count, time));
    snapshot(sketch, &[])
}

fn rows(diff: &Diff) -> Vec<(Presence, u32, u64, u64)> {
    let counts = |row: &MethodChange| row.specializations.old.zip(row.specializations.new).unwrap();
    diff.methods.iter().map(|row| (row.change, row.line.unwrap(), counts(row).0, counts(row).1)).collect()
}

#[test]
fn totals_and_methods_show_what_got_better_and_what_got_worse() {
    let old = run("f(x) = 1\ng(x) = 2\nsame(x) = 3", &[("f", 1, 8, 100), ("g", 2, 1, 100), ("same", 3, 1, 100)]);
    let new = run("f(x) = 1\nh(x) = 2\nsame(x) = 3", &[("f", 1, 1, 90), ("h", 2, 1, 300), ("same", 3, 1, 110)]);
    let diff = Diff::new(&old, &new);
    assert_eq!(diff.wall_s, Change { old: Some(1.0), new: Some(0.5), percent: Some(-50.0) });
    assert_eq!(diff.specializations, Change { old: Some(10), new: Some(3), percent: Some(-70.0) });
    assert_eq!((diff.native_bytes.new, diff.peak_memory_bytes.new), (Some(300), None));
    assert_eq!((diff.longest_compile_s.new, diff.new.longest_compile.as_deref()), (Some(0.3), Some("h")));
    assert_eq!(
        rows(&diff),
        [(Presence::Changed, 1, 8, 1), (Presence::Appeared, 2, 0, 1), (Presence::Vanished, 2, 1, 0)]
    );
    assert_eq!(serde_json::json!(diff)["phases"]["inference"]["percent"], -50.0);
    assert!(diff.warnings.is_empty());
}

#[test]
fn methods_match_across_moved_lines_and_renumbered_closures() {
    let old = run(
        "f(x::Int) = 1\nf(x::Real) = 2\nmap(x -> 2x, a)\nmap(x -> 3x, a)",
        &[("f", 1, 1, 5), ("f", 2, 2, 5), ("1#2", 3, 3, 5), ("3#4", 4, 4, 5)],
    );
    let moved = "\u{feff}map(x -> 3x, a)\r\nmap(x -> 9x, a)\r\n  map(x -> 2x, a)\r\nf(x::Real) = 2\r\nf(x::Int) = 1";
    let new = run(moved, &[("1#2", 1, 4, 5), ("3#4", 2, 9, 5), ("5#6", 3, 3, 5), ("f", 4, 2, 5), ("f", 5, 1, 5)]);
    assert_eq!(rows(&Diff::new(&old, &new)), [(Presence::Appeared, 2, 0, 9)]);
}

#[test]
fn an_edited_definition_is_still_the_same_method() {
    let old = run("f(x) = 1\nmap(x -> 2x, a)", &[("f", 1, 9, 5), ("1#2", 2, 3, 5)]);
    let new = run("\nf(@nospecialize(x)) = 1\nmap(y -> 2y, a)", &[("f", 2, 1, 5), ("7#8", 3, 2, 5)]);
    assert_eq!(rows(&Diff::new(&old, &new)), [(Presence::Changed, 2, 9, 1), (Presence::Changed, 3, 3, 2)]);
}

#[test]
fn unlike_runs_get_warnings_and_an_unmeasured_phase_has_no_percent() {
    let mut other = Sketch::new("");
    other.runtime().probes.retain(|state| state.probe != Probe::Llvm);
    let mut other = snapshot(other, &[]);
    other.side.status = Status::Timeout;
    other.side.setup.julia_version = "1.10.4".into();
    other.side.setup.julia_args.push("-O0".into());
    let diff = Diff::new(&run("", &[]), &other);
    assert_eq!(
        diff.warnings,
        [
            "the new run timed out, so it may have done less work",
            "Julia versions differ: 1.12.5, then 1.10.4",
            "Julia's flags differ: none, then `-O0`",
            "probes differ: only the old run had llvm",
        ]
    );
    assert!(diff.phases.contains(&(Phase::Native, Change { old: Some(0.0), new: None, percent: None })));
    assert_eq!(diff.native_bytes.new, None);
}

#[test]
fn a_finding_that_only_moved_is_neither_resolved_nor_new() {
    let run = |source: &str, found: [(&str, u32, u64); 2]| {
        let mut sketch = Sketch::new(source);
        let findings = found.map(|(function, line, milliseconds)| finding(function, sketch.line(line), milliseconds));
        snapshot(sketch, &findings)
    };
    let old = run("hcat(a...)\nmap(x -> x, b)", [("hcat", 1, 900), ("closure@main.jl:2", 2, 500)]);
    let new = run("vcat(a...)\n\nmap(x -> x, b)", [("vcat", 1, 800), ("closure@main.jl:3", 3, 250)]);
    let FindingChanges { resolved, new, remaining, .. } = Diff::new(&old, &new).findings;
    assert_eq!((resolved.len(), new.len(), remaining.len()), (1, 1, 1));
    assert_eq!((resolved[0].function.as_str(), new[0].function.as_str()), ("hcat", "vcat"));
    assert_eq!((remaining[0].finding.line, remaining[0].old_cost_s, remaining[0].finding.cost_s), (Some(3), 0.5, 0.25));
}

#[test]
fn a_run_that_failed_resolves_nothing() {
    let mut sketch = Sketch::new("hcat(a...)");
    let found = [finding("hcat", sketch.line(1), 900)];
    let (old, mut failed) = (snapshot(sketch, &found), run("error()", &[]));
    failed.side.status = Status::Error;
    let FindingChanges { resolved, unreached, .. } = Diff::new(&old, &failed).findings;
    assert_eq!((resolved.len(), unreached.len()), (0, 1));
}
