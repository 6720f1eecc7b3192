use crate::analysis::accounts::oversized::Literal;
use crate::analysis::clues::Clues;
use crate::model::{NodeId, Phase, TOP_LEVEL};
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::{Definition, Kind};

pub static RULE: Rule = Rule {
    name: "giant-literal",
    kind: super::KIND,
    summary: "A large table is written as one expression",
    explanation: "\
To Julia a literal is code: a call with an argument for each element. Lowering it takes more than linear time, above \
all when the elements are anonymous functions, each of which defines a type. In a function, each element is also \
inferred and compiled.

Keep plain numbers or text in a file or a string, read them at run time, and build closures from them in a loop.",
    bad: "const CORRECTIONS = Any[\n    x -> 0.97x + 0.82,\n    x -> 0.77x - 1.59,  # and hundreds more\n]",
    better: "const CORRECTIONS = [x -> a * x + b for (a, b) in eachrow(read_table(\"corrections.csv\"))]",
};

pub(in crate::rules) fn finding(clues: &Clues, literal: &Literal, nodes: &[NodeId]) -> Finding {
    let (scope, table, count) = (&literal.scope, &literal.table, literal.elements);
    let closures = table.find_all(|node| matches!(node.kind(), Kind::ARROW_EXPR | Kind::FUNCTION_DEF)).count();
    let mut lowering = nodes.iter().map(|&node| &clues.profile[node]).filter(|node| node.phase == Phase::Lower);
    let statements = lowering
        .find_map(|node| node.size)
        .map(|size| format!("it is lowered to {} statements", crate::model::count(size as usize)));
    let function = Definition::of(&scope.node).map_or(TOP_LEVEL.to_owned(), |definition| definition.name);
    let has_closures = 2 * closures >= count;
    Finding {
        place: Some(table.opening(format!("{count} elements"))),
        message: format!(
            "a literal of {count} {} is treated as code",
            if has_closures { "functions" } else { "elements" }
        ),
        evidence: [format!("it spans {} lines", table.lines())].into_iter().chain(statements).collect(),
        help: if has_closures {
            "keep the numbers as plain data, and build the closures from them in a loop"
        } else {
            "keep the data in a file or a string, and parse it at run time"
        }
        .to_owned(),
        cure: Some(Cure::Tabulate),
        ..Finding::new(&RULE, function)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Activity;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{first, verdicts};

    fn lowered(source: &str) -> Sketch {
        let mut sketch = Sketch::new(source);
        let statement = sketch.statement(1);
        sketch.span(Activity::Lower { location: None }, 800);
        sketch.end(statement);
        sketch
    }

    #[test]
    fn tables_of_any_form_are_found() {
        let rows = |row: &str| row.repeat(120);
        for table in [
            format!("Any[\n{}]", rows("x -> 2x,\n")),
            format!("Dict(\n{})", rows("1 => 2,\n")),
            format!("[\n{}]", rows("1 2\n")),
            format!("Dict(:a => [{0}], :b => [{0}])", "1,".repeat(60)),
        ] {
            assert_eq!(verdicts(lowered(&format!("const T = {table}"))), ["giant-literal at 1: 800 ms"], "{table}");
        }
        let (finding, underlined) = first(lowered(&format!("T = Any[\r\n{}]", rows("x -> 2x,\r\n"))));
        assert_eq!(
            (underlined.as_str(), finding.message.as_str()),
            ("Any[", "a literal of 120 functions is treated as code")
        );
    }

    #[test]
    fn a_table_in_a_function_costs_the_compilation_of_that() {
        let mut sketch = Sketch::new(&format!("function f()\n  [{}]\nend\nf()", "(1, 2),".repeat(500)));
        let f = sketch.call("f", 1, &[]);
        sketch.compile(&[("main", 4)], &[(f, 300, 400)]);
        assert_eq!(verdicts(sketch), ["giant-literal at 2: 700 ms"]);
    }

    #[test]
    fn the_huge_tuple_that_it_is_passed_as_is_no_second_finding() {
        let mut sketch = Sketch::new(&format!("function f()\n  Dict({})\nend\nf()", "1 => 2,".repeat(300)));
        let pair = sketch.core("Pair", &[]);
        let pairs = sketch.tuple(&[pair; 300]);
        let (f, dict) = (sketch.call("f", 1, &[]), sketch.base_call("Dict", &[pairs]));
        sketch.compile(&[("main", 4)], &[(f, 300, 400), (dict, 0, 2000)]);
        assert_eq!(verdicts(sketch), ["giant-literal at 2: 2700 ms"]);
    }

    #[test]
    fn slow_lowering_of_something_else_is_not_called_a_literal() {
        assert!(verdicts(lowered("const T = [f(1), f(2)]")).is_empty());
    }

    #[test]
    fn parsing_its_file_is_part_of_the_cost() {
        let mut sketch = lowered(&format!("const T = [{}]", "1, ".repeat(120)));
        for (path, milliseconds) in [(crate::model::sketch::SCRIPT, 100), ("/app/other.jl", 30)] {
            let file = sketch.name(path);
            sketch.span(Activity::Parse { file }, milliseconds);
        }
        assert_eq!(verdicts(sketch), ["giant-literal at 1: 900 ms"]);
    }
}
