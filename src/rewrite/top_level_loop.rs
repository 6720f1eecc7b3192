//! Moves the loops of a large top-level block into functions, so that Julia interprets the rest of it.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::{fresh_global, indent_of, indent_step, reindented};
use crate::syntax::{File, Kind, Node, Sources, is_outermost_loop, span};

pub fn lifted(sources: &Sources, blocks: &[(File, Node)]) -> Option<Candidate> {
    let (file, first) = blocks.first()?;
    let caveat = "the rest of the block is now interpreted, and a variable that a loop assigns is boxed";
    let mut candidate = Candidate::new(file, first, "move the loops of this block into functions", caveat);
    let (stem, mut functions) = (fresh_global("run_loop", sources), 0);
    for (file, block) in blocks {
        let lift = |found: Node| {
            as_foreach(&found).or_else(|| {
                functions += 1;
                let name = if functions == 1 { stem.clone() } else { format!("{stem}_{functions}") };
                as_function(file, &found, &name)
            })
        };
        // Every loop must move, since one that stays makes Julia compile the whole block. Nothing is gained if the
        // loops are most of the block, since their functions are compiled instead.
        let loops: Vec<Node> = block.descendants().filter(is_outermost_loop).collect();
        if 2 * loops.iter().map(|found| span(found).len()).sum::<usize>() < span(block).len() {
            let edits: Option<Vec<Vec<Edit>>> = loops.into_iter().map(lift).collect();
            candidate.edit(file, edits.into_iter().flatten().flatten());
        }
    }
    Some(candidate)
}

fn has(node: &Node, kinds: &[Kind]) -> bool {
    node.descendants().any(|inner| kinds.contains(&inner.kind()))
}

/// `foreach(xs) do x`, for a plain loop with one variable.
fn as_foreach(found: &Node) -> Option<Vec<Edit>> {
    let is_plain = found.kind() == Kind::FOR_EXPR
        && found.parent()?.kind() == Kind::BLOCK
        && !has(found, &[Kind::BREAK_EXPR, Kind::CONTINUE_EXPR, Kind::RETURN_EXPR, Kind::OUTER_BINDING]);
    let binding = found.first_child().filter(|_| is_plain)?;
    let [variable, collection] = &binding.children().collect::<Vec<_>>()[..] else { return None };
    let head = span(found).start..span(&binding).end;
    matches!(variable.kind(), Kind::NAME | Kind::TUPLE_EXPR)
        .then(|| vec![Edit { range: head, text: format!("foreach({collection}) do {variable}") }])
}

/// Moves the loop, with any macros on it such as `@inbounds` or `@testset`, into a function that is called at once.
fn as_function(file: &File, found: &Node, name: &str) -> Option<Vec<Edit>> {
    let statement =
        found.ancestors().find(|node| node.parent().is_none_or(|outer| outer.kind() != Kind::MACRO_CALL))?;
    if statement.parent()?.kind() != Kind::BLOCK || has(found, &[Kind::RETURN_EXPR, Kind::OUTER_BINDING]) {
        return None;
    }
    let (indent, step) = (indent_of(file, &statement), indent_step(file));
    let body = reindented(&statement, "", step);
    Some(vec![Edit::replace(
        &statement,
        format!("function {name}()\n{indent}{step}{body}\n{indent}end\n{indent}{name}()"),
    )])
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    const FILLER: &str =
        "  check(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25)\n";

    fn lifted(filler: &str, loops: &str) -> Vec<String> {
        let source = format!("let n = 0\n{filler}{loops}end");
        let texts =
            rewritten_at(&source, "let", |sources, file, node| super::lifted(sources, &[(file.clone(), node.clone())]));
        texts.iter().map(|text| text.replace(filler, "").replace("let n = 0\n", "")).collect()
    }

    #[test]
    fn a_plain_loop_becomes_a_do_block() {
        let loops = "  for (k, v) in pairs(d) # each\n    for j in v end\n  end\n";
        assert_eq!(lifted(FILLER, loops), ["  foreach(pairs(d)) do (k, v) # each\n    for j in v end\n  end\nend"]);
    }

    #[test]
    fn any_other_loop_gets_a_function_and_its_strings_stay() {
        let loops = "  while n < 3\n    n += f(\"a\nb\")\n  end\n  @inbounds for i in a break end\n";
        let expected = "  function run_loop()\n    while n < 3\n      n += f(\"a\nb\")\n    end\n  end\n  run_loop()\n  \
                        function run_loop_2()\n    @inbounds for i in a break end\n  end\n  run_loop_2()\nend";
        assert_eq!(lifted(FILLER, loops), [expected]);
    }

    #[test]
    fn a_block_is_left_if_a_loop_cannot_move_or_is_most_of_it() {
        assert_eq!(lifted(FILLER, "  for i in a end\n  for outer n in a end\n"), [""; 0]);
        assert_eq!(lifted("  f()\n", &format!("  for i in a\n{FILLER}  end\n")), [""; 0]);
    }

    #[test]
    fn a_loop_that_jumps_or_has_a_macro_never_becomes_a_do_block() {
        for found in ["for i in a; break; end", "for i in a; continue; end", "@simd for i in a; g(i); end"] {
            let expected = format!("  function run_loop()\n    {found}\n  end\n  run_loop()\nend");
            assert_eq!(lifted(FILLER, &format!("  {found}\n")), [expected]);
        }
    }

    #[test]
    fn a_loop_over_two_collections_never_becomes_a_do_block() {
        let found = "for i in a, j in b; g(i, j); end";
        let expected = format!("  function run_loop()\n    {found}\n  end\n  run_loop()\nend");
        assert_eq!(lifted(FILLER, &format!("  {found}\n")), [expected]);
    }
}
