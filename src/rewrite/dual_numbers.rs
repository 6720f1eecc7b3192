//! Rewrites of calls to ForwardDiff, whose chunk size and tag are both part of the type of its numbers.

use super::candidate::Candidate;
use super::edit::Edit;
use crate::syntax::{Call, File, Kind, Node, is_field_access, span};

/// The sizes to try, in order. A chunk of 2 compiles nearly as fast as a chunk of 1, which fits every input.
const CHUNK_SIZES: [u32; 2] = [2, 1];

/// Gives one small chunk size to the calls that [`calls_like`] finds for `place`.
pub fn with_fixed_chunk(file: &File, place: &Node) -> Vec<Candidate> {
    let candidate = |size: u32| {
        let summary = format!("differentiate in chunks of {size}");
        let caveat =
            format!("the function is now called once for every {size} of its inputs, and must have at least {size}");
        let edits = calls_like(file, place).filter_map(|(call, package)| {
            let chunk = format!("{package}Chunk{{{size}}}()");
            match (call.name.as_str(), &call.arguments[..]) {
                ("Chunk", _) => Some(Edit::replace(&call.node, chunk)),
                ("GradientConfig" | "JacobianConfig" | "HessianConfig", [_, input]) => {
                    Some(Edit::insert(span(input).end, format!(", {chunk}")))
                }
                _ => with_config(
                    &call,
                    &package,
                    |function| is_cheap(function).then(|| function.to_string()),
                    Some(&chunk),
                ),
            }
        });
        Candidate::new(file, place, summary, caveat).with(file, edits)
    };
    CHUNK_SIZES.map(candidate).into()
}

/// Gives one tag to the calls that [`calls_like`] finds for `place`, whichever function they differentiate.
pub fn with_shared_tag(file: &File, place: &Node) -> Candidate {
    let caveat = "without a tag of its own, a derivative that is taken inside another may come out wrong";
    let edits = calls_like(file, place).filter_map(|(call, package)| with_config(&call, &package, |_| None, None));
    Candidate::new(file, place, "give the derivatives one tag", caveat).with(file, edits)
}

/// The file's calls of the ForwardDiff function at `place`, or if there is none, all its calls into ForwardDiff.
/// Each comes with the `Module.` that is written before it.
fn calls_like(file: &File, place: &Node) -> impl Iterator<Item = (Call, String)> {
    let qualified = |call: Call| {
        let written = call.callee.to_string();
        let package = written[..written.find(&call.name)?].to_owned();
        Some((call, package))
    };
    let model = Call::of(place)
        .and_then(qualified)
        .filter(|(call, _)| config_of(&call.name).is_some() || call.name == "Chunk" || call.name.ends_with("Config"));
    let calls = file.root.descendants().filter_map(|node| Call::of(&node)).filter_map(qualified);
    calls.filter(move |(call, package)| match &model {
        Some((model, its_package)) => call.name == model.name && package == its_package,
        None => package == "ForwardDiff.",
    })
}

fn config_of(function: &str) -> Option<&'static str> {
    match function.trim_end_matches('!') {
        "gradient" => Some("GradientConfig"),
        "jacobian" => Some("JacobianConfig"),
        "hessian" => Some("HessianConfig"),
        _ => None,
    }
}

/// Adds a config to a call that has none. If `tag` gives no function for the config, it gets `nothing`, which fits any.
fn with_config(call: &Call, package: &str, tag: impl Fn(&Node) -> Option<String>, chunk: Option<&str>) -> Option<Edit> {
    let config = config_of(&call.name)?;
    let (function, input) = match (&call.arguments[..], call.name.ends_with('!'), call.has_block()) {
        ([function, input], false, false) | ([_, function, input], true, false) => (Some(function), input),
        ([input], false, true) => (None, input),
        _ => return None,
    };
    let tag = function.and_then(tag).unwrap_or_else(|| "nothing".to_owned());
    let chunk = chunk.map(|chunk| format!(", {chunk}")).unwrap_or_default();
    is_cheap(input).then(|| Edit::insert(span(input).end, format!(", {package}{config}({tag}, {input}{chunk})")))
}

/// Whether the expression has only names and fields, so that writing it twice repeats no work or side effect.
fn is_cheap(node: &Node) -> bool {
    node.descendants().all(|part| part.kind() == Kind::NAME || is_field_access(&part))
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    #[test]
    fn a_chunk_is_fixed_wherever_it_is_chosen() {
        for (written, start, expected) in [
            (
                "c = FD.GradientConfig(f, x, FD.Chunk{length(x)}())",
                "FD.Chunk{length(x)}()",
                "c = FD.GradientConfig(f, x, FD.Chunk{2}())",
            ),
            ("c = JacobianConfig(f, x)", "JacobianConfig(", "c = JacobianConfig(f, x, Chunk{2}())"),
            (
                "h = FD.hessian(f, p.x)",
                "FD.hessian(",
                "h = FD.hessian(f, p.x, FD.HessianConfig(f, p.x, FD.Chunk{2}()))",
            ),
            (
                "g = gradient!(g, y -> y[1], x)",
                "gradient!(",
                "g = gradient!(g, y -> y[1], x, GradientConfig(nothing, x, Chunk{2}()))",
            ),
        ] {
            let texts = rewritten_at(written, start, |_, file, node| super::with_fixed_chunk(file, node));
            assert_eq!(texts, [expected.to_owned(), expected.replace("{2}", "{1}")]);
        }
    }

    #[test]
    fn every_call_of_the_function_shares_the_tag_unless_its_input_would_be_computed_twice() {
        let source = "A.gradient(f, next())\nB.gradient(f, x)\nA.gradient(g, x)\nA.gradient(h, y)";
        let expected = source
            .replace("(g, x)", "(g, x, A.GradientConfig(nothing, x))")
            .replace("y)", "y, A.GradientConfig(nothing, y))");
        assert_eq!(
            rewritten_at(source, "A.gradient(h", |_, file, node| [super::with_shared_tag(file, node)]),
            [expected]
        );
    }

    #[test]
    fn from_any_other_place_only_the_calls_that_name_forward_diff_change() {
        let source = "ForwardDiff.jacobian(x) do y\n  y\nend\nZygote.gradient(f, x)\nsolve(p)";
        let expected = source.replace("jacobian(x)", "jacobian(x, ForwardDiff.JacobianConfig(nothing, x))");
        assert_eq!(rewritten_at(source, "solve(", |_, file, node| [super::with_shared_tag(file, node)]), [expected]);
    }
}
