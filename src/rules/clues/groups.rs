//! Methods that the user's code had compiled many times.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::{self, MANY};
use super::splats::Splats;
use super::{Clues, Shape, Splat};
use crate::analysis::variation::{Argument, Variation, variations};
use crate::model::{InstanceId, MethodId, Nanos, Owner};

/// The cheaper ones beyond these add nothing that shows.
const MAX_GROUPS: usize = 200;
/// So many instances show how they differ.
const MAX_COMPARED: usize = 5000;

pub struct Group {
    pub method: MethodId,
    /// In the order of compilation.
    pub instances: Vec<InstanceId>,
    /// `None` when they differ in plain types, as the uses of any generic function do.
    pub shape: Option<Shape>,
    pub variation: Variation,
}

impl Group {
    /// One from the middle, since the first ones are often special cases.
    pub fn typical(&self) -> InstanceId {
        self.instances[self.instances.len() / 2]
    }

    pub(super) fn shares_a_splat(&self, other: &Self) -> bool {
        matches!((self.shape, other.shape), (Some(Shape::Arity(ours)), Some(Shape::Arity(theirs))) if ours.line == theirs.line)
    }

    fn new(clues: &Clues, method: MethodId, instances: Vec<InstanceId>, splat: Option<Splat>) -> Option<Self> {
        let compared = &instances[..instances.len().min(MAX_COMPARED)];
        let found = variations(clues.profile, compared);
        let (shape, position) = shapes::classify(clues, compared, &found, splat).unzip();
        let variation = found.into_iter().nth(position.unwrap_or(0))?;
        Some(Self { method, instances, shape, variation })
    }
}

/// Only instances that the user's code or running code calls are grouped. The rest are their callees.
pub(super) fn find(clues: &Clues) -> Vec<Group> {
    let (profile, analysis) = (clues.profile, clues.analysis);
    let mut splats = Splats::default();
    let mut spread: FxHashMap<(MethodId, Splat), Vec<InstanceId>> = FxHashMap::default();
    let mut called: FxHashMap<MethodId, Vec<InstanceId>> = FxHashMap::default();
    for &instance in &clues.lineage.order {
        let cost = analysis.cost(instance);
        let Some(method) = profile[instance].method.filter(|_| cost.compiled) else { continue };
        let entry = analysis.entry_of(instance).filter(|_| cost.caller.is_none());
        if let Some(splat) = entry.and_then(|entry| splats.behind(clues, entry)) {
            spread.entry((method, splat)).or_default().push(instance);
        }
        if clues.is_users(method) || cost.caller.is_none_or(|caller| profile.owner(caller) == Owner::User) {
            called.entry(method).or_default().push(instance);
        }
    }

    let spread =
        shortlist(clues, spread).filter_map(|((method, splat), all)| Group::new(clues, method, all, Some(splat)));
    let mut groups: Vec<Group> = spread.filter(|group| group.shape.is_some()).collect();
    // The call that is nearest to a splat speaks for it.
    let stack = |group: &Group| analysis.entry_of(group.typical()).and_then(|entry| entry.stack);
    groups.sort_by_cached_key(|group| {
        let is_count = matches!(group.variation.place, Argument::Count(_));
        (profile.frames_of(stack(group)).count(), !is_count, !clues.is_users(group.method))
    });
    let taken: FxHashSet<InstanceId> = groups.iter().flat_map(|group| &group.instances).copied().collect();
    called.values_mut().for_each(|instances| instances.retain(|instance| !taken.contains(instance)));
    groups.extend(shortlist(clues, called).filter_map(|(method, all)| Group::new(clues, method, all, None)));
    groups
}

fn shortlist<K: Ord + Copy>(
    clues: &Clues,
    all: FxHashMap<K, Vec<InstanceId>>,
) -> impl Iterator<Item = (K, Vec<InstanceId>)> + use<K> {
    let with_callees = |&instance: &InstanceId| match clues.analysis.entry_of(instance) {
        Some(entry) if entry.instance == instance => entry.total,
        _ => clues.analysis.cost(instance).total,
    };
    let mut many: Vec<_> = all.into_iter().filter(|(_, instances)| instances.len() >= MANY).collect();
    many.sort_by_cached_key(|(key, instances)| (Reverse(instances.iter().map(with_callees).sum::<Nanos>()), *key));
    many.into_iter().take(MAX_GROUPS)
}
