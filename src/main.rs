//! jlat tells you why your Julia code is slow to compile, and what to change.

#![forbid(unsafe_code)]

mod analysis;
mod cache;
mod capture;
mod check;
mod cli;
mod diff;
mod experiments;
mod model;
mod platform;
mod precompile;
mod rules;
mod serve;
mod session;
mod syntax;
mod toolchain;
mod views;

fn main() -> std::process::ExitCode {
    cli::main()
}
