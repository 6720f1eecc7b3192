use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::accounts::is_llvm;
use crate::analysis::accounts::oversized::{Body, Excess};
use crate::analysis::clues::Clues;
use crate::model::{InstanceId, Nanos, TypeId};
use crate::rules::{Finding, Rule};

pub static RULE: Rule = Rule {
    name: "oversized-code",
    kind: super::KIND,
    summary: "A function costs far more than its length explains",
    explanation: "\
Julia's own inlining made the function huge, or it takes a third of all compilation by itself, and no other rule says \
why. The finding names the calls that brought most into it, by the time that inferring them took.

Keep such a call out of line by writing `@noinline` in front of it, or split the function into smaller ones. \
`jlat bisect` measures which of its lines carry the cost. Where it is a package's function, the finding names the size \
or the number of dimensions in its arguments' types, which is yours to choose.",
    bad: "total = exp(a) * exp(b) * exp(c)  # and hundreds more, on a wide number type",
    better: "@noinline grow(x) = exp(x)\ntotal = grow(a) * grow(b) * grow(c)",
};

const SHOWN: usize = 3;
const TYPE_WIDTH: usize = 60;

pub(super) fn finding(clues: &Clues, body: &Body) -> Finding {
    let (profile, analysis) = (clues.profile, clues.analysis);
    let name = profile.function_name(body.method);
    let inlined = inlined_callees(clues, body.instance);
    let names: Vec<String> = inlined.iter().map(|&callee| format!("`{}`", profile.instance_name(callee))).collect();
    let is_swollen = matches!(body.excess, Excess::Swollen);
    let is_in_llvm = 2 * analysis.time_in(body.instance, is_llvm) >= analysis.cost(body.instance).total;
    let (place, _) = clues.blame(body.instance, "all of it ends up here");
    let calls = inlined.iter().filter(|_| is_swollen).filter_map(|&callee| clues.call_of(callee, "inlined"));
    let by_callee =
        (!names.is_empty()).then(|| format!("the costliest of its inlined callees are {}", names.join(", ")));
    Finding {
        place,
        related: calls.collect(),
        message: match is_swollen {
            true => format!("inlining makes `{name}` huge"),
            false => format!("`{name}` takes far longer to compile than its length explains"),
        },
        evidence: super::sizes(profile, body.instance, body.statements).into_iter().chain(by_callee).collect(),
        samples: vec![body.instance],
        help: match names.first() {
            Some(callee) if is_swollen => format!("write lines that repeat as a loop, or put `@noinline` on the calls of {callee}"),
            _ if is_in_llvm => "write lines that repeat as a loop, or split it into smaller `@noinline` functions; `jlat bisect` finds the costly lines".to_owned(),
            _ => "split it into smaller functions, and give its variables one concrete type each; `jlat bisect` finds the costly lines".to_owned(),
        },
        ..Finding::new(&RULE, name)
    }
}

pub(super) fn in_a_package(clues: &Clues, body: &Body, sized: TypeId, size: i64) -> Finding {
    let (profile, name) = (clues.profile, super::subject_name(clues, body.instance));
    let sized = profile.show_type(sized, TYPE_WIDTH);
    Finding {
        place: clues.call_of(body.instance, "the code for this call is huge"),
        message: format!("`{name}` is compiled to huge code for `{sized}`"),
        evidence: super::sizes(profile, body.instance, None).into_iter().collect(),
        samples: vec![body.instance],
        help: format!(
            "such code grows with the {size} in that type: choose a smaller size or fewer dimensions there, or do the work in a loop over plain arrays"
        ),
        ..Finding::new(&RULE, name)
    }
}

/// The functions inlined into an instance, one instance of each, ranked by their time with what they inlined in turn.
fn inlined_callees(clues: &Clues, instance: InstanceId) -> Vec<InstanceId> {
    let is_inlined =
        |one: InstanceId| clues.analysis.cost(one).caller.is_some() && clues.analysis.time_in(one, is_llvm) == 0;
    let mut times: FxHashMap<String, (InstanceId, Nanos)> = FxHashMap::default();
    for one in clues.lineage.offspring(&[instance], is_inlined).into_iter().skip(1) {
        let Some(direct) = clues.analysis.callers(one).take_while(|&caller| caller != instance).last() else {
            continue;
        };
        times.entry(clues.profile.instance_name(direct)).or_insert((direct, 0)).1 += clues.analysis.cost(one).total;
    }
    let mut callees: Vec<(InstanceId, Nanos)> = times.into_values().collect();
    callees.sort_by_key(|&(callee, time)| (Reverse(time), callee));
    callees.into_iter().take(SHOWN).map(|(callee, _)| callee).collect()
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Measure, Probe};
    use crate::rules::testing::{add_ordinary_work, verdicts};

    fn lookup(dimensions: i64, statements: u64) -> Sketch {
        let mut sketch = Sketch::new("lookup(grid)");
        let (dimensions, method) = (sketch.int(dimensions), sketch.method("Grids", "lookup", 1));
        let grid = sketch.data("Grids", "Grid", &[dimensions]);
        let (lookup, corner) = (sketch.instance(method, &[grid]), sketch.base_call("corner", &[]));
        sketch.size(lookup, Measure::IrStatements, statements);
        sketch.compile(&[("main", 1)], &[(lookup, 400, 400), (corner, 400, 0)]);
        sketch
    }

    #[test]
    fn a_slow_method_is_blamed_only_where_its_callees_can_be_seen() {
        let verdicts_without = |missing: Probe| {
            let mut sketch = Sketch::new("f() = g()");
            sketch.runtime().probes.retain(|state| state.probe != missing);
            let f = sketch.call("f", 1, &[]);
            sketch.compile(&[], &[(f, 4000, 0)]);
            verdicts(sketch)
        };
        assert_eq!(verdicts_without(Probe::Macros), ["oversized-code at 1: 4000 ms"]);
        assert_eq!(verdicts_without(Probe::InferenceFrames), [""; 0]);
    }

    #[test]
    fn a_packages_huge_code_is_blamed_on_the_call_only_if_that_chose_a_size() {
        assert_eq!(verdicts(lookup(7, 20_000)), ["oversized-code at 1: 1200 ms"]);
        assert!(verdicts(lookup(2, 20_000)).is_empty());
        assert!(verdicts(lookup(7, 5000)).is_empty());
    }

    #[test]
    fn a_packages_huge_code_is_ordinary_unless_it_dominates() {
        let beside = |ordinary_ms| {
            let mut sketch = lookup(7, 20_000);
            add_ordinary_work(&mut sketch, ordinary_ms);
            verdicts(sketch)
        };
        assert_eq!([beside(2400), beside(2500)], [vec!["oversized-code at 1: 1200 ms"], vec![]]);
    }
}
