//! What lies behind a breach of a limit on the whole run, in words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::model::{InstanceId, count};
use crate::precompile::needs;

/// The function that grew most, or else the package whose calls are no longer cached.
pub fn of_specializations(
    analysis: &Analysis,
    functions: &BTreeMap<String, Vec<InstanceId>>,
    before: Option<&BTreeMap<String, u64>>,
) -> Option<String> {
    let earlier = |name: &str| before.and_then(|before| before.get(name)).map_or(0, |&number| number as usize);
    let growth = |(name, made): (&String, &Vec<InstanceId>)| made.len().saturating_sub(earlier(name));
    let (name, made) = functions.iter().max_by_key(|&function| (growth(function), Reverse(function.0)))?;
    if before.is_none() {
        return Some(format!("`{name}` has most, {}", count(made.len())));
    }

    // When a package loses its precompile directives, many functions gain an instance or two, all under calls into it.
    let total: usize = functions.iter().map(growth).sum();
    let new = functions.iter().flat_map(|function| function.1.iter().rev().take(growth(function)));
    let (calls, mut beneath) = (package_calls(analysis), BTreeMap::<&str, Vec<InstanceId>>::new());
    for &(package, call) in new.filter_map(|instance| calls.get(instance)) {
        beneath.entry(package).or_default().push(call);
    }
    beneath.values_mut().for_each(|calls| calls.sort_unstable());
    let costliest = beneath.iter().max_by_key(|(_, calls)| calls.len());
    let is_spread = 4 * growth((name, made)) < total;
    Some(match costliest.filter(|(_, calls)| is_spread && 2 * calls.len() > total) {
        Some((package, calls)) => {
            let call = calls.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?[0];
            format!(
                "{} of the {} new ones are for calls into {package}, such as `{}`; if it cached them before, its \
                 directives or workload are gone or stale (`jlat precompile --audit`)",
                count(calls.len()),
                count(total),
                analysis.profile.instance_name(call)
            )
        }
        None => format!("`{name}` grew most, from {} to {}", count(earlier(name)), count(made.len())),
    })
}

/// For each instance, the outermost call of a package, or on its types, that led to compiling it, with that package.
fn package_calls<'p>(analysis: &Analysis<'p>) -> FxHashMap<InstanceId, (&'p str, InstanceId)> {
    let profile = analysis.profile;
    let in_package = |call: InstanceId| {
        Some((profile.package_of(profile[call].method?), call)).filter(|it| !["Main", "Base", "Core"].contains(&it.0))
    };
    let (mut calls, needs) = (FxHashMap::default(), needs::of_types(profile));
    // A package is also called through Base, as in `collect(lexer)`.
    let on_its_types =
        |call: InstanceId| Some((*needs[profile[call].signature.0 as usize].as_ref().ok()?.first()?, call));
    for entry in &analysis.entries {
        let running = profile.frames_of(entry.stack).filter_map(|frame| in_package(frame.instance?)).last();
        for node in entry.nodes(profile).map(|id| &profile[id]) {
            let inferring = profile[node.parent].instance.and_then(|caller| calls.get(&caller).copied());
            if let Some(instance) = node.instance
                && let Some(call) =
                    running.or(inferring).or_else(|| in_package(instance)).or_else(|| on_its_types(instance))
            {
                calls.entry(instance).or_insert(call);
            }
        }
    }
    calls
}

pub fn of_invalidations(analysis: &Analysis) -> Option<String> {
    let (profile, causes) = (analysis.profile, analysis.recompilations());
    let (victims, method) = causes.iter().filter_map(|cause| Some((cause.victims, cause.method()?))).max()?;
    let (name, place) = (profile.function_name(method), profile.brief_location(profile[method].location));
    Some(format!("`{name}` of {} at {place} invalidates most, {}", profile.package_of(method), count(victims)))
}
