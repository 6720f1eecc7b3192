//! Why instances were compiled: the chains of calls that led to them, and the callees that they brought along.
//!
//! Julia infers an instance once, so each has one caller, the first to need it, and together they form a forest.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::pruning::heaviest;
use super::selection::Selection;
use crate::model::{InstanceId, Nanos, NodeId, TOP_LEVEL_FRAME};

pub struct Ancestry<'a> {
    analysis: &'a Analysis<'a>,
    /// The instances that the compiler worked on, each after its caller.
    order: Vec<InstanceId>,
    with_callees: Vec<Nanos>,
    /// Each caller with each of its callees, sorted.
    calls: Vec<(InstanceId, InstanceId)>,
}

/// Instances that have a chain of calls, or a method and its callers, in common.
pub struct Cohort {
    pub costliest: InstanceId,
    pub instances: Vec<InstanceId>,
    /// The time of the instances and their callees.
    pub total: Nanos,
}

impl<'a> Ancestry<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let profile = analysis.profile;
        let first_work =
            |node: NodeId| profile[node].instance.filter(|&instance| analysis.nodes_of(instance)[0] == node);
        let order: Vec<_> = profile.node_ids().filter_map(first_work).collect();
        let mut with_callees: Vec<_> = profile.instance_ids().map(|instance| analysis.cost(instance).total).collect();
        let mut calls: Vec<_> =
            order.iter().filter_map(|&callee| Some((analysis.cost(callee).caller?, callee))).collect();
        for &(caller, callee) in calls.iter().rev() {
            with_callees[caller.0 as usize] += with_callees[callee.0 as usize];
        }
        calls.sort_unstable();
        Self { analysis, order, with_callees, calls }
    }

    /// The selected instances by the chain that led to them, costliest first.
    ///
    /// An instance that was reached through another selected one joins that one's chain, so no time is counted twice.
    pub fn chains(&self, selection: &Selection) -> Vec<Cohort> {
        let (analysis, profile) = (self.analysis, self.analysis.profile);
        // Each distinct path gets a number. A step that repeats the one before, as recursion does, adds nothing.
        let mut frame_paths = Paths::default();
        let mut stacks: Vec<usize> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            let (frame, outer) = (&profile[stack.frame], stack.caller.map(|caller| stacks[caller.0 as usize]));
            // Top-level statements that make the same calls are one chain.
            let location = frame.location.filter(|_| profile[frame.function] != *TOP_LEVEL_FRAME);
            stacks.push(frame_paths.extend(outer, (frame.function, location)));
        }
        let mut method_paths = Paths::default();
        let mut paths: Vec<Option<(usize, bool)>> = vec![None; profile.instances.len()];
        let mut members = Vec::new();
        for &instance in &self.order {
            let origin =
                analysis.entry_of(instance).and_then(|entry| entry.stack).map(|stack| stacks[stack.0 as usize]);
            let outer = analysis.cost(instance).caller.and_then(|caller| paths[caller.0 as usize]);
            let is_nested = outer.is_some_and(|(_, is_selected)| is_selected);
            let path = match outer.map(|(path, _)| path) {
                Some(path) if is_nested => path,
                outer => method_paths.extend(outer, (origin, profile[instance].method)),
            };
            paths[instance.0 as usize] = Some((path, is_nested || selection.has(instance)));
            if selection.has(instance) {
                members.push((path, instance, !is_nested));
            }
        }
        self.grouped(members)
    }

    /// The costliest callees of the selected instances as a tree, in pre-order with depths, merged by method.
    pub fn callees(&self, selection: &Selection, limit: usize) -> Vec<(Cohort, usize)> {
        let is_selected = |instance| selection.has(instance);
        let mut is_below = vec![false; self.with_callees.len()];
        let mut outermost = Vec::new();
        for &instance in &self.order {
            let caller = self.analysis.cost(instance).caller;
            is_below[instance.0 as usize] = caller.is_some_and(|it| is_selected(it) || is_below[it.0 as usize]);
            outermost.extend((is_selected(instance) && !is_below[instance.0 as usize]).then_some(instance));
        }
        // A callee that is itself selected is skipped, and its own callees take its place.
        let mut roots = Vec::new();
        while let Some(caller) = outermost.pop() {
            self.callees_of(caller).for_each(|it| if is_selected(it) { outermost.push(it) } else { roots.push(it) });
        }
        let method = |instance: InstanceId| self.analysis.profile[instance].method;
        let children = |group: &Cohort| {
            let callees = group.instances.iter().flat_map(|&caller| self.callees_of(caller));
            self.by_method(callees.filter(|&callee| method(callee) != method(group.costliest)).collect())
        };
        heaviest(self.by_method(roots), limit, |group| group.total, children)
    }

    fn callees_of(&self, caller: InstanceId) -> impl Iterator<Item = InstanceId> {
        let calls = &self.calls[self.calls.partition_point(|&(other, _)| other < caller)..];
        calls.iter().take_while(move |&&(other, _)| other == caller).map(|&(_, callee)| callee)
    }

    /// Groups instances by method. Each group also gets the instances that its method reached by calling itself.
    fn by_method(&self, instances: Vec<InstanceId>) -> Vec<Cohort> {
        let method = |instance: InstanceId| self.analysis.profile[instance].method;
        let mut members: Vec<_> = instances.into_iter().map(|instance| (method(instance), instance, true)).collect();
        let mut next = 0;
        while let Some(&(own, caller, _)) = members.get(next) {
            members.extend(self.callees_of(caller).filter(|&it| method(it) == own).map(|it| (own, it, false)));
            next += 1;
        }
        self.grouped(members)
    }

    /// Each member has its group's key, and a flag that is false if its cost is already within another member's.
    fn grouped<K: Hash + Eq>(&self, members: Vec<(K, InstanceId, bool)>) -> Vec<Cohort> {
        let cost = |instance: InstanceId| self.with_callees[instance.0 as usize];
        let mut groups: FxHashMap<K, Cohort> = FxHashMap::default();
        for (key, instance, is_outermost) in members {
            let group = groups.entry(key).or_insert(Cohort { costliest: instance, instances: Vec::new(), total: 0 });
            group.instances.push(instance);
            group.total += if is_outermost { cost(instance) } else { 0 };
            if cost(instance) > cost(group.costliest) {
                group.costliest = instance;
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| (Reverse(group.total), group.costliest));
        groups
    }
}

struct Paths<S> {
    numbers: FxHashMap<(Option<usize>, S), usize>,
    last_steps: Vec<S>,
}

impl<S> Default for Paths<S> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), last_steps: Vec::new() }
    }
}

impl<S: Copy + Hash + Eq> Paths<S> {
    fn extend(&mut self, path: Option<usize>, step: S) -> usize {
        path.filter(|&path| self.last_steps[path] == step).unwrap_or_else(|| {
            *self.numbers.entry((path, step)).or_insert_with(|| {
                self.last_steps.push(step);
                self.last_steps.len() - 1
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MILLISECOND;
    use crate::model::sketch::Sketch;

    #[test]
    fn chains_are_grouped_by_their_way_in_and_recursion_is_counted_once() {
        let mut sketch = Sketch::new("");
        let mut calls = |name, count: i64| -> Vec<_> {
            let arguments: Vec<_> = (0..count).map(|value| sketch.int(value)).collect();
            arguments.into_iter().map(|argument| sketch.call(name, 1, &[argument])).collect()
        };
        let (outer, f, g, h) = (calls("outer", 2), calls("f", 4), calls("g", 2), calls("h", 1));
        sketch.compile(
            &[("main", 7)],
            &[(outer[0], 500, 0), (f[0], 1, 0), (f[1], 2, 0), (g[0], 4, 0), (g[1], 8, 0), (h[0], 16, 32)],
        );
        sketch.compile(&[("main", 7)], &[(outer[1], 500, 0), (f[2], 64, 0)]);
        sketch.compile(&[("main", 8)], &[(f[3], 3, 0)]);
        let profile = sketch.finish();
        let (analysis, selection) = (Analysis::new(&profile), Selection::new(&profile, Some("f"), None));
        let ancestry = Ancestry::new(&analysis);

        let row = |group: &Cohort| (group.costliest, group.instances.len(), group.total / MILLISECOND);
        assert_eq!(ancestry.chains(&selection).iter().map(row).collect::<Vec<_>>(), [(f[2], 3, 127), (f[3], 1, 3)]);
        let callees: Vec<_> =
            ancestry.callees(&selection, 9).iter().map(|(group, depth)| (row(group), *depth)).collect();
        assert_eq!(callees, [((g[0], 2, 60), 0), ((h[0], 1, 48), 1)]);
    }
}
