//! The report for people, on a terminal or in Markdown.

mod development;
mod diagnostics;
pub mod markdown;
pub mod overview;
mod tables;

use anstyle::{AnsiColor, Style};

use super::escape;
use super::format::{columns, duration, fit, percent, plural};
use super::page::Page;
use super::report::{FindingRow, Report};
use super::table::{FAINT, HEADING};
use crate::model::{Phase, Profile};
use crate::rules::Severity;
pub use overview::main_step;

const STOPPED: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = AnsiColor::Green.on_default().bold();

/// How much to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// About one screen: what is small is left out.
    Brief,
    /// Every phase and finding, and this many rows of each table.
    Rows(usize),
}

pub fn text(profile: &Profile, report: &Report, detail: Detail, width: usize) -> Page {
    let mut page = Page::new(width);
    let title = fit(&escape::terminal(overview::title(report)), width.saturating_sub(12));
    let room = width.min(100).saturating_sub(columns(&title) + 10);
    let memory = overview::memory(report).map(|memory| format!(" {memory} ──")).unwrap_or_default();
    let (rule, below) = if columns(&memory) < room { (memory.as_str(), None) } else { ("", overview::memory(report)) };
    page.raw(&format!("{FAINT}──{FAINT:#} {HEADING}jlat: {title}{HEADING:#} {FAINT}{rule:─>room$}{FAINT:#}\n"));

    if let Some(sentence) = overview::ending(profile, report) {
        page.labelled(STOPPED, "stopped: ", &sentence);
        page.table(&tables::unfinished(profile, report, detail, width));
        page.gap();
    }
    if let Some(error) = &report.error {
        failure(&mut page, if detail == Detail::Brief { &error.message } else { &error.text });
        page.gap();
    }
    page.paragraph(&overview::totals(report));
    phase_bars(&mut page, report, detail);
    account_lines(&mut page, report, detail);
    below.iter().for_each(|memory| page.hint(memory));
    for note in overview::notes(report) {
        page.labelled(NOTE, "note: ", &note);
    }

    // A brief summary with a warning drops the findings about time that every run has, which the accounts cover.
    let has_warning = report.findings.iter().any(|finding| finding.severity == Severity::Warning);
    let is_shown = |finding: &&FindingRow| detail != Detail::Brief || !has_warning || !finding.is_background;
    let mut findings = report.findings.iter().filter(is_shown).collect::<Vec<_>>().into_iter();
    for (position, finding) in findings.by_ref().take(if detail == Detail::Brief { 3 } else { usize::MAX }).enumerate()
    {
        page.gap();
        let is_whole = detail != Detail::Brief || position == 0;
        page.raw(&diagnostics::render(profile, report, finding, is_whole, width));
    }
    page.gap();
    if findings.len() > 0 {
        page.paragraph(&format!("`jlat report` shows {}.", plural(findings.len(), "more finding")));
    }
    overview::verdict(report).iter().for_each(|sentence| page.paragraph(sentence));

    tables::costs(report, detail, width).iter().for_each(|table| page.table(table));
    page
}

/// The error that ended the script.
pub fn failure(page: &mut Page, error: &str) {
    page.verbatim(STOPPED, "failed: ", error);
}

/// The commands to try next. `profile` is the argument that they need to find this run, if it is not the newest.
pub fn suggest_commands(page: &mut Page, report: &Report, profile: Option<&str>) {
    page.gap();
    page.hint(&overview::next_steps(report, profile));
}

/// One line for each account, with its share of the run.
fn account_lines(page: &mut Page, report: &Report, detail: Detail) {
    let mut accounts = overview::accounts(report);
    let whole = report.phase_sum().0.max(1);
    accounts.retain(|&(_, time, _)| detail != Detail::Brief || time >= whole / 50);
    if !accounts.is_empty() {
        page.paragraph(&format!("{} of latency, by cause:", report.latency()));
    }
    for (account, time, meaning) in accounts {
        let start = format!("  {:<9} {:>7} {:>4} ", account.name(), duration(time), percent(time, whole));
        page.raw(&format!("{start}{FAINT}{}{FAINT:#}\n", fit(&meaning, page.width.saturating_sub(columns(&start)))));
    }
}

/// One line for each stage of the run, with its phases beside it.
fn phase_bars(page: &mut Page, report: &Report, detail: Detail) {
    let stages = overview::stages(report);
    let whole = report.phase_sum().0.max(1);
    let bar_width = (page.width / 4).saturating_sub(10).min(20);
    for stage in stages.iter().filter(|stage| detail != Detail::Brief || stage.time >= whole / 100) {
        let (time, share) = (duration(stage.time), percent(stage.time, whole));
        let start = format!("  {:<9} {time:>7} {share:>4} ", stage.name);
        let length = (stage.time as f64 / whole as f64 * bar_width as f64).round() as usize;
        let (filled, empty) = ("━".repeat(length), "·".repeat(bar_width - length));
        let indent = columns(&start) + bar_width + 1;
        let mut lines: Vec<String> = Vec::new();
        for (phase, time) in stage.phases.iter().filter(|_| stage.has_parts) {
            let part = format!("{} {}", overview::part_name(*phase), duration(*time));
            match lines.last_mut().filter(|line| indent + columns(line) + 2 + columns(&part) <= page.width) {
                Some(line) => line.extend([", ", &part]),
                None => lines.push(fit(&part, page.width.saturating_sub(indent))),
            }
        }
        if stage.phases.first().is_some_and(|&(phase, _)| phase == Phase::Startup) && report.probes_s.0 > 0 {
            lines.push(fit(&format!("with {} for jlat's probes", report.probes_s), page.width.saturating_sub(indent)));
        }
        lines.truncate(if detail == Detail::Brief { 1 } else { usize::MAX });
        let parts: Vec<_> = lines.iter().map(|line| format!(" {line}")).collect();
        let (parts, colour) = (parts.join(&format!("\n{:1$}", "", indent - 1)), stage.colour.on_default());
        page.raw(&format!("{start}{colour}{filled}{colour:#}{FAINT}{empty}{parts}{FAINT:#}\n"));
    }
}

#[cfg(test)]
mod tests;
