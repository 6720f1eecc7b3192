//! Puts every second that is not the script's own running into exactly one account.
//!
//! Each submodule looks for one kind of evidence in the measurements and in the structure of the types, and returns
//! suspects with the work that they explain. No work goes to two suspects, and what goes to none is ordinary. Nothing
//! here knows the words for a cause, which are the rules' job.

pub mod caches;
pub mod discarded;
pub mod loading;
pub mod oversized;
pub mod repeated;
pub mod unused;

use serde::Serialize;

use super::clues::Clues;
use crate::model::{Activity, Nanos, NodeId, Phase, Profile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Account {
    /// Specializations after the first, and methods that one line made many times.
    Repeated,
    /// Code that costs far more than its source explains.
    Oversized,
    /// Code that was compiled for a call which never happened.
    Unused,
    /// Code that was compiled again after an invalidation.
    Discarded,
    Loading,
    /// The first compilation of everything else.
    Ordinary,
}

impl Account {
    pub const ALL: [Self; 6] =
        [Self::Repeated, Self::Oversized, Self::Unused, Self::Discarded, Self::Loading, Self::Ordinary];

    pub fn name(self) -> &'static str {
        ["repeated", "oversized", "unused", "discarded", "loading", "ordinary"][self as usize]
    }
}

/// What was seen, apart from the time that it took.
pub enum Evidence<'p> {
    Family(repeated::Family),
    Evaluations(repeated::Evaluations),
    Literal(oversized::Literal),
    Formulas(Vec<oversized::Formula>),
    Expansion(oversized::Expansion),
    Value(oversized::LargeValue),
    Blocks(Vec<oversized::Block>),
    Body(oversized::Body),
    /// The parsing, lowering or top-level code of the statement that this node is in.
    Statement(NodeId),
    /// Costliest first.
    DeadCalls(Vec<unused::DeadCall>),
    Invalidations(discarded::Invalidations<'p>),
    Caches(caches::Caches),
    /// The `__init__` of one of the user's modules.
    Init(NodeId),
    /// Costliest first.
    IdleImports(Vec<loading::IdleImport>),
    /// Costliest first.
    Imports(Vec<loading::Import>),
}

impl Evidence<'_> {
    pub fn account(&self) -> Account {
        match self {
            Self::Family(_) | Self::Evaluations(_) => Account::Repeated,
            Self::Literal(_) | Self::Formulas(_) | Self::Expansion(_) | Self::Value(_) => Account::Oversized,
            Self::Blocks(_) | Self::Body(_) | Self::Statement(_) => Account::Oversized,
            Self::DeadCalls(_) => Account::Unused,
            Self::Invalidations(_) => Account::Discarded,
            Self::Caches(_) | Self::Init(_) | Self::IdleImports(_) | Self::Imports(_) => Account::Loading,
        }
    }

    /// Whether the evidence still holds for what is left after other suspects have taken most of its work.
    fn is_a_sum(&self) -> bool {
        matches!(self, Self::Invalidations(_) | Self::Imports(_) | Self::Init(_) | Self::IdleImports(_))
    }
}

pub struct Suspect<'p> {
    pub evidence: Evidence<'p>,
    /// The work that it explains.
    pub nodes: Vec<NodeId>,
}

pub struct Accounts<'p> {
    /// Causes come before their symptoms. No two have a node in common.
    pub suspects: Vec<Suspect<'p>>,
    /// The work that no suspect explains, without the garbage collections in it.
    pub ordinary: Vec<NodeId>,
    /// By `Account`. A garbage collection counts with the work that it interrupted.
    pub totals: [Nanos; Account::ALL.len()],
}

impl<'p> Accounts<'p> {
    pub fn new(clues: &Clues<'p>) -> Self {
        let profile = clues.profile;
        let mut ledger = Ledger { profile, accounts: vec![None; profile.nodes.len()] };
        let mut suspects = Vec::new();
        // Small suspects are entered last, so that they take no work from a large one that comes later.
        let mut small = Vec::new();
        for (rank, mut suspect) in candidates(clues).into_iter().enumerate() {
            suspect.nodes.sort_unstable();
            suspect.nodes.dedup();
            let whole = clues.time_of(&suspect.nodes);
            let is_large = ledger.narrow(&mut suspect) >= 2 * clues.floor;
            if is_large { suspects.push((rank, ledger.enter(suspect))) } else { small.push((rank, suspect, whole)) }
        }
        for (rank, mut suspect, whole) in small {
            // A suspect that has lost most of its work to others no longer fits its evidence, and is dropped.
            let least = if suspect.evidence.is_a_sum() { 1 } else { (whole / 2).max(1) };
            if ledger.narrow(&mut suspect) >= least {
                suspects.push((rank, ledger.enter(suspect)));
            }
        }
        suspects.sort_by_key(|&(rank, _)| rank);
        let (ordinary, totals) = ledger.close();
        Self { suspects: suspects.into_iter().map(|(_, suspect)| suspect).collect(), ordinary, totals }
    }
}

/// Every suspect, in the order in which they may claim work. Causes come before their symptoms: a macro that doubles
/// its body makes a giant function, and a splat makes long tuples.
fn candidates<'p>(clues: &Clues<'p>) -> Vec<Suspect<'p>> {
    let recompilations = clues.analysis.recompilations();
    let dead_calls = unused::find(clues);
    let values = oversized::Widths::new(clues.profile);
    let (splats, recursions, others, plain) = repeated::families(clues, &values);
    let building = caches::building(clues);
    let (idle, imports) = loading::imports(clues, &dead_calls, &recompilations, &building);
    let evaluations = repeated::evaluations(clues, &recompilations);
    let (own_invalidations, package_invalidations) = discarded::find(clues, recompilations);
    let kinds = [
        caches::find(clues, building),
        idle,
        evaluations,
        own_invalidations,
        oversized::literals(clues),
        splats,
        oversized::generators(clues, &values),
        recursions,
        oversized::formulas(clues),
        others,
        oversized::expansions(clues),
        oversized::values(clues, &values),
        plain,
        unused::suspects(clues, dead_calls),
        package_invalidations,
        oversized::blocks(clues),
        oversized::bodies(clues),
        loading::inits(clues),
        imports,
        oversized::hotspots(clues),
    ];
    kinds.into_iter().flatten().collect()
}

struct Ledger<'p> {
    profile: &'p Profile,
    /// The account of each node that a suspect has claimed.
    accounts: Vec<Option<Account>>,
}

impl Ledger<'_> {
    /// Removes from a suspect the nodes that are claimed already or belong to no account. Returns the time of the rest.
    fn narrow(&self, suspect: &mut Suspect) -> Nanos {
        let profile = self.profile;
        suspect.nodes.retain(|&id| {
            self.accounts[id.index()].is_none()
                && profile[id].phase.is_latency()
                && profile[id].activity != Activity::Collect
        });
        suspect.nodes.iter().map(|&id| profile[id].own).sum()
    }

    fn enter<'p>(&mut self, suspect: Suspect<'p>) -> Suspect<'p> {
        suspect.nodes.iter().for_each(|node| self.accounts[node.index()] = Some(suspect.evidence.account()));
        suspect
    }

    fn close(self) -> (Vec<NodeId>, [Nanos; Account::ALL.len()]) {
        let (mut ordinary, mut totals) = (Vec::new(), [0; _]);
        for id in self.profile.node_ids().filter(|&id| self.profile[id].phase.is_latency()) {
            let node = &self.profile[id];
            let is_pause = node.activity == Activity::Collect;
            let unclaimed = if node.phase.is_loading() { Account::Loading } else { Account::Ordinary };
            let account = self.accounts[if is_pause { node.parent } else { id }.index()].unwrap_or(unclaimed);
            totals[account as usize] += node.own;
            if account == Account::Ordinary && !is_pause && node.own > 0 {
                ordinary.push(id);
            }
        }
        (ordinary, totals)
    }
}

/// Whether a phase is LLVM's work, or the emission of IR for it.
pub fn is_llvm(phase: Phase) -> bool {
    (Phase::Codegen..=Phase::CompileOther).contains(&phase)
}
