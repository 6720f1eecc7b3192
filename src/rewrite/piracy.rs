//! Restricts a method that invalidates compiled code to the user's own types.

use super::candidate::Candidate;
use super::edit::Edit;
use super::signature::parameters_of;
use crate::syntax::{Definition, File, Node, Sources};

/// In each `Union` of the signature that has one of the user's types, keeps only the user's types.
pub fn restricted(sources: &Sources, file: &File, method: &Definition) -> Option<Candidate> {
    let is_own = |member: &Node| member.first_token().is_some_and(|name| sources.declaration(name.text()).is_some());
    let narrow = |union: Node| {
        let members = parameters_of(&union, "Union")?;
        match &members.iter().filter(|member| is_own(member)).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(Edit::around(&union, only, "", "").into()),
            _ => Some(Edit::delete_items(&members, |at| !is_own(&members[at]))),
        }
    };
    let edits = method.node.first_child()?.descendants().filter_map(narrow).flatten();
    let summary = format!("restrict this method of `{}` to your own types", method.name);
    let caveat = format!("for the other types, `{}` now does what it did before this method", method.name);
    Some(Candidate::new(file, &method.node, summary, caveat).with(file, edits))
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten;

    #[test]
    fn only_the_users_types_stay_in_a_union() {
        let restricted = |union: &str| {
            let texts = rewritten(&format!("struct A end\nstruct B{{T}} end\nBase.f(x::{union}) = 1"), |sources| {
                let file = sources.script().unwrap();
                super::restricted(sources, &file, &file.definition_at(3).unwrap())
            });
            texts.iter().map(|text| text.lines().last().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(restricted("Union{A, Real}"), ["Base.f(x::A) = 1"]);
        assert_eq!(restricted("Union{Char, A, B{Int}}"), ["Base.f(x::Union{A, B{Int}}) = 1"]);
        assert_eq!(restricted("Union{Char, Real}"), [""; 0]);
    }
}
