//! Findings as data, with the source that they point at.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::{SIGNATURE_WIDTH, Site};
use crate::analysis::accounts::Account;
use crate::model::{InstanceId, Phase, Profile};
use crate::rules::{Cure, Finding, Place, Severity};
use crate::views::format::{Seconds, fit};

/// In data, a line of source is cut to this many columns.
pub(super) const SOURCE_WIDTH: usize = 400;

#[derive(Debug, Clone, Serialize)]
pub struct FindingRow {
    pub rule: &'static str,
    pub severity: Severity,
    pub account: Account,
    pub function: String,
    /// The line to edit.
    #[serde(flatten)]
    pub place: PlaceRow,
    pub cost_s: Seconds,
    pub message: String,
    pub help: String,
    /// Where a package's own documentation describes the subject of the advice.
    pub help_source: Option<String>,
    /// Texts that could replace the marked expression, best first. jlat has not tried them.
    pub replacements: Vec<String>,
    pub evidence: Vec<String>,
    pub signatures: Vec<String>,
    pub phases: BTreeMap<Phase, Seconds>,
    pub related: Vec<PlaceRow>,
    /// The instances behind `signatures`.
    #[serde(skip)]
    pub samples: Vec<InstanceId>,
    #[serde(skip)]
    pub is_background: bool,
}

/// Columns count characters from 1, and the end is exclusive.
#[derive(Debug, Clone, Default, Serialize)]
pub struct PlaceRow {
    #[serde(flatten)]
    pub site: Site,
    pub column: Option<usize>,
    pub end_line: Option<usize>,
    pub end_column: Option<usize>,
    pub label: String,
    /// Whether a search of the source found the line, as opposed to a measurement.
    pub searched: bool,
    /// The line's text, if it is in one of the user's files.
    pub source: Option<String>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// A whole line of source, and the bytes of it to mark.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// The path from the run's working folder, so that a terminal can open it.
    pub path: String,
    pub text: String,
    pub marked: Range<usize>,
    pub next_line: String,
}

impl FindingRow {
    pub fn new(profile: &Profile, finding: &Finding) -> Self {
        Self {
            rule: finding.rule.name,
            severity: finding.severity,
            account: finding.account,
            help_source: finding.source.clone(),
            is_background: finding.rule.is_background(),
            function: finding.function.clone(),
            place: finding.place.as_ref().map(|place| PlaceRow::new(profile, place)).unwrap_or_default(),
            cost_s: Seconds(finding.cost),
            message: finding.message.clone(),
            help: finding.help.clone(),
            replacements: if let Some(Cure::Replace(texts)) = &finding.cure { texts.clone() } else { Vec::new() },
            evidence: finding.evidence.clone(),
            signatures: finding.samples.iter().map(|&sample| profile.show_signature(sample, SIGNATURE_WIDTH)).collect(),
            phases: finding.phases.iter().map(|&(phase, time)| (phase, Seconds(time))).collect(),
            related: finding.related.iter().map(|place| PlaceRow::new(profile, place)).collect(),
            samples: finding.samples.clone(),
        }
    }
}

impl PlaceRow {
    fn new(profile: &Profile, place: &Place) -> Self {
        let site = Site::new(profile, Some(place.location));
        let row = Self { site, label: place.label.clone(), searched: place.is_searched, ..Self::default() };
        let source = profile.source(place.location.file).unwrap_or_default();
        let number = place.location.line as usize;
        let Some(line) = number.checked_sub(1).and_then(|index| line_ranges(source).nth(index)) else { return row };
        let text = &source[line.clone()];
        let span = place.span.clone().filter(|span| line.contains(&span.start) && source.get(span.clone()).is_some());
        let marked = match &span {
            Some(span) => span.start - line.start..span.end.min(line.end) - line.start,
            None => text.trim_end().len() - text.trim().len()..text.trim_end().len(),
        };
        let next_line = source[line.end..].lines().nth(1).unwrap_or_default();
        let through = span.as_ref().map(|span| &source[line.start..span.end]);
        Self {
            column: span.map(|_| text[..marked.start].chars().count() + 1),
            end_line: through.map(|through| number + through.matches('\n').count()),
            end_column: through.map(|through| through.chars().rev().take_while(|&c| c != '\n').count() + 1),
            source: Some(fit(text, SOURCE_WIDTH)),
            excerpt: Some(Excerpt {
                path: profile.short_path(place.location.file).to_owned(),
                text: text.to_owned(),
                marked,
                next_line: fit(next_line, SOURCE_WIDTH),
            }),
            ..row
        }
    }
}

/// The bytes of each line, without its ending or a byte order mark.
pub fn line_ranges(source: &str) -> impl Iterator<Item = Range<usize>> {
    let text = source.strip_prefix('\u{feff}').unwrap_or(source);
    text.split_inclusive('\n').scan(source.len() - text.len(), |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some(start..start + line.trim_end_matches(['\r', '\n']).len())
    })
}
