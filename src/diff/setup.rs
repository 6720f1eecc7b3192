//! The conditions of a run, which have to be equal for its numbers to be comparable with another's.

use serde::{Deserialize, Serialize};

use crate::model::{Probe, Profile};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub julia_version: String,
    /// Without `--project`, since two checkouts of one project differ in it.
    pub julia_args: Vec<String>,
    pub script_args: Vec<String>,
    pub threads: Option<u16>,
    pub probes: Vec<Probe>,
}

impl Setup {
    pub fn of(profile: &Profile) -> Self {
        let probes = profile.runtime.iter().flat_map(|runtime| &runtime.probes);
        Self {
            julia_version: profile.run.julia_version.clone(),
            julia_args: profile.run.julia_args.iter().filter(|arg| !arg.starts_with("--project")).cloned().collect(),
            script_args: profile.run.script_args.clone(),
            threads: profile.runtime.as_ref().map(|runtime| runtime.threads),
            probes: probes.filter(|state| state.failure.is_none()).map(|state| state.probe).collect(),
        }
    }

    /// One sentence for each way in which `new` differs.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let words = |args: &[String]| if args.is_empty() { "none".into() } else { format!("`{}`", args.join(" ")) };
        let threads = self.threads.zip(new.threads).unwrap_or_default();
        let values = [
            ("Julia versions", self.julia_version.clone(), new.julia_version.clone()),
            ("Julia's flags", words(&self.julia_args), words(&new.julia_args)),
            ("the script's arguments", words(&self.script_args), words(&new.script_args)),
            ("thread counts", threads.0.to_string(), threads.1.to_string()),
        ];
        let changed = values.into_iter().filter(|(_, old, new)| old != new);
        let probes = [("old", self, new), ("new", new, self)].into_iter().filter_map(|(which, one, other)| {
            let extra = one.probes.iter().filter(|probe| !other.probes.contains(probe));
            let names: Vec<_> = extra.map(|probe| probe.name()).collect();
            (!names.is_empty()).then(|| format!("probes differ: only the {which} run had {}", names.join(", ")))
        });
        changed.map(|(what, old, new)| format!("{what} differ: {old}, then {new}")).chain(probes).collect()
    }
}
