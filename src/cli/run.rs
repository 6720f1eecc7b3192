use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueHint;

use super::flags::JuliaFlags;
use super::output;
use crate::cache::{self, Subject};
use crate::platform::process;
use crate::session::{Program, Request};

const EXAMPLES: &str = "\
Examples:
  jlat run fit.jl trial3.csv --verbose             All that follows the script is its own
  jlat run --project --julia-arg=-t4 fit.jl

jlat hands over to Julia, so the streams, signals and exit status are the script's. A cache that is missing, damaged or \
out of date costs one line on stderr. The status is 125 if Julia cannot be started.";

/// Run a script as `julia` does, with whatever part of its cache still holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "jlat run [OPTIONS] <SCRIPT> [ARGS]...")]
pub struct Args {
    /// The Julia script, and then its arguments
    #[arg(value_name = "SCRIPT", required = true, trailing_var_arg = true, value_hint = ValueHint::FilePath)]
    words: Vec<OsString>,
    #[command(flatten)]
    julia: JuliaFlags,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let script = Program::Script(args.words.remove(0).into());
    let request = Request { script_args: args.words, ..args.julia.request(script) };
    let (mut julia, problem) = cache::hand_over(&Subject::new(args.julia.julia()?, request)?);
    if let Some(problem) = problem {
        output::eprint(format_args!("jlat: {}\n", output::printable(problem)));
    }
    Err(process::hand_over(&mut julia)).context("cannot run Julia")
}
