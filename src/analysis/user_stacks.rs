//! The lines of the user's code that were on the stack for each piece of work.

use rustc_hash::FxHashMap;

use super::call_tree::{Call, CallTree, Label, ROOT};
use crate::model::{Activity, Location, NameId, NodeId, Profile};

pub(super) struct UserStacks<'p> {
    profile: &'p Profile,
    /// The call stacks, with only the user's lines left in them.
    tree: CallTree,
    /// For each stack, its innermost call in `tree`.
    positions: Vec<u32>,
    /// For each statement of an included file, the call in `tree` that ran the `include`.
    includers: FxHashMap<NodeId, u32>,
}

/// One pass through a file: its parsing, and then its statements, which are children of one node.
struct Inclusion {
    file: NameId,
    statements: Vec<NodeId>,
    /// The inclusion that it is within.
    outer: Option<usize>,
    callers: Option<u32>,
}

impl<'p> UserStacks<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut tree = CallTree::empty();
        let mut positions: Vec<u32> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            let caller = stack.caller.map_or(ROOT, |caller| positions[caller.0 as usize]);
            let line = profile[stack.frame].location.filter(|&line| profile.is_user_line(line));
            positions.push(line.map_or(caller, |_| tree.caller_or_child(caller, Call::new(Label::Line(line)))));
        }
        let mut stacks = Self { profile, tree, positions, includers: FxHashMap::default() };
        for Inclusion { statements, callers, .. } in stacks.inclusions() {
            stacks.includers.extend(statements.into_iter().filter_map(|statement| Some((statement, callers?))));
        }
        stacks
    }

    /// Innermost first.
    pub fn lines(&self, node: NodeId) -> impl Iterator<Item = Label> {
        let innermost = self.recorded(node).or_else(|| self.includers.get(&node).copied());
        self.tree.path(innermost.unwrap_or(ROOT)).map(|(_, call)| call.label)
    }

    fn recorded(&self, node: NodeId) -> Option<u32> {
        self.profile[node].stack.map(|stack| self.positions[stack.0 as usize])
    }

    /// Finds the callers of each `include`. A statement has no stack, but those within it show the `include`.
    fn inclusions(&self) -> Vec<Inclusion> {
        let profile = self.profile;
        let mut inclusions: Vec<Inclusion> = Vec::new();
        let mut within: Vec<Option<usize>> = vec![None; profile.nodes.len()];
        let mut latest_under: FxHashMap<NodeId, usize> = FxHashMap::default();
        for id in profile.node_ids() {
            let node = &profile[id];
            let mut inclusion = within[node.parent.index()];
            match node.activity {
                Activity::Parse { file } if profile.source(file).is_some() => {
                    latest_under.insert(node.parent, inclusions.len());
                    inclusions.push(Inclusion { file, statements: Vec::new(), outer: inclusion, callers: None });
                }
                Activity::Statement(line) | Activity::Lower { location: Some(line) } => {
                    let latest = latest_under.get(&node.parent).copied();
                    if let Some(latest) = latest.filter(|&latest| inclusions[latest].file == line.file) {
                        inclusions[latest].statements.push(id);
                        inclusion = Some(latest);
                    }
                }
                _ => {}
            }
            within[id.index()] = inclusion;
            let Some(innermost) = self.recorded(id) else { continue };
            while let Some(open) = inclusion.map(|index| &mut inclusions[index]).filter(|it| it.callers.is_none()) {
                open.callers = self.callers_of(open.file, innermost);
                inclusion = open.outer;
            }
        }
        inclusions
    }

    /// The part of a stack above its outermost line in `file`.
    fn callers_of(&self, file: NameId, innermost: u32) -> Option<u32> {
        let is_in_it = |label| matches!(label, Label::Line(Some(Location { file: its, .. })) if its == file);
        let (outermost, _) = self.tree.path(innermost).filter(|(_, call)| is_in_it(call.label)).last()?;
        Some(self.tree.parent(outermost))
    }
}
