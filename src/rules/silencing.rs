//! The ways in which a user says that they do not want a finding.

use super::settings::Findings;
use super::{Finding, Place};
use crate::model::Profile;

/// Each rule with the rules that once reported its causes. Silencing a former name silences the new rule too.
const FORMER_NAMES: &[(&str, &[&str])] = &[
    ("argument-types", &["unexplained-hotspot"]),
    ("oversized-code", &["unexplained-hotspot"]),
    ("large-value", &["unexplained-hotspot", "llvm-hotspot", "huge-tuple"]),
];

pub fn is_silenced(profile: &Profile, settings: &Findings, finding: &Finding) -> bool {
    let former = FORMER_NAMES.iter().filter(|(name, _)| *name == finding.rule.name).flat_map(|(_, names)| *names);
    former.copied().chain([finding.rule.name]).any(|rule| {
        settings.ignore.iter().any(|ignored| ignored == rule)
            || finding.place.iter().chain(&finding.related).any(|place| is_ignored(profile, place, rule))
    })
}

/// Whether `# jlat: ignore RULE, …` is on the line, or alone on the line before it.
fn is_ignored(profile: &Profile, place: &Place, rule: &str) -> bool {
    let line = |number: u32| profile.source(place.location.file)?.lines().nth(number.checked_sub(1)? as usize);
    let is_comment = |line: &&str| line.trim_start_matches([' ', '\t', '\u{feff}']).starts_with('#');
    let above = line(place.location.line.saturating_sub(1)).filter(is_comment);
    let comments = line(place.location.line).into_iter().chain(above).flat_map(|line| line.split('#').skip(1));
    let lists =
        comments.filter_map(|text| text.trim_start().strip_prefix("jlat:")?.trim_start().strip_prefix("ignore"));
    lists.flat_map(|list| list.split([',', ' ', '\t'])).any(|name| name == rule)
}
