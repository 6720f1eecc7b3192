use crate::analysis::accounts::repeated::{Family, Shape};
use crate::analysis::clues::Clues;
use crate::rules::{Finding, Rule};

pub static RULE: Rule = Rule {
    name: "nested-types",
    kind: super::KIND,
    summary: "A type holds itself in its parameters, so each tree or chain has its own type",
    explanation: "\
A node whose children are type parameters spells out the whole tree in its type. Lazy wrappers and composed \
functions that are stacked up in a loop do the same. Each shape, and each part of it, is compiled separately.

Give the children an abstract type, so that all trees have one type. Keep a chain of steps in a vector and loop \
over it, or `collect` between lazy steps.",
    bad: "struct Sum{A, B} <: Term\n    left::A\n    right::B\nend",
    better: "struct Sum <: Term\n    left::Term\n    right::Term\nend",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let (profile, origin) = (clues.profile, family.origin());
    let Shape::Nesting(head) = family.shape else { return None };
    let name = &profile[profile[head].name];
    let count = family.most_variants();
    let mut finding = super::about(clues, family, &RULE, origin);
    let built = clues.call_of(origin.typical(), "each shape is a new type");
    if let Some(declaration) = clues.code.declaration(name) {
        finding.place = Some(declaration.opening("the parameters hold the types of the children"));
        finding.related.splice(0..0, built);
        finding.cure = super::dropping_parameters_of(clues, head);
        finding.help = format!("give the fields of `{name}` an abstract type in place of the type parameters");
    } else {
        finding.place = built;
        finding.help = "keep the steps in a vector and loop over it, or `collect` after each step".to_owned();
    }
    let subject = if name.starts_with('#') { "a closure".to_owned() } else { format!("`{name}`") };
    finding.message = format!("{subject} is nested in itself in {count} shapes, and each is compiled separately");
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::model::TypeId;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{calls, verdicts};

    fn chain(sketch: &mut Sketch, depth: i64) -> TypeId {
        let leaf = sketch.core("Int64", &[]);
        (0..depth).fold(leaf, |inner, _| sketch.user_type("Layer", &[inner]))
    }

    #[test]
    fn it_points_at_the_struct_or_else_at_the_call() {
        let source = "f(x) = 1\nf(x)\nstruct Layer{T}\n  inner::T\nend";
        assert_eq!(verdicts(calls(source, 2, 21, chain)), ["nested-types at 3: 2000 ms"]);
        assert_eq!(verdicts(calls("f(x) = 1\nf(x)", 2, 21, chain)), ["nested-types at 2: 2000 ms"]);
    }

    #[test]
    fn a_few_nestings_are_ordinary() {
        assert!(verdicts(calls("f(x) = 1\nf(x)", 2, 8, chain)).is_empty());
    }
}
