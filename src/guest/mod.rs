//! The guest recorder: the Julia package `JLat`, which records from inside a plain `julia` and needs no worker.

pub mod children;
mod command_line;
pub mod package;
mod start;

pub use start::{Start, literal};
