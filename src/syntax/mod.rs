//! Julia source as a tree, for finding the expression on a line that a measurement points at.

mod call;
mod definition;
mod lookup;
mod names;
mod parsing;
mod sources;
mod structure;

use std::ops::Range;

pub use call::{Call, evaluates};
pub use definition::{Definition, inlines_a_call};
pub use fatou_parser::syntax::{SyntaxKind as Kind, SyntaxNode as Node, SyntaxToken as Token};
pub use names::{binds, is_field_access, is_in_a_signature, uses, variables};
use rowan::{TextRange, TextSize};
pub use sources::{File, Sources};
pub use structure::Struct;

pub struct Parsed {
    pub root: Node,
    pub text: String,
    line_starts: Vec<usize>,
    /// The statements in which the parser met an error, so that their tree is only a guess.
    unread: Vec<Range<usize>>,
}

impl Parsed {
    /// `None` for a text that is too large or nested too deeply. Offsets are those of `text`.
    pub fn new(text: &str) -> Option<Self> {
        let (green, errors) = parsing::tree_of(text)?;
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let root = Node::new_root(green);
        let unread = errors.into_iter().map(|error| statement_around(&root, error)).collect();
        Some(Self { root, text: text.to_owned(), line_starts, unread })
    }

    pub fn error_count(&self) -> usize {
        self.unread.len()
    }

    /// Whether every statement that these bytes touch was parsed without error. Only such code may be edited.
    pub fn is_sound(&self, bytes: &Range<usize>) -> bool {
        self.unread.iter().all(|unread| bytes.end < unread.start || unread.end < bytes.start)
    }

    /// The smallest node that has all these bytes.
    pub fn node_over(&self, bytes: &Range<usize>) -> Option<Node> {
        node_over(&self.root, bytes)
    }

    /// Lines count from 1.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn first_line(&self, node: &Node) -> u32 {
        self.line_at(span(node).start)
    }

    pub fn last_line(&self, node: &Node) -> u32 {
        self.line_at(span(node).end.saturating_sub(1))
    }

    /// The nodes that lie at least partly on a line, outer ones first.
    pub fn nodes_at(&self, line: u32) -> Vec<Node> {
        let Some(&start) = line.checked_sub(1).and_then(|index| self.line_starts.get(index as usize)) else {
            return Vec::new();
        };
        let end = self.line_starts.get(line as usize).copied().unwrap_or_else(|| span(&self.root).end);
        // Bisecting for each child spares a walk past all the statements before it.
        let mut found = Vec::new();
        let mut pending = vec![self.root.clone()];
        while let Some(node) = pending.pop() {
            let (first, mut before) = (start.max(span(&node).start), end.min(span(&node).end));
            if first >= before {
                continue;
            }
            while before > first {
                let byte = TextRange::at(TextSize::new(before as u32 - 1), TextSize::new(1));
                let Some(child) = node.child_or_token_at_range(byte) else { break };
                before = child.text_range().start().into();
                pending.extend(child.into_node());
            }
            found.push(node);
        }
        found
    }

    /// The outermost statement that starts on a line, which is the line that Julia reports for all of it.
    pub fn statement_at(&self, line: u32) -> Option<Node> {
        let is_statement = |node: &Node| !matches!(node.kind(), Kind::ROOT | Kind::BLOCK);
        self.nodes_at(line).into_iter().find(|node| is_statement(node) && self.first_line(node) == line)
    }

    /// The statement of the file or of a module that has this line in it.
    pub fn top_level_statement_at(&self, line: u32) -> Option<Node> {
        self.nodes_at(line).into_iter().rfind(|node| top_level_statement(node).as_ref() == Some(node))
    }

    /// The innermost definition of a function that has this line in it.
    pub fn definition_at(&self, line: u32) -> Option<Definition> {
        let mut definitions: Vec<_> = self.nodes_at(line).iter().filter_map(Definition::of).collect();
        let starts_here = definitions.iter().position(|found| self.first_line(&found.node) == line);
        starts_here.map(|position| definitions.swap_remove(position)).or_else(|| definitions.pop())
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition> + use<> {
        self.root.descendants().filter_map(|node| Definition::of(&node))
    }
}

fn node_over(root: &Node, bytes: &Range<usize>) -> Option<Node> {
    let range = TextRange::new(bytes.start.try_into().ok()?, bytes.end.try_into().ok()?);
    root.text_range().contains_range(range).then(|| root.covering_element(range))?.ancestors().next()
}

/// The bytes that a parse error puts in doubt, which are normally those of its top-level statement.
///
/// An error outside any statement is a stray `end` or bracket, whose opening may be anywhere before it.
fn statement_around(root: &Node, error: Range<usize>) -> Range<usize> {
    let last_byte = error.start.min(span(root).end.saturating_sub(1));
    let statement = node_over(root, &(last_byte..last_byte + 1)).and_then(|node| top_level_statement(&node));
    match statement.filter(|statement| statement.kind() != Kind::ERROR) {
        Some(statement) => span(&statement).start..span(&statement).end.max(error.end),
        None => 0..error.end,
    }
}

/// The statement of a file or a module that this node is, or is in.
pub fn top_level_statement(node: &Node) -> Option<Node> {
    let is_in_module = |block: Node| block.parent().is_some_and(|outer| outer.kind() == Kind::MODULE_DEF);
    let holds_statements = |node: Node| node.kind() == Kind::ROOT || node.kind() == Kind::BLOCK && is_in_module(node);
    node.ancestors().find(|node| node.parent().is_some_and(holds_statements))
}

/// The bytes of a node in the text.
pub fn span(node: &Node) -> Range<usize> {
    node.text_range().into()
}

/// What stands between the commas of a list, a tuple or braces.
pub fn items(list: &Node) -> Vec<Node> {
    list.children().filter_map(|item| if item.kind() == Kind::ARG { item.first_child() } else { Some(item) }).collect()
}

/// Whether a node is a top-level loop that is in no other loop. A loop in a function is compiled with the function.
pub fn is_outermost_loop(node: &Node) -> bool {
    let is_loop = |node: &Node| matches!(node.kind(), Kind::FOR_EXPR | Kind::WHILE_EXPR);
    let is_function = |node: &Node| {
        matches!(node.kind(), Kind::ARROW_EXPR | Kind::DO_EXPR | Kind::FUNCTION_DEF) || Definition::of(node).is_some()
    };
    is_loop(node) && !node.ancestors().skip(1).any(|outer| is_loop(&outer) || is_function(&outer))
}

/// `@inline` for `Base.@inline f() = 1`.
pub fn macro_name(node: &Node) -> Option<String> {
    let name = node.children().find(|child| child.kind() == Kind::MACRO_NAME)?.to_string();
    let bare = name.rsplit(['@', '.']).next().filter(|bare| !bare.is_empty()).unwrap_or(".");
    Some(format!("@{bare}"))
}

/// The operator of a unary, binary or assigning expression.
pub fn operator(node: &Node) -> Option<String> {
    let mut tokens = node.children_with_tokens().filter_map(|child| child.into_token());
    tokens.find(|token| token.kind().is_operator()).map(|token| token.text().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_and_crlf_move_no_line_and_no_span() {
        let text = "\u{feff}α = 1\r\nm = Base.hcat(\r\n    vs...; dims = 2)\r\n";
        let parsed = Parsed::new(text).unwrap();
        let call = parsed.statement_at(2).unwrap().descendants().find_map(|node| Call::of(&node)).unwrap();

        assert_eq!((call.name.as_str(), parsed.last_line(&call.node)), ("hcat", 3));
        assert_eq!(call.arguments.iter().map(|argument| &text[span(argument)]).collect::<Vec<_>>(), ["vs..."]);
        assert_eq!(call.keywords.iter().map(|keyword| &text[span(keyword)]).collect::<Vec<_>>(), ["dims = 2"]);
    }

    #[test]
    fn definitions_are_found_in_every_form() {
        let text = "@inline function M.f(a::T, b = 2, c...; k)::Int where {T}\n  g(x) = x\n  1\nend\nmacro m(e) e end\nh() = 1";
        let parsed = Parsed::new(text).unwrap();
        let name = |line| parsed.definition_at(line).unwrap().name;
        assert_eq!([1, 2, 3, 5, 6].map(name), ["f", "g", "f", "@m", "h"]);
        let f = parsed.definition_at(1).unwrap();
        assert_eq!(f.argument_names(), ["a", "b", "c"]);
        assert_eq!(f.annotation("@inline").map(|call| span(&call).start), Some(0));
    }

    #[test]
    fn a_unicode_space_is_white_space_except_in_a_string_or_a_character() {
        let parsed = Parsed::new("f(x)\u{a0}=\u{2009}g(\"a\u{a0}b\",\u{a0}'\u{a0}')").unwrap();
        let call = Call::of(&parsed.definition_at(1).unwrap().body).unwrap();
        assert_eq!(call.arguments.iter().map(Node::to_string).collect::<Vec<_>>(), ["\"a\u{a0}b\"", "'\u{a0}'"]);
        assert_eq!(parsed.error_count(), 0);
    }

    #[test]
    fn rows_of_a_matrix_and_documented_const_fields_are_no_errors() {
        let text = "m = [(1,) (2,); 3 4]\nt = T[(a) b]\nmutable struct S\n  \"doc\"\n  const x\nend";
        assert_eq!(Parsed::new(text).unwrap().error_count(), 0);
    }

    #[test]
    fn an_error_makes_its_statement_unsound_and_a_stray_end_all_before_it() {
        let soundness = |text: &str| {
            let parsed = Parsed::new(text).unwrap();
            ["first", "second", "third"].map(|name| parsed.is_sound(&text.find(name).map(|at| at..at + 1).unwrap()))
        };
        assert_eq!(soundness("first()\nfunction f()\n  second()\n  x = (1 +)\nend\nthird()"), [true, false, true]);
        assert_eq!(soundness("module M\nfirst()\nsecond(a b)\nthird()\nend"), [true, false, true]);
        assert_eq!(soundness("first()\nsecond()\nend\nthird()"), [false, false, true]);
        assert_eq!(soundness("first()\nfunction second()\nthird()\n"), [true, false, false]);
    }

    #[test]
    fn absurd_nesting_is_refused_without_overflowing_the_stack() {
        assert!(Parsed::new(&format!("{}1{}", "(".repeat(3000), ")".repeat(3000))).is_none());
    }
}
