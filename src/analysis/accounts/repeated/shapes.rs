//! Says what kind of difference makes a method's instances so many.

use super::splats::Splat;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{FEW_VARIANTS, LONG_RECURSION, MANY_COMBINATIONS, MANY_VARIANTS, RECURSION_REACH};
use crate::analysis::variation::{Argument, Hole, Kind, Variation};
use crate::model::{InstanceId, Owner, Profile, TypeNameId};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Arity(Splat),
    /// The method calls itself on what is left of a tuple or of its arguments.
    Recursion,
    Nesting(TypeNameId),
    Keys,
    Functions,
    Lengths,
    Values,
    /// Plain types, or combinations of them.
    Types,
}

fn shape_of(hole: &Hole) -> Option<Shape> {
    match hole.kind {
        Kind::Nesting(head) => Some(Shape::Nesting(head)),
        Kind::Keys => Some(Shape::Keys),
        Kind::Functions => Some(Shape::Functions),
        Kind::Lengths(_) => Some(Shape::Lengths),
        Kind::Integers(_) | Kind::Values => Some(Shape::Values),
        Kind::Types => None,
    }
}

/// The shape, and the position of the variation that shows it best.
pub(super) fn classify(
    clues: &Clues,
    instances: &[InstanceId],
    variations: &[Variation],
    splat: Option<Splat>,
) -> Option<(Shape, usize)> {
    let profile = clues.profile;
    let counts =
        variations.iter().position(|found| matches!(found.place, Argument::Count(_)) && found.forms >= MANY_VARIANTS);
    let typed = by_types(profile, instances.len(), variations);
    let sized = counts.or(typed.filter(|(shape, _)| *shape == Shape::Lengths).map(|(_, position)| position));
    let valued = typed.filter(|(shape, _)| *shape == Shape::Values).map(|(_, position)| position);

    let method = profile[instances[0]].method?;
    let recursive = called_by_themselves(clues, instances);
    let starts = instances.len() - recursive;
    let recurses = recursive >= LONG_RECURSION.max(starts);
    let is_users = profile.method_owner(method) == Owner::User;

    if let Some(splat) = splat {
        let peels = recurses && is_users && sized.is_some() && starts < MANY_VARIANTS;
        // Julia stops specializing on the argument count after a few, so it then shows only in the types built.
        let takes_any_number = [method].into_iter().chain(splat.receiver).any(|callee| profile[callee].vararg);
        let builds = valued.filter(|_| takes_any_number && (splat.is_direct || splat.inside.is_some()));
        return Some((Shape::Arity(splat), sized.or(builds).filter(|_| !peels)?));
    }
    let walks_a_tuple = || {
        let is_long = |&of: &_| profile.is_core(of, "Tuple") && profile.parameters(of).len() >= LONG_RECURSION;
        profile.arguments(instances[0]).iter().any(is_long)
    };
    match sized.or(valued.filter(|_| walks_a_tuple())) {
        Some(position) if recurses => Some((Shape::Recursion, position)),
        Some(_) if recursive > starts => None,
        _ => typed,
    }
}

/// Like `classify`, for instances in which it saw no clear cause.
pub(super) fn classify_finely(
    clues: &Clues,
    instances: &[InstanceId],
    variations: &[Variation],
) -> Option<(Shape, usize)> {
    // Argument counts are left to the search for splats, and a method that mostly calls itself gets no shape.
    let position = variations.iter().position(|found| !matches!(found.place, Argument::Count(_)))?;
    if 2 * called_by_themselves(clues, instances) > instances.len() {
        return None;
    }
    let hole = variations[position].holes.first();
    let explains = |hole: &&Hole| hole.values.len() >= FEW_VARIANTS && 2 * hole.values.len() >= instances.len();
    Some((hole.filter(explains).and_then(shape_of).unwrap_or(Shape::Types), position))
}

fn called_by_themselves(clues: &Clues, instances: &[InstanceId]) -> usize {
    let method = |instance: InstanceId| clues.profile[instance].method;
    let calls_itself = |&&instance: &&InstanceId| {
        clues.lineage.ancestors(instance).take(RECURSION_REACH).any(|above| method(above) == method(instance))
    };
    instances.iter().filter(calls_itself).count()
}

fn by_types(profile: &Profile, instances: usize, variations: &[Variation]) -> Option<(Shape, usize)> {
    let holes = || {
        let positions = variations.iter().enumerate();
        positions.flat_map(|(position, found)| found.holes.iter().map(move |hole| (position, hole)))
    };
    let explains = |forms: usize| 2 * forms >= instances;
    let candidates = holes().filter_map(|(position, hole)| {
        let shape = shape_of(hole)?;
        // One size can show in several places of a signature, so combinations are capped by the forms seen.
        let combined_in = |found: &Variation| {
            let alike = found.holes.iter().filter(|other| shape_of(other) == Some(shape));
            alike.fold(1, |product: usize, other| product.saturating_mul(other.values.len())).min(found.forms)
        };
        let combined = variations.iter().map(combined_in).fold(1, usize::saturating_mul).min(instances);
        let has_plain_types = holes().any(|(_, other)| other.kind == Kind::Types);
        let combined = if has_plain_types && hole.values.len() < MANY_VARIANTS { hole.values.len() } else { combined };
        let is_many = hole.values.len() >= MANY_VARIANTS || combined >= MANY_COMBINATIONS;
        (is_many && explains(combined)).then_some((hole.values.len(), shape, position))
    });
    let best = candidates.min_by_key(|&(forms, ..)| std::cmp::Reverse(forms));
    best.map(|(_, shape, position)| (shape, position)).or_else(|| {
        // Named tuples with the same keys count too if their field types, such as `Missing`, combine in many ways.
        let are_records = |found: &Variation| {
            found.forms >= MANY_COMBINATIONS
                && explains(found.forms)
                && found.holes.len() > 1
                && found.types.iter().all(|&of| profile.is_core(of, "NamedTuple"))
        };
        Some((Shape::Keys, variations.iter().position(are_records)?))
    })
}
