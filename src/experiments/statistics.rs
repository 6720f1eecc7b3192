//! Tells a difference between two sets of times from noise.
//!
//! Noise in a time grows with the time, so the comparison is Welch's t interval on logarithms.
//! The benchmarks compile this file too, so it imports nothing from the rest of jlat.

use serde::Serialize;

/// A smaller change is `same`, however steady the runs are.
pub const SMALLEST_CHANGE: f64 = 0.03;
/// A few runs can agree by luck, so their spread is taken to be at least this.
const LEAST_NOISE: f64 = 0.005;
/// Testing after every round raises the odds of a false verdict, so stopping early takes an interval this much wider.
const EARLY_STOP_WIDENING: f64 = 2.0;
/// Stands in for zero, which has no logarithm.
const LEAST_VALUE: f64 = 1e-6;

/// How the second set of times compares with the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    Same,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Slower => "slower",
            Self::Same => "same",
        }
    }
}

/// The second's typical value over the first's, with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Ratio {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Ratio {
    /// `None` unless each has two values, without which nothing is known of the noise.
    pub fn of(first: &[f64], second: &[f64]) -> Option<Self> {
        let (first, second) = (Logarithms::of(first)?, Logarithms::of(second)?);
        let variance = first.variance_of_mean + second.variance_of_mean;
        let freedom = variance.powi(2) / (first.freedom_term() + second.freedom_term());
        let (centre, margin) = (second.mean - first.mean, t_quantile(freedom) * variance.sqrt());
        Some(Self { value: centre.exp(), low: (centre - margin).exp(), high: (centre + margin).exp() })
    }

    /// `Same` unless the whole interval lies beyond [`SMALLEST_CHANGE`].
    pub fn verdict(self) -> Verdict {
        if self.high < 1.0 / (1.0 + SMALLEST_CHANGE) {
            Verdict::Faster
        } else if self.low > 1.0 + SMALLEST_CHANGE {
            Verdict::Slower
        } else {
            Verdict::Same
        }
    }

    /// Whether more runs would hardly change the verdict.
    pub fn is_settled(self) -> bool {
        let margin = (self.high / self.value).powf(EARLY_STOP_WIDENING);
        let widened = Self { value: self.value, low: self.value / margin, high: self.value * margin };
        let no_room = self.low >= 1.0 / (1.0 + 2.0 * SMALLEST_CHANGE) && self.high <= 1.0 + 2.0 * SMALLEST_CHANGE;
        widened.verdict() != Verdict::Same || no_room && self.verdict() == Verdict::Same
    }
}

/// The geometric mean, so that two of them divide to give a [`Ratio`]'s value. Zero if there are no values.
pub fn typical(values: &[f64]) -> f64 {
    if values.iter().all(|&value| value <= 0.0) { 0.0 } else { mean_logarithm(values).exp() }
}

fn mean_logarithm(values: &[f64]) -> f64 {
    values.iter().map(|value| value.max(LEAST_VALUE).ln()).sum::<f64>() / values.len() as f64
}

struct Logarithms {
    count: f64,
    mean: f64,
    variance_of_mean: f64,
}

impl Logarithms {
    fn of(values: &[f64]) -> Option<Self> {
        let (count, mean) = (values.len() as f64, mean_logarithm(values));
        let squares: f64 = values.iter().map(|value| (value.max(LEAST_VALUE).ln() - mean).powi(2)).sum();
        let variance = (squares / (count - 1.0)).max(LEAST_NOISE.powi(2));
        (values.len() >= 2).then_some(Self { count, mean, variance_of_mean: variance / count })
    }

    /// Its part of the Welch-Satterthwaite equation.
    fn freedom_term(&self) -> f64 {
        self.variance_of_mean.powi(2) / (self.count - 1.0)
    }
}

/// The 97.5% point of Student's t, which is nearly linear in `1 / freedom` between these.
fn t_quantile(freedom: f64) -> f64 {
    const POINTS: [(f64, f64); 8] = [
        (1.0, 12.706),
        (2.0, 4.303),
        (3.0, 3.182),
        (4.0, 2.776),
        (6.0, 2.447),
        (10.0, 2.228),
        (20.0, 2.086),
        (f64::INFINITY, 1.960),
    ];
    let above = POINTS.partition_point(|&(point, _)| point <= freedom).clamp(1, POINTS.len() - 1);
    let ((few, wide), (many, narrow)) = (POINTS[above - 1], POINTS[above]);
    narrow + (wide - narrow) * (freedom.recip() - many.recip()) / (few.recip() - many.recip())
}
