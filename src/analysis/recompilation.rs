//! What each invalidation cost: the time spent in this run compiling its victims again.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use crate::model::{Activity, Cause, InstanceId, Invalidation, MethodId, Nanos, NodeId, ProcessId, Profile, TypeId};

/// All the invalidations with one cause.
pub struct Recompilation<'p> {
    pub cause: Cause,
    /// The method that overwrote a removed one.
    pub replacement: Option<MethodId>,
    pub invalidations: Vec<&'p Invalidation>,
    /// Distinct instances that were invalidated.
    pub victims: usize,
    /// The victims that were compiled again, and what that took with their callees. Costliest first.
    pub recompiled: Vec<(InstanceId, Nanos)>,
    pub paid: Nanos,
    /// The garbage collections that interrupted that work. They are in no method, and so not in `paid`.
    pub collecting: Nanos,
    pub nodes: Vec<NodeId>,
}

impl Recompilation<'_> {
    /// The method to blame.
    pub fn method(&self) -> Option<MethodId> {
        match self.cause {
            Cause::Inserted(method) | Cause::Removed(method) => self.replacement.or(Some(method)),
            Cause::Binding(_) | Cause::Unknown => None,
        }
    }
}

impl<'p> Analysis<'p> {
    /// Ranked by the time paid, then by the number of victims.
    pub fn recompilations(&self) -> Vec<Recompilation<'p>> {
        let profile = self.profile;
        let mut causes: Vec<Recompilation> = Vec::new();
        let mut positions: FxHashMap<Cause, usize> = FxHashMap::default();
        let mut invalidated: FxHashMap<(ProcessId, InstanceId), Vec<(Nanos, usize)>> = FxHashMap::default();
        let mut counted = FxHashSet::default();
        let replacement_of = replacements(profile);
        for (invalidation, &process) in profile.invalidations.iter().zip(&profile.invalidated_in) {
            let cause = invalidation.cause;
            let position = *positions.entry(cause).or_insert_with(|| {
                let (invalidations, recompiled, nodes) = Default::default();
                let replacement = if let Cause::Removed(old) = cause { replacement_of(old) } else { None };
                causes.push(Recompilation {
                    cause,
                    replacement,
                    invalidations,
                    victims: 0,
                    recompiled,
                    paid: 0,
                    collecting: 0,
                    nodes,
                });
                causes.len() - 1
            });
            causes[position].invalidations.push(invalidation);
            for &(victim, _) in &invalidation.victims {
                invalidated.entry((process, victim)).or_default().push((invalidation.at, position));
                causes[position].victims += usize::from(counted.insert((position, victim)));
            }
        }

        let mut by_victim: FxHashMap<(usize, InstanceId), Nanos> = FxHashMap::default();
        for entry in self.entries.iter().filter(|_| !invalidated.is_empty()) {
            // An image keeps no inferred code for most callees, so a victim is charged for its callees too.
            let mut charged_to: FxHashMap<InstanceId, Option<(usize, InstanceId)>> = FxHashMap::default();
            for id in entry.nodes(profile) {
                let node = &profile[id];
                let Some(instance) = node.instance else { continue };
                let inherited = profile[node.parent].instance.and_then(|caller| *charged_to.get(&caller)?);
                let payer = *charged_to.entry(instance).or_insert_with(|| {
                    let times = invalidated.get(&(node.process, instance)).map_or(&[][..], Vec::as_slice);
                    let before = &times[..times.partition_point(|&(at, _)| at <= entry.start)];
                    before.last().map(|&(_, position)| (position, instance)).or(inherited)
                });
                if let Some((position, victim)) = payer {
                    *by_victim.entry((position, victim)).or_default() += node.own;
                    causes[position].paid += node.own;
                    causes[position].nodes.push(id);
                }
            }
        }
        let pauses = profile.nodes.iter().filter(|node| node.activity == Activity::Collect);
        let mut collecting: FxHashMap<NodeId, Nanos> = FxHashMap::default();
        pauses.for_each(|pause| *collecting.entry(pause.parent).or_default() += pause.own);
        for cause in &mut causes {
            cause.collecting = cause.nodes.iter().filter_map(|id| collecting.get(id)).sum();
        }
        for ((position, victim), time) in by_victim {
            causes[position].recompiled.push((victim, time));
        }
        causes.iter_mut().for_each(|cause| cause.recompiled.sort_by_key(|&(victim, time)| (Reverse(time), victim)));
        causes.sort_by_key(|cause| Reverse((cause.paid, cause.victims)));
        causes
    }
}

/// Finds the next definition with a method's signature. For a method from an image, that is the run's first.
fn replacements(profile: &Profile) -> impl Fn(MethodId) -> Option<MethodId> {
    let mut first: FxHashMap<TypeId, MethodId> = FxHashMap::default();
    let mut next: FxHashMap<MethodId, Option<MethodId>> = FxHashMap::default();
    for &(method, _) in profile.definitions.iter().rev() {
        next.insert(method, first.insert(profile[method].signature, method));
    }
    move |old| next.get(&old).copied().unwrap_or_else(|| first.get(&profile[old].signature).copied())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, MILLISECOND};

    #[test]
    fn an_invalidation_costs_nothing_in_another_process() {
        let (mut sketch, mut child) = (Sketch::new(""), Sketch::child(5, 0));
        let (show, cause) = (sketch.base_call("show", &[]), Cause::Inserted(sketch.method("Main", "iszero", 1)));
        sketch.add(Event::Invalidation(Invalidation { at: 0, cause, on_load: false, victims: vec![(show, 0)] }));
        sketch.compile(&[], &[(show, 3, 4)]);
        sketch.pass(100);
        let show = child.base_call("show", &[]);
        child.compile(&[], &[(show, 10, 20)]);
        sketch.add_process(crate::model::ProcessKind::Worker, child);
        assert_eq!(Analysis::new(&sketch.finish()).recompilations()[0].paid, 7 * MILLISECOND);
    }

    #[test]
    fn only_compilation_after_the_invalidation_is_paid_and_it_outranks_counts() {
        let mut sketch = Sketch::new("");
        let [show, helper, idle, unused] = ["show", "helper", "idle", "unused"].map(|name| sketch.base_call(name, &[]));
        let main = sketch.call("main", 9, &[]);
        let (costly, wide) = (sketch.method("Main", "iszero", 1), sketch.method("Main", "isone", 2));
        sketch.compile(&[], &[(show, 100, 0)]);
        for (method, victims) in [(wide, vec![(idle, 0), (unused, 1)]), (costly, vec![(show, 0), (show, 0)])] {
            let cause = Cause::Inserted(method);
            sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
        }
        sketch.compile(&[], &[(main, 7, 7), (show, 10, 20), (helper, 1, 2)]);
        let profile = sketch.finish();
        let found = Analysis::new(&profile).recompilations();
        let rows: Vec<_> = found.iter().map(|cause| (cause.cause, cause.victims, cause.paid / MILLISECOND)).collect();
        assert_eq!(rows, [(Cause::Inserted(costly), 1, 33), (Cause::Inserted(wide), 2, 0)]);
    }
}
