//! Questions that take more runs to answer. Each trial is a fresh Julia process.

pub mod bisect;
pub mod calibration;
pub mod children;
pub mod compare;
pub mod copies;
mod difference;
pub mod fix;
pub mod outputs;
mod overlay;
pub mod proof;
pub mod rerun;
mod series;
pub mod statistics;
#[cfg(test)]
mod statistics_tests;
mod trial;
pub mod users_files;

pub use series::{Progress, Rounds, Sample, Series, interleave};
pub use statistics::{Ratio, Verdict};
pub use trial::{Interrupted, Runner, Trial};
