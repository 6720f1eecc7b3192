//! The figures in `docs/benchmarks.md`. Each benchmark drives the `jlat` binary and prints Markdown.

#[path = "../../src/capture"]
#[allow(dead_code, reason = "only some of the format is generated")]
mod capture {
    pub mod reader;
    pub mod record;
    pub mod writer;
}
#[path = "../../src/syntax/parsing.rs"]
mod parsing;
#[path = "../../src/experiments/statistics.rs"]
#[allow(dead_code, reason = "benchmarks give ratios and no verdicts")]
mod statistics;

mod caching;
mod cases;
mod differential;
mod fixes;
mod generate;
mod guarding;
mod harness;
mod labels;
mod overhead;
mod phases;
mod scale;
mod syntax;
mod table;
mod verdicts;

use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use harness::Harness;

const EXAMPLES: &str = "\
Examples:
  cargo bench -- overhead --runs 10
  cargo bench -- cases --only healthy --probes portable
  cargo bench -- differential --keep logs missing Test --package ~/.julia/dev/Shapes
  JLAT_JULIA=+1.10 cargo bench -- phases";

/// Measure jlat. The Julia is the one that jlat would choose
#[derive(Parser)]
#[command(bin_name = "cargo bench --", after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
    /// The jlat to measure [default: the one that cargo built]
    #[arg(long, global = true, env = "JLAT_BIN", value_name = "PATH")]
    jlat: Option<PathBuf>,
    /// How often to repeat each measurement [default: overhead 5 to 50, phases, fixes and scale 3, cases 1, verdicts until clear]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    runs: Option<u16>,
    /// Passed to `jlat profile` and `jlat test`
    #[arg(long, global = true, value_parser = ["exact", "portable", "guest"])]
    probes: Option<String>,
    /// Cargo adds it.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Time to the finished report, and peak memory, against plain julia
    Overhead(overhead::Args),
    /// Whether known sleeps land in their phases
    Phases(phases::Args),
    /// Diagnoses, their costs and the sums of times, on labelled cases
    Cases(labels::Selection),
    /// `jlat compare` on the cases' slow and fixed scripts, and on a script against itself
    Verdicts(verdicts::Args),
    /// What `jlat fix` saves on the slow cases, and whether their output stays
    Fixes(fixes::Args),
    /// The files of valid Julia code in which jlat's parser finds an error
    Syntax(syntax::Args),
    /// `jlat run` against plain julia, and the cost of `jlat cache`
    Caching(caching::Args),
    /// Whether `jlat check` passes 20 reruns, and fails three kinds of regression
    Guarding,
    /// Time and memory of reading generated profiles of two sizes
    Scale(scale::Args),
    /// Whether test suites give the same counts and exit status under julia and under jlat
    Differential(differential::Args),
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let Some(benchmark) = cli.benchmark else { return Ok(Cli::command().print_help()?) };
    let harness = Harness::new(cli.jlat, cli.runs.map(Into::into), cli.probes)?;
    match benchmark {
        Benchmark::Overhead(args) => overhead::run(&harness, &args),
        Benchmark::Phases(args) => phases::run(&harness, &args),
        Benchmark::Cases(selection) => cases::run(&harness, &selection),
        Benchmark::Verdicts(args) => verdicts::run(&harness, &args),
        Benchmark::Fixes(args) => fixes::run(&harness, &args),
        Benchmark::Syntax(args) => syntax::run(&harness, &args),
        Benchmark::Caching(args) => caching::run(&harness, &args),
        Benchmark::Guarding => guarding::run(&harness),
        Benchmark::Scale(args) => scale::run(&harness, &args),
        Benchmark::Differential(args) => differential::run(&harness, &args),
    }
}
