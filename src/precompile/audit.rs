//! Runs the script again, to find out whether each `precompile` call (directive) in a package left usable native code.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::package::Package;
use crate::analysis::Analysis;
use crate::experiments::children::{Children, Finished};
use crate::experiments::rerun::{Rerun, succeed};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    NotIncluded,
    MissingName,
    UnloadedPackage,
    Error,
    NoMethod,
    TooAbstract,
    Invalidated,
    OnlyInferred,
    Absent,
    /// The directive's arguments are local variables, so its signature cannot be looked up afterwards.
    Computed,
    Took,
}

impl Fate {
    pub fn is_failure(self) -> bool {
        self < Self::Computed
    }

    /// Whether the directive compiled nothing, so that the cache is the same without it.
    pub fn is_idle(self) -> bool {
        self <= Self::TooAbstract
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Audited {
    pub file: PathBuf,
    pub line: usize,
    pub outcome: Fate,
    /// The name, package or error at fault, or the method that invalidated it.
    pub culprit: Option<String>,
}

/// The name of the package under development, and its directives as the script finds them.
pub fn audit_in_place(analysis: &Analysis, wanted: &[String]) -> Result<(String, Vec<Audited>)> {
    let (rerun, children) = (Rerun::of(analysis.profile)?, Children::new()?);
    let package = Package::find(&rerun, analysis, wanted, &children)?;
    let audited = audit(&rerun, analysis, &package, |command| succeed(&children, command, "the script"))?;
    Ok((package.name, audited))
}

/// Runs the script once, since the packages that it loads and the methods that it defines decide what stays valid.
/// `run` may point Julia to a copy of the package.
pub fn audit(
    rerun: &Rerun,
    analysis: &Analysis,
    package: &Package,
    run: impl FnOnce(Command) -> Result<Finished>,
) -> Result<Vec<Audited>> {
    let (folder, victims) = (tempfile::tempdir()?, victims(analysis));
    let path = |name: &str| folder.path().join(name);
    fs::write(path("audit.jl"), include_str!("../../julia/precompile/audit.jl"))?;
    fs::write(path("internals.jl"), include_str!("../../julia/cache/src/internals.jl"))?;
    fs::write(path("victims"), victims.iter().flat_map(|(signature, _)| [signature, "\n"]).collect::<String>())?;
    let finished = run(rerun.script(&path("audit.jl"), &package.name, &path("answer")))?;
    let answer = fs::read_to_string(path("answer"));
    let answer =
        answer.ok().with_context(|| format!("Julia could not check the directives{}", finished.quoted_error()))?;
    let entry = |entry: &[&str]| {
        let outcome = serde_json::from_value(entry[2].into())?;
        let culprit = match outcome {
            Fate::Invalidated => entry[3].parse().ok().and_then(|number: usize| victims.get(number - 1)?.1.clone()),
            _ => Some(entry[3].to_owned()).filter(|culprit| !culprit.is_empty()),
        };
        Ok(Audited { file: entry[0].into(), line: entry[1].parse()?, outcome, culprit })
    };
    answer.split('\0').collect::<Vec<_>>().chunks_exact(4).map(entry).collect()
}

/// The signature of each call that was compiled again, with the method that had invalidated it.
fn victims(analysis: &Analysis) -> Vec<(String, Option<String>)> {
    let profile = analysis.profile;
    let (needs, mut victims) = (super::needs::of_types(profile), Vec::new());
    for cause in analysis.recompilations() {
        let method = cause.method().map(|method| {
            let place = profile.brief_location(profile[method].location);
            format!("`{}` of {} at {place}", profile.function_name(method), profile.package_of(method))
        });
        // Julia evaluates these, so their names have to be safe to write as code.
        let types = cause.recompiled.iter().map(|&(victim, _)| profile[victim].signature);
        let signatures = types.filter(|of| needs[of.0 as usize].is_ok()).filter_map(|of| profile.type_as_code(of));
        victims.extend(signatures.map(|signature| (signature, method.clone())));
    }
    victims
}
