use crate::analysis::accounts::oversized::Body;
use crate::analysis::clues::Clues;
use crate::model::count;
use crate::rules::{Finding, Rule};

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

pub(super) fn finding(clues: &Clues, body: &Body) -> Finding {
    let name = super::subject_name(clues, body.instance);
    let size = format!("{} statements", count(body.statements.unwrap_or(0) as usize));
    let (place, related) = clues.blame(body.instance, &size);
    let (verb, help) = match clues.is_users(body.method) {
        true => ("has", "loop over a table of what differs, or split the body into `@noinline` functions"),
        false => (
            "leads to a function of",
            "give the call a smaller problem at a time, or pay for it once with `jlat cache`",
        ),
    };
    Finding {
        place,
        related,
        message: format!("`{name}` {verb} {size}, which are compiled as one piece"),
        evidence: super::sizes(clues.profile, body.instance, body.statements).into_iter().collect(),
        samples: vec![body.instance],
        help: help.to_owned(),
        ..Finding::new(&RULE, name)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, Measure};
    use crate::rules::testing::verdicts;

    fn function_of(statements: u64) -> Sketch {
        let mut sketch = Sketch::new("@eval function f()\n  $body\nend\nf()");
        let (statement, method) = (sketch.statement(1), sketch.method("Main", "f", 1));
        sketch.span(Activity::Lower { location: None }, 100);
        sketch.add(Event::Defined { place: sketch.place, method });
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

    #[test]
    fn half_the_length_is_too_long_when_inlining_multiplies_it() {
        let inlined = |statements, size| {
            let mut sketch = function_of(statements);
            let f = sketch.call("f", 1, &[]);
            sketch.size(f, Measure::IrStatements, size);
            verdicts(sketch)
        };
        assert_eq!(inlined(500, 10_000), ["giant-function at 1: 800 ms"]);
        assert!(inlined(499, 10_000).is_empty());
        assert!(inlined(500, 9999).is_empty());
    }
}
