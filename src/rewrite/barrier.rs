//! Wraps calls that were inferred but never made in `@invokelatest`, so that each is compiled only if it is reached.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::listed;
use crate::syntax::{Call, File, Kind, Node, is_in_a_signature, span};

/// A call, and the type that it was inferred to return.
pub type UnusedCall = (File, Node, Option<String>);

/// Offers the calls without assertions of their result first, since those hold only for this run's argument types.
pub fn hidden(calls: &[UnusedCall]) -> Vec<Candidate> {
    let calls: Vec<_> = calls.iter().filter_map(|(file, node, of)| Some((file, plain_call(node)?, of))).collect();
    let Some((file, first, _)) = calls.first() else { return Vec::new() };
    let summary = format!("compile {} only when called", listed(calls.iter().map(|(_, call, _)| &call.name)));
    let caveat = "a call that the run never made was not tested; each now costs a dispatch";
    let mut plain = Candidate::new(file, &first.node, &summary, caveat);
    let must = format!("{caveat}, and must return the asserted type");
    let mut asserting = Candidate::new(file, &first.node, format!("{summary}, and assert the result's type"), must);
    let mut asserts = false;
    for (file, call, returns) in &calls {
        let bare = match is_last_in_its_statement(&call.node) {
            true => Edit::wrap(&call.node, "Base.@invokelatest ", ""),
            false => Edit::wrap(&call.node, "Base.@invokelatest(", ")"),
        };
        let returns = returns.as_ref().filter(|of| *of != "Nothing");
        // In `f(x)::T[1]`, the index would belong to the type.
        let rest = &file.text[span(&call.node).end..];
        let is_followed = rest.starts_with(|next: char| !next.is_whitespace() && !")]},;".contains(next));
        let (open, close) = if is_followed { ("(", ")") } else { ("", "") };
        let opening = format!("{open}Base.@invokelatest(");
        let asserted = returns.map(|of| Edit::wrap(&call.node, &opening, &format!(")::{of}{close}")));
        asserts |= asserted.is_some();
        asserting.edit(file, asserted.unwrap_or_else(|| bare.clone()));
        plain.edit(file, bare);
    }
    [plain].into_iter().chain(asserts.then_some(asserting)).collect()
}

/// No trial will test the edit, so this accepts only calls whose meaning `@invokelatest` is known to keep.
fn plain_call(node: &Node) -> Option<Call> {
    let call =
        Call::of(node).filter(|call| node.kind() == Kind::CALL_EXPR && call.callee != *node && !call.has_block())?;
    let is_opaque = |outer: Node| match outer.kind() {
        Kind::QUOTE_EXPR | Kind::QUOTE_SYM => true,
        // A macro on a definition or a loop leaves the calls in its block alone.
        Kind::MACRO_CALL => {
            !node.ancestors().take_while(|inner| *inner != outer).any(|inner| inner.kind() == Kind::BLOCK)
        }
        _ => false,
    };
    (!is_in_a_signature(node) && !node.ancestors().any(is_opaque)).then_some(call)
}

/// Whether the macro can go without brackets here. Written that way, it takes all that follows as its argument.
fn is_last_in_its_statement(node: &Node) -> bool {
    let is_passed_on = |inner: &Node| {
        inner.next_sibling().is_none()
            && inner.parent().is_some_and(|outer| matches!(outer.kind(), Kind::RETURN_EXPR | Kind::ASSIGNMENT_EXPR))
    };
    let statement = node.ancestors().find(|inner| !is_passed_on(inner));
    let ends_its_line = |statement: &Node| {
        let mut after = std::iter::successors(statement.last_token(), |token| token.next_token()).skip(1);
        after
            .find(|token| token.kind() != Kind::WHITESPACE)
            .is_none_or(|it| matches!(it.kind(), Kind::NEWLINE | Kind::COMMENT))
    };
    statement.filter(ends_its_line).and_then(|statement| statement.parent()).is_some_and(|it| it.kind() == Kind::BLOCK)
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    fn hidden(line: &str, returns: Option<&str>) -> Vec<String> {
        let source = format!("function f()\n{line}\nend");
        let texts = rewritten_at(&source, "rare(x)", |_, file, node| {
            super::hidden(&[(file.clone(), node.clone(), returns.map(str::to_owned))])
        });
        texts.iter().map(|text| text.lines().nth(1).unwrap().to_owned()).collect()
    }

    #[test]
    fn brackets_appear_only_where_the_macro_would_take_too_much() {
        assert_eq!(hidden("y = rare(x) # why", Some("Nothing")), ["y = Base.@invokelatest rare(x) # why"]);
        assert_eq!(hidden("ok ? rare(x) : 1", None), ["ok ? Base.@invokelatest(rare(x)) : 1"]);
        assert_eq!(
            hidden("return rare(x)", Some("Vector{Int64}")),
            ["return Base.@invokelatest rare(x)", "return Base.@invokelatest(rare(x))::Vector{Int64}"]
        );
    }

    #[test]
    fn a_call_that_a_macro_reads_or_that_has_a_block_is_left() {
        for line in ["@. rare(x)", "rare(x) do y end", ":(rare(x))"] {
            assert_eq!(hidden(line, None), [""; 0], "{line}");
        }
    }

    #[test]
    fn a_macro_on_a_loop_does_not_read_the_calls_in_its_block() {
        assert_eq!(
            hidden("@inbounds for i in a; rare(x); end", None),
            ["@inbounds for i in a; Base.@invokelatest(rare(x)); end"]
        );
    }

    #[test]
    fn a_broadcast_is_left() {
        let texts = rewritten_at("y = rare.(x)", "rare.(x)", |_, file, node| {
            super::hidden(&[(file.clone(), node.clone(), None)])
        });
        assert_eq!(texts, [""; 0]);
    }

    #[test]
    fn what_follows_the_call_does_not_become_part_of_the_asserted_type() {
        for rest in ["[1]", ".re", "'", "(y)", "::Any"] {
            let expected = format!("y = (Base.@invokelatest(rare(x))::T){rest}");
            assert_eq!(hidden(&format!("y = rare(x){rest}"), Some("T"))[1], expected);
        }
        assert_eq!(hidden("y = a[rare(x)] + 1", Some("T"))[1], "y = a[Base.@invokelatest(rare(x))::T] + 1");
    }
}
