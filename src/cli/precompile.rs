use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::ValueHint;

use super::flags::{TextOrJson, calibrated};
use super::input::{self, ProfileArg};
use super::output;
use crate::analysis::Analysis;
use crate::model::{Nanos, Profile};
use crate::precompile::{self, BASE, Group, Listing, MARK, Options, Plan, Step, Words};
use crate::toolchain::announce;
use crate::views::format::{plural, script_name};
use crate::views::precompile as view;
use crate::views::report::SCHEMA;

const FAILED: u8 = 1;

const EXAMPLES: &str = "\
Examples:
  jlat precompile --write                                  Into the package under development, if that is faster
  jlat precompile --write jlat-out/plot jlat-out/fit       From several runs
  jlat precompile --audit                                  Why the package's directives did not take
  jlat precompile --package Shapes > src/precompile.jl     Then include(\"precompile.jl\") last in the module
  jlat precompile -o directives --min-cost 0.01            One file for each package
  jlat precompile --workload > src/workload.jl             A PrecompileTools skeleton to fill in

Profile a script that loads the package with `using` and calls it as its users do. `--write` and `--audit` run that \
script again, with its side effects; the files that it writes end as one run leaves them. `--write` adds to the \
directives that it wrote earlier. Without it, remove those first: what they cache is not compiled in the run, so it \
would be missing from the new ones.";

/// Write precompile directives for the packages that a run compiled code for
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Output folders or .jlat files [default: the newest run under jlat-out/]
    #[arg(value_name = "PROFILE", value_hint = ValueHint::AnyPath)]
    profiles: Vec<PathBuf>,
    /// Put the directives into the package under development, and keep them if its first use is faster
    #[arg(long, conflicts_with_all = ["workload", "output"])]
    write: bool,
    /// Say which directives of the package under development did not take, and why
    #[arg(long, conflicts_with_all = ["workload", "output", "write"])]
    audit: bool,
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
    let paths = args.profiles.iter().cloned().map(Some).chain(args.profiles.is_empty().then_some(None));
    let profiles = paths.map(|profile| input::open(&ProfileArg { profile }.path()?)).collect::<Result<Vec<_>>>()?;
    let analyses: Vec<_> = profiles.iter().map(Analysis::new).collect();
    let triggers = || Vec::from_iter(analyses.iter().flat_map(|it| precompile::triggers(it, args.min_cost)));
    if args.workload {
        output::print(view::workload(&profiles, &triggers()))?;
        output::print_warning(
            "a call that you uncomment runs whenever the package is precompiled, also for its users; \
             let it write files only under `mktempdir()`",
        );
        return Ok(ExitCode::SUCCESS);
    }
    if args.audit {
        return audit(&args, &analyses);
    }
    let mut plan = Plan::new(&analyses, Options { min_cost: args.min_cost, general_only: args.write });
    let found: Vec<&str> = plan.groups.iter().map(|group| group.package).collect();
    plan.groups.retain(|group| args.packages.is_empty() || args.packages.iter().any(|name| name == group.package));
    if args.write {
        let written = precompile::write(&analyses, &plan, &args.packages, &Wording(&profiles), calibrated)?;
        match args.format {
            TextOrJson::Text => output::print(view::trial::written(&written, output::width(io::stdout())))?,
            TextOrJson::Json => output::print_json(&written)?,
        }
        return Ok(if written.kept { ExitCode::SUCCESS } else { FAILED.into() });
    }
    if let Some(missing) = args.packages.iter().find(|name| !found.contains(&name.as_str())) {
        let others = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
        bail!(
            "this run compiled nothing above --min-cost that `{missing}` could cache (packages that could: {others})"
        );
    }

    if args.format == TextOrJson::Json {
        output::print_json(&view::json(&plan, &triggers()))?;
        return Ok(ExitCode::SUCCESS);
    }
    // This is read first, since the new directives may be printed into one of the package's files.
    let (written_already, refusals) = (plan.written_already(), view::refusals(&plan.refused));
    match &args.output {
        Some(folder) => write_files(&profiles, &plan, folder).and_then(|()| output::print(refusals.trim_start()))?,
        None => {
            let modules: Vec<_> = plan.groups.iter().map(|group| directives(&profiles, group)).collect();
            output::print(modules.join("\n") + &refusals)?;
        }
    }
    output::eprint(view::summary(&plan, output::width(io::stderr())));
    if args.packages.is_empty() && plan.groups.iter().all(|group| group.package == BASE) {
        output::print_warning("only a package can cache code, and this run compiled none that belongs to one");
    }
    for (file, count) in written_already {
        let (file, count) = (file.display(), plural(count, "directive"));
        output::print_warning(format_args!(
            "{file} has {count} of these already; `--audit` says why they did not take"
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn audit(args: &Args, analyses: &[Analysis]) -> Result<ExitCode> {
    let [analysis] = analyses else { bail!("`--audit` takes one profile at a time") };
    announce("Running", format_args!("{} once", output::printable(script_name(&analysis.profile.run.script))));
    let (package, audited) = precompile::audit_in_place(analysis, &args.packages)?;
    match args.format {
        TextOrJson::Text => output::print(view::trial::audit(&package, &audited, output::width(io::stdout())))?,
        TextOrJson::Json => {
            output::print_json(&serde_json::json!({ "schema": SCHEMA, "package": package, "directives": audited }))?
        }
    }
    Ok(if audited.iter().any(|it| it.outcome.is_failure()) { FAILED.into() } else { ExitCode::SUCCESS })
}

struct Wording<'a>(&'a [Profile]);

impl Words for Wording<'_> {
    fn listing(&self, group: &Group) -> Listing {
        view::listing(group)
    }

    fn file(&self, package: &str, listing: &Listing) -> String {
        view::file(self.0, package, listing)
    }

    fn announce(&self, package: &str, step: Step) {
        let (verb, rest) = view::trial::step(package, step);
        announce(verb, output::printable(rest));
    }

    fn warn(&self, warning: &str) {
        output::print_warning(warning);
    }
}

fn directives(profiles: &[Profile], group: &Group) -> String {
    view::file(profiles, group.package, &view::listing(group))
}

fn write_files(profiles: &[Profile], plan: &Plan, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let paths: Vec<_> =
        plan.groups.iter().map(|group| folder.join(format!("precompile_{}.jl", group.package))).collect();
    let is_foreign = |path: &&PathBuf| fs::read(path).is_ok_and(|text| !String::from_utf8_lossy(&text).contains(MARK));
    if let Some(path) = paths.iter().find(is_foreign) {
        bail!("{} was not written by jlat; move it, or give `-o` another folder", path.display());
    }
    for (group, path) in plan.groups.iter().zip(&paths) {
        fs::write(path, directives(profiles, group)).with_context(|| format!("cannot write {}", path.display()))?;
        output::eprint(format_args!("Wrote {}\n", output::printable(path.display())));
    }
    Ok(())
}
