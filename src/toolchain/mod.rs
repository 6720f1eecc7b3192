//! Finds the user's Julia, and a worker that can embed it.

mod cache;
mod install;
mod julia;
mod launcher;
mod worker;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use cache::{announce, cache_dir};
pub use julia::Julia;
use launcher::Launcher;

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub julia: Julia,
    pub worker: PathBuf,
}

impl Toolchain {
    /// `choice` is a path, a command or a juliaup `+CHANNEL`. The first use of a Julia version builds its worker.
    pub fn prepare(choice: Option<&Path>, project: Option<&OsStr>, may_install: bool) -> Result<Self> {
        let julia = match choice {
            Some(choice) => Launcher::named(choice)?.locate(project)?.supported()?,
            None => default_julia(project, may_install)?,
        };
        let worker = worker::provide(&julia)?;
        tracing::info!("Julia {} in {}, through {}", julia.version, julia.bindir.display(), worker.display());
        Ok(Self { julia, worker })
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
