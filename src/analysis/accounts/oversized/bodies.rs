//! Single methods that cost far more than a method of their length does.

use rustc_hash::FxHashSet;

use super::values::Widths;
use crate::analysis::MethodCost;
use crate::analysis::accounts::{Evidence, Suspect, is_llvm};
use crate::analysis::clues::{Clues, Spot};
use crate::analysis::thresholds::*;
use crate::model::{Activity, InstanceId, MethodId, Nanos, Node, NodeId, Phase, Probe, Type, TypeId};
use crate::syntax;

pub struct Body {
    pub method: MethodId,
    /// Its costliest instance.
    pub instance: InstanceId,
    pub specializations: usize,
    /// Before inlining, as it was written or generated.
    pub statements: Option<u32>,
    pub excess: Excess,
}

pub enum Excess {
    /// Its generator returned a long body.
    Generated,
    SlowGenerator,
    /// The method is `@generated`, and no probe separated the generator's time from the compiler's.
    Unmeasured,
    Long,
    /// The user's `@inline` made the body large, either on these methods or at this call.
    Forced(Vec<MethodId>, Option<Spot>),
    /// Julia's own inlining made it large.
    Swollen,
    /// Inlining made a package's function large, because of a number that the caller chose. Holds the type and number.
    Unrolled(TypeId, i64),
    /// LLVM took this many times as long on each statement as in the rest of the run.
    SlowInLlvm(Option<f64>),
    /// It takes a large share of the time, and none of its sizes says why.
    Heavy,
}

type Found = Option<(Excess, Vec<NodeId>)>;

fn each<'p>(clues: &Clues, judge: impl Fn(MethodId, &MethodCost, InstanceId) -> Found) -> Vec<Suspect<'p>> {
    let suspect = |(method, cost): (MethodId, &MethodCost)| {
        let instance = clues.costliest(&cost.specializations)?;
        let (excess, nodes) = judge(method, cost, instance)?;
        let statements = generated_statements(clues, cost).or(cost.source_statements);
        let body = Body { method, instance, specializations: cost.specializations.len(), statements, excess };
        Some(Suspect { evidence: Evidence::Body(body), nodes })
    };
    clues.costly_methods().filter_map(suspect).collect()
}

pub(in crate::analysis::accounts) fn generators<'p>(clues: &Clues, widths: &Widths) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    each(clues, |method, cost, instance| {
        let is_for_few = cost.specializations.len() <= FEW_GENERATED;
        // A package's generator is not to blame when it is given a wide value or many types. Those are the cause.
        let is_its_own_fault = clues.is_scripts(method) || is_for_few && widths.of_instance(profile, instance) == 0;
        if !profile[method].generated || !is_its_own_fault {
            return None;
        }
        let mut nodes = clues.work_on(cost.specializations.iter().copied());
        let generating: Vec<_> =
            nodes.iter().copied().filter(|&node| profile[node].phase == Phase::Generated).collect();
        if generated_statements(clues, cost) >= Some(LARGE_BODY) {
            nodes.extend(clues.work_on(clues.swollen_callers(&cost.specializations)));
            Some((Excess::Generated, nodes))
        } else if 2 * clues.time_of(&generating) >= cost.total {
            Some((Excess::SlowGenerator, generating))
        } else {
            (!profile.ran(Probe::Generators) && clues.is_users(method) && is_for_few)
                .then_some((Excess::Unmeasured, nodes))
        }
    })
}

fn generated_statements(clues: &Clues, cost: &MethodCost) -> Option<u32> {
    let nodes = cost.specializations.iter().flat_map(|&one| clues.analysis.nodes_of(one)).map(|&id| &clues.profile[id]);
    nodes.filter(|node| matches!(node.activity, Activity::Generate(_))).filter_map(|node| node.size).max()
}

pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let measured = Measured::new(clues);
    let usual_pace = std::cell::LazyCell::new(|| llvm_work(&measured, clues.lineage.order.iter().copied()));
    each(clues, |method, cost, instance| {
        long(clues, method, cost)
            .or_else(|| forced(clues, method, cost, instance))
            .or_else(|| unrolled(clues, method, instance))
            .or_else(|| slow_in_llvm(&measured, method, cost, instance, *usual_pace))
            .or_else(|| swollen(clues, method, cost, instance))
    })
}

/// Tells the work that was measured for an instance from that which it is charged only as an entry point. The latter
/// holds work on its callees, so it says nothing about the entry point's own code.
struct Measured<'c, 'p> {
    clues: &'c Clues<'p>,
    /// Whether the probes timed each step of LLVM's, which leaves an entry point nothing of its callees'.
    is_exact: bool,
    /// Whether LLVM's time is known for each instance. Before 1.12, Julia times only whole requests.
    has_llvm_by_instance: bool,
}

impl<'c, 'p> Measured<'c, 'p> {
    fn new(clues: &'c Clues<'p>) -> Self {
        let profile = clues.profile;
        let is_divided = |node: &Node| match (node.activity, profile[node.parent].activity) {
            (Activity::LlvmOptimize(instance), Activity::Jit(entry)) => instance != Some(entry),
            _ => false,
        };
        let is_exact = profile.ran(Probe::Llvm);
        Self { clues, is_exact, has_llvm_by_instance: is_exact || profile.nodes.iter().any(is_divided) }
    }

    fn includes(&self, id: NodeId) -> bool {
        let profile = self.clues.profile;
        match profile[id].activity {
            _ if self.is_exact => true,
            // Julia 1.12 emits all callees' IR here. But top-level code and unfinished work have no other node.
            Activity::InferenceEntry(entry) => {
                profile[entry].method.is_none() || profile.unfinished.binary_search(&id).is_ok()
            }
            Activity::LlvmOptimize(Some(_)) => self.has_llvm_by_instance,
            _ => !is_llvm(profile[id].phase),
        }
    }

    fn work_on(&self, instances: &[InstanceId]) -> Vec<NodeId> {
        let mut nodes = self.clues.work_on(instances.iter().copied());
        nodes.retain(|&node| self.includes(node));
        nodes
    }

    fn time_in(&self, instance: InstanceId, wanted: impl Fn(Phase) -> bool) -> Nanos {
        let nodes = self.clues.analysis.nodes_of(instance).iter().filter(|&&id| self.includes(id));
        nodes.map(|&id| &self.clues.profile[id]).filter(|node| wanted(node.phase)).map(|node| node.own).sum()
    }

    fn time_of(&self, instances: &[InstanceId]) -> Nanos {
        instances.iter().map(|&instance| self.time_in(instance, |_| true)).sum()
    }
}

fn long(clues: &Clues, method: MethodId, cost: &MethodCost) -> Found {
    let large = match clues.is_users(method) {
        // A wide number type inlines each statement into many, so a body of half the usual length is already too long.
        true if clues.dominates(cost.total)
            && clues.costliest(&cost.specializations).and_then(|it| clues.inlined_size(it))
                >= Some(UNFORCED_GROWTH.1) =>
        {
            LARGE_BODY / 2
        }
        true => LARGE_BODY,
        false => LARGE_BODY_IN_A_PACKAGE,
    };
    cost.source_statements.filter(|&statements| statements >= large)?;
    Some((Excess::Long, [clues.work_on(cost.specializations.iter().copied()), clues.front_end_of(method)].concat()))
}

fn has_grown(cost: &MethodCost, size: u32, (growth, least): (u32, u32)) -> bool {
    size >= least.max(cost.source_statements.unwrap_or(0).saturating_mul(growth))
}

fn forced(clues: &Clues, method: MethodId, cost: &MethodCost, instance: InstanceId) -> Found {
    let profile = clues.profile;
    let size = clues.inlined_size(instance);
    if size.is_some_and(|size| !has_grown(cost, size, FORCED_GROWTH)) {
        return None;
    }
    // A package inlines its arithmetic on purpose, so its `@inline` is blamed only for that package's own methods.
    let is_forced = |other: MethodId| {
        profile[other].forced_inline && clues.is_users(other) && (clues.is_scripts(other) || !clues.is_scripts(method))
    };
    // A callee counts as inlined if it is forced or has no code of its own. Only inlined callees are in this body.
    let is_inlined = |callee: InstanceId| {
        clues.analysis.cost(callee).caller.is_some()
            && (profile[callee].method.is_some_and(is_forced) || clues.inlined_size(callee).is_none())
    };
    let mut inlined = clues.lineage.offspring(&cost.specializations, is_inlined);
    inlined.retain(|&callee| profile[callee].method.is_some_and(|own| own == method || is_forced(own)));
    let mut forced: Vec<MethodId> = inlined.iter().filter_map(|&callee| profile[callee].method).collect();
    // A callee that was inferred earlier is not among the offspring, so the source is searched for it too.
    let reachable =
        clues.code.scope(profile[method].location).map_or_else(Vec::new, |scope| clues.code.reachable(scope));
    let compiled = clues.analysis.methods.iter().filter_map(|cost| cost.method).filter(|&other| is_forced(other));
    forced.extend(compiled.filter(|&other| reachable.iter().any(|scope| scope.location() == profile[other].location)));
    let mut seen = FxHashSet::default();
    forced.retain(|&other| is_forced(other) && seen.insert(other));
    let at_call = reachable.iter().find_map(|scope| scope.find(syntax::inlines_a_call));
    let is_layered = forced.len() >= 2;
    if size.is_none() && !is_layered || forced.iter().all(|&only| only == method) && at_call.is_none() {
        return None;
    }
    Some((Excess::Forced(forced, at_call), clues.work_on(inlined)))
}

fn swollen(clues: &Clues, method: MethodId, cost: &MethodCost, instance: InstanceId) -> Found {
    let is_swollen = clues.is_users(method) && has_grown(cost, clues.inlined_size(instance)?, UNFORCED_GROWTH);
    is_swollen.then(|| (Excess::Swollen, clues.work_on(cost.specializations.iter().copied())))
}

fn unrolled(clues: &Clues, method: MethodId, instance: InstanceId) -> Found {
    let profile = clues.profile;
    clues.inlined_size(instance).filter(|&size| size >= UNFORCED_GROWTH.1 && !clues.is_scripts(method))?;
    let size_in = |&of: &TypeId| {
        let numbers = profile
            .parameters(of)
            .iter()
            .filter_map(|&part| if let Type::Int(size) = profile[part] { Some(size) } else { None });
        Some((numbers.max()?, of))
    };
    let sizes = profile.parameters(profile[instance].signature).iter().filter_map(size_in);
    let (size, of) = sizes.max().filter(|&(size, _)| size >= UNROLLED_PARAMETER)?;
    let nodes = clues.work_on(clues.lineage.offspring(&[instance], |callee| !clues.is_scripts_instance(callee)));
    let time = clues.time_of(&nodes);
    (time >= LONG_TIME && clues.dominates(time)).then_some((Excess::Unrolled(of, size), nodes))
}

/// The total time that LLVM spent on these instances, and the total number of statements that it was given.
fn llvm_work(measured: &Measured, instances: impl Iterator<Item = InstanceId>) -> (Nanos, u64) {
    let sized = instances.filter_map(|one| Some((measured.time_in(one, is_llvm), measured.clues.inlined_size(one)?)));
    // The guest has sizes for inlined code too. LLVM never saw that code, so it would make the usual pace seem fast.
    sized
        .filter(|&(time, _)| time > 0)
        .fold((0, 0), |(time, size), (more, larger)| (time + more, size + u64::from(larger)))
}

fn slow_in_llvm(
    measured: &Measured,
    method: MethodId,
    cost: &MethodCost,
    instance: InstanceId,
    all: (Nanos, u64),
) -> Found {
    let clues = measured.clues;
    let in_llvm = measured.time_in(instance, is_llvm);
    let is_small = cost.source_statements.is_none_or(|statements| statements < LARGE_BODY);
    if !is_small || in_llvm < clues.floor || 4 * in_llvm < 3 * measured.time_of(&[instance]) {
        return None;
    }
    let pace = |(time, size): (Nanos, u64)| (size > 0 && time > 0).then(|| time as f64 / size as f64);
    let own = llvm_work(measured, cost.specializations.iter().copied());
    let others = (all.0.saturating_sub(own.0), all.1.saturating_sub(own.1));
    let slower = pace(llvm_work(measured, [instance].into_iter())).zip(pace(others)).map(|(own, usual)| own / usual);
    let is_hot = if clues.is_users(method) {
        let is_half_of_all = 2 * measured.time_of(&cost.specializations) >= clues.analysis.compile_time();
        slower >= Some(SLOWER_IN_LLVM) || in_llvm >= LONG_TIME && is_half_of_all
    } else {
        slower >= Some(SLOWER_IN_LLVM_IN_A_PACKAGE) && in_llvm >= LONG_TIME
    };
    let mut nodes = measured.work_on(&cost.specializations);
    nodes.retain(|&node| is_llvm(clues.profile[node].phase));
    is_hot.then_some((Excess::SlowInLlvm(slower), nodes))
}

/// Methods and statements that take long for any reason. They claim work last, when no other evidence explains it.
pub(in crate::analysis::accounts) fn hotspots<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let is_long = |time: Nanos| time >= LONG_TIME.max(4 * clues.floor);
    let measured = Measured::new(clues);
    let sees_callees = profile.ran(Probe::InferenceFrames) || profile.ran(Probe::InferenceTree);
    let mut found = each(clues, |method, cost, instance| {
        // What Julia compiles to display an error or to exit is skipped, since no line of the user's leads to it.
        let entry = clues.analysis.entry_of(instance)?;
        let is_placed = clues.host_of(instance).is_some()
            || entry.line.is_some()
            || matches!(profile[entry.host].activity, Activity::Parse { .. });
        // A library's method has many unrelated uses, so only its costliest instance is judged.
        let judged = if clues.is_users(method) { &cost.specializations[..] } else { &[instance] };
        (is_placed && sees_callees && is_long(measured.time_of(judged)))
            .then(|| (Excess::Heavy, measured.work_on(&cost.specializations)))
    });
    let is_own_work = |id: &NodeId| profile[*id].phase.is_front_end() && is_long(profile[*id].own);
    let blocks = clues.analysis.entries.iter().filter(|entry| profile[entry.instance].method.is_none());
    let blocks = blocks.filter(|entry| is_long(measured.time_of(&[entry.instance])));
    let statements = profile.node_ids().filter(is_own_work).map(|id| vec![id]);
    let statements = statements.chain(blocks.map(|entry| measured.work_on(&[entry.instance])));
    found.extend(statements.map(|nodes| Suspect { evidence: Evidence::Statement(nodes[0]), nodes }));
    found
}
