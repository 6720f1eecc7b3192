//! Turns profiles into `precompile` calls, called directives, and groups them by the package that can hold them.
//!
//! A compilation that no directive can cache is listed as a refusal, with the obstacle.

mod audit;
mod listing;
pub mod needs;
mod package;
mod script_data;
mod streams;
#[cfg(test)]
mod tests;
mod trial;
mod workload;
mod write;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::analysis::rebuilds::Rebuilds;
use crate::analysis::{Analysis, Entry};
use crate::model::{Activity, Cause, InstanceId, MethodId, Nanos, NodeId, Phase, Profile};
pub use audit::{Audited, Fate, audit_in_place};
pub use listing::Listing;
use needs::Needs;
pub use package::MARK;
use script_data::ScriptData;
pub use workload::{Trigger, triggers};
pub use write::{Step, Words, Written, write};

/// The group for calls that name no package, and that no package made. Any package can hold their directives.
pub const BASE: &str = "Base";
/// How much of two refused signatures is compared, since they may be too large to print.
const COMPARED_WIDTH: usize = 1000;

#[derive(Clone, Default)]
pub struct Plan<'p> {
    /// The groups, their directives and the refusals are each sorted with the costliest first.
    pub groups: Vec<Group<'p>>,
    pub refused: Vec<Refusal<'p>>,
    /// The number of directives that cost less than the threshold, and their total time.
    pub too_cheap: (usize, Nanos),
}

#[derive(Clone)]
pub struct Group<'p> {
    pub package: &'p str,
    pub directives: Vec<Directive<'p>>,
}

#[derive(Clone)]
pub struct Directive<'p> {
    pub profile: &'p Profile,
    pub instance: InstanceId,
    /// A tuple type, as Julia code.
    pub signature: String,
    /// The packages that it names, or whose methods invalidated it.
    pub packages: Vec<&'p str>,
    /// The same call with the other streams that `stdout` can be.
    pub other_streams: Vec<String>,
    /// The names in it that the script chose, such as those of columns.
    pub script_data: Vec<&'p str>,
    /// The compile time of the call and of the callees that were inferred on its behalf.
    pub cost: Nanos,
}

#[derive(Clone)]
pub struct Refusal<'p> {
    pub profile: &'p Profile,
    pub instance: InstanceId,
    pub obstacle: Obstacle,
    /// The compile time of the call, without that of the callees that can be precompiled.
    pub cost: Nanos,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    Script,
    TopLevel,
    DefinedLate,
    Invalidated,
    Unwritable,
    ScriptData,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub min_cost: Nanos,
    /// Refuses the calls that hold the script's own data, so that their general callees take their place.
    pub general_only: bool,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Script => {
                "It uses a function or type of the script. Move that into a package, and load it with `using`."
            }
            Self::TopLevel => "It is top-level code, which Julia never caches. Move it into a function of a package.",
            Self::DefinedLate => "Its method is defined while the program runs, by `eval` or in `__init__`.",
            Self::Invalidated => {
                "A definition that is made while the program runs invalidates it, cached or not: see `jlat invalidations`."
            }
            Self::Unwritable => "Its signature is too large, or cannot be written as code. A workload can cache it.",
            Self::ScriptData => "It holds names that the script chose, so it would serve few other users.",
        }
    }
}

impl Group<'_> {
    pub fn cost(&self) -> Nanos {
        self.directives.iter().map(|directive| directive.cost).sum()
    }
}

impl<'p> Plan<'p> {
    /// A call that several runs compiled is listed once, with the highest of its costs.
    pub fn new(analyses: &[Analysis<'p>], options: Options) -> Self {
        let mut plan = Self::default();
        let mut groups: BTreeMap<&str, Vec<Directive>> = BTreeMap::new();
        for analysis in analyses {
            let (profile, planner) = (analysis.profile, Planner::new(analysis, options));
            for (instance, (cost, entry)) in planner.roots(analysis) {
                let is_cheap = cost < options.min_cost;
                match planner.needs(instance) {
                    Ok(_) if is_cheap => plan.too_cheap = (plan.too_cheap.0 + 1, plan.too_cheap.1 + cost),
                    Err(_) if is_cheap => {}
                    needs => match needs.and_then(|packages| planner.directive(instance, packages, cost)) {
                        Ok(directive) => groups.entry(planner.owner(&directive, entry)).or_default().push(directive),
                        Err(obstacle) => plan.refused.push(Refusal { profile, instance, obstacle, cost }),
                    },
                }
            }
        }
        for (package, mut directives) in groups {
            directives.sort_by_key(|directive| Reverse(directive.cost));
            // Directives that differ only in the type of `stdout` count as one.
            let mut seen = FxHashSet::default();
            directives.retain(|it| seen.insert(it.other_streams.iter().fold(&it.signature, Ord::min).clone()));
            plan.groups.push(Group { package, directives });
        }
        plan.groups.sort_by_cached_key(|group| Reverse(group.cost()));
        plan.refused.sort_by_key(|refusal| Reverse(refusal.cost));
        let mut first_run: FxHashMap<String, &Profile> = FxHashMap::default();
        plan.refused.retain(|&Refusal { profile, instance, .. }| {
            std::ptr::eq(*first_run.entry(profile.show_signature(instance, COMPARED_WIDTH)).or_insert(profile), profile)
        });
        plan
    }

    /// The files of packages under development that hold some of these directives, with how many.
    pub fn written_already(&self) -> Vec<(PathBuf, usize)> {
        let directives = || self.groups.iter().flat_map(|group| &group.directives);
        let homes = directives().filter_map(|Directive { profile, instance, .. }| {
            let method = profile.method_of(*instance).filter(|method| profile.is_user_line(method.location))?;
            Path::new(&profile[method.location.file]).ancestors().find(|folder| folder.ends_with("src"))
        });
        let sources = homes.collect::<BTreeSet<_>>().into_iter().flat_map(package::sources_in);
        let counts = sources.filter(|(_, text)| text.contains("precompile(")).map(|(path, text)| {
            (path, directives().filter(|it| text.contains(&format!("precompile({})", it.signature))).count())
        });
        counts.filter(|&(_, count)| count > 0).collect()
    }
}

struct Planner<'p> {
    profile: &'p Profile,
    options: Options,
    script_data: ScriptData<'p>,
    types: Vec<Needs<'p>>,
    defined_late: FxHashSet<MethodId>,
    /// For each invalidated instance, the packages that have to be loaded before its cached code is built.
    invalidated: FxHashMap<InstanceId, Needs<'p>>,
    /// When each package finished loading. A package loads after all that it depends on.
    loaded_at: FxHashMap<&'p str, Nanos>,
}

impl<'p> Planner<'p> {
    fn new(analysis: &Analysis<'p>, options: Options) -> Self {
        let profile = analysis.profile;
        let is_late = |node: NodeId| {
            let mut phases = profile.ancestors(node).map(|node| profile[node].phase);
            phases.find(|phase| matches!(phase, Phase::Load | Phase::Init)) != Some(Phase::Load)
        };
        let late = profile.definitions.iter().filter(|&&(method, node)| !profile[method].in_image && is_late(node));
        let defined_late: FxHashSet<MethodId> = late.map(|&(method, _)| method).collect();
        let mut invalidated: FxHashMap<InstanceId, Needs> = FxHashMap::default();
        let mut last_compiled: FxHashMap<InstanceId, Nanos> = FxHashMap::default();
        for entry in &analysis.entries {
            for instance in entry.nodes(profile).filter_map(|id| profile[id].instance) {
                last_compiled.entry(instance).and_modify(|at| *at = entry.start.max(*at)).or_insert(entry.start);
            }
        }
        for invalidation in &profile.invalidations {
            // Code that is compiled with the invalidator's package loaded has taken its methods into account.
            let cause = match invalidation.cause {
                Cause::Inserted(method) if !defined_late.contains(&method) => {
                    needs::of_module(&profile[profile[method].module]).map_err(|_| Obstacle::Invalidated)
                }
                // Julia names no cause for cached code whose callee was rejected, and no definition is to blame.
                Cause::Unknown if invalidation.on_load => Ok(Vec::new()),
                _ => Err(Obstacle::Invalidated),
            };
            // Code that was invalidated after its last use would have served from a cache.
            let mattered = |victim: &InstanceId| last_compiled.get(victim).is_some_and(|&at| invalidation.at <= at);
            for victim in invalidation.victims.iter().map(|&(victim, _)| victim).filter(mattered) {
                let earlier = invalidated.remove(&victim).unwrap_or(Ok(Vec::new()));
                invalidated.insert(victim, needs::both(earlier, &cause));
            }
        }
        let mut loaded_at: FxHashMap<&str, Nanos> = FxHashMap::default();
        for node in &profile.nodes {
            if let Activity::LoadImage { package } | Activity::Import { package } = node.activity {
                loaded_at.entry(&profile[package]).and_modify(|at| *at = node.end.min(*at)).or_insert(node.end);
            }
        }
        let (script_data, types) = (ScriptData::new(profile), needs::of_types(profile));
        Self { profile, options, script_data, types, defined_late, invalidated, loaded_at }
    }

    fn directive(&self, instance: InstanceId, packages: Vec<&'p str>, cost: Nanos) -> Result<Directive<'p>, Obstacle> {
        let (profile, script_data) = (self.profile, self.script_data.of(instance));
        let signature = profile.type_as_code(profile[instance].signature).ok_or(Obstacle::Unwritable)?;
        let other_streams = streams::variants(profile, instance, &signature);
        Ok(Directive { profile, instance, signature, packages, other_streams, script_data, cost })
    }

    fn needs(&self, instance: InstanceId) -> Needs<'p> {
        let profile = self.profile;
        let method = profile[instance].method.ok_or(Obstacle::TopLevel)?;
        let signature = &self.types[profile[instance].signature.0 as usize];
        let needs = needs::both(needs::of_module(&profile[profile[method].module]), signature)?;
        if self.defined_late.contains(&method) {
            return Err(Obstacle::DefinedLate);
        }
        if self.options.general_only && !self.script_data.of(instance).is_empty() {
            return Err(Obstacle::ScriptData);
        }
        needs::both(Ok(needs), self.invalidated.get(&instance).unwrap_or(&Ok(Vec::new())))
    }

    /// Divides all compile time among the calls into the compiler and, under a call that cannot be precompiled, its
    /// outermost callees that can. A directive compiles callees too, so nothing deeper needs one.
    fn roots<'a>(&self, analysis: &'a Analysis) -> BTreeMap<InstanceId, (Nanos, &'a Entry)> {
        let profile = self.profile;
        let (mut roots, rebuilds) = (BTreeMap::new(), Rebuilds::new(profile));
        for entry in analysis.entries.iter().filter(|entry| !rebuilds.caused(entry)) {
            // Native code is made after inference, in a flat list: it goes to the root that inferred the instance.
            let mut inferred_by: FxHashMap<InstanceId, InstanceId> = FxHashMap::default();
            let mut callee: Option<(InstanceId, usize)> = None;
            let is_refused = self.needs(entry.instance).is_err();
            for id in entry.nodes(profile) {
                let node = &profile[id];
                callee = callee.filter(|&(_, end)| id.index() < end);
                if let (true, None, Activity::Infer(instance)) = (is_refused, callee, node.activity)
                    && self.is_callable(instance)
                {
                    callee = Some((instance, id.index() + profile.subtree(id).len()));
                }
                let root = match (callee, node.instance) {
                    (Some((root, _)), Some(instance)) => *inferred_by.entry(instance).insert_entry(root).get(),
                    (_, instance) => {
                        *instance.and_then(|instance| inferred_by.get(&instance)).unwrap_or(&entry.instance)
                    }
                };
                roots.entry(root).or_insert((0, entry)).0 += node.own;
            }
        }
        roots
    }

    /// Inference also visits abstract signatures, for which `precompile` does nothing.
    fn is_callable(&self, instance: InstanceId) -> bool {
        let profile = self.profile;
        profile[instance].returns.is_some()
            && profile.parameters(profile[instance].signature).iter().all(|&of| profile.is_concrete(of))
            && self.needs(instance).is_ok()
    }

    /// Picks the package to hold a directive. Of those that it names or that made the call, only the last to load can
    /// depend on all the others.
    fn owner(&self, directive: &Directive<'p>, entry: &Entry) -> &'p str {
        let profile = self.profile;
        let frames = profile.frames_of(entry.stack).filter_map(|frame| frame.instance);
        let callers = frames.chain([entry.instance]).filter_map(|instance| profile.method_of(instance));
        let callers = callers.flat_map(|method| needs::of_module(&profile[method.module]).unwrap_or_default());
        let candidates = directive.packages.iter().copied().chain(callers);
        candidates.max_by_key(|package| self.loaded_at.get(package)).unwrap_or(BASE)
    }
}
