//! A call, split into its callee and its arguments.

use super::{Kind, Node, macro_name};

pub struct Call {
    pub node: Node,
    pub callee: Node,
    /// Without its module or type parameters: `Dict` for `Base.Dict{K, V}()`.
    pub name: String,
    /// The positional arguments.
    pub arguments: Vec<Node>,
    /// The keyword arguments, whether they stand before or after the `;`.
    pub keywords: Vec<Node>,
}

impl Call {
    pub fn of(node: &Node) -> Option<Self> {
        if !matches!(node.kind(), Kind::CALL_EXPR | Kind::DOT_CALL_EXPR) {
            return None;
        }
        let list = node.children().filter(|child| child.kind() == Kind::ARG_LIST).last()?;
        // An operator is a token and has no node, so the call's own node stands in as the callee.
        let callee = node.first_child().filter(|first| *first != list).unwrap_or_else(|| node.clone());
        let written = if callee == *node { node.first_token()?.to_string() } else { callee.to_string() };
        let (mut arguments, mut keywords) = (Vec::new(), Vec::new());
        let unwrap = |item: Node| if item.kind() == Kind::ARG { item.first_child() } else { Some(item) };
        for item in list.children() {
            match item.kind() {
                Kind::PARAMETERS => keywords.extend(item.children().filter_map(unwrap)),
                Kind::KEYWORD_ARG => keywords.push(item),
                _ => arguments.extend(unwrap(item)),
            }
        }
        Some(Self { node: node.clone(), callee, name: bare_name(&written), arguments, keywords })
    }

    /// Whether a `do` block follows, which is then its first argument.
    pub fn has_block(&self) -> bool {
        self.node.parent().is_some_and(|outer| outer.kind() == Kind::DO_EXPR)
    }

    /// The collections that it spreads into positional arguments.
    pub fn splats(&self) -> impl Iterator<Item = Node> {
        self.arguments.iter().filter(|argument| argument.kind() == Kind::SPLAT_EXPR).filter_map(Node::first_child)
    }
}

fn bare_name(written: &str) -> String {
    let unparameterized = written.split('{').next().unwrap_or_default().trim_end_matches('.');
    unparameterized.rsplit('.').next().unwrap_or_default().trim_matches([':', '(', ')']).to_owned()
}

/// Whether a node evaluates code, as `eval(code)`, `@eval code` and `include(file)` do.
pub fn evaluates(node: &Node) -> bool {
    Call::of(node).is_some_and(|call| ["eval", "include", "include_string", "evalfile"].contains(&call.name.as_str()))
        || macro_name(node).is_some_and(|name| name == "@eval")
}
