//! What the rules share: the measurements, who led to whom, and the user's code.

mod code;
mod families;
mod groups;
mod lineage;
mod shapes;
mod splats;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Place;
use crate::analysis::recompilation::Recompilation;
use crate::analysis::{Analysis, MethodCost};
use crate::model::*;
pub use code::{Code, Spot};
pub use families::Family;
pub use groups::Group;
pub use lineage::Lineage;
pub use shapes::Shape;
pub use splats::Splat;

/// Rules look closely at this many of the costliest methods or statements. The rest are too cheap to matter.
pub const SHORTLIST: usize = 40;

pub struct Clues<'a> {
    pub profile: &'a Profile,
    pub analysis: &'a Analysis<'a>,
    pub code: Code<'a>,
    pub lineage: Lineage,
    /// No finding costs less, so rules need not read the source for cheaper work.
    pub floor: Nanos,
    defined_in: FxHashMap<MethodId, NodeId>,
    lowerings: FxHashMap<NodeId, NodeId>,
    families: OnceCell<Vec<Family>>,
    recompilations: OnceCell<Vec<Recompilation<'a>>>,
}

impl<'a> Clues<'a> {
    pub fn new(analysis: &'a Analysis<'a>, floor: Nanos) -> Self {
        let profile = analysis.profile;
        let defined_in = profile.definitions.iter().copied().collect();
        let (code, lineage) = (Code::new(analysis), Lineage::new(analysis));
        Self {
            profile,
            analysis,
            code,
            lineage,
            floor,
            defined_in,
            lowerings: lowerings(profile),
            families: OnceCell::new(),
            recompilations: OnceCell::new(),
        }
    }

    pub fn families(&self) -> &[Family] {
        self.families.get_or_init(|| families::find(self))
    }

    pub fn recompilations(&self) -> &[Recompilation<'a>] {
        self.recompilations.get_or_init(|| self.analysis.recompilations())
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

    /// Its statements after inlining, where the probes saw them. A statement is about two LLVM instructions.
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
        Some(self.code.call_on(self.analysis.entry_of(instance)?.line?, &profile.instance_name(callee), label))
    }

    /// The definition if it is the user's. Otherwise the user's call, with the package's line beside it.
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
        lines.filter(|&line| profile.is_user_line(line)).take(SHORTLIST).collect()
    }

    /// The nearest of the user's functions into which an instance may have been inlined.
    pub fn host_of(&self, instance: InstanceId) -> Option<InstanceId> {
        self.analysis.callers(instance).take(1000).find(|&caller| self.profile.owner(caller) == Owner::User)
    }

    /// The user's callers that grew far beyond their source by inlining these instances.
    pub fn swollen_callers(&self, instances: &[InstanceId]) -> Vec<InstanceId> {
        const GROWTH: u32 = 10;
        const LARGE: u32 = 1000;
        let mut seen = rustc_hash::FxHashSet::default();
        let mut swollen = Vec::new();
        for &instance in instances {
            let callers = self.analysis.callers(instance).take_while(|&caller| seen.insert(caller));
            swollen.extend(callers.filter(|&caller| self.profile.owner(caller) == Owner::User).filter(|&caller| {
                let source = self.profile[caller].size(Measure::SourceStatements).unwrap_or(0);
                // An inlined caller has no code of its own, and without the probe none has.
                self.inlined_size(caller).is_none_or(|size| size >= LARGE.max(source.saturating_mul(GROWTH)))
            }));
        }
        swollen
    }
}

/// By the node that runs the result. A file's statement is lowered just before its span, and an `eval` within it.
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
