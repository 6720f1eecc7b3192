//! Runs scripts in turn, round after round, so that a change in the machine's load falls on all alike.

use anyhow::Result;

use super::statistics::{Ratio, typical};
use super::{Runner, Trial};
use crate::analysis::Analysis;
use crate::model::{Nanos, Phase, seconds};
use crate::session::Request;

/// What one trial measured.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sample {
    pub wall_s: f64,
    /// Parsing, macro expansion, lowering and the compile phases.
    pub compile_s: f64,
    /// The part of `compile_s` that comes before inference.
    pub front_end_s: f64,
    /// Loading, precompiling and initialising packages.
    pub load_s: f64,
    pub run_s: f64,
    pub specializations: usize,
    pub peak_memory_bytes: u64,
}

impl Sample {
    pub fn of(analysis: &Analysis) -> Self {
        let time = |wanted: fn(Phase) -> bool| {
            seconds(analysis.phases().filter(|&(phase, _)| wanted(phase)).map(|(_, time)| time).sum())
        };
        Self {
            wall_s: seconds(analysis.profile.wall),
            compile_s: time(|phase| phase.is_compile() || phase.is_front_end()),
            front_end_s: time(Phase::is_front_end),
            load_s: time(Phase::is_loading),
            run_s: time(|phase| phase == Phase::Run),
            specializations: analysis.specialization_count(),
            peak_memory_bytes: analysis.profile.counters.peak_memory_bytes,
        }
    }
}

/// The trials of one script.
pub struct Series {
    pub samples: Vec<Sample>,
    pub latest: Trial,
    /// Whether every trial had the same stdout and exit status.
    pub steady: bool,
}

impl Series {
    pub fn new(trial: Trial) -> Self {
        Self { samples: vec![Sample::of(&Analysis::new(&trial.profile))], latest: trial, steady: true }
    }

    pub fn add(&mut self, trial: Trial) {
        self.samples.push(Sample::of(&Analysis::new(&trial.profile)));
        self.steady &= (&trial.stdout, trial.outcome.exit_code) == (&self.latest.stdout, self.latest.outcome.exit_code);
        self.latest = trial;
    }

    pub fn values(&self, measure: impl Fn(&Sample) -> f64) -> Vec<f64> {
        self.samples.iter().map(measure).collect()
    }

    pub fn typical(&self, measure: impl Fn(&Sample) -> f64) -> f64 {
        typical(&self.values(measure))
    }

    /// This series' typical value divided by that of `baseline`. `None` until both have two samples.
    pub fn ratio_to(&self, baseline: &Self, measure: impl Fn(&Sample) -> f64) -> Option<Ratio> {
        Ratio::of(&baseline.values(&measure), &self.values(&measure))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rounds {
    pub least: usize,
    pub most: usize,
}

impl Default for Rounds {
    fn default() -> Self {
        Self { least: 3, most: 10 }
    }
}

/// The trial that is under way.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    /// The number of the round, from 1.
    pub round: usize,
    /// The index of its request.
    pub script: usize,
    /// How long the trial has run. It is zero in the call that announces the trial.
    pub elapsed: Nanos,
}

/// Returns a series for each request, all of one length.
///
/// It stops when `enough` says so after the least number of rounds, and after any round in which a trial failed:
/// look at each `latest.failure()`.
pub fn interleave(
    runner: &Runner,
    requests: &[Request],
    rounds: Rounds,
    mut on_progress: impl FnMut(Progress),
    mut enough: impl FnMut(&[Series]) -> bool,
) -> Result<Vec<Series>> {
    let mut all: Vec<Series> = Vec::new();
    for round in 1..=rounds.most {
        // Every other round goes backwards, which cancels a steady drift.
        for turn in 0..requests.len() {
            let script = if round % 2 == 1 { turn } else { requests.len() - 1 - turn };
            let mut run = || {
                on_progress(Progress { round, script, elapsed: 0 });
                runner.run(&requests[script], |elapsed| on_progress(Progress { round, script, elapsed }))
            };
            let trial = run()?;
            match all.get_mut(script) {
                Some(series) => series.add(trial),
                None if trial.was_warm_up() && trial.failure().is_none() => all.push(Series::new(run()?)),
                None => all.push(Series::new(trial)),
            }
        }
        if all.iter().any(|series| series.latest.failure().is_some()) || round >= rounds.least && enough(&all) {
            break;
        }
    }
    Ok(all)
}
