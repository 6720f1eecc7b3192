//! Restricts a method that invalidates compiled code to the user's own types.

use super::candidate::Candidate;
use super::edit::Edit;
use super::signature::parameters_of;
use crate::syntax::{Definition, File, Kind, Node, Sources, variables};

/// In each `Union` of the signature that has one of the user's types, keeps only the user's types.
pub fn restricted(sources: &Sources, file: &File, method: &Definition) -> Option<Candidate> {
    let is_own = |member: &Node| variables(member).any(|name| sources.declaration(name.text()).is_some());
    let narrow = |union: Node| {
        let members = parameters_of(&union, "Union")?;
        // As another type's parameter it would name a different type, and an argument's default might no longer fit it.
        let holder = union.ancestors().skip(1).find(|outer| !matches!(outer.kind(), Kind::ARG | Kind::ARG_LIST))?;
        let mut signature = union.ancestors().take_while(|outer| *outer != method.node);
        let has_default = signature.any(|outer| matches!(outer.kind(), Kind::KEYWORD_ARG | Kind::ASSIGNMENT_EXPR));
        if holder.kind() == Kind::CURLY_EXPR || has_default {
            return None;
        }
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
        assert_eq!(restricted("Union{A, Vector{A}, Char}"), ["Base.f(x::Union{A, Vector{A}}) = 1"]);
        for left in ["Union{Char, Real}", "Vector{Union{A, Nothing}}", "Union{A, Nothing} = nothing"] {
            assert_eq!(restricted(left), [""; 0], "{left}");
        }
    }
}
