//! Replaces `NamedTuple(pairs)` with a `Dict`, since each set of keys from the data made a new type of named tuple.

use super::candidate::Candidate;
use super::edit::Edit;
use crate::syntax::{Call, File, Node};

pub fn in_place_of_named_tuple(file: &File, maker: &Node) -> Option<Candidate> {
    let call = Call::of(maker).filter(|call| call.callee.text() == "NamedTuple" && call.arguments.len() == 1)?;
    let caveat =
        "a `Dict` has its own order, iterates over pairs, and is read with `record[:key]` and not `record.key`";
    let candidate = Candidate::new(file, maker, "make a `Dict` in place of the named tuple", caveat);
    Some(candidate.with(file, [Edit::replace(&call.callee, "Dict{Symbol, Any}")]))
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    #[test]
    fn only_a_named_tuple_of_pairs_becomes_a_dict() {
        let changed = |source: &str| {
            rewritten_at(source, &source[4..], |_, file, node| super::in_place_of_named_tuple(file, node))
        };
        assert_eq!(changed("r = NamedTuple(pairs)"), ["r = Dict{Symbol, Any}(pairs)"]);
        assert_eq!(changed("r = NamedTuple{names}(values)"), [""; 0]);
    }
}
