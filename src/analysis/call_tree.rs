//! A tree of calls with their costs, which is what a flamegraph draws, and the ways to reshape it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::holders::Holders;
use crate::model::*;

/// Folded stacks repeat every caller on every line, so their size grows with the square of the depth.
pub const MAX_DEPTH: u16 = 200;
/// Most calls have few children, and scanning them is faster than a large table.
const SCANNED_CHILDREN: usize = 6;
pub(super) const ROOT: u32 = 0;

/// Which phases a tree counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// All but start-up and running.
    #[default]
    Latency,
    Inference,
    Everything,
}

impl Scope {
    pub(super) fn covers(self, phase: Phase) -> bool {
        match self {
            Self::Latency => phase.is_latency(),
            Self::Inference => phase == Phase::Inference,
            Self::Everything => true,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label {
    All,
    /// `None` for work that no line of the user's led to.
    Line(Option<Location>),
    Instance(InstanceId),
    /// `None` for top-level code.
    Method(Option<MethodId>),
    /// Work on a file, a macro or a package.
    Work(Activity),
    Phase(Phase),
    /// A function in sampled stacks, by the first of its frames.
    Sampled(FrameId),
    /// Everything below `MAX_DEPTH`.
    Deeper,
    /// This many siblings, each too small to show.
    Folded(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Call {
    pub label: Label,
    /// The phase of its own time, where that is one phase.
    pub phase: Option<Phase>,
    pub owner: Option<Owner>,
    /// 0 for the root.
    pub depth: u16,
    /// Nanoseconds, or samples in a sampled tree.
    pub own: u64,
    pub total: u64,
}

impl Call {
    pub(super) fn new(label: Label) -> Self {
        Self { label, phase: None, owner: None, depth: 0, own: 0, total: 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct CallLinks {
    parent: u32,
    /// `ROOT` ends a list.
    first_child: u32,
    next_sibling: u32,
}

/// Callers come before their callees, and the children of a call have distinct labels.
pub struct CallTree {
    calls: Vec<Call>,
    links: Vec<CallLinks>,
    unscanned: FxHashMap<(u32, Label), u32>,
    /// For each node, the call that is charged with its own time, or `ROOT`. Empty in a sampled tree.
    pub(super) homes: Vec<u32>,
}

impl CallTree {
    pub fn total(&self) -> u64 {
        self.call(ROOT).total
    }

    /// The tree with one frame for all the instances of a method that have the same callers.
    pub fn by_method(&self, profile: &Profile) -> Self {
        self.relabelled(|_, label| match label {
            Label::Instance(instance) => Some(Label::Method(profile[instance].method)),
            other => Some(other),
        })
    }

    /// The tree with the time of each phase counted as its instance's own.
    pub fn without_phases(&self) -> Self {
        self.relabelled(|parent, label| match (parent, label) {
            (Label::Instance(_) | Label::Method(_), Label::Phase(_)) => None,
            _ => Some(label),
        })
    }

    /// The tree rooted where time was spent, with callers as children. A frame under `least` is not given its callers.
    pub fn inverted(&self, least: u64) -> Self {
        let mut tree = Self::empty();
        tree.charge(ROOT, self.call(ROOT).own);
        let spent = (1..self.calls.len() as u32).filter(|&call| self.call(call).own > 0);
        let mut walks: Vec<_> = spent.map(|call| (call, ROOT, self.call(call).own)).collect();
        let mut tops = vec![ROOT; self.calls.len()];
        walks.iter().for_each(|&(call, ..)| tops[call as usize] = tree.child(ROOT, *self.call(call)));
        tree.homes = self.homes_in(&tops);
        while !walks.is_empty() {
            for (call, at, time) in &mut walks {
                *at = tree.child(*at, *self.call(*call));
                tree.calls[*at as usize].total += *time;
                *call = self.parent(*call);
            }
            walks.retain(|&(call, at, time)| {
                let goes_on = call != ROOT && tree.call(at).total >= least;
                tree.charge(at, if goes_on { 0 } else { time });
                goes_on
            });
        }
        tree.summed()
    }

    /// The calls in pre-order, costliest first. At most `limit` are kept, each of at least `least`; the time of the
    /// others is in `Folded` frames, so that widths still add up.
    pub fn frames(&self, limit: usize, least: u64) -> Vec<Call> {
        self.folded(limit, least).0
    }

    /// The same as `frames`, with a lookup from nodes to the frames that show them.
    pub fn frames_with_holders<'p>(&self, profile: &'p Profile, limit: usize, least: u64) -> (Vec<Call>, Holders<'p>) {
        let (frames, mut places) = self.folded(limit, least);
        for call in 1..places.len() {
            places[call] = places[call].or(places[self.parent(call as u32) as usize]);
        }
        (frames, Holders::new(profile, self.homes.iter().map(|&home| places[home as usize]).collect()))
    }

    /// The frames, and the frame of each call that is kept or whose parent is.
    fn folded(&self, limit: usize, least: u64) -> (Vec<Call>, Vec<Option<u32>>) {
        let least = least_kept(self.calls.iter().map(|call| call.total), limit, least);
        let (mut frames, mut places) = (Vec::new(), vec![None; self.calls.len()]);
        let mut pending = vec![(*self.call(ROOT), vec![ROOT])];
        while let Some((frame, calls)) = pending.pop() {
            calls.iter().for_each(|&call| places[call as usize] = Some(frames.len() as u32));
            frames.push(frame);
            if matches!(frame.label, Label::Folded(_)) {
                continue;
            }
            let children = self.children(calls[0]).filter(|&child| self.call(child).total > 0);
            let (mut kept, small): (Vec<_>, Vec<_>) = children.partition(|&child| self.call(child).total >= least);
            if !small.is_empty() {
                let (label, total) =
                    (Label::Folded(small.len() as u32), small.iter().map(|&it| self.call(it).total).sum());
                pending.push((Call { depth: frame.depth + 1, own: total, total, ..Call::new(label) }, small));
            }
            kept.sort_unstable_by_key(|&child| (self.call(child).total, Reverse(child)));
            pending.extend(kept.into_iter().map(|child| (*self.call(child), vec![child])));
        }
        (frames, places)
    }

    /// `homes` for another tree, given where each call went in it.
    fn homes_in(&self, positions: &[u32]) -> Vec<u32> {
        self.homes.iter().map(|&home| positions[home as usize]).collect()
    }

    /// `relabel` gets the parent's label and the call's. For `None`, the call becomes part of its parent.
    fn relabelled(&self, relabel: impl Fn(Label, Label) -> Option<Label>) -> Self {
        let mut tree = Self::empty();
        let mut positions = vec![ROOT; self.calls.len()];
        for (index, call) in self.calls.iter().enumerate().filter(|(_, call)| call.total > 0) {
            let parent = positions[self.links[index].parent as usize];
            let label = relabel(tree.call(parent).label, call.label).filter(|_| index > 0);
            positions[index] = label.map_or(parent, |label| tree.child(parent, Call { label, ..*call }));
            tree.charge(positions[index], call.own);
        }
        tree.homes = self.homes_in(&positions);
        tree.summed()
    }

    pub(super) fn empty() -> Self {
        Self {
            calls: vec![Call::new(Label::All)],
            links: vec![CallLinks::default()],
            unscanned: FxHashMap::default(),
            homes: Vec::new(),
        }
    }

    pub(super) fn call(&self, call: u32) -> &Call {
        &self.calls[call as usize]
    }

    /// A call and its callers, without the root.
    pub(super) fn path(&self, call: u32) -> impl Iterator<Item = (u32, &Call)> {
        let calls = std::iter::successors(Some(call), |&call| Some(self.parent(call)));
        calls.take_while(|&call| call != ROOT).map(|call| (call, self.call(call)))
    }

    /// Each call but the root, with its parent.
    pub(super) fn edges(&self) -> impl Iterator<Item = (&Call, &Call)> {
        self.calls.iter().zip(&self.links).skip(1).map(|(call, links)| (self.call(links.parent), call))
    }

    pub(super) fn find_caller(&self, call: u32, label: Label) -> Option<u32> {
        self.path(call).find(|(_, call)| call.label == label).map(|(call, _)| call)
    }

    /// Like `child`, but reuses a caller that has the same label, so that a recursive line is shown once.
    pub(super) fn caller_or_child(&mut self, call: u32, like: Call) -> u32 {
        self.find_caller(call, like.label).unwrap_or_else(|| self.child(call, like))
    }

    pub(super) fn parent(&self, call: u32) -> u32 {
        self.links[call as usize].parent
    }

    fn children(&self, call: u32) -> impl Iterator<Item = u32> {
        let listed = |call: u32| Some(call).filter(|&call| call != ROOT);
        let first = listed(self.links[call as usize].first_child);
        std::iter::successors(first, move |&child| listed(self.links[child as usize].next_sibling))
    }

    /// The child that has the label of `like`. It is added if there is none.
    pub(super) fn child(&mut self, parent: u32, mut like: Call) -> u32 {
        match self.call(parent).depth {
            depth if depth > MAX_DEPTH => return parent,
            MAX_DEPTH => like = Call::new(Label::Deeper),
            _ => {}
        }
        let (mut last, mut scanned) = (None, 0);
        for child in self.children(parent).take(SCANNED_CHILDREN) {
            if self.call(child).label == like.label {
                return child;
            }
            (last, scanned) = (Some(child), scanned + 1);
        }
        let new = self.calls.len() as u32;
        if scanned == SCANNED_CHILDREN {
            let child = *self.unscanned.entry((parent, like.label)).or_insert(new);
            if child != new {
                return child;
            }
        }
        let link = match last {
            Some(last) => &mut self.links[last as usize].next_sibling,
            None => &mut self.links[parent as usize].first_child,
        };
        let next_sibling = std::mem::replace(link, new);
        self.links.push(CallLinks { parent, first_child: ROOT, next_sibling });
        self.calls.push(Call { depth: self.call(parent).depth + 1, own: 0, total: 0, ..like });
        new
    }

    pub(super) fn charge(&mut self, call: u32, amount: u64) {
        self.calls[call as usize].own += amount;
    }

    pub(super) fn summed(mut self) -> Self {
        self.unscanned = FxHashMap::default();
        self.calls.iter_mut().for_each(|call| call.total = call.own);
        for index in (1..self.calls.len()).rev() {
            self.calls[self.links[index].parent as usize].total += self.calls[index].total;
        }
        self
    }
}

/// The smallest size, from `least` up, that no more than `limit` of `sizes` reach.
pub fn least_kept(sizes: impl Iterator<Item = u64>, limit: usize, least: u64) -> u64 {
    let mut sizes: Vec<u64> = sizes.filter(|&size| size >= least).collect();
    if sizes.len() <= limit { least } else { *sizes.select_nth_unstable_by_key(limit, |&size| Reverse(size)).1 + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    /// Each frame with its total in milliseconds, indented by depth.
    fn outline(profile: &Profile, frames: &[Call]) -> Vec<String> {
        let name = |label| match label {
            Label::Line(line) => format!("line {}", line.map_or(0, |line| line.line)),
            Label::Instance(instance) => profile.show_signature(instance, 80),
            Label::Method(Some(method)) => profile.function_name(method),
            Label::Phase(phase) => phase.name().into(),
            other => format!("{other:?}"),
        };
        let line =
            |call: &Call| format!("{}{} {}", " ".repeat(call.depth.into()), name(call.label), call.total / MILLISECOND);
        frames.iter().map(line).collect()
    }

    fn two_lines() -> Profile {
        let mut sketch = Sketch::new("");
        let (int, float) = (sketch.core("Int64", &[]), sketch.core("Float64", &[]));
        let (f_int, f_float) = (sketch.call("f", 1, &[int]), sketch.call("f", 1, &[float]));
        let (sum_int, sum_float) = (sketch.base_call("sum", &[int]), sketch.base_call("sum", &[float]));
        let statement = sketch.statement(9);
        sketch.span(Activity::Lower { location: None }, 4);
        sketch.compile(&[("main", 7)], &[(f_int, 10, 20), (sum_int, 5, 50)]);
        sketch.pass(100);
        sketch.compile(
            &[("top-level scope", 9), ("main", 7), ("g", 3), ("main", 7)],
            &[(f_float, 1, 0), (sum_float, 2, 0)],
        );
        sketch.end(statement);
        sketch.finish()
    }

    #[test]
    fn work_hangs_from_its_line_and_llvm_time_from_its_instance() {
        let profile = two_lines();
        assert_eq!(
            outline(&profile, &CallTree::of_work(&profile, Scope::Latency).frames(100, 0)),
            [
                "All 92",
                " line 9 92",
                "  line 7 88",
                "   f(::Int64) 85",
                "    sum(::Int64) 55",
                "     llvm_opt 50",
                "    llvm_opt 20",
                "   f(::Float64) 3",
                "    sum(::Float64) 2",
                "  lower 4",
            ]
        );
        assert_eq!(CallTree::of_work(&profile, Scope::Everything).total(), profile.wall);
    }

    #[test]
    fn merging_and_inverting_keep_the_total() {
        let profile = two_lines();
        let merged = CallTree::of_work(&profile, Scope::Inference).by_method(&profile);
        assert_eq!(
            outline(&profile, &merged.frames(100, 0)),
            ["All 18", " line 9 18", "  line 7 18", "   f 18", "    sum 7"]
        );
        let inverted = CallTree::of_work(&profile, Scope::Latency).by_method(&profile).without_phases().inverted(0);
        assert_eq!(
            outline(&profile, &inverted.frames(100, 0)),
            [
                "All 92",
                " sum 57",
                "  f 57",
                "   line 7 57",
                "    line 9 57",
                " f 31",
                "  line 7 31",
                "   line 9 31",
                " lower 4",
                "  line 9 4"
            ]
        );
    }

    #[test]
    fn small_frames_are_folded_and_counted() {
        let mut sketch = Sketch::new("");
        for size in (1..=20).chain(1..=20) {
            let argument = sketch.int(size);
            let instance = sketch.call("f", 1, &[argument]);
            sketch.compile(&[("main", 7)], &[(instance, size as u64, 0)]);
        }
        let profile = sketch.finish();
        assert_eq!(
            outline(&profile, &CallTree::of_work(&profile, Scope::Latency).frames(4, 0)),
            ["All 420", " line 7 420", "  f(::20) 40", "  f(::19) 38", "  Folded(18) 342"]
        );
    }

    #[test]
    fn a_very_deep_chain_is_cut_and_keeps_its_time() {
        let mut sketch = Sketch::new("");
        let chain: Vec<_> = (0..5000).map(|line| (sketch.call("f", line, &[]), 1, 1)).collect();
        sketch.compile(&[("main", 7)], &chain);
        let profile = sketch.finish();
        let tree = CallTree::of_work(&profile, Scope::Latency);
        for frames in [tree.frames(usize::MAX, 0), tree.inverted(0).frames(usize::MAX, 0)] {
            assert_eq!(frames.iter().map(|frame| frame.depth).max(), Some(MAX_DEPTH + 1));
            assert_eq!(frames.iter().map(|frame| frame.own).sum::<u64>(), 10_000 * MILLISECOND);
        }
    }

    #[test]
    fn work_is_found_in_the_frames_that_hold_it_however_the_tree_is_shaped() {
        let profile = two_lines();
        let is_cheap_sum =
            |&id: &NodeId| matches!(profile[id].activity, Activity::Infer(_)) && profile[id].own == 2 * MILLISECOND;
        let work: Vec<_> = profile.node_ids().filter(is_cheap_sum).collect();
        let holding = |tree: &CallTree, least: u64| {
            let (frames, holders) = tree.frames_with_holders(&profile, 100, least * MILLISECOND);
            outline(&profile, &holders.of(&work).iter().map(|&frame| frames[frame as usize]).collect::<Vec<_>>())
        };
        let tree = CallTree::of_work(&profile, Scope::Latency);
        assert_eq!(holding(&tree, 0), ["    sum(::Float64) 2"]);
        assert_eq!(holding(&tree, 4), ["   Folded(1) 3"]);
        assert_eq!(holding(&tree.by_method(&profile), 0), ["    sum 57"]);
        assert_eq!(holding(&tree.inverted(0), 0), [" sum(::Float64) 2"]);
    }

    #[test]
    fn a_line_has_the_time_of_the_lines_that_it_calls() {
        let lines = CallTree::of_work(&two_lines(), Scope::Latency).lines();
        let row = |work: &crate::analysis::LineWork| {
            (work.line.line, work.total / MILLISECOND, work.callees.iter().map(|it| it.1 / MILLISECOND).collect())
        };
        assert_eq!(lines.iter().map(row).collect::<Vec<_>>(), [(9, 92, vec![88, 4]), (7, 88, vec![85, 3])]);
    }
}
