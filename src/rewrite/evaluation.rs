//! Evaluates each distinct function once, where `eval` made it anew on every call.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::{above, fresh_global, indent_of};
use crate::syntax::{Call, File, Kind, Node, Sources, top_level_statement};

/// Caches the results of the `eval` at `place`. Its code must be an anonymous function, which has no side effects.
pub fn remembered(sources: &Sources, file: &File, place: &Node) -> Option<Candidate> {
    let call = Call::of(place).filter(|call| call.callee.text() == "eval")?;
    let [code] = &call.arguments[..] else { return None };
    let quoted = code.first_child().filter(|_| code.kind() == Kind::QUOTE_SYM)?.first_child()?;
    if quoted.kind() != Kind::ARROW_EXPR {
        return None;
    }
    let (table, function) = (fresh_global("EVALUATED", sources), fresh_global("eval_once", sources));
    let indent = indent_of(file, &top_level_statement(place)?);
    let lines = format!(
        "# Each distinct expression is evaluated once, and so compiled once.\n\
         {indent}const {table} = Dict{{Expr, Any}}()\n\
         {indent}{function}(code::Expr) = get!(() -> eval(code), {table}, code)"
    );
    let caveat =
        "expressions that are `isequal` now share a function, such as those with `1` and `1.0`; the table has no lock";
    let edits = [above(file, place, &lines)?, Edit::replace(&call.callee, function)];
    Some(Candidate::new(file, place, "evaluate each distinct function once", caveat).with(file, edits))
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    #[test]
    fn only_the_evaluation_of_a_function_is_remembered() {
        let remembered = |source| rewritten_at(source, "eval(", super::remembered);
        assert_eq!(
            remembered("\"Doc.\"\nrule(text) = eval(:(x -> $text))"),
            [
                "# Each distinct expression is evaluated once, and so compiled once.\nconst EVALUATED = Dict{Expr, Any}()\n\
              eval_once(code::Expr) = get!(() -> eval(code), EVALUATED, code)\n\n\"Doc.\"\nrule(text) = eval_once(:(x -> $text))"
            ]
        );
        assert!(remembered("f(code) = eval(code)").is_empty() && remembered("f(n) = eval(:(count += $n))").is_empty());
    }
}
