//! Values with so many inline fields that moving them about is most of the code.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::*;
use crate::model::{InstanceId, Measure, Nanos, Owner, Profile, Role, Type, TypeId};

pub struct LargeValue {
    /// The instances that take or return such a value, in the order of compilation.
    pub holders: Vec<InstanceId>,
    /// The costliest instance that is blamed on the value. It may only have inlined one of the holders.
    pub costliest: InstanceId,
    /// From the type of an argument or result down to the innermost type that is large by itself.
    pub path: Vec<TypeId>,
    /// The large types that the script handles or that much of the cost is for, the likeliest cause first.
    pub others: Vec<TypeId>,
    /// How many inline fields the value has, however deeply they nest.
    pub width: u64,
    /// Whether it is a struct of the user's, as opposed to a tuple or a type that is sized by its parameters.
    pub is_users_struct: bool,
    /// Whether the value is narrower than `HUGE_VALUE` and its elements are all of one type, which makes it a note.
    pub is_moderate: bool,
}

/// For each type, the inline fields of the largest value that it is or that its parameters name.
pub struct Widths {
    /// The widths of tuples and of types sized by their parameters, such as static arrays. The caller chooses these.
    sized: Vec<u64>,
    /// The widths of the user's immutable structs, whose size is fixed by their declaration.
    declared: Vec<u64>,
}

impl Widths {
    pub fn new(profile: &Profile) -> Self {
        let wrappers: FxHashMap<TypeId, u64> = profile.instance_ids().filter_map(|one| wrapper(profile, one)).collect();
        let inline =
            |of: TypeId| profile.layouts.get(&of).filter(|layout| !layout.mutable).map_or(0, |layout| layout.leaves);
        let sized = profile.fold_types(|of, parts| {
            let length = if let Type::Data { parameters, .. } = &profile[of] { parameters.len() as u64 } else { 0 };
            // Small arrays and dual numbers are meant to nest up to a few dozen numbers, so only huge ones count.
            let nested =
                if has_size(profile, of) { Some(inline(of)).filter(|&leaves| leaves >= HUGE_VALUE) } else { None };
            let own = length.max(nested.or(wrappers.get(&of).copied()).unwrap_or(0));
            parts.fold(if own >= WIDE_VALUE { own } else { 0 }, u64::max)
        });
        let declared = profile.fold_types(|of, parts| {
            let is_users = || profile.head(of).is_some_and(|head| profile.is_users_type(head));
            parts.fold(Some(inline(of)).filter(|&own| own >= HUGE_VALUE && is_users()).unwrap_or(0), u64::max)
        });
        Self { sized, declared }
    }

    /// The widest sized value that an instance takes or returns.
    pub fn of_instance(&self, profile: &Profile, instance: InstanceId) -> u64 {
        widest(profile, &self.sized, instance).map_or(0, |of| self.sized[of.0 as usize])
    }
}

fn has_size(profile: &Profile, of: TypeId) -> bool {
    profile.parameters(of).iter().any(|&part| matches!(profile[part], Type::Int(2..)))
}

/// The type that a constructor makes from a long tuple, and the tuple's length. This gives the width of a type such as
/// a static array when no layout was recorded.
fn wrapper(profile: &Profile, instance: InstanceId) -> Option<(TypeId, u64)> {
    let ([tuple], Some(made)) = (profile.arguments(instance), profile[instance].returns) else { return None };
    let length = Some(profile.parameters(*tuple).len() as u64).filter(|&length| length >= WIDE_VALUE)?;
    let has_length = profile.parameters(made).iter().any(|&of| profile[of] == Type::Int(length as i64));
    (has_length && profile.method_of(instance)?.role == Role::Constructor).then_some((made, length))
}

fn widest(profile: &Profile, widths: &[u64], instance: InstanceId) -> Option<TypeId> {
    let types = profile.types_of(instance).filter(|of| widths[of.0 as usize] > 0);
    types.min_by_key(|of| Reverse(widths[of.0 as usize]))
}

pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues<'p>, widths: &Widths) -> Vec<Suspect<'p>> {
    let found = [
        tuples(clues, &widths.sized, HUGE_VALUE),
        structs(clues, &widths.declared),
        tuples(clues, &widths.sized, WIDE_VALUE),
        unrolled_call(clues),
    ];
    found.into_iter().flatten().collect()
}

fn holders(clues: &Clues, widths: &[u64], least: u64) -> Vec<InstanceId> {
    // Most runs have no such type, and one look at the types is far cheaper than visiting each instance's.
    if widths.iter().all(|&width| width < least) {
        return Vec::new();
    }
    let holds = |&one: &InstanceId| widest(clues.profile, widths, one).is_some_and(|of| widths[of.0 as usize] >= least);
    clues.lineage.order.iter().copied().filter(holds).collect()
}

/// All code that handles a long tuple is unrolled, so all of it counts.
fn tuples<'p>(clues: &Clues, widths: &[u64], least: u64) -> Option<Suspect<'p>> {
    let profile = clues.profile;
    let holders = holders(clues, widths, least);
    let unrolled = |callee: InstanceId| {
        profile.owner(callee) != Owner::User && profile.arguments(callee).len() as u64 >= least / 2
    };
    let mut affected = clues.lineage.offspring(&holders, unrolled);
    affected.extend(clues.swollen_callers(&holders));
    let mut found = suspect(clues, widths, holders, affected, false)?;
    let Evidence::Value(value) = &mut found.evidence else { return None };
    let core = *value.path.last()?;
    let is_record = value.path.iter().any(|&of| profile.is_core(of, "NamedTuple"))
        || profile.is_core(core, "Tuple") && profile.parameters(core).windows(2).any(|pair| pair[0] != pair[1]);
    value.is_moderate = value.width < HUGE_VALUE && !is_record;
    (!value.is_moderate || clues.dominates(clues.time_of(&found.nodes))).then_some(found)
}

/// Finds a call of the user's on a modest sized value, for which a package generates most of the run's code.
fn unrolled_call<'p>(clues: &Clues) -> Option<Suspect<'p>> {
    let (profile, analysis) = (clues.profile, clues.analysis);
    // By instance: the script's call that first led to it, and whether a generated method lies on the way.
    let mut origins: Vec<Option<(InstanceId, bool)>> = vec![None; profile.instances.len()];
    let mut calls: FxHashMap<InstanceId, (Vec<InstanceId>, Nanos, Nanos)> = FxHashMap::default();
    for &one in clues.lineage.order.iter().filter(|&&one| !clues.is_scripts_instance(one)) {
        let inherited = clues.lineage.parent(one).and_then(|parent| origins[parent.0 as usize]);
        let (call, is_below) = inherited.unwrap_or((one, false));
        let is_generated = is_below || profile.method_of(one).is_some_and(|method| method.generated);
        origins[one.0 as usize] = Some((call, is_generated));
        let (instances, time, generated) = calls.entry(call).or_default();
        instances.push(one);
        *time += analysis.cost(one).total;
        *generated += if is_generated { analysis.cost(one).total } else { 0 };
    }
    let (call, (instances, time, generated)) = calls.into_iter().max_by_key(|(call, (_, time, _))| (*time, *call))?;
    let leaves =
        |of: TypeId| profile.layouts.get(&of).filter(|_| has_size(profile, of)).map_or(0, |layout| layout.leaves);
    let inner = |of: TypeId| profile.parameters(of).iter().copied().chain([of]);
    let sized = profile.arguments(call).iter().flat_map(|&of| inner(of)).max_by_key(|&of| leaves(of))?;
    let is_unrolled = time >= LONG_TIME && 2 * time >= analysis.code_time() && 2 * generated >= time;
    let value = LargeValue {
        holders: vec![call],
        costliest: call,
        path: vec![sized],
        others: Vec::new(),
        width: leaves(sized),
        is_users_struct: false,
        is_moderate: false,
    };
    (is_unrolled && value.width >= UNROLLED_VALUE)
        .then(|| Suspect { evidence: Evidence::Value(value), nodes: clues.work_on(instances) })
}

/// Blames large structs only for the functions that grew by copying them. Reading a field of one is ordinary.
fn structs<'p>(clues: &Clues, widths: &[u64]) -> Option<Suspect<'p>> {
    let profile = clues.profile;
    let holders = holders(clues, widths, HUGE_VALUE);
    let copies = |&one: &InstanceId| {
        let size = |measure| profile[one].size(measure).unwrap_or(0);
        let instructions = size(Measure::LlvmInstructions).max(size(Measure::OptimizedLlvmInstructions));
        instructions >= LARGE_BODY.max(COPYING_GROWTH.saturating_mul(size(Measure::IrStatements)))
    };
    let callers = holders.iter().filter_map(|&holder| clues.host_of(clues.analysis.cost(holder).caller?));
    let mut affected: Vec<InstanceId> = holders.iter().copied().chain(callers).filter(copies).collect();
    affected.extend(clues.swollen_callers(&holders).into_iter().filter(|&one| clues.inlined_size(one).is_some()));
    suspect(clues, widths, holders, affected, true)
}

fn suspect<'p>(
    clues: &Clues,
    widths: &[u64],
    holders: Vec<InstanceId>,
    affected: Vec<InstanceId>,
    is_users_struct: bool,
) -> Option<Suspect<'p>> {
    let profile = clues.profile;
    let mut affected: Vec<InstanceId> = affected.into_iter().collect::<FxHashSet<_>>().into_iter().collect();
    affected.sort_unstable();
    let nodes = clues.work_on(affected.iter().copied());
    // A long tuple that is only passed around, such as a table of constants, unrolls nothing.
    let costliest = clues.costliest(&affected).filter(|_| clues.time_of(&nodes) >= clues.floor / POOLED)?;

    // The type to report is one that the user's own code handles, or else the one that costs most.
    let mut costs: FxHashMap<TypeId, (bool, u64)> = FxHashMap::default();
    for &holder in &holders {
        let cost = costs.entry(widest(profile, widths, holder)?).or_default();
        cost.0 |= clues.analysis.callers(holder).take(2).any(|one| clues.is_scripts_instance(one));
        cost.1 += clues.analysis.cost(holder).total;
    }
    let width = |of: &TypeId| widths[of.0 as usize];
    let rank = |of: &TypeId| (costs[of].0, if is_users_struct { width(of) } else { 0 }, costs[of].1, *of);
    let outer = costs.keys().copied().max_by_key(rank)?;
    let inner = |of: &TypeId| profile.parts(*of).iter().copied().filter(|part| width(part) > 0).max_by_key(width);
    let path: Vec<TypeId> = std::iter::successors(Some(outer), inner).collect();
    let whole: u64 = costs.values().map(|&(_, cost)| cost).sum();
    let mut others: Vec<TypeId> = costs.keys().copied().filter(|of| costs[of].0 || 10 * costs[of].1 >= whole).collect();
    others.sort_by_key(|of| Reverse(rank(of)));
    let value =
        LargeValue { holders, others, costliest, width: width(&outer), path, is_users_struct, is_moderate: false };
    Some(Suspect { evidence: Evidence::Value(value), nodes })
}
