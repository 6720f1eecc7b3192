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
    /// The time of the set and of the sets inside it. `code` and `packages` include those sets too.
    pub total: Nanos,
    /// Without the sets inside it.
    pub own: Nanos,
    /// In the front end and the compile phases.
    pub code: Nanos,
    pub packages: Nanos,
}

impl TestSetCost<'_> {
    pub fn run(&self) -> Nanos {
        self.total.saturating_sub(self.code + self.packages)
    }
}

impl<'p> Analysis<'p> {
    /// In pre-order.
    pub fn test_sets(&self) -> Vec<TestSetCost<'p>> {
        costs(self.profile)
    }
}

pub(super) fn costs(profile: &Profile) -> Vec<TestSetCost<'_>> {
    if profile.test_sets.is_empty() {
        return Vec::new();
    }
    let compiling = RunningTotal::of(profile, |phase| phase.is_compile() || phase.is_front_end());
    let loading = RunningTotal::of(profile, Phase::is_loading);
    let (mut blocks, lines) = (blocks(profile), SetLines::of(profile));
    let mut costs: Vec<TestSetCost> = Vec::new();
    let mut enclosing: Vec<usize> = Vec::new();
    for set in &profile.test_sets {
        let sibling = enclosing.get(set.depth as usize).copied();
        enclosing.truncate(set.depth as usize);
        let parent = enclosing.last().copied();
        let block = blocks.partition_point(|block| block.start <= set.start).checked_sub(1);
        let block = block.map(|index| &mut blocks[index]).filter(|block| set.start <= block.end);
        let statement = block.as_ref().map(|block| block.line);
        let earlier = [sibling, parent].map(|other| other.and_then(|other| costs[other].line));
        let line = lines.find(&set.name, statement, earlier).or(statement);
        // The first set of a statement pays for preparing it.
        let unclaimed = block.and_then(|block| (!std::mem::replace(&mut block.claimed, true)).then_some(block.start));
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
            code: compiling.between(start, end),
            packages: loading.between(start, end),
        });
    }
    costs
}

/// The start of each node in some phases, with the sum of their time up to and including it.
struct RunningTotal(Vec<(Nanos, Nanos)>);

impl RunningTotal {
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
struct SetStatement {
    line: Location,
    start: Nanos,
    end: Nanos,
    claimed: bool,
}

/// The statements that hold a `@testset`, by their start. Julia lowers a statement either just before it evaluates it,
/// or as the first step of that.
fn blocks(profile: &Profile) -> Vec<SetStatement> {
    let mut blocks: Vec<SetStatement> = Vec::new();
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
        let block = |end| SetStatement { line, start: profile[lowering].start, end, claimed: false };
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

/// The lines of the `@testset` calls. The Test library records no line, so a set is found by the name written there.
struct SetLines<'p> {
    /// The lines in order, keyed by the name's text before any interpolation and by whether it has one.
    by_name: FxHashMap<(&'p str, bool), Vec<Location>>,
}

impl<'p> SetLines<'p> {
    fn of(profile: &'p Profile) -> Self {
        let mut files: FxHashMap<_, Vec<&str>> = FxHashMap::default();
        let mut by_name: FxHashMap<_, Vec<Location>> = FxHashMap::default();
        for call in test_set_macros(profile).filter_map(|(_, call)| call).filter(|&call| profile.is_user_line(call)) {
            let file =
                files.entry(call.file).or_insert_with(|| profile.source(call.file).unwrap_or("").lines().collect());
            let Some(text) = file.get(call.line as usize - 1) else { continue };
            // A set whose name is not written out matches any name.
            let name = text.split('"').nth(1).unwrap_or("$");
            let start = name.split_once(['$', '\\']).map(|(start, _)| start);
            by_name.entry((start.unwrap_or(name), start.is_some())).or_default().push(call);
        }
        for lines in by_name.values_mut() {
            lines.sort_unstable();
            lines.dedup();
        }
        Self { by_name }
    }

    /// The line of a set. Names recur, but sets run in source order, so this is the first line with that name in the
    /// running `statement` that follows the set's `sibling` and `parent`. A loop may run the same line again.
    fn find(
        &self,
        name: &str,
        statement: Option<Location>,
        [sibling, parent]: [Option<Location>; 2],
    ) -> Option<Location> {
        const LONGEST_START: usize = 200;
        let starts = (0..=name.len().min(LONGEST_START)).rev().filter_map(|length| Some((name.get(..length)?, true)));
        let mut keys = [(name, false)].into_iter().chain(starts).filter_map(|key| Some((key, self.by_name.get(&key)?)));
        let next_after = |lines: &[Location], earlier: Location, may_repeat: bool| {
            let later = lines.partition_point(|&line| line < earlier || line == earlier && !may_repeat);
            lines.get(later).copied().filter(|line| line.file == earlier.file)
        };
        keys.find_map(|((start, is_interpolated), lines)| {
            let is_within = |earlier: &Location| statement.is_some_and(|at| at.file == earlier.file && at <= *earlier);
            let after_sibling =
                sibling.filter(is_within).and_then(|earlier| next_after(lines, earlier, is_interpolated));
            let in_statement = || match parent.filter(is_within) {
                Some(parent) => next_after(lines, parent, false),
                None => next_after(lines, statement?, true),
            };
            // A set in a function may be anywhere.
            let only = || lines.first().copied().filter(|_| lines.len() == 1 && !start.is_empty());
            after_sibling.or_else(in_statement).or_else(only)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, MILLISECOND};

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
            sketch.add(Event::TestSet(TestSet { name: name.into(), depth, start, end }));
        }
        let profile = sketch.finish();

        let row = |cost: &TestSetCost| {
            let times = [cost.total, cost.own, cost.code, cost.packages, cost.run()];
            (cost.line.unwrap().line, cost.parent, times.map(|time| time / MILLISECOND))
        };
        assert_eq!(
            Analysis::new(&profile).test_sets().iter().map(row).collect::<Vec<_>>(),
            [(1, None, [94, 14, 40, 4, 50]), (2, Some(0), [30, 30, 30, 0, 0]), (3, Some(0), [50, 50, 0, 0, 50])]
        );
    }

    #[test]
    fn nested_sets_with_names_that_recur_have_their_own_lines() {
        let names = ["all", "Dict", "convert", "Set", "convert", "$T"];
        let mut sketch = Sketch::new(&names.map(|name| format!("@testset \"{name}\" begin\n")).concat());
        let (method, location) = (sketch.method("Test", "@testset", 9), Some(sketch.line(1)));
        let lowering = sketch.begin(Activity::Lower { location }, None);
        for line in 1..=6 {
            let call = Some(sketch.line(line));
            sketch.span(Activity::Macro { method, call }, 1);
        }
        sketch.end(lowering);
        let statement = sketch.statement(1);
        for (name, depth) in
            [("all", 0), ("Dict", 1), ("convert", 2), ("Set", 1), ("convert", 2), ("Int", 2), ("Char", 2)]
        {
            sketch.add(Event::TestSet(TestSet { name: name.into(), depth, start: sketch.now, end: sketch.now }));
        }
        sketch.end(statement);
        let profile = sketch.finish();
        let lines: Vec<u32> = Analysis::new(&profile).test_sets().iter().map(|cost| cost.line.unwrap().line).collect();
        assert_eq!(lines, [1, 2, 3, 4, 5, 6, 6]);
    }
}
