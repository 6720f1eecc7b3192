//! A run's timed work as a call tree, under the lines of the user's code that led to it.
//!
//! ```text
//! all ─ main.jl:40 ─ main.jl:32 ─ hcat(::A, ::A) ─┬─ typed_hcat(…) ─ LLVM optimisation
//!                                                 └─ IR emission
//! ```
//!
//! An instance's own time is its inference. Its other phases are leaves under it, wherever Julia did that work.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::call_tree::{Call, CallTree, Label, ROOT, Scope};
use super::user_stacks::UserStacks;
use crate::model::*;

/// A line of the user's code with all the work below it, including that of the lines which it calls.
pub struct LineWork {
    pub line: Location,
    pub total: Nanos,
    /// Costliest first.
    pub callees: Vec<(Label, Nanos)>,
}

/// Where the children of a node go.
#[derive(Clone, Copy, Default)]
struct WorkPosition {
    call: u32,
    /// The innermost line above it.
    line: u32,
}

impl CallTree {
    pub fn of_work(profile: &Profile, scope: Scope) -> Self {
        let mut tree = Self::empty();
        tree.homes = vec![ROOT; profile.nodes.len()];
        let user_stacks = UserStacks::new(profile);
        let mut positions = vec![WorkPosition::default(); profile.nodes.len()];
        let mut inferred_at: Vec<Option<WorkPosition>> = vec![None; profile.instances.len()];
        for id in profile.node_ids() {
            let node = &profile[id];
            let call = |label, phase, owner| Call { phase, owner, ..Call::new(label) };
            let mut at = positions[node.parent.index()];
            let is_julia_itself = matches!(node.activity, Activity::Session | Activity::Startup | Activity::Probe);
            if !is_julia_itself && (at.call == ROOT || node.line != profile[node.parent].line) {
                let mut lines: Vec<Label> = user_stacks.lines(id).collect();
                at.line = if tree.call(at.line).label == Label::Line(None) { ROOT } else { at.line };
                while let Some(line) = lines.pop() {
                    if tree.find_caller(at.line, line).is_none() {
                        at.line = tree.child(at.line, call(line, None, None));
                    }
                }
                at.line = tree.caller_or_child(at.line, call(Label::Line(node.line), None, None));
                at.call = at.line;
            }
            if let Some(instance) = node.instance.filter(|_| !is_front_end(node.activity)) {
                let label = profile[instance].method.map_or(Label::Method(None), |_| Label::Instance(instance));
                let is_later_step =
                    matches!(node.phase, Phase::Optimize | Phase::Codegen | Phase::LlvmOpt | Phase::Native);
                let first = &mut inferred_at[instance.0 as usize];
                match first.filter(|first| first.line == at.line) {
                    _ if tree.call(at.call).label == label => {}
                    Some(first) if is_later_step => at = first,
                    // A second visit from one line is constant propagation, which makes no code.
                    earlier => {
                        at.call =
                            tree.child(at.call, call(label, Some(Phase::Inference), Some(profile.owner(instance))));
                        *first = earlier.or(Some(at));
                    }
                }
            }
            if let Some((label, owner)) = work_label(profile, node) {
                let phase = Some(node.phase).filter(|_| node.activity != Activity::Eval);
                at.call = tree.child(at.call, call(label, phase, owner.or(tree.call(at.call).owner)));
            }
            positions[id.index()] = at;
            if node.own > 0 && scope.covers(node.phase) {
                if tree.call(at.call).phase != Some(node.phase) {
                    let owner = tree.call(at.call).owner.or(node.line.map(|_| Owner::User));
                    at.call = tree.child(at.call, call(Label::Phase(node.phase), Some(node.phase), owner));
                }
                tree.charge(at.call, node.own);
                tree.homes[id.index()] = at.call;
            }
        }
        tree.summed()
    }

    /// The work under each line, costliest first. No line is its own caller in the tree, so none is counted twice.
    pub fn lines(&self) -> Vec<LineWork> {
        let mut totals: FxHashMap<Location, Nanos> = FxHashMap::default();
        let mut callees: FxHashMap<Location, FxHashMap<Label, Nanos>> = FxHashMap::default();
        for (caller, call) in self.edges().filter(|(_, call)| call.total > 0) {
            if let Label::Line(Some(line)) = call.label {
                *totals.entry(line).or_default() += call.total;
            }
            if let Label::Line(Some(line)) = caller.label {
                *callees.entry(line).or_default().entry(call.label).or_default() += call.total;
            }
        }
        let work = |(line, total)| {
            let mut callees: Vec<_> = callees.remove(&line).into_iter().flatten().collect();
            callees.sort_by_key(|&(_, time)| Reverse(time));
            LineWork { line, total, callees }
        };
        let mut lines: Vec<LineWork> = totals.into_iter().map(work).collect();
        lines.sort_by_key(|work| (Reverse(work.total), work.line));
        lines
    }
}

/// Whether it is front-end work. In a generator such work is charged to the instance, but is not on its code.
fn is_front_end(activity: Activity) -> bool {
    use Activity::*;
    matches!(activity, Statement(_) | Eval | Parse { .. } | Lower { .. } | Macro { .. })
}

/// The frame that a node adds, besides that of its instance.
fn work_label(profile: &Profile, node: &Node) -> Option<(Label, Option<Owner>)> {
    let work = Label::Work(node.activity);
    match node.activity {
        Activity::Generate(_) => Some((Label::Phase(Phase::Generated), None)),
        _ if node.phase.is_compile() => None,
        Activity::Eval => Some((work, node.line.map(|_| Owner::User))),
        Activity::Parse { file } => Some((work, Some(profile.source(file).map_or(Owner::Package, |_| Owner::User)))),
        Activity::Macro { method, .. } => {
            Some((Label::Work(Activity::Macro { method, call: None }), Some(profile.method_owner(method))))
        }
        Activity::Import { .. } | Activity::LoadImage { .. } | Activity::Precompile { .. } | Activity::Init { .. } => {
            Some((work, Some(Owner::Package)))
        }
        _ => None,
    }
}
