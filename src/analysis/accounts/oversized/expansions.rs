//! Statements that a macro made large, or that wait for a slow macro.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{LARGE_BODY, LARGE_EXPANSION, MACRO_COPIES, MACRO_GROWTH, SHORTLIST};
use crate::model::{Activity, Location, MethodId, Nanos, NodeId, Phase};

pub struct Expansion {
    /// The macro.
    pub method: MethodId,
    pub growth: Growth,
    /// The line of the macro's largest call, or else that of the statement.
    pub call: Option<Location>,
    pub expansions: usize,
    /// The expression nodes that all its expansions returned.
    pub returned: u64,
    /// How many syntax nodes the statement has in the source.
    pub written: u64,
    /// How many statements it was lowered to.
    pub lowered: u64,
}

pub enum Growth {
    /// Nested calls are expanded up to this many times.
    Copies(usize),
    Unrolls,
    /// The macro is called many times, and pastes a template into each call.
    Pastes,
    /// The macro itself is slow to run.
    Slow,
}

/// What one macro did within one statement.
#[derive(Default)]
struct Use {
    expansions: usize,
    returned: u64,
    largest: (u64, Option<Location>),
    time: Nanos,
    by_call: FxHashMap<Location, usize>,
}

pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let compiled = clues.costly_methods().filter(|(_, cost)| cost.source_statements >= Some(LARGE_BODY));
    let mut statements: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    let mut functions: FxHashMap<NodeId, MethodId> = FxHashMap::default();
    for (method, cost) in compiled {
        let Some(lowering) = clues.lowering_of(method) else { continue };
        statements.entry(lowering).or_default().extend(clues.work_on(cost.specializations.iter().copied()));
        functions.entry(lowering).or_insert(method);
    }
    for entry in clues.analysis.entries.iter().filter(|entry| profile[entry.instance].method.is_none()) {
        if let Some(lowering) = clues.lowering_around(entry.host).filter(|_| 2 * entry.total >= clues.floor) {
            statements.entry(lowering).or_default().extend(clues.work_on([entry.instance]));
        }
    }
    let is_costly =
        |&id: &NodeId| matches!(profile[id].activity, Activity::Lower { .. }) && 10 * profile[id].total >= clues.floor;
    for lowering in profile.node_ids().filter(is_costly) {
        statements.entry(lowering).or_default();
    }

    let mut statements: Vec<_> = statements.into_iter().collect();
    statements.sort_by_cached_key(|(id, nodes)| (Reverse(profile[*id].total + clues.time_of(nodes)), *id));
    let shortlist = statements.into_iter().take(SHORTLIST);
    shortlist
        .filter_map(|(lowering, nodes)| suspect(clues, lowering, functions.get(&lowering).copied(), nodes))
        .collect()
}

fn uses(clues: &Clues, lowering: NodeId) -> Vec<(MethodId, Use)> {
    let mut uses: FxHashMap<MethodId, Use> = FxHashMap::default();
    for node in clues.profile.subtree(lowering).map(|id| &clues.profile[id]) {
        let Activity::Macro { method, call } = node.activity else { continue };
        let (used, size) = (uses.entry(method).or_default(), u64::from(node.size.unwrap_or(0)));
        used.expansions += 1;
        used.returned += size;
        used.largest = used.largest.max((size, call));
        used.time += node.own;
        call.into_iter().for_each(|call| *used.by_call.entry(call).or_default() += 1);
    }
    let mut uses: Vec<_> = uses.into_iter().collect();
    uses.sort_by_key(|(method, used)| (Reverse(used.returned), *method));
    uses
}

fn suspect<'p>(
    clues: &Clues,
    lowering: NodeId,
    function: Option<MethodId>,
    mut nodes: Vec<NodeId>,
) -> Option<Suspect<'p>> {
    let profile = clues.profile;
    let uses = uses(clues, lowering);
    let statement = clues.code.statement(profile[lowering].line?);
    let written = statement.map_or(0, |spot| spot.node.descendants().count() as u64);
    let lowered = u64::from(profile[lowering].size.unwrap_or(0));
    let is_in_eval = profile.ancestors(lowering).any(|id| profile[id].activity == Activity::Eval);
    let has_grown = lowered >= u64::from(LARGE_BODY).max(MACRO_GROWTH * written) && !is_in_eval;
    let copies = |used: &Use| {
        let written_here = used.by_call.iter().filter(|(call, _)| profile.is_user_line(**call));
        written_here.map(|(_, &times)| times).max().unwrap_or(0)
    };
    // Annotations such as `@inbounds` return all that they are given, but add nothing.
    let is_wrapper = |method: MethodId| PASS_THROUGH.contains(&profile.function_name(method).as_str());
    let own = uses.iter().find(|(method, used)| clues.is_users(*method) && 4 * used.returned >= lowered);
    let largest = own.or_else(|| uses.iter().find(|(method, _)| !is_wrapper(*method)));
    let slowest = uses.iter().max_by_key(|(_, used)| used.time).filter(|(_, used)| 10 * used.time >= clues.floor);
    let most_copies = uses.iter().map(|(_, used)| copies(used)).max().unwrap_or(0);

    let (&(method, ref used), growth) = match (largest.filter(|_| has_grown), slowest) {
        (Some(found @ (_, used)), _)
            if most_copies >= MACRO_COPIES && used.by_call.len() > 1 && copies(used) >= MACRO_COPIES / 2 =>
        {
            (found, Growth::Copies(most_copies))
        }
        (Some(found @ (_, used)), _) if used.largest.0 >= LARGE_EXPANSION + MACRO_GROWTH * written => {
            (found, Growth::Unrolls)
        }
        // Many small macros in top-level code, as in a test set, are left to `blocks` unless the macro is the user's.
        (Some(found @ (_, used)), _) if used.expansions >= MACRO_COPIES && (function.is_some() || own.is_some()) => {
            (found, Growth::Pastes)
        }
        (_, Some(found @ (_, used))) if 2 * used.time >= profile[lowering].total => {
            nodes.clear();
            (found, Growth::Slow)
        }
        _ => return None,
    };
    nodes.extend(profile.subtree(lowering).filter(|&id| matches!(profile[id].phase, Phase::Macro | Phase::Lower)));
    let call = used.largest.1.into_iter().chain(profile[lowering].line).find(|&line| profile.is_user_line(line));
    let (expansions, returned) = (used.expansions, used.returned);
    let expansion = Expansion { method, growth, call, expansions, returned, written, lowered };
    Some(Suspect { evidence: Evidence::Expansion(expansion), nodes })
}

const PASS_THROUGH: &[&str] = &[
    "@inbounds",
    "@inline",
    "@noinline",
    "@fastmath",
    "@views",
    "@simd",
    "@doc",
    "@generated",
    "@propagate_inbounds",
    "@testset",
    "@time",
    "@eval",
];
