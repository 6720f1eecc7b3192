//! How `jlat` starts a worker: `jlat-worker LAUNCH_JSON JULIA_ARGS...`.
//!
//! The settings travel as an argument because the environment belongs to the script.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::record::{Nanos, Probe, Tier};

/// The variable through which the worker finds libjulia. The worker puts the user's value back before Julia starts.
pub const LIBRARY_PATH_VARIABLE: &str =
    if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

/// The exit status that says jlat itself failed.
pub const JLAT_FAILED: u8 = 125;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    /// A capture that already has its header and `Run` record. The worker appends to it.
    pub capture: OsString,
    /// `Sys.BINDIR` of the Julia to embed.
    pub bindir: OsString,
    /// The user's own value of [`LIBRARY_PATH_VARIABLE`].
    pub library_path: Option<OsString>,
    /// [`monotonic_now`] just before the worker was started: time zero of every record.
    pub origin: Nanos,
    /// The worker kills itself once this process is no longer its parent.
    pub parent_pid: u32,
    /// The tier of probes to use. `None` means `exact`.
    pub tier: Option<Tier>,
    /// The probes to leave out.
    pub without: Vec<Probe>,
    pub llvm_passes: bool,
    pub sample: bool,
    pub all_instances: bool,
    pub outputs: bool,
    pub inputs: bool,
    /// Source files by the name that Julia gives them, each with the file whose text Julia parses in its place.
    pub overlay: Vec<(String, OsString)>,
    /// The program to start in place of this Julia's own executable, so that its children are recorded.
    pub stand_in: Option<OsString>,
    /// Internal: breaks a probe, so that tests can see what jlat does about it.
    pub sabotage: Option<(Probe, Sabotage)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sabotage {
    /// The probe reports that it is running but begins no span, so its time lands in the surrounding phase.
    WrongTimes,
    /// The probe reads unmapped memory when it first records something.
    Crash,
    /// The probe panics when it first records something.
    Panic,
}

/// A clock that both processes can read.
#[cfg(unix)]
pub fn monotonic_now() -> Nanos {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as Nanos * 1_000_000_000 + now.tv_nsec as Nanos
}
