//! Which of two scripts is faster, and whether they print the same.

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{Progress, Ratio, Rounds, Runner, Sample, Series, Verdict, interleave};
use crate::session::Request;

/// Enough of a line to see how it differs.
const EXCERPT_CHARS: usize = 70;
const EXCERPT_LEAD_BYTES: usize = 30;

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub schema: u32,
    pub a: String,
    pub b: String,
    pub julia_version: String,
    /// How often each ran.
    pub runs: usize,
    /// Said of B's wall time.
    pub verdict: Verdict,
    pub wall_s: Timing,
    /// Inference through linking.
    pub compile_s: Timing,
    /// Parsing, macro expansion and lowering.
    pub front_end_s: Timing,
    pub load_s: Timing,
    pub run_s: Timing,
    pub specializations: Counts,
    pub peak_memory_bytes: Counts,
    pub output: Agreement,
    pub first_difference: Option<Difference>,
}

/// `a` and `b` are geometric means.
#[derive(Debug, Clone, Serialize)]
pub struct Timing {
    pub a: f64,
    pub b: f64,
    /// `None` when a run spent no time on it.
    pub ratio: Option<Ratio>,
    pub a_runs: Vec<f64>,
    pub b_runs: Vec<f64>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Counts {
    pub a: u64,
    pub b: u64,
}

/// Of stdout.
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

/// A side is `None` when its output had ended.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Difference {
    pub line: usize,
    pub a: Option<String>,
    pub b: Option<String>,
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
        compile_s: timing(|sample| sample.compile_s - sample.front_end_s),
        front_end_s: timing(|sample| sample.front_end_s),
        load_s: timing(|sample| sample.load_s),
        run_s: timing(|sample| sample.run_s),
        specializations: counts(|sample| sample.specializations as f64),
        peak_memory_bytes: counts(|sample| sample.peak_memory_bytes as f64),
        output,
        first_difference: difference.filter(|_| output == Agreement::Different),
    })
}

fn first_difference(a: &[u8], b: &[u8]) -> Option<Difference> {
    let shared = &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()];
    let line_start = shared.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let start = line_start.max(shared.len().saturating_sub(EXCERPT_LEAD_BYTES));
    let excerpt = |output: &[u8]| {
        let line = String::from_utf8_lossy(output[start..].split_inclusive(|&byte| byte == b'\n').next()?);
        // The excerpt may start within a character.
        let line = if start > line_start { format!("…{}", line.trim_start_matches('\u{fffd}')) } else { line.into() };
        Some(line.chars().take(EXCERPT_CHARS).collect())
    };
    let line = shared.iter().filter(|&&byte| byte == b'\n').count() + 1;
    (a != b).then(|| Difference { line, a: excerpt(a), b: excerpt(b) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_difference_is_quoted_from_where_it_can_be_seen() {
        let found = |a: &str, b: &str| first_difference(a.as_bytes(), b.as_bytes());
        let at = |line, a: Option<&str>, b: Option<&str>| {
            Some(Difference { line, a: a.map(Into::into), b: b.map(Into::into) })
        };
        assert_eq!(found("1\n2\n", "1\n2\n"), None);
        assert_eq!(found("1\nx=2\n3\n", "1\nx=5\n3\n"), at(2, Some("x=2\n"), Some("x=5\n")));
        assert_eq!(found("1\n", "1\n2\n"), at(2, None, Some("2\n")));
        assert_eq!(found("1", "1\n"), at(1, Some("1"), Some("1\n")));
        let (long, kept) = ("é".repeat(500), "é".repeat(14));
        let expected = at(1, Some(&format!("…{kept}.a")), Some(&format!("…{kept}.b")));
        assert_eq!(found(&format!("{long}.a"), &format!("{long}.b")), expected);
    }
}
