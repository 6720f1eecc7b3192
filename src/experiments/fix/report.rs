//! What `jlat fix` tried and found.

use std::path::Path;

use serde::Serialize;

use super::judge::Gain;
use super::texts::Texts;
use crate::experiments::Trial;
use crate::model::last_part;
use crate::model::seconds;
use crate::rewrite::Candidate;
use crate::rules::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Fixed,
    /// Every rewrite was rejected.
    NoneWorked,
    /// No finding has a mechanical cure.
    NothingToTry,
    Unverifiable,
}

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub outcome: Outcome,
    /// Why the script is unverifiable.
    pub reason: Option<String>,
    pub rewrites: Vec<Attempt>,
    /// The warnings that the kept rewrites leave.
    pub remaining: Vec<Remaining>,
    pub diff: String,
    pub written: bool,
    #[serde(skip)]
    pub stdout_bytes: u64,
    /// Whether the files that the script writes were known, and so compared and restored.
    pub files_checked: bool,
    #[serde(skip)]
    pub exit_code: i32,
}

/// One rewrite and what became of it. It has neither a `gain` nor a `rejection` if it was not tried.
#[derive(Serialize)]
pub struct Attempt {
    pub rule: &'static str,
    pub function: String,
    pub file: String,
    pub line: u32,
    pub summary: String,
    pub kept: bool,
    pub gain: Option<Gain>,
    pub rejection: Option<String>,
    pub caveat: String,
}

#[derive(Serialize)]
pub struct Remaining {
    pub rule: &'static str,
    pub function: String,
    file: Option<String>,
    line: Option<u32>,
    pub cost_s: f64,
    pub message: String,
    pub help: String,
}

impl Attempt {
    pub(super) fn new(finding: &Finding, candidate: &Candidate, file: String) -> Self {
        Self {
            rule: finding.rule.name,
            function: finding.function.clone(),
            file,
            line: candidate.location.line,
            summary: candidate.summary.clone(),
            kept: false,
            gain: None,
            rejection: None,
            caveat: candidate.caveat.clone(),
        }
    }

    pub(super) fn kept(self, gain: Gain) -> Self {
        Self { kept: true, gain: Some(gain), ..self }
    }

    pub(super) fn rejected(self, reason: String) -> Self {
        Self { rejection: Some(reason), ..self }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (&self.file, self.line, &self.summary) == (&other.file, other.line, &other.summary)
    }

    pub fn place(&self) -> String {
        place(&self.file, self.line)
    }
}

impl Remaining {
    /// `file` is the path of the user's own file, since the finding may name a trial's copy of it.
    pub(super) fn new(finding: Finding, file: Option<String>) -> Self {
        let Finding { rule, function, message, help, cost, place, .. } = finding;
        let line = place.map(|place| place.location.line);
        Self { rule: rule.name, function, file, line, cost_s: seconds(cost), message, help }
    }

    pub fn place(&self) -> Option<String> {
        Some(place(self.file.as_ref()?, self.line?))
    }
}

fn place(file: &str, line: u32) -> String {
    format!("{}:{line}", last_part(file))
}

impl Report {
    pub(super) fn new(
        latest: &Trial,
        mut rewrites: Vec<Attempt>,
        reason: Option<String>,
        remaining: Vec<Remaining>,
        texts: &Texts,
    ) -> Self {
        rewrites.iter_mut().for_each(|attempt| attempt.kept &= reason.is_none());
        let outcome = match reason {
            Some(_) => Outcome::Unverifiable,
            None if rewrites.is_empty() => Outcome::NothingToTry,
            None if rewrites.iter().any(|attempt| attempt.kept) => Outcome::Fixed,
            None => Outcome::NoneWorked,
        };
        Self {
            schema: 1,
            outcome,
            reason,
            rewrites,
            remaining,
            diff: texts.diff(Path::new(&latest.profile.run.working_dir)),
            written: false,
            stdout_bytes: latest.stdout.len() as u64,
            files_checked: false,
            exit_code: latest.outcome.exit_code,
        }
    }
}
