//! Turns begin and end events into nodes, with one stack of open spans for each task.
//!
//! The nodes have no durations yet. `sweep` works those out from the switches and pauses that are noted here.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{Activity, Nanos, Node, NodeId, PauseKind, Place, ProcessId, SpanId, StackId, Step};

/// From `at` on, `thread` works on `node`.
pub(super) struct Switch {
    pub at: Nanos,
    pub process: ProcessId,
    pub thread: u16,
    pub node: Option<NodeId>,
}

/// Nodes known by duration only, whose time is yet to be taken out of `host`.
pub(super) struct Work {
    pub host: NodeId,
    pub nodes: std::ops::Range<usize>,
}

pub(super) struct Pause {
    pub process: ProcessId,
    pub kind: PauseKind,
    pub start: Nanos,
    pub end: Nanos,
}

pub(super) struct Timeline {
    pub nodes: Vec<Node>,
    pub switches: Vec<Switch>,
    pub work: Vec<Work>,
    pub pauses: Vec<Pause>,
    /// The process whose events are being read. `spans`, `tasks` and `threads` describe that process alone.
    pub process: ProcessId,
    /// The latest time in any event of that process.
    pub now: Nanos,
    startup: NodeId,
    spans: Vec<(NodeId, u32)>,
    /// Entries into inference after which LLVM was seen at work, and when it was seen to be done.
    natives: Vec<(NodeId, Nanos)>,
    tasks: FxHashMap<u32, Task>,
    /// For each thread, its tasks that have open spans. The one that was seen last is taken to be running.
    threads: FxHashMap<u16, Vec<u32>>,
}

#[derive(Default)]
struct Task {
    thread: u16,
    open: Vec<NodeId>,
    last_entry: Option<NodeId>,
}

impl Default for Timeline {
    fn default() -> Self {
        let root = Node::under(NodeId::ROOT, None, Activity::Session, 0);
        let startup = Node::under(NodeId::ROOT, Some(&root), Activity::Startup, 0);
        Self {
            nodes: vec![root, startup],
            switches: vec![Switch { at: 0, process: ProcessId::MAIN, thread: 0, node: Some(NodeId(1)) }],
            work: Vec::new(),
            pauses: Vec::new(),
            process: ProcessId::MAIN,
            now: 0,
            startup: NodeId(1),
            spans: Vec::new(),
            natives: Vec::new(),
            tasks: FxHashMap::default(),
            threads: FxHashMap::default(),
        }
    }
}

impl Timeline {
    pub fn begin_process(&mut self, start: Nanos) {
        (self.process, self.now) = (ProcessId(self.process.0 + 1), start);
        self.startup = self.push_in_process(NodeId::ROOT, Activity::Startup, start);
        self.switches.push(Switch { at: start, process: self.process, thread: 0, node: Some(self.startup) });
    }

    /// Returns the time of the process's last event. A child's open spans end there, and the main process's stay open.
    pub fn end_process(&mut self) -> Nanos {
        let (tasks, threads) = (std::mem::take(&mut self.tasks), std::mem::take(&mut self.threads));
        self.spans.clear();
        if self.process != ProcessId::MAIN {
            for open in tasks.into_values().flat_map(|task| task.open).chain([self.startup]) {
                let node = &mut self.nodes[open.index()];
                node.end = node.end.min(self.now);
            }
            threads.into_keys().chain([0]).for_each(|thread| self.switch(thread));
        }
        self.now
    }

    pub fn end_startup(&mut self) {
        self.nodes[self.startup.index()].end = self.now;
        self.switch(0);
    }

    pub fn innermost(&self, task: u32) -> NodeId {
        self.tasks.get(&task).and_then(|task| task.open.last().copied()).unwrap_or(NodeId::ROOT)
    }

    /// The open spans of each task.
    pub fn open(&self) -> impl Iterator<Item = &[NodeId]> {
        self.threads.values().flatten().map(|task| self.tasks[task].open.as_slice())
    }

    pub fn begin(&mut self, place: Place, activity: Activity, stack: Option<StackId>) {
        let node = self.push_in_process(self.innermost(place.task), activity, self.now);
        self.nodes[node.index()] = Node { stack, thread: place.thread, ..self.nodes[node.index()].clone() };
        self.spans.push((node, place.task));
        self.leave_thread(place.task);
        let task = self.tasks.entry(place.task).or_default();
        task.open.push(node);
        let before = std::mem::replace(&mut task.thread, place.thread);
        if before != place.thread {
            self.switch(before);
        }
        self.resume(place.task);
    }

    pub fn end(&mut self, span: SpanId, size: Option<u32>) -> Result<()> {
        let &(node, number) = self.spans.get(span.0 as usize).context("a span ends before it begins")?;
        let task = self.tasks.entry(number).or_default();
        let depth = task.open.iter().rposition(|&open| open == node).context("a span ends twice")?;
        for ended in task.open.drain(depth..) {
            self.nodes[ended.index()].end = self.now;
        }
        self.nodes[node.index()].size = size;
        if matches!(self.nodes[node.index()].activity, Activity::InferenceEntry(_)) {
            task.last_entry = Some(node);
        }
        self.leave_thread(number);
        self.resume(number);
        Ok(())
    }

    pub fn add_work(&mut self, place: Place, stack: Option<StackId>, steps: &[Step]) -> Result<()> {
        // LLVM's time is recorded late, so it is placed right after the task's last entry into inference returned.
        let is_llvm = matches!(steps.first(), Some(Step { activity: Activity::Jit(_), .. }));
        let entry = self.tasks.get(&place.task).and_then(|task| task.last_entry).filter(|_| is_llvm);
        let (host, start) = match entry.map(|entry| &self.nodes[entry.index()]) {
            Some(entry) => (entry.parent, entry.end),
            None => (self.innermost(place.task), self.now),
        };
        // A child process has no node for its plain running, so there is no host to take this work out of.
        if self.nodes[host.index()].process != self.process {
            return Ok(());
        }
        let first = self.nodes.len();
        let mut path = vec![host];
        for step in steps {
            let parent = *path.get(step.depth as usize).context("a step has no caller")?;
            path.truncate(step.depth as usize + 1);
            let id = self.push_in_process(parent, step.activity, start);
            path.push(id);
            let node = &mut self.nodes[id.index()];
            (node.timed, node.own, node.thread) = (false, step.exclusive, place.thread);
            node.stack = stack.filter(|_| step.depth == 0);
        }
        self.work.push(Work { host, nodes: first..self.nodes.len() });
        Ok(())
    }

    pub fn native_under_way(&mut self, place: Place) {
        let task = self.tasks.get(&place.task).filter(|_| self.process == ProcessId::MAIN);
        self.natives.extend(task.and_then(|task| Some((task.last_entry?, Nanos::MAX))));
    }

    pub fn native_done(&mut self) {
        if let Some((_, done)) = self.natives.last_mut() {
            *done = self.now;
        }
    }

    /// Adds a span for LLVM's work if the run was cut short at `end` during that work, and no probe gave it a span.
    pub fn add_unfinished_native(&mut self, end: Nanos) {
        let natives = self.natives.iter().map(|&(entry, done)| (&self.nodes[entry.index()], done));
        let Some((entry, _)) = natives.rev().find(|&(entry, done)| entry.end <= end && end < done) else { return };
        let Node { parent, instance, end: at, stack, thread, .. } = *entry;
        let id = self.push(parent, Activity::LlvmOptimize(instance), at);
        (self.nodes[id.index()].stack, self.nodes[id.index()].thread) = (stack, thread);
        self.switches.push(Switch { at, process: ProcessId::MAIN, thread, node: Some(id) });
    }

    pub fn push(&mut self, parent: NodeId, activity: Activity, start: Nanos) -> NodeId {
        self.nodes.push(Node::under(parent, Some(&self.nodes[parent.index()]), activity, start));
        NodeId(self.nodes.len() as u32 - 1)
    }

    fn push_in_process(&mut self, parent: NodeId, activity: Activity, start: Nanos) -> NodeId {
        let id = self.push(parent, activity, start);
        self.nodes[id.index()].process = self.process;
        id
    }

    fn leave_thread(&mut self, task: u32) {
        let tasks = self.tasks.get(&task).and_then(|task| self.threads.get_mut(&task.thread));
        if let Some(tasks) = tasks
            && let Some(position) = tasks.iter().rposition(|&other| other == task)
        {
            tasks.remove(position);
        }
    }

    fn resume(&mut self, number: u32) {
        let task = &self.tasks[&number];
        if !task.open.is_empty() {
            self.threads.entry(task.thread).or_default().push(number);
        }
        self.switch(task.thread);
    }

    fn switch(&mut self, thread: u16) {
        let node = self.threads.get(&thread).and_then(|tasks| tasks.last()).map(|&task| self.innermost(task));
        self.switches.push(Switch { at: self.now, process: self.process, thread, node });
    }
}
