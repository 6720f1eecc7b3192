//! Entries into the compiler: running code called something that had no native code yet.

use crate::model::{Activity, InstanceId, Location, Nanos, NodeId, Profile, StackId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub u32);

#[derive(Debug, Clone)]
pub struct Entry {
    /// What was called.
    pub instance: InstanceId,
    /// The call stack at the call, which was a runtime dispatch unless it came from top-level code.
    pub stack: Option<StackId>,
    /// The innermost line of the user's code that led to the call.
    pub line: Option<Location>,
    /// What was running: a statement, an `eval`, a macro, an `__init__` or the root.
    pub host: NodeId,
    pub start: Nanos,
    /// With all callees.
    pub total: Nanos,
    /// The entry's top nodes. Julia asks separately for inference and then for native code, so there can be two.
    pub roots: (NodeId, Option<NodeId>),
}

impl Entry {
    pub fn nodes(&self, profile: &Profile) -> impl Iterator<Item = NodeId> {
        std::iter::once(self.roots.0).chain(self.roots.1).flat_map(|root| profile.subtree(root))
    }
}

pub(super) fn find(profile: &Profile) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut next_outside = 0;
    for id in profile.node_ids() {
        let node = &profile[id];
        let Some(instance) = node.instance.filter(|_| id.index() >= next_outside) else { continue };
        next_outside = id.index() + profile.subtree(id).len();
        let continues = |entry: &&mut Entry| {
            (entry.instance, entry.host, entry.roots.1) == (instance, node.parent, None)
                && matches!(node.activity, Activity::Jit(_))
        };
        match entries.last_mut().filter(continues) {
            Some(entry) => (entry.total, entry.roots.1) = (entry.total + node.total, Some(id)),
            None => entries.push(Entry {
                instance,
                stack: node.stack,
                line: node.line,
                host: node.parent,
                start: node.start,
                total: node.total,
                roots: (id, None),
            }),
        }
    }
    entries
}
