//! Tries the rewrites that findings offer, and keeps those that runs of the script bear out.
//!
//! After each rewrite that is kept, the rewritten script is diagnosed afresh and becomes what the next must beat.

mod judge;
mod report;
mod stage;
mod texts;

use std::fs;
use std::time::Duration;

use anyhow::Result;

use super::difference::first_difference;
use super::outputs::Outputs;
use super::{Runner, Sample, Trial};
use crate::analysis::Analysis;
use crate::model::{Activity, NameId, Profile, seconds};
use crate::rewrite::{self, Candidate};
use crate::rules::{self, Finding, Settings, Severity};
use crate::session::Request;
use crate::syntax::Sources;
pub use judge::Times;
use judge::{Decision, Gain, LEAST_SAVING, decide, without_promise};
use report::Remaining;
pub use report::{Attempt, Outcome, Report};
use stage::Stage;
use texts::Text;
pub use texts::Texts;

/// A rewrite that saves this share of its finding's cost is measured at once, before more intrusive ones are tried.
const GOOD_ENOUGH: f64 = 0.7;

/// The script with some rewrites, and its runs.
struct Version {
    texts: Texts,
    stage: Stage,
    latest: Trial,
    samples: Vec<Sample>,
}

impl Version {
    fn users_path(&self, file: NameId) -> String {
        self.stage.users_path(&self.latest.profile[file])
    }
}

struct Fixer<'a, F> {
    runner: &'a Runner,
    request: &'a Request,
    settings: &'a Settings,
    say: F,
    attempts: Vec<Attempt>,
    /// Why runs of this script cannot show that a rewrite is harmless. Once this is set, no more rewrites are tried.
    unverifiable: Option<String>,
    /// The output files that are the same after each run of the original script. A rewrite must not change them.
    files: Outputs,
    /// A finding below a warning is tried only if it costs this much. The limit stays fixed as rewrites save time.
    least_cost_s: f64,
}

/// `say` is given a line of progress now and then. No file of the user's is written.
pub fn fix(runner: &Runner, request: &Request, settings: &Settings, say: impl FnMut(&str)) -> Result<(Report, Texts)> {
    let mut fixer = Fixer {
        runner,
        request,
        settings,
        say,
        attempts: Vec::new(),
        unverifiable: None,
        files: Outputs::default(),
        least_cost_s: 0.0,
    };
    let mut best = fixer.first_run(Texts::default(), None)?;
    fixer.least_cost_s = LEAST_SAVING * Times::of(&best.samples).compile_s;
    fixer.unverifiable = fixer.check_original(&mut best)?;
    while fixer.unverifiable.is_none()
        && let Some(better) = fixer.improve(&mut best)?
    {
        best = better;
    }
    if fixer.unverifiable.is_some() {
        for (finding, untried) in fixer.cures(&best) {
            fixer.attempts.extend(untried.iter().map(|candidate| attempt(&best, &finding, candidate)));
        }
        best.texts = Texts::default();
    }
    let warnings = fixer.diagnose(&best).into_iter().filter(|finding| finding.severity == Severity::Warning);
    let remaining = warnings
        .map(|finding| {
            let file = finding.place.as_ref().map(|place| best.users_path(place.location.file));
            Remaining::new(finding, file)
        })
        .collect();
    let mut report = Report::new(&best.latest, fixer.attempts, fixer.unverifiable, remaining, &best.texts);
    report.files_checked = runner.knows_outputs();
    Ok((report, best.texts))
}

impl<F: FnMut(&str)> Fixer<'_, F> {
    /// `rival` is the version to beat, whose time bounds that of this one.
    fn first_run(&self, texts: Texts, rival: Option<&Version>) -> Result<Version> {
        let mut stage = Stage::new(self.runner, self.request, &texts, rival.map(|rival| &rival.latest.profile))?;
        if let Some(rival) = rival.filter(|_| !stage.precompiles()) {
            let ample = Duration::from_secs_f64(30.0 + 5.0 * Times::of(&rival.samples).wall_s);
            stage.request.timeout = stage.request.timeout.or(Some(ample));
        }
        let mut latest = self.runner.run(&stage.request, |_| {})?;
        if (latest.was_warm_up() || stage.precompiles()) && !latest.profile.was_cut_short() {
            latest = self.runner.run(&stage.request, |_| {})?;
        }
        Ok(Version { texts, stage, samples: vec![Sample::of(&Analysis::new(&latest.profile))], latest })
    }

    /// Returns how the run differed from the one before, if it did.
    fn run_again(&self, version: &mut Version) -> Result<Option<String>> {
        let trial = self.runner.run(&version.stage.request, |_| {})?;
        version.samples.push(Sample::of(&Analysis::new(&trial.profile)));
        Ok(change(&version.latest, &trial, &self.files))
    }

    /// Returns why the script is unverifiable, if it is.
    fn check_original(&mut self, original: &mut Version) -> Result<Option<String>> {
        let (has_cures, trial) = (!self.cures(original).is_empty(), &original.latest);
        let is_silent = |files: &Outputs| trial.stdout.trim_ascii().is_empty() && files.is_empty();
        let silence = || {
            Some(
                "It prints nothing to stdout, and writes no file alike in each run. Have it print its results."
                    .to_owned(),
            )
        };
        match trial.failure() {
            Some(failure) if trial.profile.was_cut_short() || is_silent(&trial.files) || !has_cures => {
                return Ok(Some(format!("It {failure}")));
            }
            _ if !has_cures => return Ok(None),
            _ if is_silent(&trial.files) => return Ok(silence()),
            _ => {}
        }
        let second = self.runner.run(&original.stage.request, |_| {})?;
        self.files = trial.files.clone();
        self.files.keep_steady(&second.files);
        let problem =
            change(trial, &second, &self.files).map(unsteady).or_else(|| silence().filter(|_| is_silent(&self.files)));
        original.samples.push(Sample::of(&Analysis::new(&second.profile)));
        Ok(problem)
    }

    fn diagnose(&self, version: &Version) -> Vec<Finding> {
        rules::diagnose(&Analysis::new(&version.latest.profile), self.settings).findings
    }

    /// The findings that are worth a trial, each with its rewrites that have had none.
    ///
    /// Warnings come a second time at the end, with the rewrites that only make their cause cheaper.
    fn cures(&self, version: &Version) -> Vec<(Finding, Vec<Candidate>)> {
        let sources = Sources::new(&version.latest.profile);
        let is_warning = |finding: &&Finding| finding.severity == Severity::Warning;
        let is_costly = |finding: &&Finding| seconds(finding.cost) >= self.least_cost_s;
        let untried = |finding: &Finding, mut candidates: Vec<Candidate>| {
            candidates.retain(|candidate| {
                let attempt = attempt(version, finding, candidate);
                !self.attempts.iter().any(|earlier| earlier.is_same(&attempt))
            });
            (!candidates.is_empty()).then(|| (finding.clone(), candidates))
        };
        let findings = self.diagnose(version);
        let material = findings.iter().filter(|finding| is_warning(finding) || is_costly(finding));
        let cures = material.filter_map(|finding| untried(finding, rewrite::candidates(&sources, finding)));
        let serious = findings.iter().filter(is_warning).filter(is_costly);
        cures.chain(serious.filter_map(|finding| untried(finding, rewrite::last_resorts(&sources, finding)))).collect()
    }

    /// `best` with one more rewrite, if any passes.
    fn improve(&mut self, best: &mut Version) -> Result<Option<Version>> {
        for (finding, candidates) in self.cures(best) {
            let better = self.try_cure(best, &finding, &candidates)?;
            if better.is_some() || self.unverifiable.is_some() {
                return Ok(better);
            }
        }
        Ok(None)
    }

    /// Runs each candidate once, and gives only the promising ones the many runs that prove a gain.
    fn try_cure(&mut self, best: &mut Version, finding: &Finding, candidates: &[Candidate]) -> Result<Option<Version>> {
        let compile_s = Times::of(&best.samples).compile_s;
        let saving = |version: &Version| compile_s - version.samples[0].compile_s;
        let mut promising: Vec<(Attempt, Version)> = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let attempt = attempt(best, finding, candidate);
            (self.say)(&format!("trying at {}: {}", attempt.place(), attempt.summary));
            match self.screen(best, candidate)? {
                Ok(version) => match without_promise(&best.samples, &version.samples[0]) {
                    Some(reason) => self.reject(attempt, reason),
                    None => promising.push((attempt, version)),
                },
                Err(reason) => self.reject(attempt, reason),
            }
            promising.sort_by(|(_, a), (_, b)| saving(b).total_cmp(&saving(a)));
            let is_last = index + 1 == candidates.len();
            let is_due = |version: &Version| is_last || saving(version) >= GOOD_ENOUGH * seconds(finding.cost);
            while promising.first().is_some_and(|(_, version)| is_due(version)) {
                let (attempt, mut version) = promising.remove(0);
                (self.say)(&format!("measuring: {}", attempt.summary));
                match self.confirm(best, &mut version)? {
                    Ok(gain) => {
                        let others =
                            promising.into_iter().map(|(other, _)| other.rejected("another saves more".into()));
                        self.attempts.extend(others.chain([attempt.kept(gain)]));
                        return Ok(Some(version));
                    }
                    Err(_) if self.unverifiable.is_some() => return Ok(None),
                    Err(reason) => self.reject(attempt, reason),
                }
            }
        }
        Ok(None)
    }

    fn reject(&mut self, attempt: Attempt, reason: String) {
        (self.say)(&format!("  rejected: {reason}"));
        self.attempts.push(attempt.rejected(reason));
    }

    /// Runs a rewrite once. The inner error says why it is rejected.
    fn screen(&self, best: &Version, candidate: &Candidate) -> Result<Result<Version, String>> {
        let texts = match rewritten(best, candidate) {
            Ok(texts) => texts,
            Err(reason) => return Ok(Err(reason)),
        };
        let version = self.first_run(texts, Some(best))?;
        let missed = version.stage.missed(&version.texts, &version.latest.profile);
        let missed = missed.map(|path| format!("Julia did not read the rewritten {path}"));
        Ok(missed.or_else(|| change(&best.latest, &version.latest, &self.files)).map_or(Ok(version), Err))
    }

    /// Runs `best` and `version` in turn until their times decide. The inner error says why `version` is rejected.
    fn confirm(&mut self, best: &mut Version, version: &mut Version) -> Result<Result<Gain, String>> {
        // Only the last two runs are kept, since the machine's load may have changed after the older ones.
        best.samples.drain(..best.samples.len().saturating_sub(2));
        loop {
            let change = match decide(&best.samples, &version.samples) {
                Decision::Keep(gain) => return Ok(Ok(gain)),
                Decision::Reject(reason) => Some(reason),
                Decision::RunAgain if version.samples.len() < best.samples.len() => self.run_again(version)?,
                Decision::RunAgain => {
                    self.unverifiable = self.run_again(best)?.map(unsteady);
                    self.unverifiable.clone()
                }
            };
            if let Some(reason) = change {
                return Ok(Err(reason));
            }
        }
    }
}

fn attempt(version: &Version, finding: &Finding, candidate: &Candidate) -> Attempt {
    Attempt::new(finding, candidate, version.users_path(candidate.location.file))
}

fn unsteady(change: String) -> String {
    format!("It differs from run to run, as {change}\nSeed its random numbers, and print times to stderr.")
}

/// How the second run differs from the first in what a rewrite must keep.
fn change(first: &Trial, second: &Trial, files: &Outputs) -> Option<String> {
    let ending = |trial: &Trial| (trial.outcome.status, trial.outcome.exit_code);
    // An error ends a script with status 1, and so does `exit(1)`.
    if ending(first) != ending(second) || first.error() != second.error() {
        return Some(format!("the script {}", second.failure().as_deref().unwrap_or("no longer fails")));
    }
    let in_a_file = || {
        let (path, before, after) = files.first_change(&second.files)?;
        let how =
            first_difference(before, after).map_or("it is missing".to_owned(), |difference| difference.to_string());
        Some(format!("{} changes: {how}", path.display()))
    };
    first_difference(&first.stdout, &second.stdout)
        .map(|difference| format!("the output changes: {difference}"))
        .or_else(in_a_file)
}

/// The texts of `version` with the edits of `candidate`, or why it cannot be tried.
fn rewritten(version: &Version, candidate: &Candidate) -> Result<Texts, String> {
    let (profile, mut texts) = (&version.latest.profile, version.texts.clone());
    for (file, rewritten) in candidate.texts(&Sources::new(profile)).ok_or("its edits do not fit the source")? {
        let path = version.users_path(file);
        let on_disk = fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
        if str::from_utf8(&on_disk).is_err() {
            return Err(format!("{path} is not valid UTF-8; save it in that encoding"));
        }
        let is_precompiled = !was_parsed(profile, file);
        let text = Text {
            original: profile.source(file).unwrap_or_default().to_owned(),
            rewritten: String::new(),
            is_precompiled,
        };
        texts.0.entry(path).or_insert(text).rewritten = rewritten;
    }
    Ok(texts)
}

fn was_parsed(profile: &Profile, file: NameId) -> bool {
    profile.nodes.iter().any(|node| node.activity == Activity::Parse { file })
}
