//! jlat tells you why your Julia code is slow to compile, and what to change.

#![forbid(unsafe_code)]

mod analysis;
mod capture;
mod cli;
mod experiments;
mod model;
mod rules;
mod session;
mod syntax;
mod toolchain;
mod views;

fn main() -> std::process::ExitCode {
    cli::main()
}
