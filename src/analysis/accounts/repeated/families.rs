//! Joins the groups that have one cause into a family.
//!
//! `hcat` compiled for 39 counts makes 39 matrix types, and `sum` is then compiled for each. A group follows another
//! when its instances are called by that one's, or take types that first appeared there. The group that follows no
//! other is the origin.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::{self, Group, Sieve};
use super::shapes::Shape;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{FEW_VARIANTS, MAX_PARTS, MIN_REPEATS, POOLED};
use crate::model::{InstanceId, MethodId, Nanos, Profile, Type, TypeId};

pub struct Family {
    pub shape: Shape,
    /// The groups, with the origin first. Each comes with the cost of its repeats and of their callees.
    pub groups: Vec<(Group, Nanos)>,
    /// What would not be compiled if each group had one instance.
    pub repeats: Vec<InstanceId>,
    /// Whether the family is reported for the cost of each variant rather than for their number.
    pub is_few: bool,
}

impl Family {
    pub fn origin(&self) -> &Group {
        &self.groups[0].0
    }

    pub fn cost(&self) -> Nanos {
        self.groups.iter().map(|(_, cost)| cost).sum()
    }

    /// The costliest group that `wanted` accepts.
    pub fn costliest(&self, wanted: impl Fn(&Group) -> bool) -> Option<&Group> {
        self.groups.iter().filter(|(group, _)| wanted(group)).max_by_key(|(_, cost)| *cost).map(|(group, _)| group)
    }

    /// Takes in a family that has the same cause.
    pub(super) fn absorb(&mut self, other: Self) {
        self.groups.extend(other.groups);
        self.repeats.extend(other.repeats);
        self.repeats.sort_unstable();
        self.repeats.dedup();
    }

    /// The instances of all its groups.
    pub fn members(&self) -> impl Iterator<Item = InstanceId> {
        self.groups.iter().flat_map(|(group, _)| &group.instances).copied()
    }

    pub fn most_variants(&self) -> usize {
        let shaped = self.groups.iter().filter(|(group, _)| group.shape.is_some());
        shaped.map(|(group, _)| group.instances.len()).max().unwrap_or(0)
    }

    /// The method that calls itself on ever shorter tuples, if that is the cause.
    pub fn recursion(&self) -> Option<&Group> {
        let mut groups = self.groups.iter().map(|(group, _)| group);
        groups
            .find(|group| group.shape == Some(Shape::Recursion))
            .filter(|_| matches!(self.shape, Shape::Recursion | Shape::Lengths))
    }
}

/// The families among the instances that are not `taken`, costliest first.
pub(super) fn find(clues: &Clues, sieve: Sieve, taken: &[InstanceId]) -> Vec<Family> {
    let groups = groups::find(clues, sieve, taken);
    if groups.iter().all(|group| group.shape.is_none()) {
        return Vec::new();
    }
    let links = Kinship::new(clues, &groups);
    let upstream: Vec<Option<usize>> =
        (0..groups.len()).map(|index| links.upstream(clues, &groups, index, sieve)).collect();
    let origin_of = |index: usize| {
        let path: Vec<usize> = std::iter::successors(Some(index), |&at| upstream[at]).take(2 * groups.len()).collect();
        // A tree's node types lead to each other, so the path may end in a cycle. Its first group is the origin.
        let cycle = path.get(groups.len()..).and_then(|cycle| cycle.iter().min());
        *cycle.or(path.last()).unwrap_or(&index)
    };
    let origins: Vec<usize> = (0..groups.len()).map(origin_of).collect();
    let mut members: Vec<Vec<Group>> = groups.iter().map(|_| Vec::new()).collect();
    for ((index, group), origin) in groups.into_iter().enumerate().zip(origins) {
        let position = if index == origin { 0 } else { members[origin].len() };
        members[origin].insert(position, group);
    }
    let mut families: Vec<Family> = members.into_iter().filter_map(|groups| family(clues, groups)).collect();
    families.retain(|family| family.cost() >= clues.floor / POOLED);
    families.sort_by_key(|family| Reverse(family.cost()));
    families
}

fn family(clues: &Clues, groups: Vec<Group>) -> Option<Family> {
    let profile = clues.profile;
    let shape = groups.first()?.shape?;
    let group_of: FxHashMap<InstanceId, usize> = (groups.iter().enumerate())
        .flat_map(|(index, group)| group.instances.iter().map(move |&instance| (instance, index)))
        .collect();
    // The work of a passed function itself is no repeat, since it has to be compiled whatever its caller does.
    let holes = groups[0].variation.holes.iter().flat_map(|hole| &hole.values);
    let functions: FxHashSet<TypeId> = holes.copied().filter(|&of| profile.is_function(of)).collect();
    let varies = |instance: InstanceId| {
        let passes =
            || parts(profile, profile.parameters(profile[instance].signature)).any(|of| functions.contains(&of));
        let is_passed =
            || profile.parameters(profile[instance].signature).first().is_some_and(|of| functions.contains(of));
        shape != Shape::Functions || passes() && !is_passed()
    };

    let mut found: Vec<(InstanceId, usize)> = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let later: Vec<InstanceId> = group.instances[1..].iter().copied().filter(|&later| varies(later)).collect();
        let callees = clues.lineage.offspring(&later, |callee| !group_of.contains_key(&callee) && varies(callee));
        found.extend(callees.into_iter().map(|instance| (instance, index)));
    }
    // A callee that few variants need is their own work, not a repeat.
    let mut counts: FxHashMap<Option<MethodId>, usize> = FxHashMap::default();
    found.iter().for_each(|&(instance, _)| *counts.entry(profile[instance].method).or_default() += 1);
    let least = MIN_REPEATS.min(groups[0].instances.len() - 1).max(FEW_VARIANTS - 1);
    found.retain(|&(instance, _)| counts[&profile[instance].method] >= least);

    let mut groups: Vec<(Group, Nanos)> = groups.into_iter().map(|group| (group, 0)).collect();
    found.iter().for_each(|&(instance, index)| groups[index].1 += clues.analysis.cost(instance).total);
    Some(Family { shape, groups, repeats: found.into_iter().map(|(instance, _)| instance).collect(), is_few: false })
}

/// These types and their parts, outer ones first, as far as it is worth looking.
fn parts<'a>(profile: &'a Profile, types: &[TypeId]) -> impl Iterator<Item = TypeId> + use<'a> {
    let mut pending: Vec<TypeId> = types.iter().copied().take(MAX_PARTS).collect();
    let mut next = 0;
    std::iter::from_fn(move || {
        let of = *pending.get(next)?;
        next += 1;
        for &part in profile.parts(of).iter().take(MAX_PARTS - pending.len()) {
            if !pending.contains(&part) {
                pending.push(part);
            }
        }
        Some(of)
    })
}

/// An instance in a group that has a shape, and that group.
type Member = (InstanceId, usize);

struct Kinship {
    /// For each instance, the nearest member among itself and the instances that led to it.
    nearest: Vec<Option<Member>>,
    /// For each type, the first instance that took or returned it.
    first_use: Vec<Option<InstanceId>>,
    /// For each type, the first member that returned it from an entry. `first_use` is not enough, because inference may
    /// meet a type long before the call that makes it.
    returned_by: FxHashMap<TypeId, Member>,
}

impl Kinship {
    fn new(clues: &Clues, groups: &[Group]) -> Self {
        let profile = clues.profile;
        let mut links = Self {
            nearest: vec![None; profile.instances.len()],
            first_use: vec![None; profile.types.len()],
            returned_by: FxHashMap::default(),
        };
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.shape.is_some()) {
            group.instances.iter().for_each(|&instance| links.nearest[instance.0 as usize] = Some((instance, index)));
        }
        let mut pending = Vec::new();
        for &instance in &clues.lineage.order {
            let inherited = links.above(clues, instance);
            let nearest = &mut links.nearest[instance.0 as usize];
            if let (Some(member), Some(returns), None) =
                (*nearest, profile[instance].returns, clues.analysis.cost(instance).caller)
            {
                links.returned_by.entry(returns).or_insert(member);
            }
            *nearest = nearest.or(inherited);
            pending.extend([profile[instance].signature].into_iter().chain(profile[instance].returns));
            while let Some(of) = pending.pop() {
                if links.first_use[of.0 as usize].is_none() {
                    links.first_use[of.0 as usize] = Some(instance);
                    pending.extend(profile.parts(of));
                }
            }
        }
        links
    }

    fn above(&self, clues: &Clues, instance: InstanceId) -> Option<Member> {
        self.nearest[clues.lineage.parent(instance)?.0 as usize]
    }

    fn upstream(&self, clues: &Clues, groups: &[Group], index: usize, sieve: Sieve) -> Option<usize> {
        let (profile, group) = (clues.profile, &groups[index]);
        if let Some(first) = groups[..index].iter().position(|other| other.shares_a_splat(group)) {
            return Some(first);
        }
        let callers = group.instances.iter().filter_map(|&instance| self.above(clues, instance));
        // Values such as the `3` of `Val{3}` are no link, because unrelated types share them.
        let types = group.variation.types.iter().flat_map(|&of| parts(profile, &[of]));
        let types = types.filter(|&of| matches!(profile[of], Type::Data { .. }));
        let first_user = |of: TypeId| self.nearest[self.first_use[of.0 as usize]?.0 as usize];
        let returned = group.variation.types.iter().filter_map(|of| self.returned_by.get(of).copied());
        // Only the clear sieve links by types. Plain types turn up everywhere, so their first use says nothing.
        let makers = types.filter_map(first_user).chain(returned).filter(|_| sieve == Sieve::Clear);
        let sources: FxHashSet<Member> = callers.chain(makers).filter(|&(_, other)| other != index).collect();
        let mut counts = vec![0; groups.len()];
        sources.iter().for_each(|&(_, other)| counts[other] += 1);
        let is_linked = |&other: &usize| {
            let (theirs, ours) = (groups[other].instances.len(), group.instances.len());

            // A generic function has other uses too, so a larger share of its instances must come from the other group.
            let needed =
                if group.shape.is_some_and(|shape| shape != Shape::Types) { theirs.min(ours) / 4 } else { ours / 2 };
            counts[other] >= MIN_REPEATS.max(needed) && !groups[other].shares_a_splat(group)
        };
        (0..groups.len()).filter(is_linked).min_by_key(|&other| Reverse(counts[other]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, MILLISECOND};

    /// `name{n}`
    fn sized(sketch: &mut Sketch, name: &str, size: i64) -> TypeId {
        let size = sketch.int(size);
        sketch.user_type(name, &[size])
    }

    /// A type that shares no pattern with the others.
    fn plain(sketch: &mut Sketch, _: &str, number: i64) -> TypeId {
        sketch.user_type(&format!("Plain{number}"), &[])
    }

    /// Each family as its groups, with the milliseconds of their repeats.
    fn found(sketch: Sketch, sieve: Sieve, floor_ms: u64) -> Vec<String> {
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let mut clues = Clues::new(&analysis, 1);
        clues.floor = floor_ms * MILLISECOND;
        let group =
            |(group, cost): &(Group, Nanos)| format!("{} {}", profile.function_name(group.method), cost / MILLISECOND);
        let family = |family: &Family| family.groups.iter().map(group).collect::<Vec<_>>().join(", ");
        find(&clues, sieve, &[]).iter().map(family).collect()
    }

    /// `f` has `of_f` variants of 100 ms, and `g` has `of_g` of 10 ms. The first `linked` of `f` call one of `g` each.
    fn calling(of_f: i64, of_g: i64, linked: i64, argument: fn(&mut Sketch, &str, i64) -> TypeId) -> Vec<String> {
        let mut sketch = Sketch::new("");
        for size in 0..of_f.max(of_g) {
            let (first, second) = (sized(&mut sketch, "A", size), argument(&mut sketch, "B", size));
            let (f, g) = ((sketch.call("f", 1, &[first]), 100, 0), (sketch.call("g", 2, &[second]), 10, 0));
            if size < linked {
                sketch.compile(&[], &[f, g]);
                continue;
            }
            let apart = [(f, of_f), (g, of_g)].into_iter().filter(|&(_, count)| size < count);
            apart.for_each(|(alone, _)| sketch.compile(&[], &[alone]));
        }
        found(sketch, Sieve::Clear, 0)
    }

    #[test]
    fn a_group_follows_one_that_calls_three_of_it_and_a_quarter_of_the_smaller() {
        assert_eq!(calling(6, 6, 3, sized), ["f 500, g 50"]);
        assert_eq!(calling(6, 6, 2, sized), ["f 500", "g 50"]);
        assert_eq!(calling(20, 40, 5, sized), ["f 1900, g 390"]);
        assert_eq!(calling(40, 20, 5, sized), ["f 3900, g 190"]);
        assert_eq!(calling(20, 40, 4, sized), ["f 1930", "g 390"]);
    }

    #[test]
    fn a_generic_function_follows_only_a_group_that_calls_half_of_it() {
        assert_eq!(calling(8, 12, 6, plain), ["f 700, g 110"]);
        assert_eq!(calling(8, 12, 5, plain), ["f 740"]);
    }

    #[test]
    fn a_group_follows_the_one_that_calls_most_of_it_and_the_origin_is_first() {
        let mut sketch = Sketch::new("");
        for size in 0..14 {
            let [outer, inner, leaf] = ["A", "B", "C"].map(|name| sized(&mut sketch, name, size));
            let caller = if size < 6 { sketch.call("few", 1, &[outer]) } else { sketch.call("most", 2, &[outer]) };
            let (g, h) = (sketch.call("g", 3, &[inner]), sketch.call("h", 4, &[leaf]));
            sketch.compile(&[], &[(caller, 1, 0), (g, 100, 0), (h, 10, 0)]);
        }
        // `few` counts its share of `g` and `h` as callees. The ledger later gives that work to one family only.
        assert_eq!(found(sketch, Sieve::Clear, 0), ["most 7, g 1300, h 130", "few 555"]);
    }

    #[test]
    fn groups_that_call_each_other_are_one_family_under_the_costlier() {
        let mut sketch = Sketch::new("");
        for size in 0..8 {
            let [a, b] = ["A", "B"].map(|name| sized(&mut sketch, name, size));
            let (f, g) = ((sketch.call("f", 1, &[a]), 10, 0), (sketch.call("g", 2, &[b]), 100, 0));
            sketch.compile(&[], &if size < 4 { [f, g] } else { [g, f] });
        }
        assert_eq!(found(sketch, Sieve::Clear, 0), ["g 700, f 70"]);
    }

    /// `make` returns `Made{n}` for each `A{n}`, and `take` is then called with `taken{n}`.
    fn passing(taken: &str, was_met_earlier: bool, sieve: Sieve) -> Vec<String> {
        let mut sketch = Sketch::new("");
        if was_met_earlier {
            let all: Vec<_> = (0..6).map(|size| sized(&mut sketch, "Made", size)).collect();
            let early = sketch.call("early", 9, &all);
            sketch.compile(&[], &[(early, 1, 0)]);
        }
        for size in 0..6 {
            let [given, returns, taken] = ["A", "Made", taken].map(|name| sized(&mut sketch, name, size));
            let (make, take) = (sketch.call("make", 1, &[given]), sketch.call("take", 2, &[taken]));
            sketch.compile(&[], &[(make, 100, 0)]);
            sketch.add(Event::Inferred { instance: make, returns });
            sketch.compile(&[], &[(take, 10, 0)]);
        }
        found(sketch, sieve, 0)
    }

    #[test]
    fn a_group_follows_the_one_that_first_took_or_that_returned_its_types() {
        let together = ["make 500, take 50"];
        assert_eq!(passing("A", false, Sieve::Clear), together);
        assert_eq!(passing("Made", false, Sieve::Clear), together);
        assert_eq!(passing("Made", true, Sieve::Clear), together);
    }

    #[test]
    fn equal_numbers_are_no_link_and_neither_are_types_in_the_fine_sieve() {
        assert_eq!(passing("Other", false, Sieve::Clear), ["make 500", "take 50"]);
        assert_eq!(passing("Made", false, Sieve::Fine), ["make 500", "take 50"]);
    }

    /// `f` has `variants` of 100 ms. That many of the middle ones each need a variant of Base's `helper`, of 1 ms.
    fn with_helper(variants: i64, needing: i64) -> Sketch {
        let mut sketch = Sketch::new("");
        for size in 0..variants {
            let argument = sized(&mut sketch, "A", size);
            let (f, helper) = (sketch.call("f", 1, &[argument]), sketch.base_call("helper", &[argument]));
            // The first is the costliest, so that both sieves take it for the one that is needed anyway.
            let chain = [(f, if size == 0 { 200 } else { 100 }, 0), (helper, 1, 0)];
            sketch.compile(&[], &chain[..if (1..=needing).contains(&size) { 2 } else { 1 }]);
        }
        sketch
    }

    #[test]
    fn a_callee_is_a_repeat_if_three_variants_need_it_or_both_repeats_of_three() {
        let cost = |variants, needing, sieve| found(with_helper(variants, needing), sieve, 0).remove(0);
        assert_eq!([3, 2].map(|needing| cost(6, needing, Sieve::Clear)), ["f 503", "f 500"]);
        assert_eq!([2, 1].map(|needing| cost(3, needing, Sieve::Fine)), ["f 202", "f 200"]);
    }

    #[test]
    fn a_family_below_a_fifth_of_the_floor_is_dropped() {
        assert_eq!([2500, 2501].map(|floor| found(with_helper(6, 0), Sieve::Clear, floor).len()), [1, 0]);
    }
}
