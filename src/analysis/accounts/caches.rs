//! Work that a package's cache would have saved: building it, or doing without it.

use super::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::rebuilds::Rebuilds;
use crate::model::{Activity, InstanceId, JuliaOptions, NodeId, Owner, Phase};

pub enum Caches {
    /// The packages that were precompiled in this run, by name.
    Built(Vec<String>),
    /// A setting kept Julia from using cached code, of which this many instances were then compiled.
    Bypassed(usize),
}

pub fn are_bypassed(options: &JuliaOptions) -> bool {
    options.no_compiled_modules || options.no_pkgimages || options.coverage || options.allocation_tracking
}

/// The work of building caches: the wait for them, and compiling Julia's own code that manages it.
pub(super) fn building(clues: &Clues) -> Vec<NodeId> {
    let profile = clues.profile;
    let mut nodes: Vec<NodeId> = profile.node_ids().filter(|&id| profile[id].phase == Phase::Precompile).collect();
    // Pkg builds the caches up to Julia 1.10, and Base after that.
    let is_julias = |method| profile.method_owner(method) == Owner::Base || profile.package_of(method) == "Pkg";
    let rebuilds = Rebuilds::new(profile);
    let entries = clues.analysis.entries.iter().filter(|entry| rebuilds.caused(entry));
    let entries = entries.filter(|entry| profile[entry.instance].method.is_some_and(is_julias));
    nodes.extend(entries.flat_map(|entry| entry.nodes(profile)));
    nodes
}

/// This suspect claims work first, since any other evidence would blame the packages' code for it. `nodes` are
/// those of `building`.
pub(super) fn find<'p>(clues: &Clues<'p>, mut nodes: Vec<NodeId>) -> Vec<Suspect<'p>> {
    let profile = clues.profile;
    let options = profile.runtime.as_ref().map(|runtime| &runtime.options);
    let caches = if let Some(options) = options.filter(|options| are_bypassed(options)) {
        let from_source = options.no_compiled_modules;
        let is_import = |&id: &NodeId| from_source && matches!(profile[id].activity, Activity::Import { .. });
        let was_cached =
            |&one: &InstanceId| profile[one].in_image || from_source && profile.owner(one) == Owner::Package;
        let cached: Vec<InstanceId> = clues.lineage.order.iter().copied().filter(was_cached).collect();
        let with_callees = clues.lineage.offspring(&cached, |callee| profile.owner(callee) != Owner::User);
        nodes.extend(profile.node_ids().filter(is_import).flat_map(|import| profile.subtree(import)));
        nodes.extend(clues.work_on(with_callees));
        Caches::Bypassed(cached.len())
    } else {
        let waits = nodes.iter().map(|&id| &profile[id]).filter(|node| node.phase == Phase::Precompile);
        let mut packages: Vec<String> = waits.map(|node| profile.subject(node)).collect();
        packages.sort_unstable();
        packages.dedup();
        Caches::Built(packages)
    };
    vec![Suspect { evidence: Evidence::Caches(caches), nodes }]
}
