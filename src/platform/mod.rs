//! All that differs between operating systems. `unix/` and `windows/` offer the same items, under the same paths.

pub mod signals;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use system::{HAS_WORKER, files, monotonic_now, process, terminal};

/// What became of a watched process.
pub enum Change {
    Exited,
    /// It was stopped by Ctrl-Z, or its like.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no job control"))]
    Suspended,
}

/// The exit status as a shell reports it: 128 + n after signal n.
pub fn shell_status(exit: std::process::ExitStatus) -> i32 {
    process::ending_signal(exit).map(|signal| 128 + signal).or(exit.code()).unwrap_or(1)
}
