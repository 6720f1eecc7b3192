//! Which instance led to which, through inference and through calls at run time.

use crate::analysis::Analysis;
use crate::analysis::thresholds::NEAR_FRAMES;
use crate::model::InstanceId;

pub struct Lineage {
    /// The instances that the compiler worked on, in the order in which it began. Parents come first.
    pub order: Vec<InstanceId>,
    links: Vec<LineageLinks>,
}

#[derive(Clone, Copy, Default)]
struct LineageLinks {
    parent: Option<InstanceId>,
    first_child: Option<InstanceId>,
    next_sibling: Option<InstanceId>,
    seen: bool,
}

impl Lineage {
    pub fn new(analysis: &Analysis) -> Self {
        let profile = analysis.profile;
        let mut links = vec![LineageLinks::default(); profile.instances.len()];
        let mut order = Vec::new();
        for instance in profile.nodes.iter().filter_map(|node| node.instance) {
            if links[instance.0 as usize].seen {
                continue;
            }
            let running = profile.frames_of(analysis.entry_of(instance).and_then(|entry| entry.stack));
            let callers = analysis.cost(instance).caller.into_iter();
            let parent = callers
                .chain(running.take(NEAR_FRAMES).filter_map(|frame| frame.instance))
                .find(|parent| links[parent.0 as usize].seen);
            let next_sibling = parent.and_then(|parent| links[parent.0 as usize].first_child.replace(instance));
            links[instance.0 as usize] = LineageLinks { parent, first_child: None, next_sibling, seen: true };
            order.push(instance);
        }
        Self { order, links }
    }

    pub fn parent(&self, instance: InstanceId) -> Option<InstanceId> {
        self.links[instance.0 as usize].parent
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(&self, instance: InstanceId) -> impl Iterator<Item = InstanceId> {
        std::iter::successors(self.parent(instance), |&instance| self.parent(instance))
    }

    /// These instances and all that they led to by way of instances that `follow` accepts, each once.
    pub fn offspring(&self, roots: &[InstanceId], follow: impl Fn(InstanceId) -> bool) -> Vec<InstanceId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut found: Vec<InstanceId> = roots.iter().copied().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            let first = self.links[parent.0 as usize].first_child;
            let children = std::iter::successors(first, |child| self.links[child.0 as usize].next_sibling);
            found.extend(children.filter(|&child| follow(child) && seen.insert(child)));
            next += 1;
        }
        found
    }
}
