//! Runs two scripts in turn, and reports which is faster and whether they print the same.

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::difference::{OutputDifference, first_difference};
use super::{Progress, Ratio, Rounds, Runner, Sample, Series, Verdict, interleave};
use crate::session::Request;

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub schema: u32,
    pub a: String,
    pub b: String,
    pub julia_version: String,
    /// How many times each script ran.
    pub runs: usize,
    /// Whether B is faster or slower than A in wall time.
    pub verdict: Verdict,
    pub wall_s: Timing,
    /// Inference through linking.
    #[serde(rename = "compile_s")]
    pub compile_phases_s: Timing,
    /// Parsing, macro expansion and lowering.
    pub front_end_s: Timing,
    pub load_s: Timing,
    pub run_s: Timing,
    pub specializations: Counts,
    pub peak_memory_bytes: Counts,
    pub output: Agreement,
    pub first_difference: Option<OutputDifference>,
}

/// `a` and `b` are geometric means.
#[derive(Debug, Clone, Serialize)]
pub struct Timing {
    pub a: f64,
    pub b: f64,
    /// B's time over A's. `None` when a run spent no time in this phase.
    pub ratio: Option<Ratio>,
    pub a_runs: Vec<f64>,
    pub b_runs: Vec<f64>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Counts {
    pub a: u64,
    pub b: u64,
}

/// Whether the two scripts print the same to stdout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    Same,
    Different,
    /// A script's output changed from one of its runs to the next.
    Unsteady,
    /// Neither printed anything.
    Empty,
}

/// Takes at least two rounds. Fails if either script does.
pub fn compare(
    runner: &Runner,
    names: [String; 2],
    requests: &[Request; 2],
    rounds: Rounds,
    on_progress: impl FnMut(Progress),
) -> Result<Comparison> {
    let wall_ratio = |series: &[Series]| series[1].ratio_to(&series[0], |sample| sample.wall_s);
    let is_settled = |series: &[Series]| wall_ratio(series).is_some_and(Ratio::is_settled);
    let series = interleave(runner, requests, rounds, on_progress, is_settled)?;
    for (name, series) in names.iter().zip(&series) {
        if let Some(failure) = series.latest.failure() {
            bail!(
                "{name} {failure}\nOnly scripts that succeed can be compared; `jlat profile` looks into one that does not."
            );
        }
    }
    let verdict = wall_ratio(&series).context("a comparison takes at least two runs of each script")?.verdict();
    let (a, b) = (&series[0], &series[1]);
    let timing = |measure: fn(&Sample) -> f64| {
        let (a_runs, b_runs) = (a.values(measure), b.values(measure));
        let ratio = Ratio::of(&a_runs, &b_runs).filter(|_| a_runs.iter().chain(&b_runs).all(|&time| time > 0.0));
        Timing { a: a.typical(measure), b: b.typical(measure), ratio, a_runs, b_runs }
    };
    let counts = |measure: fn(&Sample) -> f64| Counts {
        a: a.typical(measure).round() as u64,
        b: b.typical(measure).round() as u64,
    };
    let difference = first_difference(&a.latest.stdout, &b.latest.stdout);
    let output = match difference {
        _ if !(a.steady && b.steady) => Agreement::Unsteady,
        Some(_) => Agreement::Different,
        None if a.latest.stdout.is_empty() => Agreement::Empty,
        None => Agreement::Same,
    };
    let [a_name, b_name] = names;
    Ok(Comparison {
        schema: 1,
        a: a_name,
        b: b_name,
        julia_version: runner.toolchain().julia.version.clone(),
        runs: a.samples.len(),
        verdict,
        wall_s: timing(|sample| sample.wall_s),
        compile_phases_s: timing(|sample| sample.compile_s - sample.front_end_s),
        front_end_s: timing(|sample| sample.front_end_s),
        load_s: timing(|sample| sample.load_s),
        run_s: timing(|sample| sample.run_s),
        specializations: counts(|sample| sample.specializations as f64),
        peak_memory_bytes: counts(|sample| sample.peak_memory_bytes as f64),
        output,
        first_difference: difference.filter(|_| output == Agreement::Different),
    })
}
