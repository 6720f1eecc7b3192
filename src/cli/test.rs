use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::ValueHint;

use super::profile::Recording;
use crate::rules::Settings;
use crate::session::test_suite::TestSuite;
use crate::session::{Program, Request, store};

const EXAMPLES: &str = "\
Examples:
  jlat test                          The package that the working folder is in
  jlat test ~/.julia/dev/Shapes
  jlat test -- fast geometry         Give the tests these ARGS
  jlat report --top 50               More rows of the last run

Bounds are checked as in ordinary use. `Pkg.test` checks them all: for that, pass --julia-arg=--check-bounds=yes. \
The exit status is that of the tests, as with `jlat profile`.";

/// Profile a package's tests, with compile and run time for each @testset
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("project", |project| project.hide(true)))]
#[command(mut_arg("output", |output| output.help("Where to put the profile [default: jlat-out/<package>-tests]")))]
pub struct Args {
    /// The package's folder [default: the nearest package above the working folder]
    #[arg(value_name = "PACKAGE_DIR", value_hint = ValueHint::DirPath)]
    package: Option<PathBuf>,
    /// Arguments for the tests
    #[arg(value_name = "ARGS", last = true)]
    test_args: Vec<OsString>,
    #[command(flatten)]
    recording: Recording,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let suite = TestSuite::find(args.package.as_deref())?;
    let request =
        Request { script_args: args.test_args, ..args.recording.request(Program::Script(suite.script.clone())) };
    ensure!(request.project.is_none(), "tests run in their package's own environment; name it as PACKAGE_DIR");
    let settings = Settings::for_script(&suite.script)?;
    let folder = store::folder_named(&format!("{}-tests", suite.package_name));
    args.recording.run(folder, &settings, |julia| suite.prepare(julia, request))
}
