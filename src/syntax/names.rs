//! Where a name is used as a variable, a function or a type.

use super::{Kind, Node, Token, operator};

/// `a.b`
pub fn is_field_access(node: &Node) -> bool {
    node.kind() == Kind::BINARY_EXPR && operator(node).as_deref() == Some(".")
}

/// The names in a node, without those of fields, keyword arguments, macros and symbols.
///
/// They are tokens, because the `x` of `"$x"` has no node.
pub fn variables(node: &Node) -> impl Iterator<Item = Token> + use<> {
    let tokens = node.descendants_with_tokens().filter_map(|element| element.into_token());
    tokens.filter(|token| token.kind() == Kind::IDENT && token.parent().is_some_and(|parent| is_variable(&parent)))
}

fn is_variable(name: &Node) -> bool {
    match (name.kind(), name.parent()) {
        (Kind::INTERPOLATION, _) => true,
        (Kind::NAME, Some(outer)) => match outer.kind() {
            Kind::MACRO_NAME | Kind::QUOTE_SYM => false,
            Kind::KEYWORD_ARG => name.prev_sibling().is_some() || is_in_a_signature(&outer) || assigns(&outer),
            _ => !is_field_access(&outer) || name.prev_sibling().is_none(),
        },
        _ => false,
    }
}

/// Whether a keyword argument is really an assignment. The parser misreads the `a = 1` of `(a = 1; a)` as one.
fn assigns(keyword: &Node) -> bool {
    keyword
        .ancestors()
        .skip(1)
        .find(|outer| outer.kind() != Kind::PARAMETERS)
        .is_some_and(|it| it.kind() == Kind::PAREN_BLOCK)
}

/// Whether a node is part of the head of a function's definition.
pub fn is_in_a_signature(node: &Node) -> bool {
    let mut definitions = node.ancestors().filter_map(|outer| super::Definition::of(&outer));
    definitions.next().is_some_and(|definition| !definition.body.text_range().contains_range(node.text_range()))
}

pub fn uses(node: &Node, name: &str) -> Vec<Token> {
    variables(node).filter(|token| token.text() == name).collect()
}

/// Whether the name is given a value anywhere in the node, by an assignment, a loop or a closure's argument.
pub fn binds(node: &Node, name: &str) -> bool {
    let is_target = |used: &Token| {
        let is_pattern = |part: &Node| {
            matches!(part.kind(), Kind::NAME | Kind::ARG | Kind::TUPLE_EXPR | Kind::BARE_TUPLE_EXPR | Kind::PAREN_EXPR)
                || part.kind() == Kind::TYPE_ANNOTATION
        };
        let target = used.parent_ancestors().take_while(is_pattern).last();
        target.and_then(|target| Some((target.parent()?, target))).is_some_and(|(outer, target)| match outer.kind() {
            Kind::ASSIGNMENT_EXPR | Kind::KEYWORD_ARG | Kind::ARROW_EXPR => target.prev_sibling().is_none(),
            Kind::FOR_BINDING => target.next_sibling().is_some(),
            kind => kind == Kind::DO_PARAMS,
        })
    };
    uses(node, name).iter().any(is_target)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Parsed;

    #[test]
    fn fields_keywords_and_symbols_are_no_variables() {
        let parsed = Parsed::new("f(p = 1) = @m g(a.b, :c, \"$d\"; e = h)").unwrap();
        assert_eq!(variables(&parsed.root).map(|name| name.to_string()).collect::<String>(), "fpgadh");
    }

    #[test]
    fn a_name_is_bound_by_assignments_loops_and_closures() {
        let parsed = Parsed::new("a, b = c; d[1] = e; for (f, _) in g end; h -> i; (1; k = 1)").unwrap();
        let bound = "abcdefghik".chars().filter(|name| binds(&parsed.root, &name.to_string()));
        assert_eq!(bound.collect::<String>(), "abfhk");
    }
}
