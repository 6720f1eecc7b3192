use super::LARGE_BODY;
use crate::analysis::MethodCost;
use crate::model::{MethodId, Owner, count};
use crate::rules::{Clues, Finding, Rule};

pub static RULE: Rule = Rule {
    name: "giant-function",
    kind: super::KIND,
    summary: "One function has thousands of statements",
    explanation: "\
Lowering, inference and LLVM all take more than linear time in the size of a function. Such bodies are mostly \
written by a program: a model with each equation spelled out, or a branch for each case.

Keep what differs between the statements in a table, and loop over it. If the code must be unrolled, split it into \
`@noinline` functions of a few hundred statements. `jlat bisect` shows whether some lines cost more than the rest.",
    bad: "@eval function rates!(du, u)\n    $((:(du[$(r.to)] += $(r.rate) * u[$(r.from)]) for r in reactions)...)\nend",
    better: "function rates!(du, u, reactions)\n    for r in reactions\n        du[r.to] += r.rate * u[r.from]\n    end\nend",
};

/// A library has some long functions for good reasons, and no edit of the user's would shorten them.
const LARGE_IN_A_PACKAGE: u32 = 5 * LARGE_BODY;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    clues.costly_methods().filter_map(|(method, cost)| finding(clues, method, cost)).collect()
}

fn finding(clues: &Clues, method: MethodId, cost: &MethodCost) -> Option<Finding> {
    let profile = clues.profile;
    let large = if profile.method_owner(method) == Owner::User { LARGE_BODY } else { LARGE_IN_A_PACKAGE };
    let statements = cost.source_statements.filter(|&statements| statements >= large)?;
    let (name, instance) = (profile.function_name(method), clues.costliest(&cost.specializations)?);
    let mut nodes = clues.work_on(cost.specializations.iter().copied());
    nodes.extend(clues.front_end_of(method));
    let size = format!("{} statements", count(statements as usize));
    let (place, related) = clues.blame(instance, &size);
    Some(Finding {
        place,
        related,
        message: format!("`{name}` has {size}, which are compiled as one piece"),
        evidence: super::sizes(profile, instance, Some(statements)).into_iter().collect(),
        samples: vec![instance],
        help: "loop over a table of what differs, or split the body into `@noinline` functions".to_owned(),
        ..Finding::new(&RULE, name, nodes)
    })
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Measure, Record};
    use crate::rules::testing::verdicts;

    fn function_of(statements: u64) -> Sketch {
        let mut sketch = Sketch::new("@eval function f()\n  $body\nend\nf()");
        let (statement, method) = (sketch.statement(1), sketch.method("Main", "f", 1));
        sketch.span(Activity::Lower { location: None }, 100);
        sketch.add(Record::Defined { place: sketch.place, method });
        sketch.end(statement);
        let f = sketch.instance(method, &[]);
        sketch.size(f, Measure::SourceStatements, statements);
        sketch.compile(&[("main", 4)], &[(f, 400, 300)]);
        sketch
    }

    #[test]
    fn its_lowering_is_part_of_the_cost() {
        assert_eq!(verdicts(function_of(8000)), ["giant-function at 1: 800 ms"]);
    }

    #[test]
    fn a_long_hand_written_function_is_ordinary() {
        assert!(verdicts(function_of(700)).is_empty());
    }
}
