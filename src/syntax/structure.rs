//! The declaration of a struct.

use super::{Definition, Kind, Node, items, operator};

pub struct Struct {
    pub node: Node,
    pub name: String,
    /// `Name{A, B}`, or the bare name, without a supertype.
    pub head: Node,
    pub body: Node,
}

impl Struct {
    pub fn of(node: &Node) -> Option<Self> {
        if node.kind() != Kind::STRUCT_DEF {
            return None;
        }
        let mut head = node.first_child()?.first_child()?;
        if operator(&head).as_deref() == Some("<:") {
            head = head.first_child()?;
        }
        let name = head.descendants().find(|part| part.kind() == Kind::NAME)?.to_string();
        Some(Self { node: node.clone(), name, head, body: node.last_child()? })
    }

    pub fn is_mutable(&self) -> bool {
        self.node.first_token().is_some_and(|first| first.text() == "mutable")
    }

    /// The type parameters as they are declared, with their bounds.
    pub fn parameters(&self) -> Vec<Node> {
        self.head.last_child().filter(|_| self.head.kind() == Kind::CURLY_EXPR).map_or_else(Vec::new, |it| items(&it))
    }

    /// The fields, each without its docstring and with any default value.
    pub fn fields(&self) -> Vec<Node> {
        let is_field = |node: &Node| {
            matches!(node.kind(), Kind::NAME | Kind::TYPE_ANNOTATION | Kind::ASSIGNMENT_EXPR | Kind::CONST_STMT)
                && Definition::of(node).is_none()
        };
        let undocumented = |node: Node| if node.kind() == Kind::DOC { node.last_child() } else { Some(node) };
        self.body.children().filter_map(undocumented).filter(is_field).collect()
    }

    pub fn has_constructor(&self) -> bool {
        self.body.descendants().any(|node| Definition::of(&node).is_some())
    }
}
