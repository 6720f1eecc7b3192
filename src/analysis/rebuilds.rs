//! Tells apart what Julia compiles for its own use while it precompiles stale packages, as after each edit to one.
//!
//! No later run compiles that code, so it is part of the precompilation, and belongs in no directive or baseline.

use std::ops::Range;

use super::Entry;
use crate::model::{Activity, Nanos, Phase, Profile};

pub struct Rebuilds<'p> {
    profile: &'p Profile,
    /// Each precompilation, and each import that waited for one. Only times link them to the tasks that they start.
    spans: Vec<Range<Nanos>>,
}

impl<'p> Rebuilds<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let spans_of = |is_wanted: fn(Activity) -> bool| {
            profile.nodes.iter().filter(move |node| is_wanted(node.activity)).map(|node| node.start..node.end)
        };
        let waits: Vec<_> = spans_of(|activity| matches!(activity, Activity::Precompile { .. })).collect();
        let imports = spans_of(|activity| matches!(activity, Activity::Import { .. }));
        let imports = imports.filter(|import| waits.iter().any(|wait| import.contains(&wait.start)));
        Self { profile, spans: imports.chain(waits.iter().cloned()).collect() }
    }

    /// A package's `__init__` runs within the same import, but in every run.
    pub fn caused(&self, entry: &Entry) -> bool {
        self.spans.iter().any(|span| span.contains(&entry.start))
            && self.profile.ancestors(entry.host).all(|node| self.profile[node].phase != Phase::Init)
    }
}
