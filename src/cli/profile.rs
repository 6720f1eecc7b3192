use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueHint;

use super::flags::{JuliaFlags, seconds};
use super::status_line::StatusLine;
use super::{files, input, output};
use crate::analysis::Analysis;
use crate::capture::record::Tier;
use crate::rules::{self, Settings};
use crate::session::store::{self, Store};
use crate::session::{self, Program, Request};
use crate::views::format::list;
use crate::views::report::Report;
use crate::views::summary::{self, Detail};

const EXAMPLES: &str = "\
Examples:
  jlat profile script.jl input.csv --fast     Everything after the script is the script's
  jlat profile --project -e 'using MyPackage'
  jlat profile --timeout 60 endless.jl        Name what is still compiling after a minute
  jlat profile --julia +1.10 --julia-arg=-t4 script.jl

Stdin and stdout are the script's, and jlat writes to stderr. The exit status is the script's too: \
124 after a timeout, 128 + n after signal n, and 125 if jlat itself fails.";

/// Run a script and say why it is slow to compile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "jlat profile [OPTIONS] (SCRIPT | -e CODE) [ARGS]...")]
pub struct Args {
    /// Run this code instead of a script
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// Where to put the profile [default: jlat-out/<script stem>]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Stop the script after this long, and keep the profile so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How to measure [default: exact where it is verified, else portable]
    #[arg(long, value_name = "TIER")]
    probes: Option<Probes>,
    /// Time each LLVM pass on the costliest functions
    #[arg(long)]
    llvm_passes: bool,
    /// Sample call stacks too, to see run time beside compile time
    #[arg(long)]
    sample: bool,
    /// Record the specializations of every function, not only of those that gained one
    #[arg(long)]
    all_instances: bool,
    /// Do not show live status on the terminal's bottom row
    #[arg(long)]
    no_status: bool,
    #[command(flatten)]
    julia: JuliaFlags,
    /// The script, then its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, required_unless_present = "eval", value_hint = ValueHint::FilePath)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Probes {
    /// Every phase, by wrapping functions inside Julia's runtime
    Exact,
    /// Fewer phases, through the hooks that Julia exports
    Portable,
}

impl Args {
    fn request(&self) -> Result<Request> {
        let mut words = self.command.iter().cloned();
        let program = match &self.eval {
            Some(code) => Program::Code(code.clone()),
            None => Program::Script(words.next().context("name a script, or pass `-e CODE`")?.into()),
        };
        Ok(Request {
            script_args: words.collect(),
            timeout: self.timeout,
            tier: self.probes.map(|probes| match probes {
                Probes::Exact => Tier::Exact,
                Probes::Portable => Tier::Portable,
            }),
            llvm_passes: self.llvm_passes,
            sample: self.sample,
            all_instances: self.all_instances,
            ..self.julia.request(program)
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = args.request()?;
    request.check()?;
    let script = args.command.first().filter(|_| args.eval.is_none());
    let settings = Settings::for_script(script.map_or(Path::new(""), Path::new))?;
    let store = Store::create(&args.output.unwrap_or_else(|| store::default_folder(&request.program)))?;
    let toolchain = args.julia.toolchain()?;

    let partial = store.begin()?;
    let mut status = StatusLine::new(partial.path(), !args.no_status);
    // The closure owns the status line, so the row is given back as soon as the worker is gone.
    let outcome = session::record(&toolchain, &request, partial.path(), move |now| status.update(now))?;
    let saved = partial.save()?;
    present(&saved.profile, &settings)?;
    Ok(ExitCode::from(outcome.exit_code as u8))
}

/// Tells the user about the run that was just saved at `path`.
pub(super) fn present(path: &Path, settings: &Settings) -> Result<()> {
    let profile = input::open(path)?;
    let analysis = Analysis::new(&profile);
    let diagnosis = rules::diagnose(&analysis, settings);
    let report = Report::new(&analysis, &diagnosis);
    let summary = summary::text(&profile, &report, Detail::Brief, output::width(io::stderr()));
    output::eprint(format_args!("\n{}", summary.finish()));

    let written = files::write_beside(path, &analysis, &diagnosis)?;
    let names: Vec<_> = written.iter().map(PathBuf::as_path).chain([path]).filter_map(Path::file_name).collect();
    let names: Vec<_> = names.into_iter().map(OsStr::to_string_lossy).collect();
    let folder = output::printable(path.with_file_name("").display());
    output::eprint(format_args!("Wrote {} to {folder}\n", list(&names)));
    Ok(())
}
