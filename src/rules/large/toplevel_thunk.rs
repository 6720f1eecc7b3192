use std::cmp::Reverse;

use crate::analysis::Entry;
use crate::model::{Location, NodeId, TOP_LEVEL, count};
use crate::rules::{Clues, Finding, Rule};
use crate::syntax::{self, Kind};

pub static RULE: Rule = Rule {
    name: "toplevel-thunk",
    kind: super::KIND,
    summary: "A large top-level block is compiled whole, to run once",
    explanation: "\
Julia interprets top-level code, unless it has a loop. One loop makes it compile the entire statement: the whole \
`let`, `begin` or outermost `@testset`, in which each `@test` is some forty statements.

Move the loop into a function, or into a small top-level block of its own. The rest is then interpreted.",
    bad: "@testset \"numerals\" begin\n    @test roman(4) == \"IV\"  # and hundreds more\n    \
          for n in 1:100\n        @test parse_roman(roman(n)) == n\n    end\nend",
    better: "@testset \"numerals\" begin\n    @test roman(4) == \"IV\"  # and hundreds more\n    \
             @test all(n -> parse_roman(roman(n)) == n, 1:100)\nend",
};

/// Lowered statements: about twenty `@test`s, or eighty plain lines.
const LARGE_BLOCK: u32 = 800;
const MAX_RELATED: usize = 2;

struct Block<'a> {
    entry: &'a Entry,
    line: Location,
    statements: Option<u32>,
    nodes: Vec<NodeId>,
}

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let mut blocks: Vec<Block> = clues.analysis.entries.iter().filter_map(|entry| block(clues, entry)).collect();
    blocks.sort_by_cached_key(|block| Reverse(clues.time_of(&block.nodes)));
    let Some((largest, others)) = blocks.split_first() else { return Vec::new() };
    let statement = clues.code.statement(largest.line);
    let is_test =
        statement.as_ref().is_some_and(|spot| syntax::macro_name(&spot.node).is_some_and(|name| name == "@testset"));
    let loops = statement.and_then(|spot| spot.find(|node| matches!(node.kind(), Kind::FOR_EXPR | Kind::WHILE_EXPR)));
    let label = |block: &Block| {
        block.statements.map_or("compiled whole".to_owned(), |size| format!("{} statements", count(size as usize)))
    };
    let more = others.iter().take(MAX_RELATED).map(|block| clues.code.header(block.line, label(block)));
    let what = if is_test { "`@testset`" } else { "top-level block" };
    let total = (!others.is_empty()).then(|| format!("the cost is that of {} such blocks", blocks.len()));
    vec![Finding {
        place: Some(clues.code.header(largest.line, label(largest))),
        related: loops
            .map(|spot| spot.opening("a loop makes Julia compile the block"))
            .into_iter()
            .chain(more)
            .collect(),
        message: format!("this {what} is compiled as one large function, and runs once"),
        evidence: super::sizes(clues.profile, largest.entry.instance, largest.statements)
            .into_iter()
            .chain(total)
            .collect(),
        help: "move its loops into functions or into small blocks of their own, so that the rest is interpreted"
            .to_owned(),
        ..Finding::new(&RULE, TOP_LEVEL.to_owned(), blocks.iter().flat_map(|block| &block.nodes).copied().collect())
    }]
}

fn block<'a>(clues: &Clues, entry: &'a Entry) -> Option<Block<'a>> {
    let profile = clues.profile;
    let cost = clues.analysis.cost(entry.instance).total;
    if profile[entry.instance].method.is_some() || 10 * cost < clues.floor {
        return None;
    }
    let statements = clues.lowering_around(entry.host).and_then(|lowering| profile[lowering].size);
    let line = profile[entry.host].line.or(entry.line)?;
    let is_long = || clues.code.statement(line).is_some_and(|spot| spot.lines() >= LARGE_BLOCK / 20);
    statements.map_or_else(is_long, |size| size >= LARGE_BLOCK).then(|| Block {
        entry,
        line,
        statements,
        nodes: clues.work_on([entry.instance]),
    })
}

#[cfg(test)]
mod tests {
    use crate::model::Activity;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::verdicts;

    fn blocks(sizes: &[(u32, u64)]) -> Sketch {
        let mut sketch = Sketch::new(&"@testset begin for i in a end end\n".repeat(sizes.len()));
        for (&(statements, milliseconds), line) in sizes.iter().zip(1..) {
            let (thunk, callee) = (sketch.top_level(), sketch.base_call("sort", &[]));
            let lower = sketch.begin(Activity::Lower { location: None }, None);
            sketch.end_sized(lower, Some(statements));
            let statement = sketch.statement(line);
            sketch.compile(&[], &[(thunk, 0, milliseconds), (callee, 10, 10)]);
            sketch.end(statement);
        }
        sketch
    }

    #[test]
    fn large_blocks_count_together_and_their_callees_do_not() {
        assert_eq!(verdicts(blocks(&[(900, 200), (50, 100), (3000, 300)])), ["toplevel-thunk at 3: 500 ms"]);
    }

    #[test]
    fn small_loops_are_ordinary() {
        assert!(verdicts(blocks(&[(100, 200), (200, 300)])).is_empty());
    }
}
