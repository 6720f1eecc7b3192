//! The counts of a run that was accepted, in a file that is small enough to commit and to review.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::counts::{by_function, invalidations};
use super::size;
use crate::analysis::Analysis;
use crate::diff::{Setup, ending};
use crate::model::last_part;
use crate::model::seconds;

const SCHEMA: u32 = 1;
const SAVE_AGAIN: &str = "save it again with `jlat check --save-baseline`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub schema: u32,
    /// Without its folder, which differs between machines.
    pub script: String,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(rename = "compile_s")]
    pub compile_counter_s: f64,
    pub specializations: u64,
    pub invalidations: Option<u64>,
    /// Specializations by `Module.name`.
    pub functions: BTreeMap<String, u64>,
    /// LLVM instructions by `Module.name`. Absent where they were not measured.
    pub llvm_instructions: Option<BTreeMap<String, u64>>,
    /// The packages that were loaded. Absent where that was not measured.
    pub packages: Option<BTreeSet<String>>,
}

impl Baseline {
    pub fn of(analysis: &Analysis) -> Result<Self> {
        let profile = analysis.profile;
        if let Some(ending) = ending(profile.status()) {
            bail!("the run {ending}, and a baseline needs one that succeeded");
        }
        let functions = by_function(analysis);
        Ok(Self {
            llvm_instructions: size::instructions(profile, &functions),
            packages: size::packages(profile),
            schema: SCHEMA,
            script: script_name(analysis).to_owned(),
            setup: Setup::of(profile),
            compile_counter_s: (seconds(profile.counters.compile) * 1e3).round() / 1e3,
            specializations: functions.values().map(|made| made.len() as u64).sum(),
            invalidations: invalidations(profile),
            functions: functions.into_iter().map(|(name, made)| (name, made.len() as u64)).collect(),
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct SchemaOnly {
            schema: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let unreadable = || format!("it is not a jlat baseline; {SAVE_AGAIN}");
        let SchemaOnly { schema } = serde_json::from_str(text).with_context(unreadable)?;
        ensure!(schema <= SCHEMA, "a newer jlat wrote it; upgrade jlat, or {SAVE_AGAIN}");
        serde_json::from_str(text).with_context(unreadable)
    }

    /// How the run's conditions differ. Fails if its counts cannot be compared at all.
    pub(super) fn differences(&self, analysis: &Analysis) -> Result<Vec<String>> {
        let setup = Setup::of(analysis.profile);
        let (stored, used) = (&self.setup.julia_version, &setup.julia_version);
        ensure!(
            stored.split('.').take(2).eq(used.split('.').take(2)),
            "the baseline is from Julia {stored} and this run from {used}, which specializes differently\n\
             Keep one baseline for each minor version, and choose it with `--baseline FILE`."
        );
        let script = script_name(analysis);
        let other_script = (script != self.script).then(|| format!("scripts differ: {}, then {script}", self.script));
        let differences = other_script.into_iter().chain(self.setup.differences(&setup));
        Ok(differences.map(|difference| format!("between the baseline and this run, {difference}")).collect())
    }
}

fn script_name<'p>(analysis: &Analysis<'p>) -> &'p str {
    last_part(&analysis.profile.run.script)
}
