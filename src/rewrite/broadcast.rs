//! Turns a long fused broadcast into one broadcast of a function of scalars.

use super::candidate::Candidate;
use super::edit::{Edit, apply_within};
use super::layout::{fresh_name, indent_of, indent_step};
use crate::syntax::{Call, File, Kind, Node, is_field_access, macro_name, operator};

/// What a formula works on, and the edits that make it a function of one element of each.
struct Scalar {
    formula: Node,
    /// Under `@.`, every operation is dotted.
    dots_all: bool,
    /// The name of each operand in the function, and its code.
    operands: Vec<(String, String)>,
    edits: Vec<Edit>,
}

/// Rewrites the formula as `broadcast(operands...) do`. `place` is the whole formula or its first part.
pub fn as_function_of_scalars(file: &File, place: &Node) -> Option<Candidate> {
    let is_part = |node: &Node| is_dotted(node) || node.kind() == Kind::PAREN_EXPR || dots_all(node);
    let written = place.ancestors().take_while(|node| node == place || is_part(node)).last()?;
    let inner = if dots_all(&written) { written.last_child()? } else { written.clone() };
    let (formula, before) = match inner.kind() {
        Kind::ASSIGNMENT_EXPR => {
            let (target, sign) = inner.first_child().zip(operator(&inner))?;
            (inner.last_child()?, format!("{target} .{} ", sign.trim_start_matches('.')))
        }
        _ => (inner, String::new()),
    };
    let mut scalar =
        Scalar { formula: formula.clone(), dots_all: dots_all(&written), operands: Vec::new(), edits: Vec::new() };
    scalar.visit(&formula)?;
    let body =
        apply_within(&formula, scalar.edits).filter(|_| formula.kind() != Kind::NAME && !scalar.operands.is_empty())?;

    let (names, given): (Vec<String>, Vec<String>) = scalar.operands.into_iter().unzip();
    let (indent, step) = (indent_of(file, &written), indent_step(file));
    let text =
        format!("{before}broadcast({}) do {}\n{indent}{step}{body}\n{indent}end", given.join(", "), names.join(", "));
    let caveat = if before.is_empty() {
        "types with a broadcast style of their own now see one function"
    } else {
        "the result is now built in a temporary array"
    };
    Some(
        Candidate::new(file, &written, "broadcast the formula as one function of scalars", caveat)
            .with(file, [Edit::replace(&written, text)]),
    )
}

fn dots_all(node: &Node) -> bool {
    matches!(macro_name(node).as_deref(), Some("@." | "@__dot__"))
}

fn is_dotted(node: &Node) -> bool {
    node.kind() == Kind::DOT_CALL_EXPR
        || operator(node).is_some_and(|sign| sign.starts_with('.') && !sign.ends_with('.'))
}

impl Scalar {
    /// Collects the operands under `node` and removes the dots. Returns `None` if that would change the meaning.
    fn visit(&mut self, node: &Node) -> Option<()> {
        let is_operation = match node.kind() {
            Kind::LITERAL => return Some(()),
            Kind::PAREN_EXPR => true,
            Kind::BINARY_EXPR if is_field_access(node) => false,
            Kind::BINARY_EXPR
            | Kind::UNARY_EXPR
            | Kind::COMPARISON_EXPR
            | Kind::JUXTAPOSE_EXPR
            | Kind::CALL_EXPR
            | Kind::DOT_CALL_EXPR => self.dots_all || is_dotted(node),
            _ => false,
        };
        if !is_operation {
            return self.add_operand(node);
        }
        let tokens = node.children_with_tokens().filter_map(|part| part.into_token());
        for dotted in tokens.filter(|token| token.text().starts_with('.')) {
            let at = usize::from(dotted.text_range().start());
            self.edits.push(Edit::delete(at..at + 1));
        }
        let parts = match Call::of(node) {
            Some(call) if !call.keywords.is_empty() || call.callee.kind() == Kind::INTERPOLATION => return None,
            Some(call) => call.arguments,
            None => node.children().collect(),
        };
        parts.iter().try_for_each(|part| self.visit(part))
    }

    fn add_operand(&mut self, node: &Node) -> Option<()> {
        let calls = node.descendants().any(|part| matches!(part.kind(), Kind::CALL_EXPR | Kind::MACRO_CALL));
        let is_plain = matches!(node.kind(), Kind::NAME | Kind::INDEX_EXPR) || is_field_access(node);
        if node.kind() == Kind::SPLAT_EXPR || self.dots_all && (calls || !is_plain) {
            return None;
        }
        let code = node.to_string();
        // Two calls that look alike may give two values.
        let known = self.operands.iter().find(|(_, other)| *other == code && !calls).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = match node.kind() {
                Kind::NAME => code.clone(),
                _ => fresh_name(&format!("x{}", self.operands.len() + 1), std::slice::from_ref(&self.formula)),
            };
            self.operands.push((name.clone(), code));
            name
        });
        self.edits.push(Edit::replace(node, name));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    fn scalar(source: &str, start: &str) -> Vec<String> {
        rewritten_at(source, start, |_, file, node| super::as_function_of_scalars(file, node))
    }

    #[test]
    fn each_operand_is_passed_once() {
        assert_eq!(
            scalar("y = @. 2t * exp(t / s.k) - 1", "@."),
            ["y = broadcast(t, s.k) do t, x2\n    2t * exp(t / x2) - 1\nend"]
        );
        assert_eq!(scalar("@. y += a * b", "@."), ["y .+= broadcast(a, b) do a, b\n    a * b\nend"]);
    }

    #[test]
    fn without_the_macro_what_has_no_dot_is_an_operand() {
        assert_eq!(
            scalar("y[i] .= abs.(u[j] .- sum(u)) .* (a * b)", "abs.("),
            ["y[i] .= broadcast(u[j], sum(u), a * b) do x1, x2, x3\n    abs(x1 - x2) * (x3)\nend"]
        );
    }

    #[test]
    fn syntax_that_the_macro_treats_in_its_own_way_rules_it_out() {
        for source in ["@. a + $sum(b)", "@. a + (b ? c : d)", "@. a + round(b; digits = n)", "@. a + b[f(i)]"] {
            assert_eq!(scalar(source, "@."), [""; 0], "{source}");
        }
    }

    #[test]
    fn a_lone_name_or_a_formula_without_operands_is_left() {
        for source in ["@. y = a", "@. y = 1 + 2"] {
            assert_eq!(scalar(source, "@."), [""; 0], "{source}");
        }
    }
}
