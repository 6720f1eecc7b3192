//! Takes a `Profile` and adds up its time by phase, instance, method, function and line.

pub mod accounts;
pub mod ancestry;
pub mod call_tree;
pub mod clues;
pub mod dispatch;
mod entries;
pub mod file_names;
pub mod functions;
pub mod holders;
pub mod listing;
pub mod packages;
mod precompilation;
mod pruning;
pub mod rebuilds;
pub mod recompilation;
mod run_time;
mod sampled_tree;
pub mod selection;
mod test_sets;
pub mod thresholds;
pub mod tracks;
mod user_stacks;
pub mod variation;
mod victims;
mod work_tree;

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::model::*;
use call_tree::{CallTree, Scope};
pub use entries::{Entry, EntryId};
pub use work_tree::LineWork;

pub struct Analysis<'p> {
    pub profile: &'p Profile,
    phases: [Nanos; Phase::ALL.len()],
    /// Each time that running code needed the compiler, in the order of the nodes.
    pub entries: Vec<Entry>,
    /// The methods that the compiler worked on, costliest first.
    pub methods: Vec<MethodCost>,
    /// The user's lines that led to work in any phase but start-up and running, costliest first.
    pub lines: Vec<LineCost>,
    instances: Vec<InstanceCost>,
    /// The nodes of each instance, back to back.
    instance_nodes: Vec<NodeId>,
    latency_tree: OnceLock<CallTree>,
}

/// What the compiler did for one instance in this run.
#[derive(Debug, Clone, Default)]
pub struct InstanceCost {
    /// Exclusive, over all compile phases.
    pub total: Nanos,
    /// Whether the instance was inferred or compiled, which makes it a specialization.
    pub compiled: bool,
    /// The instance whose inference first led to this one. The chain of callers has no cycles.
    pub caller: Option<InstanceId>,
    /// The entry that first worked on it.
    pub entry: Option<EntryId>,
    nodes: std::ops::Range<u32>,
}

#[derive(Debug, Clone)]
pub struct MethodCost {
    /// `None` for all top-level code together.
    pub method: Option<MethodId>,
    /// Exclusive, over all compile phases.
    pub total: Nanos,
    /// The instances that were inferred or compiled in this run, in the order in which Julia met them.
    pub specializations: Vec<InstanceId>,
    /// The method's size after macros and before inlining. Small methods from an image are not measured.
    pub source_statements: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct LineCost {
    pub line: Location,
    /// In the compile phases.
    pub compile: Nanos,
    /// The compile phases together with macros, lowering and package loading.
    pub total: Nanos,
    /// How often the line entered the compiler.
    pub entries: usize,
}

impl<'p> Analysis<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut analysis = Self {
            profile,
            phases: [0; _],
            entries: entries::find(profile),
            methods: Vec::new(),
            lines: Vec::new(),
            instances: vec![InstanceCost::default(); profile.instances.len()],
            instance_nodes: Vec::new(),
            latency_tree: OnceLock::new(),
        };
        profile.nodes.iter().for_each(|node| analysis.phases[node.phase as usize] += node.own);
        analysis.index_nodes();
        analysis.find_callers();
        analysis.methods = analysis.method_costs();
        analysis.lines = analysis.line_costs();
        analysis
    }

    /// `None` for a phase that was not measured.
    pub fn phase(&self, phase: Phase) -> Option<Nanos> {
        Some(self.phases[phase as usize]).filter(|&time| time > 0 || self.profile.measures(phase))
    }

    /// The measured phases, in their natural order.
    pub fn phases(&self) -> impl Iterator<Item = (Phase, Nanos)> {
        Phase::ALL.into_iter().filter_map(|phase| Some((phase, self.phase(phase)?)))
    }

    /// The sum of the compile phases. Unlike Julia's counter, it includes unfinished work and excludes waits for locks.
    pub fn compile_time(&self) -> Nanos {
        self.phases().filter(|(phase, _)| phase.is_compile()).map(|(_, time)| time).sum()
    }

    /// The time before and in the compiler: from parsing to native code, without loading.
    pub fn code_time(&self) -> Nanos {
        self.phases().filter(|(phase, _)| phase.is_compile() || phase.is_front_end()).map(|(_, time)| time).sum()
    }

    /// The latency as a call tree. It is made once, by whichever view or thread asks first.
    pub fn latency_tree(&self) -> &CallTree {
        self.latency_tree.get_or_init(|| CallTree::of_work(self.profile, Scope::Latency))
    }

    pub fn cost(&self, instance: InstanceId) -> &InstanceCost {
        &self.instances[instance.0 as usize]
    }

    /// The nodes that are charged to an instance.
    pub fn nodes_of(&self, instance: InstanceId) -> &[NodeId] {
        let nodes = &self.cost(instance).nodes;
        &self.instance_nodes[nodes.start as usize..nodes.end as usize]
    }

    /// The exclusive time of an instance in the phases that `wanted` picks.
    pub fn time_in(&self, instance: InstanceId, wanted: impl Fn(Phase) -> bool) -> Nanos {
        let nodes = self.nodes_of(instance).iter().map(|&node| &self.profile[node]);
        nodes.filter(|node| wanted(node.phase)).map(|node| node.own).sum()
    }

    pub fn entry(&self, entry: EntryId) -> &Entry {
        &self.entries[entry.0 as usize]
    }

    pub fn entry_of(&self, instance: InstanceId) -> Option<&Entry> {
        self.cost(instance).entry.map(|entry| self.entry(entry))
    }

    /// The instance, the one whose inference led to it, and so on up to an entry into the compiler.
    pub fn callers(&self, instance: InstanceId) -> impl Iterator<Item = InstanceId> {
        std::iter::successors(Some(instance), |&instance| self.cost(instance).caller)
    }

    /// How many instances were inferred or compiled in this run.
    pub fn specialization_count(&self) -> usize {
        self.methods.iter().map(|method| method.specializations.len()).sum()
    }

    fn index_nodes(&mut self) {
        let profile = self.profile;
        let charged = || profile.node_ids().filter_map(|id| Some((id, profile[id].instance?.0 as usize)));
        charged().for_each(|(_, instance)| self.instances[instance].nodes.end += 1);
        let mut start = 0;
        for cost in &mut self.instances {
            let count = std::mem::replace(&mut cost.nodes, start..start).end;
            start += count;
        }
        self.instance_nodes = vec![NodeId::ROOT; start as usize];
        for (id, instance) in charged() {
            let (node, cost) = (&profile[id], &mut self.instances[instance]);
            self.instance_nodes[cost.nodes.end as usize] = id;
            cost.nodes.end += 1;
            cost.total += node.own;
            cost.compiled |= profile.instances[instance].returns.is_some()
                || matches!(node.activity, Activity::Emit(_) | Activity::LlvmOptimize(Some(_)))
                // Top-level code is not cached, and work that was cut short has no result yet.
                || matches!(node.activity, Activity::InferenceEntry(_) | Activity::Infer(_))
                    && (profile.instances[instance].method.is_none() || profile.unfinished.binary_search(&id).is_ok());
        }
    }

    fn find_callers(&mut self) {
        for (entry, id) in self.entries.iter().zip(0..) {
            for node in entry.nodes(self.profile).map(|node| &self.profile[node]) {
                let Some(instance) = node.instance else { continue };
                let cost = &mut self.instances[instance.0 as usize];
                if cost.entry.is_none() {
                    cost.entry = Some(EntryId(id));
                    cost.caller = self.profile[node.parent].instance.filter(|&caller| caller != instance);
                }
            }
        }
    }

    fn method_costs(&self) -> Vec<MethodCost> {
        let profile = self.profile;
        let new = |method| MethodCost { method, total: 0, specializations: Vec::new(), source_statements: None };
        let ids = (0..profile.methods.len() as u32).map(|method| Some(MethodId(method)));
        let mut methods: Vec<MethodCost> = ids.chain([None]).map(new).collect();
        for instance in profile.instance_ids() {
            let method = &mut methods[profile[instance].method.map_or(profile.methods.len(), |id| id.0 as usize)];
            method.total += self.cost(instance).total;
            method.specializations.extend(self.cost(instance).compiled.then_some(instance));
            method.source_statements = method.source_statements.max(profile[instance].size(Measure::SourceStatements));
        }
        methods.retain(|method| method.total > 0 || !method.specializations.is_empty());
        methods.sort_by_key(|method| Reverse(method.total));
        methods
    }

    fn line_costs(&self) -> Vec<LineCost> {
        let mut lines: FxHashMap<Location, LineCost> = FxHashMap::default();
        for node in self.profile.nodes.iter().filter(|node| node.phase.is_latency() && node.own > 0) {
            let Some(line) = node.line else { continue };
            let cost = lines.entry(line).or_insert(LineCost { line, compile: 0, total: 0, entries: 0 });
            cost.total += node.own;
            cost.compile += if node.phase.is_compile() { node.own } else { 0 };
        }
        for line in self.entries.iter().filter_map(|entry| entry.line) {
            lines.entry(line).and_modify(|cost| cost.entries += 1);
        }
        let mut lines: Vec<LineCost> = lines.into_values().collect();
        lines.sort_by_key(|cost| (Reverse(cost.total), cost.line));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    #[test]
    fn costs_are_exclusive_by_method_and_inclusive_by_line() {
        let mut sketch = Sketch::new("");
        let (int, float) = (sketch.core("Int64", &[]), sketch.core("Float64", &[]));
        let (f_int, f_float) = (sketch.call("f", 1, &[int]), sketch.call("f", 1, &[float]));
        let sum = sketch.base_call("sum", &[int]);
        sketch.compile(&[("main", 7)], &[(f_int, 10, 20), (sum, 5, 50)]);
        sketch.compile(&[("main", 7), ("g", 4)], &[(f_float, 1, 2)]);
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);

        let row = |cost: &MethodCost| {
            (profile.function_name(cost.method.unwrap()), cost.specializations.len(), cost.total / MILLISECOND)
        };
        assert_eq!(analysis.methods.iter().map(row).collect::<Vec<_>>(), [("sum".into(), 1, 55), ("f".into(), 2, 33)]);
        let lines: Vec<_> = analysis.lines.iter().map(|cost| (cost.line.line, cost.total / MILLISECOND)).collect();
        assert_eq!(lines, [(7, 85), (4, 3)]);
        assert_eq!(analysis.callers(sum).collect::<Vec<_>>(), [sum, f_int]);
        assert_eq!((analysis.entries.len(), analysis.compile_time()), (2, 88 * MILLISECOND));
    }

    #[test]
    fn a_phase_without_its_probe_is_absent_and_not_zero() {
        let mut sketch = Sketch::new("");
        sketch.runtime().probes.retain(|state| state.probe != Probe::Macros);
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        assert_eq!((analysis.phase(Phase::Macro), analysis.phase(Phase::Lower)), (None, Some(0)));
    }

    #[test]
    fn a_line_counts_its_entries_and_keeps_the_compiler_apart_from_lowering_and_running() {
        let mut sketch = Sketch::new("");
        let (statement, f, g) = (sketch.statement(7), sketch.call("f", 1, &[]), sketch.call("g", 2, &[]));
        sketch.span(Activity::Lower { location: None }, 5);
        sketch.compile(&[], &[(f, 10, 20)]);
        sketch.compile(&[], &[(g, 1, 2)]);
        sketch.pass(100);
        sketch.end(statement);
        let profile = sketch.finish();
        let row =
            |cost: &LineCost| (cost.line.line, cost.compile / MILLISECOND, cost.total / MILLISECOND, cost.entries);
        assert_eq!(Analysis::new(&profile).lines.iter().map(row).collect::<Vec<_>>(), [(7, 33, 38, 2)]);
    }
}
