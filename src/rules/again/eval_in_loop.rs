use rustc_hash::FxHashSet;

use crate::analysis::accounts::repeated::Evaluations;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::MANY_EVALS;
use crate::model::{Role, TypeKind};
use crate::rules::{Cure, Finding, Rule};
use crate::syntax;

pub static RULE: Rule = Rule {
    name: "eval-in-loop",
    kind: super::KIND,
    summary: "One line evaluates code, or defines methods or types, over and over",
    explanation: "\
Each `eval` or `include` lowers its code anew, and each function that it defines is a new one, even from the same \
text. It is compiled on its first call, and so is all that it is passed to. Redefining a method or a constant also \
throws away the code of its callers.

Evaluate each distinct expression once, and keep the function. Pass what changes as an argument, or capture it in a \
closure. Where a loop defines a type or a function for each item of a list, define one, and keep the items as data.",
    bad: "for parcel in parcels\n    price = eval(:(kg -> $formula))\n    total += Base.invokelatest(price, parcel.kg)\nend",
    better: "price = eval(:(kg -> $formula))\nfor parcel in parcels\n    total += Base.invokelatest(price, parcel.kg)\nend",
};

pub(in crate::rules) fn finding(clues: &Clues, site: &Evaluations) -> Finding {
    let (profile, &Evaluations { line, rounds, .. }) = (clues.profile, site);
    let label = format!("runs {rounds} times");
    let call = clues.code.on_line(line, syntax::evaluates).or_else(|| {
        let scope = clues.code.scope(line).filter(|_| site.is_include)?;
        clues.code.reachable(scope).iter().find_map(|scope| scope.find(syntax::evaluates))
    });
    let place = call.map_or_else(|| clues.code.header(line, &label), |call| call.opening(&label));
    let methods = || site.methods.iter().map(|&method| &profile[method]);
    let types: FxHashSet<_> = methods().filter(|it| it.role == Role::Constructor).map(|it| it.function).collect();
    let named: Vec<_> = methods().map(|it| it.function).filter(|&it| profile[it].kind == TypeKind::Function).collect();
    let functions: FxHashSet<_> = named.iter().collect();
    let (message, help) = match site.methods.last().filter(|_| site.redefines) {
        Some(&method) if types.len() < MANY_EVALS => (
            format!(
                "`{}` is defined {rounds} times, and compiled again each time with its callers",
                profile.function_name(method)
            ),
            "define it once, and pass what changes as an argument",
        ),
        _ if types.len() >= MANY_EVALS => (
            format!("one line defines {} types, and their methods are compiled for each", types.len()),
            "use one struct that keeps the kind in a field, with one method of each function and a table of what differs",
        ),
        _ if named.len() >= MANY_EVALS && 2 * functions.len() < named.len() => (
            format!("one line defines {} methods, and each is compiled separately", named.len()),
            "write one method that takes what differs as an ordinary argument, or looks it up in a table",
        ),
        _ if named.len() >= MANY_EVALS => (
            format!("one line defines {} functions, and each is compiled separately", functions.len()),
            "write one function that takes what differs as an argument, or return one closure that captures it",
        ),
        _ => (
            format!("code is evaluated {rounds} times, and compiled anew each time"),
            "evaluate each distinct expression once and keep the function; or, where only numbers or names differ, write one closure that captures them",
        ),
    };
    let function = clues.code.definition(place.location).map_or("eval".to_owned(), |(_, found)| found.name);
    let (defined, compiled) = (site.methods.len(), site.instances.len());
    Finding {
        place: Some(place),
        message,
        evidence: vec![format!("{defined} methods were defined, and {compiled} specializations compiled for them")],
        samples: site.instances.last().copied().into_iter().collect(),
        help: help.to_owned(),
        cure: Some(Cure::EvaluateOnce),
        ..Finding::new(&RULE, function)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::*;
    use crate::rules::testing::{first, verdicts};

    /// Line 2 evaluates a definition in each round. Each is compiled, after an ordinary callee in the first.
    fn evals(rounds: usize, name: impl Fn(usize) -> String) -> Sketch {
        let mut sketch = Sketch::new("function main()\n  g = eval(code)\n  invokelatest(g)\nend");
        let (statement, sort) = (sketch.statement(5), sketch.base_call("sort", &[]));
        sketch.compile(&[("main", 3)], &[(sort, 100, 100)]);
        for round in 0..rounds {
            let stack = sketch.stack(&[("main", 2)]).filter(|_| round < 10);
            let (eval, method) = (sketch.begin(Activity::Eval, stack), sketch.new_method("Main", &name(round), 2));
            sketch.span(Activity::Lower { location: None }, 10);
            sketch.add(Event::Defined { place: sketch.place, method });
            sketch.end(eval);
            let instance = sketch.instance(method, &[]);
            sketch.compile(&[("main", 3)], &[(instance, 30, 60)]);
        }
        sketch.end(statement);
        sketch
    }

    #[test]
    fn lowering_and_the_new_functions_count_also_where_the_stack_is_missing() {
        assert_eq!(verdicts(evals(30, |round| format!("{round}#0"))), ["eval-in-loop at 2: 3000 ms"]);
        assert_eq!(first(evals(30, |round| format!("{round}#0"))).1, "eval(code)");
    }

    #[test]
    fn a_few_redefinitions_are_enough() {
        assert!(first(evals(6, |_| "g".into())).0.message.starts_with("`g` is defined 6 times"));
    }

    #[test]
    fn many_types_and_many_functions_each_get_their_own_cure() {
        assert!(first(evals(30, |round| format!("g{round}"))).0.message.starts_with("one line defines 30 functions"));
        let mut sketch = evals(30, |round| format!("Kind{round}"));
        for record in &mut sketch.records {
            if let Event::Method(method) = record {
                method.role = Role::Constructor;
            }
        }
        assert!(first(sketch).0.help.starts_with("use one struct"));
    }

    #[test]
    fn defining_some_different_functions_is_ordinary() {
        assert!(verdicts(evals(12, |round| format!("g{round}"))).is_empty());
    }

    #[test]
    fn it_takes_twenty_new_functions_or_four_definitions_of_one() {
        let (new, same) = (
            |rounds| verdicts(evals(rounds, |round| format!("g{round}"))),
            |rounds| verdicts(evals(rounds, |_| "g".into())),
        );
        assert_eq!([new(19), new(20)], [vec![], vec!["eval-in-loop at 2: 2000 ms"]]);
        assert_eq!([same(3), same(4)], [vec![], vec!["eval-in-loop at 2: 400 ms"]]);
    }

    #[test]
    fn one_file_that_is_included_many_times_counts_and_many_files_do_not() {
        let included = |files: usize| {
            let mut sketch = Sketch::new("\nforeach(include, paths)");
            let statement = sketch.statement(2);
            for round in 0..20 {
                let path = format!("/app/part{}.jl", round % files);
                let file = sketch.name(&path);
                sketch.add(Event::Source { path, text: "x = 1".into() });
                sketch.span(Activity::Parse { file }, 5);
                let inner = sketch.begin(Activity::Statement(Location { file, line: 1 }), None);
                sketch.span(Activity::Lower { location: None }, 20);
                sketch.end(inner);
            }
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([included(1), included(20)], [vec!["eval-in-loop at 2: 500 ms"], vec![]]);
    }

    #[test]
    fn without_a_record_of_eval_many_methods_from_one_line_count_unless_it_spells_them_out() {
        let defined_by = |source: &str| {
            let mut sketch = Sketch::new(source);
            for round in 0..20 {
                let method = sketch.method("Main", &format!("g{round}"), 2);
                sketch.add(Event::Defined { place: sketch.place, method });
                let instance = sketch.instance(method, &[]);
                sketch.compile(&[("main", 4)], &[(instance, 30, 0)]);
            }
            verdicts(sketch)
        };
        for made in ["\nforeach(name -> eval(code(name)), names)", "\n@getters Point", "code = quote\n  g() = 1\nend"] {
            assert_eq!(defined_by(made), ["eval-in-loop at 2: 600 ms"], "{made}");
        }
        assert!(defined_by("\ng0() = 0; g1() = 1").is_empty());
    }

    #[test]
    fn callers_that_each_round_invalidates_are_part_of_the_cost() {
        let redefined = |rounds: usize| {
            let mut sketch = Sketch::new("for rate in rates\n  @eval const RATE = $rate\n  report()\nend");
            let (statement, report) = (sketch.statement(1), sketch.call("report", 9, &[]));
            for _ in 0..rounds {
                let stack = sketch.stack(&[("main", 2)]);
                let eval = sketch.begin(Activity::Eval, stack);
                sketch.span(Activity::Lower { location: None }, 10);
                sketch.end(eval);
                let (cause, victims) = (Cause::Binding(None), vec![(report, 0)]);
                sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
                sketch.compile(&[("main", 3)], &[(report, 200, 0)]);
            }
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([redefined(3), redefined(4)], [["invalidation at 1: 600 ms"], ["eval-in-loop at 2: 840 ms"]]);
    }

    #[test]
    fn a_library_function_that_is_given_each_new_closure_is_part_of_the_cost() {
        let mut sketch = evals(20, |round| format!("{round}#0"));
        for round in 0..20 {
            let closure = sketch.user_type(&format!("#{round}#0"), &[]);
            let map = sketch.base_call("map", &[closure]);
            sketch.compile(&[("main", 3)], &[(map, 5, 0)]);
        }
        assert_eq!(verdicts(sketch), ["eval-in-loop at 2: 2100 ms"]);
    }
}
