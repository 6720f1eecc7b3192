//! Turns a function that calls itself on the tail of a tuple into a loop.

use super::candidate::Candidate;
use super::edit::{Edit, apply_within};
use super::layout::{fresh_name, indent_of, indent_step};
use super::signature::annotated;
use crate::syntax::{Call, Definition, File, Kind, Node, items, uses};

/// Rewrites `f(items, state) = f(Base.tail(items), next(first(items), state))`, if `f` has a method for `()` too.
pub fn as_loop(file: &File, method: &Definition) -> Option<Candidate> {
    let names = method.argument_names();
    let call =
        Call::of(&only_expression(method)?).filter(|call| call.name == method.name && call.keywords.is_empty())?;
    let position = call.arguments.iter().zip(&names).position(|(given, name)| is_call_on(given, "tail", name))?;
    // A closure would see later values of the variables that the loop assigns.
    let captures = |node: Node| matches!(node.kind(), Kind::ARROW_EXPR | Kind::DO_EXPR | Kind::GENERATOR);
    if call.arguments.len() != names.len()
        || !method.signature.keywords.is_empty()
        || call.node.descendants().any(captures)
    {
        return None;
    }
    let (tuple, item) = (&names[position], fresh_name("item", std::slice::from_ref(&method.node)));
    let changed = call.arguments.iter().zip(&names).enumerate();
    let changed = changed.filter(|&(at, (given, name))| at != position && given.text() != name.as_str());
    let updates: Option<Vec<_>> =
        changed.map(|(_, (given, name))| Some((name.as_str(), with_item(given, tuple, &item)?))).collect();
    let (targets, values): (Vec<&str>, Vec<String>) = updates.filter(|all| !all.is_empty())?.into_iter().unzip();

    // The other method has to take the empty tuple, or the loop would call itself without end.
    let is_for_empty = |other: &Definition| {
        other.arguments().get(position).and_then(annotated).is_some_and(|(_, of)| of.text() == "Tuple{}")
    };
    let others: Vec<Definition> =
        file.definitions().filter(|it| it.name == method.name && it.node != method.node).collect();
    let [last] = &others[..] else { return None };
    is_for_empty(last).then_some(())?;
    let rest = names.iter().enumerate().map(|(at, name)| if at == position { "()" } else { name });
    let result = format!("{}({})", method.name, rest.collect::<Vec<_>>().join(", "));

    let (indent, step) = (indent_of(file, &method.node), indent_step(file));
    let lines = [
        format!("function {}", method.node.first_child()?),
        format!("{step}for {item} in {tuple}"),
        format!("{step}{step}{} = {}", targets.join(", "), values.join(", ")),
        format!("{step}end"),
        format!("{step}return {result}"),
        "end".to_owned(),
    ];
    let summary = format!("loop over `{tuple}` in `{}`, in place of the recursion", method.name);
    let caveat = format!("each of `{tuple}` is now dispatched on at run time, which a hot loop may feel");
    Some(
        Candidate::new(file, &method.node, summary, caveat)
            .with(file, [Edit::replace(&method.node, lines.join(&format!("\n{indent}")))]),
    )
}

fn only_expression(method: &Definition) -> Option<Node> {
    let only = match method.body.kind() {
        Kind::BLOCK => method.body.first_child().filter(|first| first.next_sibling().is_none())?,
        _ => method.body.clone(),
    };
    if only.kind() == Kind::RETURN_EXPR { only.first_child() } else { Some(only) }
}

fn is_call_on(node: &Node, function: &str, name: &str) -> bool {
    Call::of(node)
        .is_some_and(|call| call.name == function && matches!(&call.arguments[..], [only] if only.text() == name))
}

/// The expression with `item` for the tuple's first element. `None` if it uses the tuple in any other way.
fn with_item(expression: &Node, tuple: &str, item: &str) -> Option<String> {
    let is_first = |node: &Node| {
        let is_indexed = node.kind() == Kind::INDEX_EXPR && node.first_child().is_some_and(|it| it.text() == tuple);
        is_call_on(node, "first", tuple)
            || is_indexed
                && node.last_child().is_some_and(|list| matches!(&items(&list)[..], [only] if only.text() == "1"))
    };
    let edits: Vec<Edit> = expression.descendants().filter(is_first).map(|node| Edit::replace(&node, item)).collect();
    (edits.len() == uses(expression, tuple).len()).then(|| apply_within(expression, edits))?
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten;

    fn looped(source: &str) -> Vec<String> {
        rewritten(source, |sources| {
            let file = sources.script().unwrap();
            super::as_loop(&file, &file.definitions().last().unwrap())
        })
    }

    #[test]
    fn a_tail_call_becomes_a_loop_that_ends_in_the_other_method() {
        let last = "run(k, ::Tuple{}, x, n) = x / n\n";
        assert_eq!(
            looped(&format!("{last}run(k, ts::Tuple, x, n) = run(k, Base.tail(ts), g(first(ts), x), n + ts[1].n)")),
            [format!(
                "{last}function run(k, ts::Tuple, x, n)\n    for item in ts\n        x, n = g(item, x), n + item.n\n    end\n    return run(k, (), x, n)\nend"
            )]
        );
    }

    #[test]
    fn other_uses_of_the_tuple_and_other_ends_rule_it_out() {
        for source in [
            "f(::Tuple{}, x) = x\nf(ts, x) = f(Base.tail(ts), x + length(ts))",
            "f(::Tuple{}, x) = x\nf(ts, x) = 1 + f(Base.tail(ts), x + ts[1])",
            "f(::Tuple{}, x) = x\nf(ts, x) = f(Base.tail(ts), y -> x(ts[1]))",
            "f(ts::Tuple{Any}, x) = x\nf(ts, x) = f(Base.tail(ts), x + ts[1])",
        ] {
            assert_eq!(looped(source), [""; 0], "{source}");
        }
    }

    #[test]
    fn keywords_another_callee_or_an_earlier_statement_rule_it_out() {
        for method in [
            "f(ts, x) = g(Base.tail(ts), x + ts[1])",
            "f(ts, x) = f(Base.tail(ts), x + ts[1]; scale = 2)",
            "f(ts, x; scale = 1) = f(Base.tail(ts), x + scale * ts[1])",
            "f(ts, x, n = 0) = f(Base.tail(ts), x + ts[1])",
            "function f(ts, x)\n  log(x)\n  f(Base.tail(ts), x + ts[1])\nend",
        ] {
            assert_eq!(looped(&format!("f(::Tuple{{}}, x) = x\n{method}")), [""; 0], "{method}");
        }
    }

    #[test]
    fn a_long_form_is_rewritten_too_and_other_indexing_stays() {
        let last = "f(::Tuple{}, x) = x\n";
        assert_eq!(
            looped(&format!("{last}function f(ts, x)\n  return f(Base.tail(ts), x[1] + ts[1])\nend")),
            [format!("{last}function f(ts, x)\n  for item in ts\n    x = x[1] + item\n  end\n  return f((), x)\nend")]
        );
    }
}
