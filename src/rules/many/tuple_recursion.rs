use crate::analysis::accounts::repeated::Family;
use crate::analysis::clues::Clues;
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::Call;

pub static RULE: Rule = Rule {
    name: "tuple-recursion",
    kind: super::KIND,
    summary: "Recursion over a long tuple compiles the function once for each element",
    explanation: "\
A method takes one element of a tuple, or of its arguments, and calls itself on the rest. Each rest has another \
type, so a tuple of n elements costs n compilations, each with up to n arguments. For a short tuple this makes fast \
code; for a long one the time to compile grows with the square of its length.

Keep the elements in a `Vector` and loop over it. That costs one dispatch for each element at run time.",
    bad: "apply(::Tuple{}, x) = x\napply(steps::Tuple, x) = apply(Base.tail(steps), first(steps)(x))",
    better: "apply(steps::Vector, x) = foldl((x, step) -> step(x), steps; init = x)",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let profile = clues.profile;
    let subject = family.recursion()?;
    let depth = subject.instances.len();
    let mut finding = super::about(clues, family, &RULE, subject);
    let label = "each call has a shorter tuple, and so a new type";
    let definition = clues.code.definition(profile[subject.method].location);
    let again = definition.and_then(|(spot, definition)| {
        spot.find(|node| Call::of(node).is_some_and(|call| call.name == definition.name))
    });
    let (place, inside) = clues.blame(subject.instances[0], label);
    finding.place = again.map(|call| call.opening(label)).or(place);
    finding.related =
        inside.into_iter().chain(clues.call_of(subject.instances[0], "the recursion starts here")).collect();
    finding.message = format!("`{}` recurses over a tuple, and is compiled {depth} times on the way", finding.function);
    finding.help = "keep the elements in a `Vector`, and loop over it".to_owned();
    finding.cure = Some(Cure::Loop(subject.method));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{first, last_frame, verdicts};

    fn peel(length: usize) -> Sketch {
        let mut sketch = Sketch::new("function f(t)\n  f(Base.tail(t))\nend\nf(steps)");
        let step = sketch.user_type("Step", &[]);
        let mut rest = |length| {
            let tuple = sketch.tuple(&vec![step; length]);
            (sketch.call("f", 1, &[tuple]), 10, 70)
        };
        let chain: Vec<_> = (1..=length).rev().map(&mut rest).collect();
        sketch.compile(&[("main", 4)], &chain);
        sketch
    }

    #[test]
    fn it_points_at_the_recursive_call_even_when_the_tuple_is_huge() {
        assert_eq!(verdicts(peel(101)), ["tuple-recursion at 2: 8000 ms"]);
        assert_eq!(first(peel(20)).1, "f(Base.tail(t))");
    }

    #[test]
    fn a_short_tuple_is_ordinary() {
        assert!(verdicts(peel(10)).is_empty());
    }

    #[test]
    fn a_packages_recursion_is_not_the_cause_when_the_tuple_is_wide() {
        let walked = |length: usize| {
            let mut sketch = Sketch::new("walk(row)");
            let (step, method, mut caller) = (sketch.user_type("Step", &[]), sketch.method("Rows", "walk", 1), None);
            for rest in (1..=length).rev() {
                let tuple = sketch.tuple(&vec![step; rest]);
                let walk = sketch.instance(method, &[tuple]);
                sketch.compile(&[("main", 1)], &[(walk, 20, 0)]);
                last_frame(&mut sketch, "main").instance = caller.replace(walk);
            }
            verdicts(sketch)
        };
        assert_eq!([walked(31), walked(32)], [vec!["tuple-recursion at 1: 600 ms"], vec![]]);
    }

    #[test]
    fn the_users_function_that_splats_the_rest_into_itself_is_a_recursion_and_a_librarys_is_a_splat() {
        let rule = |module: &str| {
            let mut sketch = Sketch::new("function f(first, rest...)\n  f(rest...)\nend");
            let (step, method, mut caller) = (sketch.user_type("Step", &[]), sketch.method(module, "f", 1), None);
            for count in (1..=20).rev() {
                let f = sketch.instance(method, &vec![step; count]);
                sketch.compile(&[("f", 2), ("...", 0)], &[(f, 40, 0)]);
                last_frame(&mut sketch, "f").instance = caller.replace(f);
            }
            first(sketch).0.rule.name
        };
        assert_eq!([rule("Main"), rule("Base")], ["tuple-recursion", "splat-arity"]);
    }
}
