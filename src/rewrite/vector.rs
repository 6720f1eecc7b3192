//! Keeps elements in a `Vector`, where a tuple made the compiler unroll the code for each.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::quote;
use super::signature::{inside_val, is_local, parameters_of};
use crate::syntax::{Call, File, Kind, Node, Sources, is_field_access, items, span};

/// A tuple literal with fewer elements than this is cheap to compile, so it is not changed along with a long one.
const LONG_LITERAL: usize = 32;

/// Changes the expression that makes the tuple, and with it every other tuple and annotation of that length.
pub fn in_place_of_tuple(sources: &Sources, file: &File, maker: &Node) -> Option<Candidate> {
    as_vector(maker)?;
    let summary = format!("make a `Vector` in place of the tuple `{}`", quote(maker));
    let caveat =
        "a `Vector` prints otherwise, can be changed, may promote its elements, and may be summed in another order";
    let mut candidate = Candidate::new(file, maker, summary, caveat);
    let (length, mut others) = (length_of(maker), 0);
    // A local name, such as `n`, means something else in another function.
    let shared = length.filter(|length| length.parse::<u64>().is_ok() || is_constant(sources, length));
    let has_it = |node: &Node| length_of(node).is_some_and(|it| Some(&it) == shared.as_ref() && !is_local(node, &it));
    let is_shared = has_it(maker);
    for (file, node) in sources.nodes() {
        let is_alike = is_shared && has_it(&node) || is_long_literal(maker) && is_long_literal(&node);
        if let Some(edits) = (node == *maker || is_alike).then(|| as_vector(&node)).flatten() {
            candidate.edit(&file, edits);
            others += usize::from(node != *maker);
        }
    }
    candidate.summary.extend((others > 0).then(|| format!(", and of {others} more like it")));
    Some(candidate)
}

fn is_constant(sources: &Sources, name: &str) -> bool {
    let declared = |node: Node| Some(node).filter(|node| node.kind() == Kind::CONST_STMT)?.first_child()?.first_child();
    sources.nodes().filter_map(|(_, node)| declared(node)).any(|constant| constant.text() == name)
}

fn is_long_literal(node: &Node) -> bool {
    node.kind() == Kind::TUPLE_EXPR && node.children().count() >= LONG_LITERAL
}

/// The text of the length `n` in `ntuple(f, n)` or `NTuple{n, T}`.
fn length_of(node: &Node) -> Option<String> {
    let length = match Call::of(node) {
        Some(call) if call.name == "ntuple" => {
            call.arguments.last().map(|n| inside_val(n).unwrap_or_else(|| n.clone()))
        }
        Some(call) => parameters_of(&call.callee, "NTuple")?.into_iter().next(),
        None => parameters_of(node, "NTuple")?.into_iter().next(),
    };
    length.map(|length| length.to_string())
}

fn as_vector(node: &Node) -> Option<Vec<Edit>> {
    let spread = |given: &[Node]| match given {
        [only] if only.kind() == Kind::SPLAT_EXPR => {
            Some(Edit::around(node, &only.first_child()?, "collect(", ")").into())
        }
        _ => None,
    };
    match Call::of(node) {
        Some(call) => match (call.name.as_str(), &call.arguments[..]) {
            ("ntuple", _) => ntuple_as_map(&call),
            ("tuple", given) => spread(given),
            ("Tuple" | "NTuple", [elements]) => {
                let element_type = parameters_of(&call.callee, "NTuple").and_then(|given| given.get(1).cloned());
                let opening = element_type.map_or("collect(".to_owned(), |of| format!("collect({of}, "));
                Some(Edit::around(node, elements, &opening, ")").into())
            }
            _ => None,
        },
        None if node.kind() == Kind::TUPLE_EXPR && node.children().all(|item| item.kind() == Kind::ARG) => {
            let (all, bytes) = (items(node), span(node));
            let brackets = [(bytes.start, "["), (bytes.end - 1, "]")]
                .map(|(at, text)| Edit { range: at..at + 1, text: text.into() });
            spread(&all).or_else(|| Some(brackets.into()))
        }
        None => {
            let is_called = node.parent().and_then(|outer| Call::of(&outer)).is_some_and(|call| call.callee == *node);
            let element_type = parameters_of(node, "NTuple").filter(|_| !is_called)?.get(1)?.clone();
            Some(Edit::around(node, &element_type, "Vector{", "}").into())
        }
    }
}

/// `map(f, 1:n)` for `ntuple(f, n)` or `ntuple(f, Val(n))`, also with a `do` block.
pub fn ntuple_as_map(call: &Call) -> Option<Vec<Edit>> {
    let given = call.arguments.last().filter(|_| call.name == "ntuple" && call.node.kind() == Kind::CALL_EXPR)?;
    let length = inside_val(given).unwrap_or_else(|| given.clone());
    let is_tight = matches!(length.kind(), Kind::NAME | Kind::LITERAL | Kind::CALL_EXPR | Kind::INDEX_EXPR)
        || is_field_access(&length);
    let range =
        if is_tight { Edit::around(given, &length, "1:", "") } else { Edit::around(given, &length, "1:(", ")") };
    Some([Edit::replace(&call.callee, "map")].into_iter().chain(range).collect())
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    fn vectors(source: &str, maker: &str) -> Vec<String> {
        rewritten_at(source, maker, super::in_place_of_tuple)
    }

    #[test]
    fn each_way_to_make_a_tuple_has_its_vector() {
        for (tuple, vector) in [
            ("Tuple(f(x))", "collect(f(x))"),
            ("NTuple{n, Float64}(xs)", "collect(Float64, xs)"),
            ("ntuple(i -> i, Val(a.n))", "map(i -> i, 1:a.n)"),
            ("(xs...,)", "collect(xs)"),
            ("(1, 2, # two\n 3)", "[1, 2, # two\n 3]"),
        ] {
            assert_eq!(vectors(&format!("t = {tuple}"), tuple), [format!("t = {vector}")]);
        }
        assert_eq!(vectors("t = (a = 1, b = 2)", "(a"), [""; 0]);
    }

    #[test]
    fn tuples_of_one_constant_length_change_together() {
        let source = "const N = 900\nstruct S\n  a::NTuple{N, UInt8}\n  b::NTuple{3, Int}\nend\nx = ntuple(f, N)\ny = ntuple(g, Val(N))";
        let expected =
            "const N = 900\nstruct S\n  a::Vector{UInt8}\n  b::NTuple{3, Int}\nend\nx = map(f, 1:N)\ny = map(g, 1:N)";
        assert_eq!(vectors(source, "ntuple(g"), [expected]);
        assert_eq!(
            vectors("a(n) = ntuple(f, n)\nb(n) = ntuple(g, n)", "ntuple(g"),
            ["a(n) = ntuple(f, n)\nb(n) = map(g, 1:n)"]
        );
    }

    #[test]
    fn long_literals_change_together_and_short_ones_stay() {
        let (long, short) = ("1, ".repeat(32), "2, ".repeat(31));
        let source = format!("a = ({long})\nb = ({short})\nc = (3, {long})");
        assert_eq!(vectors(&source, "(3,"), [format!("a = [{long}]\nb = ({short})\nc = [3, {long}]")]);
        assert_eq!(vectors(&source, "(2,"), [format!("a = ({long})\nb = [{short}]\nc = (3, {long})")]);
    }

    #[test]
    fn only_a_splat_is_collected() {
        assert_eq!(vectors("t = tuple(xs...)", "tuple("), ["t = collect(xs)"]);
        assert_eq!(vectors("t = (f(xs),)", "(f(xs),)"), ["t = [f(xs),]"]);
    }

    #[test]
    fn a_constructor_of_the_same_length_changes_too_and_the_summary_counts_it() {
        let source = "a = NTuple{90, Int}(xs)\nb = ntuple(f, 90)";
        let texts = rewritten_at(source, "ntuple(", |sources, file, node| {
            super::in_place_of_tuple(sources, file, node)
                .inspect(|found| assert!(found.summary.ends_with("and of 1 more like it")))
        });
        assert_eq!(texts, ["a = collect(Int, xs)\nb = map(f, 1:90)"]);
    }

    #[test]
    fn a_local_name_that_hides_the_constant_is_another_length() {
        let others = "const N = 900\na(t::NTuple{N, T}) where {N, T} = ntuple(f, N)\nb(N) = ntuple(f, N)\n\
                      function c()\n  N = 3\n  ntuple(f, N)\nend\n";
        assert_eq!(vectors(&format!("{others}d() = ntuple(g, N)"), "ntuple(g"), [format!("{others}d() = map(g, 1:N)")]);
        let source = "const N = 3\nx = ntuple(f, N)\nb(N) = ntuple(g, N)";
        assert_eq!(vectors(source, "ntuple(g"), [source.replace("ntuple(g, N)", "map(g, 1:N)")]);
    }
}
