use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::flags::{TextOrJson, rows};
use super::input::{self, ProfileArg};
use super::output;
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::views::report::SCHEMA;
use crate::views::why::{Dispatch, Why};

const EXAMPLES: &str = "\
Examples:
  jlat why hcat               The calls that led to `hcat`, and its costliest callees
  jlat why main.jl:12         The same for the method defined at that line
  jlat why --dispatch         Every runtime dispatch, by the compile time that it triggered";

/// Trace why a function was compiled, from your line down to its callees
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "jlat why [OPTIONS] (NAME | --dispatch) [PROFILE]")]
pub struct Args {
    /// The function: `sin`, `Base.sin`, or a method's FILE:LINE
    #[arg(required_unless_present = "dispatch")]
    name: Option<String>,
    #[command(flatten)]
    profile: ProfileArg,
    /// List the runtime-dispatch sites of the whole run
    #[arg(long, conflicts_with = "profile")]
    dispatch: bool,
    /// How many chains and sites to show, or `all` [default: 5, 20 with --dispatch, all in JSON]
    #[arg(long, value_name = "N", value_parser = rows)]
    top: Option<usize>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (is_json, width) = (args.format == TextOrJson::Json, output::width(io::stdout()));
    let rows = |in_text: usize| args.top.unwrap_or(if is_json { usize::MAX } else { in_text });
    match args.name.as_deref().filter(|_| !args.dispatch) {
        Some(name) => {
            let profile = args.profile.open()?;
            let analysis = Analysis::new(profile);
            let why = Why::new(&analysis, name, &Selection::new(profile, Some(name), None), rows(5));
            let why = why.with_context(|| {
                let similar = input::similar_names(&analysis, name);
                format!("this run compiled nothing named `{name}`{similar}; `jlat specializations` lists what it did")
            })?;
            if is_json { output::print_json(&why)? } else { output::print(why.text(profile, width))? }
        }
        None => {
            // Without a name, the profile is the first word.
            let profile = ProfileArg { profile: args.name.as_ref().map(PathBuf::from) }.open()?;
            let sites = Dispatch::new(&Analysis::new(profile), None, rows(20));
            let mut json = serde_json::to_value(&sites)?;
            json["schema"] = SCHEMA.into();
            if is_json { output::print_json(&json)? } else { output::print(sites.text(width))? }
        }
    }
    Ok(ExitCode::SUCCESS)
}
