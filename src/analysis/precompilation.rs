//! How long each package took to precompile, and the chain of dependencies that no number of cores shortens.

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::model::{ChildKind, NameId, Nanos};

#[derive(Debug, Clone, Copy)]
pub struct Precompiled {
    pub package: NameId,
    pub start: Nanos,
    /// From the start of its process to the end. Several packages may run at once.
    pub elapsed: Nanos,
    pub in_longest_chain: bool,
}

impl Analysis<'_> {
    /// In the order in which they started. There is no chain when the dependencies are not known.
    pub fn precompiled(&self) -> Vec<Precompiled> {
        let mut packages: Vec<Precompiled> = Vec::new();
        // For each package: the length of the longest chain that ends in it, and the link before it.
        let mut chains: Vec<(Nanos, Option<usize>)> = Vec::new();
        let mut latest: FxHashMap<NameId, usize> = FxHashMap::default();
        for child in &self.profile.children {
            let ChildKind::Precompile { package } = child.kind else { continue };
            let elapsed = child.end.saturating_sub(child.start);
            // A dependency starts first, so one pass is enough and a cycle cannot be followed.
            let dependencies = self.profile.dependencies.get(&package).into_iter().flatten();
            let before = dependencies.filter_map(|name| latest.get(name).copied()).max_by_key(|&index| chains[index].0);
            chains.push((before.map_or(0, |index| chains[index].0).saturating_add(elapsed), before));
            latest.insert(package, packages.len());
            packages.push(Precompiled { package, start: child.start, elapsed, in_longest_chain: false });
        }
        let last = (0..chains.len()).max_by_key(|&index| chains[index].0);
        let last = last.filter(|_| !self.profile.dependencies.is_empty());
        for index in std::iter::successors(last, |&index| chains[index].1) {
            packages[index].in_longest_chain = true;
        }
        packages
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{ChildId, Event, MILLISECOND};

    #[test]
    fn the_longest_chain_follows_dependencies_and_not_the_costliest_package() {
        let mut sketch = Sketch::new("");
        let packages: [(_, _, &[_]); 5] =
            [("A", 20, &["D"]), ("B", 30, &[]), ("C", 25, &["A"]), ("Alone", 49, &[]), ("D", 5, &["B", "C"])];
        for ((name, time, needs), child) in packages.into_iter().zip(0..) {
            let (package, dependencies) = (sketch.name(name), needs.iter().map(|name| sketch.name(name)).collect());
            sketch.add(Event::ChildStarted { at: sketch.now, kind: ChildKind::Precompile { package } });
            sketch.pass(time);
            sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(child) });
            sketch.add(Event::Requires { package, dependencies });
        }
        let profile = sketch.finish();
        let packages = Analysis::new(&profile).precompiled();
        let rows: Vec<_> = packages.iter().map(|it| (it.elapsed / MILLISECOND, it.in_longest_chain)).collect();
        assert_eq!(rows, [(20, true), (30, false), (25, true), (49, false), (5, true)]);
    }
}
