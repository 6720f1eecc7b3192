use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use clap::ValueHint;

use super::flags::{JuliaFlags, TextOrJson, seconds};
use super::output::{self, printable};
use crate::experiments::Runner;
use crate::experiments::fix::{Outcome, fix};
use crate::rules::Settings;
use crate::session::{Program, Request};
use crate::views::changes::fix as view;

const EXAMPLES: &str = "\
Examples:
  jlat fix script.jl                     Print the rewrites that work, as a diff
  jlat fix script.jl --write             Edit the files too
  jlat fix --project main.jl small.csv > faster.patch

The script runs several times, with an empty stdin. A rewrite is kept only if stdout, the files that it writes and its ending stay the \
same, compile time falls beyond noise, and run time does not rise materially. The exit status is 1 if the script is \
unverifiable: it has no output, or something else each time.";

/// Rewrite the code that is slow to compile, and prove each rewrite by running it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "jlat fix [OPTIONS] SCRIPT [--write] [--] [ARGS]...")]
pub struct Args {
    /// Edit the files, and not only print the diff
    #[arg(long)]
    write: bool,
    /// Give up on a run that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How to print the result: as text it is a unified diff
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    julia: JuliaFlags,
    /// The script
    #[arg(value_name = "SCRIPT", value_hint = ValueHint::FilePath)]
    script: OsString,
    /// Its arguments; put `--` before them if any starts with a dash
    #[arg(value_name = "ARGS")]
    script_args: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = args.julia.request(Program::Script(args.script.clone().into()));
    let request = Request { script_args: args.script_args, timeout: args.timeout, ..request };
    request.check_repeatable()?;
    let settings = Settings::for_script(Path::new(&args.script))?;
    output::eprint(format_args!(
        "jlat: {} will run several times, with all its side effects; Ctrl-C leaves your files as they are\n",
        printable(args.script.display())
    ));
    let runner = Runner::new(args.julia.toolchain()?)?.keeping_outputs();
    let (mut report, texts) = fix(&runner, &request, &settings, |line| output::eprint_lines(line))?;

    let is_fixed = report.outcome == Outcome::Fixed;
    runner.check_interrupt()?;
    let written = if args.write { texts.write() } else { Ok(()) };
    report.written = args.write && is_fixed && written.is_ok();
    match args.format {
        TextOrJson::Text => print_diff(&report.diff)?,
        TextOrJson::Json => output::print_json(&report)?,
    }
    output::eprint(format_args!("\n{}", view::text(&report, output::width(io::stderr()))));
    written.context("the rewrites are not applied")?;
    if report.written {
        texts.0.keys().for_each(|path| output::eprint(format_args!("\nWrote {}\n", printable(path))));
    } else if is_fixed {
        output::eprint("\nNo file was changed; `--write` applies the diff.\n");
    }
    Ok(if report.outcome == Outcome::Unverifiable { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Prints the diff byte for byte to a pipe. For a terminal it is coloured, and the user's control characters are
/// escaped.
fn print_diff(diff: &str) -> Result<()> {
    if !io::stdout().is_terminal() {
        return output::print_exactly(diff);
    }
    let line = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", line.split('\t').map(printable).collect::<Vec<_>>().join("\t"))
    };
    output::print(diff.lines().map(line).collect::<String>())
}
