//! Views of what a change does: two runs side by side, a run against its budgets, and the experiments.

pub mod bisect;
pub mod check;
pub mod compare;
pub mod diff;
pub mod fix;
pub mod flamegraph;

use super::format::duration;

/// Like `duration`, for a time in seconds.
fn time(seconds: f64) -> String {
    duration((seconds * 1e9).round() as u64)
}

/// `-72%`, `+0.4%` or `0%`.
fn signed_percent(percent: f64) -> String {
    match percent.abs() {
        ..0.05 => "0%".to_owned(),
        ..9.95 => format!("{percent:+.1}%"),
        // Rounding to -100% would say that nothing is left.
        99.5..100.0 if percent < 0.0 => "-99%".to_owned(),
        _ => format!("{percent:+.0}%"),
    }
}
