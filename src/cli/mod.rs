//! The command line. Each subcommand is a file with its `Args` and a `run`.

mod bisect;
mod cache;
mod check;
mod child;
mod compare;
mod completions;
mod diff;
mod doctor;
mod explain;
mod export;
mod files;
mod fix;
mod flags;
mod flamegraph;
mod gather;
mod input;
mod install_package;
mod invalidations;
#[cfg(test)]
mod manual;
mod output;
mod precompile;
mod profile;
mod report;
mod run;
mod serve;
mod specializations;
mod status_line;
mod test;
mod why;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use crate::capture::launch::JLAT_FAILED;
use crate::experiments::Interrupted;

/// The exit status for bad usage or input, in commands that do not pass on a script's status.
const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  jlat profile script.jl          Run a script and say why it is slow to compile
  jlat why hcat                   Trace what led to compiling a function in that run
  jlat cache script.jl            Keep what it compiles, for `jlat run script.jl`
  jlat doctor --install-julia     Check the set-up, installing Julia if there is none

`jlat COMMAND --help` describes a command.";

#[derive(Parser)]
#[command(name = "jlat", version, about, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    /// Log what jlat does to stderr; repeat for more. JLAT_LOG takes a filter, such as `debug`
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 900)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Profile(profile::Args),
    Test(test::Args),
    Report(report::Args),
    Specializations(specializations::Args),
    Why(why::Args),
    Invalidations(invalidations::Args),
    Explain(explain::Args),
    Flamegraph(flamegraph::Args),
    Export(export::Args),
    Diff(diff::Args),
    Compare(compare::Args),
    Check(check::Args),
    Precompile(precompile::Args),
    Cache(cache::Args),
    Run(run::Args),
    Fix(fix::Args),
    Bisect(bisect::Args),
    Serve(serve::Args),
    InstallPackage(install_package::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Child(child::Args),
    Gather(gather::Args),
}

/// Runs the command that the arguments of this process name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    let failure = if matches!(cli.command, Command::Profile(_) | Command::Test(_) | Command::Run(_)) {
        JLAT_FAILED
    } else {
        BAD_INPUT
    };
    let result = match cli.command {
        Command::Profile(args) => profile::run(args),
        Command::Test(args) => test::run(args),
        Command::Report(args) => report::run(args),
        Command::Specializations(args) => specializations::run(args),
        Command::Why(args) => why::run(args),
        Command::Invalidations(args) => invalidations::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Flamegraph(args) => flamegraph::run(args),
        Command::Export(args) => export::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Check(args) => check::run(args),
        Command::Precompile(args) => precompile::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Run(args) => run::run(args),
        Command::Fix(args) => fix::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Child(args) => child::run(args),
        Command::Gather(args) => gather::run(args),
        Command::InstallPackage(args) => install_package::run(args),
    };
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::print_error(&error);
        error.downcast_ref::<Interrupted>().map_or(failure, |interrupted| interrupted.exit_code as u8).into()
    })
}

fn start_logging(verbosity: u8) {
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG];
    let level = levels.get(usize::from(verbosity)).copied().unwrap_or(LevelFilter::TRACE);
    tracing_subscriber::fmt()
        .with_env_filter(
            EnvFilter::builder().with_default_directive(level.into()).with_env_var("JLAT_LOG").from_env_lossy(),
        )
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(anstream::stderr)
        .log_internal_errors(false)
        .init();
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn flags_do_not_conflict() {
        super::Cli::command().debug_assert();
    }
}
