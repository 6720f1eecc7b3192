//! Turns the search's answer into the report of `jlat bisect`, with source lines, seconds and notes.

use serde::Serialize;

use super::search::{Answer, Shape, Stretch};
use super::subject::Subject;
use crate::model::{MILLISECOND, Nanos, Profile, seconds};

/// A note warns if the full run took over this many times as long as the trials, and over this long.
const UNEXPLAINED: (Nanos, Nanos) = (5, 500 * MILLISECOND);

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub function: String,
    pub file: String,
    /// The line of the function's definition.
    pub line: u32,
    pub signature: Option<String>,
    pub verdict: Shape,
    /// Every line of `slow`, in order.
    pub lines: Vec<u32>,
    pub slow: Vec<Slow>,
    pub statements: usize,
    /// The CPU time of the whole function.
    #[serde(rename = "compile_s")]
    pub trial_cpu_s: f64,
    /// Whether the trial was stopped at its limit, which `trial_cpu_s` then holds.
    pub over_limit: bool,
    pub growth: Vec<Size>,
    pub exponent: Option<f64>,
    pub trials: usize,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub short_path: String,
}

#[derive(Serialize)]
pub struct Slow {
    pub first_line: u32,
    pub last_line: u32,
    pub statements: usize,
    pub cost_s: f64,
    pub over_limit: bool,
    /// The text of `first_line`.
    pub source: String,
}

#[derive(Serialize)]
pub struct Size {
    pub statements: usize,
    pub last_line: Option<u32>,
    #[serde(rename = "compile_s")]
    pub trial_cpu_s: f64,
    pub over_limit: bool,
}

impl Report {
    pub fn new(profile: &Profile, subject: &Subject, answer: &Answer) -> Self {
        let statements = &subject.outline.statements;
        let lines_of = |stretch: &Stretch| statements[stretch.statements.clone()].iter().flat_map(|s| s.lines.clone());
        let mut lines: Vec<u32> = answer.slow.iter().flat_map(lines_of).collect();
        lines.sort_unstable();
        lines.dedup();
        let slow = answer.slow.iter().map(|stretch| {
            let first_line = *statements[stretch.statements.start].lines.start();
            Slow {
                first_line,
                last_line: lines_of(stretch).max().unwrap_or(first_line),
                statements: stretch.statements.len(),
                cost_s: seconds(stretch.time),
                over_limit: stretch.over,
                source: subject.outline.line(first_line).to_owned(),
            }
        });
        let growth = answer.curve.iter().map(|point| Size {
            statements: point.kept,
            last_line: statements[..point.kept].last().map(|last| *last.lines.end()),
            trial_cpu_s: seconds(point.time),
            over_limit: point.over,
        });
        let mut report = Self {
            schema: 1,
            function: subject.function.clone(),
            file: profile[subject.location.file].to_owned(),
            line: subject.location.line,
            signature: subject.signature.clone(),
            verdict: answer.shape,
            lines,
            slow: slow.collect(),
            statements: statements.len(),
            trial_cpu_s: seconds(answer.whole().time),
            over_limit: answer.whole().over,
            growth: growth.collect(),
            exponent: answer.exponent().filter(|_| answer.shape == Shape::Spread),
            trials: answer.trials,
            notes: Vec::new(),
            short_path: profile.short_path(subject.location.file).to_owned(),
        };
        report.notes = report.notes(subject, answer);
        report
    }

    fn notes(&self, subject: &Subject, answer: &Answer) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((callee, reason)) = &subject.in_place_of {
            notes.push(format!(
                "Most of the time went to its callee `{callee}`, which has no source to cut: it {reason}."
            ));
        }
        if self.slow.iter().any(|slow| slow.source.starts_with('$')) {
            notes.push(
                "A line that starts with `$` splices in code that is built at run time, which has no source to cut."
                    .into(),
            );
        }
        if subject.signature.is_none() {
            notes.push("The run never got past the definition, so the times are of macros and lowering alone.".into());
        }
        if !self.over_limit && subject.recorded > (UNEXPLAINED.0 * answer.whole().time).max(UNEXPLAINED.1) {
            notes.push(
                "It compiled far faster in the trials than in the full run, so the answer may miss its cost. What it \
                 calls may have been compiled before the trials began, or the machine was busy."
                    .into(),
            );
        }
        let first_over = self.growth.iter().find(|size| size.over_limit && size.statements < self.statements);
        if let Some(line) = first_over.and_then(|size| size.last_line) {
            notes.push(format!("Nothing after line {line} was measured; `--trial-timeout` raises the limit."));
        }
        if answer.exhausted {
            notes.push("The trials ran out before the search ended; `--max-trials` allows more.".into());
        }
        notes
    }
}
