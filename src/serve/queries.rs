//! The API's answers about stored runs. Each is what the command of that name prints with `--format json`.

use std::path::Path;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::to_string;

use super::refusal::Refusal;
use super::shared::Shared;
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::diff::{Diff, Snapshot};
use crate::model::Profile;
use crate::rules::{self, Diagnosis};
use crate::views::html;
use crate::views::invalidations::InvalidationReport;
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

pub fn of_run(shared: &Shared, id: &str, query: &str, parameters: &Parameters) -> Result<String, Refusal> {
    let profile = open(shared, id)?;
    let analysis = Analysis::new(&profile);
    let selection = || Selection::new(&profile, parameters.function.as_deref(), parameters.module.as_deref());
    Ok(match query {
        "report" => match diagnose(shared, &analysis) {
            (diagnosis, None) => to_string(&Report::new(&analysis, &diagnosis))?,
            (_, Some(error)) => return Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)),
        },
        "specializations" => to_string(&Specializations::new(&analysis, &analysis.listing(&selection())))?,
        "invalidations" => to_string(&InvalidationReport::new(&analysis, usize::MAX))?,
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
        "page" => html::data(&analysis, &diagnose(shared, &analysis).0)?,
        _ => return Err(not_found("ask for report, specializations, why, dispatch or invalidations".into())),
    })
}

pub fn diff(shared: &Shared, Pair { old, new }: &Pair) -> Result<String, Refusal> {
    let snapshot = |id| {
        let profile = open(shared, id)?;
        let analysis = Analysis::new(&profile);
        let (diagnosis, error) = diagnose(shared, &analysis);
        Ok::<_, Refusal>((Snapshot::new(&analysis, &diagnosis.findings), error))
    };
    let ((old, old_error), (new, new_error)) = (snapshot(old)?, snapshot(new)?);
    let mut diff = Diff::new(&old, &new);
    diff.warnings.extend(
        old_error.or(new_error).map(|_| "`jlat.toml` cannot be used, so the findings follow the defaults".into()),
    );
    Ok(to_string(&diff)?)
}

fn open(shared: &Shared, id: &str) -> Result<Profile, Refusal> {
    let run = shared.runs.find(id).ok_or_else(|| not_found("there is no such run; `/api/runs` lists them".into()))?;
    Ok(Profile::open(&run.path)?)
}

/// Returns the findings and, if the script's `jlat.toml` could not be used for them, the reason.
fn diagnose(shared: &Shared, analysis: &Analysis) -> (Diagnosis, Option<String>) {
    let (settings, error) = shared.settings.read(Path::new(&analysis.profile.run.script));
    (rules::diagnose(analysis, &settings), error)
}

fn not_found(message: String) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, message)
}
