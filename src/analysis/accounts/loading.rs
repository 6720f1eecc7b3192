//! What each `using` adds, which of them the run had no use for, and slow `__init__`s.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::unused::DeadCall;
use super::{Evidence, Suspect};
use crate::analysis::clues::{Clues, Usage};
use crate::analysis::recompilation::Recompilation;
use crate::analysis::thresholds::POOLED;
use crate::model::{Activity, InstanceId, Location, Nanos, NodeId, Phase, Profile, Status, TypeId};

/// A package that the user's code asks for.
#[derive(Clone)]
pub struct Import {
    pub package: String,
    pub line: Option<Location>,
    /// The loading time that the run would save without this import. If the profile does not say which package needs
    /// which, this is the time of everything that the import loaded.
    pub alone: Nanos,
    /// How many other packages only this import needs.
    pub dependencies: usize,
    /// The slowest `__init__` among the package and those dependencies.
    pub slowest_init: Option<NodeId>,
    pub added_methods: u32,
    /// How many instances the methods of these packages invalidated.
    pub victims: usize,
}

pub struct IdleImport {
    pub import: Import,
    /// Where the script names something of the package's, in code that this run has not needed.
    pub mention: Option<Location>,
}

pub(super) fn inits<'p>(clues: &Clues<'p>) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let is_users_init = |&id: &NodeId| match profile[id].activity {
        Activity::Init { module } => {
            profile[id].total >= clues.floor / POOLED && profile.is_users_package(top_module(&profile[module]))
        }
        _ => false,
    };
    // Only the running of `__init__` counts. What it compiles is ordinary compilation, which a cache removes.
    let running = |id: NodeId| profile.subtree(id).filter(|&inner| profile[inner].phase == Phase::Init).collect();
    let inits = profile.node_ids().filter(is_users_init);
    inits.map(|id| Suspect { evidence: Evidence::Init(id), nodes: running(id) }).collect()
}

/// Returns the suspect for imports that the run had no use for, and then the suspect for all loading.
pub(super) fn imports<'p>(
    clues: &Clues<'p>,
    dead_calls: &[DeadCall],
    recompilations: &[Recompilation],
    building_caches: &[NodeId],
) -> (Vec<Suspect<'p>>, Vec<Suspect<'p>>) {
    let profile = clues.profile;
    let loads = Loads::new(profile, &building_caches.iter().copied().collect());
    let in_use = std::cell::LazyCell::new(|| packages_in_use(clues, dead_calls));
    let work = |packages: &FxHashSet<&str>| -> Vec<NodeId> {
        packages.iter().filter_map(|name| loads.work.get(name)).flatten().copied().collect()
    };
    let caused_by = |packages: &FxHashSet<&str>| -> Vec<&Recompilation> {
        let blames_one =
            |cause: &&Recompilation| cause.method().is_some_and(|it| packages.contains(profile.package_of(it)));
        recompilations.iter().filter(blames_one).collect()
    };
    let (mut idle, mut imports, mut unneeded) = (Vec::new(), Vec::new(), Vec::new());
    for &(package, node) in &loads.asked {
        let packages = loads.only_for(&[(package, node)]);
        let nodes = work(&packages);
        let inits = nodes.iter().copied().filter(|&id| matches!(profile[id].activity, Activity::Init { .. }));
        let loaded = profile.loaded.iter().filter(|loaded| packages.contains(&profile[loaded.package]));
        let import = Import {
            package: package.to_owned(),
            line: profile[node].line,
            alone: clues.time_of(&nodes),
            dependencies: packages.len().saturating_sub(1),
            slowest_init: inits.max_by_key(|&id| profile[id].total),
            added_methods: loaded.filter_map(|loaded| loaded.added_methods).fold(0, u32::saturating_add),
            victims: caused_by(&packages).iter().map(|cause| cause.victims).sum(),
        };
        let may_be_idle =
            profile.status() == Status::Ok && !packages.iter().chain([&package]).any(|name| in_use.contains(name));
        let mention = match may_be_idle.then(|| usage(clues, &import, dead_calls)) {
            Some(Usage::Never) => None,
            Some(Usage::Conditional(line)) => Some(line),
            Some(Usage::Maybe) | None => {
                imports.push(import);
                continue;
            }
        };
        idle.push(IdleImport { import, mention });
        unneeded.push((package, node));
    }
    // Idle packages may share their dependencies, so that only removing them all saves much.
    let mut packages = loads.only_for(&unneeded);
    packages.retain(|name| !in_use.contains(name));
    idle.retain(|idle| packages.contains(idle.import.package.as_str()));
    idle.sort_by_key(|idle| Reverse(idle.import.alone));
    let mut wasted = work(&packages);
    wasted.extend(caused_by(&packages).into_iter().flat_map(|cause| &cause.nodes));
    imports.sort_by_key(|import| Reverse(import.alone));
    let nodes = loads.work.into_values().flatten().collect();
    (
        vec![Suspect { evidence: Evidence::IdleImports(idle), nodes: wasted }],
        vec![Suspect { evidence: Evidence::Imports(imports), nodes }],
    )
}

fn usage(clues: &Clues, import: &Import, dead_calls: &[DeadCall]) -> Usage {
    let profile = clues.profile;
    let exports = profile.exports.iter().find(|&(&package, _)| profile[package] == *import.package);
    let (Some(line), Some((_, exports))) = (import.line.filter(|line| clues.code.is_script(line.file)), exports) else {
        return Usage::Maybe;
    };
    let dead = dead_calls.iter().flat_map(|call| &call.instances).filter_map(|&instance| profile.method_of(instance));
    let dead: FxHashSet<Location> = dead.map(|method| method.location).collect();
    clues.code.usage(line, &import.package, exports.iter().map(|&name| &profile[name]), &dead)
}

/// The packages whose methods, macros or types took part in anything that was compiled and not left unused.
fn packages_in_use<'p>(clues: &Clues<'p>, dead_calls: &[DeadCall]) -> FxHashSet<&'p str> {
    let profile = clues.profile;
    let dead: FxHashSet<InstanceId> = dead_calls.iter().flat_map(|call| &call.instances).copied().collect();
    let (mut packages, mut seen, mut pending) = (FxHashSet::default(), FxHashSet::default(), Vec::<TypeId>::new());
    for &instance in clues.lineage.order.iter().filter(|instance| !dead.contains(instance)) {
        // Neither shows use: loading compiles a package's start-up code, and inference visits any possible match.
        let is_loading = clues.analysis.entry_of(instance).is_some_and(|entry| profile[entry.host].phase.is_loading());
        if is_loading || !profile.parameters(profile[instance].signature).iter().all(|&of| profile.is_concrete(of)) {
            continue;
        }
        packages.extend(profile[instance].method.map(|method| profile.package_of(method)));
        pending.push(profile[instance].signature);
        while let Some(of) = pending.pop() {
            if seen.insert(of) {
                packages.extend(profile.head(of).map(|head| profile.package_of_type(head)));
                pending.extend(profile.parts(of));
            }
        }
    }
    packages
}

fn top_module(path: &str) -> &str {
    path.split('.').next().unwrap_or_default()
}

struct Loads<'p> {
    profile: &'p Profile,
    /// Each package that was imported outside any load, with its first such import.
    asked: Vec<(&'p str, NodeId)>,
    /// The work of loading each package, without that for its dependencies or for building its cache.
    work: FxHashMap<&'p str, Vec<NodeId>>,
    /// For each import in `asked`, the packages that were loaded during it.
    within: FxHashMap<NodeId, FxHashSet<&'p str>>,
}

impl<'p> Loads<'p> {
    fn new(profile: &'p Profile, building_caches: &FxHashSet<NodeId>) -> Self {
        let mut loads = Self { profile, asked: Vec::new(), work: FxHashMap::default(), within: FxHashMap::default() };
        // The enclosing loads, each with the end of its subtree.
        let mut open: Vec<(&str, NodeId, usize)> = Vec::new();
        for id in profile.node_ids() {
            while open.pop_if(|&mut (.., end)| end <= id.index()).is_some() {}
            let name = match profile[id].activity {
                Activity::Import { package } | Activity::LoadImage { package } | Activity::Precompile { package } => {
                    Some(package)
                }
                // An `__init__` outside any load belongs to a module of the script, which is not a package.
                Activity::Init { module } if !open.is_empty() => Some(module),
                _ => None,
            };
            if let Some(name) = name.map(|name| top_module(&profile[name])) {
                let is_import = open.is_empty() && matches!(profile[id].activity, Activity::Import { .. });
                if is_import && !loads.asked.iter().any(|&(known, _)| known == name) {
                    loads.asked.push((name, id));
                }
                open.push((name, id, id.index() + profile.subtree(id).len()));
                loads.within.entry(open[0].1).or_default().insert(name);
            }
            if let Some(&(name, ..)) = open.last() {
                loads.work.entry(name).or_default().extend((!building_caches.contains(&id)).then_some(id));
            }
        }
        loads
    }

    /// The packages that would not have been loaded without these imports.
    fn only_for(&self, imports: &[(&'p str, NodeId)]) -> FxHashSet<&'p str> {
        let profile = self.profile;
        if profile.loaded.is_empty() {
            return imports.iter().filter_map(|(_, node)| self.within.get(node)).flatten().copied().collect();
        }
        let needs = |name: &'p str| {
            let loaded = profile.loaded.iter().filter(move |loaded| profile[loaded.package] == *name);
            loaded.flat_map(|loaded| &loaded.needs).map(|&need| &profile[need]).chain([name])
        };
        let others = self.asked.iter().filter(|other| !imports.contains(other)).map(|&(other, _)| other);
        let anyway: FxHashSet<&str> = others.flat_map(needs).collect();
        let mut only: FxHashSet<&str> =
            imports.iter().flat_map(|&(package, _)| needs(package)).filter(|name| !anyway.contains(name)).collect();
        // An extension loads when all that it needs has loaded.
        let extensions =
            profile.loaded.iter().filter(|loaded| loaded.needs.iter().any(|&need| only.contains(&profile[need])));
        let extensions: Vec<&str> = extensions.map(|loaded| &profile[loaded.package]).collect();
        only.extend(extensions);
        only.retain(|name| self.work.contains_key(name));
        only
    }
}
