use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::guest::children::Recorded;
use crate::platform::{process, shell_status};

/// Start a Julia that a run under `--children` asked for, with the guest recorder in it
#[derive(clap::Args)]
#[command(hide = true, disable_help_flag = true)]
pub struct Args {
    /// Julia's executable, then its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (julia, arguments) = (Path::new(&args.words[0]), &args.words[1..]);
    let mut plain = Command::new(julia);
    plain.args(arguments);
    let mut command = match Recorded::prepare(julia, arguments) {
        Ok(recorded) if recorded.is_precompiling => {
            return Ok((shell_status(recorded.rehearse_then(&mut plain)?) as u8).into());
        }
        Ok(recorded) => recorded.command,
        // The script must get its process even if it cannot be recorded.
        Err(error) => {
            tracing::warn!("a child process is not recorded: {error:#}");
            plain
        }
    };
    Err(process::hand_over(&mut command)).context("cannot run Julia")
}
