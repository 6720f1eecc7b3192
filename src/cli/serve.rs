use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueHint;

use super::flags::{JuliaFlags, seconds};
use super::{files, output};
use crate::analysis::Analysis;
use crate::model::Status;
use crate::rules::{Diagnosis, Settings, Severity};
use crate::serve::{Job, Server};
use crate::session::store::{self, Store};
use crate::session::{Program, Request};
use crate::views::format::{duration, plural};
use crate::views::page::Page;
use crate::views::report::ScriptError;
use crate::views::summary;

const EXAMPLES: &str = "\
Examples:
  jlat serve                              Browse and compare the runs under jlat-out/
  jlat serve --project main.jl input.csv  Profile main.jl now, and again on each save
  jlat serve --port 8123 --timeout 60 main.jl

The address goes to stdout. It holds a token that every request needs, and works on this machine only.";

/// Show the stored runs in a browser, and profile a script again on each save
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "jlat serve [OPTIONS] [SCRIPT [ARGS]...]")]
pub struct Args {
    /// The folder of runs to serve, and where the script's go [default: jlat-out, and jlat-out/<script stem>]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// The port to listen on [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Stop each run after this long, and keep the profile so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "command")]
    timeout: Option<Duration>,
    /// Sample call stacks too, to see run time beside compile time
    #[arg(long, requires = "command")]
    sample: bool,
    #[command(flatten)]
    julia: JuliaFlags,
    /// The script to watch, then its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true, value_hint = ValueHint::FilePath)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let server = Server::bind(args.port.unwrap_or(0))?;
    let job = args.command.first().map(|script| job(&args, Path::new(script))).transpose()?;
    if let Some(folder) = &args.output {
        ensure!(folder.is_dir(), "there is no folder {}; give `-o` one that holds runs", folder.display());
    }
    let root = args.output.unwrap_or_else(|| store::DEFAULT_ROOT.into());
    let (url, folder) = (server.url(), output::printable(root.display()));
    server.run(root, job, || {
        output::eprint(format_args!("jlat: serving the runs in {folder}; Ctrl-C stops it. Open:\n"));
        output::print(url + "\n")
    })?;
    Ok(ExitCode::SUCCESS)
}

fn job(args: &Args, script: &Path) -> Result<Job> {
    ensure!(!script.is_dir(), "{0} is a folder; name a script, or serve its runs with `-o {0}`", script.display());
    let request = Request {
        script_args: args.command[1..].to_vec(),
        timeout: args.timeout,
        sample: args.sample,
        ..args.julia.request(Program::Script(script.to_owned()))
    };
    request.check_repeatable()?;
    Settings::for_script(script)?;
    let store = Store::create(&args.output.clone().unwrap_or_else(|| store::default_folder(&request.program)))?;
    Ok(Job { script: request.source_name()?, request, store, toolchain: args.julia.toolchain()?, present })
}

fn present(capture: &Path, analysis: &Analysis, diagnosis: &Diagnosis) -> Result<()> {
    let warnings = diagnosis.findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
    let profile = analysis.profile;
    let ending = match (profile.status(), profile.outcome.map_or(0, |outcome| outcome.exit_code)) {
        (Status::Ok, _) => String::new(),
        (Status::Interrupted, _) => ", cancelled".to_owned(),
        (Status::Timeout, _) => ", timed out".to_owned(),
        (Status::Error | Status::Crashed, code) => format!(", exit status {code}"),
    };
    let (wall, compile) = (duration(profile.wall), duration(analysis.compile_time()));
    let mut page = Page::new(output::width(std::io::stderr()));
    page.raw(&format!("jlat: {wall} in all, {compile} compiling, {}{ending}\n", plural(warnings, "warning")));
    profile.error.iter().for_each(|text| summary::failure(&mut page, &ScriptError::new(text).message));
    output::eprint(format_args!("{}", page.finish()));
    files::write_beside(capture, analysis, diagnosis).map(drop)
}
