use crate::analysis::accounts::repeated::{Family, Group, Shape};
use crate::analysis::clues::Clues;
use crate::analysis::variation::Argument;
use crate::model::Role;
use crate::rules::{Cure, Finding, Rule};

pub static RULE: Rule = Rule {
    name: "closure-specialization",
    kind: super::KIND,
    summary: "A costly function is compiled again for each function passed to it",
    explanation: "\
Every function and every anonymous function has a type of its own. A method that calls its argument is compiled for \
each of them, and so is all that it hands the function on to. The cost leaves out the passed functions themselves.

Where a call through the function need not be fast, hide its type in a struct with an untyped field. \
`@nospecialize` is enough only when the method does not pass the function on, because its callees still specialize. \
Or call the function in a small loop of its own, and give the results to the large method.",
    bad: "report(metric, rows) = summarize(sort(rows; by = metric), sum(metric, rows))",
    better: "struct Opaque\n    f::Any\nend\n(o::Opaque)(x) = o.f(x)::Float64\n\nreport(Opaque(metric), rows)",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let (profile, origin) = (clues.profile, family.origin());
    if family.shape != Shape::Functions {
        return None;
    }
    let own = family.costliest(|group| group.takes_functions() && clues.is_users(group.method));
    let subject = own.or_else(|| family.costliest(Group::takes_functions))?;
    let mut finding = super::about(clues, family, &RULE, subject);
    let count = subject.instances.len();
    let (place, inside) = clues.blame(subject.typical(), &format!("compiled for {count} functions"));
    finding.place = place;
    finding.related.splice(0..0, inside.into_iter().chain(clues.call_of(origin.typical(), "one of the functions")));
    finding.message =
        format!("`{}` is compiled {count} times, once for each function that it is given", finding.function);

    let is_bare = subject.variation.holes.first().is_some_and(|hole| hole.within.is_none());
    finding.help = match subject.variation.place {
        Argument::Positional(argument, _) if is_bare && own.is_some() => {
            let is_plain = profile[subject.method].role != Role::Constructor;
            finding.cure = is_plain.then_some(Cure::Nospecialize { method: subject.method, argument });
            "wrap the function in a struct with an untyped field; `@nospecialize` alone leaves the callees specializing"
        }
        Argument::Positional(..) | Argument::Callee if !is_bare && own.is_some() => {
            finding.cure = super::dropping_parameters(clues, subject);
            "give the field that holds the function no type parameter, so that one compilation serves all"
        }
        _ => "wrap the function in a struct with an untyped field, so that one compilation serves all",
    }
    .to_owned();
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::rules::Cure;
    use crate::rules::testing::{first, verdicts};

    /// Twelve lines each pass a closure to `f`, which takes `own_ms`. Then it calls `sort` and the closure.
    fn twelve(module: &str, own_ms: u64, sort_ms: u64, closure_ms: u64) -> Sketch {
        let mut sketch = Sketch::new("f(metric) = 1");
        for line in 2..14 {
            let name = format!("{line}#0");
            let (closure, body) = (sketch.user_type(&format!("#{name}"), &[]), sketch.call(&name, line, &[]));
            let method = sketch.method(module, "f", 1);
            let (f, sort) = (sketch.instance(method, &[closure]), sketch.base_call("sort", &[closure]));
            sketch.compile(&[("main", line)], &[(f, 0, own_ms), (sort, 0, sort_ms), (body, 0, closure_ms)]);
        }
        sketch
    }

    #[test]
    fn the_callees_count_and_the_closures_themselves_do_not() {
        assert_eq!(verdicts(twelve("Main", 20, 80, 30)), ["closure-specialization at 1: 1100 ms"]);
        let (finding, underlined) = first(twelve("Main", 20, 80, 30));
        assert!(underlined == "f(metric)" && matches!(finding.cure, Some(Cure::Nospecialize { argument: 0, .. })));
    }

    #[test]
    fn a_thin_wrapper_around_costly_blocks_is_ordinary_and_so_are_uses_of_map() {
        assert!(verdicts(twelve("Main", 5, 0, 300)).is_empty());
        assert!(verdicts(twelve("Base", 20, 30, 5)).is_empty());
    }

    #[test]
    fn a_librarys_function_is_a_cause_when_one_line_gives_it_many_closures() {
        let mapped = |closures: u32| {
            let mut sketch = Sketch::new("map(step, xs)");
            for number in 0..closures {
                let closure = sketch.user_type(&format!("#{number}#0"), &[]);
                let map = sketch.base_call("map", &[closure]);
                sketch.compile(&[("main", 1)], &[(map, 60, 0)]);
            }
            verdicts(sketch)
        };
        assert_eq!([mapped(9), mapped(10)], [vec![], vec!["closure-specialization at 1: 540 ms"]]);
    }

    #[test]
    fn a_callee_that_never_sees_the_closure_is_no_repeat() {
        let mut sketch = Sketch::new("f(metric) = 1");
        for line in 2..14 {
            let (closure, number) =
                (sketch.user_type(&format!("#{line}#0"), &[]), sketch.core(&format!("N{line}"), &[]));
            let (f, sort, show) = (
                sketch.call("f", 1, &[closure]),
                sketch.base_call("sort", &[closure]),
                sketch.base_call("show", &[number]),
            );
            sketch.compile(&[("main", line)], &[(f, 20, 0), (sort, 40, 0), (show, 30, 0)]);
        }
        assert_eq!(verdicts(sketch), ["closure-specialization at 1: 660 ms"]);
    }
}
