//! Divides a run's time among the nodes of a `Timeline`, and returns those nodes in pre-order with their times.
//!
//! ```text
//! thread 0   statement ─ infer ──────── statement ─────────
//! thread 1                    jit (waits) ─ native ──
//! charged    run         inference          native     run
//! ```
//!
//! A moment is run time only when no thread is in another phase. So on one thread the phases add up to the wall
//! time, and on several they exceed it by the work that overlapped. The threads of other processes count as further
//! threads, except that they never wait for this one's compiler. Pauses come out of the node that they interrupt: a
//! garbage collection becomes its child, and all of jlat's own work is one node under the root.

use rustc_hash::FxHashMap;

use super::timeline::{Timeline, Work};
use super::{Activity, Child, ChildKind, NameId, Nanos, Node, NodeId, PauseKind, Phase, ProcessId};

pub(super) struct Swept {
    /// In pre-order.
    pub nodes: Vec<Node>,
    /// The final id of each of the timeline's nodes, unless it began after the end.
    pub new_ids: Vec<Option<NodeId>>,
    pub lock_wait: Nanos,
}

pub(super) fn sweep(mut timeline: Timeline, children: &[Child], end: Nanos) -> Swept {
    let lock_wait = charge(&mut timeline, children, end);
    for work in std::mem::take(&mut timeline.work) {
        take_from_host(&mut timeline.nodes, &work);
    }
    let (nodes, new_ids) = into_pre_order(timeline.nodes, end);
    Swept { nodes, new_ids, lock_wait }
}

type Thread = (ProcessId, u16);

enum Transition {
    Switch(Thread, Option<NodeId>),
    Precompiling(NameId, bool),
    Paused((ProcessId, PauseKind), bool),
}

/// Adds each moment up to `end` to the nodes at work in it. Returns the time that threads waited for each other.
fn charge(timeline: &mut Timeline, children: &[Child], end: Nanos) -> Nanos {
    let switches = std::mem::take(&mut timeline.switches).into_iter();
    let mut events: Vec<_> =
        switches.map(|switch| (switch.at, Transition::Switch((switch.process, switch.thread), switch.node))).collect();
    for child in children {
        if let ChildKind::Precompile { package } = child.kind {
            events.push((child.start, Transition::Precompiling(package, true)));
            events.push((child.end, Transition::Precompiling(package, false)));
        }
    }
    for pause in std::mem::take(&mut timeline.pauses) {
        let kind = (pause.process, pause.kind);
        events.extend([(pause.start, Transition::Paused(kind, true)), (pause.end, Transition::Paused(kind, false))]);
    }
    events.push((end, Transition::Switch((ProcessId::MAIN, 0), None)));
    events.sort_by_key(|&(at, _)| at);

    let mut moment = Moment::default();
    let mut clock = 0;
    for (at, event) in events.into_iter().take_while(|&(at, _)| at <= end) {
        moment.charge(timeline, clock, at - clock);
        clock = at;
        match event {
            Transition::Switch(thread, node) => {
                moment.working.retain(|&(other, _)| other != thread);
                moment.working.extend(node.map(|node| (thread, node)));
            }
            Transition::Precompiling(package, true) => moment.precompiling.push(package),
            Transition::Precompiling(package, false) => moment.precompiling.retain(|&other| other != package),
            Transition::Paused(kind, true) => moment.pauses.push(kind),
            Transition::Paused(kind, false) => {
                if let Some(position) = moment.pauses.iter().position(|&other| other == kind) {
                    moment.pauses.swap_remove(position);
                }
            }
        }
    }
    moment.lock_wait
}

#[derive(Default)]
struct Moment {
    /// Each thread's node, in the order in which they got there.
    working: Vec<(Thread, NodeId)>,
    precompiling: Vec<NameId>,
    pauses: Vec<(ProcessId, PauseKind)>,
    /// The nodes made here for collections, precompilation and jlat's own work, by their parent and activity.
    derived: FxHashMap<(NodeId, Activity), NodeId>,
    lock_wait: Nanos,
}

impl Moment {
    fn charge(&mut self, timeline: &mut Timeline, start: Nanos, time: Nanos) {
        let mut charged = false;
        for index in 0..self.working.len() {
            let ((process, thread), id) = self.working[index];
            if self.pauses.contains(&(process, PauseKind::Probe { thread })) {
                continue;
            } else if self.waits_for_compiler(&timeline.nodes, index) {
                self.lock_wait += time;
            } else if timeline.nodes[id.index()].phase != Phase::Run && !self.waits_for_child(&timeline.nodes, id) {
                self.charge_node(timeline, id, start, time);
                charged = true;
            }
        }
        if charged {
            return;
        }
        if self.pauses.iter().any(|pause| matches!(pause, (ProcessId::MAIN, PauseKind::Probe { .. }))) {
            self.charge_derived(timeline, NodeId::ROOT, Activity::Probe, start, time);
        } else {
            let main = self.working.iter().filter(|((process, _), _)| *process == ProcessId::MAIN).min();
            self.charge_node(timeline, main.map_or(NodeId::ROOT, |&(_, node)| node), start, time);
        }
    }

    /// Whether a thread that asks for code is waiting, because another of its process is compiling or asked first.
    fn waits_for_compiler(&self, nodes: &[Node], index: usize) -> bool {
        let asks_for_code = |id: NodeId| matches!(nodes[id.index()].activity, Activity::Jit(_));
        let ((process, _), id) = self.working[index];
        let mut others = self.working.iter().enumerate().filter(|(_, ((other, _), _))| *other == process);
        asks_for_code(id)
            && others.any(|(position, &((_, thread), other))| match asks_for_code(other) {
                true => position < index && !self.pauses.contains(&(process, PauseKind::Probe { thread })),
                false => nodes[other.index()].phase.is_compile(),
            })
    }

    /// Whether an import is waiting for precompilation while a later process is charged for the same moment.
    fn waits_for_child(&self, nodes: &[Node], id: NodeId) -> bool {
        let node = &nodes[id.index()];
        let mut others = self.working.iter().map(|(_, other)| &nodes[other.index()]);
        (node.phase == Phase::Load && !self.precompiling.is_empty())
            && others.any(|other| other.process > node.process && other.phase != Phase::Run)
    }

    /// Charges time to a node, or to a child of it that stands for a precompilation or a garbage collection.
    ///
    /// The wait for several precompilations is divided evenly between their packages.
    fn charge_node(&mut self, timeline: &mut Timeline, id: NodeId, start: Nanos, time: Nanos) {
        let Node { phase, process, .. } = timeline.nodes[id.index()];
        let count = self.precompiling.len() as Nanos;
        if count > 0 && process == ProcessId::MAIN && matches!(phase, Phase::Load | Phase::Run) {
            for position in 0..count {
                let activity = Activity::Precompile { package: self.precompiling[position as usize] };
                self.charge_derived(timeline, id, activity, start, time / count + Nanos::from(position < time % count));
            }
        } else if (phase.is_compile() || phase.is_front_end())
            && self.pauses.contains(&(process, PauseKind::Collection))
        {
            self.charge_derived(timeline, id, Activity::Collect, start, time);
        } else {
            timeline.nodes[id.index()].own += time;
        }
    }

    fn charge_derived(&mut self, timeline: &mut Timeline, parent: NodeId, of: Activity, start: Nanos, time: Nanos) {
        let child = *self.derived.entry((parent, of)).or_insert_with(|| timeline.push(parent, of, start));
        let child = &mut timeline.nodes[child.index()];
        child.own += time;
        child.timed = false;
    }
}

/// Takes work that is known by duration only out of its host's own time.
///
/// The durations come from another clock and can exceed the host's. They are then scaled down, so that times add up.
fn take_from_host(nodes: &mut [Node], work: &Work) {
    let wanted: u128 = nodes[work.nodes.clone()].iter().map(|node| u128::from(node.own)).sum();
    let available = u128::from(nodes[work.host.index()].own);
    let mut taken = 0;
    for node in &mut nodes[work.nodes.clone()] {
        if wanted > available {
            node.own = (u128::from(node.own) * available / wanted) as Nanos;
        }
        taken += node.own;
    }
    nodes[work.host.index()].own -= taken;
}

/// Puts the nodes in pre-order, sums their totals, and drops those that began after `end`. Also returns their new ids.
fn into_pre_order(mut nodes: Vec<Node>, end: Nanos) -> (Vec<Node>, Vec<Option<NodeId>>) {
    let mut kept = vec![true; nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1) {
        kept[index] = kept[node.parent.index()] && (node.start <= end || node.own > 0);
    }
    for index in (0..nodes.len()).rev().filter(|&index| kept[index]) {
        let node = &mut nodes[index];
        node.total += node.own;
        if !node.timed {
            node.end = node.start + node.total;
        }
        let (parent, total, count) = (node.parent.index(), node.total, node.count);
        if index > 0 {
            nodes[parent].total += total;
            nodes[parent].count += count;
        }
    }
    let mut new_ids = vec![Some(NodeId::ROOT); nodes.len()];
    let mut next_child = vec![1; nodes.len()];
    for (index, node) in nodes.iter_mut().enumerate().skip(1) {
        let parent = node.parent.index();
        new_ids[index] = kept[index].then(|| {
            let id = next_child[parent];
            next_child[parent] += node.count;
            next_child[index] = id + 1;
            NodeId(id)
        });
        node.parent = new_ids[parent].unwrap_or(NodeId::ROOT);
    }
    // Permuting in place keeps one copy of the nodes in memory. Dropped ones go to the end.
    let count = nodes[0].count;
    let mut dropped = count..;
    let mut targets: Vec<usize> =
        new_ids.iter().filter_map(|id| id.map(|id| id.0).or_else(|| dropped.next())).map(|id| id as usize).collect();
    for index in 0..nodes.len() {
        while targets[index] != index {
            let target = targets[index];
            nodes.swap(index, target);
            targets.swap(index, target);
        }
    }
    nodes.truncate(count as usize);
    (nodes, new_ids)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::*;

    fn phases(profile: &Profile) -> Vec<(&'static str, Nanos)> {
        let time = |phase| profile.nodes.iter().filter(|node| node.phase == phase).map(|node| node.own).sum::<Nanos>();
        Phase::ALL
            .map(|phase| (phase.name(), time(phase) / MILLISECOND))
            .into_iter()
            .filter(|&(_, ms)| ms > 0)
            .collect()
    }

    #[test]
    fn nested_spans_get_exclusive_times_that_add_up_to_the_wall() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        let statement = sketch.statement(3);
        sketch.pass(5);
        let infer = sketch.begin(Activity::Infer(f), None);
        sketch.pass(10);
        let generate = sketch.begin(Activity::Generate(f), None);
        sketch.span(Activity::Lower { location: None }, 7);
        sketch.end(generate);
        sketch.span(Activity::Optimize(f), 3);
        sketch.end(infer);
        sketch.end(statement);
        sketch.pass(1);
        let profile = sketch.finish();
        assert_eq!(phases(&profile), [("inference", 10), ("optimize", 3), ("generated", 7), ("run", 6)]);
        assert_eq!((profile.nodes[0].total, profile.wall), (26 * MILLISECOND, 26 * MILLISECOND));
        assert!(profile.nodes[2..].iter().all(|node| node.line.unwrap().line == 3));
    }

    #[test]
    fn waiting_for_another_thread_is_not_work() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        let first = sketch.begin(Activity::Jit(f), None);
        sketch.begin(Activity::Native(None), None);
        sketch.place = Place { thread: 1, task: 1 };
        let second = sketch.begin(Activity::Jit(f), None);
        sketch.pass(20);
        sketch.begin(Activity::LlvmOptimize(None), None);
        sketch.pass(5);
        sketch.end(first);
        sketch.end(second);
        let profile = sketch.finish();
        assert_eq!(phases(&profile), [("llvm_opt", 5), ("native", 25)]);
        assert_eq!(profile.lock_wait, 20 * MILLISECOND);
    }

    #[test]
    fn tasks_on_one_thread_take_turns_and_the_tree_stays_in_pre_order() {
        let mut sketch = Sketch::new("");
        let (f, package) = (sketch.call("f", 1, &[]), sketch.name("A"));
        let import = sketch.begin(Activity::Import { package }, None);
        sketch.pass(2);
        sketch.add(Event::ChildStarted { at: sketch.now, kind: ChildKind::Precompile { package } });
        sketch.pass(30);
        sketch.place.task = 1;
        sketch.span(Activity::Infer(f), 4);
        sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(0) });
        sketch.place.task = 0;
        sketch.span(Activity::Init { module: package }, 6);
        sketch.end(import);
        let profile = sketch.finish();
        assert_eq!(phases(&profile), [("load", 2), ("precompile", 30), ("init", 6), ("inference", 4)]);
        let inside: Vec<_> = profile.subtree(NodeId(2)).skip(1).map(|child| profile[child].phase).collect();
        assert_eq!((inside, profile[NodeId(2)].total), (vec![Phase::Init, Phase::Precompile], 38 * MILLISECOND));
    }

    #[test]
    fn durations_are_taken_out_of_their_host_and_never_exceed_it() {
        let mut sketch = Sketch::new("");
        let (f, g) = (sketch.call("f", 1, &[]), sketch.call("g", 2, &[]));
        let step = |activity, depth, ms| Step { activity, depth, exclusive: ms * MILLISECOND };
        let entry = sketch.begin(Activity::InferenceEntry(f), None);
        sketch.pass(10);
        let steps = vec![step(Activity::Infer(f), 0, 15), step(Activity::Infer(g), 1, 5)];
        sketch.add(Event::Work { place: sketch.place, stack: None, steps });
        sketch.end(entry);
        sketch.pass(9);
        let steps = vec![step(Activity::Jit(f), 0, 0), step(Activity::LlvmOptimize(Some(g)), 1, 8)];
        sketch.add(Event::Work { place: sketch.place, stack: None, steps });
        let profile = sketch.finish();
        assert_eq!(phases(&profile), [("inference", 10), ("llvm_opt", 8), ("run", 1)]);
        assert_eq!(profile.nodes[4].own, 2_500_000);
    }

    #[test]
    fn a_cut_inside_llvm_is_not_run_time_with_the_portable_probes() {
        for (is_done, expected) in [(false, ("llvm_opt", 90)), (true, ("run", 90))] {
            let mut sketch = Sketch::new("");
            let f = sketch.call("f", 1, &[]);
            sketch.span(Activity::InferenceEntry(f), 10);
            sketch.add(Event::NativeUnderWay { place: sketch.place });
            if is_done {
                sketch.add(Event::NativeDone { at: sketch.now });
            }
            sketch.pass(90);
            sketch.add(Event::Tick { at: sketch.now, counters: Counters::default() });
            let profile = sketch.finish_with(None);
            assert_eq!(phases(&profile), [("inference", 10), expected]);
            assert_eq!(profile.unfinished.len(), usize::from(!is_done));
        }
    }

    #[test]
    fn a_timeout_names_what_was_open_and_leaves_out_the_shutdown() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        sketch.statement(2);
        let generate = sketch.begin(Activity::Generate(f), None);
        sketch.pass(60);
        let cut_at = Some(sketch.now);
        sketch.pass(1);
        sketch.span(Activity::Infer(f), 5);
        sketch.end(generate);
        let outcome = Outcome { at: sketch.now, status: Status::Timeout, exit_code: 124, cut_at };
        let profile = sketch.finish_with(Some(outcome));
        assert_eq!(phases(&profile), [("generated", 60)]);
        assert_eq!((profile.nodes.len(), profile.unfinished), (4, vec![NodeId(2), NodeId(3)]));
    }
}
