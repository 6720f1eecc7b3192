//! What `jlat fix` tried and found, as data and as text.

use std::path::Path;

use serde::Serialize;

use super::candidates::Candidate;
use super::judge::{Gain, Times};
use super::texts::Texts;
use crate::experiments::Trial;
use crate::rules::Finding;
use crate::views::escape;
use crate::views::format::{Seconds, bytes, duration, plural, wrap};
use crate::views::table::{Column, HEADING, Table};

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
    reason: Option<String>,
    rewrites: Vec<Attempt>,
    /// The warnings that the kept rewrites leave.
    remaining: Vec<Remaining>,
    pub diff: String,
    pub written: bool,
    #[serde(skip)]
    stdout_bytes: u64,
    #[serde(skip)]
    exit_code: i32,
}

/// It has neither a `gain` nor a `rejection` if it was not tried.
#[derive(Serialize)]
pub struct Attempt {
    rule: &'static str,
    function: String,
    file: String,
    line: u32,
    pub(super) summary: String,
    kept: bool,
    gain: Option<Gain>,
    rejection: Option<String>,
    caveat: String,
}

#[derive(Serialize)]
struct Remaining {
    rule: &'static str,
    function: String,
    cost_s: Seconds,
    message: String,
    help: String,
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

    pub(super) fn place(&self) -> String {
        format!("{}:{}", self.file.rsplit('/').next().unwrap_or_default(), self.line)
    }
}

impl Report {
    pub(super) fn new(
        latest: &Trial,
        mut rewrites: Vec<Attempt>,
        reason: Option<String>,
        remaining: impl Iterator<Item = Finding>,
        texts: &Texts,
    ) -> Self {
        rewrites.iter_mut().for_each(|attempt| attempt.kept &= reason.is_none());
        let outcome = match reason {
            Some(_) => Outcome::Unverifiable,
            None if rewrites.is_empty() => Outcome::NothingToTry,
            None if rewrites.iter().any(|attempt| attempt.kept) => Outcome::Fixed,
            None => Outcome::NoneWorked,
        };
        let remaining = remaining.map(|Finding { rule, function, message, help, cost, .. }| Remaining {
            rule: rule.name,
            function,
            cost_s: Seconds(cost),
            message,
            help,
        });
        Self {
            schema: 1,
            outcome,
            reason,
            rewrites,
            remaining: remaining.collect(),
            diff: texts.diff(Path::new(&latest.profile.run.working_dir)),
            written: false,
            stdout_bytes: latest.stdout.len() as u64,
            exit_code: latest.outcome.exit_code,
        }
    }

    /// All but the diff.
    pub fn text(&self, width: usize) -> String {
        let heading = |text: &str| format!("\n{HEADING}{text}{HEADING:#}\n");
        let item = |text: String| {
            let lines = text.lines().flat_map(|line| wrap(&escape::terminal(line.trim()), width - 4));
            format!("  {}\n", lines.collect::<Vec<_>>().join("\n    "))
        };
        let named = |attempt: &Attempt| item(format!("{}: {} ({})", attempt.place(), attempt.summary, attempt.rule));
        let kept = || self.rewrites.iter().filter(|attempt| attempt.kept);
        let mut text = match self.outcome {
            Outcome::Fixed => heading(&format!("Kept {}", plural(kept().count(), "rewrite"))),
            Outcome::NoneWorked => heading(&format!("Found no rewrite that works, of {} tried", self.rewrites.len())),
            Outcome::NothingToTry => heading("Found no rewrite to try: no finding has a mechanical cure"),
            Outcome::Unverifiable => heading("The script is unverifiable, so no rewrite is offered"),
        };
        text.extend(self.reason.clone().map(item));
        if self.outcome == Outcome::Unverifiable && !self.rewrites.is_empty() {
            text += &heading("Not verified, to try by hand");
            text.extend(self.rewrites.iter().map(named));
        }
        text.extend(kept().map(named));
        let gains: Vec<Gain> = kept().filter_map(|attempt| attempt.gain).collect();
        if let Some((first, last)) = gains.first().zip(gains.last()) {
            text += &format!("\n{}", gain_table(first.before, last.after).terminal(width));
            text += &heading("Checked");
            let runs = gains.iter().map(|gain| gain.runs).min().unwrap_or(0);
            text += &item(format!(
                "Stdout ({}) and the exit status ({}) are the same, compile time falls beyond noise, and run time \
                 does not rise materially, over {runs} runs each with and without.",
                bytes(self.stdout_bytes),
                self.exit_code
            ));
            text += &heading("Not checked");
            text += &item(
                "Stderr, files that the script writes, other inputs, and code that this run does not reach.".into(),
            );
            text.extend(kept().map(|attempt| item(format!("{}: {}.", attempt.place(), attempt.caveat))));
        }
        if !self.remaining.is_empty() && self.outcome != Outcome::Unverifiable {
            text += &heading("Left to do by hand");
            let describe =
                |left: &Remaining| format!("{} ({}, {}): {}.", left.message, left.rule, left.cost_s, left.help);
            text.extend(self.remaining.iter().map(describe).map(item));
        }
        text
    }
}

fn gain_table(before: Times, after: Times) -> Table {
    let columns =
        [("", Column::Text), ("before", Column::Number), ("after", Column::Number), ("change", Column::Number)];
    let rows = [
        ("compiling", before.compile_s, after.compile_s),
        ("running", before.run_s, after.run_s),
        ("whole run", before.wall_s, after.wall_s),
    ];
    Table::new("", &columns).with_rows(rows, usize::MAX, |(name, before, after)| {
        let [old, new] = [before, after].map(|time| duration((time * 1e9) as u64));
        let change = if before > 0.0 { format!("{:+.0}%", 100.0 * (after / before - 1.0)) } else { String::new() };
        [name.to_owned(), old, new, change]
    })
}
