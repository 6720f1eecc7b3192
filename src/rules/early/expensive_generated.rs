use crate::analysis::MethodCost;
use crate::model::{Activity, MethodId, Phase, Probe, count};
use crate::rules::large::{LARGE_BODY, huge_tuple, sizes};
use crate::rules::{Clues, Finding, Rule};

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

/// A package's generator that runs for more types than this, or for a huge tuple, shows a fault of those types.
const FEW_TYPES: usize = 5;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let generated = clues.costly_methods().filter(|&(method, _)| clues.profile[method].generated);
    generated.filter_map(|(method, cost)| finding(clues, method, cost)).collect()
}

fn finding(clues: &Clues, method: MethodId, cost: &MethodCost) -> Option<Finding> {
    let profile = clues.profile;
    let instance = clues.costliest(&cost.specializations)?;
    if !clues.is_users(method) && (cost.specializations.len() > FEW_TYPES || huge_tuple::is_held_by(profile, instance))
    {
        return None;
    }
    let mut nodes = clues.work_on(cost.specializations.iter().copied());
    let runs = nodes.iter().map(|&node| &profile[node]).filter(|node| matches!(node.activity, Activity::Generate(_)));
    let statements = runs.filter_map(|node| node.size).max();
    let generating: Vec<_> = nodes.iter().copied().filter(|&node| profile[node].phase == Phase::Generated).collect();
    let is_unmeasured =
        !profile.ran(Probe::Generators) && clues.is_users(method) && cost.specializations.len() <= FEW_TYPES;
    let name = profile.function_name(method);
    let (message, help) = if let Some(statements) = statements.filter(|&statements| statements >= LARGE_BODY) {
        nodes.extend(clues.work_on(clues.swollen_callers(&cost.specializations)));
        (
            format!("`{name}` generates a body of {} statements", count(statements as usize)),
            "loop at run time, or unroll only small sizes",
        )
    } else if 2 * clues.time_of(&generating) >= cost.total {
        nodes = generating;
        (format!("the generator of `{name}` is slow"), "do its work at run time, or once outside the generator")
    } else if is_unmeasured {
        (format!("`{name}` is slow to generate and compile"), "write it as an ordinary function that loops at run time")
    } else {
        return None;
    };
    let (place, mut related) = clues.blame(instance, "generated for each set of argument types");
    related.extend(clues.call_of(instance, "called here"));
    let signatures =
        (cost.specializations.len() > 1).then(|| format!("generated for {} signatures", cost.specializations.len()));
    Some(Finding {
        place,
        related,
        message,
        evidence: sizes(profile, instance, statements).into_iter().chain(signatures).collect(),
        samples: vec![instance],
        help: help.to_owned(),
        ..Finding::new(&RULE, name, nodes)
    })
}

#[cfg(test)]
mod tests {
    use crate::model::Activity;
    use crate::model::sketch::Sketch;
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
}
