//! What a run compiled, counted so that neither the machine's speed nor a moved line changes the numbers.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::rebuilds::Rebuilds;
use crate::diff::without_numbering;
use crate::model::{InstanceId, Location, Nanos, Probe, Profile, TOP_LEVEL};
use crate::rules::Finding;

/// The specializations of each function, under `Module.name`. A module's anonymous functions count as one.
pub fn by_function(analysis: &Analysis) -> BTreeMap<String, Vec<InstanceId>> {
    let profile = analysis.profile;
    let mut functions: BTreeMap<String, Vec<InstanceId>> = BTreeMap::new();
    let rebuilds = Rebuilds::new(profile);
    let counts = |instance: &&InstanceId| analysis.entry_of(**instance).is_none_or(|entry| !rebuilds.caused(entry));
    for cost in analysis.methods.iter().filter(|cost| cost.specializations.iter().any(|it| counts(&it))) {
        let name = cost.method.map_or_else(
            || format!("Main.{TOP_LEVEL}"),
            |method| {
                let module = &profile[profile[profile[method].function].module];
                format!("{}.{}", without_numbering(module), without_numbering(&profile.function_name(method)))
            },
        );
        functions.entry(name).or_default().extend(cost.specializations.iter().filter(counts));
    }
    functions
}

/// The distinct instances that were invalidated. `None` without the probe.
pub fn invalidations(profile: &Profile) -> Option<u64> {
    let victims = profile.invalidations.iter().flat_map(|invalidation| &invalidation.victims);
    let distinct: FxHashSet<InstanceId> = victims.map(|&(victim, _)| victim).collect();
    profile.ran(Probe::Invalidations).then_some(distinct.len() as u64)
}

/// The line that each instance is blamed on: that of the finding which explains it, or else that of its entry.
pub struct Blame<'a> {
    analysis: &'a Analysis<'a>,
    explained: FxHashMap<InstanceId, Location>,
}

impl<'a> Blame<'a> {
    pub fn new(analysis: &'a Analysis<'a>, findings: &[Finding]) -> Self {
        let mut explained = FxHashMap::default();
        for finding in findings.iter().rev() {
            let instances = finding.nodes.iter().filter_map(|&node| analysis.profile[node].instance);
            explained.extend(instances.filter_map(|instance| Some((instance, finding.place.as_ref()?.location))));
        }
        Self { analysis, explained }
    }

    /// The line that is blamed for the most time of these instances.
    pub fn line(&self, instances: impl IntoIterator<Item = InstanceId>) -> Option<Location> {
        let mut times: FxHashMap<Location, Nanos> = FxHashMap::default();
        for instance in instances {
            if let Some(line) =
                self.explained.get(&instance).copied().or_else(|| self.analysis.entry_of(instance)?.line)
            {
                *times.entry(line).or_default() += self.analysis.cost(instance).total;
            }
        }
        times.into_iter().max_by_key(|&(line, time)| (time, line)).map(|(line, _)| line)
    }
}
