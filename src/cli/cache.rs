use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{ArgGroup, ValueHint};

use super::flags::{JuliaFlags, TextOrJson};
use super::output;
use crate::cache::{self, Entry, Plan, Store, Subject};
use crate::session::{Program, Request};
use crate::toolchain::announce;
use crate::views::cache as view;

const EXAMPLES: &str = "\
Examples:
  jlat cache fit.jl && jlat run fit.jl
  jlat cache --project fit.jl -- other.csv     Add what other arguments compile
  jlat cache --no-proof send_report.jl         Run it only once
  jlat cache --list
  jlat cache --remove fit.jl

The script runs twice, without and with the cache, and a third time if the two outputs differ. Each run has its usual \
side effects. Its stdin is empty, unless jlat's is a file.";

/// Keep what a script compiles, so that `jlat run` starts it quickly
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("upkeep").args(["list", "remove", "clear"]).conflicts_with_all(["no_proof", "output", "script_args"]))]
pub struct Args {
    /// The Julia script
    #[arg(value_hint = ValueHint::FilePath, required_unless_present_any = ["list", "clear"], conflicts_with_all = ["list", "clear"])]
    script: Option<PathBuf>,
    /// Run the script only once, and keep the cache without trying it
    #[arg(long)]
    no_proof: bool,
    /// Also write the cache to this folder, for `julia -L DIR/load.jl SCRIPT`
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// List the caches
    #[arg(long)]
    list: bool,
    /// Remove the script's caches
    #[arg(long)]
    remove: bool,
    /// Remove every script's caches
    #[arg(long)]
    clear: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Arguments for the script
    #[arg(value_name = "ARGS", last = true)]
    script_args: Vec<OsString>,
    #[command(flatten)]
    julia: JuliaFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (limit, width) = (Store::limit()?, output::width(io::stdout()));
    let request = args.script.map(|script| args.julia.request(Program::Script(script)));
    let print = |text: String, entries: Vec<Entry>| match args.format {
        TextOrJson::Text => output::print(text),
        TextOrJson::Json => output::print_json(&entries.iter().map(Entry::to_json).collect::<Vec<_>>()),
    };
    match request {
        Some(request) if !args.remove => {
            request.check_repeatable()?;
            args.output.as_deref().map(cache::check_destination).transpose()?;
            let subject = Subject::new(args.julia.julia()?, Request { script_args: args.script_args, ..request })?;
            let plan = Plan { proves: !args.no_proof, export: args.output, limit };
            let made = cache::make(&subject, &plan, |step| {
                let (verb, rest) = view::step(step, &subject);
                announce(verb, rest);
            })?;
            match args.format {
                TextOrJson::Text => output::print(view::made(&made, width))?,
                TextOrJson::Json => output::print_json(&made)?,
            }
        }
        _ if args.list => {
            let entries = Store::open()?.entries();
            print(view::list(&entries, limit, width), entries.into_iter().map(|(entry, _)| entry).collect())?;
        }
        request => {
            let script = request.map(|request| request.source_name()).transpose()?;
            let removed = Store::open()?.remove(script.as_deref())?;
            ensure!(args.clear || !removed.is_empty(), "that script has no cache; `jlat cache --list` shows which do");
            print(view::removed(&removed), removed)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
