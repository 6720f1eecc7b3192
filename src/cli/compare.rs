use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::ValueHint;

use super::diff::Format;
use super::flags::{JuliaFlags, seconds};
use super::output;
use crate::experiments::compare::compare;
use crate::experiments::{Progress, Rounds, Runner};
use crate::session::{Program, Request};
use crate::views::changes::compare as view;
use crate::views::format::{duration, fit};

const EXAMPLES: &str = "\
Examples:
  jlat compare slow.jl fixed.jl
  jlat compare old.jl new.jl --runs 20 -- input.csv     Both get what follows `--`
  jlat compare main.jl main.jl --b-julia-arg=-O1        Is a flag worth it?
  jlat compare main.jl main.jl --project=../before --b-project=.

Both scripts run several times, each time in a fresh Julia, with an empty stdin. The verdict is about B's wall \
time: faster, slower, or same when the change is within noise or under 3%.";

/// Run two scripts in turn and say which is faster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The script before the change
    #[arg(value_name = "A", value_hint = ValueHint::FilePath)]
    a: PathBuf,
    /// The script after it
    #[arg(value_name = "B", value_hint = ValueHint::FilePath)]
    b: PathBuf,
    /// Run each exactly this often [default: 3 to 10 times, until the verdict is clear]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000))]
    runs: Option<u16>,
    /// Give up if one run takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Arguments for both scripts
    #[arg(value_name = "ARGS", last = true)]
    script_args: Vec<OsString>,
    #[command(flatten)]
    julia: JuliaFlags,
    /// Another environment for B
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Julia")]
    b_project: Option<OsString>,
    /// Pass an option to Julia for B alone; repeat for more
    #[arg(long = "b-julia-arg", value_name = "ARG", allow_hyphen_values = true, help_heading = "Julia")]
    b_julia_args: Vec<OsString>,
}

impl Args {
    fn request(&self, script: &Path) -> Result<Request> {
        let request = self.julia.request(Program::Script(script.into()));
        request.check_repeatable()?;
        Ok(Request { script_args: self.script_args.clone(), timeout: self.timeout, ..request })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (a, mut b) = (args.request(&args.a)?, args.request(&args.b)?);
    b.julia_args.extend(args.b_julia_args.iter().cloned());
    b.project = args.b_project.clone().or(b.project);
    let mut names = [&args.a, &args.b].map(|script| script.display().to_string());
    names[1].extend(args.b_project.iter().map(|project| format!(" --project={}", project.display())));
    names[1].extend(args.b_julia_args.iter().map(|arg| format!(" {}", arg.display())));
    let rounds = args.runs.map_or_else(Rounds::default, |runs| Rounds { least: runs.into(), most: runs.into() });

    let runner = Runner::new(args.julia.toolchain()?)?;
    let on_terminal = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    let show = |Progress { round, script, elapsed }| {
        let bound = if rounds.least < rounds.most { "at most " } else { "" };
        let status = format!("run {round} of {bound}{}: {}", rounds.most, output::printable(&names[script]));
        if on_terminal {
            overwrite_line(&format!("{:>7}  {status}", duration(elapsed)));
        } else if elapsed == 0 {
            output::eprint(status + "\n");
        }
    };
    let comparison = compare(&runner, names.clone(), &[a, b], rounds, show);
    if on_terminal {
        overwrite_line("");
    }
    let comparison = comparison?;
    match args.format {
        Format::Text => output::print(view::text(&comparison, output::width(io::stdout())))?,
        Format::Json => output::print_json(&comparison)?,
        Format::Markdown => output::print(view::markdown(&comparison))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Replaces the current line of stderr. It is cleared with spaces, since escapes are dropped under `NO_COLOR`.
fn overwrite_line(text: &str) {
    let width = output::width(io::stderr()) - 1;
    output::eprint(format_args!("\r{:width$}\r{}", "", fit(text, width)));
}
