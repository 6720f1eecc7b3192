//! What `using` cost, by package.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::model::{Activity, Location, Nanos, Phase};

/// The cost of one package, without the time of the packages that it depends on.
#[derive(Debug, Clone, Default)]
pub struct PackageCost<'p> {
    pub name: &'p str,
    /// The user's line that first led to it.
    pub line: Option<Location>,
    pub load: Nanos,
    pub precompile: Nanos,
    pub init: Nanos,
    /// What loading it and its `__init__` made Julia compile.
    pub compile: Nanos,
    /// All of the above, and any parsing, macro expansion and lowering.
    pub total: Nanos,
}

impl<'p> Analysis<'p> {
    /// Costliest first.
    pub fn packages(&self) -> Vec<PackageCost<'p>> {
        let profile = self.profile;
        let mut packages: FxHashMap<&str, PackageCost> = FxHashMap::default();
        // The enclosing packages, each with the end of its subtree.
        let mut open: Vec<(&str, usize)> = Vec::new();
        for id in profile.node_ids() {
            let node = &profile[id];
            while open.pop_if(|&mut (_, end)| end <= id.index()).is_some() {}
            if let Activity::Import { package }
            | Activity::LoadImage { package }
            | Activity::Precompile { package }
            | Activity::Init { module: package } = node.activity
            {
                let name = profile[package].split('.').find(|&part| part != "Main").unwrap_or("Main");
                open.push((name, id.index() + profile.subtree(id).len()));
            }
            let Some(&(name, _)) = open.last() else { continue };
            let cost = packages.entry(name).or_insert(PackageCost { name, line: node.line, ..PackageCost::default() });
            cost.total += node.own;
            match node.phase {
                Phase::Load => cost.load += node.own,
                Phase::Precompile => cost.precompile += node.own,
                Phase::Init => cost.init += node.own,
                phase if phase.is_compile() => cost.compile += node.own,
                _ => {}
            }
        }
        let mut packages: Vec<_> = packages.into_values().collect();
        packages.sort_by_key(|cost| (Reverse(cost.total), cost.name));
        packages
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MILLISECOND;
    use crate::model::sketch::Sketch;

    #[test]
    fn a_package_is_charged_for_itself_and_its_submodules_but_not_its_dependencies() {
        let mut sketch = Sketch::new("");
        let [outer, inner, submodule] = ["Outer", "Inner", "Outer.Sub"].map(|name| sketch.name(name));
        let f = sketch.base_call("f", &[]);
        let import = sketch.begin(Activity::Import { package: outer }, None);
        sketch.span(Activity::LoadImage { package: inner }, 4);
        sketch.span(Activity::LoadImage { package: outer }, 10);
        let init = sketch.begin(Activity::Init { module: submodule }, None);
        sketch.pass(20);
        sketch.compile(&[], &[(f, 1, 2)]);
        sketch.end(init);
        sketch.end(import);
        sketch.compile(&[], &[(f, 50, 50)]);
        let profile = sketch.finish();
        let row = |cost: &PackageCost| [cost.load, cost.init, cost.compile, cost.total].map(|time| time / MILLISECOND);
        let packages = Analysis::new(&profile).packages();
        let rows: Vec<_> = packages.iter().map(|cost| (cost.name, row(cost))).collect();
        assert_eq!(rows, [("Outer", [10, 20, 3, 33]), ("Inner", [4, 0, 0, 4])]);
    }
}
