//! `--install-julia`: a private copy of Julia in the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::Julia;
use super::cache::{self, Lock};

pub const VERSION: &str = "1.12";
/// Holds the path of the executable. It is written last, so an interrupted install has none.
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
    cache::clear(&prefix)?;
    let julia = match ["micromamba", "mamba", "conda"].into_iter().find_map(|tool| which::which(tool).ok()) {
        Some(tool) => from_conda_forge(&lock, &tool, &prefix),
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
    lock.run(
        Command::new(tool)
            .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .arg(format!("julia={VERSION}")),
    )?;
    Julia::ask(&mut Command::new(prefix.join("bin/julia")))
}

/// This juliaup has a depot of its own, so the user's channels and default stay as they are.
fn with_juliaup(lock: &Lock, prefix: &Path) -> Result<Julia> {
    lock.run(Command::new("cargo").args(["install", "--locked", "juliaup", "--root"]).arg(prefix))?;
    let tool = |name: &str| {
        let mut command = Command::new(prefix.join("bin").join(name));
        command.env("JULIAUP_DEPOT_PATH", prefix);
        command
    };
    lock.run(tool("juliaup").args(["add", VERSION]))?;
    Julia::ask(tool("julia").arg(format!("+{VERSION}")))
}
