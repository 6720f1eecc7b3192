//! Whether a known sleep is charged to the phase that it was in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;

use anyhow::Result;

use crate::harness::{Harness, repository};
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// How long to sleep in each phase
    #[arg(long, value_name = "SECONDS", default_value_t = 1.0)]
    sleep: f64,
}

#[derive(Default)]
struct Times {
    slept: Vec<f64>,
    /// Empty if the probes do not measure the phase.
    reported: Vec<f64>,
    /// In a run that did not sleep.
    awake: Vec<f64>,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    harness.begin("Phases")?;
    // The sleeping package's cache stays out of the user's depot.
    let depot = OsString::from_iter([harness.scratch("depot").as_os_str(), ":".as_ref()]);
    let profile = |sleep: f64| {
        let (mut command, script) = (harness.profile(), repository("benches/scripts/sleeps.jl"));
        harness.measure(command.arg(script).arg(sleep.to_string()).env("JULIA_DEPOT_PATH", &depot))
    };
    profile(0.0)?;
    let mut phases: BTreeMap<String, Times> = BTreeMap::new();
    for _ in 0..harness.runs.unwrap_or(3) {
        profile(0.0)?;
        let awake = harness.report()?;
        profile(args.sleep)?;
        let (printed, report) = (fs::read_to_string(harness.stdout())?, harness.report()?);
        for (phase, slept) in printed.lines().filter_map(|line| line.split_once(' ')) {
            let times = phases.entry(phase.into()).or_default();
            times.slept.push(slept.parse()?);
            times.reported.extend(report["phases"][phase].as_f64());
            times.awake.extend(awake["phases"][phase].as_f64());
        }
    }
    table::header(&["Phase", "Slept", "Reported", "Reported / slept", "Less a run without sleeps"]);
    for (phase, Times { slept, reported, awake }) in phases {
        let shares: Vec<f64> = reported.iter().zip(&slept).map(|(reported, slept)| reported / slept).collect();
        let gains = reported.iter().zip(&awake).map(|(reported, awake)| reported - awake);
        let net: Vec<f64> = gains.zip(&slept).map(|(gain, slept)| gain / slept).collect();
        let reported = if reported.is_empty() { "not measured".into() } else { table::seconds(&reported) };
        table::row(&[
            format!("`{phase}`"),
            table::seconds(&slept),
            reported,
            table::range(&shares),
            table::range(&net),
        ]);
    }
    Ok(())
}
