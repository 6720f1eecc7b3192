//! Linux and macOS.

#[cfg(target_os = "linux")]
mod adoption;
#[cfg(any(test, not(target_os = "linux")))]
mod census;
pub mod files;
pub mod process;
pub mod signals;
pub mod terminal;
mod witness;

pub use crate::capture::launch::monotonic_now;

/// Whether `jlat-worker` can be built here.
pub const HAS_WORKER: bool = true;
