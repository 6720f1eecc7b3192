//! What it costs to run a script under jlat, up to the finished report and pictures.

use std::ffi::OsString;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::Result;

use crate::harness::{Harness, Usage, repository};
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// [default: short.jl and tiny_instances.jl of benches/scripts, and examples/hcat/slow.jl]
    #[arg(value_name = "SCRIPT")]
    scripts: Vec<PathBuf>,
    /// The Julia environment of the scripts
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also time benches/scripts/groupby.jl, in an environment that has DataFrames
    #[arg(long, value_name = "DIR")]
    dataframes: Option<PathBuf>,
    /// Also time a package's test/runtests.jl, which may need only the package and the standard library
    #[arg(long, value_name = "DIR")]
    suite: Vec<PathBuf>,
    /// Also time SnoopCompile's workflow, from an environment that has it and SnoopCompileCore
    #[arg(long, value_name = "DIR")]
    snoop: Option<PathBuf>,
}

const SCRIPTS: [&str; 3] = ["benches/scripts/short.jl", "examples/hcat/slow.jl", "benches/scripts/tiny_instances.jl"];
/// Unless `--runs` is given, a script runs until `julia` has had about this long, within `ROUNDS`.
const SECONDS_PER_SCRIPT: f64 = 30.0;
const ROUNDS: (usize, usize) = (5, 50);
/// SnoopCompile is slow, and its ratios are large enough to show in a few runs.
const SNOOP_ROUNDS: usize = 3;

struct Workload {
    name: String,
    script: PathBuf,
    project: Option<PathBuf>,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let julia = harness.begin("Overhead")?;
    let snoop = args.snoop.as_deref().map(absolute).transpose()?;
    let mut columns = vec!["Script", "Runs", "`julia`", "jlat's time", "Its CPU time", "Its memory"];
    columns.extend(snoop.iter().flat_map(|_| ["SnoopCompile's time", "Its memory"]));
    table::header(&columns);
    for workload in workloads(args)? {
        let mut commands = workload.commands(harness, &julia, snoop.as_deref());
        // The first round fills the file cache and precompiles packages.
        harness.interleave(&mut commands, 1)?;
        let fitting = SECONDS_PER_SCRIPT / harness.measure(&mut commands[0])?.wall_s;
        let rounds = harness.runs.unwrap_or((fitting as usize).clamp(ROUNDS.0, ROUNDS.1));
        let mut usages = harness.interleave(&mut commands, rounds.min(SNOOP_ROUNDS))?;
        let later = harness.interleave(&mut commands[..2], rounds.saturating_sub(SNOOP_ROUNDS))?;
        usages.iter_mut().zip(later).for_each(|(usages, later)| usages.extend(later));
        // jlat waits beside its worker, so the memory of both counts.
        usages[1].iter_mut().for_each(|usage| usage.peak_bytes += usage.own_peak_bytes);
        table::row(&[vec![workload.name, rounds.to_string()], figures(&usages)].concat());
    }
    println!("\nGeometric means of interleaved runs, with 95% intervals.");
    Ok(())
}

/// The first usages are those of plain `julia`.
fn figures(usages: &[Vec<Usage>]) -> Vec<String> {
    let values = |tool: usize, of: fn(&Usage) -> f64| Vec::from_iter(usages[tool].iter().map(of));
    let against = |tool: usize, of| table::ratio(&values(0, of)[..usages[tool].len()], &values(tool, of));
    let [wall, cpu, memory]: [fn(&Usage) -> f64; 3] = [|it| it.wall_s, |it| it.cpu_s, |it| it.peak_bytes];
    let mut cells = vec![table::seconds(&values(0, wall)), against(1, wall), against(1, cpu), against(1, memory)];
    cells.extend((2..usages.len()).flat_map(|tool| [against(tool, wall), against(tool, memory)]));
    cells
}

fn workloads(args: &Args) -> Result<Vec<Workload>> {
    let scripts = if args.scripts.is_empty() { SCRIPTS.map(repository).into() } else { args.scripts.clone() };
    let scripts = scripts.into_iter().map(|script| (script, args.project.as_ref()));
    let groupby = args.dataframes.iter().map(|project| (repository("benches/scripts/groupby.jl"), Some(project)));
    let suites = args.suite.iter().map(|package| (package.join("test/runtests.jl"), Some(package)));
    let workload = |(script, project): (PathBuf, Option<&PathBuf>)| {
        let name = format!("`{}`", script.strip_prefix(repository("")).unwrap_or(&script).display());
        Ok(Workload { name, script: absolute(script)?, project: project.map(absolute).transpose()? })
    };
    scripts.chain(groupby).chain(suites).map(workload).collect()
}

impl Workload {
    /// Those of `julia`, jlat and perhaps SnoopCompile.
    fn commands(&self, harness: &Harness, julia: &Path, snoop: Option<&Path>) -> Vec<Command> {
        let project = self.project.as_ref().map(|it| OsString::from_iter(["--project=".as_ref(), it.as_os_str()]));
        let mut commands = vec![Command::new(julia), harness.profile()];
        commands.extend(snoop.map(|_| Command::new(julia)));
        commands.iter_mut().for_each(|command| _ = command.args(&project));
        if let Some(environment) = snoop {
            let load_path = OsString::from_iter(["@:".as_ref(), environment.as_os_str(), ":@stdlib".as_ref()]);
            commands[2].env("JULIA_LOAD_PATH", load_path).arg(repository("benches/scripts/snoop.jl"));
        }
        commands.iter_mut().for_each(|command| _ = command.arg(&self.script));
        commands
    }
}
