//! What a rule reports.

use serde::Serialize;

use super::Rule;
use crate::analysis::accounts::Account;
use crate::analysis::clues::Place;
use crate::model::{InstanceId, Location, MethodId, Nanos, NodeId, Phase, TypeId, TypeNameId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A material cost that an edit can remove.
    Warning,
    Note,
}

/// Texts are plain, with code in backticks. They hold users' names, so views must escape them.
#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub account: Account,
    pub function: String,
    /// The line to edit. Absent when no edit to the code is needed.
    pub place: Option<Place>,
    /// Other lines that take part. They may be in a package, whose text is not in the profile.
    pub related: Vec<Place>,
    /// The measured time of `nodes`. No other finding counts it.
    pub cost: Nanos,
    /// `cost` by phase, costliest first.
    pub phases: Vec<(Phase, Nanos)>,
    /// One line: what happened.
    pub message: String,
    /// Counts and sizes, one fact a line.
    pub evidence: Vec<String>,
    /// A few instances that show the pattern.
    pub samples: Vec<InstanceId>,
    /// What to change.
    pub help: String,
    /// Where a package's own documentation describes the subject of that advice.
    pub source: Option<String>,
    /// An edit that a program could try.
    pub cure: Option<Cure>,
    /// The work that it explains.
    pub nodes: Vec<NodeId>,
}

impl Finding {
    pub(super) fn is_on_the_line_of(&self, other: &Self) -> bool {
        matches!((&self.place, &other.place), (Some(ours), Some(theirs)) if ours.location == theirs.location)
    }

    /// A warning. `diagnose` gives it its account and its work, and makes it a note if that costs little.
    pub fn new(rule: &'static Rule, function: String) -> Self {
        let (place, related, cost, phases, message, evidence, samples, help, source, cure, nodes) = Default::default();
        let (severity, account) = (Severity::Warning, Account::Ordinary);
        Self {
            rule,
            severity,
            account,
            function,
            place,
            related,
            cost,
            phases,
            message,
            evidence,
            samples,
            help,
            source,
            cure,
            nodes,
        }
    }
}

/// An edit for `rewrite` to try. A cure that names no target applies to the finding's place.
#[derive(Debug, Clone, PartialEq)]
pub enum Cure {
    /// Put one of these texts, best first, in place of the span of the finding's place.
    Replace(Vec<String>),
    /// Stop specializing on an argument, counted from 0 among the positional ones.
    Nospecialize {
        method: MethodId,
        argument: usize,
    },
    DropInline(Vec<MethodId>),
    /// Pass plain values to those of these methods that take a `Val`.
    UnwrapVal(Vec<MethodId>),
    /// Take parameters out of a struct of the user's. Each is given by its position, from 0, and one of its values.
    DropParameters {
        of: TypeNameId,
        varying: Vec<(usize, TypeId)>,
    },
    /// Stop compiling a method for each combination of the types at these positions.
    CommonTypes {
        method: MethodId,
        arguments: Vec<usize>,
    },
    UseVector,
    UseDict,
    /// Loop where this method calls itself.
    Loop(MethodId),
    MakeMutable(Vec<TypeNameId>),
    /// Move the loops out of the top-level statements on these lines.
    LiftLoops(Vec<Location>),
    /// Make a literal into data.
    Tabulate,
    /// Broadcast a formula as one function.
    Scalarize,
    EvaluateOnce,
    /// Restrict this method to the user's own types.
    Restrict(MethodId),
    /// Hide these calls from inference.
    Barrier(Vec<(Place, InstanceId)>),
    /// Give ForwardDiff one small chunk size.
    FixChunk,
    /// Give ForwardDiff one tag.
    ShareTag,
}
