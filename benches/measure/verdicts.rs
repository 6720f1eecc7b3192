//! Whether `jlat compare` sees a real gain, and sees none where there is none.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::harness::{Harness, number, repository};
use crate::labels::Selection;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// How often to compare benches/scripts/short.jl with itself
    #[arg(long, value_name = "N", default_value_t = 20)]
    self_tries: usize,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let cases = args.selection.cases()?;
    harness.begin("Verdicts")?;
    let compare = |a: &Path, b: &Path| {
        harness.json(harness.jlat("compare").args([a, b]).args(harness.runs.map(|runs| format!("--runs={runs}"))))
    };
    table::header(&["Case", "Verdict", "Fixed / slow", "Runs of each", "Output"]);
    let mut pairs = Vec::new();
    for case in cases.iter().filter(|case| !case.is_healthy()) {
        let [slow, fixed] = ["slow.jl", "fixed.jl"].map(|script| case.folder.join(script));
        if fs::read(&slow)? != fs::read(&fixed)? {
            let result = compare(&slow, &fixed)?;
            let [value, low, high] = ["value", "low", "high"].map(|field| number(&result["wall_s"]["ratio"][field]));
            let [verdict, output] =
                ["verdict", "output"].map(|field| result[field].as_str().unwrap_or_default().into());
            let ratio = format!("{value:.2}x ({low:.2} to {high:.2})");
            table::row(&[case.name(), verdict, ratio, result["runs"].to_string(), output]);
            pairs.push(result);
        }
    }
    println!();
    table::header(&["Comparison", "Result", "Runs of each, on average"]);
    summarise("Slow against fixed", "faster", &pairs);
    let script = repository("benches/scripts/short.jl");
    let tries: Vec<Value> = (0..args.self_tries).map(|_| compare(&script, &script)).collect::<Result<_>>()?;
    summarise("A script against itself", "same", &tries);
    Ok(())
}

fn summarise(what: &str, expected: &str, results: &[Value]) {
    if !results.is_empty() {
        let right = results.iter().filter(|result| result["verdict"] == expected).count();
        let runs = results.iter().map(|result| number(&result["runs"])).sum::<f64>() / results.len() as f64;
        table::row(&[what.into(), format!("`{expected}` in {right} of {}", results.len()), format!("{runs:.1}")]);
    }
}
