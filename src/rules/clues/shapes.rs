//! Says what kind of difference makes a method's instances so many.

use super::{Clues, Splat};
use crate::analysis::variation::{Argument, Hole, Kind, Variation};
use crate::model::{InstanceId, Owner, Profile, TypeNameId};

/// Ordinary code calls a method in a handful of ways.
pub(super) const MANY: usize = 6;
/// Two small sets multiply to this many only when they really vary apart.
const MANY_COMBINED: usize = 12;
/// Recursion over a short tuple is how Julia code is meant to be written.
const LONG_RECURSION: usize = 12;
/// A recursive call may pass through a few helpers.
const RECURSION_REACH: usize = 6;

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
    let counts = variations.iter().position(|found| matches!(found.place, Argument::Count(_)) && found.forms >= MANY);
    let typed = by_types(profile, instances.len(), variations);
    let sized = counts.or(typed.filter(|(shape, _)| *shape == Shape::Lengths).map(|(_, position)| position));
    let valued = typed.filter(|(shape, _)| *shape == Shape::Values).map(|(_, position)| position);

    let method = profile[instances[0]].method?;
    let calls_itself = |&&instance: &&InstanceId| {
        clues.lineage.ancestors(instance).take(RECURSION_REACH).any(|above| profile[above].method == Some(method))
    };
    let recursive = instances.iter().filter(calls_itself).count();
    let starts = instances.len() - recursive;
    let recurses = recursive >= LONG_RECURSION.max(starts);
    let is_users = profile.method_owner(method) == Owner::User;

    if let Some(splat) = splat {
        let peels = recurses && is_users && sized.is_some() && starts < MANY;
        // Julia stops counting arguments after a few, and then the count shows only in the types that they build.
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

fn by_types(profile: &Profile, instances: usize, variations: &[Variation]) -> Option<(Shape, usize)> {
    let holes = || {
        let positions = variations.iter().enumerate();
        positions.flat_map(|(position, found)| found.holes.iter().map(move |hole| (position, hole)))
    };
    let explains = |forms: usize| 2 * forms >= instances;
    let candidates = holes().filter_map(|(position, hole)| {
        let shape = shape_of(hole)?;
        let alike = holes().filter(|(_, other)| shape_of(other) == Some(shape));
        let combined = alike.fold(1, |product: usize, (_, other)| product.saturating_mul(other.values.len()));
        let combined = combined.min(instances);
        let is_many = hole.values.len() >= MANY || combined >= MANY_COMBINED;
        (is_many && explains(combined)).then_some((hole.values.len(), shape, position))
    });
    let best = candidates.min_by_key(|&(forms, ..)| std::cmp::Reverse(forms));
    best.map(|(_, shape, position)| (shape, position)).or_else(|| {
        // The same keys, with fields that are `missing` or of other types in ever new combinations.
        let are_records = |found: &Variation| {
            found.forms >= MANY_COMBINED
                && explains(found.forms)
                && found.holes.len() > 1
                && found.types.iter().all(|&of| profile.is_core(of, "NamedTuple"))
        };
        Some((Shape::Keys, variations.iter().position(are_records)?))
    })
}
