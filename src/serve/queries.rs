//! The API's answers about stored runs. Each is what the command of that name prints with `--format json`.

use std::path::Path;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::to_string;

use super::routes::Refusal;
use super::runs::Runs;
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::diff::{Diff, Snapshot};
use crate::model::Profile;
use crate::rules::{self, Diagnosis, Settings};
use crate::views::html;
use crate::views::invalidations::Invalidations;
use crate::views::report::{Report, SCHEMA};
use crate::views::specializations::Specializations;
use crate::views::why::{Dispatch, Why};

#[derive(Deserialize)]
pub struct Parameters {
    function: Option<String>,
    module: Option<String>,
}

#[derive(Deserialize)]
pub struct Pair {
    old: String,
    new: String,
}

pub fn of_run(runs: &Runs, id: &str, query: &str, parameters: &Parameters) -> Result<String, Refusal> {
    let profile = open(runs, id)?;
    let analysis = Analysis::new(&profile);
    let selection = || Selection::new(&profile, parameters.function.as_deref(), parameters.module.as_deref());
    Ok(match query {
        "report" => to_string(&Report::new(&analysis, &diagnose(&analysis)?))?,
        "specializations" => to_string(&Specializations::new(&analysis, &analysis.listing(&selection())))?,
        "invalidations" => to_string(&Invalidations::new(&analysis, usize::MAX))?,
        "why" => {
            let missing = || Refusal::new(StatusCode::BAD_REQUEST, "name a function with `?function=NAME`");
            let name = parameters.function.as_deref().ok_or_else(missing)?;
            let unknown = || not_found(format!("this run compiled nothing named `{name}`"));
            to_string(&Why::new(&analysis, name, &selection(), usize::MAX).ok_or_else(unknown)?)?
        }
        "dispatch" => {
            let mut sites = serde_json::to_value(Dispatch::new(&analysis, None, usize::MAX))?;
            sites["schema"] = SCHEMA.into();
            sites.to_string()
        }
        "page" => html::data(&analysis, &diagnose(&analysis)?)?,
        _ => return Err(not_found("ask for report, specializations, why, dispatch or invalidations".into())),
    })
}

pub fn diff(runs: &Runs, Pair { old, new }: &Pair) -> Result<String, Refusal> {
    let snapshot = |id| {
        let profile = open(runs, id)?;
        let analysis = Analysis::new(&profile);
        Ok::<_, Refusal>(Snapshot::new(&analysis, &diagnose(&analysis)?.findings))
    };
    Ok(to_string(&Diff::new(&snapshot(old)?, &snapshot(new)?))?)
}

fn open(runs: &Runs, id: &str) -> Result<Profile, Refusal> {
    let run = runs.find(id).ok_or_else(|| not_found("there is no such run; `/api/runs` lists them".into()))?;
    Ok(Profile::open(&run.path)?)
}

fn diagnose(analysis: &Analysis) -> anyhow::Result<Diagnosis> {
    Ok(rules::diagnose(analysis, &Settings::for_script(Path::new(&analysis.profile.run.script))?))
}

fn not_found(message: String) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, message)
}
