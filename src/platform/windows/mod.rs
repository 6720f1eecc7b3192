//! Windows.

pub mod files;
pub mod process;
pub mod signals;
pub mod terminal;

use std::sync::LazyLock;
use std::time::Instant;

/// Whether `jlat-worker` can be built here.
pub const HAS_WORKER: bool = false;

/// In nanoseconds. Unlike on Unix, a reading means nothing to another process.
pub fn monotonic_now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}
