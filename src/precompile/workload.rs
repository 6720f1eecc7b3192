//! Finds the user's statements that set off the most compilation, from which a precompile workload can be written.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, Entry};
use crate::model::{InstanceId, Location, Nanos, Phase, Profile};
use crate::syntax::Sources;

const MAX_TRIGGERS: usize = 20;

#[derive(Clone)]
pub struct Trigger<'p> {
    pub profile: &'p Profile,
    pub location: Location,
    /// The whole statement.
    pub code: String,
    pub cost: Nanos,
    /// The call whose compilation the statement waited for longest.
    pub costliest: InstanceId,
}

/// The costliest statements, in the order in which they ran, since one may use the result of another.
pub fn triggers<'p>(analysis: &Analysis<'p>, min_cost: Nanos) -> Vec<Trigger<'p>> {
    let profile = analysis.profile;
    let mut by_line: FxHashMap<Location, Vec<&Entry>> = FxHashMap::default();
    // Compilation during macro expansion or `using` is left out, since no call of the user's caused it.
    for entry in analysis.entries.iter().filter(|entry| profile[entry.host].phase == Phase::Run) {
        let frames = profile.frames_of(entry.stack).filter_map(|frame| frame.location);
        let outermost = || frames.filter(|&line| profile.is_user_line(line)).last();
        if let Some(line) = profile[entry.host].line.or_else(outermost) {
            by_line.entry(line).or_default().push(entry);
        }
    }
    let cost = |entries: &[&Entry]| entries.iter().map(|entry| entry.total).sum::<Nanos>();
    let mut lines: Vec<_> = by_line.into_iter().filter(|(_, entries)| cost(entries) >= min_cost).collect();
    lines.sort_by_cached_key(|(line, entries)| (Reverse(cost(entries)), *line));
    lines.truncate(MAX_TRIGGERS);
    lines.sort_by_key(|(_, entries)| entries[0].start);

    let sources = Sources::new(profile);
    let trigger = |(location, entries): (Location, Vec<&Entry>)| {
        let source = profile.source(location.file)?;
        let parsed = sources.file(location.file);
        let last = parsed.and_then(|parsed| Some(parsed.last_line(&parsed.statement_at(location.line)?)));
        let lines = source.trim_start_matches('\u{feff}').lines().take(last.unwrap_or(location.line) as usize);
        Some(Trigger {
            profile,
            location,
            code: lines.skip(location.line as usize - 1).collect::<Vec<_>>().join("\n"),
            cost: cost(&entries),
            costliest: entries.iter().max_by_key(|entry| entry.total)?.instance,
        })
    };
    lines.into_iter().filter_map(trigger).collect()
}
