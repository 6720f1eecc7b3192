//! Decides from runs with and without a rewrite whether to keep it.

use serde::Serialize;

use crate::experiments::statistics::typical;
use crate::experiments::{Ratio, Sample, Verdict};

/// A rewrite that saves less of the compile time is not worth the edit.
pub const LEAST_SAVING: f64 = 0.1;
/// Run time rises materially if it does so by this factor and by this many seconds.
const SLOWER_RUN: (f64, f64) = (1.1, 0.1);
const LEAST_RUNS: usize = 3;
const MOST_RUNS: usize = 8;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Times {
    pub compile_s: f64,
    pub run_s: f64,
    pub wall_s: f64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Gain {
    pub before: Times,
    pub after: Times,
    /// The compile time after the rewrite, divided by that before it.
    pub compile_ratio: Ratio,
    /// The number of runs with the rewrite, and of runs without it.
    pub runs: usize,
}

#[derive(Debug)]
pub enum Decision {
    Keep(Gain),
    Reject(String),
    RunAgain,
}

impl Times {
    pub fn of(samples: &[Sample]) -> Self {
        let of = |measure| typical(&values(samples, measure));
        Self { compile_s: of(|s| s.compile_s), run_s: of(|s| s.run_s), wall_s: of(|s| s.wall_s) }
    }
}

fn values(samples: &[Sample], measure: fn(&Sample) -> f64) -> Vec<f64> {
    samples.iter().map(measure).collect()
}

/// The reason to reject a rewrite after one run: it compiled no fewer instances, and no faster, than any run without.
pub fn without_promise(without: &[Sample], with: &Sample) -> Option<String> {
    let is_worse =
        without.iter().all(|old| with.specializations >= old.specializations && with.compile_s >= old.compile_s);
    is_worse.then(|| format!("compile time goes from {:.2} s to {:.2} s", Times::of(without).compile_s, with.compile_s))
}

pub fn decide(without: &[Sample], with: &[Sample]) -> Decision {
    let (before, after, runs) = (Times::of(without), Times::of(with), without.len().min(with.len()));
    let ratio = |measure| Ratio::of(&values(without, measure), &values(with, measure));
    let (Some(compile), Some(run)) = (ratio(|sample| sample.compile_s), ratio(|sample| sample.run_s)) else {
        return Decision::RunAgain;
    };
    let is_last = runs >= MOST_RUNS;
    let change = |what, before: f64, after: f64| format!("{what} time goes from {before:.2} s to {after:.2} s");
    let compile_change = change("compile", before.compile_s, after.compile_s);
    let runs_slower = after.run_s > before.run_s * SLOWER_RUN.0 && after.run_s > before.run_s + SLOWER_RUN.1;
    let is_faster = compile.verdict() == Verdict::Faster && (compile.is_settled() || is_last);
    if runs < LEAST_RUNS {
        Decision::RunAgain
    } else if compile.value >= 1.0 {
        Decision::Reject(compile_change)
    } else if compile.value > 1.0 - LEAST_SAVING {
        Decision::Reject(format!("{compile_change}, which saves under {:.0}%", 100.0 * LEAST_SAVING))
    } else if runs_slower && (run.verdict() == Verdict::Slower || is_last) {
        Decision::Reject(change("run", before.run_s, after.run_s))
    } else if is_faster && !runs_slower {
        Decision::Keep(Gain { before, after, compile_ratio: compile, runs })
    } else if is_last {
        Decision::Reject(format!("{compile_change}, which is within the noise of {runs} runs"))
    } else {
        Decision::RunAgain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The decision and the runs that it took, when each run gives these compile and run times, give or take `noise`.
    fn outcome(before: (f64, f64), after: (f64, f64), noise: f64) -> (Result<f64, String>, usize) {
        let samples = |(compile_s, run_s): (f64, f64), runs: usize| -> Vec<Sample> {
            let factors = [1.0, 1.0 + noise, 1.0 / (1.0 + noise)].into_iter().cycle().take(runs);
            factors.map(|by| Sample { compile_s: compile_s * by, run_s: run_s * by, ..Sample::default() }).collect()
        };
        let decided = (1..).find_map(|runs| match decide(&samples(before, runs), &samples(after, runs)) {
            Decision::Keep(gain) => Some((Ok((gain.compile_ratio.value * 100.0).round()), runs)),
            Decision::Reject(reason) => Some((Err(reason), runs)),
            Decision::RunAgain => None,
        });
        decided.unwrap()
    }

    #[test]
    fn a_clear_gain_is_kept_after_three_runs_even_if_a_tiny_run_time_doubles() {
        assert_eq!(outcome((4.0, 0.02), (1.0, 0.04), 0.05), (Ok(25.0), 3));
        assert_eq!(outcome((4.0, 60.0), (1.0, 61.0), 0.05), (Ok(25.0), 3));
    }

    #[test]
    fn one_slow_run_ends_a_rewrite_only_if_it_spares_no_instance() {
        let sample = |compile_s, specializations| Sample { compile_s, specializations, ..Sample::default() };
        let ends = |with| without_promise(&[sample(4.0, 100), sample(5.0, 100)], &with).is_some();
        assert_eq!([sample(5.5, 100), sample(5.5, 20), sample(4.5, 100)].map(ends), [true, false, false]);
    }

    #[test]
    fn a_small_gain_a_noisy_gain_and_a_slower_run_are_each_rejected() {
        let reason = |before, after, noise| outcome(before, after, noise).0.unwrap_err();
        assert_eq!(
            reason((4.0, 1.0), (3.7, 1.0), 0.0),
            "compile time goes from 4.00 s to 3.70 s, which saves under 10%"
        );
        assert_eq!(reason((4.0, 1.0), (5.0, 1.0), 0.0), "compile time goes from 4.00 s to 5.00 s");
        assert!(reason((4.0, 1.0), (3.2, 1.0), 0.5).ends_with("within the noise of 8 runs"));
        assert_eq!(reason((4.0, 1.0), (1.0, 1.5), 0.05), "run time goes from 1.00 s to 1.50 s");
    }
}
