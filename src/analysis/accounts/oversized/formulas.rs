//! Fused broadcasts whose type nests many operations.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::{Clues, Spot};
use crate::analysis::thresholds::{LONG_FORMULA, SHORTLIST};
use crate::model::{InstanceId, Location, Owner, TypeNameId};

pub struct Formula {
    /// A line of the function or statement that holds the formula.
    pub line: Location,
    pub operations: u32,
    /// The instance whose types hold the most operations of the formula.
    pub sample: InstanceId,
    /// How many instances take the formula or its parts.
    pub instances: usize,
}

/// All formulas form one suspect, costliest first, because they have one cure and may matter only together.
pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let is_broadcast = |head: TypeNameId| {
        profile[profile[head].name] == *"Broadcasted" && profile[profile[head].module] == *"Base.Broadcast"
    };
    if !(0..profile.type_names.len() as u32).map(TypeNameId).any(is_broadcast) {
        return Vec::new();
    }
    // For each type: the operations that it adds to a formula as an operand, and those of the longest formula in it.
    // A tuple by itself is no formula, as it may hold copies of one, and an abstract type only lists what may be there.
    let fused = profile.fold_types(|of, parts: &mut dyn Iterator<Item = (u32, u32)>| {
        let own = u32::from(profile.head(of).is_some_and(is_broadcast));
        let join = if own > 0 || profile.is_core(of, "Tuple") { u32::saturating_add } else { u32::max };
        let (added, longest) = parts.fold((own, own), |all, part| (join(all.0, part.0), all.1.max(part.1)));
        (added, if own > 0 && profile.is_concrete(of) { added } else { longest })
    });
    let operations = |one: InstanceId| profile.types_of(one).map(|of| fused[of.0 as usize].1).max().unwrap_or(0);

    let mut by_line: FxHashMap<Location, Vec<InstanceId>> = FxHashMap::default();
    for &instance in clues.lineage.order.iter().filter(|&&instance| operations(instance) > 0) {
        let line = match clues.host_of(instance).and_then(|host| profile.method_of(host)) {
            Some(method) => Some(method.location),
            None => clues.analysis.entry_of(instance).and_then(|entry| entry.line),
        };
        line.into_iter().for_each(|line| by_line.entry(line).or_default().push(instance));
    }
    let mut lines: Vec<_> = by_line.into_iter().collect();
    lines.sort_by_key(|(line, instances)| (Reverse(instances.len()), *line));
    // Lines in one function are merged, since its callees and its runtime dispatches come from the same formula.
    let mut scopes: Vec<(Location, Option<Spot>, Vec<InstanceId>)> = Vec::new();
    for (line, instances) in lines.into_iter().take(SHORTLIST) {
        match scopes.iter_mut().find(|(_, scope, _)| scope.as_ref().is_some_and(|scope| scope.holds(line))) {
            Some((.., all)) => all.extend(instances),
            None => scopes.push((line, clues.code.scope(line), instances)),
        }
    }
    let mut found = Vec::new();
    for (line, _, instances) in scopes {
        let Some(sample) = instances.iter().copied().max_by_key(|&one| operations(one)) else { continue };
        if operations(sample) >= LONG_FORMULA {
            let mut affected = clues.lineage.offspring(&instances, |callee| profile.owner(callee) == Owner::Base);
            affected.extend(clues.swollen_callers(&instances));
            let formula = Formula { line, operations: operations(sample), sample, instances: instances.len() };
            found.push((formula, clues.work_on(affected)));
        }
    }
    found.sort_by_cached_key(|(_, nodes)| Reverse(clues.time_of(nodes)));
    let (formulas, nodes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    vec![Suspect { evidence: Evidence::Formulas(formulas), nodes: nodes.concat() }]
}
