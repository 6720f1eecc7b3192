use std::cmp::Reverse;

use crate::analysis::accounts::discarded::{Culprit, Invalidations, is_piracy};
use crate::analysis::clues::Clues;
use crate::analysis::recompilation::Recompilation;
use crate::model::*;
use crate::rules::context::{Context, Program};
use crate::rules::{Cure, Finding, Place, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "invalidation",
    kind: super::KIND,
    summary: "A new method throws away compiled code that is then needed again",
    explanation: "\
When a new method could apply to a call that was already compiled, Julia discards that code and the code of all its \
callers. The cost is the time that this run spent compiling them again. The worst cases are type piracy: a method \
of someone else's function that accepts none of your own types, which can discard much of Base.

Restrict the method to your own types, or give the function a name of your own. Define methods, and load packages, \
before the code that they bear on first runs. `jlat invalidations` shows the trees.

Packages also invalidate each other's cached code, in whatever order they load. No edit of yours prevents that, so it \
is a note. A cache that is built with all of them loaded repairs it: `jlat cache` for a script, and PrecompileTools' \
`@recompile_invalidations` around the `using` lines of a package.",
    bad: "Base.iszero(x::Union{Money, Real}) = abs(x) < 1e-9",
    better: "Base.iszero(x::Money) = abs(x) < 1e-9",
};

const SHOWN: usize = 4;

pub(in crate::rules) fn finding(context: &Context, found: &Invalidations) -> Option<Finding> {
    let first = found.causes.first()?;
    let sum = |size: fn(&Recompilation) -> usize| count(found.causes.iter().map(size).sum());
    let counts = format!(
        "{} specializations were invalidated, and {} compiled again",
        sum(|it| it.victims),
        sum(|it| it.recompiled.len())
    );
    let mut finding = match found.culprit {
        Culprit::User => by_the_user(context.clues, found, first),
        Culprit::Packages => by_packages(context, found),
    };
    finding.evidence.push(counts);
    finding.samples = first.recompiled.iter().take(3).map(|&(victim, _)| victim).collect();
    Some(finding)
}

fn statement_before(clues: &Clues, cause: &Recompilation, label: &str) -> Option<Place> {
    let node = clues.last_before(cause.invalidations.first()?.at, |step| matches!(step, Activity::Statement(_)))?;
    Some(clues.code.header(node.line?, label))
}

fn by_the_user(clues: &Clues, found: &Invalidations, first: &Recompilation) -> Finding {
    let profile = clues.profile;
    let name = first.method().map_or(TOP_LEVEL.to_owned(), |method| profile.function_name(method));
    let defined = |cause: &Recompilation, label: &str| match cause.cause {
        Cause::Removed(_) if cause.replacement.is_none() => None,
        _ => clues.definition_of(cause.method()?, label),
    };
    let pirates = first.method().is_some_and(|method| is_piracy(profile, method));
    let label = if pirates { "type piracy: it applies to types that are not yours" } else { "this method" };
    let without_it = match first.method().and_then(|method| supertype_of(clues, method)) {
        Some((own, general)) => format!("remove this method and give its job to a function of your own, or do not make `{own}` a subtype of `{general}`"),
        None => "remove this method and give its job to a function of your own, or compile its victims once with `jlat cache`".to_owned(),
    };
    let (place, what, help) = match (defined(first, label), first.cause) {
        (Some(place), _) => {
            let help = match (pirates, found.was_compiled_here) {
                (true, _) => "restrict the method to your own types, or give the function another name",
                (false, true) => "define it before its callers first run",
                // The victims were compiled before the script began, so no order of the script's can spare them.
                (false, false) => &without_it,
            };
            (Some(place), format!("this method of `{name}`"), help)
        }
        (None, Cause::Binding(name)) => (
            statement_before(clues, first, "the binding changes here"),
            format!(
                "a new definition of {}",
                name.map_or("a global".to_owned(), |name| format!("`{}`", &profile[name]))
            ),
            "define it once, before the code that uses it runs; keep a value that changes in a `Ref`",
        ),
        (None, _) => (
            statement_before(clues, first, "the method is removed here"),
            format!("removing a method of `{name}`"),
            "keep the method, or remove it before its callers first run",
        ),
    };
    let others = found.causes[1..].iter().filter_map(|cause| defined(cause, "this invalidates it too"));
    Finding {
        place,
        related: others.take(SHOWN).collect(),
        message: format!("{what} invalidates code that is compiled again"),
        help: help.to_owned(),
        cure: first.method().filter(|_| pirates).map(Cure::Restrict),
        ..Finding::new(&RULE, name)
    }
}

/// A struct of the user's that a method takes, and the abstract type through which compiled code could meet it.
fn supertype_of(clues: &Clues, method: MethodId) -> Option<(String, String)> {
    let profile = clues.profile;
    let heads = profile.parameters(profile[method].signature).iter().filter_map(|&of| profile.head(of));
    heads.filter(|&head| profile.is_users_type(head)).find_map(|head| {
        let name = &profile[profile[head].name];
        let header = clues.code.declaration(name)?.node.first_child()?.to_string();
        Some((
            name.to_owned(),
            header.rsplit_once('}').map_or(&*header, |(_, rest)| rest).split_once("<:")?.1.trim().to_owned(),
        ))
    })
}

fn by_packages(context: &Context, found: &Invalidations) -> Finding {
    let (clues, profile) = (context.clues, context.clues.profile);
    // Each package with its costliest cause, and the time that all its causes took.
    let mut packages: Vec<(Option<&str>, &Recompilation, Nanos)> = Vec::new();
    for cause in &found.causes {
        let package = cause.method().map(|method| profile.package_of(method));
        match packages.iter_mut().find(|(known, ..)| *known == package) {
            Some((.., paid)) => *paid += cause.paid,
            None => packages.push((package, cause, cause.paid)),
        }
    }
    packages.sort_by_key(|&(package, _, paid)| (package.is_none(), Reverse(paid)));
    let whole: Nanos = packages.iter().map(|&(.., paid)| paid).sum();
    packages.truncate(SHOWN);
    packages.retain(|&(.., paid)| 20 * paid >= whole);
    let describe = |&(package, cause, paid): &(Option<&str>, &Recompilation, Nanos)| {
        let share = 100 * paid / whole.max(1);
        match package.zip(cause.method()) {
            Some((package, method)) => {
                let (name, at) = (profile.function_name(method), profile.brief_location(profile[method].location));
                format!("{package} causes {share}% of it, above all by a method of `{name}` at {at}")
            }
            None => format!("for {share}% of it, Julia's log names no method"),
        }
    };
    let import = |&(package, cause, _): &(Option<&str>, &Recompilation, Nanos)| {
        let loads_it = |step: Activity| match step {
            Activity::Import { package: loaded } | Activity::LoadImage { package: loaded } => {
                Some(&profile[loaded]) == package
            }
            _ => false,
        };
        let first = profile.nodes.iter().find(|node| loads_it(node.activity));
        let is_import = |step: Activity| matches!(step, Activity::Import { .. });
        let node = first.or_else(|| clues.last_before(cause.invalidations.first()?.at, is_import))?;
        Some(clues.code.header(node.line?, format!("this loads {}", package.unwrap_or("the cause"))))
    };
    let mut places = packages.iter().filter_map(import);
    let (worst, function) = match packages.first() {
        Some(&(Some(package), cause, _)) => (package, cause.method().map(|method| profile.function_name(method))),
        _ => ("a package", None),
    };
    let in_a_package = "put the `using` lines of your package inside PrecompileTools' `@recompile_invalidations`";
    let (severity, whose, help) = match context.program {
        _ if found.was_compiled_here => (
            Severity::Warning,
            "code that this run had compiled",
            format!("load {worst} at the top, before that code first runs"),
        ),
        Program::Script => (
            Severity::Note,
            "cached code",
            "`jlat cache` compiles that code once with all the packages loaded, and `jlat run` then reuses it"
                .to_owned(),
        ),
        _ => (Severity::Note, "cached code", in_a_package.to_owned()),
    };
    Finding {
        severity,
        place: places.next(),
        related: places.collect(),
        message: format!("loading {worst} invalidates {whose}, which is compiled again"),
        evidence: packages.iter().map(describe).collect(),
        help,
        ..Finding::new(&RULE, function.unwrap_or(TOP_LEVEL.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{first, verdicts};

    /// A method of `Base.iszero` for a union of these types invalidates `show`, which may then be needed.
    fn extended(module: &str, accepts: &[(&str, &str)], is_needed: bool) -> Sketch {
        let mut sketch = Sketch::new("using Units\nBase.iszero(x) = true");
        let (show, callee) = (sketch.base_call("show", &[]), sketch.data("Base", "#iszero", &[]));
        let members = accepts.iter().map(|(module, name)| sketch.data(module, name, &[])).collect();
        let argument = sketch.add_type(Type::Union(members));
        let (signature, package) = (sketch.tuple(&[callee, argument]), sketch.name("Units"));
        let method = sketch.method(module, "iszero", 2);
        sketch.edit(method).signature = signature;
        let statement = sketch.statement(1);
        sketch.span(Activity::Import { package }, 1);
        sketch.end(statement);
        let cause = Cause::Inserted(method);
        sketch.add(Event::Invalidation(Invalidation {
            at: sketch.now,
            cause,
            on_load: false,
            victims: vec![(show, 0)],
        }));
        if is_needed {
            sketch.compile(&[], &[(show, 400, 500)]);
        }
        sketch
    }

    #[test]
    fn piracy_is_named_when_any_member_of_a_union_is_foreign() {
        let (money, real) = (("Main", "Money"), ("Core", "Real"));
        assert_eq!(verdicts(extended("Main", &[money, real], true)), ["invalidation at 2: 900 ms"]);
        let label = |accepts: &[(&str, &str)]| first(extended("Main", accepts, true)).0.place.unwrap().label;
        assert!(label(&[money, real]).contains("piracy") && !label(&[money]).contains("piracy"));
    }

    #[test]
    fn a_package_is_blamed_at_its_import_and_the_cure_for_cached_code_is_a_cache() {
        assert_eq!(verdicts(extended("Units", &[("Core", "Real")], true)), ["note invalidation at 1: 900 ms"]);
        assert!(first(extended("Units", &[("Units", "Metre")], true)).0.help.starts_with("`jlat cache`"));
    }

    #[test]
    fn only_a_package_that_comes_after_the_code_it_invalidates_is_told_to_load_earlier() {
        let mut sketch = Sketch::new("report()\nusing Units\nreport()");
        let (report, package) = (sketch.call("report", 9, &[]), sketch.name("Units"));
        sketch.compile(&[("main", 1)], &[(report, 400, 500)]);
        let statement = sketch.statement(2);
        sketch.span(Activity::Import { package }, 1);
        sketch.end(statement);
        let (cause, victims) = (Cause::Inserted(sketch.method("Units", "iszero", 2)), vec![(report, 0)]);
        sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
        sketch.compile(&[("main", 3)], &[(report, 400, 500)]);
        let (finding, underlined) = first(sketch);
        assert_eq!((finding.severity, underlined.as_str()), (Severity::Warning, "using Units"));
        assert!(finding.help.starts_with("load Units at the top"));
    }

    #[test]
    fn methods_that_invalidate_the_same_code_in_turn_are_one_finding() {
        let mut sketch = Sketch::new("fee(::A) = 1\nfee(::B) = 2\nfee(::C) = 3");
        let report = sketch.call("report", 9, &[]);
        for line in 1..=3 {
            let (cause, victims) = (Cause::Inserted(sketch.method("Main", "fee", line)), vec![(report, 0)]);
            sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
            sketch.compile(&[], &[(report, 100, 100 * u64::from(line))]);
        }
        assert_eq!(verdicts(sketch), ["invalidation at 3: 900 ms"]);
    }

    #[test]
    fn a_removed_method_is_blamed_on_its_replacement_or_else_on_the_statement() {
        let removed = |is_replaced: bool| {
            let mut sketch = Sketch::new("\nBase.isspace(c::Char) = false\nremove()");
            // The worker meets the new method first, and Base's only in the log.
            let (new, old) = (sketch.method("Main", "isspace", 2), sketch.method("Base", "isspace", 1));
            sketch.edit(old).signature = sketch.edit(new).signature;
            let (show, statement) = (sketch.base_call("show", &[]), sketch.statement(3));
            if is_replaced {
                sketch.add(Event::Defined { place: Default::default(), method: new });
            }
            sketch.pass(1);
            sketch.end(statement);
            let (cause, victims) = (Cause::Removed(old), vec![(show, 0)]);
            sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
            sketch.compile(&[], &[(show, 400, 500)]);
            verdicts(sketch)
        };
        assert_eq!([removed(true), removed(false)], [["invalidation at 2: 900 ms"], ["invalidation at 3: 900 ms"]]);
    }

    #[test]
    fn invalidated_code_that_is_not_needed_again_costs_nothing() {
        assert!(verdicts(extended("Main", &[("Core", "Real")], false)).is_empty());
    }

    #[test]
    fn a_changed_binding_is_the_users_only_outside_loading() {
        let changed = |cause: Cause, on_load: bool, is_imported_last: bool| {
            let mut sketch = Sketch::new("using Units\nconst RATE = 2");
            let (show, package) = (sketch.base_call("show", &[]), sketch.name("Units"));
            let statement = sketch.statement(1);
            sketch.pass(1);
            sketch.span(Activity::Import { package }, 1);
            sketch.end(statement);
            if !is_imported_last {
                let line = sketch.line(2);
                sketch.span(Activity::Statement(line), 1);
            }
            sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load, victims: vec![(show, 0)] }));
            let later = sketch.statement(3);
            sketch.compile(&[], &[(show, 900, 0)]);
            sketch.end(later);
            verdicts(sketch)
        };
        let binding = Cause::Binding(None);
        assert_eq!(changed(binding, false, false), ["invalidation at 2: 900 ms"]);
        let others =
            [changed(binding, true, false), changed(binding, false, true), changed(Cause::Unknown, false, false)];
        assert_eq!(others, [["note invalidation at 1: 900 ms"]; 3]);
    }

    /// On lines 1 and 2, a method of each module invalidates cached code of its own, for 900 and then 500 ms.
    fn two_causes(modules: [&str; 2]) -> Sketch {
        let mut sketch = Sketch::new("first()\nsecond()");
        for (module, (line, milliseconds)) in modules.into_iter().zip([(1, 900), (2, 500)]) {
            let (statement, package) = (sketch.statement(line), sketch.name(module));
            sketch.span(Activity::Import { package }, 1);
            sketch.end(statement);
            let victim = sketch.base_call(&format!("show{line}"), &[]);
            let (cause, victims) = (Cause::Inserted(sketch.method(module, "iszero", line)), vec![(victim, 0)]);
            sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
            sketch.compile(&[], &[(victim, milliseconds, 0)]);
        }
        sketch
    }

    #[test]
    fn the_users_methods_with_different_victims_stay_apart_and_all_packages_are_one_finding() {
        assert_eq!(verdicts(two_causes(["Main", "Main"])), ["invalidation at 1: 900 ms", "invalidation at 2: 500 ms"]);
        assert_eq!(
            verdicts(two_causes(["Main", "Units"])),
            ["invalidation at 1: 900 ms", "note invalidation at 2: 500 ms"]
        );
        assert_eq!(verdicts(two_causes(["Dates", "Units"])), ["note invalidation at 1: 1400 ms"]);
        let evidence = first(two_causes(["Dates", "Units"])).0.evidence;
        assert!(evidence[0].starts_with("Dates causes 64% of it") && evidence[1].starts_with("Units causes 35% of it"));
        assert!(first(two_causes(["Units", "Units"])).0.evidence[0].starts_with("Units causes 100% of it"));
    }

    #[test]
    fn a_type_variable_is_ones_own_if_its_bound_is() {
        let pirates = |module: &str| {
            let mut sketch = Sketch::new("");
            let (name, lower, upper) =
                (sketch.name("T"), sketch.add_type(Type::Union(Vec::new())), sketch.data(module, "Money", &[]));
            let (callee, variable) =
                (sketch.data("Base", "#iszero", &[]), sketch.add_type(Type::Var { name, lower, upper }));
            let (signature, method) = (sketch.tuple(&[callee, variable]), sketch.method("Main", "iszero", 1));
            sketch.edit(method).signature = signature;
            is_piracy(&sketch.finish(), method)
        };
        assert!(pirates("Units") && !pirates("Main"));
    }
}
