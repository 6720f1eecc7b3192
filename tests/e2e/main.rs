//! End-to-end tests: the real `jlat` on the real Julia. Set JLAT_JULIA to choose which.

// They use signals, terminals and the exact probes. `tests/any_platform.rs` is what runs on other systems.
#![cfg(target_os = "linux")]

#[path = "../../src/capture"]
#[allow(dead_code, reason = "tests only read captures")]
mod capture {
    pub mod reader;
    pub mod record;
    pub mod writer;
}
mod browser;
mod support;

mod bisecting;
mod caching;
mod calibrating;
mod changes;
mod diagnosing;
mod faults;
mod fixing;
mod guest;
mod packages;
mod page;
mod precompiling;
mod processes;
mod recording;
mod reports;
mod running;
mod serving;
mod sessions;
mod setup;
mod signals;
mod soundness;
mod status;
mod viewing;
