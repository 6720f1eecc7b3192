use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;

use super::flags::seconds;
use super::input::{self, ProfileArg};
use super::output;
use super::report::{concise, root_of};
use crate::analysis::Analysis;
use crate::check::{Baseline, Budgets, Check};
use crate::experiments::users_files::Replacement;
use crate::rules;
use crate::session::store;
use crate::views::annotations;
use crate::views::changes::check as view;
use crate::views::format::plural;
use crate::views::report::FindingRow;

const BASELINE: &str = "jlat-baseline.json";
const FAILED: u8 = 1;

const EXAMPLES: &str = "\
Examples:
  jlat profile workload.jl && jlat check --save-baseline     Once; commit jlat-baseline.json
  jlat profile workload.jl && jlat check --format github     In CI
  jlat check --max-specializations 500 --function hcat=2

Each budget can also be set under [check] in jlat.toml, with underscores in its name; a flag wins. With no \
budget and no baseline, the check fails on any warning. The exit status is 1 for a failed check.";

/// Hold a recorded run to budgets and a baseline, for CI
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// A saved baseline, or a profile [default: jlat-baseline.json, if there is one]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath, help_heading = "Baseline")]
    baseline: Option<PathBuf>,
    /// Store this run's counts as the baseline, and check nothing
    #[arg(long, help_heading = "Baseline")]
    save_baseline: bool,
    /// How far a count may pass its baseline [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Baseline")]
    max_growth_percent: Option<f64>,
    /// A count may always pass its baseline by this many [default: 20]
    #[arg(long, value_name = "N", help_heading = "Baseline")]
    growth_slack: Option<u64>,

    /// Method instances inferred or compiled in the run
    #[arg(long, value_name = "N", help_heading = "Budgets for counts")]
    max_specializations: Option<u64>,
    /// The same, for each function
    #[arg(long, value_name = "N", help_heading = "Budgets for counts")]
    max_specializations_per_function: Option<u64>,
    /// The same, for one function; repeat for more
    #[arg(long = "function", value_name = "NAME=N", value_parser = named_count, help_heading = "Budgets for counts")]
    functions: Vec<(String, u64)>,
    /// Method instances invalidated
    #[arg(long, value_name = "N", help_heading = "Budgets for counts")]
    max_invalidations: Option<u64>,
    /// The size of the compiled code, before LLVM optimises it
    #[arg(long, value_name = "N", help_heading = "Budgets for counts")]
    max_llvm_instructions: Option<u64>,
    /// Packages and extensions loaded
    #[arg(long, value_name = "N", help_heading = "Budgets for counts")]
    max_packages: Option<u64>,

    /// Findings that are warnings
    #[arg(long, value_name = "N", help_heading = "Budgets that depend on the machine's speed")]
    max_warnings: Option<u64>,
    /// Compile time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Budgets that depend on the machine's speed")]
    max_compile_s: Option<Duration>,
    /// The whole run
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Budgets that depend on the machine's speed")]
    max_wall_s: Option<Duration>,
    /// How far compile time may pass its baseline
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Budgets that depend on the machine's speed")]
    max_compile_growth_percent: Option<f64>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    /// Annotations for GitHub Actions
    Github,
    /// One `file:line:column: message` for each problem, for an editor
    Concise,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse::<f64>().ok();
    percent.filter(|percent| percent.is_finite() && *percent >= 0.0).ok_or("expected a percentage, such as 10")
}

fn named_count(text: &str) -> Result<(String, u64), &'static str> {
    let parts = text.rsplit_once('=').filter(|(name, _)| !name.is_empty());
    parts.and_then(|(name, count)| Some((name.into(), count.parse().ok()?))).ok_or("expected NAME=N, such as hcat=2")
}

impl Args {
    fn over(&self, mut file: Budgets) -> Budgets {
        file.functions.extend(self.functions.iter().cloned());
        Budgets {
            max_specializations: self.max_specializations.or(file.max_specializations),
            max_specializations_per_function: self
                .max_specializations_per_function
                .or(file.max_specializations_per_function),
            max_invalidations: self.max_invalidations.or(file.max_invalidations),
            max_llvm_instructions: self.max_llvm_instructions.or(file.max_llvm_instructions),
            max_packages: self.max_packages.or(file.max_packages),
            max_warnings: self.max_warnings.or(file.max_warnings),
            max_compile_s: self.max_compile_s.map(|time| time.as_secs_f64()).or(file.max_compile_s),
            max_wall_s: self.max_wall_s.map(|time| time.as_secs_f64()).or(file.max_wall_s),
            max_growth_percent: self.max_growth_percent.unwrap_or(file.max_growth_percent),
            growth_slack: self.growth_slack.unwrap_or(file.growth_slack),
            max_compile_growth_percent: self.max_compile_growth_percent.or(file.max_compile_growth_percent),
            ..file
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let profile = args.profile.open()?;
    let analysis = Analysis::new(profile);
    let settings = input::settings(profile)?;
    let file = settings.path.clone().unwrap_or_default();
    let budgets = Budgets::from_table(settings.check.clone());
    let mut budgets = args.over(budgets.with_context(|| format!("cannot use [check] in {}", file.display()))?);

    let named = args.baseline.clone().or_else(|| Some(file.parent()?.join(budgets.baseline.as_ref()?)));
    let baseline_path = named.clone().unwrap_or_else(|| file.with_file_name(BASELINE));
    if args.save_baseline {
        save(&Baseline::of(&analysis)?, &baseline_path)?;
        return Ok(ExitCode::SUCCESS);
    }
    let baseline = (named.is_some() || baseline_path.exists()).then(|| load(&baseline_path)).transpose()?;
    let is_unconfigured = baseline.is_none() && !budgets.has_limits();
    budgets.max_warnings = budgets.max_warnings.or(is_unconfigured.then_some(0));

    let mut findings = rules::diagnose(&analysis, &settings).findings;
    findings.retain(|finding| !finding.rule.is_background());
    let mut check = Check::new(&analysis, &findings, &budgets, baseline.as_ref())?;
    if is_unconfigured {
        let advice = "there is no budget and no baseline, so only warnings were checked, which depend on the \
                      machine's speed; `jlat check --save-baseline` stores counts, which do not";
        check.warnings.push(advice.to_owned());
    }
    let findings: Vec<_> = findings.iter().map(|finding| FindingRow::new(profile, finding)).collect();
    let remarks = view::annotations(&check, &findings);
    match args.format {
        Format::Text => {
            check.warnings.iter().for_each(output::print_warning);
            output::print(view::text(&check, &findings, output::width(io::stdout())))?;
        }
        Format::Json => output::print_json(&check)?,
        Format::Markdown => output::print(view::markdown(&check, &findings))?,
        Format::Github => {
            let commands = annotations::github(&remarks, "jlat check", &root_of(profile));
            output::print(commands + &view::headline(&check) + "\n")?;
        }
        Format::Concise => output::print(concise(&remarks, profile)?)?,
    }
    Ok(if check.passed { ExitCode::SUCCESS } else { FAILED.into() })
}

fn load(path: &Path) -> Result<Baseline> {
    let shown = path.display();
    ensure!(path.exists(), "there is no baseline at {shown}; make one with `jlat check --save-baseline`");
    let read = || match path.is_dir() || path.extension().is_some_and(|extension| extension == "jlat") {
        true => Baseline::of(&Analysis::new(&input::open(&store::resolve(Some(path))?)?)),
        false => Baseline::parse(&fs::read_to_string(path)?),
    };
    read().with_context(|| format!("cannot use the baseline {shown}"))
}

/// Replaces the file whole or not at all.
fn save(baseline: &Baseline, path: &Path) -> Result<()> {
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    ensure!(is_json, "a baseline is saved as JSON; give `--baseline` a name that ends in .json");
    let write = || {
        let path = std::path::absolute(path)?;
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        anyhow::Ok(Replacement::prepare(&path, &(serde_json::to_string_pretty(baseline)? + "\n"))?.commit()?)
    };
    write().with_context(|| format!("cannot write the baseline {}", path.display()))?;
    let (count, path) =
        (plural(baseline.specializations as usize, "specialization"), output::printable(path.display()));
    output::eprint(format_args!("Saved a baseline of {count} to {path}\n"));
    Ok(())
}
