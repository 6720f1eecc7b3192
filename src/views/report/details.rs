//! The report's costs before and after Julia's own compiler: by macro, and by LLVM pass.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Site;
use crate::model::{Activity, InstanceId, MethodId, NameId, Nanos, Phase, Profile};
use crate::views::format::Seconds;

#[derive(Debug, Clone, Serialize)]
pub struct MacroRow {
    pub name: String,
    #[serde(flatten)]
    pub site: Site,
    pub expansions: usize,
    /// The time to run the macro, without compiling it or lowering what it returns.
    pub total_s: Seconds,
}

/// LLVM's passes over all the costly instances of one method.
#[derive(Debug, Clone, Serialize)]
pub struct PassesRow {
    /// Absent for an LLVM module that belongs to no single instance.
    pub function: Option<String>,
    #[serde(flatten)]
    pub site: Site,
    pub total_s: Seconds,
    pub passes: Vec<PassRow>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PassRow {
    pub name: String,
    pub total_s: Seconds,
}

pub(super) fn macros(profile: &Profile) -> Vec<MacroRow> {
    let mut costs: FxHashMap<MethodId, (Nanos, usize)> = FxHashMap::default();
    for node in profile.nodes.iter().filter(|node| node.phase == Phase::Macro) {
        if let Activity::Macro { method, .. } = node.activity {
            let (time, expansions) = costs.entry(method).or_default();
            (*time, *expansions) = (*time + node.own, *expansions + 1);
        }
    }
    let mut costs: Vec<_> = costs.into_iter().collect();
    costs.sort_by_key(|&(method, cost)| (Reverse(cost), method));
    let rows = costs.into_iter().map(|(method, (time, expansions))| MacroRow {
        name: profile.function_name(method),
        site: Site::new(profile, Some(profile[method].location)),
        expansions,
        total_s: Seconds(time),
    });
    rows.collect()
}

pub(super) fn llvm_passes(profile: &Profile) -> Vec<PassesRow> {
    let mut methods: FxHashMap<_, (Option<InstanceId>, FxHashMap<NameId, Nanos>)> = FxHashMap::default();
    for module in &profile.passes {
        let method = module.instance.map(|instance| profile[instance].method);
        let (_, times) = methods.entry(method).or_insert((module.instance, FxHashMap::default()));
        for &(pass, time) in &module.times {
            times.entry(pass).and_modify(|sum| *sum = sum.saturating_add(time)).or_insert(time);
        }
    }
    let row = |(instance, times): (Option<InstanceId>, FxHashMap<NameId, Nanos>)| {
        let mut times: Vec<_> = times.into_iter().collect();
        times.sort_by_key(|&(pass, time)| (Reverse(time), pass));
        let pass = |&(pass, time): &(NameId, Nanos)| PassRow { name: profile[pass].to_owned(), total_s: Seconds(time) };
        PassesRow {
            function: instance.map(|instance| profile.instance_name(instance)),
            site: instance.map(|instance| Site::of_instance(profile, instance)).unwrap_or_default(),
            total_s: Seconds(times.iter().fold(0, |sum, &(_, time)| sum.saturating_add(time))),
            passes: times.iter().map(pass).collect(),
        }
    };
    let mut rows: Vec<PassesRow> = methods.into_values().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.total_s));
    rows
}
