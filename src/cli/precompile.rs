use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::ValueHint;

use super::flags::TextOrJson;
use super::input::ProfileArg;
use super::output;
use crate::analysis::Analysis;
use crate::model::{Nanos, Profile};
use crate::precompile::{self, BASE, Plan};
use crate::views::precompile as view;

const EXAMPLES: &str = "\
Examples:
  jlat precompile --package Shapes > src/precompile.jl     Then include(\"precompile.jl\") last in the module
  jlat precompile -o directives --min-cost 0.01            One file for each package
  jlat precompile --workload > src/workload.jl             A PrecompileTools skeleton to fill in

Profile a script that loads the package with `using` and calls it as its users do. Remove earlier directives \
first: what they cache is not compiled in the run, so it would be missing from the new ones.";

/// Write precompile directives for the packages that a run compiled code for
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// Keep only this package's directives; repeat for more. `Base` has those that any package can hold
    #[arg(long = "package", value_name = "NAME", conflicts_with = "workload")]
    packages: Vec<String>,
    /// Leave out calls that took less time to compile
    #[arg(long, value_name = "SECONDS", default_value = "0.001", value_parser = threshold)]
    min_cost: Nanos,
    /// Write precompile_NAME.jl for each package into this folder [default: all to stdout]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with_all = ["workload", "format"])]
    output: Option<PathBuf>,
    /// Print a PrecompileTools workload skeleton from your costliest calls, in place of directives
    #[arg(long, conflicts_with = "format")]
    workload: bool,
    /// Julia code, or data
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

fn threshold(text: &str) -> Result<Nanos, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds >= 0.0);
    seconds.map(|seconds| (seconds * 1e9) as Nanos).ok_or("expected a number of seconds, such as 0.01 or 0")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(&profile);
    let triggers = || precompile::triggers(&analysis, args.min_cost);
    if args.workload {
        output::print(view::workload(&profile, &triggers()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut plan = Plan::new(&analysis, args.min_cost);
    let found: Vec<&str> = plan.groups.iter().map(|group| group.package).collect();
    if let Some(missing) = args.packages.iter().find(|name| !found.contains(&name.as_str())) {
        let others = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
        bail!(
            "this run compiled nothing above --min-cost that `{missing}` could cache (packages that could: {others})"
        );
    }
    plan.groups.retain(|group| args.packages.is_empty() || args.packages.iter().any(|name| name == group.package));

    if args.format == TextOrJson::Json {
        output::print_json(&view::json(&profile, &plan, &triggers()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let refusals = view::refusals(&profile, &plan.refused);
    match &args.output {
        Some(folder) => write_files(&profile, &plan, folder).and_then(|()| output::print(refusals.trim_start()))?,
        None => {
            let modules: Vec<_> = plan.groups.iter().map(|group| view::directives(&profile, group)).collect();
            output::print(modules.join("\n") + &refusals)?;
        }
    }
    output::eprint(view::summary(&plan, output::width(io::stderr())));
    if args.packages.is_empty() && plan.groups.iter().all(|group| group.package == BASE) {
        output::print_warning("only a package can cache code, and this run compiled none that belongs to one");
    }
    Ok(ExitCode::SUCCESS)
}

fn write_files(profile: &Profile, plan: &Plan, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let paths: Vec<_> =
        plan.groups.iter().map(|group| folder.join(format!("precompile_{}.jl", group.package))).collect();
    let is_foreign = |path: &&PathBuf| fs::read_to_string(path).is_ok_and(|text| !text.contains("`jlat precompile`"));
    if let Some(path) = paths.iter().find(is_foreign) {
        bail!("{} was not written by jlat; move it, or give `-o` another folder", path.display());
    }
    for (group, path) in plan.groups.iter().zip(&paths) {
        fs::write(path, view::directives(profile, group))
            .with_context(|| format!("cannot write {}", path.display()))?;
        output::eprint(format_args!("Wrote {}\n", output::printable(path.display())));
    }
    Ok(())
}
