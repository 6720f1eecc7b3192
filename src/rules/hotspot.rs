use super::large::sizes;
use super::{Clues, Finding, Rule, Severity};
use crate::analysis::MethodCost;
use crate::analysis::variation::variations;
use crate::model::{Activity, MILLISECOND, MethodId, Nanos, NodeId, TOP_LEVEL};

pub static RULE: Rule = Rule {
    name: "unexplained-hotspot",
    kind: "No known cause",
    summary: "One method or statement takes much of the time, and no rule fits",
    explanation: "\
The time is measured, but jlat does not know why it is so long. This is always a note.

`jlat why` shows what led to the method, and `jlat specializations` how its instances differ. `jlat bisect` finds the \
costly lines of a function of yours.",
    bad: "jlat profile script.jl",
    better: "jlat why NAME\njlat bisect script.jl",
};

/// Any script's costliest method has a good share of a short time.
const LONG: Nanos = 1000 * MILLISECOND;
const MAX_COMPARED: usize = 1000;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let profile = clues.profile;
    let is_long = |time: Nanos| time >= LONG.max(4 * clues.floor);
    let methods = clues.costly_methods().filter(|(_, cost)| is_long(cost.total));
    let is_own_work = |id: &NodeId| profile[*id].phase.is_front_end() && is_long(profile[*id].own);
    let blocks = clues.analysis.entries.iter().filter(|entry| profile[entry.instance].method.is_none());
    let blocks = blocks.filter(|entry| is_long(clues.analysis.cost(entry.instance).total));
    let statements = (profile.node_ids().filter(is_own_work).map(|id| in_statement(clues, vec![id])))
        .chain(blocks.map(|entry| in_statement(clues, clues.work_on([entry.instance]))));
    let findings = methods.map(|(method, cost)| in_method(clues, method, cost)).chain(statements).flatten();
    findings.map(|finding| Finding { severity: Severity::Note, ..finding }).collect()
}

fn in_method(clues: &Clues, method: MethodId, cost: &MethodCost) -> Option<Finding> {
    let (profile, all) = (clues.profile, &cost.specializations);
    let (name, instance) = (profile.function_name(method), clues.costliest(all)?);
    let (place, related) = clues.blame(instance, "slow to compile");
    let parsed = clues.analysis.entry_of(instance).map(|entry| profile[entry.host].activity);
    if let Some(Activity::Parse { file }) = parsed {
        return Some(Finding {
            message: format!("Julia compiles a part of its parser, `{name}`, to read {}", profile.short_path(file)),
            help: "some syntax there is rare; in a package, it would be parsed only once".into(),
            ..Finding::new(&RULE, name, clues.work_on(all.iter().copied()))
        });
    }
    // No line of the user's leads to what Julia compiles to display an error, or to exit.
    place.as_ref()?;
    let varies = variations(profile, &all[..all.len().min(MAX_COMPARED)]).into_iter().next();
    let varies = varies.map(|variation| format!("{} specializations; {}", all.len(), variation.describe(profile)));
    Some(Finding {
        place,
        related,
        message: format!("`{name}` takes long to compile, and no rule says why"),
        evidence: varies.into_iter().chain(sizes(profile, instance, cost.source_statements)).collect(),
        samples: vec![instance],
        help: "`jlat why` shows what led to it, and `jlat bisect` which of its lines cost most".to_owned(),
        ..Finding::new(&RULE, name, clues.work_on(all.iter().copied()))
    })
}

fn in_statement(clues: &Clues, nodes: Vec<NodeId>) -> Option<Finding> {
    let node = &clues.profile[*nodes.first()?];
    let work = if node.phase.is_compile() { "compilation" } else { node.phase.description() };
    let function =
        if let Activity::Macro { .. } = node.activity { clues.profile.subject(node) } else { TOP_LEVEL.to_owned() };
    Some(Finding {
        place: node.line.map(|line| clues.code.header(line, format!("slow in {work}"))),
        message: format!("the {work} of this statement takes long, and no rule says why"),
        help: "split it into smaller statements, to see which part costs most".to_owned(),
        ..Finding::new(&RULE, function, nodes)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::verdicts;
    use crate::rules::{Settings, diagnose};

    #[test]
    fn a_large_cost_that_fits_no_rule_is_a_note() {
        let mut sketch = Sketch::new("f() = 1\nx = 2");
        let (f, g, statement) = (sketch.call("f", 1, &[]), sketch.call("g", 3, &[]), sketch.statement(2));
        sketch.span(Activity::Lower { location: None }, 2000);
        sketch.compile(&[], &[(f, 3000, 100), (g, 500, 100)]);
        sketch.end(statement);
        let expected = ["note unexplained-hotspot at 1: 3100 ms", "note unexplained-hotspot at 2: 2000 ms"];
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
}
