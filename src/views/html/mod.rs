//! `report.html`: a run's data as JSON, inside a page whose script draws it.
//!
//! The data is the page's own, and no promise to other programs. Lists are cut to their costliest rows, and each
//! says what it left out.

mod charts;
mod functions;
mod lexicon;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::flamegraph::palette::Paint;
use super::invalidations::CauseRow;
use super::report::Report;
use crate::analysis::Analysis;
use crate::model::{Owner, Phase};
use crate::rules::Diagnosis;
use lexicon::{LabelRow, Lexicon};

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/page.css");
/// Each comes after those that it imports.
const SCRIPTS: [&str; 12] = [
    include_str!("assets/address.js"),
    include_str!("assets/format.js"),
    include_str!("assets/elements.js"),
    include_str!("assets/table.js"),
    include_str!("assets/run.js"),
    include_str!("assets/chart.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/flamegraph.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/tables.js"),
    include_str!("assets/source.js"),
    include_str!("assets/main.js"),
];
const SERVED_SCRIPTS: [&str; 2] = [include_str!("assets/history.js"), include_str!("assets/live.js")];

/// With the page's code, it stays under 20 MB.
const MAX_DATA_BYTES: usize = 19_000_000;

/// How many rows each list may have.
#[derive(Debug, Clone, Copy)]
struct Room {
    /// In each flamegraph and on the timeline.
    frames: usize,
    /// In the tables of functions, lines and packages.
    rows: usize,
    /// Findings, causes of invalidation, and unfinished steps.
    cards: usize,
    source_bytes: usize,
}

impl Room {
    const FULL: Self = Self { frames: 12_000, rows: 3000, cards: 200, source_bytes: 3_000_000 };

    fn halved(self) -> Self {
        Self {
            frames: self.frames / 2,
            rows: self.rows / 2,
            cards: self.cards / 2,
            source_bytes: self.source_bytes / 2,
        }
    }
}

#[derive(Serialize)]
struct Data {
    report: Report,
    /// The explanation of each rule that has a finding.
    rules: BTreeMap<&'static str, &'static str>,
    flames: Vec<charts::Flame>,
    timeline: charts::Timeline,
    functions: Vec<functions::FunctionRow>,
    files: Vec<sources::File>,
    invalidations: Vec<CauseRow>,
    left_out: BTreeMap<&'static str, usize>,
    labels: Vec<LabelRow>,
    paints: Vec<Paint>,
    phases: BTreeMap<Phase, Paint>,
    owners: BTreeMap<Owner, Paint>,
}

/// The whole offline page.
pub fn render(analysis: &Analysis, diagnosis: &Diagnosis) -> Result<String> {
    Ok(assemble(&data(analysis, diagnosis)?, &[]))
}

/// The page without a run, for `jlat serve`. Its script fetches the `data` of the run to show.
pub fn served() -> String {
    assemble("null", &SERVED_SCRIPTS)
}

/// JSON that is safe within a script element.
pub fn data(analysis: &Analysis, diagnosis: &Diagnosis) -> Result<String> {
    let mut room = Room::FULL;
    loop {
        let json = serde_json::to_string(&Data::new(analysis, diagnosis, room))?.replace('<', "\\u003c");
        if json.len() <= MAX_DATA_BYTES || room.cards <= 1 {
            return Ok(json);
        }
        room = room.halved();
    }
}

fn assemble(data: &str, more_scripts: &[&str]) -> String {
    let script = SCRIPTS.iter().chain(more_scripts).map(|module| without_imports(module)).collect::<String>();
    // The data goes in last, so that no user's text is taken for a placeholder.
    TEMPLATE.replacen("{{script}}", &script, 1).replacen("{{style}}", STYLE, 1).replacen("{{data}}", data, 1)
}

/// The page is one file, so its modules are joined into one, in which each sees the names of the others.
fn without_imports(module: &str) -> String {
    let mut pieces = module.split("\nimport ");
    let head = pieces.next().unwrap_or_default();
    pieces.fold(head.to_owned(), |text, piece| text + piece.split_once(';').map_or(piece, |(_, rest)| rest))
}

impl Data {
    fn new(analysis: &Analysis, diagnosis: &Diagnosis, room: Room) -> Self {
        let profile = analysis.profile;
        let mut left_out = BTreeMap::new();
        let mut report = Report { methods: Vec::new(), children: Vec::new(), ..Report::new(analysis, diagnosis) };
        let (mut functions, mut causes) = (analysis.functions(), analysis.recompilations());
        left_out.insert("findings", cut(&mut report.findings, room.cards));
        left_out.insert("lines", cut(&mut report.lines, room.rows));
        left_out.insert("packages", cut(&mut report.packages, room.rows));
        left_out.insert("functions", cut(&mut functions, room.rows));
        left_out.insert("invalidations", cut(&mut causes, room.cards));
        // Of a very deep stack, the statement and the innermost steps matter.
        let surplus = report.unfinished.len().saturating_sub(room.cards);
        left_out.insert("unfinished", if surplus > 0 { report.unfinished.drain(1..=surplus).len() } else { 0 });
        let files = sources::files(analysis, diagnosis, room);
        left_out.insert("files", profile.user_files().len() - files.len());

        // Thousands of victims that were never needed again would cost more to print than they tell.
        let victims = |paid| if paid > 0 { room.cards } else { room.cards / 20 };
        let mut lexicon = Lexicon::new(profile, &functions, diagnosis);
        Self {
            report,
            rules: diagnosis.findings.iter().map(|finding| (finding.rule.name, finding.rule.explanation)).collect(),
            flames: charts::flames(profile, &mut lexicon, room),
            timeline: charts::timeline(profile, &mut lexicon, room),
            functions: functions::rows(analysis, &functions, &mut lexicon, room),
            invalidations: causes.iter().map(|cause| CauseRow::new(profile, cause, victims(cause.paid))).collect(),
            files,
            left_out,
            labels: lexicon.labels,
            paints: lexicon.paints,
            phases: Phase::ALL.map(|phase| (phase, Paint::of_phase(phase))).into(),
            owners: [Owner::User, Owner::Package, Owner::Base].map(|owner| (owner, Paint::of_owner(owner))).into(),
        }
    }
}

/// Keeps the first `room` rows, and counts the others.
fn cut<T>(rows: &mut Vec<T>, room: usize) -> usize {
    rows.drain(room.min(rows.len())..).len()
}
