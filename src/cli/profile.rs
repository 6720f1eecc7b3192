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
use crate::model::Profile;
use crate::rules::{self, Settings};
use crate::session::store::{self, Store};
use crate::session::{self, Prepared, Program, Request, precompilation};
use crate::toolchain::Julia;
use crate::views::format::list;
use crate::views::report::Report;
use crate::views::status::Follower;
use crate::views::summary::{self, Detail};

const USAGE: &str = "\
jlat profile [OPTIONS] (SCRIPT | -e CODE) [ARGS]...
       jlat profile [OPTIONS] (--package NAME | --precompile-project)";

const EXAMPLES: &str = "\
Examples:
  jlat profile script.jl input.csv --fast     Everything after the script is the script's
  jlat profile --project -e 'using MyPackage'
  jlat profile --timeout 60 endless.jl        Name what is still compiling after a minute
  jlat profile --julia +1.10 --julia-arg=-t4 script.jl
  jlat profile --package MyPackage            Why is it slow to precompile?
  jlat profile --precompile-project           Which packages hold up precompilation?

Stdin, stdout and signals are the script's, and jlat writes to stderr. The exit status is the script's too: \
124 after a timeout, 128 + n after signal n, and 125 if jlat itself fails.";

/// Run a script and say why it is slow to compile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
pub struct Args {
    /// Run this code instead of a script
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// Profile what precompiling this package does: its top-level code and its workload
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eval", "command", "precompile_project"])]
    package: Option<String>,
    /// Precompile the project from nothing, and time each package. Your caches stay as they are
    #[arg(long, conflicts_with_all = ["eval", "command"])]
    precompile_project: bool,
    #[command(flatten)]
    recording: Recording,
    /// The script, or - to read it from stdin, then its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, value_hint = ValueHint::FilePath)]
    #[arg(required_unless_present_any = ["eval", "package", "precompile_project"])]
    command: Vec<OsString>,
}

// The flags that `profile` and `test` share.
#[derive(clap::Args)]
pub(super) struct Recording {
    /// Where to put the profile [default: jlat-out/<script stem>]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Stop the script after this long, and keep the profile so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How to measure [default: exact if this Julia passes calibration, else guest]
    #[arg(long, value_name = "TIER")]
    probes: Option<Probes>,
    /// Record the Julia processes that it starts too: Distributed workers, precompilation and others
    #[arg(long)]
    children: bool,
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Probes {
    /// Every phase, by wrapping functions inside Julia's runtime
    Exact,
    /// Fewer phases, through the hooks that Julia exports
    Portable,
    /// Fewer phases, from a Julia package that needs no Rust and fits any Julia from 1.9 on
    Guest,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { eval, package, precompile_project, recording, command } = args;
    if package.is_some() || precompile_project {
        let (request, settings) =
            (recording.request(Program::Code(String::new())), Settings::for_script(Path::new(""))?);
        let folder = store::folder_named(&format!("{}-precompile", package.as_deref().unwrap_or("project")));
        return recording.run(folder, &settings, |julia| match &package {
            Some(name) => precompilation::of_package(julia, name, request),
            None => precompilation::of_project(julia, request),
        });
    }
    let script = command.first().filter(|_| eval.is_none()).map(PathBuf::from).unwrap_or_default();
    let mut words = command.into_iter();
    let program = match eval {
        Some(code) => Program::Code(code),
        None => Program::Script(words.next().context("name a script, or pass `-e CODE`")?.into()),
    };
    let request = Request { script_args: words.collect(), patience: None, ..recording.request(program) };
    request.check()?;
    let folder = store::default_folder(&request.program);
    recording.run(folder, &Settings::for_script(&script)?, |_| Ok(Prepared::new(request)))
}

impl Recording {
    fn tier(&self) -> Option<Tier> {
        self.probes.map(|probes| match probes {
            Probes::Exact => Tier::Exact,
            Probes::Portable => Tier::Portable,
            Probes::Guest => Tier::Guest,
        })
    }

    pub fn request(&self, program: Program) -> Request {
        Request {
            timeout: self.timeout,
            tier: self.tier(),
            children: self.children,
            llvm_passes: self.llvm_passes,
            sample: self.sample,
            all_instances: self.all_instances,
            ..self.julia.request(program)
        }
    }

    /// Records what `prepare` returns, saves it and tells the user about it.
    pub fn run(
        &self,
        default_folder: PathBuf,
        settings: &Settings,
        prepare: impl FnOnce(&Julia) -> Result<Prepared>,
    ) -> Result<ExitCode> {
        let store = Store::create(self.output.as_ref().unwrap_or(&default_folder))?;
        session::outlive_harmless_signals()?;
        let toolchain = self.tier().map_or_else(|| self.julia.toolchain(), |tier| self.julia.toolchain_for(tier))?;
        let prepared = prepare(&toolchain.julia)?;

        let partial = store.begin()?;
        let (mut follower, mut status) = (Follower::new(partial.path()), StatusLine::new(!self.no_status));
        let outcome = session::record(&toolchain, &prepared.request, partial.path(), |now| {
            // The model is built as the capture grows, so that the summary comes sooner once the script ends.
            _ = follower.catch_up();
            status.update(&mut follower, now);
        });
        drop(status);
        let (outcome, saved) = (outcome?, partial.save()?);
        let profile = follower.finish().map_or_else(|| input::open(&saved.profile), Ok)?;
        present(&saved.profile, &profile, settings)?;
        // Freeing it piece by piece would only delay the exit.
        std::mem::forget(profile);
        Ok(ExitCode::from(outcome.exit_code as u8))
    }
}

/// Tells the user about the run that was just saved at `path`.
fn present(path: &Path, profile: &Profile, settings: &Settings) -> Result<()> {
    let analysis = Analysis::new(profile);
    let diagnosis = std::thread::scope(|scope| {
        // The page and the flamegraph will need this, and Julia has left the other cores free.
        scope.spawn(|| analysis.latency_tree());
        rules::diagnose(&analysis, settings)
    });
    let report = Report::new(&analysis, &diagnosis);
    let mut summary = summary::text(profile, &report, Detail::Brief, output::width(io::stderr()));
    let is_default = store::resolve(None).is_ok_and(|newest| newest == path);
    let folder = path.parent().filter(|_| !is_default).map(Path::to_string_lossy);
    summary::suggest_commands(&mut summary, &report, folder.as_deref());
    output::eprint(format_args!("\n{}", summary.finish()));

    let written = files::write_beside(path, &analysis, &diagnosis)?;
    let names: Vec<_> = written.iter().map(PathBuf::as_path).chain([path]).filter_map(Path::file_name).collect();
    let names: Vec<_> = names.into_iter().map(OsStr::to_string_lossy).collect();
    let folder = output::printable(path.with_file_name("").display());
    output::eprint(format_args!("Wrote {} to {folder}\n", list(&names)));
    Ok(())
}
