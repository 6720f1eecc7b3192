//! The trees of code that one cause invalidated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pruning::heaviest;
use super::recompilation::Recompilation;
use crate::model::{InstanceId, Nanos};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Victim {
    pub instance: InstanceId,
    /// It calls the nearest victim before it that is less deep.
    pub depth: usize,
    /// What compiling it again cost. A victim that is in several trees is charged only in the first.
    pub paid: Nanos,
    pub paid_with_callers: Nanos,
    /// How many victims are below it in the tree, which are its direct and indirect callers.
    pub callers: usize,
}

impl Recompilation<'_> {
    /// The `limit` victims that lead to the most time paid, and then to the most victims, in pre-order.
    pub fn costliest_victims(&self, limit: usize) -> Vec<Victim> {
        let mut unpaid: FxHashMap<InstanceId, Nanos> = self.recompiled.iter().copied().collect();
        let (mut victims, mut parents, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for invalidation in &self.invalidations {
            let mut path: Vec<(u32, usize)> = Vec::new();
            for (at, &(instance, depth)) in invalidation.victims.iter().enumerate() {
                // Julia logs a victim again, without its callers, for each further callee that was invalidated.
                let has_callers = invalidation.victims.get(at + 1).is_some_and(|&(_, next)| next > depth);
                if !seen.insert(instance) && !has_callers {
                    continue;
                }
                path.truncate(path.partition_point(|&(outer, _)| outer < depth));
                parents.push(path.last().map(|&(_, parent)| parent));
                let paid = unpaid.remove(&instance).unwrap_or(0);
                victims.push(Victim { instance, depth: path.len(), paid, paid_with_callers: paid, callers: 0 });
                path.push((depth, victims.len() - 1));
            }
        }
        for (at, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                victims[parent].paid_with_callers += victims[at].paid_with_callers;
                victims[parent].callers += victims[at].callers + 1;
            }
        }
        let siblings = |first: usize, end: usize| -> Vec<usize> {
            let within = |at: usize| (at < end).then_some(at);
            std::iter::successors(within(first), |&at| within(at + victims[at].callers + 1)).collect()
        };
        let weight = |&at: &usize| (victims[at].paid_with_callers, victims[at].callers);
        let callers = |&at: &usize| siblings(at + 1, at + 1 + victims[at].callers);
        heaviest(siblings(0, victims.len()), limit, weight, callers).into_iter().map(|(at, _)| victims[at]).collect()
    }
}
