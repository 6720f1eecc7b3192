//! Finds the user's Julia, and a worker that can embed it.

mod cache;
mod install;
mod julia;
mod launcher;
mod verdict;
mod worker;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use cache::{Lock, announce, cache_dir, file_identity, hash, write_atomically};
pub use julia::Julia;
use launcher::Launcher;
pub use verdict::Verdict;

use crate::capture::record::Tier;

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub julia: Julia,
    /// The worker, or else what is missing for one and how to get it.
    pub worker: Result<PathBuf, String>,
    /// The tier of a run that asks for none. It is `Guest` until calibration's [`Verdict`] allows a better one.
    pub tier: Tier,
}

impl Toolchain {
    /// The first use of a Julia version builds its worker. A build that failed is tried again only with `afresh`.
    pub fn for_julia(julia: Julia, afresh: bool) -> Self {
        let worker = worker::provide(&julia, afresh).map_err(|error| format!("{error:#}"));
        tracing::info!("Julia {} in {}, through {worker:?}", julia.version, julia.bindir.display());
        Self { julia, worker, tier: Tier::Guest }
    }

    pub fn without_worker(julia: Julia) -> Self {
        Self { julia, worker: Err("`--probes guest` leaves it out".into()), tier: Tier::Guest }
    }
}

/// `choice` is a path, a command or a juliaup `+CHANNEL`. A Julia that was met before is found without starting it.
pub fn find_julia(choice: Option<&Path>, project: Option<&OsStr>, may_install: bool) -> Result<Julia> {
    match choice {
        Some(choice) => Launcher::named(choice)?.locate(project)?.supported(),
        None => default_julia(project, may_install),
    }
}

/// The Julia on `PATH` if it is usable, and otherwise jlat's own copy.
fn default_julia(project: Option<&OsStr>, may_install: bool) -> Result<Julia> {
    let problem = match Launcher::on_path().map(|launcher| launcher.locate(project)?.supported()) {
        Some(Ok(julia)) => return Ok(julia),
        Some(Err(problem)) => Some(problem),
        None => None,
    };
    let executable = match (install::installed()?, problem) {
        (Some(executable), Some(problem)) => {
            cache::announce("Passing over", format_args!("the Julia on PATH for jlat's own copy: {problem}"));
            executable
        }
        (Some(executable), None) => executable,
        (None, _) if may_install => install::install()?,
        (None, Some(problem)) => return Err(problem),
        (None, None) => bail!(
            "there is no `julia` on PATH\n\
             Run `jlat doctor --install-julia` to put Julia {} in jlat's cache, or name yours with `--julia PATH`.",
            install::VERSION
        ),
    };
    Launcher::named(&executable)?.locate(project)?.supported()
}

pub fn project_flag(project: &OsStr) -> OsString {
    OsString::from_iter(["--project=".as_ref(), project])
}
