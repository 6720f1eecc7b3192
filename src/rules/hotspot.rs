use super::large::{sizes, subject_name};
use super::{Finding, Rule, Severity};
use crate::analysis::accounts::is_llvm;
use crate::analysis::accounts::oversized::Body;
use crate::analysis::clues::Clues;
use crate::model::{Activity, NodeId, TOP_LEVEL};

pub const KIND: &str = "Nobody's mistake, or no known one";

pub static RULE: Rule = Rule {
    name: "unexplained-hotspot",
    kind: KIND,
    summary: "One method or statement takes much of the time, and no rule fits",
    explanation: "\
The time is measured, but none of the sizes that jlat knows explains it. This is always a note.

`jlat cache` pays for it once. `jlat why` shows what led to the method, and `jlat bisect` finds the costly lines of a \
function of yours.",
    bad: "jlat profile script.jl",
    better: "jlat why NAME\njlat bisect script.jl",
};

pub(super) fn in_method(clues: &Clues, body: &Body) -> Finding {
    let (profile, analysis, instance) = (clues.profile, clues.analysis, body.instance);
    let note = |name: String| Finding { severity: Severity::Note, ..Finding::new(&RULE, name) };
    if let Some(Activity::Parse { file }) = analysis.entry_of(instance).map(|entry| profile[entry.host].activity) {
        let name = profile.function_name(body.method);
        return Finding {
            message: format!("Julia compiles a part of its parser, `{name}`, to read {}", profile.short_path(file)),
            help: "some syntax there is rare; in a package, it would be parsed only once".into(),
            ..note(name)
        };
    }
    let (name, (place, related)) = (subject_name(clues, instance), clues.blame(instance, "slow to compile"));
    let other = match clues.is_users(body.method) {
        true => "find its costly lines with `jlat bisect`",
        false if 2 * analysis.time_in(instance, is_llvm) >= analysis.cost(instance).total => "start Julia with `-O1`",
        false => "pass the call plainer types, such as a `Vector` of `Float64`",
    };
    let many = (body.specializations > 1).then(|| format!("it has {} specializations", body.specializations));
    Finding {
        place,
        related,
        message: format!("`{name}` takes long to compile"),
        evidence: sizes(profile, instance, body.statements).into_iter().chain(many).collect(),
        samples: vec![instance],
        help: format!("pay for it once with `jlat cache`, or {other}"),
        ..note(name)
    }
}

pub(super) fn in_statement(clues: &Clues, node: NodeId) -> Finding {
    let node = &clues.profile[node];
    let work = if node.phase.is_compile() { "compilation" } else { node.phase.description() };
    let function =
        if let Activity::Macro { .. } = node.activity { clues.profile.subject(node) } else { TOP_LEVEL.to_owned() };
    Finding {
        severity: Severity::Note,
        place: node.line.map(|line| clues.code.header(line, format!("slow in {work}"))),
        message: format!("the {work} of this statement takes long"),
        help: "split it into smaller statements or functions, since the time grows faster than the size".to_owned(),
        ..Finding::new(&RULE, function)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::model::MILLISECOND;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{add_ordinary_work, verdicts};
    use crate::rules::{Settings, diagnose};

    #[test]
    fn a_large_cost_that_fits_no_rule_is_a_warning_only_in_a_function_of_the_users() {
        let mut sketch = Sketch::new("f() = 1\nx = 2");
        let (f, g, statement) = (sketch.call("f", 1, &[]), sketch.call("g", 3, &[]), sketch.statement(2));
        sketch.span(Activity::Lower { location: None }, 2000);
        sketch.compile(&[], &[(f, 3000, 100), (g, 500, 100)]);
        sketch.end(statement);
        let expected = ["oversized-code at 1: 3100 ms", "note unexplained-hotspot at 2: 2000 ms"];
        assert_eq!(verdicts(sketch), expected);
    }

    #[test]
    fn the_parser_compiling_itself_is_named_with_the_file() {
        let mut sketch = Sketch::new("");
        let (file, brackets) = (sketch.line(1).file, sketch.base_call("parse_brackets", &[]));
        let parse = sketch.begin(Activity::Parse { file }, None);
        sketch.compile(&[], &[(brackets, 1000, 200)]);
        sketch.end(parse);
        let profile = sketch.finish();
        let finding = diagnose(&Analysis::new(&profile), &Settings::default()).findings.remove(0);
        assert!(finding.cost == 1200 * MILLISECOND && finding.message.ends_with("`parse_brackets`, to read main.jl"));
    }

    #[test]
    fn a_librarys_slow_method_is_a_note_only_if_a_line_leads_to_it_and_it_stands_out() {
        let found = |frames: &[(&str, u32)], ordinary_ms| {
            let mut sketch = Sketch::new("solve(a)");
            let solve = sketch.base_call("solve", &[]);
            sketch.compile(frames, &[(solve, 1000, 0)]);
            add_ordinary_work(&mut sketch, ordinary_ms);
            verdicts(sketch)
        };
        assert_eq!(found(&[("main", 1)], 4000), ["note unexplained-hotspot at 1: 1000 ms"]);
        assert!(found(&[("main", 1)], 4100).is_empty());
        assert!(found(&[], 0).is_empty());
    }
}
