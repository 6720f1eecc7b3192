use crate::analysis::recompilation::Recompilation;
use crate::model::*;
use crate::rules::clues::SHORTLIST;
use crate::rules::{Clues, Finding, Place, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "invalidation",
    kind: super::KIND,
    summary: "A new method throws away compiled code that is then needed again",
    explanation: "\
When a new method could apply to a call that was already compiled, Julia discards that code and the code of all its \
callers. The cost is the time that this run spent compiling them again. The worst cases are type piracy: a method \
of someone else's function that accepts none of your own types, which can discard much of Base.

Restrict the method to your own types, or give the function a name of your own. Define methods before the code \
that uses them first runs. `jlat invalidations` shows the trees. A method in an installed package is only a note, \
unless it is piracy.",
    bad: "Base.iszero(x::Union{Money, Real}) = abs(x) < 1e-9",
    better: "Base.iszero(x::Money) = abs(x) < 1e-9",
};

/// How far into an argument's parameters an own type is looked for.
const MAX_DEPTH: usize = 4;
const MAX_RELATED: usize = 6;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let costly =
        clues.recompilations().iter().take(SHORTLIST).take_while(|cause| 10 * cause.paid >= clues.floor.max(1));
    // Methods that take turns to invalidate the same code have one cure: to be defined before it runs.
    let mut findings: Vec<(&Recompilation, Finding)> = Vec::new();
    for cause in costly {
        let Some(mut next) = finding(clues, cause) else { continue };
        let hit_the_same = |(earlier, first): &&mut (&Recompilation, Finding)| {
            let costliest = cause.recompiled.first().map(|&(victim, _)| victim);
            first.help == next.help && earlier.recompiled.iter().any(|&(victim, _)| Some(victim) == costliest)
        };
        match findings.iter_mut().find(hit_the_same) {
            Some((_, first)) => {
                first.nodes.append(&mut next.nodes);
                let again = next.place.map(|place| Place { label: "this invalidates it too".into(), ..place });
                first.related.extend(again.filter(|_| first.related.len() < MAX_RELATED));
            }
            None => findings.push((cause, next)),
        }
    }
    findings.into_iter().map(|(_, finding)| finding).collect()
}

fn finding(clues: &Clues, found: &Recompilation) -> Option<Finding> {
    let profile = clues.profile;
    let when = found.invalidations.first()?.at;
    let victims = count(found.victims);
    let mut finding = Finding {
        evidence: vec![format!(
            "{victims} specializations were invalidated, and {} compiled again",
            count(found.recompiled.len())
        )],
        samples: found.recompiled.iter().take(3).map(|&(victim, _)| victim).collect(),
        ..Finding::new(&RULE, TOP_LEVEL.to_owned(), found.nodes.clone())
    };
    let statement = |label: &str| {
        let line = last_before(profile, when, |node| matches!(node.activity, Activity::Statement(_)));
        line.map(|line| clues.code.header(line, label))
    };
    let method = match found.cause {
        Cause::Inserted(method) => method,
        Cause::Removed(_) if let Some(replacement) = found.replacement => replacement,
        Cause::Removed(method) => {
            finding.function = profile.function_name(method);
            finding.place = statement("the method is removed here");
            finding.message =
                format!("removing a method of `{}` invalidates code that is compiled again", finding.function);
            finding.help = "keep the method, or remove it before its callers first run".into();
            return Some(finding);
        }
        Cause::Binding(name) => {
            let what = name.map_or("a global".to_owned(), |name| format!("`{}`", &profile[name]));
            finding.place = statement("the binding changes here");
            finding.message = format!("a new definition of {what} invalidates code that is compiled again");
            finding.help =
                "define it once, before the code that uses it runs; keep a value that changes in a `Ref`".into();
            return Some(finding);
        }
        Cause::Unknown => return None,
    };
    let (name, pirates) = (profile.function_name(method), is_piracy(profile, method));
    let label = if pirates { "type piracy: it applies to types that are not yours" } else { "this method" };
    finding.place = clues.definition_of(method, label);
    if finding.place.is_some() {
        finding.message = format!("this method of `{name}` invalidates code that is compiled again");
        finding.help = if pirates {
            "restrict the method to your own types, or give the function another name"
        } else {
            "define it before its callers first run, and as narrowly as you can"
        }
        .to_owned();
    } else {
        let package = profile.package_of(method);
        let import = last_before(profile, when, |node| matches!(node.activity, Activity::Import { .. }));
        finding.place = import.map(|line| clues.code.header(line, format!("this loads {package}")));
        finding.related = vec![Place::line(profile[method].location, if pirates { "type piracy" } else { label })];
        finding.message = format!("a method of `{name}` in {package} invalidates code that is compiled again");
        finding.help = format!("load {package} before other work, or ask its authors to narrow the method");
        let is_standard = profile[profile[method].location.file].contains("/stdlib/");
        if !pirates || is_standard {
            finding.severity = Severity::Note;
        }
    }
    Some(Finding { function: name, ..finding })
}

fn last_before(profile: &Profile, time: Nanos, wanted: impl Fn(&Node) -> bool) -> Option<Location> {
    let earlier = profile.nodes.iter().filter(|node| node.start < time && wanted(node) && node.line.is_some());
    earlier.max_by_key(|node| node.start)?.line
}

/// Whether it can be called with neither a function nor a type that its own package defines.
fn is_piracy(profile: &Profile, method: MethodId) -> bool {
    let package = profile.package_of(method);
    !profile.parameters(profile[method].signature).iter().any(|&of| is_own(profile, package, of, MAX_DEPTH))
}

fn is_own(profile: &Profile, package: &str, of: TypeId, depth: usize) -> bool {
    let within = |&part: &TypeId| depth > 0 && is_own(profile, package, part, depth - 1);
    match &profile[profile.body_of(of)] {
        Type::Data { name, parameters, .. } => {
            profile[profile[*name].module].split('.').next() == Some(package) || parameters.iter().take(8).any(within)
        }
        Type::Union(members) => members.iter().take(8).all(within),
        Type::Var { upper, .. } => within(upper),
        _ => false,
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
        sketch.add(Record::Invalidation(Invalidation {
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
    fn a_package_is_blamed_at_its_import_and_warned_about_only_for_piracy() {
        assert_eq!(verdicts(extended("Units", &[("Core", "Real")], true)), ["invalidation at 1: 900 ms"]);
        assert_eq!(verdicts(extended("Units", &[("Units", "Metre")], true)), ["note invalidation at 1: 900 ms"]);
    }

    #[test]
    fn methods_that_invalidate_the_same_code_in_turn_are_one_finding() {
        let mut sketch = Sketch::new("fee(::A) = 1\nfee(::B) = 2\nfee(::C) = 3");
        let report = sketch.call("report", 9, &[]);
        for line in 1..=3 {
            let (cause, victims) = (Cause::Inserted(sketch.method("Main", "fee", line)), vec![(report, 0)]);
            sketch.add(Record::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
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
                sketch.add(Record::Defined { place: Default::default(), method: new });
            }
            sketch.pass(1);
            sketch.end(statement);
            let (cause, victims) = (Cause::Removed(old), vec![(show, 0)]);
            sketch.add(Record::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
            sketch.compile(&[], &[(show, 400, 500)]);
            verdicts(sketch)
        };
        assert_eq!([removed(true), removed(false)], [["invalidation at 2: 900 ms"], ["invalidation at 3: 900 ms"]]);
    }

    #[test]
    fn invalidated_code_that_is_not_needed_again_costs_nothing() {
        assert!(verdicts(extended("Main", &[("Core", "Real")], false)).is_empty());
    }
}
