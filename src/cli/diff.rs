use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueHint;

use super::report::root_of;
use super::{files, input, output};
use crate::analysis::Analysis;
use crate::diff::{Diff, Snapshot};
use crate::session::store;
use crate::views::annotations;
use crate::views::changes::diff as view;
use crate::views::changes::flamegraph::{self, Stacks};

const EXAMPLES: &str = "\
Examples:
  jlat diff                                   The newest run against the one before it
  jlat diff jlat-out/slow jlat-out/fixed
  jlat diff --format markdown                 Tables for a pull request
  jlat diff --flamegraph change.svg           Red got slower, blue got faster

With one profile, it is compared with the run before it in the same folder.";

/// Show what changed between two recorded runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An output folder or a .jlat file from before the change
    #[arg(value_name = "OLD", value_hint = ValueHint::AnyPath)]
    old: Option<PathBuf>,
    /// One from after it
    #[arg(value_name = "NEW", value_hint = ValueHint::AnyPath)]
    new: Option<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,
    /// How many methods to list in each direction. JSON has them all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Also draw a differential flamegraph, as an SVG
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    flamegraph: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
    /// Annotations of the new findings, for GitHub Actions
    Github,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let first = store::resolve(args.old.as_deref())?;
    let (old, new) = match &args.new {
        Some(new) => (first, store::resolve(Some(new))?),
        None => (store::run_before(&first)?, first),
    };
    let read = |path| {
        let profile = input::open(path)?;
        let analysis = Analysis::new(&profile);
        let snapshot = Snapshot::new(&analysis, &input::diagnose(&analysis)?.findings);
        anyhow::Ok((snapshot, args.flamegraph.as_ref().map(|_| Stacks::of(&profile)).transpose()?, root_of(&profile)))
    };
    let ((old, old_stacks, _), (new, new_stacks, root)) = (read(&old)?, read(&new)?);
    if let (Some(path), Some(old), Some(new)) = (&args.flamegraph, old_stacks, new_stacks) {
        files::write(path, &flamegraph::render(&old, &new)?)?;
    }
    let diff = Diff::new(&old, &new);
    diff.warnings.iter().for_each(output::print_warning);
    match args.format {
        DiffFormat::Text => output::print(view::text(&diff, args.top, output::width(io::stdout())))?,
        DiffFormat::Json => output::print_json(&diff)?,
        DiffFormat::Markdown => output::print(view::markdown(&diff, args.top))?,
        DiffFormat::Github => output::print(annotations::github(&view::annotations(&diff), "jlat diff", &root))?,
    }
    Ok(ExitCode::SUCCESS)
}
