//! Passes a value as an ordinary argument, where it was passed in a `Val`.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::listed;
use super::signature::{annotated, inside_val, is_local, parameters_of, type_variable, undeclare};
use super::vector::ntuple_as_map;
use crate::syntax::{Call, Definition, Node, Sources, is_in_a_signature, uses};

/// Changes those of these functions that take a `Val`, with all their methods and calls.
pub fn unwrapped(sources: &Sources, functions: &[String]) -> Option<Candidate> {
    let all = sources.nodes().filter_map(|(file, node)| Some((file, Definition::of(&node)?)));
    let methods: Vec<_> = all.filter(|(_, method)| functions.contains(&method.name)).collect();
    let mut places: Vec<(String, usize)> = Vec::new();
    for (_, method) in &methods {
        let vals = method.arguments().into_iter().enumerate().filter(|(_, argument)| carried(argument).is_some());
        places.extend(vals.map(|(position, _)| (method.name.clone(), position)));
    }
    places.sort();
    places.dedup();
    let positions = |name: &str| places.iter().filter(|(it, _)| it == name).map(|&(_, at)| at).collect::<Vec<_>>();

    let (file, first) = methods.iter().find(|(_, method)| !positions(&method.name).is_empty())?;
    let summary = format!("pass a plain value to {} in place of a `Val`", listed(places.iter().map(|(name, _)| name)));
    let caveat = "the compiler no longer knows the value, so a hot loop over it may run slower, and an `ntuple` of \
                  that length becomes a `Vector`; callers in other files must drop their `Val` too";
    let mut candidate = Candidate::new(file, &first.node, summary, caveat);
    for (file, method) in &methods {
        candidate.edit(file, taking_values(method, &positions(&method.name))?);
    }
    for (file, node) in sources.nodes() {
        let Some(call) = Call::of(&node).filter(|_| !is_in_a_signature(&node)) else { continue };
        // A function that is passed on, as to `map`, is called where its `Val` cannot be taken off.
        let is_passed = |(name, _): &(String, usize)| {
            call.arguments.iter().any(|given| given.text() == name.as_str()) && !is_local(&node, name)
        };
        if places.iter().any(is_passed) {
            return None;
        }
        // A `do` block is the first argument.
        let shift = usize::from(call.has_block());
        for position in positions(&call.name) {
            let given = call.arguments.get(position.checked_sub(shift)?)?;
            candidate.edit(&file, Edit::around(given, &inside_val(given)?, "", ""));
        }
    }
    Some(candidate)
}

/// The `N` of the argument `::Val{N}`.
fn carried(argument: &Node) -> Option<Node> {
    parameters_of(&annotated(argument)?.1, "Val")?.pop()
}

/// Makes a method take plain values. Returns `None` if it dispatches on a value, or needs the `Val` itself.
fn taking_values(method: &Definition, positions: &[usize]) -> Option<Vec<Edit>> {
    let (mut edits, mut names, arguments) = (Vec::new(), Vec::new(), method.arguments());
    for &position in positions {
        let argument = arguments.get(position)?;
        let name = carried(argument)?.to_string();
        type_variable(method, &name)?;
        let is_val_used = annotated(argument)?.0.is_some_and(|val| !uses(&method.body, &val.to_string()).is_empty());
        if is_val_used || uses(&method.node.first_child()?, &name).len() != 2 {
            return None;
        }
        edits.push(Edit::replace(argument, &name));
        names.push(name);
    }
    // A tuple of that length would put the value back into a type.
    let has_that_length = |call: &Call| {
        call.arguments.last().is_some_and(|length| names.iter().any(|name| !uses(length, name).is_empty()))
    };
    let calls = method.body.descendants().filter_map(|node| Call::of(&node));
    edits.extend(calls.filter(has_that_length).filter_map(|call| ntuple_as_map(&call)).flatten());
    Some([edits, undeclare(method, &names)].concat())
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten;

    fn unwrapped(source: &str) -> Vec<String> {
        rewritten(source, |sources| super::unwrapped(sources, &["f".into(), "g".into(), "plain".into()]))
    }

    #[test]
    fn the_value_is_passed_on_through_every_function_and_makes_no_tuple() {
        let source = "f(x::T, ::Val{N}) where {T, N} = g(Val{N}()) + plain(x)\n\
                      function g(v::Val{K}) where K\n  sum(ntuple(i -> i, Val(K - 1)))\nend\nplain(x) = x\nf(1, Val(n + 1))";
        let expected = "f(x::T, N) where {T} = g(N) + plain(x)\n\
                        function g(K)\n  sum(map(i -> i, 1:(K - 1)))\nend\nplain(x) = x\nf(1, n + 1)";
        assert_eq!(unwrapped(source), [expected]);
    }

    #[test]
    fn dispatch_on_the_value_and_a_val_made_elsewhere_rule_it_out() {
        for rest in ["f(::Val{0}) = 1", "f(v)", "g(::Val{N}, ::NTuple{N}) where N = 1", "g(v::Val{N}) where N = h(v)"] {
            assert_eq!(unwrapped(&format!("f(::Val{{N}}) where {{N}} = N\nf(Val(n))\n{rest}")), [""; 0], "{rest}");
        }
    }

    #[test]
    fn a_call_that_is_not_val_is_not_taken_for_one() {
        assert_eq!(unwrapped("f(::Val{N}) where {N} = N\nf(static(n))"), [""; 0]);
        assert_eq!(unwrapped("f(::Val{N}) where {N} = N\nf(Val(n))"), ["f(N) = N\nf(n)"]);
    }

    #[test]
    fn a_function_that_is_also_passed_as_a_value_rules_it_out() {
        assert_eq!(unwrapped("f(::Val{N}) where {N} = N\nf(Val(n))\nrare() = map(f, vals)"), [""; 0]);
        assert_eq!(unwrapped("export f\nf(::Val{N}) where {N} = N\nf(Val(n))"), ["export f\nf(N) = N\nf(n)"]);
    }
}
