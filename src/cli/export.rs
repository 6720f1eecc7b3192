use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;

use super::files;
use super::flamegraph::ShapeFlags;
use super::input::ProfileArg;
use crate::analysis::Analysis;
use crate::views::flamegraph::folded;
use crate::views::{perfetto, trace_compile};

const EXAMPLES: &str = "\
Examples:
  jlat export --format perfetto -o trace.json     Open it at ui.perfetto.dev
  jlat export --format folded --merge-methods | inferno-flamegraph > own.svg
  jlat export jlat-out/slow --format trace-compile";

/// Write a recorded run in another tool's format
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// What to write
    #[arg(long)]
    format: Format,
    /// Where to write it [default: stdout]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    #[command(flatten)]
    shape: ShapeFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A timeline in Chrome's trace format, with a track for each thread
    Perfetto,
    /// The flamegraph's stacks, one a line, in microseconds
    Folded,
    /// A precompile statement for each call that needed the compiler, as julia --trace-compile prints
    TraceCompile,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let is_shaped = args.shape != ShapeFlags::default();
    ensure!(!is_shaped || args.format == Format::Folded, "the options for stacks need `--format folded`");
    let (profile, shape) = (args.profile.open()?, args.shape.shape());
    shape.check(profile)?;
    let mut out = BufWriter::<Box<dyn Write>>::new(match &args.output {
        Some(path) => Box::new(files::create(path)?),
        None => Box::new(io::stdout().lock()),
    });
    match args.format {
        Format::Perfetto => perfetto::write(profile, &mut out)?,
        Format::Folded => folded::export(profile, &shape, &mut out)?,
        Format::TraceCompile => trace_compile::write(&Analysis::new(profile), &mut out)?,
    }
    out.flush().context("cannot write the export")?;
    Ok(ExitCode::SUCCESS)
}
