//! Turns what the rules propose into findings: each second counted once, and only material costs as warnings.

use std::cmp::Reverse;

use super::{Clues, DETECTORS, Finding, Place, Settings, Severity, large};
use crate::analysis::Analysis;
use crate::model::{MILLISECOND, Nanos, Phase, Profile, Status, seconds};

/// A pattern that costs this part of what a warning needs is still worth a note.
const NOTE_FRACTION: f64 = 0.5;
/// Less compilation is not worth any advice.
const NOTICEABLE: Nanos = 500 * MILLISECOND;

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// Costliest first.
    pub findings: Vec<Finding>,
    /// How many findings `jlat.toml` or a comment silenced.
    pub silenced: usize,
    /// What to say when there is no warning.
    pub advice: Option<String>,
}

pub fn diagnose(analysis: &Analysis, settings: &Settings) -> Diagnosis {
    let (profile, limits) = (analysis.profile, &settings.findings);
    let is_latency = |phase: &Phase| phase.is_compile() || phase.is_front_end();
    let latency: Nanos = analysis.phases().filter(|(phase, _)| is_latency(phase)).map(|(_, time)| time).sum();
    let material = |least: f64| (least.max(limits.min_share * seconds(latency)) * 1e9) as Nanos;
    let cheapest = limits.min_cost_s_by_rule.values().copied().fold(limits.min_cost_s, f64::min);
    let for_note = |cost: Nanos| (cost as f64 * NOTE_FRACTION) as Nanos;
    let for_warning = |finding: &Finding| {
        material(limits.min_cost_s_by_rule.get(finding.rule.name).copied().unwrap_or(limits.min_cost_s)).max(1)
    };

    let clues = Clues::new(analysis, for_note(material(cheapest)));
    let mut ledger = Ledger { profile, claimed: vec![false; profile.nodes.len()] };
    let (mut findings, mut lesser) = (Vec::new(), Vec::new());
    for mut finding in DETECTORS.iter().flat_map(|detect| merged(detect(&clues))) {
        finding.nodes.sort_unstable();
        finding.nodes.dedup();
        if let Some(cause) = findings.iter_mut().find(|earlier| is_symptom(&finding, earlier)) {
            ledger.absorb(cause, finding);
            continue;
        }
        let whole = clues.time_of(&finding.nodes);
        let is_warning = finding.severity == Severity::Warning && ledger.price(&mut finding) >= for_warning(&finding);
        if is_warning { findings.push(ledger.claim(finding)) } else { lesser.push((finding, whole)) }
    }
    for (mut finding, whole) in lesser {
        // A setting may be worth a word although no work can be charged to it.
        let is_remark = finding.severity == Severity::Note && finding.nodes.is_empty();
        // What is left over when other findings have taken their part would not fit the message.
        let least = for_note(for_warning(&finding)).max(whole / 2).max(1);
        if is_remark || ledger.price(&mut finding) >= least {
            findings.push(ledger.claim(Finding { severity: Severity::Note, ..finding }));
        }
    }

    let proposed = findings.len();
    findings.retain(|finding| {
        let mut places = finding.place.iter().chain(&finding.related);
        !limits.ignore.iter().any(|rule| rule == finding.rule.name)
            && !places.any(|place| is_ignored(profile, place, finding.rule.name))
    });
    findings.sort_by_key(|finding| Reverse(finding.cost));
    let silenced = proposed - findings.len();
    let is_explained =
        findings.iter().any(|finding| finding.severity == Severity::Warning || 3 * finding.cost > latency);
    // A run that failed has not shown what the script compiles.
    let advice = (!is_explained && silenced == 0 && profile.status() == Status::Ok).then(|| advice(latency));
    Diagnosis { findings, silenced, advice }
}

/// One rule's findings at one line are one cause. The first, which rules make the costliest, speaks for it.
fn merged(proposed: Vec<Finding>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for mut finding in proposed {
        let mut lines: Vec<_> = finding.place.iter().map(|place| place.location).collect();
        finding.related.retain(|place| {
            !lines.contains(&place.location) && {
                lines.push(place.location);
                true
            }
        });
        match findings.iter_mut().find(|earlier| finding.is_on_the_line_of(earlier)) {
            Some(earlier) => earlier.nodes.append(&mut finding.nodes),
            None => findings.push(finding),
        }
    }
    findings
}

/// A huge tuple or slow LLVM code, on the line of a cause that an earlier rule named, is what that cause made.
fn is_symptom(finding: &Finding, earlier: &Finding) -> bool {
    [large::huge_tuple::RULE.name, large::llvm_hotspot::RULE.name].contains(&finding.rule.name)
        && finding.is_on_the_line_of(earlier)
}

struct Ledger<'p> {
    profile: &'p Profile,
    claimed: Vec<bool>,
}

impl Ledger<'_> {
    /// Takes out the work that another finding has, and sums the rest.
    fn price(&self, finding: &mut Finding) -> Nanos {
        finding.nodes.retain(|node| !self.claimed[node.index()]);
        self.sum(finding)
    }

    fn absorb(&mut self, cause: &mut Finding, mut symptom: Finding) {
        self.price(&mut symptom);
        cause.nodes.append(&mut self.claim(symptom).nodes);
        cause.nodes.sort_unstable();
        self.sum(cause);
    }

    fn sum(&self, finding: &mut Finding) -> Nanos {
        let mut phases = Phase::ALL.map(|phase| (phase, 0));
        for node in finding.nodes.iter().map(|&node| &self.profile[node]) {
            phases[node.phase as usize].1 += node.own;
        }
        phases.sort_by_key(|&(_, time)| Reverse(time));
        finding.phases = phases.into_iter().filter(|&(_, time)| time > 0).collect();
        finding.cost = finding.phases.iter().map(|(_, time)| time).sum();
        finding.cost
    }

    fn claim(&mut self, finding: Finding) -> Finding {
        finding.nodes.iter().for_each(|node| self.claimed[node.index()] = true);
        finding
    }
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

fn advice(latency: Nanos) -> String {
    if latency < NOTICEABLE {
        return "There is little compilation here, and nothing to fix.".to_owned();
    }
    "Compilation is ordinary: no one pattern accounts for much of it. To pay for it once, put the code in a package \
     and precompile it; `jlat precompile` writes the directives."
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::{splat_of, verdicts, verdicts_with};

    const SOURCE: &str = "function main(vs)\n    hcat(vs...)\nend";

    #[test]
    fn a_small_cost_is_a_note_and_a_smaller_one_nothing() {
        assert_eq!(verdicts(splat_of(SOURCE, "hcat", 11, 40)), ["splat-arity at 2: 400 ms"]);
        assert_eq!(verdicts(splat_of(SOURCE, "hcat", 11, 20)), ["note splat-arity at 2: 200 ms"]);
        assert!(verdicts(splat_of(SOURCE, "hcat", 11, 19)).is_empty());
    }

    #[test]
    fn settings_move_the_threshold_and_silence_rules() {
        let with = |text| verdicts_with(splat_of(SOURCE, "hcat", 11, 40), &Settings::parse(text).unwrap());
        assert_eq!(with("findings.min_cost_s_by_rule.splat-arity = 0.5"), ["note splat-arity at 2: 400 ms"]);
        assert_eq!(with("findings.min_share = 0.95"), ["note splat-arity at 2: 400 ms"]);
        assert!(with("findings.ignore = ['splat-arity']").is_empty());
    }

    #[test]
    fn a_comment_silences_its_rule_only_and_the_cost_does_not_come_back_as_another() {
        let silenced = |source: &str| {
            let profile = splat_of(source, "hcat", 11, 400).finish();
            let found = diagnose(&Analysis::new(&profile), &Settings::default());
            (found.silenced, found.findings.len(), found.advice)
        };
        assert_eq!(silenced("\r\nhcat(vs...) # jlat: ignore huge-tuple, splat-arity\r\n"), (1, 0, None));
        assert_eq!(silenced("\u{feff}#jlat: ignore splat-arity\nhcat(vs...)"), (1, 0, None));
        assert_eq!(silenced("f() # jlat: ignore splat-arity\nhcat(vs...) # jlat: ignore huge-tuple"), (0, 1, None));
    }

    #[test]
    fn ordinary_compilation_gets_the_advice_to_precompile() {
        let mut sketch = crate::model::sketch::Sketch::new("");
        for line in 1..=20 {
            let instance = sketch.call(&format!("f{line}"), line, &[]);
            sketch.compile(&[("main", 30)], &[(instance, 50, 100)]);
        }
        let profile = sketch.finish();
        let found = diagnose(&Analysis::new(&profile), &Settings::default());
        assert!(found.findings.is_empty() && found.advice.unwrap().contains("jlat precompile"));
    }
}
