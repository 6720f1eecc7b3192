use std::process::ExitCode;

use anyhow::Result;

use super::input::{self, ProfileArg};
use super::output;
use crate::analysis::Analysis;
use crate::views::report::Report;

const EXAMPLES: &str = "\
Examples:
  jlat report --format json | jq '.findings[0]'";

/// Show the findings and costs of a recorded run
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Json,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(&profile);
    let report = Report::new(&analysis, &input::diagnose(&analysis)?);
    match args.format {
        Format::Json => output::print_json(&report)?,
    }
    Ok(ExitCode::SUCCESS)
}
