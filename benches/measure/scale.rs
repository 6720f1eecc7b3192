//! Whether the commands that read a profile grow in step with it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::generate::generate;
use crate::harness::{Harness, Usage};
use crate::statistics::typical;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// The instances in the smaller profile. The larger has ten times as many
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    instances: u32,
}

const COMMANDS: [&str; 4] = ["report", "flamegraph", "diff", "report --format html"];

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let sizes = [args.instances, args.instances * 10];
    let path = |size: u32, edition: u32| harness.scratch(&format!("{size}-{edition}.jlat"));
    let mut compile_s = Vec::new();
    for size in sizes {
        compile_s.push(generate(&path(size, 0), size, 0)?);
        generate(&path(size, 1), size, 1)?;
    }
    let megabytes = |path: &Path| anyhow::Ok(format!("{:.2} MB", fs::metadata(path)?.len() as f64 / 1e6));
    println!("### Scale: {} and {} instances\n", sizes[0], sizes[1]);
    table::header(&["Command", "Time", "Growth", "Peak memory", "Growth", "Of the compile time", "Larger output"]);
    for name in COMMANDS {
        let mut commands = sizes.map(|size| {
            let mut words = name.split(' ');
            let mut command = harness.jlat(words.next().unwrap_or_default());
            command.args(words).arg(path(size, 0)).args((name == "diff").then(|| path(size, 1)));
            command
        });
        let mut usages = [Vec::new(), Vec::new()];
        // The larger goes last, which leaves its output to be measured.
        for size in (0..harness.runs.unwrap_or(3)).flat_map(|_| 0..2) {
            usages[size].push(harness.measure(&mut commands[size])?);
        }
        let values =
            |field: fn(&Usage) -> f64| usages.each_ref().map(|usages| Vec::from_iter(usages.iter().map(field)));
        let (times, memory) = (values(|usage| usage.wall_s), values(|usage| usage.peak_bytes));
        table::row(&[
            format!("`{name}`"),
            format!("{}, {}", table::seconds(&times[0]), table::seconds(&times[1])),
            table::ratio(&times[0], &times[1]),
            format!("{}, {}", table::mebibytes(&memory[0]), table::mebibytes(&memory[1])),
            table::ratio(&memory[0], &memory[1]),
            format!("{:.2}%", typical(&times[1]) / compile_s[1] * 100.0),
            megabytes(&harness.stdout())?,
        ]);
    }
    println!(
        "\nThe larger profile is {} and records {:.0} s of compilation.",
        megabytes(&path(sizes[1], 0))?,
        compile_s[1]
    );
    Ok(())
}
