//! The text of the user's files for the page: whole where there is room, and else the lines that matter.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Room;
use crate::analysis::Analysis;
use crate::model::{NameId, Nanos};
use crate::rules::Diagnosis;
use crate::views::format::{Seconds, fit};
use crate::views::report::line_ranges;

const LINE_WIDTH: usize = 500;
const CONTEXT_LINES: u32 = 3;

#[derive(Serialize)]
pub struct File {
    path: String,
    name: String,
    total_s: Seconds,
    lines: Vec<(u32, String)>,
    excerpted: bool,
}

/// Costliest first.
pub fn files(analysis: &Analysis, diagnosis: &Diagnosis, room: Room) -> Vec<File> {
    let profile = analysis.profile;
    let mut totals: FxHashMap<NameId, Nanos> = FxHashMap::default();
    analysis.lines.iter().for_each(|cost| *totals.entry(cost.line.file).or_default() += cost.total);
    let findings = diagnosis.findings.iter().take(room.cards);
    let places = findings.flat_map(|finding| finding.place.iter().chain(&finding.related)).map(|place| place.location);
    let mut wanted: FxHashMap<NameId, BTreeSet<u32>> = FxHashMap::default();
    for at in places.chain(analysis.lines.iter().take(room.rows).map(|cost| cost.line)) {
        let around = at.line.saturating_sub(CONTEXT_LINES)..=at.line.saturating_add(CONTEXT_LINES);
        wanted.entry(at.file).or_default().extend(around);
    }

    let total = |file: NameId| totals.get(&file).copied().unwrap_or(0);
    let mut files = profile.user_files();
    files.sort_by_key(|&file| Reverse(total(file)));
    let mut bytes_left = room.source_bytes;
    let rows = files.into_iter().filter_map(|file| {
        let source = profile.source(file)?;
        let excerpted = bytes_left.checked_sub(source.len()).map(|left| bytes_left = left).is_none();
        let only = if excerpted { Some(wanted.get(&file)?) } else { None };
        let lines = (1..).zip(line_ranges(source)).filter(|(number, _)| only.is_none_or(|only| only.contains(number)));
        Some(File {
            path: profile[file].to_owned(),
            name: profile.short_path(file).to_owned(),
            total_s: Seconds(total(file)),
            lines: lines.map(|(number, line)| (number, fit(&source[line], LINE_WIDTH))).collect(),
            excerpted,
        })
    });
    rows.take(room.rows).collect()
}
