use std::io;
use std::process::ExitCode;

use anyhow::Result;

use super::flags::{TextOrJson, rows};
use super::input::ProfileArg;
use super::output;
use crate::analysis::Analysis;
use crate::views::invalidations::InvalidationReport;

const EXAMPLES: &str = "\
Examples:
  jlat invalidations
  jlat invalidations --top all | less
  jlat invalidations --format json | jq '.packages'";

/// Show what threw compiled code away, by the time paid to compile it again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// How many causes to show in text, with twice as many instances under each, or `all`
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = rows)]
    top: usize,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(profile);
    match args.format {
        TextOrJson::Text => {
            let invalidations = InvalidationReport::new(&analysis, args.top.saturating_mul(2));
            output::print(invalidations.text(profile, args.top, output::width(io::stdout())))?;
        }
        TextOrJson::Json => output::print_json(&InvalidationReport::new(&analysis, usize::MAX))?,
    }
    Ok(ExitCode::SUCCESS)
}
