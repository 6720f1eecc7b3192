use crate::analysis::accounts::oversized::{Body, Excess};
use crate::analysis::clues::Clues;
use crate::model::count;
use crate::rules::large::{sizes, subject_name};
use crate::rules::{Finding, Rule};

pub static RULE: Rule = Rule {
    name: "expensive-generated",
    kind: super::KIND,
    summary: "A `@generated` function is slow to generate, or returns a huge body",
    explanation: "\
A generator runs during inference, for each new set of argument types, and what it returns is then lowered and \
compiled. Unrolling that is harmless for small sizes grows with their square, their cube or their factorial.

Write an ordinary function that loops at run time, or unroll only below a small size. Compute tables in a function, \
not in the generator.",
    bad: "@generated determinant(m::Square{N}) where {N} = cofactor_expansion(N)",
    better: "@generated determinant(m::Square{N}) where {N} = N <= 3 ? cofactor_expansion(N) : :(by_elimination(m))",
};

pub(in crate::rules) fn finding(clues: &Clues, body: &Body) -> Finding {
    let name = subject_name(clues, body.instance);
    let (message, help) = match body.excess {
        Excess::Generated => (
            format!("`{name}` generates a body of {} statements", count(body.statements.unwrap_or(0) as usize)),
            "loop at run time, or unroll only small sizes",
        ),
        Excess::SlowGenerator => {
            (format!("the generator of `{name}` is slow"), "do its work at run time, or once outside the generator")
        }
        _ => (
            format!("`{name}` is slow to generate and compile"),
            "write it as an ordinary function that loops at run time",
        ),
    };
    let for_a_caller = "its code grows with the sizes in the arguments' types, so pass smaller values or plain arrays";
    let (place, mut related) = clues.blame(body.instance, "generated for each set of argument types");
    related.extend(clues.call_of(body.instance, "called here"));
    let signatures = (body.specializations > 1).then(|| format!("generated for {} signatures", body.specializations));
    Finding {
        place,
        related,
        message,
        evidence: sizes(clues.profile, body.instance, body.statements).into_iter().chain(signatures).collect(),
        samples: vec![body.instance],
        help: if clues.is_users(body.method) { help } else { for_a_caller }.to_owned(),
        ..Finding::new(&RULE, name)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Probe};
    use crate::rules::testing::verdicts;

    fn generated(module: &str, generator_ms: u64, statements: u32, compile_ms: u64) -> Sketch {
        let mut sketch = Sketch::new("@generated f(x) = body(x)\nf(1)");
        let (statement, method) = (sketch.statement(2), sketch.method(module, "f", 1));
        sketch.edit(method).generated = true;
        let f = sketch.instance(method, &[]);
        let span = sketch.begin(Activity::Generate(f), None);
        sketch.pass(generator_ms);
        sketch.end_sized(span, Some(statements));
        sketch.compile(&[], &[(f, compile_ms, 0)]);
        sketch.end(statement);
        sketch
    }

    #[test]
    fn a_huge_body_costs_its_compilation_and_a_slow_generator_its_own_time() {
        assert_eq!(verdicts(generated("Main", 50, 9000, 700)), ["expensive-generated at 1: 750 ms"]);
        assert_eq!(verdicts(generated("Main", 700, 10, 50)), ["expensive-generated at 1: 700 ms"]);
    }

    #[test]
    fn in_a_package_it_points_at_the_call() {
        assert_eq!(verdicts(generated("Grids", 50, 9000, 700)), ["expensive-generated at 2: 750 ms"]);
    }

    #[test]
    fn a_modest_body_is_ordinary() {
        assert!(verdicts(generated("Dates", 50, 500, 600)).is_empty());
    }

    #[test]
    fn a_packages_generator_that_runs_for_many_signatures_is_not_to_blame() {
        let with_signatures = |module: &str, signatures: u32| {
            let mut sketch = generated(module, 50, 9000, 700);
            for kind in 1..signatures {
                let (method, number) = (sketch.method(module, "f", 1), sketch.core(&format!("Number{kind}"), &[]));
                let f = sketch.instance(method, &[number]);
                sketch.compile(&[], &[(f, 1, 0)]);
            }
            verdicts(sketch)
        };
        assert_eq!(with_signatures("Grids", 5), ["expensive-generated at 2: 754 ms"]);
        assert!(with_signatures("Grids", 6).is_empty());
        assert_eq!(with_signatures("Main", 6), ["expensive-generated at 1: 755 ms"]);
    }

    #[test]
    fn only_without_the_probe_is_the_users_generated_function_blamed_for_its_time_alone() {
        let unmeasured = |module: &str| {
            let mut sketch = generated(module, 0, 10, 600);
            sketch.runtime().probes.retain(|state| state.probe != Probe::Generators);
            verdicts(sketch)
        };
        assert_eq!([unmeasured("Main"), unmeasured("Dates")], [vec!["expensive-generated at 1: 600 ms"], vec![]]);
        assert!(verdicts(generated("Main", 0, 10, 600)).is_empty());
    }
}
