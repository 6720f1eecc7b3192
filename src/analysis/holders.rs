//! Maps nodes to the shapes of a chart that show them. Charts merge and fold nodes, so a node has no shape of its own.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Nanos, NodeId, Profile};

pub struct Holders<'p> {
    profile: &'p Profile,
    /// For each node, the shape whose width includes that node's own time.
    shapes: Vec<Option<u32>>,
    /// For each shape, the own time of all the nodes that it shows.
    held: FxHashMap<u32, Nanos>,
}

impl<'p> Holders<'p> {
    pub(super) fn new(profile: &'p Profile, shapes: Vec<Option<u32>>) -> Self {
        let mut holders = Self { profile, shapes, held: FxHashMap::default() };
        holders.held = holders.times(profile.node_ids());
        holders
    }

    /// The shapes that show these nodes: the one with most of their time, and then any that they fill at least half of.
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
