//! The text of the user's files for the page: whole where there is room, and else the lines that matter.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Room;
use super::highlighting::{Highlights, Ink};
use super::lexicon::Lexicon;
use crate::analysis::{Analysis, LineWork};
use crate::model::{NameId, Nanos};
use crate::rules::Finding;
use crate::views::format::{Seconds, fit};
use crate::views::report::line_ranges;

const LINE_WIDTH: usize = 500;
const CONTEXT_LINES: u32 = 3;
const MAX_CALLEES: usize = 5;

#[derive(Serialize)]
pub struct File {
    path: String,
    /// A short name, which no other file of the run has.
    name: String,
    /// The sum of its lines' own times.
    total_s: Seconds,
    lines: Vec<Line>,
    /// The time that each line led to, by line number.
    work: BTreeMap<u32, WorkRow>,
    excerpted: bool,
}

/// A line's number, its text, and the characters at which each coloured part starts and ends.
#[derive(Serialize)]
struct Line(u32, String, Vec<(usize, usize, Ink)>);

#[derive(Serialize)]
struct WorkRow {
    /// The line's time, including the lines that it calls, as in the flamegraph.
    total_s: Seconds,
    /// The line's costliest callees, each as the index of its label and its time.
    callees: Vec<(usize, Seconds)>,
}

/// The user's files, costliest first. Those that do not fit whole keep only the lines around findings and costs.
pub fn files(
    analysis: &Analysis,
    findings: &[Finding],
    work: &[LineWork],
    lexicon: &mut Lexicon,
    room: Room,
) -> Vec<File> {
    let profile = analysis.profile;
    let mut totals: FxHashMap<NameId, Nanos> = FxHashMap::default();
    analysis.lines.iter().for_each(|cost| *totals.entry(cost.line.file).or_default() += cost.total);
    let places =
        findings.iter().flat_map(|finding| finding.place.iter().chain(&finding.related)).map(|place| place.location);
    let mut wanted: FxHashMap<NameId, BTreeSet<u32>> = FxHashMap::default();
    for at in places.chain(work.iter().map(|work| work.line)) {
        let around = at.line.saturating_sub(CONTEXT_LINES)..=at.line.saturating_add(CONTEXT_LINES);
        wanted.entry(at.file).or_default().extend(around);
    }
    let mut work_rows: FxHashMap<NameId, BTreeMap<u32, WorkRow>> = FxHashMap::default();
    for LineWork { line, total, callees } in work {
        let callees = callees.iter().take(MAX_CALLEES).map(|&(label, time)| (lexicon.label(label), Seconds(time)));
        let row = WorkRow { total_s: Seconds(*total), callees: callees.collect() };
        work_rows.entry(line.file).or_default().insert(line.line, row);
    }

    let total = |file: NameId| totals.get(&file).copied().unwrap_or(0);
    let mut files = profile.user_files();
    files.sort_by_key(|&file| Reverse(total(file)));
    let mut bytes_left = room.source_bytes;
    let rows = files.into_iter().filter_map(|file| {
        let source = profile.source(file)?;
        let excerpted = bytes_left.checked_sub(source.len()).map(|left| bytes_left = left).is_none();
        let only = if excerpted { Some(wanted.get(&file)?) } else { None };
        let highlights = if excerpted { Highlights::default() } else { Highlights::of(source) };
        let lines = (1..).zip(line_ranges(source)).filter(|(number, _)| only.is_none_or(|only| only.contains(number)));
        Some(File {
            path: profile[file].to_owned(),
            name: lexicon.texts.files.of(file).to_owned(),
            total_s: Seconds(total(file)),
            lines: lines.map(|(number, bytes)| line(number, source, bytes, &highlights)).collect(),
            work: work_rows.remove(&file).unwrap_or_default(),
            excerpted,
        })
    });
    rows.take(room.rows).collect()
}

fn line(number: u32, source: &str, bytes: Range<usize>, highlights: &Highlights) -> Line {
    let text = fit(&source[bytes.clone()], LINE_WIDTH);
    let shown = bytes.start..source.floor_char_boundary(bytes.end.min(bytes.start + text.len()));
    Line(number, text, highlights.within(source, shown))
}
