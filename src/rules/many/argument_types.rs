use crate::analysis::accounts::repeated::{Family, Group};
use crate::analysis::clues::Clues;
use crate::analysis::variation::{Argument, Kind, Variation};
use crate::model::{Nanos, TypeId};
use crate::rules::{Cure, Finding, Rule};

pub static RULE: Rule = Rule {
    name: "argument-types",
    kind: super::KIND,
    summary: "One call gets many types, or many combinations of a few",
    explanation: "\
A function is compiled for each combination of its arguments' types, and so is all that it calls with them. Values \
from a `Dict{String, Any}`, or columns with and without `missing`, have only a few types each, but those multiply. \
This is also the finding for repeated compilation that no other rule describes.

Convert the values to one common type before the call. If they have to differ, mark the arguments `@nospecialize` \
and keep only the loop that must be fast in a small function of its own.",
    bad: "for a in columns, b in columns\n    compare(a, b)\nend",
    better: "plain = [convert(Vector{Union{Missing, Float64}}, column) for column in columns]\n\
             for a in plain, b in plain\n    compare(a, b)\nend",
};

/// How many arguments the advice names.
const SHOWN: usize = 3;

pub(super) fn finding(clues: &Clues, family: &Family) -> Finding {
    let (profile, origin) = (clues.profile, family.origin());
    let mut finding = super::about(clues, family, &RULE, origin);
    let count = origin.instances.len();
    let varying: Vec<&Variation> = [&origin.variation].into_iter().chain(&origin.also).collect();
    let holes = || varying.iter().flat_map(|it| &it.holes);
    let is_combined = holes().count() > 1 && holes().all(|hole| hole.values.len() < count);
    let what = if is_combined { "combination of argument types" } else { "type that it is given" };
    finding.message = format!("`{}` is compiled {count} times, once for each {what}", finding.function);
    finding.place =
        clues.call_of(origin.typical(), format!("each {what} is compiled separately").replace(" that it is given", ""));
    let (defined, inside) = clues.blame(origin.typical(), &format!("compiled {count} times"));
    finding.related.splice(0..0, defined.filter(|_| inside.is_empty()));
    if is_combined && varying.len() > 1 {
        let forms: Vec<String> = varying.iter().take(2 * SHOWN).map(|it| it.forms.to_string()).collect();
        let sum = format!(
            "{} arguments vary apart, with {} types, in {count} combinations",
            varying.len(),
            forms.join(" × ")
        );
        finding.evidence.splice(1..1, origin.also.first().map(|it| it.describe(profile)).into_iter().chain([sum]));
    }
    let own: Nanos = origin.instances[1..].iter().map(|&one| clues.analysis.cost(one).total).sum();
    finding.help = cure(clues, origin, &varying, 3 * own >= family.cost());
    let positions =
        varying.iter().filter_map(|it| if let Argument::Positional(at, _) = it.place { Some(at) } else { None });
    let mut arguments: Vec<usize> = positions.collect();
    arguments.sort_unstable();
    finding.cure = Some(Cure::CommonTypes { method: origin.method, arguments });
    finding
}

/// The advice. `@nospecialize` is offered only if much of the cost is the function's own, as callees still specialize.
fn cure(clues: &Clues, group: &Group, varying: &[&Variation], is_mostly_its_own: bool) -> String {
    let profile = clues.profile;
    let is_users_struct = |&of: &TypeId| profile.head(of).is_some_and(|head| profile.is_users_type(head));
    let structs = group
        .variation
        .holes
        .first()
        .filter(|hole| hole.kind == Kind::Types && hole.values.iter().all(is_users_struct));
    let first = match structs {
        None if clues.is_deep_in_a_package(group.typical()) => {
            "convert the data that it works on to one element type first"
        }
        Some(_) => "use one struct that keeps the kind in a field",
        None if varying.len() > 1 => "convert the arguments to one common type before the call",
        None => "convert the argument to one common type before the call",
    };
    let named = varying.iter().filter_map(|it| match &it.place {
        Argument::Positional(_, Some(name)) => Some(format!("`{name}`")),
        _ => None,
    });
    let names: Vec<String> = named.take(SHOWN).collect();
    match clues.is_users(group.method) && !names.is_empty() {
        true if is_mostly_its_own => format!("{first}, or mark {} with `@nospecialize`", names.join(", ")),
        true => format!("{first}; `@nospecialize` alone leaves the callees specializing"),
        false => first.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, TestSet};
    use crate::rules::testing::{add_ordinary_work, first, verdicts};

    /// Each pair of these many types is passed to `f`, from the line that `from` gives for it.
    fn pairs(module: &str, name: &str, types: u32, from: impl Fn(u32) -> u32) -> Sketch {
        let mut sketch = Sketch::new("f(a, b) = Set([(a, b)])\nf(x, y)");
        let kinds: Vec<_> = (0..types).map(|kind| sketch.core(&format!("Number{kind}"), &[])).collect();
        let method = sketch.method(module, name, 1);
        for (number, (&a, &b)) in (0..).zip(kinds.iter().flat_map(|a| kinds.iter().map(move |b| (a, b)))) {
            let (f, set) = (sketch.instance(method, &[a, b]), sketch.base_call("Set", &[a, b]));
            sketch.compile(&[("main", from(number))], &[(f, 5, 5), (set, 20, 20)]);
        }
        sketch
    }

    #[test]
    fn combinations_from_one_call_cost_their_callees_too() {
        assert_eq!(verdicts(pairs("Main", "f", 4, |_| 2)), ["argument-types at 2: 750 ms"]);
        let (finding, underlined) = first(pairs("Main", "f", 4, |_| 2));
        assert_eq!(underlined, "f(x, y)");
        assert!(finding.evidence.contains(&"2 arguments vary apart, with 4 × 4 types, in 16 combinations".to_owned()));
        assert!(finding.help.ends_with("`@nospecialize` alone leaves the callees specializing"));
    }

    #[test]
    fn a_known_function_gets_its_own_cure() {
        assert!(first(pairs("Base", "string", 4, |_| 2)).0.help.starts_with("wrap each value in `string("));
    }

    #[test]
    fn a_few_combinations_or_a_librarys_uses_on_many_lines_are_ordinary() {
        assert!(verdicts(pairs("Main", "f", 3, |_| 2)).is_empty());
        assert!(verdicts(pairs("Base", "string", 5, |number| 2 + number)).is_empty());
    }

    const LOOP: &str = "f(x) = Set(x)\nfor x in xs\n  f(x)\nend";

    /// Line 3 calls `f` with one type for each of these times, which its callee takes.
    fn variants(source: &str, times: &[u64], ordinary_ms: u64) -> Sketch {
        let mut sketch = Sketch::new(source);
        for (kind, &milliseconds) in times.iter().enumerate() {
            let number = sketch.core(&format!("Number{kind}"), &[]);
            let (f, set) = (sketch.call("f", 1, &[number]), sketch.base_call("Set", &[number]));
            sketch.compile(&[("main", 3)], &[(f, 1, 0), (set, milliseconds - 1, 0)]);
        }
        add_ordinary_work(&mut sketch, ordinary_ms);
        sketch
    }

    #[test]
    fn a_few_variants_count_without_the_costliest_if_each_is_costly_and_together_they_stand_out() {
        assert_eq!(verdicts(variants(LOOP, &[150, 700, 150, 150], 0)), ["argument-types at 3: 450 ms"]);
        assert!(verdicts(variants(LOOP, &[149, 700, 149, 149], 0)).is_empty());
        assert_eq!(verdicts(variants(LOOP, &[200, 700, 200, 200], 1100)), ["argument-types at 3: 600 ms"]);
        assert!(verdicts(variants(LOOP, &[200, 700, 200, 200], 1200)).is_empty());
    }

    #[test]
    fn a_few_variants_are_a_warning_only_in_a_loop_or_as_most_of_the_time() {
        let found =
            |call: &str, ordinary_ms| verdicts(variants(&format!("f(x) = Set(x)\n{call}"), &[200; 4], ordinary_ms));
        let (warning, note) = (["argument-types at 3: 600 ms"], ["note argument-types at 3: 600 ms"]);
        for repeated in
            ["while more()\n  f(x)\nend", "\n[f(x) for x in xs]", "\nmap(f, xs)", "foreach(xs) do x\n  f(x)\nend"]
        {
            assert_eq!(found(repeated, 500), warning, "{repeated}");
        }
        for once in ["\nf(x)", "open(path) do x\n  f(x)\nend"] {
            assert_eq!([found(once, 400), found(once, 500)], [warning, note], "{once}");
        }
        assert_eq!(verdicts(variants(LOOP, &[300; 3], 0)), note);
    }

    #[test]
    fn many_types_in_a_test_are_a_note() {
        let mut sketch = pairs("Main", "f", 4, |_| 2);
        sketch.add(Event::TestSet(TestSet { name: "all".into(), depth: 0, start: 0, end: 1 }));
        assert_eq!(verdicts(sketch), ["note argument-types at 2: 750 ms"]);
    }

    #[test]
    fn the_users_function_on_many_lines_is_a_cause_only_where_it_dominates() {
        let beside = |from: fn(u32) -> u32, ordinary_ms| {
            let mut sketch = pairs("Main", "f", 4, from);
            add_ordinary_work(&mut sketch, ordinary_ms);
            verdicts(sketch)
        };
        assert!(
            matches!(&beside(|number| 2 + number, 1400)[..], [only] if only.starts_with("argument-types") && only.ends_with(": 750 ms"))
        );
        assert!(beside(|number| 2 + number, 1500).is_empty());
        assert_eq!(beside(|_| 2, 1500), ["argument-types at 2: 750 ms"]);
    }

    #[test]
    fn a_package_may_meet_more_types_inside_than_the_users_call_does() {
        let met = |frames: &[(&str, u32)], types: u32| {
            let mut sketch = Sketch::new("describe(table)");
            let (statement, method) = (sketch.statement(1), sketch.method("Frames", "describe", 1));
            for kind in 0..types {
                let column = sketch.core(&format!("Number{kind}"), &[]);
                let instance = sketch.instance(method, &[column]);
                sketch.compile(frames, &[(instance, 50, 0)]);
            }
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([met(&[("main", 1)], 9), met(&[("main", 1)], 10)], [vec![], vec!["argument-types at 1: 450 ms"]]);
        assert_eq!([met(&[], 23), met(&[], 24)], [vec![], vec!["argument-types at 1: 1150 ms"]]);
    }

    #[test]
    fn what_a_package_dispatches_for_one_line_is_one_cause() {
        let from = |lines: [u32; 2]| {
            let mut sketch = Sketch::new("fit(x)\nscore(x)");
            for (name, line) in ["fit", "score"].into_iter().zip(lines) {
                for kind in 0..4 {
                    let (method, number) =
                        (sketch.method("Models", name, 1), sketch.core(&format!("Number{kind}"), &[]));
                    let instance = sketch.instance(method, &[number]);
                    sketch.compile(&[("main", line)], &[(instance, 100, 0)]);
                }
            }
            verdicts(sketch)
        };
        assert_eq!([from([1, 1]), from([1, 2])], [vec!["argument-types at 1: 600 ms"], vec![]]);
    }
}
