//! Turns the analysis' suspects into findings: one for each cause, and only material costs as warnings.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::context::{Context, Program};
use super::knowledge::Knowledge;
use super::settings::Findings;
use super::silencing::is_silenced;
use super::{Finding, Settings, Severity, bad_config, finding_for, large, ordinary};
use crate::analysis::Analysis;
use crate::analysis::accounts::{Account, Accounts};
use crate::analysis::clues::Clues;
use crate::model::{Activity, Location, Measure, Nanos, Phase, ProcessId, ProcessKind, Profile, Status, seconds};

/// When small causes are added up into one finding, this many of them are shown as related lines.
const SHOWN_IN_A_SUM: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// Warnings first, and then the costliest first.
    pub findings: Vec<Finding>,
    /// The time in each `Account`. Together they make up the latency.
    pub accounts: [Nanos; Account::ALL.len()],
    /// How many findings `jlat.toml` or a comment silenced.
    pub silenced: usize,
    /// What to say when there is no warning.
    pub advice: Option<String>,
    /// An estimate of what `jlat cache` would save, for a script that it could take.
    pub cache_gain: Option<Nanos>,
}

pub fn diagnose(analysis: &Analysis, settings: &Settings) -> Diagnosis {
    let (profile, limits) = (analysis.profile, WarningCosts { settings: &settings.findings, analysis });
    let clues = Clues::new(analysis, limits.lowest() / 2);
    let knowledge = Knowledge { types: &settings.types, calls: &settings.calls };
    let context = Context { clues: &clues, knowledge, program: Program::of(profile) };
    let Accounts { suspects, mut ordinary, totals } = Accounts::new(&clues);

    let causes = merged(suspects.into_iter().filter_map(|suspect| finding_for(&context, suspect)));
    let (mut findings, small): (Vec<_>, Vec<_>) =
        causes.into_iter().map(|finding| priced(profile, finding)).partition(|finding| limits.is_material(finding));
    let small =
        added_up(profile, &limits, small, &mut findings, |a, b| a.rule.name == b.rule.name && a.severity == b.severity);
    // A cause that costs half of what a warning does is still worth a note.
    let (notes, small): (Vec<_>, Vec<_>) =
        small.into_iter().partition(|finding| 2 * finding.cost >= limits.of(finding) && !finding.rule.is_background());
    let as_note = |finding: Finding| Finding { severity: Severity::Note, ..finding };
    findings.extend(notes.into_iter().map(as_note));
    added_up(profile, &limits, small.into_iter().map(as_note).collect(), &mut findings, |a, b| a.account == b.account);

    for setting in bad_config::of_instrumentation(profile, &mut ordinary).into_iter().map(|it| priced(profile, it)) {
        findings.push(if limits.is_material(&setting) { setting } else { as_note(setting) });
    }
    findings.extend(Some(priced(profile, ordinary::finding(&context, ordinary))).filter(|it| limits.is_material(it)));
    for finding in &mut findings {
        tidy_places(&clues, finding);
        finding.evidence.extend(processes_of(profile, finding));
    }

    let proposed = findings.len();
    findings.retain(|finding| !is_silenced(profile, &settings.findings, finding));
    rank(profile, &mut findings);
    let silenced = proposed - findings.len();
    // A run that failed has not shown what the script compiles.
    let is_whole = profile.status() == Status::Ok;
    let is_quiet = silenced == 0 && findings.iter().all(|finding| finding.severity == Severity::Note);
    let cache_gain = (is_whole && context.program == Program::Script).then(|| ordinary::cache_gain(analysis));
    let advice = (is_whole && is_quiet).then(|| ordinary::advice(&context, &totals));
    Diagnosis { findings, accounts: totals, silenced, advice, cache_gain }
}

/// What a warning has to cost.
struct WarningCosts<'a> {
    settings: &'a Findings,
    analysis: &'a Analysis<'a>,
}

impl WarningCosts<'_> {
    fn with(&self, least_s: f64, whole: Nanos) -> Nanos {
        ((least_s.max(self.settings.min_share * seconds(whole)) * 1e9) as Nanos).max(1)
    }

    fn lowest(&self) -> Nanos {
        let least = self.settings.min_cost_s_by_rule.values().copied().fold(self.settings.min_cost_s, f64::min);
        self.with(least, self.analysis.code_time())
    }

    fn of(&self, finding: &Finding) -> Nanos {
        let least =
            self.settings.min_cost_s_by_rule.get(finding.rule.name).copied().unwrap_or(self.settings.min_cost_s);
        let loading = [Phase::Load, Phase::Init].into_iter().filter_map(|phase| self.analysis.phase(phase)).sum();
        self.with(least, self.analysis.code_time() + if finding.account == Account::Loading { loading } else { 0 })
    }

    fn is_material(&self, finding: &Finding) -> bool {
        finding.cost >= self.of(finding)
    }
}

/// Merges the findings that have one cause into the first of them: those of one rule on one line, and a symptom on the
/// line of its cause.
fn merged(proposed: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let symptoms =
        [&large::huge_tuple::RULE, &large::large_value::RULE, &large::llvm_hotspot::RULE].map(|rule| rule.name);
    let mut findings: Vec<Finding> = Vec::new();
    for mut finding in proposed {
        let is_its_cause = |earlier: &&mut Finding| {
            finding.is_on_the_line_of(earlier)
                && (earlier.rule.name == finding.rule.name && earlier.severity == finding.severity
                    || symptoms.contains(&finding.rule.name)
                        && earlier.severity == Severity::Warning
                        && earlier.account <= Account::Oversized)
        };
        match findings.iter_mut().find(is_its_cause) {
            Some(earlier) => earlier.nodes.append(&mut finding.nodes),
            None => findings.push(finding),
        }
    }
    findings
}

/// Moves each set of alike findings that is material together into `findings`, as one. Returns the rest.
fn added_up(
    profile: &Profile,
    limits: &WarningCosts,
    mut small: Vec<Finding>,
    findings: &mut Vec<Finding>,
    are_alike: impl Fn(&Finding, &Finding) -> bool,
) -> Vec<Finding> {
    small.sort_by_key(|finding| finding.cost);
    let mut rest = Vec::new();
    while let Some(mut first) = small.pop() {
        let others: Vec<Finding> = small.extract_if(.., |other| are_alike(&first, other)).collect();
        if first.cost + others.iter().map(|other| other.cost).sum::<Nanos>() < limits.of(&first) {
            rest.extend(others.into_iter().chain([first]));
            continue;
        }
        first.evidence.push(format!("the cost is that of {} such causes, each too small by itself", others.len() + 1));
        let places = others.iter().rev().filter_map(|other| Some(other.place.clone()?.labelled(&other.message)));
        first.related = places.take(SHOWN_IN_A_SUM).collect();
        first.nodes.extend(others.into_iter().flat_map(|other| other.nodes));
        findings.push(priced(profile, first));
    }
    rest
}

fn priced(profile: &Profile, mut finding: Finding) -> Finding {
    finding.nodes.sort_unstable();
    let mut phases = Phase::ALL.map(|phase| (phase, 0));
    for node in finding.nodes.iter().map(|&node| &profile[node]) {
        phases[node.phase as usize].1 += node.own;
    }
    phases.sort_by_key(|&(_, time)| Reverse(time));
    finding.phases = phases.into_iter().filter(|&(_, time)| time > 0).collect();
    finding.cost = finding.phases.iter().map(|(_, time)| time).sum();
    finding
}

/// Says where the cost was paid, unless that is the main process alone.
fn processes_of(profile: &Profile, finding: &Finding) -> Option<String> {
    let processes: BTreeSet<ProcessId> = finding.nodes.iter().map(|&node| profile[node].process).collect();
    let is_worker = |process: &ProcessId| profile[*process].kind == ProcessKind::Worker;
    match Vec::from_iter(processes.iter().copied())[..] {
        [] | [ProcessId::MAIN] => None,
        [only] => Some(format!("it happens in another process: {}", profile.process_name(only))),
        ref all => {
            let kind = if all.iter().all(is_worker) { "workers" } else { "processes" };
            Some(format!("it happens in each of {} {kind}, and the cost is their sum", all.len()))
        }
    }
}

/// Marks each line once, and adds the script's line to a finding that lies wholly inside a package under development.
fn tidy_places(clues: &Clues, finding: &mut Finding) {
    let profile = clues.profile;
    let is_scripts = |line: &Location| clues.code.is_script(line.file);
    if finding.place.is_some() && !finding.place.iter().chain(&finding.related).any(|place| is_scripts(&place.location))
    {
        let costliest = finding.nodes.iter().copied().max_by_key(|&node| profile[node].own);
        let around = costliest.into_iter().flat_map(|node| profile.ancestors(node)).map(|node| &profile[node]);
        let mut lines =
            around.flat_map(|node| profile.frames_of(node.stack).filter_map(|it| it.location).chain(node.line));
        finding
            .related
            .extend(lines.find(is_scripts).map(|line| clues.code.header(line, "the script leads there from here")));
    }
    let mut lines: FxHashSet<_> = finding.place.iter().map(|place| place.location).collect();
    finding.related.retain(|place| lines.insert(place.location));
}

/// Sorts by severity and cost. Among the warnings that cost nearly the most, the one with the most code goes first,
/// because times vary on a busy machine and the amount of code does not.
fn rank(profile: &Profile, findings: &mut [Finding]) {
    findings.sort_by_key(|finding| (finding.severity, Reverse(finding.cost)));
    let Some(&Finding { cost, .. }) = findings.first() else { return };
    let is_close = |finding: &&Finding| finding.severity == Severity::Warning && 3 * finding.cost >= 2 * cost;
    let rivals = findings.iter().take_while(is_close).count();
    let first = (0..rivals).min_by_key(|&position| Reverse(amount_of_code(profile, &findings[position])));
    findings[..=first.unwrap_or(0)].rotate_right(1);
}

/// The amount of code behind a finding, roughly in LLVM instructions.
fn amount_of_code(profile: &Profile, finding: &Finding) -> u64 {
    const INSTRUCTIONS_FOR_A_STEP: u64 = 20;
    let sizes = finding.nodes.iter().map(|&node| &profile[node]).map(|node| match node.activity {
        Activity::LlvmOptimize(Some(instance)) => profile[instance].size(Measure::LlvmInstructions),
        _ => node.size,
    });
    sizes.map(|size| INSTRUCTIONS_FOR_A_STEP + u64::from(size.unwrap_or(0))).sum()
}

#[cfg(test)]
mod tests;
