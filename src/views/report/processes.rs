//! The processes of a run that recorded more than one.

use serde::Serialize;

use crate::model::{Nanos, Profile};
use crate::views::format::Seconds;

#[derive(Debug, Clone, Serialize)]
pub struct ProcessRow {
    pub name: String,
    pub start_s: Seconds,
    pub elapsed_s: Seconds,
    /// Its time in the compile phases.
    pub compiling_s: Seconds,
    pub loading_s: Seconds,
}

/// The main process comes first, and the others in the order of their start.
pub(super) fn rows(profile: &Profile) -> Vec<ProcessRow> {
    if profile.processes.len() == 1 {
        return Vec::new();
    }
    let mut times: Vec<[Nanos; 2]> = vec![[0; 2]; profile.processes.len()];
    for node in &profile.nodes {
        let [compiling, loading] = &mut times[node.process.0 as usize];
        *compiling += if node.phase.is_compile() { node.own } else { 0 };
        *loading += if node.phase.is_loading() { node.own } else { 0 };
    }
    let rows = profile.process_ids().zip(times).map(|(id, [compiling, loading])| ProcessRow {
        name: profile.process_name(id),
        start_s: Seconds(profile[id].start),
        elapsed_s: Seconds(profile[id].end.saturating_sub(profile[id].start)),
        compiling_s: Seconds(compiling),
        loading_s: Seconds(loading),
    });
    rows.collect()
}
