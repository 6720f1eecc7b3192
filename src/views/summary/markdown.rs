//! The summary for a pull request or a bug report.

use super::{Detail, diagnostics, overview, tables};
use crate::model::Profile;
use crate::rules::Severity;
use crate::views::escape::{markdown, markdown_block, markdown_code, markdown_prose};
use crate::views::format::{cell, duration, percent};
use crate::views::report::{FindingRow, Report};
use crate::views::table::{Column, Table};

/// Wide enough for every column.
const WIDTH: usize = 200;

pub fn render(profile: &Profile, report: &Report, rows: usize) -> String {
    let detail = Detail::Rows(rows);
    let mut blocks = vec![format!("# jlat: {}", markdown(overview::title(report)))];
    if let Some(sentence) = overview::ending(profile, report) {
        blocks.push(format!("**Stopped:** {}", markdown_prose(&sentence)));
        blocks.push(tables::unfinished(profile, report, detail, WIDTH).markdown());
    }
    blocks.extend(report.error.iter().flat_map(|error| ["**Failed:**".to_owned(), markdown_block(&error.message)]));
    let totals = overview::totals(report) + &cell(overview::memory(report).map(|memory| format!(" {memory}.")));
    let sentences = [vec![totals], overview::notes(report), overview::verdict(report)].concat();
    blocks.extend(sentences.iter().map(|sentence| markdown_prose(sentence)));
    blocks.extend(report.findings.iter().flat_map(|row| finding(report, row)));

    let whole = report.phases.values().map(|time| time.0).sum();
    let phases = Table::new("Phases", &[("time", Column::Number), ("share", Column::Number), ("phase", Column::Text)]);
    let phases = phases.with_rows(&report.phases, usize::MAX, |(phase, time)| {
        [time.to_string(), percent(time.0, whole), phase.description().to_owned()]
    });
    let columns =
        [("time", Column::Number), ("share", Column::Number), ("account", Column::Text), ("meaning", Column::Text)];
    let accounts = Table::new("Latency by cause", &columns).with_rows(
        overview::accounts(report),
        usize::MAX,
        |(account, time, meaning)| {
            [duration(time), percent(time, whole), account.name().to_owned(), meaning.replace('`', "")]
        },
    );
    blocks.extend([accounts, phases].iter().chain(&tables::costs(report, detail, WIDTH)).map(Table::markdown));
    let blocks: Vec<_> = blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}

fn finding(report: &Report, finding: &FindingRow) -> Vec<String> {
    let severity = if finding.severity == Severity::Warning { "Warning" } else { "Note" };
    let mut blocks = vec![format!("## {severity} `{}`: {}", finding.rule, markdown_prose(&finding.message))];
    for place in std::iter::once(&finding.place).chain(&finding.related).filter(|place| place.site.file.is_some()) {
        let label = if place.label.is_empty() { String::new() } else { format!(": {}", markdown_prose(&place.label)) };
        blocks.push(format!("At {}{label}", markdown_code(&place.site.short)));
        blocks.extend(place.source.as_ref().map(|source| markdown_block(source.trim())));
    }
    let mut facts = vec![format!("Cost: {}", markdown(diagnostics::cost(report, finding)))];
    facts.extend(diagnostics::searched(finding));
    facts.extend(finding.help_source.iter().map(|source| format!("See {}", markdown_prose(source))));
    facts.extend(finding.evidence.iter().map(|fact| markdown_prose(fact)));
    facts.extend(finding.signatures.iter().map(|signature| format!("For example {}", markdown_code(signature))));
    blocks.push(facts.iter().map(|fact| format!("- {fact}\n")).collect());
    blocks.push(format!("**Help:** {}", markdown_prose(&finding.help)));
    blocks
}
