//! Runs the parser, and makes up for where it differs from Julia's.
//!
//! The benchmarks compile this file too, so it imports nothing from the rest of jlat.

use std::ops::Range;

use fatou_parser::parser::{ParseOutput, parse};
use fatou_parser::syntax::{SyntaxKind as Kind, SyntaxNode as Node};
use rowan::{GreenNode, TextSize, WalkEvent};

/// A larger file is not parsed, so findings in it have a line but no underline.
const MAX_BYTES: usize = 4 << 20;
/// A deeper tree is refused, because freeing a tree recurses and could overflow the stack.
const MAX_DEPTH: usize = 2000;
/// The parser recurses too, so it gets its own stack. This is enough for all nesting that Julia's parser accepts.
const PARSER_STACK_BYTES: usize = 1 << 29;

/// The tree, and the bytes of each error. `None` for a text that is too large or nested too deeply.
pub fn tree_of(text: &str) -> Option<(GreenNode, Vec<Range<usize>>)> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let run = || {
        let mut output = parse(text);
        if let Some(blanked) = with_plain_spaces(text, &output) {
            output = parse(&blanked);
        }
        let skipped = output
            .cst
            .descendants()
            .filter(|node| node.kind() == Kind::ERROR || lacks_a_comma(node))
            .map(|node| node.text_range().into());
        // The parser wrongly objects to a `const` field with a docstring, but builds the right tree anyway.
        let reported = output.diagnostics.iter().filter(|error| !error.message.ends_with("after `const`"));
        let errors = reported.map(|error| error.start..error.end).chain(skipped).collect();
        (depth(&output.cst) <= MAX_DEPTH).then(|| (output.cst.green().to_owned(), errors))
    };
    let builder = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
    std::thread::scope(|scope| builder.spawn_scoped(scope, run).ok()?.join().ok()?)
}

/// Julia takes a byte order mark and any Unicode space, such as the no-break one, for white space.
///
/// Such characters outside strings and comments become as many plain spaces as they have bytes, so no offset moves.
/// Returns `None` if there are none.
fn with_plain_spaces(text: &str, output: &ParseOutput) -> Option<String> {
    let is_odd_space = |c: char| c == '\u{feff}' || c.is_whitespace() && !c.is_ascii();
    let mut blanked = None;
    for (at, space) in text.match_indices(is_odd_space) {
        let token = output.cst.token_at_offset(TextSize::new(at as u32)).right_biased()?;
        if !matches!(token.kind(), Kind::STRING_CONTENT | Kind::CHAR | Kind::COMMENT | Kind::BLOCK_COMMENT) {
            let spaces = " ".repeat(space.len());
            blanked.get_or_insert_with(|| text.to_owned()).replace_range(at..at + space.len(), &spaces);
        }
    }
    blanked
}

/// Whether an argument follows another without a comma. The parser reports no error for `f(a b)`.
fn lacks_a_comma(node: &Node) -> bool {
    let mut before = std::iter::successors(node.prev_sibling_or_token(), |element| element.prev_sibling_or_token());
    node.kind() == Kind::ARG
        && node.parent().is_some_and(|list| matches!(list.kind(), Kind::ARG_LIST | Kind::TUPLE_EXPR))
        && before.find(|element| element.kind() != Kind::WHITESPACE).is_some_and(|last| last.kind() == Kind::ARG)
}

fn depth(root: &Node) -> usize {
    let steps = root.preorder().map(|event| if matches!(event, WalkEvent::Enter(_)) { 1 } else { -1 });
    steps.fold((0, 0), |(now, deepest): (isize, isize), step| (now + step, deepest.max(now + step))).1 as usize
}
