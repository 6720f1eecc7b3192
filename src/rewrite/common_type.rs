//! Gives the arguments of a call one type each, so that it is not compiled for every combination of theirs.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::quote;
use crate::syntax::{Call, File, Kind, Node, Sources, is_in_a_signature};

const PRINTERS: [&str; 3] = ["string", "print", "println"];

/// Turns each value that a statement prints or interpolates into a string first, which is compiled once for each type.
pub fn as_strings(file: &File, statement: &Node, varying: &[usize]) -> Option<Candidate> {
    let own_parts = statement.descendants().filter(|node| {
        node.ancestors().take_while(|outer| outer != statement).all(|outer| outer.kind() != Kind::BLOCK)
    });
    let mut edits = Vec::new();
    for node in own_parts {
        let values = match Call::of(&node) {
            Some(call) if PRINTERS.contains(&call.name.as_str()) => printed(&call, varying),
            None if node.kind() == Kind::STRING_LITERAL => interpolated(&node),
            _ => continue,
        };
        edits.extend(Some(values).filter(|values| values.len() > 1).into_iter().flatten().flatten());
    }
    let summary = "turn each value into a string before joining them";
    let caveat = "each value makes a string of its own, and no longer sees the settings of an `IOContext`";
    Some(Candidate::new(file, statement, summary, caveat).with(file, edits))
}

fn is_a_string(node: &Node) -> bool {
    matches!(node.kind(), Kind::LITERAL | Kind::STRING_LITERAL | Kind::SPLAT_EXPR)
        || Call::of(node).is_some_and(|call| call.name == "string")
}

fn printed(call: &Call, varying: &[usize]) -> Vec<[Edit; 2]> {
    let values = varying.iter().filter_map(|&position| call.arguments.get(position));
    values.filter(|value| !is_a_string(value)).map(|value| Edit::wrap(value, "string(", ")")).collect()
}

fn interpolated(string: &Node) -> Vec<[Edit; 2]> {
    let wrapped = |part: Node| match part.first_child().and_then(|brackets| brackets.first_child()) {
        Some(value) => (!is_a_string(&value)).then(|| Edit::wrap(&value, "string(", ")")),
        None => {
            let name: std::ops::Range<usize> = part.last_token()?.text_range().into();
            Some([Edit::insert(name.start, "(string("), Edit::insert(name.end, "))")])
        }
    };
    string.children().filter(|part| part.kind() == Kind::INTERPOLATION).filter_map(wrapped).collect()
}

/// Passes the vectors at these positions as `Vector{Any}`. That copies them, so the function must not change them.
pub fn as_untyped_vectors(sources: &Sources, call: (&File, &Node), positions: &[usize]) -> Option<Candidate> {
    let (file, call) = (call.0, Call::of(call.1).filter(|call| !is_in_a_signature(&call.node))?);
    let is_users = sources.files().any(|file| file.definitions().any(|method| method.name == call.name));
    if !is_users || call.name.ends_with('!') || call.has_block() || call.splats().next().is_some() {
        return None;
    }
    let given: Option<Vec<&Node>> = positions.iter().map(|&position| call.arguments.get(position)).collect();
    let summary = format!("pass the vectors in `{}` as `Vector{{Any}}`", quote(&call.node));
    let caveat = format!("`{}` gets copies, and dispatches on each element, which a larger input may feel", call.name);
    let edits = given?.into_iter().flat_map(|vector| Edit::wrap(vector, "Vector{Any}(", ")"));
    Some(Candidate::new(file, &call.node, summary, caveat).with(file, edits))
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    #[test]
    fn interpolated_and_printed_values_become_strings_once() {
        let strings = |source: &str, start| {
            rewritten_at(source, start, |_, file, node| super::as_strings(file, node, &[1, 2, 3]))
        };
        let done = "return \"$(string(a)) and $(string(b.c))\"";
        assert_eq!(strings("return \"$a and $(b.c)\"", "return"), [done]);
        assert_eq!(strings(done, "return"), [""; 0]);
        assert_eq!(strings("print(io, a, \": \", b)", "print("), ["print(io, string(a), \": \", string(b))"]);
    }

    #[test]
    fn vectors_are_copied_only_for_a_function_that_does_not_change_them() {
        let untyped = |name: &str| {
            rewritten_at(
                &format!("{name}(a, n, b) = 1\n{name}(c[i], 2, c[j])"),
                &format!("{name}(c"),
                |sources, file, node| super::as_untyped_vectors(sources, (file, node), &[0, 2]),
            )
        };
        assert_eq!(untyped("f"), ["f(a, n, b) = 1\nf(Vector{Any}(c[i]), 2, Vector{Any}(c[j]))"]);
        assert_eq!(untyped("f!"), [""; 0]);
    }

    #[test]
    fn other_calls_single_values_quoted_code_and_inner_blocks_keep_their_types() {
        for source in ["write(io, a, b)", "print(io, a)", "`run $a $b`", "if ok\n  print(io, a, b)\nend"] {
            let texts = rewritten_at(source, source, |_, file, node| super::as_strings(file, node, &[1, 2]));
            assert_eq!(texts, [""; 0], "{source}");
        }
    }
}
