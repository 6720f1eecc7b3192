//! Reads and edits a function's signature: its type annotations and its `where` clauses.

use super::edit::Edit;
use crate::syntax::{Call, Definition, Kind, Node, binds, items, operator, span};

/// The name that a type variable or a type parameter declares, and its upper bound.
pub fn declared(item: &Node) -> Option<(String, Option<Node>)> {
    match item.kind() {
        Kind::NAME => Some((item.to_string(), None)),
        Kind::BINARY_EXPR if operator(item)? == "<:" => Some((item.first_child()?.to_string(), item.last_child())),
        _ => None,
    }
}

/// Each `where`, with the variables that it declares.
fn clauses(definition: &Definition) -> impl Iterator<Item = (Node, Vec<Node>)> {
    let heads = definition.signature.node.ancestors().take_while(|outer| *outer != definition.node);
    heads.filter(|head| head.kind() == Kind::WHERE_EXPR).filter_map(|clause| {
        let list = clause.last_child()?;
        Some((clause, if list.kind() == Kind::BRACES { items(&list) } else { vec![list] }))
    })
}

/// The declaration of this type variable in a `where`.
pub fn type_variable(definition: &Definition, name: &str) -> Option<Node> {
    clauses(definition).flat_map(|(_, all)| all).find(|item| declared(item).is_some_and(|(it, _)| it == name))
}

/// Whether the name means an argument, a type variable or a local variable in a function around this node.
pub fn is_local(node: &Node, name: &str) -> bool {
    node.ancestors().filter_map(|outer| Definition::of(&outer)).any(|function| {
        binds(&function.node, name)
            || function.argument_names().iter().any(|argument| argument == name)
            || type_variable(&function, name).is_some()
    })
}

/// Takes these type variables out of their `where` clauses, and removes any clause that is left empty.
pub fn undeclare(definition: &Definition, names: &[String]) -> Vec<Edit> {
    let without = |(clause, all): (Node, Vec<Node>)| {
        let goes = |at: usize| declared(&all[at]).is_some_and(|(name, _)| names.contains(&name));
        match clause.first_child().filter(|_| (0..all.len()).all(goes)) {
            Some(inner) => vec![Edit::delete(span(&inner).end..span(&clause).end)],
            None => Edit::delete_items(&all, goes),
        }
    };
    clauses(definition).flat_map(without).collect()
}

/// The name, if there is one, and the type of `x::T` or `::T`.
pub fn annotated(argument: &Node) -> Option<(Option<Node>, Node)> {
    let of = argument.last_child().filter(|_| argument.kind() == Kind::TYPE_ANNOTATION)?;
    Some((of.prev_sibling(), of))
}

/// The parameters of `Name{…}` or `Module.Name{…}`.
pub fn parameters_of(node: &Node, name: &str) -> Option<Vec<Node>> {
    let head = node.first_child().filter(|_| node.kind() == Kind::CURLY_EXPR)?;
    (head.last_token()?.text() == name).then(|| node.last_child().map(|list| items(&list)))?
}

/// The `x` of `Val(x)` or `Val{x}()`.
pub fn inside_val(node: &Node) -> Option<Node> {
    let call = Call::of(node).filter(|call| call.name == "Val" && node.kind() == Kind::CALL_EXPR)?;
    let mut given = parameters_of(&call.callee, "Val").unwrap_or(call.arguments);
    given.pop().filter(|_| given.is_empty())
}
