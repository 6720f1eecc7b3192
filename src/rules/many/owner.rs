//! Turns advice about a type that the user cannot edit into a change to their own call.

use crate::analysis::accounts::repeated::{Family, Group, Shape};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::FEW_VARIANTS;
use crate::analysis::variation::{Difference, describe_values, differences};
use crate::model::{InstanceId, Nanos, TypeNameId};
use crate::rules::Finding;
use crate::rules::context::Context;
use crate::rules::knowledge::{KnownParameter, KnownType, Trouble};

pub(super) fn advise(context: &Context, family: &Family, finding: &mut Finding) {
    // A splat that can be rewritten, or the user's own recursion, is the cause whatever types it makes.
    let is_own = family.recursion().is_some_and(|group| context.clues.is_users(group.method));
    if is_own || finding.rule.name == super::splat_arity::RULE.name && finding.cure.is_some() {
        return;
    }
    let trouble = match family.shape {
        Shape::Arity(_) | Shape::Lengths | Shape::Recursion => Trouble::Count,
        Shape::Functions => Trouble::Functions,
        Shape::Keys => Trouble::Keys,
        Shape::Values => Trouble::Values,
        Shape::Types | Shape::Nesting(_) => Trouble::Types,
    };
    if let Shape::Nesting(head) = family.shape
        && let Some((cure, known)) =
            context.knowledge.of_type(context.clues.profile, head).find_map(|it| Some((it.nested.as_ref()?, it)))
    {
        return finding.take_cure(cure, known.source.as_deref());
    }
    let is_users_function = context.clues.is_scripts(family.origin().method);
    if !by_type(context, family, finding) && (is_users_function || !context.cure_by_call(finding, trouble)) {
        without_an_entry(context, family, finding);
    }
}

/// What differs between a group's instances, over all its arguments, as far as it could explain their number.
fn differences_of(clues: &Clues, group: &Group) -> Vec<Difference> {
    let variations = [&group.variation].into_iter().chain(&group.also);
    let mut found: Vec<Difference> = variations.flat_map(|it| differences(clues.profile, &it.types)).collect();
    found.sort_by_key(|difference| std::cmp::Reverse(difference.values.len()));
    let most = found.first().map_or(0, |first| first.values.len());
    found.retain(|difference| difference.values.len() >= FEW_VARIANTS.max(most / 2));
    found
}

fn by_type(context: &Context, family: &Family, finding: &mut Finding) -> bool {
    let (clues, profile, origin) = (context.clues, context.clues.profile, family.origin());
    let entry = |&(head, index): &(TypeNameId, usize)| {
        context.knowledge.of_type(profile, head).find_map(|known| {
            Some((head, known, known.varies.iter().find(|varies| varies.parameter.get() == index + 1)?))
        })
    };
    let in_group = |(group, _): &(Group, Nanos)| -> Option<(TypeNameId, &KnownType, &KnownParameter, Difference)> {
        differences_of(clues, group).into_iter().find_map(|difference| {
            let (head, known, parameter) = difference.path.iter().find_map(entry)?;
            let is_the_cause = std::ptr::eq(group, origin) || takes_part(clues, family, head);
            is_the_cause.then_some((head, known, parameter, difference))
        })
    };
    let Some((head, known, parameter, difference)) = family.groups.iter().find_map(in_group) else { return false };
    let called = known.called.clone().unwrap_or_else(|| format!("`{}`", &profile[profile[head].name]));
    let label = format!("each {} makes a new type", parameter.means);
    if !matches!(family.shape, Shape::Arity(_)) {
        let made = context.maker(&clues.script_lines_to(origin.typical()), &known.made_by);
        let place = made.map(|spot| spot.opening(&label)).or_else(|| script_call(clues, origin, &label));
        finding.place = place.or(finding.place.take());
        let subject = family.costliest(|group| clues.is_scripts(group.method)).unwrap_or(origin);
        finding.related.retain(|place| clues.code.is_script(place.location.file));
        let defined = clues.definition_of(subject.method, format!("compiled {} times", subject.instances.len()));
        finding.related.splice(0..0, defined.filter(|_| clues.is_scripts(subject.method)));
        finding.function = super::name_of(clues, subject);
        let times = subject.instances.len();
        finding.message =
            format!("`{}` is compiled {times} times, once for each {called} {}", finding.function, parameter.means);
    }
    finding.evidence.insert(
        0,
        format!("the {called} {} varies: {}", parameter.means, describe_values(profile, &difference.values)),
    );
    finding.take_cure(&parameter.cure, known.source.as_deref());
    finding.cure = known.rewrite();
    true
}

fn script_call(clues: &Clues, group: &Group, label: &str) -> Option<crate::rules::Place> {
    let call = clues.call_of(group.typical(), label).filter(|call| clues.code.is_script(call.location.file));
    call.or_else(|| Some(clues.code.header(*clues.script_lines_to(group.typical()).first()?, label)))
}

/// Whether a good part of the repeated work is on that type.
fn takes_part(clues: &Clues, family: &Family, head: TypeNameId) -> bool {
    let profile = clues.profile;
    let has_it =
        profile.fold_types(|of, parts| profile.head(of) == Some(head) || parts.fold(false, |any, part| any | part));
    let takes_it = |&&one: &&InstanceId| has_it[profile[one].signature.0 as usize];
    let cost: Nanos = family.repeats.iter().filter(takes_it).map(|&one| clues.analysis.cost(one).total).sum();
    3 * cost >= family.cost()
}

/// The advice for a package's type that `knowledge` lacks. The user cannot change the type, but can stop varying it.
fn without_an_entry(context: &Context, family: &Family, finding: &mut Finding) {
    let (clues, profile) = (context.clues, context.clues.profile);
    let found = differences_of(clues, family.origin());
    let holders = found.first().into_iter().flat_map(|difference| &difference.path);
    let Some(&(head, _)) = holders.rev().find(|&&(head, _)| context.is_foreign(head)) else { return };
    let (name, package) = (&profile[profile[head].name], profile.package_of_type(head));
    let cure = match family.shape {
        Shape::Values | Shape::Lengths | Shape::Keys => format!(
            "{package} keeps this in the type of a `{name}`, so give every `{name}` the same, or use a plain array or `Dict` where it varies"
        ),
        Shape::Functions => {
            "pass one struct that holds the function in an untyped field, or one closure that captures what differs"
                .to_owned()
        }
        _ => return,
    };
    finding.take_cure(&cure, None);
}

#[cfg(test)]
mod tests {
    use crate::analysis::Analysis;
    use crate::model::TypeId;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::calls;
    use crate::rules::{Finding, Settings, diagnose};

    const KNOWN: &str = r#"
        [[types]]
        package = "Meshes"
        names = ["Mesh"]
        made_by = ["mesh"]
        nested = "flatten it"
        varies = [{ parameter = 2, means = "size", cure = "fix the size" }]
        [[calls]]
        package = "Meshes"
        names = ["refine"]
        cures = { count = "count", functions = "functions", keys = "keys", types = "types", values = "values" }"#;
    const SOURCE: &str = "f(m) = 1\nhelper(n) = n\nrefine(f(x))";

    fn advised(sketch: Sketch) -> Finding {
        diagnose(&Analysis::new(&sketch.finish()), &Settings::parse(KNOWN).unwrap()).findings.remove(0)
    }

    fn numbered(sketch: &mut Sketch, module: &str, name: &str, numbers: &[i64]) -> TypeId {
        let parameters: Vec<_> = numbers.iter().map(|&number| sketch.int(number)).collect();
        sketch.data(module, name, &parameters)
    }

    /// Line 3 calls the package's `refine` with 12 types, for 100 ms each.
    fn refining(argument: impl Fn(&mut Sketch, i64) -> TypeId) -> Finding {
        let mut sketch = Sketch::new(SOURCE);
        for variant in 1..=12 {
            let (method, argument) = (sketch.method("Meshes", "refine", 1), argument(&mut sketch, variant));
            let refine = sketch.instance(method, &[argument]);
            sketch.compile(&[("main", 3)], &[(refine, 40, 60)]);
        }
        advised(sketch)
    }

    #[test]
    fn a_known_parameter_gives_the_words_and_without_its_maker_the_call_is_marked() {
        let found = advised(calls(SOURCE, 3, 12, |sketch, n| numbered(sketch, "Meshes", "Mesh", &[0, n])));
        assert_eq!(found.message, "`f` is compiled 12 times, once for each `Mesh` size");
        assert_eq!([&found.evidence[0], &found.help], ["the `Mesh` size varies: 1..12", "fix the size"]);
        let places = found.place.iter().chain(found.related.first()).map(|it| (it.location.line, it.label.as_str()));
        assert_eq!(places.collect::<Vec<_>>(), [(3, "each size makes a new type"), (1, "compiled 12 times")]);
    }

    #[test]
    fn a_known_parameter_must_have_three_values_and_half_as_many_as_the_widest() {
        let is_blamed = |variants: i64, sizes: i64| {
            let mesh = |sketch: &mut Sketch, n| numbered(sketch, "Meshes", "Mesh", &[n, n % sizes]);
            advised(calls(SOURCE, 3, variants, mesh)).help == "fix the size"
        };
        assert_eq!([is_blamed(12, 6), is_blamed(12, 5), is_blamed(6, 3), is_blamed(5, 2)], [true, false, true, false]);
    }

    #[test]
    fn a_known_type_further_down_is_the_cause_if_a_third_of_the_work_is_on_it() {
        let is_blamed = |own_ms: u64| {
            let mut sketch = Sketch::new(SOURCE);
            for size in 1..=12 {
                let [own, mesh] = [("Main", "Own"), ("Meshes", "Mesh")]
                    .map(|(module, name)| numbered(&mut sketch, module, name, &[0, size]));
                let held = sketch.core("Ref", &[mesh]);
                let (f, helper) = (sketch.call("f", 1, &[own]), sketch.call("helper", 2, &[held]));
                sketch.compile(&[("main", 3)], &[(f, own_ms, 0), (helper, 50, 0)]);
            }
            advised(sketch).help == "fix the size"
        };
        assert_eq!([100, 101].map(is_blamed), [true, false]);
    }

    #[test]
    fn a_known_type_that_holds_itself_has_its_own_cure() {
        let nested = |sketch: &mut Sketch, depth| {
            let leaf = sketch.int(0);
            (0..depth).fold(leaf, |inner, _| sketch.data("Meshes", "Mesh", &[inner]))
        };
        assert_eq!(advised(calls(SOURCE, 3, 12, nested)).help, "flatten it");
    }

    #[test]
    fn a_known_call_has_a_cure_for_each_shape_unless_the_function_is_the_scripts() {
        let value = |sketch: &mut Sketch, n| numbered(sketch, "Meshes", "Grid", &[n]);
        assert_eq!(refining(value).help, "values");
        assert_eq!(refining(|sketch, n| numbered(sketch, "Core", "Tuple", &vec![0; n as usize])).help, "count");
        assert_eq!(refining(|sketch, n| sketch.user_type(&format!("#{n}#0"), &[])).help, "functions");
        assert_eq!(refining(|sketch, n| sketch.user_type(&format!("T{n}"), &[])).help, "types");
        let record = |sketch: &mut Sketch, n| {
            let field = sketch.core("Int64", &[]);
            sketch.named_tuple(&[&format!("k{n}")], field)
        };
        assert_eq!(refining(record).help, "keys");
        assert!(advised(calls(SOURCE, 3, 12, value)).help.starts_with("Meshes keeps this in the type of a `Grid`"));
    }

    #[test]
    fn without_an_entry_the_innermost_type_of_a_package_is_named() {
        let help = |module: &str, part: fn(&mut Sketch, i64) -> TypeId| {
            let argument = |sketch: &mut Sketch, n| {
                let part = part(sketch, n);
                let inner = sketch.data(module, "Inner", &[part]);
                sketch.data("Boxes", "Outer", &[inner])
            };
            advised(calls(SOURCE, 3, 12, argument)).help
        };
        assert!(help("Cells", Sketch::int).starts_with("Cells keeps this in the type of a `Inner`"));
        assert!(help("Base", Sketch::int).starts_with("Boxes keeps this in the type of a `Outer`"));
        let closures = help("Cells", |sketch, n| sketch.user_type(&format!("#{n}#0"), &[]));
        assert!(closures.starts_with("pass one struct that holds the function"), "{closures}");
        let types = help("Cells", |sketch, n| sketch.user_type(&format!("T{n}"), &[]));
        assert!(!types.contains("Cells") && types != closures, "{types}");
    }
}
