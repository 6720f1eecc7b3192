//! A run along its clock: a track for each thread of each process, and tracks for test sets and child processes.

use std::cmp::Reverse;
use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::FxHashMap;

use super::holders::Holders;
use super::test_sets;
use crate::model::{Activity, ChildKind, Location, Nanos, Node, NodeId, Phase, ProcessId, Profile};

/// How long a row of folded spans may grow, in multiples of the shortest span that is kept.
const LONGEST_FOLD: Nanos = 10;

/// In the order in which they are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TrackKind {
    TestSets,
    /// A thread of the main process.
    Thread(u16),
    /// When each child ran, whether or not it was recorded.
    Children,
    /// A thread of another process that was recorded.
    ChildThread(ProcessId, u16),
}

impl TrackKind {
    fn of(node: &Node) -> Self {
        match node.process {
            ProcessId::MAIN => Self::Thread(node.thread),
            process => Self::ChildThread(process, node.thread),
        }
    }

    pub fn process(self) -> ProcessId {
        if let Self::ChildThread(process, _) = self { process } else { ProcessId::MAIN }
    }
}

#[derive(Debug)]
pub struct Track {
    pub kind: TrackKind,
    /// Spans that overlap without nesting, as those of two tasks can, go on further lanes.
    pub lane: usize,
    /// The spans by their start. Each lies within the last one before it that is less deep.
    pub spans: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub subject: SpanSubject,
    pub start: Nanos,
    pub end: Nanos,
    pub depth: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SpanSubject {
    Node(NodeId),
    /// A test set, whose span starts when Julia began to prepare its block.
    TestSet {
        /// Into `Profile::test_sets`.
        index: usize,
        line: Option<Location>,
    },
    /// An index into `Profile::children`.
    Child(usize),
    /// Short spans in a row, with the phase that took most of their time.
    Folded {
        count: u32,
        phase: Phase,
        first: NodeId,
        last: NodeId,
    },
}

impl Track {
    /// Its name among the tracks of its own process.
    pub fn name(&self) -> String {
        match self.kind {
            TrackKind::TestSets => "test sets".into(),
            TrackKind::Children => "child processes".into(),
            TrackKind::Thread(thread) | TrackKind::ChildThread(_, thread) => {
                let task = if self.lane > 0 { ", another task" } else { "" };
                format!("thread {}{task}", u32::from(thread) + 1)
            }
        }
    }

    /// Its name among the tracks of all processes.
    pub fn full_name(&self, profile: &Profile) -> String {
        match self.kind {
            TrackKind::ChildThread(process, 0) if self.lane == 0 => profile.process_name(process),
            TrackKind::ChildThread(process, _) => format!("{}, {}", profile.process_name(process), self.name()),
            _ => self.name(),
        }
    }
}

/// Every span of the run, in no order and with no depth.
pub fn spans(profile: &Profile) -> impl Iterator<Item = (TrackKind, Span)> {
    let span = |subject, start, end: Nanos| Span { subject, start, end: end.max(start), depth: 0 };
    let nodes = profile.node_ids().skip(1).filter(|&id| has_place(&profile[id])).map(move |id| {
        let node = &profile[id];
        (TrackKind::of(node), span(SpanSubject::Node(id), node.start, node.end))
    });
    let sets = test_sets::costs(profile).into_iter().enumerate().map(move |(index, cost)| {
        (
            TrackKind::TestSets,
            span(SpanSubject::TestSet { index, line: cost.line }, cost.start, cost.start + cost.total),
        )
    });
    let children = profile.children.iter().enumerate();
    nodes.chain(sets).chain(
        children.map(move |(index, it)| (TrackKind::Children, span(SpanSubject::Child(index), it.start, it.end))),
    )
}

/// Whether a node has a known start. Of the work known by duration only, just LLVM's has: it follows its inference.
fn has_place(node: &Node) -> bool {
    node.timed || matches!(node.activity, Activity::Jit(_))
}

/// The spans that last at least `least`, in lanes. Shorter ones are folded together where they are close.
pub fn tracks(profile: &Profile, least: Nanos) -> Vec<Track> {
    let mut by_kind: BTreeMap<TrackKind, Vec<Span>> = BTreeMap::new();
    for (kind, span) in spans(profile).chain(folded(profile, least)).filter(|(_, span)| span.end - span.start >= least)
    {
        by_kind.entry(kind).or_default().push(span);
    }
    by_kind.into_iter().flat_map(|(kind, spans)| into_lanes(kind, spans)).collect()
}

/// The lookup from nodes to the spans that show them. Spans are numbered through all of `tracks`.
pub fn holders<'p>(profile: &'p Profile, tracks: &[Track]) -> Holders<'p> {
    let mut shapes: Vec<Option<u32>> = vec![None; profile.nodes.len()];
    let mut precompiling = FxHashMap::default();
    for (span, shape) in tracks.iter().flat_map(|track| &track.spans).zip(0..) {
        match span.subject {
            SpanSubject::Node(node) => shapes[node.index()] = Some(shape),
            SpanSubject::Folded { first, last, .. } => {
                shapes[first.index()..=last.index()].iter_mut().for_each(|it| *it = it.or(Some(shape)));
            }
            SpanSubject::Child(index) => {
                if let ChildKind::Precompile { package } = profile.children[index].kind {
                    precompiling.entry(Activity::Precompile { package }).or_insert(shape);
                }
            }
            SpanSubject::TestSet { .. } => {}
        }
    }
    for (index, node) in profile.nodes.iter().enumerate() {
        // The wait for a precompilation has no span of its own, but the child that it waited for has.
        let child = precompiling.get(&node.activity).copied();
        shapes[index] = child.or(shapes[index]).or(shapes[node.parent.index()]);
    }
    Holders::new(profile, shapes)
}

/// Short siblings in a row.
struct Row {
    first: NodeId,
    last: NodeId,
    start: Nanos,
    end: Nanos,
    count: u32,
    phases: [Nanos; Phase::ALL.len()],
}

fn folded(profile: &Profile, least: Nanos) -> Vec<(TrackKind, Span)> {
    let is_short = |node: &Node| node.end - node.start < least;
    let mut open: BTreeMap<TrackKind, Row> = BTreeMap::new();
    let mut closed = Vec::new();
    let mut close = |kind, Row { first, last, start, end, count, phases }| {
        let phase = Phase::ALL.into_iter().max_by_key(|&phase| phases[phase as usize]).unwrap_or(Phase::Run);
        closed.push((kind, Span { subject: SpanSubject::Folded { count, phase, first, last }, start, end, depth: 0 }));
    };
    for (id, node) in profile.node_ids().map(|id| (id, &profile[id])).skip(1) {
        if !has_place(node) || is_short(&profile[node.parent]) {
            continue;
        }
        let goes_on = |row: &Row| {
            let is_near =
                (row.end..row.end + least).contains(&node.start) && row.end - row.start < LONGEST_FOLD * least;
            is_short(node) && profile[row.first].parent == node.parent && is_near
        };
        let kind = TrackKind::of(node);
        if let Entry::Occupied(row) = open.entry(kind)
            && !goes_on(row.get())
        {
            close(kind, row.remove());
        }
        if is_short(node) {
            let new = Row { first: id, last: id, start: node.start, end: node.end, count: 0, phases: [0; _] };
            let row = open.entry(kind).or_insert(new);
            (row.last, row.end, row.count) = (id, node.end, row.count + 1);
            profile.subtree(id).for_each(|inner| row.phases[profile[inner].phase as usize] += profile[inner].own);
        }
    }
    open.into_iter().for_each(|(kind, row)| close(kind, row));
    closed
}

fn into_lanes(kind: TrackKind, mut spans: Vec<Span>) -> Vec<Track> {
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    let mut tracks: Vec<Track> = Vec::new();
    // For each lane, the ends of its open spans.
    let mut open: Vec<Vec<Nanos>> = Vec::new();
    for span in spans {
        let fits = |ends: &mut Vec<Nanos>| {
            while ends.pop_if(|end| *end <= span.start).is_some() {}
            ends.last().is_none_or(|&end| span.end <= end && kind != TrackKind::Children)
        };
        let lane = open.iter_mut().position(fits).unwrap_or_else(|| {
            tracks.push(Track { kind, lane: open.len(), spans: Vec::new() });
            open.push(Vec::new());
            open.len() - 1
        });
        tracks[lane].spans.push(Span { depth: open[lane].len() as u32, ..span });
        open[lane].push(span.end);
    }
    tracks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, MILLISECOND, Place, ProcessKind, TestSet};

    #[test]
    fn short_spans_are_folded_up_to_a_gap_or_a_long_one() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        (0..3).for_each(|_| sketch.compile(&[], &[(f, 1, 3)]));
        sketch.span(Activity::Infer(f), 20);
        (0..6).for_each(|_| sketch.span(Activity::Infer(f), 2));
        sketch.pass(50);
        sketch.span(Activity::Infer(f), 2);
        let tracks = tracks(&sketch.finish(), 10 * MILLISECOND);
        let row = |span: &Span| match span.subject {
            SpanSubject::Folded { count, phase, .. } => (Some((count, phase)), span.end / MILLISECOND),
            _ => (None, span.end / MILLISECOND),
        };
        assert_eq!(
            tracks[0].spans.iter().map(row).collect::<Vec<_>>(),
            [(Some((7, Phase::LlvmOpt)), 12), (None, 32), (Some((6, Phase::Inference)), 44)]
        );
    }

    #[test]
    fn each_process_has_its_own_tracks_and_folds_its_own_spans() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        sketch.span(Activity::Infer(f), 40);
        for thread in [0, 1] {
            let mut worker = Sketch::child(5, 10);
            let f = worker.call("f", 1, &[]);
            worker.place.thread = thread;
            (0..3).for_each(|_| worker.span(Activity::Infer(f), 4));
            sketch.add_process(ProcessKind::Worker, worker);
        }
        let profile = sketch.finish();
        let row = |track: Track| {
            let spans = track.spans.iter().map(|span| (span.start / MILLISECOND, span.end / MILLISECOND));
            (track.full_name(&profile), spans.collect::<Vec<_>>())
        };
        assert_eq!(
            tracks(&profile, 10 * MILLISECOND).into_iter().map(row).collect::<Vec<_>>(),
            [
                ("thread 1".into(), vec![(0, 40)]),
                ("child processes".into(), vec![(5, 27)]),
                ("child processes".into(), vec![(5, 27)]),
                ("worker 1".into(), vec![(5, 15), (15, 27)]),
                ("worker 2".into(), vec![(5, 15)]),
                ("worker 2, thread 2".into(), vec![(15, 27)]),
            ]
        );
    }

    #[test]
    fn spans_nest_on_their_thread_and_overlapping_tasks_get_a_lane() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        let statement = sketch.statement(1);
        sketch.span(Activity::Infer(f), 5);
        sketch.place.task = 1;
        let other_task = sketch.begin(Activity::Eval, None);
        sketch.place = Place { thread: 1, task: 2 };
        sketch.span(Activity::Infer(f), 3);
        sketch.end(statement);
        sketch.pass(2);
        sketch.end(other_task);
        sketch.add(Event::TestSet(TestSet { name: "all".into(), depth: 0, start: 0, end: 9 * MILLISECOND }));
        let row = |track: Track| {
            let spans = track.spans.iter().map(|span| (span.depth, span.start / MILLISECOND, span.end / MILLISECOND));
            (track.name(), spans.collect::<Vec<_>>())
        };
        assert_eq!(
            tracks(&sketch.finish(), 1).into_iter().map(row).collect::<Vec<_>>(),
            [
                ("test sets".into(), vec![(0, 0, 9)]),
                ("thread 1".into(), vec![(0, 0, 8), (1, 0, 5)]),
                ("thread 1, another task".into(), vec![(0, 5, 10)]),
                ("thread 2".into(), vec![(0, 5, 8)]),
            ]
        );
    }
}
