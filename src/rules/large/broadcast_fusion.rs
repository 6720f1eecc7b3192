use std::cmp::Reverse;

use crate::analysis::accounts::oversized::Formula;
use crate::analysis::clues::{Clues, Spot};
use crate::model::TOP_LEVEL;
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::{self, Kind, Node};

pub static RULE: Rule = Rule {
    name: "broadcast-fusion",
    kind: super::KIND,
    summary: "A long dotted expression becomes one deeply nested type",
    explanation: "\
Each dotted operation wraps its operands in a `Broadcasted` type. The code that checks the sizes and runs the fused \
loop is inferred and inlined again for each level, so the time grows faster than the length of the formula.

Write the formula as a function of scalars, and broadcast that one function. The loop is fused just the same.",
    bad: "flux = @. (0.408 * d * (r - g) + c * 900 / (t + 273) * u * (es - ea)) / (d + c * (1 + 0.34u))",
    better: "penman(d, r, g, c, t, u, es, ea) = (0.408 * d * (r - g) + c * 900 / (t + 273) * u * (es - ea)) / (d + c * (1 + 0.34u))\n\
             flux = penman.(d, r, g, c, t, u, es, ea)",
};

const SHOWN: usize = 4;

pub(in crate::rules) fn finding(clues: &Clues, formulas: &[Formula]) -> Option<Finding> {
    let first = formulas.first()?;
    let mut places = formulas.iter().take(SHOWN).map(|formula| {
        let label = format!("{} fused operations", formula.operations);
        let written = clues.code.scope(formula.line).and_then(|scope| longest_formula(&scope));
        written.map_or_else(|| clues.code.header(formula.line, &label), |written| written.opening(&label))
    });
    let function = clues.code.definition(first.line).map_or(TOP_LEVEL.to_owned(), |(_, found)| found.name);
    Some(Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("a broadcast of {} operations is compiled as one nested type", first.operations),
        evidence: vec![format!("{} specializations of Base's broadcasting code take it or its parts", first.instances)],
        samples: vec![first.sample],
        help: "write the formula as a function of scalars, and broadcast that".to_owned(),
        cure: Some(Cure::Scalarize),
        ..Finding::new(&RULE, function)
    })
}

fn longest_formula(scope: &Spot) -> Option<Spot> {
    let dots_all = |node: &Node| syntax::macro_name(node).is_some_and(|name| name == "@." || name == "@__dot__");
    let is_dotted = |node: &Node| {
        node.kind() == Kind::DOT_CALL_EXPR
            || syntax::operator(node).is_some_and(|operator| operator.starts_with('.') && !operator.ends_with('.'))
    };
    let is_operation = |node: &Node| {
        matches!(node.kind(), Kind::CALL_EXPR | Kind::DOT_CALL_EXPR | Kind::BINARY_EXPR | Kind::JUXTAPOSE_EXPR)
    };
    let starts = |node: &Node| dots_all(node) || is_dotted(node);
    let outermost = scope.find_all(|node| starts(node) && !node.ancestors().skip(1).any(|outer| starts(&outer)));
    outermost.min_by_key(|formula| Reverse(formula.node.descendants().filter(is_operation).count()))
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Type, TypeId};
    use crate::rules::testing::{first, verdicts};

    fn fused(operations: usize) -> Sketch {
        held(operations, |_, formula| formula)
    }

    fn held(operations: usize, holder: impl Fn(&mut Sketch, TypeId) -> TypeId) -> Sketch {
        let mut sketch = Sketch::new("function f(a)\n  b = a .+ 1\n  return @. a * b + sin(a)\nend");
        let mut nested = sketch.core("Array", &[]);
        for _ in 0..operations {
            let operands = sketch.tuple(&[nested]);
            nested = sketch.data("Base.Broadcast", "Broadcasted", &[operands]);
        }
        let nested = holder(&mut sketch, nested);
        let (f, copy, index) =
            (sketch.call("f", 1, &[]), sketch.base_call("copy", &[nested]), sketch.base_call("axes", &[]));
        sketch.size(f, crate::model::Measure::IrStatements, 50);
        sketch.compile(&[], &[(f, 30, 0), (copy, 300, 300), (index, 100, 0)]);
        sketch
    }

    #[test]
    fn it_underlines_the_longest_formula_of_the_function() {
        assert_eq!(verdicts(fused(30)), ["broadcast-fusion at 3: 700 ms"]);
        assert_eq!(first(fused(30)).1, "@. a * b + sin(a)");
    }

    #[test]
    fn copies_of_a_formula_add_up_only_as_operands_of_a_concrete_one() {
        assert!(verdicts(held(5, |sketch, formula| sketch.tuple(&[formula; 2]))).is_empty());
        let twice = |concrete: bool| {
            held(5, move |sketch, formula| {
                let (operands, name) = (sketch.tuple(&[formula; 2]), sketch.type_name("Base.Broadcast", "Broadcasted"));
                sketch.add_type(Type::Data { name, parameters: vec![operands], concrete })
            })
        };
        assert_eq!(first(twice(true)).0.message, "a broadcast of 11 operations is compiled as one nested type");
        assert!(verdicts(twice(false)).is_empty());
    }

    #[test]
    fn a_short_formula_is_ordinary() {
        assert!(verdicts(fused(6)).is_empty());
    }
}
