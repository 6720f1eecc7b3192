//! What users read: a profile and its findings as text, data and pictures.
//!
//! Names, paths and source come from the user's program, so every view passes them through `escape`.

pub mod annotations;
pub mod cache;
pub mod changes;
pub mod escape;
pub mod explain;
pub mod flamegraph;
pub mod format;
pub mod html;
pub mod invalidations;
mod lookalikes;
pub mod notebook;
pub mod page;
pub mod perfetto;
pub mod precompile;
pub mod report;
pub mod sarif;
pub mod signatures;
pub mod specializations;
pub mod status;
pub mod summary;
pub mod table;
pub mod trace_compile;
pub mod why;

#[cfg(test)]
mod fixture_tests;
#[cfg(test)]
mod properties;
