//! jlat tells you why your Julia code is slow to compile, and what to change.
//!
//! The `jlat` command records profiles. This library reads them, and needs no Julia.
//!
//! ```
//! use jlat::{Format, Profile};
//!
//! let profile = Profile::open("tests/fixtures/format-1.jlat")?;
//! let diagnosis = profile.diagnose()?;
//! println!("{}", diagnosis.render(Format::Text)?);
//!
//! let report: serde_json::Value = serde_json::from_str(&diagnosis.render(Format::Json)?)?;
//! assert_eq!(report["julia"]["version"], "1.12.5");
//! # Ok::<(), jlat::Error>(())
//! ```

// The worker is built without this feature, and shares only `capture` with the library.
#![cfg(feature = "cli")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
mod api;
mod cache;
mod capture;
mod check;
mod cli;
mod diff;
mod experiments;
mod guest;
mod model;
mod platform;
mod precompile;
mod rewrite;
mod rules;
mod serve;
mod session;
mod syntax;
mod toolchain;
mod views;

pub use api::{Diagnosis, Error, Format, Profile};
/// The whole `jlat` command. It is public only for `main.rs`, and may change in any release.
#[doc(hidden)]
pub use cli::main as run_command_line;
