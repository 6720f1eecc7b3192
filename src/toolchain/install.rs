//! `--install-julia`: a private copy of Julia in the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::Julia;
use super::cache::{self, Lock};

pub const VERSION: &str = "1.12";
/// The file that holds the path of the executable. The path is written last, so an interrupted install has none.
const RECEIPT: &str = "installed";

fn folder() -> Result<PathBuf> {
    Ok(cache::cache_dir()?.join(format!("julia-{VERSION}")))
}

/// The executable of a finished install.
pub fn installed() -> Result<Option<PathBuf>> {
    Ok(fs::read_to_string(folder()?.join(RECEIPT)).ok().map(PathBuf::from).filter(|path| path.is_file()))
}

pub fn install() -> Result<PathBuf> {
    let folder = folder()?;
    let lock = Lock::acquire(&folder)?;
    if let Some(executable) = installed()? {
        return Ok(executable);
    }
    cache::announce("Installing", format_args!("Julia {VERSION} into {}", folder.display()));
    let receipt = folder.join(RECEIPT);
    cache::write_atomically(&receipt, b"")?;
    let prefix = folder.join("prefix");
    let conda = ["micromamba", "mamba", "conda"].into_iter().find_map(|tool| which::which(tool).ok());
    let julia = match conda.map(|tool| from_conda_forge(&lock, &tool, &prefix)) {
        Some(Ok(julia)) => Ok(julia),
        // conda-forge has no Julia for some platforms, such as Arm and Windows.
        Some(Err(problem)) => {
            cache::announce("Trying", format_args!("juliaup, since conda-forge gave no Julia: {problem:#}"));
            with_juliaup(&lock, &prefix)
        }
        None => with_juliaup(&lock, &prefix),
    };
    let executable = julia
        .with_context(|| {
            format!("cannot install Julia {VERSION} (try again, or install it yourself and pass `--julia`)")
        })?
        .executable();
    cache::write_atomically(&receipt, executable.as_os_str().as_encoded_bytes())?;
    Ok(executable)
}

fn from_conda_forge(lock: &Lock, tool: &Path, prefix: &Path) -> Result<Julia> {
    cache::clear(prefix)?;
    lock.run(
        Command::new(tool)
            .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .arg(format!("julia={VERSION}")),
    )?;
    Julia::ask(&mut Command::new(prefix.join("bin/julia")))
}

/// juliaup is given a depot of its own, so the user's channels and default stay as they are.
fn with_juliaup(lock: &Lock, prefix: &Path) -> Result<Julia> {
    cache::clear(prefix)?;
    let juliaup = which::which("juliaup").or_else(|_| {
        let built = lock.run(Command::new("cargo").args(["install", "--locked", "juliaup", "--root"]).arg(prefix));
        built.map(|()| prefix.join("bin/juliaup")).context("there is no `juliaup` on PATH, and it cannot be built")
    })?;
    // The `julia` beside juliaup is used, since the first one on PATH may not be juliaup's.
    let tool = |name: &str| {
        let mut command = Command::new(juliaup.with_file_name(name));
        command.env("JULIAUP_DEPOT_PATH", prefix);
        command
    };
    lock.run(tool("juliaup").args(["add", VERSION]))?;
    Julia::ask(tool("julia").arg(format!("+{VERSION}")))
}
