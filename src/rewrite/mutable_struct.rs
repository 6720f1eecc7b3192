//! Makes large structs `mutable` with `const` fields, so that they are passed by reference.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::listed;
use crate::syntax::{Sources, span};

pub fn made_mutable(sources: &Sources, names: &[String]) -> Option<Candidate> {
    let mut found: Vec<_> = names.iter().filter_map(|name| sources.declaration(name)).collect();
    found.retain(|(_, declaration)| !declaration.is_mutable());
    let (file, first) = found.first()?;
    let names = listed(found.iter().map(|(_, declaration)| &declaration.name));
    let summary = format!("make {names} `mutable`, with `const` fields");
    let caveat =
        format!("`==` and `hash` now go by identity for {names}, unless you define them, and each value is allocated");
    let mut candidate = Candidate::new(file, &first.node, summary, caveat);
    for (file, declaration) in &found {
        candidate.edit(file, [Edit::insert(span(&declaration.node).start, "mutable ")]);
        candidate.edit(file, declaration.fields().iter().map(|field| Edit::insert(span(field).start, "const ")));
    }
    Some(candidate)
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten;

    #[test]
    fn every_field_becomes_const_and_nothing_else_does() {
        let source = "@kwdef struct A{T} <: B\n  \"doc\"\n  x::T\n  y\n  z::Int = 1\n  A(x) = new(x)\nend\n\
                      mutable struct M\n  x\nend\nstruct Small\n  x\nend";
        let expected = source
            .replace("struct A", "mutable struct A")
            .replace("x::T\n  y\n  z", "const x::T\n  const y\n  const z");
        assert_eq!(rewritten(source, |sources| super::made_mutable(sources, &["A".into(), "M".into()])), [expected]);
    }
}
