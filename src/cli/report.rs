use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::flags::rows;
use super::input::{self, ProfileArg};
use super::output;
use crate::analysis::Analysis;
use crate::model::Profile;
use crate::views::annotations::{self, Annotation};
use crate::views::report::Report;
use crate::views::summary::{self, Detail};
use crate::views::{html, sarif};

const EXAMPLES: &str = "\
Examples:
  jlat report                     The newest run, with every finding
  jlat report jlat-out/main --top 30
  jlat report --format html > report.html
  jlat report --format sarif > jlat.sarif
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
    /// How many rows each table has, in text and Markdown
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = rows)]
    top: usize,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Html,
    /// One `file:line:column: message` for each finding, for an editor
    Concise,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(profile);
    let diagnosis = input::diagnose(&analysis)?;
    let report = Report::new(&analysis, &diagnosis);
    match args.format {
        Format::Text => {
            let width = output::width(io::stdout());
            let mut page = summary::text(profile, &report, Detail::Rows(args.top), width);
            summary::suggest_commands(
                &mut page,
                &report,
                args.profile.profile.as_deref().map(Path::to_string_lossy).as_deref(),
            );
            output::print(page.finish())?;
        }
        Format::Json => output::print_json(&report)?,
        Format::Markdown => output::print(summary::markdown::render(profile, &report, args.top))?,
        Format::Sarif => output::print_json(&sarif::render(&report))?,
        Format::Html => output::print(html::render(&analysis, &diagnosis)?)?,
        Format::Concise => output::print(concise(&annotations::of_report(&report), profile)?)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The `concise` format, with paths that start from the current folder, which is where an editor looks for them.
pub(super) fn concise(remarks: &[Annotation], profile: &Profile) -> Result<String> {
    Ok(annotations::concise(remarks, &profile.run.script, &std::env::current_dir()?))
}

/// The folder from which GitHub looks for a run's files.
pub(super) fn root_of(profile: &Profile) -> PathBuf {
    let run = &profile.run;
    annotations::repository(&run.script, &run.working_dir)
        .unwrap_or_else(|| std::env::current_dir().unwrap_or_default())
}
