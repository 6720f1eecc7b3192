//! Whether `jlat check` passes reruns of an unchanged package, and fails three kinds of regression in it.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::harness::Harness;
use crate::table;

const PACKAGE: &str = include_str!("../scripts/Ledger.jl");
const SCRIPT: &str = "using Ledger, Dates\n\
    foreach(label -> print(Ledger.describe(label, [1.5, 4.0])), Any[1, 2.5, :rent, 'x'])\n\
    println(Ledger.totals([Date(2024, 1, 5), Date(2024, 2, 1)], [1.5, 2.0]))\n";
const REGRESSIONS: [(&str, &str, &str); 3] = [
    ("`@nospecialize` removed", "@nospecialize(label)", "label"),
    ("A new dependency", "using Dates", "using Dates, LibGit2"),
    ("Directives dropped", "precompile(totals", "# precompile(totals"),
];

pub fn run(harness: &Harness) -> Result<()> {
    let julia = harness.begin("Guarding")?;
    let (script, baseline) = (harness.scratch("main.jl"), harness.scratch("baseline.json"));
    fs::write(&script, SCRIPT)?;
    let folders = [harness.scratch(""), "@stdlib".into()];
    let variables = [
        ("JULIA_LOAD_PATH", std::env::join_paths(folders)?),
        ("JULIA_DEPOT_PATH", std::env::join_paths([harness.scratch("depot"), "".into()])?),
    ];
    let install = |source: &str| {
        fs::write(harness.scratch("Ledger.jl"), source)?;
        harness.measure(Command::new(&julia).args(["-e", "using Ledger"]).envs(variables.clone()))
    };
    let profile_and_check = |option: &str| {
        harness.measure(harness.profile().arg(&script).envs(variables.clone()))?;
        anyhow::Ok(
            harness.jlat("check").arg(harness.scratch("out")).arg("--baseline").arg(&baseline).arg(option).output()?,
        )
    };

    install(PACKAGE)?;
    ensure!(profile_and_check("--save-baseline")?.status.success(), "the baseline could not be saved");
    let (reruns, mut passed) = (harness.runs.unwrap_or(20), 0);
    for _ in 0..reruns {
        passed += usize::from(profile_and_check("--format=json")?.status.success());
    }
    table::header(&["Change", "Check", "Causes"]);
    table::row(&["None".into(), format!("passes {passed} of {reruns}"), String::new()]);
    for (name, old, new) in REGRESSIONS {
        install(&PACKAGE.replace(old, new))?;
        let check: Value = serde_json::from_slice(&profile_and_check("--format=json")?.stdout)?;
        let limits = check["limits"].as_array().into_iter().flatten();
        let causes: Vec<&str> = limits.filter_map(|limit| limit["cause"].as_str()).collect();
        table::row(&[name.into(), if check["passed"] == true { "PASSES" } else { "fails" }.into(), causes.join(". ")]);
    }
    Ok(())
}
