use std::cmp::Reverse;
use std::io;
use std::process::ExitCode;

use anyhow::Result;

use super::flags::{TextOrJson, rows};
use super::input::{self, ProfileArg};
use super::output;
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::views::specializations::{self, Specializations};

const EXAMPLES: &str = "\
Examples:
  jlat specializations --sort count           Which functions exploded, and over which argument
  jlat specializations --function hcat        Each instance, under its method
  jlat specializations --module Main --top all";

/// Count each function's specializations, and say which argument varies
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// List the instances of one function: `sin`, `Base.sin`, or a method's FILE:LINE
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// Only the methods defined in this module or its submodules
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// What to rank functions by
    #[arg(long, value_enum, value_name = "KEY", default_value_t)]
    sort: Sort,
    /// How many rows a table has in text, or `all` [default: 20 functions, or all instances]
    #[arg(long, value_name = "N", value_parser = rows)]
    top: Option<usize>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Sort {
    #[default]
    Time,
    Count,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(profile);
    let mut functions = analysis.listing(&Selection::new(profile, args.function.as_deref(), args.module.as_deref()));
    if args.sort == Sort::Count {
        functions.sort_by_key(|function| Reverse(function.compiled.len()));
        functions.iter_mut().for_each(|function| function.methods.sort_by_key(|method| Reverse(method.compiled)));
    }
    // Finding no instance is a valid answer, so it gets a warning and not an error.
    if functions.is_empty() && (args.function.is_some() || args.module.is_some()) {
        let of = args.function.as_ref().map(|name| format!(" of `{name}`")).unwrap_or_default();
        let within = args.module.as_ref().map(|module| format!(" in the module `{module}`")).unwrap_or_default();
        let similar = args.function.as_ref().map(|name| input::similar_names(&analysis, name)).unwrap_or_default();
        let all = profile.instances_listed == Some(true);
        let hint = if all { "" } else { "; `jlat profile --all-instances` also records what the run did not compile" };
        output::print_warning(format_args!("the profile has no instance{of}{within}{similar}{hint}"));
    }
    let width = output::width(io::stdout());
    match (args.format, args.function) {
        (TextOrJson::Json, _) => output::print_json(&Specializations::new(&analysis, &functions))?,
        (TextOrJson::Text, Some(_)) => {
            output::print(specializations::instances(&analysis, &functions, args.top.unwrap_or(usize::MAX), width))?;
        }
        (TextOrJson::Text, None) => {
            output::print(specializations::overview(profile, &functions, args.top.unwrap_or(20), width))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
