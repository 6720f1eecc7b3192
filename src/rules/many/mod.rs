//! The rules for too many specializations. A `Family` goes in, and the first rule that fits its shape words it.

pub mod argument_types;
pub mod closure_specialization;
pub mod namedtuple_shape;
pub mod nested_types;
mod owner;
pub mod splat_arity;
pub mod tuple_recursion;
pub mod value_in_type;

use std::cmp::Reverse;

use super::context::{Context, Program};
use super::{Cure, Finding, Place, Rule, Severity};
use crate::analysis::accounts::repeated::{Family, Group, Shape};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::SEVERAL_VARIANTS;
use crate::analysis::variation::differences;
use crate::model::{Nanos, TypeId, TypeNameId, count};

const KIND: &str = "Too many specializations";

pub(super) fn finding(context: &Context, family: &Family) -> Finding {
    let (clues, origin) = (context.clues, family.origin());
    let named = [
        splat_arity::finding,
        tuple_recursion::finding,
        nested_types::finding,
        namedtuple_shape::finding,
        closure_specialization::finding,
        value_in_type::finding,
    ];
    let named = named.iter().find_map(|rule| rule(clues, family));
    let mut finding = named.unwrap_or_else(|| argument_types::finding(clues, family));
    owner::advise(context, family, &mut finding);
    // A few calls that are written out one by one are how a function is meant to be used, unless they are most of the time.
    let is_plain_use = || {
        let is_most = 2 * family.cost() >= clues.analysis.code_time() && !clues.is_deep_in_a_package(origin.typical());
        origin.instances.len() < SEVERAL_VARIANTS || !is_most && !clues.is_in_a_loop(origin.typical())
    };
    if family.is_few && is_plain_use() {
        finding.severity = Severity::Note;
    }
    if context.program == Program::Tests && (family.is_few || family.shape == Shape::Types) {
        finding.severity = Severity::Note;
        finding.take_cure("a test may cover these types on purpose; leave out those that add nothing", None);
    }
    finding
}

/// The cure that drops the varying parameters of the user's outermost struct in which a group's instances differ.
fn dropping_parameters(clues: &Clues, group: &Group) -> Option<Cure> {
    let profile = clues.profile;
    let paths = differences(profile, &group.variation.types).into_iter().map(|difference| difference.path);
    let of = paths.flatten().map(|(head, _)| head).find(|&head| profile.is_users_type(head))?;
    dropping_parameters_of(clues, of)
}

/// The cure that drops each parameter of this struct that has several values in the run.
fn dropping_parameters_of(clues: &Clues, of: TypeNameId) -> Option<Cure> {
    let profile = clues.profile;
    let is_made = |&id: &TypeId| profile.head(id) == Some(of) && profile.is_concrete(id);
    let made: Vec<TypeId> = (0..profile.types.len() as u32).map(TypeId).filter(is_made).collect();
    let first = profile.parameters(*made.first()?).iter().copied().enumerate();
    let varies = |&(position, value): &(usize, TypeId)| {
        made.iter().any(|&other| profile.parameters(other).get(position) != Some(&value))
    };
    Some(Cure::DropParameters { of, varying: first.filter(varies).collect() })
}

/// A group's function if that is the user's, and else the one that the user's code called on the way to it.
fn name_of(clues: &Clues, group: &Group) -> String {
    match clues.is_users(group.method) {
        true => clues.profile.function_name(group.method),
        false => clues.users_name_for(group.typical()),
    }
}

/// A finding about one group of a family, with the evidence and the lines downstream.
fn about(clues: &Clues, family: &Family, rule: &'static Rule, subject: &Group) -> Finding {
    let profile = clues.profile;
    let name = |group: &Group| profile.function_name(group.method);
    let describe =
        |group: &Group| format!("`{}` × {}: {}", name(group), group.instances.len(), group.variation.describe(profile));
    // A group that is only a callee of another adds nothing to the evidence.
    let is_called_directly = |group: &Group| {
        let caller = clues.analysis.cost(group.typical()).caller.and_then(|caller| profile[caller].method);
        !family.groups.iter().any(|(other, _)| Some(other.method) == caller)
            && clues.analysis.callers(group.typical()).nth(2).is_none()
    };
    let is_worth_showing = |(group, cost): &&(Group, Nanos)| {
        name(group) != name(subject)
            && !group.shares_a_splat(subject)
            && is_called_directly(group)
            && 20 * cost >= family.cost()
    };
    let mut others: Vec<_> = family.groups.iter().filter(is_worth_showing).collect();
    others.sort_by_key(|(_, cost)| Reverse(*cost));
    others.dedup_by_key(|(group, _)| name(group));
    others.truncate(2);
    let downstream = |(group, _): &&(Group, Nanos)| -> Option<Place> {
        let label = format!("`{}` is then compiled {} times", name_of(clues, group), group.instances.len());
        clues.call_of(group.typical(), label)
    };
    let mut evidence: Vec<_> =
        [subject].into_iter().chain(others.iter().map(|(group, _)| group)).map(describe).collect();
    evidence
        .push(format!("{} specializations beyond the first of each, with their callees", count(family.repeats.len())));
    let all = &subject.instances;
    Finding {
        related: others.iter().filter_map(downstream).collect(),
        evidence,
        samples: vec![all[0], subject.typical(), all[all.len() - 1]],
        ..Finding::new(rule, name_of(clues, subject))
    }
}
