//! Work that was done many times for one cause: the variants of a method, or the definitions that one line made.

mod evaluations;
mod families;
mod groups;
mod shapes;
mod splats;

pub use evaluations::Evaluations;
pub use families::Family;
pub use groups::Group;
pub use shapes::Shape;

pub(super) use evaluations::find as evaluations;

use super::oversized::Widths;
use super::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::*;
use crate::model::{InstanceId, Nanos, Owner};
use groups::Sieve;

type Suspects<'p> = Vec<Suspect<'p>>;

/// Returns four lists of families, which claim work at different ranks: those from splats, those from recursion, those
/// from other differences in types, and those with plain types or few variants.
pub(super) fn families<'p>(
    clues: &Clues<'p>,
    widths: &Widths,
) -> (Suspects<'p>, Suspects<'p>, Suspects<'p>, Suspects<'p>) {
    let is_kept = |family: &Family| !follows_from_a_wide_value(clues, widths, family);
    let mut clear = families::find(clues, Sieve::Clear, &[]);
    clear.retain(|family| is_kept(family) && (is_many(clues, family) || is_costly(clues, family)));
    let clear = joined(clear, |first, other| follows_from_a_splat(clues, first, other));
    let taken: Vec<InstanceId> =
        clear.iter().flat_map(|family| family.members().chain(family.repeats.iter().copied())).collect();
    // A package answers one call with several dispatches, so its families from the same line are joined.
    let line = |family: &Family| {
        let typical = Some(family.origin().typical()).filter(|_| !clues.is_scripts(family.origin().method))?;
        clues.analysis.entry_of(typical)?.line
    };
    let plain = families::find(clues, Sieve::Fine, &taken);
    let mut plain = joined(plain, |first, other| line(first).is_some() && line(first) == line(other));
    plain.retain(|family| {
        is_kept(family) && (family.shape == Shape::Types && is_many(clues, family) || is_costly(clues, family))
    });

    let suspect = |mut family: Family| {
        family.is_few = !is_many(clues, &family);
        Suspect { nodes: clues.work_on(family.repeats.iter().copied()), evidence: Evidence::Family(family) }
    };
    let (splats, rest): (Vec<_>, Vec<_>) =
        clear.into_iter().partition(|family| matches!(family.shape, Shape::Arity(_)));
    let (recursions, rest): (Vec<_>, Vec<_>) = rest.into_iter().partition(|family| family.recursion().is_some());
    let all = |families: Vec<Family>| families.into_iter().map(suspect).collect();
    (all(splats), all(recursions), all(rest), all(plain))
}

fn joined(families: Vec<Family>, have_one_cause: impl Fn(&Family, &Family) -> bool) -> Vec<Family> {
    let mut joined: Vec<Family> = Vec::new();
    for family in families {
        match joined.iter_mut().find(|first| have_one_cause(first, &family)) {
            Some(first) => first.absorb(family),
            None => joined.push(family),
        }
    }
    joined
}

/// Whether `other` is a library's function that gets a new length of tuple for each new argument count of `splat`.
fn follows_from_a_splat(clues: &Clues, splat: &Family, other: &Family) -> bool {
    let (ours, theirs) = (&splat.origin().instances, &other.origin().instances);
    let start = |instance: InstanceId| clues.analysis.entry_of(instance).map_or(0, |entry| entry.start);
    let during = start(ours[0])..start(ours[ours.len() - 1]);
    matches!((splat.shape, other.shape), (Shape::Arity(_), Shape::Lengths))
        && !clues.is_users(other.origin().method)
        && ours.len().abs_diff(theirs.len()) <= 1
        && 2 * theirs.iter().filter(|&&one| during.contains(&start(one))).count() > theirs.len()
}

/// Whether a family has more variants than ordinary code of its shape does.
fn is_many(clues: &Clues, family: &Family) -> bool {
    let (profile, origin) = (clues.profile, family.origin());
    let count = origin.instances.len();
    match family.shape {
        // A package combines a few small sizes by itself, so one size alone has to take many values.
        Shape::Lengths | Shape::Values if clues.is_deep_in_a_package(origin.typical()) => {
            let holes = [&origin.variation].into_iter().chain(&origin.also).flat_map(|variation| &variation.holes);
            count >= MANY_VARIANTS && holes.map(|hole| hole.sizes(profile)).max() >= Some(MANY_VARIANTS)
        }
        Shape::Arity(_) | Shape::Recursion | Shape::Lengths | Shape::Values => count >= MANY_VARIANTS,
        Shape::Keys => origin.variation.forms >= MANY_KEY_SETS,
        // Nested broadcasts are left to `oversized::formulas`, since their cost comes from their size.
        Shape::Nesting(head) => {
            family.most_variants() >= MANY_NESTINGS && profile[profile[head].module] != *"Base.Broadcast"
        }
        Shape::Functions
            if family.groups.iter().any(|(group, _)| group.takes_functions() && clues.is_users(group.method)) =>
        {
            count >= MANY_VARIANTS
        }
        Shape::Functions => {
            count >= MANY_FUNCTIONS_FOR_A_LIBRARY
                && (origin.from_one_site == count || family.repeats.len() >= CALLEES_FOR_A_LIBRARY * count)
        }
        Shape::Types if clues.is_scripts(origin.method) => {
            origin.from_one_site >= MANY_TYPES || count >= MANY_TYPES && clues.dominates(family.cost())
        }
        Shape::Types if clues.is_deep_in_a_package(origin.typical()) => origin.from_one_site >= MANY_TYPES_IN_A_PACKAGE,
        Shape::Types => origin.from_one_site >= MANY_TYPES,
    }
}

/// Whether a family's few variants still matter, because each is costly and together they stand out.
fn is_costly(clues: &Clues, family: &Family) -> bool {
    let repeats = family.origin().instances.len() as Nanos - 1;
    family.cost() >= COSTLY_VARIANT * repeats && COSTLY_VARIANTS_SHARE * family.cost() >= clues.analysis.code_time()
}

/// Whether a family only comes from a library walking over a wide value. The value is then the cause, not the walk.
fn follows_from_a_wide_value(clues: &Clues, widths: &Widths, family: &Family) -> bool {
    let profile = clues.profile;
    let widest = |group: &Group| group.instances.iter().map(|&one| widths.of_instance(profile, one)).max().unwrap_or(0);
    match (family.recursion(), family.shape) {
        (Some(group), _) => {
            profile.method_owner(group.method) == Owner::Base && group.instances.len() as u64 >= HUGE_VALUE
                || !clues.is_users(group.method) && widest(group) >= WIDE_VALUE
        }
        (None, Shape::Arity(splat)) if splat.is_direct => false,
        _ => {
            let origin = family.origin();
            let is_wide = |&one: &InstanceId| widths.of_instance(profile, one) >= WIDE_VALUE;
            !clues.is_users(origin.method)
                && clues.is_deep_in_a_package(origin.typical())
                && clues
                    .lineage
                    .ancestors(origin.instances[0])
                    .take(NEAR_FRAMES)
                    .chain([origin.instances[0]])
                    .any(|one| is_wide(&one))
                && origin.instances.len() as u64 >= WIDE_VALUE / 2
        }
    }
}
