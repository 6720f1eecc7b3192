//! The tree of timed work.

use super::{Activity, InstanceId, Location, Nanos, Phase, ProcessId, Profile, StackId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    pub activity: Activity,
    pub phase: Phase,
    /// The root is its own parent.
    pub parent: NodeId,
    /// The instance that is charged for this work. Only nodes in the compile phases have one.
    pub instance: Option<InstanceId>,
    /// The call stack that asked for this work, where one was taken.
    pub stack: Option<StackId>,
    /// The innermost line of the user's code that led here.
    pub line: Option<Location>,
    /// The expression nodes that a macro returned, or the statements that lowering or a generator produced.
    pub size: Option<u32>,
    pub process: ProcessId,
    pub thread: u16,
    /// Whether `start` and `end` are clock readings. Otherwise only the duration is known.
    pub timed: bool,
    pub start: Nanos,
    pub end: Nanos,
    /// Exclusive time.
    pub own: Nanos,
    /// The time of the node and all its descendants.
    pub total: Nanos,
    /// The nodes of its subtree, itself among them.
    pub(super) count: u32,
}

impl Node {
    pub(super) fn under(parent_id: NodeId, parent: Option<&Self>, activity: Activity, start: Nanos) -> Self {
        let phase = Phase::of(activity, parent.map_or(Phase::Run, |parent| parent.phase));
        // A collection is due to all that was allocated before it, and not to the method that it interrupts.
        let inherited = || parent.filter(|_| phase.is_compile() && activity != Activity::Collect)?.instance;
        Self {
            activity,
            phase,
            parent: parent_id,
            instance: instance_in(activity).or_else(inherited),
            stack: None,
            line: None,
            size: None,
            process: parent.map_or(ProcessId::MAIN, |parent| parent.process),
            thread: parent.map_or(0, |parent| parent.thread),
            timed: true,
            start,
            end: Nanos::MAX,
            own: 0,
            total: 0,
            count: 1,
        }
    }
}

pub(super) fn instance_in(activity: Activity) -> Option<InstanceId> {
    use Activity::*;
    match activity {
        InferenceEntry(instance) | Infer(instance) | Optimize(instance) | Generate(instance) => Some(instance),
        Jit(instance) | Emit(instance) => Some(instance),
        LlvmOptimize(instance) | Native(instance) => instance,
        _ => None,
    }
}

impl Profile {
    pub fn node_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The node and its descendants, in pre-order.
    pub fn subtree(&self, node: NodeId) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (node.0..node.0 + self[node].count).map(NodeId)
    }

    /// The node, its parent and so on, up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| (node != NodeId::ROOT).then(|| self[node].parent))
    }

    /// Gives a line to the work of tasks that have none of the user's code on their stack.
    ///
    /// The line is that of the task's own function, if the user wrote it. A package's task gets the line on which the
    /// main task was last seen, within the statement that was running.
    pub(super) fn place_tasks(&mut self) {
        let is_top = |id: &NodeId| self[*id].parent == NodeId::ROOT;
        let is_stray = |id: &NodeId| self[*id].line.is_none() && self[*id].instance.is_some();
        let strays: Vec<NodeId> = self.node_ids().filter(is_top).filter(is_stray).collect();
        if strays.is_empty() {
            return;
        }
        let statements =
            self.node_ids().filter(is_top).filter(|&id| matches!(self[id].activity, Activity::Statement(_)));
        let statements = statements.filter(|&id| self[id].process == ProcessId::MAIN);
        let mut seen: Vec<(Nanos, Nanos, Location)> = Vec::new();
        for statement in statements {
            let nodes = self.subtree(statement).map(|id| &self[id]);
            let placed = nodes.filter(|node| node.stack.is_some() || matches!(node.activity, Activity::Statement(_)));
            seen.extend(placed.filter_map(|node| Some((node.start, self[statement].end, node.line?))));
        }
        seen.sort_unstable();
        for id in strays {
            let Node { start, instance, .. } = self[id];
            let own =
                instance.and_then(|it| self.method_of(it)).map(|it| it.location).filter(|&at| self.is_user_line(at));
            let last = seen[..seen.partition_point(|&(at, ..)| at <= start)].last().filter(|&&(_, end, _)| start < end);
            let line = own.or(last.map(|&(.., line)| line));
            for inner in self.subtree(id) {
                let node = &mut self.nodes[inner.index()];
                node.line = node.line.or(line);
            }
        }
    }

    /// The line of the user's code that a node names by itself, without asking its parent.
    pub fn own_line(&self, node: &Node) -> Option<Location> {
        let named = match node.activity {
            Activity::Statement(location) => Some(location),
            Activity::Lower { location } | Activity::Macro { call: location, .. } => location,
            _ => None,
        };
        let in_stack = self.frames_of(node.stack).filter_map(|frame| frame.location);
        named.into_iter().chain(in_stack).find(|&location| self.is_user_line(location))
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, MILLISECOND, PauseKind, Phase, Place};

    #[test]
    fn a_tasks_work_belongs_to_its_own_function_or_to_the_line_that_waits_for_it() {
        let mut sketch = Sketch::new("");
        let (own, theirs, spawner) =
            (sketch.call("1#0", 3, &[]), sketch.base_call("sort", &[]), sketch.base_call("combine", &[]));
        let statement = sketch.statement(9);
        sketch.compile(&[("main", 5)], &[(spawner, 10, 0)]);
        sketch.place = Place { thread: 0, task: 1 };
        [own, theirs].into_iter().for_each(|instance| sketch.compile(&[], &[(instance, 10, 0)]));
        sketch.place = Place::default();
        sketch.end(statement);
        let at_exit = sketch.base_call("close", &[]);
        sketch.compile(&[], &[(at_exit, 10, 0)]);
        let profile = sketch.finish();
        let line = |of| profile.nodes.iter().find(|node| node.activity == Activity::Infer(of)).unwrap().line;
        assert_eq!([own, theirs, at_exit].map(|of| line(of).map(|at| at.line)), [Some(3), Some(5), None]);
    }

    #[test]
    fn jlats_own_work_is_never_the_scripts_running() {
        let mut sketch = Sketch::new("");
        let statement = sketch.statement(1);
        sketch.pass(100);
        sketch.add(Event::Pause {
            kind: PauseKind::Probe { thread: 0 },
            start: 20 * MILLISECOND,
            end: 90 * MILLISECOND,
        });
        sketch.end(statement);
        let profile = sketch.finish();
        let time = |phase| profile.nodes.iter().filter(|node| node.phase == phase).map(|node| node.own).sum::<u64>();
        assert_eq!([Phase::Run, Phase::Startup].map(time), [30 * MILLISECOND, 70 * MILLISECOND]);
    }
}
