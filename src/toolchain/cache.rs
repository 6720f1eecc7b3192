//! jlat's cache folder, with the locks, atomic writes and progress lines for the slow jobs that fill it.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::platform::files;

pub fn cache_dir() -> Result<PathBuf> {
    match std::env::var_os("JLAT_CACHE_DIR").filter(|dir| !dir.is_empty()) {
        Some(dir) => Ok(std::path::absolute(dir)?),
        None => directories::ProjectDirs::from("", "", "jlat")
            .map(|dirs| dirs.cache_dir().to_owned())
            .context("there is no home folder to keep a cache in; set JLAT_CACHE_DIR"),
    }
}

/// The sole right to change one folder of the cache.
pub struct Lock(File);

impl Lock {
    pub fn acquire(folder: &Path) -> Result<Self> {
        let open = |path| File::options().read(true).append(true).create(true).open(path);
        let file = fs::create_dir_all(folder).and_then(|()| open(folder.join("lock"))).with_context(|| {
            format!("cannot write to {} (set JLAT_CACHE_DIR to keep the cache elsewhere)", folder.display())
        })?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                announce("Waiting", format_args!("for another jlat to finish with {}", folder.display()));
                file.lock()?;
            }
            result => result?,
        }
        Ok(Self(file))
    }

    /// Runs a tool to its end with its progress on stderr, because stdout belongs to the script.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        self.output(command.stdout(io::stderr())).map(drop)
    }

    /// Runs a tool and returns its stdout. The lock file is the tool's empty stdin, so the lock lasts until the tool
    /// ends, even if jlat is killed.
    pub fn output(&self, command: &mut Command) -> Result<Vec<u8>> {
        tracing::debug!("running {command:?}");
        let tool = command.get_program().display().to_string();
        let output = command.stdin(self.0.try_clone()?).stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot run `{tool}`"))?;
        ensure!(output.status.success(), "`{tool}` failed ({})", output.status);
        Ok(output.stdout)
    }
}

/// A line of progress, in the style of the cargo output that follows it.
pub fn announce(verb: &str, rest: impl Display) {
    let style = anstyle::AnsiColor::Green.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{verb:>12}{style:#} {rest}");
}

/// Replaces a file so that other processes see the old contents or the new, never a part.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// Removes what an earlier job left in `folder`.
pub fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

/// A value that changes when the file is rewritten or replaced.
pub fn file_identity(path: &Path) -> Option<impl Hash + use<>> {
    fs::metadata(path).ok().map(|file| files::identity(&file))
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
