//! What it costs to run a script under jlat, up to the finished report and pictures.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::harness::{Harness, Usage, number, repository};
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// [default: benches/scripts/short.jl and examples/hcat/slow.jl]
    #[arg(value_name = "SCRIPT")]
    scripts: Vec<PathBuf>,
    /// The Julia environment of the scripts
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also time SnoopCompile's workflow, from an environment that has it and SnoopCompileCore
    #[arg(long, value_name = "DIR")]
    snoop: Option<PathBuf>,
}

const TOOLS: [&str; 3] = ["julia", "jlat", "SnoopCompile"];
const SHORT: &str = "benches/scripts/short.jl";

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let julia = harness.begin("Overhead")?;
    let defaults = [SHORT, "examples/hcat/slow.jl"].map(repository);
    let scripts = if args.scripts.is_empty() { defaults.as_slice() } else { &args.scripts };
    let rounds = harness.runs.unwrap_or(5);
    let project = args.project.as_ref().map(|folder| OsString::from_iter(["--project=".as_ref(), folder.as_os_str()]));
    let commands = |script: &Path| {
        let mut commands = vec![Command::new(&julia), harness.profile()];
        commands.extend(args.snoop.as_ref().map(|_| Command::new(&julia)));
        commands.iter_mut().for_each(|command| _ = command.args(&project));
        if let Some(environment) = &args.snoop {
            let load_path = OsString::from_iter(["@:".as_ref(), environment.as_os_str(), ":@stdlib".as_ref()]);
            commands[2].env("JULIA_LOAD_PATH", load_path).arg(repository("benches/scripts/snoop.jl"));
        }
        commands.iter_mut().for_each(|command| _ = command.arg(script));
        commands
    };
    // Fills the file cache, and precompiles packages.
    harness.interleave(&mut commands(&repository(SHORT)), 1)?;

    table::header(&["Script", "Tool", "Time", "Against julia", "Peak memory", "Against julia"]);
    for script in scripts {
        if project.is_some() {
            harness.measure(&mut commands(script)[0])?;
        }
        let usages = harness.interleave(&mut commands(script), rounds)?;
        let compile_s = number(&harness.report()?["compile_s"]);
        let name = script.strip_prefix(repository("")).unwrap_or(script).display();
        let times = |tool: usize| Vec::from_iter(usages[tool].iter().map(|usage| usage.wall_s));
        let memory = |tool: usize| {
            // jlat waits beside its worker, so both count.
            let peak =
                |usage: &Usage| usage.peak_bytes + if TOOLS[tool] == "jlat" { usage.own_peak_bytes } else { 0.0 };
            Vec::from_iter(usages[tool].iter().map(peak))
        };
        for (tool, tool_name) in TOOLS.iter().enumerate().take(usages.len()) {
            let against = |values: &dyn Fn(usize) -> Vec<f64>| {
                if tool == 0 { String::new() } else { table::ratio(&values(0), &values(tool)) }
            };
            table::row(&[
                if tool == 0 { format!("`{name}`, {compile_s:.1} s of compilation") } else { String::new() },
                tool_name.to_string(),
                table::seconds(&times(tool)),
                against(&times),
                table::mebibytes(&memory(tool)),
                against(&memory),
            ]);
        }
    }
    println!("\nGeometric means of {rounds} interleaved runs, with 95% intervals.");
    Ok(())
}
