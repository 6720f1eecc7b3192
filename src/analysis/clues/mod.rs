//! What the search for causes and the rules both look up: which instance led to which, and where in the user's code.

mod code;
mod lineage;
mod place;
mod usage;

use rustc_hash::FxHashMap;

use super::thresholds::{DOMINANT_SHARE, FLOOR_SHARE, LARGE_BODY, MAX_FRAMES, NEAR_FRAMES, SHORTLIST, SWOLLEN_GROWTH};
use super::{Analysis, MethodCost};
use crate::model::*;
pub use code::{Code, Spot};
pub use lineage::Lineage;
pub use place::Place;
pub use usage::Usage;

pub struct Clues<'a> {
    pub profile: &'a Profile,
    pub analysis: &'a Analysis<'a>,
    pub code: Code<'a>,
    pub lineage: Lineage,
    /// The least cost at which a cause matters by itself. Cheaper ones matter only with others of their kind.
    pub floor: Nanos,
    defined_in: FxHashMap<MethodId, NodeId>,
    lowerings: FxHashMap<NodeId, NodeId>,
}

impl<'a> Clues<'a> {
    /// `finer` lowers the floor, for a user who has asked to hear of smaller costs.
    pub fn new(analysis: &'a Analysis<'a>, finer: Nanos) -> Self {
        let profile = analysis.profile;
        let defined_in = profile.definitions.iter().copied().collect();
        let (code, lineage) = (Code::new(analysis), Lineage::new(analysis));
        let floor = finer.min(analysis.code_time() / FLOOR_SHARE).max(1);
        Self { profile, analysis, code, lineage, floor, defined_in, lowerings: lowerings(profile) }
    }

    /// Whether a cost stands out from all else that was done before and in the compiler.
    pub fn dominates(&self, cost: Nanos) -> bool {
        DOMINANT_SHARE * cost >= self.analysis.code_time()
    }

    /// The last node of some kind that began before a time and has a line of the user's.
    pub fn last_before(&self, time: Nanos, wanted: impl Fn(Activity) -> bool) -> Option<&'a Node> {
        let nodes = self.profile.nodes.iter();
        nodes
            .filter(|node| node.start < time && wanted(node.activity) && node.line.is_some())
            .max_by_key(|node| node.start)
    }

    /// The costliest methods that could make a finding by themselves. Top-level code is not among them.
    pub fn costly_methods(&self) -> impl Iterator<Item = (MethodId, &MethodCost)> {
        let costly = self.analysis.methods.iter().take(SHORTLIST).take_while(|cost| 2 * cost.total >= self.floor);
        costly.filter(|cost| !cost.specializations.is_empty()).filter_map(|cost| Some((cost.method?, cost)))
    }

    pub fn costliest(&self, instances: &[InstanceId]) -> Option<InstanceId> {
        instances.iter().copied().max_by_key(|&instance| self.analysis.cost(instance).total)
    }

    /// The compiler's work on these instances, without their callees.
    pub fn work_on(&self, instances: impl IntoIterator<Item = InstanceId>) -> Vec<NodeId> {
        instances.into_iter().flat_map(|instance| self.analysis.nodes_of(instance)).copied().collect()
    }

    pub fn time_of(&self, nodes: &[NodeId]) -> Nanos {
        nodes.iter().map(|&node| self.profile[node].own).sum()
    }

    /// The lowering of the statement or `eval` that a node is in.
    pub fn lowering_around(&self, node: NodeId) -> Option<NodeId> {
        let evaluates = |&id: &NodeId| matches!(self.profile[id].activity, Activity::Statement(_) | Activity::Eval);
        self.lowerings.get(&self.profile.ancestors(node).find(evaluates)?).copied()
    }

    pub fn lowering_of(&self, method: MethodId) -> Option<NodeId> {
        self.lowering_around(*self.defined_in.get(&method)?)
    }

    /// The macro expansion and lowering that defined a method.
    pub fn front_end_of(&self, method: MethodId) -> Vec<NodeId> {
        let steps = self.lowering_of(method).into_iter().flat_map(|lowering| self.profile.subtree(lowering));
        steps.filter(|&id| self.profile[id].phase.is_front_end()).collect()
    }

    pub fn is_users(&self, method: MethodId) -> bool {
        self.profile.method_owner(method) == Owner::User
    }

    /// Whether a method is the script's own: the user's, and not in a package under development.
    pub fn is_scripts(&self, method: MethodId) -> bool {
        self.profile.package_of(method) == "Main"
    }

    pub fn is_scripts_instance(&self, instance: InstanceId) -> bool {
        self.profile[instance].method.is_none_or(|method| self.is_scripts(method))
    }

    /// Whether a package's code stands between the script and an instance, in inference or at run time.
    pub fn is_deep_in_a_package(&self, instance: InstanceId) -> bool {
        let profile = self.profile;
        if self.analysis.callers(instance).take(2).any(|one| self.is_scripts_instance(one)) {
            return false;
        }
        if self.analysis.cost(instance).caller.is_some() {
            return true;
        }
        let frames = profile.frames_of(self.analysis.entry_of(instance).and_then(|entry| entry.stack));
        // Base's frames are skipped, since Base is neither the script nor a package.
        let mut files =
            frames.filter_map(|frame| frame.location).filter(|at| profile.file_owner(at.file) != Owner::Base);
        files.next().is_none_or(|at| !self.code.is_script(at.file))
    }

    /// Whether the script's code that led to an instance's entry is in a loop, or calls itself.
    pub fn is_in_a_loop(&self, instance: InstanceId) -> bool {
        let Some(entry) = self.analysis.entry_of(instance) else { return false };
        let frames = self.profile.frames_of(entry.stack).take(MAX_FRAMES).filter_map(|frame| frame.location);
        let mut lines = frames.chain(entry.line).filter(|line| self.code.is_script(line.file)).take(NEAR_FRAMES);
        let recurses = self.lineage.ancestors(instance).take(NEAR_FRAMES).any(|above| {
            self.profile[above].method == self.profile[instance].method && self.is_scripts_instance(instance)
        });
        recurses || lines.any(|line| self.code.is_in_a_loop(line))
    }

    /// The function that a user would name for an instance: their own, or the one that their code called.
    pub fn users_name_for(&self, instance: InstanceId) -> String {
        let profile = self.profile;
        let mut callee = None;
        for caller in self.analysis.callers(instance) {
            if profile.owner(caller) == Owner::User {
                return profile.instance_name(callee.unwrap_or(caller));
            }
            callee = Some(caller);
        }
        let frames = profile.frames_of(self.analysis.entry_of(instance).and_then(|entry| entry.stack));
        let frames: Vec<&Frame> = frames.take(MAX_FRAMES).collect();
        // The closure of a generator is the user's although its frame has no line.
        let own = frames.iter().position(|frame| {
            frame.location.is_some_and(|line| profile.is_user_line(line))
                || frame.instance.is_some_and(|instance| profile.owner(instance) == Owner::User)
        });
        // A keyword body is `#sort#24`, and a closure or a macro's expansion has no name worth showing.
        let mut names =
            frames[..own.unwrap_or(0)].iter().rev().filter(|frame| frame.kind != FrameKind::Splat).filter_map(
                |frame| {
                    let name = profile[frame.function].trim_start_matches('#').split('#').next()?;
                    Some(name).filter(|name| {
                        !name.is_empty() && !name.contains(' ') && !name.starts_with(|c: char| c.is_ascii_digit())
                    })
                },
            );
        names.next().map_or_else(|| profile.instance_name(callee.unwrap_or(instance)), str::to_owned)
    }

    /// An instance's statements after inlining, if they were measured. A statement is about two LLVM instructions.
    pub fn inlined_size(&self, instance: InstanceId) -> Option<u32> {
        let instance = &self.profile[instance];
        instance.size(Measure::IrStatements).or(instance.size(Measure::LlvmInstructions).map(|size| size / 2))
    }

    /// The user's line to show for a method: its definition, or else the line that made it with `eval`.
    pub fn definition_of(&self, method: MethodId, label: impl Into<String>) -> Option<Place> {
        let written = Some(self.profile[method].location).filter(|&location| self.profile.is_user_line(location));
        let made = || self.profile[*self.defined_in.get(&method)?].line.filter(|_| self.is_users(method));
        Some(self.code.header(written.or_else(made)?, label))
    }

    /// The user's call that is nearest to an instance, on the way to it.
    pub fn call_of(&self, instance: InstanceId, label: impl Into<String>) -> Option<Place> {
        let profile = self.profile;
        let mut callee = instance;
        for caller in self.analysis.callers(instance).skip(1) {
            let written = profile.method_of(caller).map(|method| method.location);
            let written = written.filter(|&location| profile.is_user_line(location));
            if written.is_some() || profile[caller].method.is_none() {
                let line = written.or_else(|| self.analysis.entry_of(caller)?.line)?;
                return Some(self.code.call_within(line, &profile.instance_name(callee), label));
            }
            callee = caller;
        }
        Some(self.code.call_on(self.analysis.entry_of(instance)?.line?, &self.users_name_for(instance), label))
    }

    /// The place to show for an instance, and any related places. That is its definition if the user wrote it, and
    /// otherwise the user's call with the package's line as a related place.
    pub fn blame(&self, instance: InstanceId, label: &str) -> (Option<Place>, Vec<Place>) {
        let Some(method) = self.profile[instance].method else { return (self.call_of(instance, label), Vec::new()) };
        if let Some(place) = self.definition_of(method, label) {
            return (Some(place), Vec::new());
        }
        let name = self.profile.function_name(method);
        let inside = Place::line(self.profile[method].location, format!("`{name}`: {label}"));
        (self.call_of(instance, format!("leads to `{name}`: {label}")), vec![inside])
    }

    /// The user's lines on the way to an instance, nearest first.
    pub fn lines_to(&self, instance: InstanceId) -> Vec<Location> {
        let profile = self.profile;
        let entry = self.analysis.entry_of(instance);
        let call = self.call_of(instance, "").map(|place| place.location);
        let callers = self.analysis.callers(instance).skip(1).filter_map(|caller| profile.method_of(caller));
        let frames = profile.frames_of(entry.and_then(|entry| entry.stack)).filter_map(|frame| frame.location);
        let lines = call.into_iter().chain(callers.map(|method| method.location)).chain(frames);
        let mut seen = rustc_hash::FxHashSet::default();
        let lines = lines.chain(entry.and_then(|entry| entry.line));
        lines.filter(|&line| profile.is_user_line(line) && seen.insert(line)).take(SHORTLIST).collect()
    }

    /// Like `lines_to`, without those in packages under development, unless there are no others.
    pub fn script_lines_to(&self, instance: InstanceId) -> Vec<Location> {
        let lines = self.lines_to(instance);
        let own: Vec<Location> = lines.iter().copied().filter(|line| self.code.is_script(line.file)).collect();
        if own.is_empty() { lines } else { own }
    }

    /// The nearest of the user's functions into which an instance may have been inlined.
    pub fn host_of(&self, instance: InstanceId) -> Option<InstanceId> {
        self.analysis.callers(instance).take(MAX_FRAMES).find(|&caller| self.profile.owner(caller) == Owner::User)
    }

    /// The user's callers that grew far beyond their source by inlining these instances.
    pub fn swollen_callers(&self, instances: &[InstanceId]) -> Vec<InstanceId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut swollen = Vec::new();
        for &instance in instances {
            let callers = self.analysis.callers(instance).take_while(|&caller| seen.insert(caller));
            swollen.extend(callers.filter(|&caller| self.profile.owner(caller) == Owner::User).filter(|&caller| {
                let source = self.profile[caller].size(Measure::SourceStatements).unwrap_or(0);
                // A caller of unknown size counts too: it was inlined itself, or no probe measured sizes.
                self.inlined_size(caller)
                    .is_none_or(|size| size >= LARGE_BODY.max(source.saturating_mul(SWOLLEN_GROWTH)))
            }));
        }
        swollen
    }
}

/// Maps each statement or `eval` to its lowering. A statement is lowered just before its span, and an `eval` within it.
fn lowerings(profile: &Profile) -> FxHashMap<NodeId, NodeId> {
    let mut lowerings = FxHashMap::default();
    for id in profile.node_ids().filter(|&id| matches!(profile[id].activity, Activity::Lower { .. })) {
        let (parent, next) = (profile[id].parent, id.index() + profile.subtree(id).len());
        let is_its_statement = |node: &Node| node.parent == parent && matches!(node.activity, Activity::Statement(_));
        let host = if profile.nodes.get(next).is_some_and(is_its_statement) { NodeId(next as u32) } else { parent };
        lowerings.insert(host, id);
    }
    lowerings
}
