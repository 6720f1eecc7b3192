//! `report.html`: a run's data as JSON, inside a page whose script draws it.
//!
//! The data is the page's own, and no promise to other programs. Lists are cut to their costliest rows, and each
//! says what it left out.

mod charts;
mod functions;
mod highlighting;
mod invalidations;
mod leads;
mod lexicon;
mod overview;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::flamegraph::palette::Paint;
use super::report::Report;
use crate::analysis::Analysis;
use crate::analysis::functions::FunctionCost;
use crate::model::{Owner, Phase};
use crate::rules::Diagnosis;
use invalidations::LinkedInvalidations;
use lexicon::{LabelRow, Lexicon};
use overview::Overview;

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/page.css");
/// The scripts are joined in this order, so each must come after those that it imports.
const SCRIPTS: [&str; 19] = [
    include_str!("assets/address.js"),
    include_str!("assets/format.js"),
    include_str!("assets/elements.js"),
    include_str!("assets/table.js"),
    include_str!("assets/controls.js"),
    include_str!("assets/run.js"),
    include_str!("assets/code.js"),
    include_str!("assets/chart.js"),
    include_str!("assets/views/summary.js"),
    include_str!("assets/views/findings.js"),
    include_str!("assets/views/phases.js"),
    include_str!("assets/views/test_sets.js"),
    include_str!("assets/views/flamegraph.js"),
    include_str!("assets/views/timeline.js"),
    include_str!("assets/views/specializations.js"),
    include_str!("assets/views/source.js"),
    include_str!("assets/views/invalidations.js"),
    include_str!("assets/views/packages.js"),
    include_str!("assets/main.js"),
];
const SERVED_SCRIPTS: [&str; 4] = [
    include_str!("assets/api.js"),
    include_str!("assets/history.js"),
    include_str!("assets/banner.js"),
    include_str!("assets/live.js"),
];

/// This leaves room for the page's own code within its limit of 20 MB.
const MAX_DATA_BYTES: usize = 19_000_000;

/// How many rows each list may have.
#[derive(Debug, Clone, Copy)]
struct Room {
    /// The limit on the frames of each flamegraph, and on the spans of the timeline.
    frames: usize,
    /// The limit on the rows of each table.
    rows: usize,
    /// The limit on the larger entries: findings, causes of invalidation, and unfinished steps.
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

/// All that the page knows of a run. `assets/types.d.ts` declares the same shape for the page's scripts.
#[derive(Serialize)]
struct Data {
    report: Report,
    overview: Overview,
    /// The links of each finding, in the order of the report's findings.
    leads: Vec<leads::Leads>,
    flames: Vec<charts::Flame>,
    timeline: charts::PageTimeline,
    functions: Vec<functions::PageFunction>,
    /// For each method of the report, the index of its function in `functions`.
    method_functions: Vec<Option<usize>>,
    files: Vec<sources::File>,
    /// The name to show for each path, where that is not simply its base name.
    file_names: BTreeMap<String, String>,
    invalidations: LinkedInvalidations,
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

/// The run's data as JSON that is safe within a script element. Its lists are halved until it fits the size limit.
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
        let mut functions = analysis.functions();
        let more_functions = cut(&mut functions, room.rows);
        // For a function with very many specializations, this takes as long as all the rest.
        let mut data = std::thread::scope(|scope| {
            let varying = scope.spawn(|| functions::variation_rows(analysis, &functions, room));
            let varying = || varying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Self::with_functions(analysis, diagnosis, &functions, varying, room)
        });
        data.left_out.insert("functions", more_functions);
        data
    }

    fn with_functions(
        analysis: &Analysis,
        diagnosis: &Diagnosis,
        functions: &[FunctionCost],
        varying: impl FnOnce() -> Vec<Vec<functions::VariationRow>>,
        room: Room,
    ) -> Self {
        let profile = analysis.profile;
        let mut report = Report::new(analysis, diagnosis);
        let overview = Overview::new(profile, &report);
        let mut left_out = shorten(&mut report, room);
        let findings = &diagnosis.findings[..report.findings.len()];
        let causes = analysis.recompilations();

        let mut lexicon = Lexicon::new(profile, functions);
        let tree = analysis.latency_tree();
        let merged = tree.by_method(profile);
        let mut work = merged.lines();
        left_out.insert("work", cut(&mut work, room.rows));
        let files = sources::files(analysis, findings, &work, &mut lexicon, room);
        left_out.insert("files", profile.user_files().len() - files.len());
        let names = &lexicon.texts.files;
        let names = names.files().map(|file| (profile[file].to_owned(), names.of(file).to_owned()));
        let methods = &analysis.methods[..report.methods.len()];
        Self {
            file_names: names.filter(|(path, name)| path.rsplit('/').next() != Some(name)).take(room.rows).collect(),
            method_functions: methods.iter().map(|cost| lexicon.function(cost.method)).collect(),
            leads: leads::of(analysis, findings, functions, &causes[..causes.len().min(room.cards)], &mut lexicon),
            flames: charts::flames(profile, [tree, &merged], findings, &mut lexicon, room),
            timeline: charts::timeline(profile, findings, &mut lexicon, room),
            functions: functions::rows(analysis, functions, varying(), &mut lexicon, room),
            invalidations: LinkedInvalidations::new(profile, &causes, &lexicon, room),
            report,
            overview,
            files,
            left_out,
            labels: lexicon.labels,
            paints: lexicon.paints,
            phases: Phase::ALL.map(|phase| (phase, Paint::of_phase(phase))).into(),
            owners: [Owner::User, Owner::Package, Owner::Base].map(|owner| (owner, Paint::of_owner(owner))).into(),
        }
    }
}

/// Cuts the report's lists, and says how many rows each lost.
fn shorten(report: &mut Report, room: Room) -> BTreeMap<&'static str, usize> {
    // The page shows child processes on the timeline, which has its own data.
    report.children.clear();
    report.precompilation.longest_chain.truncate(room.rows);
    // A very deep stack keeps its top-level statement and its innermost steps.
    let surplus = report.unfinished.len().saturating_sub(room.cards);
    BTreeMap::from([
        ("unfinished", if surplus > 0 { report.unfinished.drain(1..=surplus).len() } else { 0 }),
        ("findings", cut(&mut report.findings, room.cards)),
        ("llvm_passes", cut(&mut report.llvm_passes, room.cards)),
        ("methods", cut(&mut report.methods, room.rows)),
        ("lines", cut(&mut report.lines, room.rows)),
        ("packages", cut(&mut report.packages, room.rows)),
        ("precompiled", cut(&mut report.precompilation.packages, room.rows)),
        ("macros", cut(&mut report.macros, room.rows)),
        ("processes", cut(&mut report.processes, room.rows)),
        ("test_sets", cut(&mut report.test_sets, room.rows)),
    ])
}

/// Keeps the first `room` rows, and counts the others.
fn cut<T>(rows: &mut Vec<T>, room: usize) -> usize {
    rows.drain(room.min(rows.len())..).len()
}
