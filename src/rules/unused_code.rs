use super::{Cure, Finding, Rule};
use crate::analysis::accounts::unused::DeadCall;
use crate::analysis::clues::Clues;
use crate::model::{Nanos, count};

pub static RULE: Rule = Rule {
    name: "unused-code",
    kind: "Compiled for nothing",
    summary: "A call that never happens is compiled with its caller",
    explanation: "\
Julia compiles a function together with all that it might call, so a subcommand that was not chosen or a fallback \
that was not needed costs as much as if it had run. jlat watches for the first call of each piece of native code, and \
counts only what hangs from a call in your code that never happened. It takes the `exact` probes.

Hide the call from inference with `@invokelatest` or `Base.inferencebarrier`, and it is compiled when it is first \
reached. That costs one dispatch for each call. If the caller uses the result, assert its type.",
    bad: "issuccess(factor) ? factor \\ b : careful_fit(a, b)",
    better: "issuccess(factor) ? factor \\ b : @invokelatest(careful_fit(a, b))::Vector{Float64}",
};

const SHOWN: usize = 5;
/// A call is rewritten only if it has at least one part in this many of the finding's cost.
const WORTH_HIDING: Nanos = 50;

pub(super) fn finding(clues: &Clues, calls: &[DeadCall]) -> Option<Finding> {
    let profile = clues.profile;
    let first = calls.first()?;
    let whole: Nanos = calls.iter().map(|call| call.cost).sum();
    let place = |call: &DeadCall| {
        let share =
            if calls.len() > 1 { format!(", {}% of the cost", 100 * call.cost / whole.max(1)) } else { String::new() };
        clues.call_of(call.callee, format!("never called{share}"))
    };
    let name = profile.instance_name(first.callee);
    let caller =
        clues.analysis.callers(first.callee).map(|one| profile.instance_name(one)).find(|other| *other != name);
    let (caller, more) = (caller.unwrap_or_default(), calls.len() - 1);
    let is_users = profile[first.callee].method.is_some_and(|method| clues.is_users(method));
    let worth_hiding = calls.iter().filter(|call| WORTH_HIDING * call.cost >= whole);
    let instances: usize = calls.iter().map(|call| call.instances.len()).sum();
    Some(Finding {
        place: place(first),
        related: calls[1..].iter().take(SHOWN - 1).filter_map(place).collect(),
        message: match more {
            0 => format!("`{name}` is compiled with `{caller}`, but never called"),
            _ => format!("`{name}` and {more} more are compiled with their callers, but never called"),
        },
        evidence: vec![format!("{} specializations were compiled for nothing", count(instances))],
        samples: vec![first.callee],
        help: match (is_users, more) {
            (true, 0) => format!("call it as `@invokelatest {name}(…)`, so that it is compiled only when it is reached, and assert the type of any result"),
            (true, _) => format!("call each as `@invokelatest {name}(…)`, so that it is compiled only when it is reached"),
            (false, _) => "move the branch into a function, and call that with `@invokelatest`, so that it is compiled only when it is reached".to_owned(),
        },
        cure: Some(Cure::Barrier(worth_hiding.filter_map(|call| Some((place(call)?, call.callee))).collect())),
        ..Finding::new(&RULE, name)
    })
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Outcome, Status};
    use crate::rules::testing::{first, verdicts, verdicts_of};

    /// `main` calls `rare`, which calls `sort` and then `print`. All have native code, and these of them ran.
    fn branches(module: &str, ran: &[usize]) -> Sketch {
        let mut sketch = Sketch::new("function main()\n  ok || rare()\nend\nrare() = print(sort(xs))");
        let methods = [sketch.method(module, "main", 1), sketch.method("Main", "rare", 4)];
        let [main, rare] = methods.map(|method| sketch.instance(method, &[]));
        let all = [main, rare, sketch.base_call("sort", &[]), sketch.base_call("print", &[])];
        sketch.compile(&[("main", 5)], &[(main, 50, 50), (rare, 50, 50), (all[2], 300, 300), (all[3], 100, 100)]);
        sketch.add(Event::Watched(all.to_vec()));
        sketch.add(Event::Entered(ran.iter().map(|&position| all[position]).collect()));
        sketch
    }

    #[test]
    fn what_hangs_from_the_call_counts_unless_it_ran_for_another() {
        assert_eq!(verdicts(branches("Main", &[0])), ["unused-code at 2: 900 ms"]);
        assert_eq!(verdicts(branches("Main", &[0, 3])), ["unused-code at 2: 700 ms"]);
        let (finding, underlined) = first(branches("Main", &[0]));
        assert!(underlined == "rare()" && finding.place.unwrap().is_searched);
    }

    #[test]
    fn a_call_that_happened_and_a_librarys_own_branch_are_ordinary() {
        assert!(verdicts(branches("Main", &[0, 1, 2])).is_empty());
        assert!(verdicts(branches("Base", &[0])).is_empty());
    }

    #[test]
    fn a_run_that_failed_has_not_shown_what_it_calls() {
        let sketch = branches("Main", &[0]);
        let outcome = Outcome { at: sketch.now, status: Status::Error, exit_code: 1, cut_at: None };
        assert!(verdicts_of(&sketch.finish_with(Some(outcome)), &Default::default()).is_empty());
    }

    #[test]
    fn an_inlined_call_of_a_librarys_is_unused_only_if_it_has_many_callees_and_none_ran() {
        let inlined = |callees: usize, has_the_last_run: bool| {
            let mut sketch = Sketch::new("function main()\n  ok || sort(xs)\nend");
            let (main, sort) = (sketch.call("main", 1, &[]), sketch.base_call("sort", &[]));
            let steps: Vec<_> = (0..callees).map(|step| sketch.base_call(&format!("step{step}"), &[])).collect();
            let chain: Vec<_> = [main, sort].iter().chain(&steps).map(|&instance| (instance, 100, 0)).collect();
            sketch.compile(&[("main", 4)], &chain);
            sketch.add(Event::Watched([&[main], &steps[..]].concat()));
            sketch.add(Event::Entered(
                [main].into_iter().chain(has_the_last_run.then_some(steps[callees - 1])).collect(),
            ));
            verdicts(sketch)
        };
        assert_eq!(inlined(8, false), ["unused-code at 2: 900 ms"]);
        assert!(inlined(7, false).is_empty());
        assert!(inlined(9, true).is_empty());
    }

    #[test]
    fn several_calls_each_show_their_share_and_a_trifling_one_is_left_out() {
        let mut sketch = Sketch::new(&["a", "b", "c"].map(|name| format!("{name}() = ok || rare_{name}()\n")).concat());
        for (name, line, milliseconds) in [("a", 1, 200), ("b", 2, 600), ("c", 3, 5)] {
            let (caller, rare) = (sketch.call(name, line, &[]), sketch.call(&format!("rare_{name}"), 9, &[]));
            sketch.compile(&[("main", 4)], &[(caller, 1, 0), (rare, milliseconds, 0)]);
            sketch.add(Event::Watched(vec![caller, rare]));
            sketch.add(Event::Entered(vec![caller]));
        }
        let (finding, _) = first(sketch);
        assert_eq!(finding.message, "`rare_b` and 1 more are compiled with their callers, but never called");
        let places: Vec<_> =
            finding.place.iter().chain(&finding.related).map(|it| (it.location.line, it.label.as_str())).collect();
        assert_eq!(places, [(2, "never called, 75% of the cost"), (1, "never called, 25% of the cost")]);
        assert!(matches!(finding.cure, Some(super::Cure::Barrier(calls)) if calls.len() == 2));
    }
}
