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
