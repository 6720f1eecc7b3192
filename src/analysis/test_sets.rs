//! What each `@testset` cost.

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::model::{Activity, Location, Nanos, NodeId, Phase, Profile, TestSet};

#[derive(Debug, Clone)]
pub struct TestSetCost<'p> {
    pub set: &'p TestSet,
    /// An index into the same list.
    pub parent: Option<usize>,
    pub line: Option<Location>,
    /// Earlier than the set's own start when its block was expanded and compiled first.
    pub start: Nanos,
    /// With the sets inside it, as are `compile` and `packages`.
    pub total: Nanos,
    /// Without the sets inside it.
    pub own: Nanos,
    /// With parsing, macros and lowering.
    pub compile: Nanos,
    pub packages: Nanos,
}

impl TestSetCost<'_> {
    pub fn run(&self) -> Nanos {
        self.total.saturating_sub(self.compile + self.packages)
    }
}

impl<'p> Analysis<'p> {
    /// In pre-order.
    pub fn test_sets(&self) -> Vec<TestSetCost<'p>> {
        let profile = self.profile;
        if profile.test_sets.is_empty() {
            return Vec::new();
        }
        let compiling = Ledger::of(profile, |phase| phase.is_compile() || phase.is_front_end());
        let loading = Ledger::of(profile, |phase| (Phase::Load..=Phase::Init).contains(&phase));
        let (mut blocks, lines) = (blocks(profile), Lines::of(profile));
        let mut costs: Vec<TestSetCost> = Vec::new();
        let mut enclosing: Vec<usize> = Vec::new();
        for set in &profile.test_sets {
            enclosing.truncate(set.depth as usize);
            let parent = enclosing.last().copied();
            let block = blocks.partition_point(|block| block.start <= set.start).checked_sub(1);
            let block = block.map(|index| &mut blocks[index]).filter(|block| set.start <= block.end);
            let line = lines.find(&set.name).or(block.as_ref().map(|block| block.line));
            // The first set of a statement pays for preparing it.
            let unclaimed =
                block.and_then(|block| (!std::mem::replace(&mut block.claimed, true)).then_some(block.start));
            let start = unclaimed.unwrap_or(set.start).max(parent.map_or(0, |parent| costs[parent].start));
            let end = set.end.min(profile.wall).max(start);
            let total = end - start;
            if let Some(parent) = parent {
                costs[parent].own = costs[parent].own.saturating_sub(total);
            }
            enclosing.push(costs.len());
            costs.push(TestSetCost {
                set,
                parent,
                line: line.or_else(|| costs[parent?].line),
                start,
                total,
                own: total,
                compile: compiling.between(start, end),
                packages: loading.between(start, end),
            });
        }
        costs
    }
}

/// The start of each node in some phases, with the sum of their time up to and including it.
struct Ledger(Vec<(Nanos, Nanos)>);

impl Ledger {
    fn of(profile: &Profile, wanted: impl Fn(Phase) -> bool) -> Self {
        let nodes = profile.nodes.iter().filter(|node| node.own > 0 && wanted(node.phase));
        let mut entries: Vec<_> = nodes.map(|node| (node.start, node.own)).collect();
        entries.sort_unstable();
        let mut sum = 0;
        for (_, time) in &mut entries {
            sum += *time;
            *time = sum;
        }
        Self(entries)
    }

    fn between(&self, start: Nanos, end: Nanos) -> Nanos {
        let before = |at| self.0[..self.0.partition_point(|&(start, _)| start < at)].last().map_or(0, |&(_, sum)| sum);
        before(end) - before(start)
    }
}

/// A top-level statement with a `@testset` in it, from the start of its lowering.
struct Block {
    line: Location,
    start: Nanos,
    end: Nanos,
    claimed: bool,
}

/// By their start. Julia lowers a statement either just before it evaluates it, or as the first step of that.
fn blocks(profile: &Profile) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut last = NodeId::ROOT;
    for (id, _) in test_set_macros(profile) {
        let is_lowering = |&id: &NodeId| matches!(profile[id].activity, Activity::Lower { .. });
        let Some(lowering) = profile.ancestors(id).find(is_lowering).filter(|&lowering| lowering != last) else {
            continue;
        };
        last = lowering;
        let Activity::Lower { location: Some(line) } = profile[lowering].activity else { continue };
        let next = profile.nodes.get(lowering.index() + profile.subtree(lowering).len());
        let statement = next.into_iter().chain([&profile[profile[lowering].parent]]);
        let mut statement = statement.filter(|node| node.activity == Activity::Statement(line));
        let block = |end| Block { line, start: profile[lowering].start, end, claimed: false };
        blocks.extend(statement.next().map(|statement| block(statement.end)));
    }
    blocks.sort_by_key(|block| block.start);
    blocks
}

fn test_set_macros(profile: &Profile) -> impl Iterator<Item = (NodeId, Option<Location>)> {
    profile.node_ids().filter_map(|id| match profile[id].activity {
        Activity::Macro { method, call } if profile[profile[method].name] == *"@testset" => Some((id, call)),
        _ => None,
    })
}

/// The Test library keeps no line, so it is found by the name written on it. A name on several lines has none.
struct Lines<'p> {
    /// By the text before any interpolation, and whether there is one.
    by_name: FxHashMap<(&'p str, bool), Option<Location>>,
}

impl<'p> Lines<'p> {
    fn of(profile: &'p Profile) -> Self {
        let mut files: FxHashMap<_, Vec<&str>> = FxHashMap::default();
        let mut by_name = FxHashMap::default();
        for call in test_set_macros(profile).filter_map(|(_, call)| call).filter(|&call| profile.is_user_line(call)) {
            let file =
                files.entry(call.file).or_insert_with(|| profile.source(call.file).unwrap_or("").lines().collect());
            if let Some(name) = file.get(call.line as usize - 1).and_then(|text| text.split('"').nth(1)) {
                let key = name.split_once('$').map_or((name, false), |(start, _)| (start, true));
                let known = by_name.entry(key).or_insert(Some(call));
                *known = known.filter(|&known| known == call);
            }
        }
        Self { by_name }
    }

    fn find(&self, name: &str) -> Option<Location> {
        const LONGEST_START: usize = 200;
        let starts = (1..=name.len().min(LONGEST_START)).rev().filter_map(|length| Some((name.get(..length)?, true)));
        [(name, false)].into_iter().chain(starts).find_map(|key| self.by_name.get(&key).copied())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{MILLISECOND, Record};

    #[test]
    fn a_set_pays_for_its_block_and_for_what_was_compiled_while_it_ran() {
        let mut sketch =
            Sketch::new("@testset \"all\" begin\n@testset \"inner\" begin\n@testset \"n = $i\" for i in 1:1");
        let (f, method, package) = (sketch.call("f", 1, &[]), sketch.method("Test", "@testset", 9), sketch.name("A"));
        sketch.compile(&[], &[(f, 100, 100)]);
        let location = Some(sketch.line(1));
        let lowering = sketch.begin(Activity::Lower { location }, None);
        for line in 1..=3 {
            let call = Some(sketch.line(line));
            sketch.span(Activity::Macro { method, call }, 1);
        }
        sketch.end(lowering);
        let statement = sketch.statement(1);
        sketch.compile(&[], &[(f, 2, 5)]);
        let all = sketch.now;
        sketch.span(Activity::Import { package }, 4);
        let inner = sketch.now;
        sketch.compile(&[], &[(f, 10, 20)]);
        let looped = sketch.now;
        sketch.pass(50);
        sketch.end(statement);
        for (name, depth, start, end) in
            [("all", 0, all, sketch.now), ("inner", 1, inner, looped), ("n = 1", 1, looped, sketch.now)]
        {
            sketch.add(Record::TestSet(TestSet { name: name.into(), depth, start, end }));
        }
        let profile = sketch.finish();

        let row = |cost: &TestSetCost| {
            let times = [cost.total, cost.own, cost.compile, cost.packages, cost.run()];
            (cost.line.unwrap().line, cost.parent, times.map(|time| time / MILLISECOND))
        };
        assert_eq!(
            Analysis::new(&profile).test_sets().iter().map(row).collect::<Vec<_>>(),
            [(1, None, [94, 14, 40, 4, 50]), (2, Some(0), [30, 30, 30, 0, 0]), (3, Some(0), [50, 50, 0, 0, 50])]
        );
    }
}
