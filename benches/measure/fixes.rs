//! What `jlat fix` saves on the slow cases, by plain `julia` on a copy of each before and after.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::harness::Harness;
use crate::labels::{Case, Selection};
use crate::statistics::typical;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Measure CPU time, for a machine that is busy with other work
    #[arg(long)]
    cpu_time: bool,
    /// Save the report of `jlat fix` on each case in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

const SCRIPT: &str = "slow.jl";

struct Effect {
    /// The time after over the time before.
    ratio: f64,
    is_output_same: bool,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let julia = harness.begin("Fixes")?;
    table::header(&["Case", "Before", "After", "Ratio", "Output", "Kept"]);
    let slow = args.selection.cases()?.into_iter().filter(|case| !case.is_healthy());
    let effects: Vec<Effect> = slow.map(|case| row(harness, args, &julia, &case)).collect::<Result<_>>()?;
    let halved = effects.iter().filter(|effect| effect.ratio <= 0.5).count();
    let changed = effects.iter().filter(|effect| !effect.is_output_same).count();
    println!(
        "\nThe time of {halved} of {} cases is at least halved, and the output of {changed} changes.",
        effects.len()
    );
    Ok(())
}

fn row(harness: &Harness, args: &Args, julia: &Path, case: &Case) -> Result<Effect> {
    let copy = harness.scratch(&case.name());
    fs::create_dir(&copy)?;
    for entry in fs::read_dir(&case.folder)? {
        let name = entry?.file_name();
        fs::write(copy.join(&name), fs::read(case.folder.join(&name))?)?;
    }
    let options = || case.julia_args.iter().chain(&case.project_arg);
    let mut fix = harness.jlat("fix");
    fix.args(options().map(|option| format!("--julia-arg={option}"))).args(["--write", SCRIPT]).current_dir(&copy);
    let report = harness.json(&mut fix)?;
    if let Some(folder) = &args.keep {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(case.name() + ".json"), format!("{report:#}"))?;
    }
    let kept = report["rewrites"].as_array().into_iter().flatten().filter(|rewrite| rewrite["kept"] == true);
    let kept: Vec<&str> = kept.filter_map(|rewrite| rewrite["summary"].as_str()).collect();
    if kept.is_empty() {
        let [before, after, ratio, output] = Default::default();
        table::row(&[case.name(), before, after, ratio, output, "nothing".into()]);
        return Ok(Effect { ratio: 1.0, is_output_same: true });
    }

    let (mut times, mut outputs) = ([Vec::new(), Vec::new()], Vec::new());
    for _ in 0..harness.runs.unwrap_or(3) {
        for (folder, times) in [&case.folder, &copy].into_iter().zip(&mut times) {
            let usage = harness.measure(Command::new(julia).args(options()).arg(SCRIPT).current_dir(folder))?;
            times.push(if args.cpu_time { usage.cpu_s } else { usage.wall_s });
            outputs.push(fs::read(harness.stdout())?);
        }
    }
    let ([before, after], is_output_same) = (&times, outputs.iter().all(|output| *output == outputs[0]));
    let output = if is_output_same { "same" } else { "DIFFERS" }.to_owned();
    let ratio = table::ratio(before, after);
    table::row(&[case.name(), table::seconds(before), table::seconds(after), ratio, output, kept.join("; ")]);
    Ok(Effect { ratio: typical(after) / typical(before), is_output_same })
}
