use crate::analysis::accounts::oversized::Block;
use crate::analysis::clues::Clues;
use crate::model::{TOP_LEVEL, count};
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::{self, is_outermost_loop};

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

/// How many blocks, and how many loops, are marked. The evidence lists the lines of all the loops.
const SHOWN: usize = 3;

pub(in crate::rules) fn finding(clues: &Clues, blocks: &[Block]) -> Option<Finding> {
    let (largest, others) = blocks.split_first()?;
    let statement = clues.code.statement(largest.line);
    let is_test =
        statement.as_ref().is_some_and(|spot| syntax::macro_name(&spot.node).is_some_and(|name| name == "@testset"));
    let loops: Vec<_> = statement.iter().flat_map(|spot| spot.find_all(is_outermost_loop)).collect();
    let label = |block: &Block| {
        block.statements.map_or("compiled whole".to_owned(), |size| format!("{} statements", count(size as usize)))
    };
    let marked = loops.iter().take(SHOWN).map(|spot| spot.opening("a loop makes Julia compile the block"));
    let more = others.iter().take(SHOWN - 1).map(|block| clues.code.header(block.line, label(block)));
    let lines: Vec<String> = loops.iter().map(|spot| spot.location().line.to_string()).collect();
    let all_loops =
        (lines.len() > 1).then(|| format!("any one loop is enough, and it has them on lines {}", lines.join(", ")));
    let what = if is_test { "`@testset`" } else { "top-level block" };
    let total = (!others.is_empty()).then(|| format!("the cost is that of {} such blocks", blocks.len()));
    let sizes = super::sizes(clues.profile, largest.instance, largest.statements);
    Some(Finding {
        place: Some(clues.code.header(largest.line, label(largest))),
        related: marked.chain(more).collect(),
        message: format!("this {what} is compiled as one large function, and runs once"),
        evidence: sizes.into_iter().chain(all_loops).chain(total).collect(),
        help: "move all its loops into functions or into small blocks of their own, so that the rest is interpreted"
            .to_owned(),
        cure: Some(Cure::LiftLoops(blocks.iter().map(|block| block.line).collect())),
        ..Finding::new(&RULE, TOP_LEVEL.to_owned())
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
    fn every_loop_that_makes_julia_compile_the_block_is_named() {
        let mut sketch = blocks(&[(3000, 600)]);
        let text = "begin\nfor i in a\n for j in b end\nend\nf() = for k in c end\nwhile x end\nend".to_owned();
        sketch.add(crate::model::Event::Source { path: crate::model::sketch::SCRIPT.into(), text });
        let (finding, _) = crate::rules::testing::first(sketch);
        assert_eq!(finding.related.iter().map(|place| place.location.line).collect::<Vec<_>>(), [2, 6]);
        assert!(finding.evidence[1].ends_with("on lines 2, 6"));
    }

    #[test]
    fn small_loops_are_ordinary() {
        assert!(verdicts(blocks(&[(100, 200), (200, 300)])).is_empty());
    }

    #[test]
    fn a_block_whose_lowering_was_not_measured_is_judged_by_its_lines() {
        let block_of = |lines: usize| {
            let mut sketch = Sketch::new(&format!("\n\nfor i in a\n{}end", "  f()\n".repeat(lines - 2)));
            let (statement, thunk) = (sketch.statement(3), sketch.top_level());
            sketch.compile(&[], &[(thunk, 0, 600)]);
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!([block_of(39), block_of(40)], [vec![], vec!["toplevel-thunk at 3: 600 ms"]]);
    }

    #[test]
    fn a_function_that_a_large_block_calls_is_not_part_of_it() {
        let mut sketch = Sketch::new("begin f() end");
        let (lower, f) = (sketch.begin(Activity::Lower { location: None }, None), sketch.base_call("f", &[]));
        sketch.end_sized(lower, Some(3000));
        let statement = sketch.statement(1);
        sketch.compile(&[], &[(f, 600, 0)]);
        sketch.end(statement);
        assert!(verdicts(sketch).is_empty());
    }
}
