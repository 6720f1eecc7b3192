use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::flags::JuliaFlags;
use super::output::{self, printable};
use crate::guest::package;
use crate::toolchain::{Julia, announce};

const EXAMPLES: &str = "\
Examples:
  jlat install-package                  Then, in Julia: using JLat; @jlat f(x)
  jlat install-package --julia +1.10

It adds JLat to Julia's shared environment, such as @v1.12, which every project can load from. It needs no network. \
Run it again after you upgrade or move jlat. To undo it, run `Pkg.rm(\"JLat\")` in that environment.";

/// Make the Julia package JLat loadable, for `@jlat` in the REPL and in notebooks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("project", |project| project.help("Add it to this environment instead")))]
#[command(mut_arg("julia_args", |arg| arg.hide(true)), mut_arg("without", |arg| arg.hide(true)))]
pub struct Args {
    #[command(flatten)]
    julia: JuliaFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (julia, source) = (args.julia.julia()?, tempfile::tempdir()?);
    package::unpack(source.path())?;
    fs::write(source.path().join("program.txt"), std::env::current_exe()?.as_os_str().as_encoded_bytes())?;
    announce("Installing", format_args!("JLat for Julia {}", julia.version));
    let project = args.julia.project.unwrap_or("@v#.#".into());
    let mut command = julia.command(Some(&project), include_str!("../../julia/install_package.jl"));
    let environment = Julia::output_of(command.arg(source.path())).context("Pkg cannot add JLat")?;
    output::print(format_args!(
        "JLat is in {}. In Julia, run `using JLat`, then `@jlat f(x)`.\n",
        printable(environment)
    ))?;
    Ok(ExitCode::SUCCESS)
}
