//! Collects the instances of each method that was compiled many times into a `Group`, and says how they differ.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::{self, Shape};
use super::splats::{Splat, Splats};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{FEW_VARIANTS, MANY_VARIANTS, MAX_COMPARED, MAX_GROUPS};
use crate::analysis::variation::{Argument, Variation, variations};
use crate::model::{InstanceId, Location, MethodId, Nanos, Owner};

/// Which methods are grouped. The clear causes are sought first, so that the weaker signs do not blur them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sieve {
    /// Methods with many instances. A group gets a shape only if its instances differ in more than plain types.
    Clear,
    /// Methods with even a few instances, whatever they differ in. A library's are grouped by calling line.
    Fine,
}

pub struct Group {
    pub method: MethodId,
    /// The instance that would be needed anyway, and then the others in the order of compilation.
    pub instances: Vec<InstanceId>,
    /// `None` when the instances differ in plain types, as the uses of any generic function do.
    pub shape: Option<Shape>,
    /// The argument that shows the shape best.
    pub variation: Variation,
    /// The other arguments that vary.
    pub also: Vec<Variation>,
    /// The most instances that one call in the source asked for.
    pub from_one_site: usize,
}

impl Group {
    /// An instance from the middle, since the first ones are often special cases.
    pub fn typical(&self) -> InstanceId {
        self.instances[self.instances.len() / 2]
    }

    pub fn takes_functions(&self) -> bool {
        self.shape == Some(Shape::Functions)
    }

    pub fn shares_a_splat(&self, other: &Self) -> bool {
        matches!((self.shape, other.shape), (Some(Shape::Arity(ours)), Some(Shape::Arity(theirs))) if ours.line == theirs.line)
    }

    fn new(
        clues: &Clues,
        method: MethodId,
        mut instances: Vec<InstanceId>,
        splat: Option<Splat>,
        sieve: Sieve,
    ) -> Option<Self> {
        // Instances with abstract types are not variants. Inference makes them before the run shows the real types.
        let is_variant =
            |&one: &InstanceId| clues.profile.arguments(one).iter().all(|&of| clues.profile.is_concrete(of));
        let variants = instances.iter().filter(|one| is_variant(one)).count();
        if sieve == Sieve::Fine || splat.is_none() && 2 * variants >= instances.len().max(MANY_VARIANTS) {
            instances.retain(is_variant);
        }
        if sieve == Sieve::Fine {
            // One of a few instances may cost far more than the rest. It goes first, so as not to count as a repeat.
            let costliest = (0..instances.len()).max_by_key(|&at| with_callees(clues, instances[at]));
            let costliest = costliest.filter(|_| instances.len() >= FEW_VARIANTS)?;
            instances[..=costliest].rotate_right(1);
        }
        let compared = &instances[..instances.len().min(MAX_COMPARED)];
        let mut also = variations(clues.profile, compared);
        let (shape, position) = match sieve {
            Sieve::Clear => shapes::classify(clues, compared, &also, splat),
            Sieve::Fine => shapes::classify_finely(clues, compared, &also),
        }
        .unzip();
        let variation = (!also.is_empty()).then(|| also.remove(position.unwrap_or(0)))?;
        let mut sites: FxHashMap<_, usize> = FxHashMap::default();
        for &instance in &instances {
            let caller = clues.analysis.cost(instance).caller.map(|caller| clues.profile[caller].method);
            *sites.entry((clues.analysis.entry_of(instance).and_then(|entry| entry.line), caller)).or_default() += 1;
        }
        // The plain types that inference gives a library's function come from separate calls or from its own recursion,
        // so they do not count as one site.
        let is_site = |caller: Option<_>| caller.is_none() || clues.is_scripts(method) || shape != Some(Shape::Types);
        let counts = sites.into_iter().filter(|&((line, caller), _)| line.is_some() && is_site(caller));
        let from_one_site = counts.map(|(_, count)| count).max().unwrap_or(0);
        Some(Self { method, instances, shape, variation, also, from_one_site })
    }
}

/// Only instances that the user's code or running code calls are grouped. The rest are their callees.
pub(super) fn find(clues: &Clues, sieve: Sieve, taken: &[InstanceId]) -> Vec<Group> {
    let (profile, analysis) = (clues.profile, clues.analysis);
    let taken: FxHashSet<InstanceId> = taken.iter().copied().collect();
    let mut splats = Splats::default();
    let mut spread: FxHashMap<(MethodId, Splat), Vec<InstanceId>> = FxHashMap::default();
    let mut called: FxHashMap<(MethodId, Option<Location>), Vec<InstanceId>> = FxHashMap::default();
    for &instance in clues.lineage.order.iter().filter(|instance| !taken.contains(instance)) {
        let (cost, entry) = (analysis.cost(instance), analysis.entry_of(instance));
        let Some(method) = profile[instance].method.filter(|_| cost.compiled) else { continue };
        // What a package does as it loads is no call of the user's.
        if !clues.is_users(method) && entry.is_some_and(|entry| profile[entry.host].phase.is_loading()) {
            continue;
        }
        let dispatch = entry.filter(|_| cost.caller.is_none() && sieve == Sieve::Clear);
        if let Some(splat) = dispatch.and_then(|entry| splats.behind(clues, entry)) {
            spread.entry((method, splat)).or_default().push(instance);
        }
        if clues.is_users(method) || cost.caller.is_none_or(|caller| profile.owner(caller) == Owner::User) {
            let line = entry.and_then(|entry| entry.line).filter(|_| sieve == Sieve::Fine && !clues.is_users(method));
            called.entry((method, line)).or_default().push(instance);
        }
    }

    let spread = shortlist(clues, spread, sieve);
    let spread = spread.filter_map(|((method, splat), all)| Group::new(clues, method, all, Some(splat), sieve));
    let mut groups: Vec<Group> = spread.filter(|group| group.shape.is_some()).collect();
    // Of the groups that share a splat, the call nearest to it comes first and so becomes the origin.
    let stack = |group: &Group| analysis.entry_of(group.typical()).and_then(|entry| entry.stack);
    groups.sort_by_cached_key(|group| {
        let is_count = matches!(group.variation.place, Argument::Count(_));
        (profile.frames_of(stack(group)).count(), !is_count, !clues.is_users(group.method))
    });
    let taken: FxHashSet<InstanceId> = groups.iter().flat_map(|group| &group.instances).copied().collect();
    called.values_mut().for_each(|instances| instances.retain(|instance| !taken.contains(instance)));
    let called = shortlist(clues, called, sieve);
    groups.extend(called.filter_map(|((method, _), all)| Group::new(clues, method, all, None, sieve)));
    groups
}

/// The costliest sets of instances, among those that are large enough for the sieve.
fn shortlist<K: Ord + Copy>(
    clues: &Clues,
    all: FxHashMap<K, Vec<InstanceId>>,
    sieve: Sieve,
) -> impl Iterator<Item = (K, Vec<InstanceId>)> + use<K> {
    let least = if sieve == Sieve::Clear { MANY_VARIANTS } else { FEW_VARIANTS };
    let mut many: Vec<_> = all.into_iter().filter(|(_, instances)| instances.len() >= least).collect();
    many.sort_by_cached_key(|(key, instances)| {
        (Reverse(instances.iter().map(|&one| with_callees(clues, one)).sum::<Nanos>()), *key)
    });
    many.into_iter().take(MAX_GROUPS)
}

/// An instance's cost, with that of its callees if it began an entry. For any other instance that would take a walk.
fn with_callees(clues: &Clues, instance: InstanceId) -> Nanos {
    match clues.analysis.entry_of(instance) {
        Some(entry) if entry.instance == instance => entry.total,
        _ => clues.analysis.cost(instance).total,
    }
}
