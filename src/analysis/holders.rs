//! Which shapes of a chart stand for some work. A chart has no shape for each node: it merges some, and folds others.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Nanos, NodeId, Profile};

pub struct Holders<'p> {
    profile: &'p Profile,
    /// By node, the shape whose width has that node's own time.
    shapes: Vec<Option<u32>>,
    /// By shape.
    held: FxHashMap<u32, Nanos>,
}

impl<'p> Holders<'p> {
    pub(super) fn new(profile: &'p Profile, shapes: Vec<Option<u32>>) -> Self {
        let mut holders = Self { profile, shapes, held: FxHashMap::default() };
        holders.held = holders.times(profile.node_ids());
        holders
    }

    /// The shapes that are mostly this work, or else the one that has most of it. Those with most of it come first.
    pub fn of(&self, nodes: &[NodeId]) -> Vec<u32> {
        let mut times: Vec<_> = self.times(nodes.iter().copied()).into_iter().collect();
        times.sort_unstable_by_key(|&(shape, time)| (Reverse(time), shape));
        let is_mostly_it = |&(shape, time): &(u32, Nanos)| time >= self.held[&shape] / 2;
        let shown = times.iter().enumerate().filter(|(rank, it)| *rank == 0 || is_mostly_it(it));
        shown.map(|(_, &(shape, _))| shape).collect()
    }

    fn times(&self, nodes: impl Iterator<Item = NodeId>) -> FxHashMap<u32, Nanos> {
        let mut times: FxHashMap<u32, Nanos> = FxHashMap::default();
        for node in nodes.filter(|&node| self.profile[node].own > 0) {
            if let Some(&Some(shape)) = self.shapes.get(node.index()) {
                *times.entry(shape).or_default() += self.profile[node].own;
            }
        }
        times
    }
}
