//! Flags that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueHint;

use super::output::printable;
use crate::capture::record::{Probe, Tier};
use crate::experiments::calibration;
use crate::session::{Program, Request};
use crate::toolchain::{self, Julia, Toolchain};

// Every command that runs Julia flattens these in. This is no doc comment, since clap would take one as help text.
#[derive(Debug, Clone, clap::Args)]
pub struct JuliaFlags {
    /// The Julia to use: an executable, or a juliaup channel such as +1.10 [default: JLAT_JULIA, then PATH]
    #[arg(long, value_name = "PATH|+CHANNEL", value_hint = ValueHint::ExecutablePath, help_heading = "Julia")]
    pub julia: Option<PathBuf>,
    /// Activate a Julia environment; without DIR, the nearest one above the working folder
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true, default_missing_value = "@.", help_heading = "Julia")]
    pub project: Option<OsString>,
    /// Pass an option to Julia, such as --julia-arg=-O1; repeat for more
    #[arg(long = "julia-arg", value_name = "ARG", allow_hyphen_values = true, help_heading = "Julia")]
    pub julia_args: Vec<OsString>,
    /// If no supported Julia is found, install 1.12 into jlat's cache
    #[arg(long, help_heading = "Julia")]
    pub install_julia: bool,
    /// Leave out a probe, by its name in `jlat doctor`; repeat for more
    #[arg(long, value_name = "PROBE", value_parser = probe, value_delimiter = ',', help_heading = "Julia")]
    pub without: Vec<Probe>,
}

impl JuliaFlags {
    /// May install Julia, build a worker and calibrate it, so check the user's input first.
    pub fn toolchain(&self) -> Result<Toolchain> {
        calibrated(self.julia()?)
    }

    /// Like `toolchain`, for a run that names its tier with `--probes`, and so needs no calibration.
    pub fn toolchain_for(&self, tier: Tier) -> Result<Toolchain> {
        let julia = self.julia()?;
        Ok(if tier == Tier::Guest { Toolchain::without_worker(julia) } else { Toolchain::for_julia(julia, true) })
    }

    /// Julia alone, with no worker.
    pub fn julia(&self) -> Result<Julia> {
        let from_environment = std::env::var_os("JLAT_JULIA").filter(|choice| !choice.is_empty()).map(PathBuf::from);
        let choice = self.julia.as_deref().or(from_environment.as_deref());
        toolchain::find_julia(choice, self.project.as_deref(), self.install_julia)
    }

    pub fn request(&self, program: Program) -> Request {
        Request {
            project: self.project.clone(),
            julia_args: self.julia_args.clone(),
            without: self.without.clone(),
            ..Request::new(program)
        }
    }
}

/// The best recorder that fits this Julia. May build a worker and calibrate it.
pub fn calibrated(julia: Julia) -> Result<Toolchain> {
    let toolchain = Toolchain::for_julia(julia, false);
    if let Err(missing) = &toolchain.worker {
        toolchain::announce(
            "Using",
            format_args!("the guest recorder, which sees fewer phases: {}", printable(missing)),
        );
        return Ok(toolchain);
    }
    Ok(Toolchain { tier: calibration::verdict(&toolchain, false)?.tier, ..toolchain })
}

/// `--format` for commands that have these two.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TextOrJson {
    #[default]
    Text,
    Json,
}

/// A `value_parser` for a probe's name. Its error lists the valid names.
fn probe(name: &str) -> Result<Probe, String> {
    serde_json::from_value(name.into()).map_err(|error| error.to_string().replacen("variant", "probe", 1))
}

/// A `value_parser` for time limits.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds, such as 30 or 0.5")
}

/// A `value_parser` for `--top`.
pub fn rows(text: &str) -> Result<usize, &'static str> {
    let number = if text == "all" { Some(usize::MAX) } else { text.parse().ok() };
    number.filter(|&rows| rows > 0).ok_or("expected a positive number of rows, or `all`")
}
