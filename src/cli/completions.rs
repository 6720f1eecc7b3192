use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use super::output;

const EXAMPLES: &str = "\
Examples:
  jlat completions bash > ~/.local/share/bash-completion/completions/jlat
  jlat completions fish > ~/.config/fish/completions/jlat.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "jlat", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
