//! Markdown tables, printed a row at a time so that a long benchmark shows its progress.

use crate::statistics::{Ratio, typical};

pub fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// `1.04x (1.02 to 1.06)`, without the interval after a single run.
pub fn ratio(base: &[f64], other: &[f64]) -> String {
    let interval = Ratio::of(base, other).map(|ratio| format!(" ({:.2} to {:.2})", ratio.low, ratio.high));
    format!("{:.2}x{}", typical(other) / typical(base), interval.unwrap_or_default())
}

pub fn seconds(times: &[f64]) -> String {
    format!("{:.2} s", typical(times))
}

pub fn mebibytes(sizes: &[f64]) -> String {
    format!("{:.0} MiB", typical(sizes) / f64::from(1 << 20))
}

/// The least and the greatest of some shares, in percent.
pub fn range(shares: &[f64]) -> String {
    let extreme = |pick| shares.iter().copied().reduce(pick).map(|share| format!("{:.1}%", share * 100.0));
    match [f64::min, f64::max].map(extreme) {
        [Some(least), Some(greatest)] if least != greatest => format!("{least} to {greatest}"),
        [only, _] => only.unwrap_or_default(),
    }
}
