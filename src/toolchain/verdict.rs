//! What calibration found, kept for as long as Julia's libraries and the worker stay the same files.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Lock, Toolchain, cache, write_atomically};
use crate::capture::record::Tier;

/// The runtime, its code generator, LLVM and the system image, which are what the probes change.
const LIBRARIES: [&str; 3] = ["libjulia", "libLLVM", "sys."];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    /// The best tier that can be trusted.
    pub tier: Tier,
    /// Why `tier` is not `exact`.
    pub failure: Option<String>,
    /// Whether the verdict is worth keeping. If not, the machine may be to blame, and the next run calibrates again.
    pub conclusive: bool,
    pub elapsed_s: f64,
}

impl Toolchain {
    /// Returns the cached verdict, or calls `calibrate` if there is none or `afresh` is set. When several processes
    /// need a verdict at once, one calibrates and the others wait for it.
    pub fn verdict(&self, afresh: bool, calibrate: impl FnOnce() -> Result<Verdict>) -> Result<Verdict> {
        let folder = cache::cache_dir()?.join(format!("calibration/{}-{:016x}", self.julia.version, self.identity()));
        let file = folder.join("verdict.json");
        let kept = || serde_json::from_slice(&fs::read(&file).ok().filter(|_| !afresh)?).ok();
        if let Some(verdict) = kept() {
            return Ok(verdict);
        }
        // A cache that cannot be locked cannot be written either, which is reported below.
        let _lock = Lock::acquire(&folder).ok();
        if let Some(verdict) = kept() {
            return Ok(verdict);
        }
        let verdict = calibrate()?;
        if verdict.conclusive
            && let Err(error) = write_atomically(&file, &serde_json::to_vec(&verdict)?)
        {
            let advice = "set JLAT_CACHE_DIR, or every run calibrates again";
            cache::announce("Not keeping", format_args!("the verdict in {}: {error}; {advice}", folder.display()));
        }
        Ok(verdict)
    }

    fn identity(&self) -> u64 {
        let folders = [self.julia.library_dir(), self.julia.library_dir().join("julia")];
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let is_library = |name: &[u8]| LIBRARIES.iter().any(|start| name.starts_with(start.as_bytes()));
        let libraries = entries.filter(|entry| is_library(entry.file_name().as_encoded_bytes()));
        let mut files: Vec<PathBuf> = libraries.map(|entry| entry.path()).collect();
        files.sort();
        cache::hash(files.iter().chain(&self.worker).map(|file| cache::file_identity(file)).collect::<Vec<_>>())
    }
}
