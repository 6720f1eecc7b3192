//! The definition of a named function or a macro, in its long or short form.

use super::{Call, Kind, Node, macro_name, operator};

pub struct Definition {
    pub node: Node,
    /// With `@` for a macro.
    pub name: String,
    /// `f(a, b)`, without a return type or `where`.
    pub signature: Call,
    /// A block, or the right-hand side.
    pub body: Node,
}

impl Definition {
    pub fn of(node: &Node) -> Option<Self> {
        let is_short = node.kind() == Kind::ASSIGNMENT_EXPR && operator(node).as_deref() == Some("=");
        if !is_short && !matches!(node.kind(), Kind::FUNCTION_DEF | Kind::MACRO_DEF) {
            return None;
        }
        let mut head = node.first_child()?;
        while matches!(head.kind(), Kind::SIGNATURE | Kind::WHERE_EXPR | Kind::TYPE_ANNOTATION) {
            head = head.first_child()?;
        }
        let signature = Call::of(&head)?;
        let name = match signature.name.as_str() {
            name if node.kind() == Kind::MACRO_DEF => format!("@{name}"),
            "@main" => "main".to_owned(),
            name => name.to_owned(),
        };
        Some(Self { node: node.clone(), name, signature, body: node.last_child()? })
    }

    /// The positional arguments, with those that have a default value.
    pub fn arguments(&self) -> Vec<Node> {
        let is_optional = |item: &&Node| item.parent().is_some_and(|parent| parent.kind() == Kind::ARG_LIST);
        let optional = self.signature.keywords.iter().filter(is_optional);
        let mut arguments: Vec<Node> = self.signature.arguments.iter().chain(optional).cloned().collect();
        arguments.sort_by_key(|argument| argument.text_range().start());
        arguments
    }

    /// The names of the positional arguments. An argument that has only a type gets an empty name.
    pub fn argument_names(&self) -> Vec<String> {
        let name = |argument: &Node| {
            let first = argument.descendants().find(|node| node.kind() == Kind::NAME)?;
            Some(first.to_string()).filter(|_| !argument.to_string().starts_with("::"))
        };
        self.arguments().iter().map(|argument| name(argument).unwrap_or_default()).collect()
    }

    /// The call of that macro on the definition, such as `@inline`.
    pub fn annotation(&self, name: &str) -> Option<Node> {
        let wrappers = self.node.ancestors().skip(1);
        let mut wrappers =
            wrappers.take_while(|node| matches!(node.kind(), Kind::MACRO_CALL | Kind::ARG_LIST | Kind::ARG));
        wrappers.find(|call| macro_name(call).as_deref() == Some(name))
    }
}

/// Whether a node is `@inline f(x)`, as opposed to `@inline f(x) = …`.
pub fn inlines_a_call(node: &Node) -> bool {
    macro_name(node).is_some_and(|name| name == "@inline")
        && node.children().nth(1).is_some_and(|inner| Definition::of(&inner).is_none())
}
