//! What a rule reports.

use std::ops::Range;

use serde::Serialize;

use super::Rule;
use crate::model::{InstanceId, Location, MethodId, Nanos, NodeId, Phase};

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
    /// An edit that a program could try.
    pub cure: Option<Cure>,
    /// The work that it explains.
    pub nodes: Vec<NodeId>,
}

impl Finding {
    pub(super) fn is_on_the_line_of(&self, other: &Self) -> bool {
        matches!((&self.place, &other.place), (Some(ours), Some(theirs)) if ours.location == theirs.location)
    }

    /// A warning about this work. `diagnose` works out its cost, and makes it a note if that is small.
    pub(super) fn new(rule: &'static Rule, function: String, nodes: Vec<NodeId>) -> Self {
        let (place, related, cost, phases, message, evidence, samples, help, cure) = Default::default();
        let severity = Severity::Warning;
        Self { rule, severity, function, place, related, cost, phases, message, evidence, samples, help, cure, nodes }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub location: Location,
    /// The bytes of `Profile::source` to underline. They start on that line, and may end on a later one.
    pub span: Option<Range<usize>>,
    pub label: String,
}

impl Place {
    pub(super) fn line(location: Location, label: impl Into<String>) -> Self {
        Self { location, span: None, label: label.into() }
    }
}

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
}
