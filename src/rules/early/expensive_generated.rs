use crate::analysis::accounts::oversized::{Body, Excess};
use crate::analysis::clues::{Clues, Place};
use crate::analysis::thresholds::UNROLLED_PARAMETER;
use crate::model::{Activity, InstanceId, Location, Owner, Profile, Type, count};
use crate::rules::large::{sizes, subject_name};
use crate::rules::{Finding, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "expensive-generated",
    kind: super::KIND,
    summary: "A `@generated` function is slow to generate, or returns a huge body",
    explanation: "\
A generator runs during inference, for each new set of argument types, and what it returns is then lowered and \
compiled. Unrolling that is harmless for small sizes grows with their square, their cube or their factorial.

Write an ordinary function that loops at run time, or unroll only below a small size. Compute tables in a function, \
not in the generator.

A package's generator gets its work from the sizes in your values' types, or from the code that you give to one of its \
macros. With neither, no edit of yours is known to help, and the finding is a note.",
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
    let (place, mut related) = clues.blame(body.instance, "generated for each set of argument types");
    related.extend(clues.call_of(body.instance, "called here"));
    let signatures = (body.specializations > 1).then(|| format!("generated for {} signatures", body.specializations));
    let finding = Finding {
        place,
        related,
        message,
        evidence: sizes(clues.profile, body.instance, body.statements).into_iter().chain(signatures).collect(),
        samples: vec![body.instance],
        help: help.to_owned(),
        ..Finding::new(&RULE, name)
    };
    if clues.is_users(body.method) { finding } else { for_a_caller(clues, body.instance, finding) }
}

/// Gives the advice for a user who only calls the generator, by what they hand to it.
fn for_a_caller(clues: &Clues, instance: InstanceId, finding: Finding) -> Finding {
    let profile = clues.profile;
    let outside = clues.analysis.callers(instance).take_while(|&caller| profile.owner(caller) != Owner::User);
    let called = outside.last().unwrap_or(instance);
    let line = finding.place.as_ref().map(|place| place.location);
    if let Some((name, place)) = line.and_then(|line| macro_that_calls(clues, called, line)) {
        let help = format!(
            "leave out `{name}` unless this code runs long enough to win that time back; or pay for it once with `jlat cache`"
        );
        // The other related place is the call that the macro wrote.
        let related = finding.related.into_iter().filter(|place| !profile.is_user_line(place.location)).collect();
        return Finding { place: Some(place), related, help, ..finding };
    }
    if is_given_a_size(profile, [instance, called]) {
        let help = "its code grows with the sizes in the arguments' types, so pass smaller values or plain arrays";
        return Finding { help: help.to_owned(), ..finding };
    }
    let help = "no size in the arguments' types explains it, so pay for it once with `jlat cache`";
    Finding { severity: Severity::Note, help: help.to_owned(), ..finding }
}

/// The macro that wrote a call into the code around a line. The source does not name the callee there, and the macro
/// is of the callee's package. Which of several calls it was is not known, so their function is marked.
fn macro_that_calls(clues: &Clues, called: InstanceId, line: Location) -> Option<(String, Place)> {
    let profile = clues.profile;
    // Syntax such as `a[i]` calls a function without naming it too, but that function is Base's.
    let package = Some(profile.package_of_type(profile.method_of(called)?.function));
    let package = package.filter(|package| !["Base", "Core"].contains(package))?;
    let callee = profile.instance_name(called);
    let scope = clues.code.scope(line).filter(|scope| scope.find(|node| node.text() == callee.as_str()).is_none())?;
    let mut calls = profile.nodes.iter().filter_map(|node| match node.activity {
        Activity::Macro { method, call: Some(call) } if scope.holds(call) && profile.package_of(method) == package => {
            Some((method, call))
        }
        _ => None,
    });
    let (method, call) = calls.next()?;
    let name = profile.function_name(method);
    let label = format!("`{name}` has its code generated");
    let place = clues.code.header(if calls.all(|(_, other)| other == call) { call } else { line }, label);
    Some((name, place))
}

/// Whether an argument's type holds a number, or a count of parameters, that code could be unrolled over.
fn is_given_a_size(profile: &Profile, instances: [InstanceId; 2]) -> bool {
    let is_large = |count: usize| count as i64 >= UNROLLED_PARAMETER;
    let is_sized = profile.fold_types(|of, parts| {
        let own = match profile[of] {
            Type::Int(size) => size >= UNROLLED_PARAMETER,
            _ => profile.is_core(of, "Tuple") && is_large(profile.parameters(of).len()),
        };
        parts.fold(own, |any, part| any | part)
    });
    instances.into_iter().any(|instance| {
        let is_vararg = profile.method_of(instance).is_some_and(|method| method.vararg);
        let arguments = profile.arguments(instance);
        is_vararg && is_large(arguments.len()) || arguments.iter().any(|of| is_sized[of.0 as usize])
    })
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, MILLISECOND, Probe};
    use crate::rules::testing::{first, verdicts};

    fn generated(module: &str, generator_ms: u64, statements: u32, compile_ms: u64) -> Sketch {
        let mut sketch = Sketch::new("@generated f(x) = body(x)\nf(1)");
        let (statement, method) = (sketch.statement(2), sketch.method(module, "f", 1));
        sketch.edit(method).generated = true;
        let size = sketch.int(4);
        let sized = sketch.data("Grids", "Grid", &[size]);
        let f = sketch.instance(method, &[sized]);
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

    /// `total` leads to the generator `kernel` of Loops, on an `Array{size}`. `@fast` of `home` is on these lines.
    fn kernel(source: &str, home: &str, macro_lines: &[u32], size: i64) -> Sketch {
        let mut sketch = Sketch::new(source);
        let (fast, total) = (sketch.method(home, "@fast", 90), sketch.method("Main", "total", 1));
        for &line in macro_lines {
            let call = Some(sketch.line(line));
            sketch.span(Activity::Macro { method: fast, call }, 1);
        }
        sketch.add(Event::Defined { place: sketch.place, method: total });
        let (method, size) = (sketch.method("Loops", "kernel", 91), sketch.int(size));
        sketch.edit(method).generated = true;
        let array = sketch.core("Array", &[size]);
        let (total, kernel) = (sketch.instance(total, &[array]), sketch.instance(method, &[array]));
        sketch.compile(&[("main", 9)], &[(total, 1, 0), (kernel, 700, 0)]);
        let span = sketch.begin(Activity::Generate(kernel), None);
        sketch.pass(50);
        sketch.end_sized(span, Some(9000));
        sketch
    }

    const WITH_MACROS: &str = "function total(a)\n  s = 0\n  @fast for x in a end\n  @fast g(a)\nend";

    #[test]
    fn a_call_that_a_packages_macro_wrote_is_put_down_to_that_macro() {
        let (finding, marked) = first(kernel(WITH_MACROS, "Loops", &[3], 4));
        assert_eq!((marked.as_str(), finding.cost), ("@fast for x in a end", 751 * MILLISECOND));
        assert!(finding.help.starts_with("leave out `@fast` unless"), "{}", finding.help);
        assert_eq!(first(kernel(WITH_MACROS, "Loops", &[3, 4], 4)).1, "total(a)");
    }

    #[test]
    fn a_macro_of_another_package_or_beside_a_written_call_is_not_blamed() {
        let written = WITH_MACROS.replace("s = 0", "kernel(a)");
        for sketch in [kernel(WITH_MACROS, "Timers", &[3], 4), kernel(&written, "Loops", &[3], 4)] {
            assert!(first(sketch).0.help.ends_with("pass smaller values or plain arrays"));
        }
    }

    #[test]
    fn without_a_size_or_a_macro_a_packages_generator_is_a_note() {
        let with_size = |size| verdicts(kernel(WITH_MACROS, "Loops", &[], size));
        assert_eq!(with_size(4), ["expensive-generated at 1: 751 ms"]);
        assert_eq!(with_size(3), ["note expensive-generated at 1: 751 ms"]);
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
