//! Code that was compiled for a call in the user's code which never happened.
//!
//! ```text
//! main (ran) ─┬─ status (ran) ─── throw_boundserror (never ran)    ordinary: every function has such callees
//!             └─ report (never ran) ─┬─ sort! (never ran)          unused
//!                                    └─ string (ran elsewhere)     ordinary
//! ```
//!
//! Half of a healthy script's native code never runs, so only the code below such a call is counted.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{MANY_UNCALLED, POOLED};
use crate::model::{Activity, InstanceId, Nanos, Owner, Status};

/// One call in the source, over all the specializations of its caller.
pub struct DeadCall {
    pub callee: InstanceId,
    /// The callee, and all that was compiled for it and never ran.
    pub instances: Vec<InstanceId>,
    pub cost: Nanos,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It ran, or was inlined into something that did.
    Ran,
    /// It was compiled for the dead call with this index.
    Unused(usize),
    /// It never ran, but that is up to the library that calls it.
    Spare,
}

/// Costliest first.
pub(super) fn find(clues: &Clues) -> Vec<DeadCall> {
    let (profile, analysis) = (clues.profile, clues.analysis);
    // A script that stopped early has not shown which calls it makes.
    if profile.status() != Status::Ok {
        return Vec::new();
    }
    let below = Below::count(clues);
    let function = |instance: InstanceId| profile.method_of(instance).map(|method| method.function);
    // Julia compiles a call for each type in a small union, and the call happened if any of those ran.
    let made: FxHashSet<_> = (clues.lineage.order.iter().filter(|&&instance| below[instance.0 as usize].any_ran))
        .filter(|&&instance| profile[instance].entered != Some(false))
        .map(|&instance| (analysis.cost(instance).caller, function(instance)))
        .collect();
    let never_happened = |caller: InstanceId, callee: InstanceId| {
        let Below { any_ran, never_ran } = below[callee.0 as usize];
        // An inlined callee has no code of its own to watch. A library's is judged by its callees, and the user's is
        // left for its own calls to be judged one by one.
        let is_dead = profile[callee].entered == Some(false)
            || !any_ran && never_ran >= MANY_UNCALLED && profile.owner(callee) != Owner::User;
        // Julia also infers distant callees right under the entry, when their cached code is missing.
        let is_direct = || {
            let parent = profile[analysis.nodes_of(callee)[0]].parent;
            matches!(profile[parent].activity, Activity::Infer(_) | Activity::Optimize(_))
        };
        is_dead
            && profile.owner(caller) == Owner::User
            && is_direct()
            && !made.contains(&(Some(caller), function(callee)))
    };

    let mut fates = vec![Fate::Ran; profile.instances.len()];
    let mut calls: Vec<DeadCall> = Vec::new();
    let mut numbers = FxHashMap::default();
    for &instance in &clues.lineage.order {
        let caller = analysis.cost(instance).caller;
        let inherited = caller.map_or(Fate::Ran, |caller| fates[caller.0 as usize]);
        let fate = match (profile[instance].entered, inherited, caller) {
            (Some(true), ..) => Fate::Ran,
            (_, Fate::Ran, Some(caller)) if never_happened(caller, instance) => {
                let site = (profile[caller].method.ok_or(caller), function(instance));
                Fate::Unused(*numbers.entry(site).or_insert_with(|| {
                    calls.push(DeadCall { callee: instance, instances: Vec::new(), cost: 0 });
                    calls.len() - 1
                }))
            }
            (Some(false), Fate::Ran, _) => Fate::Spare,
            _ => inherited,
        };
        fates[instance.0 as usize] = fate;
        if let Fate::Unused(number) = fate {
            calls[number].instances.push(instance);
            calls[number].cost += analysis.cost(instance).total;
        }
    }
    calls.sort_by_key(|call| Reverse(call.cost));
    calls
}

pub(super) fn suspects<'p>(clues: &Clues<'p>, mut calls: Vec<DeadCall>) -> Vec<Suspect<'p>> {
    calls.retain(|call| {
        // A package under development has rare branches everywhere, so each of its calls must be costly by itself.
        let caller = clues.analysis.cost(call.callee).caller.and_then(|caller| clues.profile[caller].method);
        let is_in_script = caller.is_none_or(|method| clues.is_scripts(method));
        call.cost >= if is_in_script { clues.floor / POOLED } else { 2 * clues.floor }
    });
    let nodes = clues.work_on(calls.iter().flat_map(|call| &call.instances).copied());
    vec![Suspect { evidence: Evidence::DeadCalls(calls), nodes }]
}

/// What is known of an instance and its callees.
#[derive(Clone, Copy, Default)]
struct Below {
    any_ran: bool,
    never_ran: usize,
}

impl Below {
    /// The counts for each instance, indexed by its id.
    fn count(clues: &Clues) -> Vec<Self> {
        let mut below = vec![Self::default(); clues.profile.instances.len()];
        for &instance in clues.lineage.order.iter().rev() {
            let (own, entered) = (&mut below[instance.0 as usize], clues.profile[instance].entered);
            own.any_ran |= entered == Some(true);
            own.never_ran += usize::from(entered == Some(false));
            let own = *own;
            if let Some(caller) = clues.analysis.cost(instance).caller {
                below[caller.0 as usize].any_ran |= own.any_ran;
                below[caller.0 as usize].never_ran += own.never_ran;
            }
        }
        below
    }
}
