//! The result of `jlat diff`, as text for the terminal, or Markdown and annotations for a pull request.

use super::{signed_percent, time};
use crate::diff::{Change, Diff, FindingSnapshot, MethodChange, Presence, ending};
use crate::rules::Severity;
use crate::views::annotations::{Annotation, Level};
use crate::views::escape;
use crate::views::format::{bytes, count, script_name};
use crate::views::page::Page;
use crate::views::table::Column::{Code, Number, Path, Text};
use crate::views::table::Table;

/// A phase that is shorter than this in both runs is left out.
const SHORTEST_PHASE_S: f64 = 0.0005;
const NOISE: &str = "Each time is from one run; `jlat compare` tells a change from noise.";

/// `top` limits each list of methods. The diff's warnings are left for the caller to print.
pub fn text(diff: &Diff, top: usize, width: usize) -> String {
    let mut page = Page::new(width);
    page.heading(&headline(diff));
    page.gap();
    tables(diff, top).iter().for_each(|table| page.table(table));
    page.gap();
    page.hint(NOISE);
    page.finish()
}

pub fn markdown(diff: &Diff, top: usize) -> String {
    let warnings = diff.warnings.iter().map(|warning| format!("> **Warning:** {}\n", escape::markdown_prose(warning)));
    let parts = [format!("**{}**\n", escape::markdown_prose(&headline(diff)))]
        .into_iter()
        .chain(warnings)
        .chain(tables(diff, top).map(|table| table.markdown()))
        .chain([format!("{NOISE}\n")]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The headline, and each new finding on its line.
pub fn annotations(diff: &Diff) -> Vec<Annotation> {
    let warnings = diff.warnings.iter().map(|warning| Annotation::new(Level::Warning, warning.clone()));
    let findings = diff.findings.new.iter().map(|finding| {
        let message = format!("{} ({}); {}", finding.message, time(finding.cost_s), finding.help);
        Annotation::new(finding.severity.into(), message).at(finding.file.as_deref(), finding.line).of(finding.rule)
    });
    [Annotation::new(Level::Note, headline(diff))].into_iter().chain(warnings).chain(findings).collect()
}

fn headline(diff: &Diff) -> String {
    let [old, new] = [&diff.old, &diff.new].map(|side| script_name(&side.script));
    let scripts = if old == new { new.to_owned() } else { format!("{old} → {new}") };
    let [before, after, change] = cells(&diff.wall_s, time);
    let counted = |findings: &[FindingSnapshot], what| {
        let warnings = findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
        let plural = if warnings == 1 { "" } else { "s" };
        if warnings == 0 { String::new() } else { format!(", {warnings} warning{plural} {what}") }
    };
    let (resolved, new) = (counted(&diff.findings.resolved, "resolved"), counted(&diff.findings.new, "new"));
    let change = match (ending(diff.old.status), ending(diff.new.status)) {
        (_, Some(ending)) => format!("the new run {ending}"),
        (Some(ending), None) => format!("the old run {ending}"),
        (None, None) => change,
    };
    format!("{scripts}: {before} → {after} ({change}){resolved}{new}")
}

fn tables(diff: &Diff, top: usize) -> [Table; 5] {
    let methods = |title, wanted: fn(f64) -> bool| {
        methods(title, diff.methods.iter().filter(|method| wanted(method.total_s.difference())), top)
    };
    [
        totals(diff),
        findings(diff),
        phases(diff),
        methods("Methods that cost less", |difference| difference < 0.0),
        methods("Methods that cost more", |difference| difference >= 0.0),
    ]
}

/// Before, after and the change.
fn cells<T: Copy>(change: &Change<T>, show: impl Fn(T) -> String) -> [String; 3] {
    let side = |value: Option<T>| value.map_or_else(|| "not measured".to_owned(), &show);
    let from_zero = if change.old.is_some() && change.new.is_some() { "new" } else { "" };
    [side(change.old), side(change.new), change.percent.map_or_else(|| from_zero.to_owned(), signed_percent)]
}

fn totals(diff: &Diff) -> Table {
    let longest = match (&diff.old.longest_compile, &diff.new.longest_compile) {
        (Some(old), Some(new)) if old != new => format!("{old} → {new}"),
        (old, new) => new.clone().or_else(|| old.clone()).unwrap_or_default(),
    };
    let rows = [
        ("wall time", cells(&diff.wall_s, time), ""),
        ("compile time", cells(&diff.compile_phases_s, time), ""),
        ("specializations", cells(&diff.specializations, |number| count(number as usize)), ""),
        ("longest compile", cells(&diff.longest_compile_s, time), &longest),
        ("native code", cells(&diff.native_bytes, bytes), ""),
        ("peak memory", cells(&diff.peak_memory_bytes, bytes), ""),
    ];
    let columns = [("", Text), ("before", Number), ("after", Number), ("change", Number), ("", Code)];
    Table::new("", &columns).with_rows(rows, usize::MAX, |(what, [before, after, change], of)| {
        [what.into(), before, after, change, of.into()]
    })
}

fn phases(diff: &Diff) -> Table {
    let is_shown = |change: &Change<f64>| change.old.iter().chain(&change.new).any(|&time| time >= SHORTEST_PHASE_S);
    let columns = [("phase", Text), ("before", Number), ("after", Number), ("change", Number)];
    let shown = diff.phases.iter().filter(|(_, change)| is_shown(change));
    Table::new("Phases", &columns).with_rows(shown, usize::MAX, |(phase, change)| {
        let [before, after, change] = cells(change, time);
        [phase.description().into(), before, after, change]
    })
}

fn findings(diff: &Diff) -> Table {
    let found = &diff.findings;
    let new = found.new.iter().map(|new| ("new", new, None, Some(new.cost_s)));
    let resolved = found.resolved.iter().map(|old| ("resolved", old, Some(old.cost_s), None));
    let unreached = found.unreached.iter().map(|old| ("not reached", old, Some(old.cost_s), None));
    let remaining =
        found.remaining.iter().map(|both| ("remains", &both.finding, Some(both.old_cost_s), Some(both.finding.cost_s)));
    let columns = [("", Text), ("rule", Text), ("before", Number), ("after", Number), ("function", Code), ("at", Path)];
    let rows = new.chain(resolved).chain(unreached).chain(remaining);
    Table::new("Findings", &columns).with_rows(rows, usize::MAX, |(state, finding, before, after)| {
        let [before, after] = [before, after].map(|cost| cost.map(time).unwrap_or_default());
        let rule = format!("{}{}", finding.rule, if finding.severity == Severity::Note { " (note)" } else { "" });
        [state.into(), rule, before, after, finding.function.clone(), finding.place.clone().unwrap_or_default()]
    })
}

fn methods<'a>(title: &str, methods: impl Iterator<Item = &'a MethodChange>, top: usize) -> Table {
    let columns = [
        ("before", Number),
        ("after", Number),
        ("change", Number),
        ("specializations", Number),
        ("method", Code),
        ("at", Path),
    ];
    Table::new(title, &columns).with_rows(methods, top, |method| {
        let [before, after, change] = cells(&method.total_s, time);
        let [old, new, _] = cells(&method.specializations, |number| count(number as usize));
        let change = if method.change == Presence::Vanished { "gone".into() } else { change };
        let place = method.place.clone().unwrap_or_default();
        [before, after, change, format!("{old} → {new}"), method.name.clone(), place]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::diff::Snapshot;
    use crate::model::sketch::Sketch;

    fn run(function: &str, milliseconds: u64) -> Snapshot {
        let mut sketch = Sketch::new("f() = 1");
        let instance = sketch.call(function, 1, &[]);
        sketch.compile(&[("main", 1)], &[(instance, milliseconds, 0)]);
        Snapshot::new(&Analysis::new(&sketch.finish()), &[])
    }

    #[test]
    fn both_directions_are_shown_and_names_stay_text() {
        let diff = Diff::new(&run("f", 2000), &run("g|<b>\x1b[2J", 500));
        let markdown = markdown(&diff, 10);
        for line in [
            "**main.jl: 2.00 s → 500 ms (-75%)**",
            "| inference | 2.00 s | 500 ms | -75% |",
            "| peak memory | not measured | not measured |  |  |",
            "| 2.00 s | 0 ms | gone | 1 → 0 | `f` | `main.jl:1` |",
            r"| 0 ms | 500 ms | new | 0 → 1 | `g\|<b>\u{1b}[2J` | `main.jl:1` |",
        ] {
            assert!(markdown.lines().any(|found| found == line), "{line} is not in\n{markdown}");
        }
        assert!(!text(&diff, 10, 100).contains("\x1b[2J"));
    }
}
