use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Activity, Location, NodeId, Phase, TOP_LEVEL};
use crate::rules::clues::{SHORTLIST, Spot};
use crate::rules::{Clues, Finding, Rule};
use crate::syntax::{Definition, Kind, Node, span};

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

const MANY_ELEMENTS: usize = 100;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let profile = clues.profile;
    let lines = clues.analysis.lines.iter().take(SHORTLIST).take_while(|cost| 4 * cost.total >= clues.floor);
    let functions = clues.costly_methods().map(|(method, _)| profile[method].location);
    let mut tables: Vec<(Spot, Spot, Vec<NodeId>)> = Vec::new();
    for line in lines.map(|cost| cost.line).chain(functions) {
        let Some(scope) = clues.code.scope(line).filter(|_| !tables.iter().any(|(known, ..)| known.holds(line))) else {
            continue;
        };
        tables.extend(table_in(&scope).map(|table| (scope, table, Vec::new())));
    }
    if tables.is_empty() {
        return Vec::new();
    }

    let mut found: FxHashMap<Location, Option<usize>> = FxHashMap::default();
    let scopes: Vec<Spot> = tables.iter().map(|(scope, ..)| scope.clone()).collect();
    let mut table_at =
        |line: Location| *found.entry(line).or_insert_with(|| scopes.iter().position(|scope| scope.holds(line)));
    for id in profile.node_ids() {
        let node = &profile[id];
        let written = node.instance.and_then(|instance| profile.method_of(instance)).filter(|method| {
            // The closures in a table have to be compiled however they are made.
            scopes.iter().any(|scope| scope.location() == method.location && Definition::of(&scope.node).is_some())
        });
        let line = match node.activity {
            Activity::Parse { file } => scopes.iter().map(Spot::location).find(|line| line.file == file),
            _ => written.map(|method| method.location).or(node.line),
        };
        let is_work = node.phase.is_compile() || node.phase.is_front_end();
        line.filter(|_| is_work).and_then(&mut table_at).into_iter().for_each(|index| tables[index].2.push(id));
    }
    tables.sort_by_cached_key(|(.., nodes)| Reverse(clues.time_of(nodes)));
    tables.into_iter().map(|(scope, table, nodes)| finding(clues, &scope, &table, nodes)).collect()
}

fn finding(clues: &Clues, scope: &Spot, table: &Spot, nodes: Vec<NodeId>) -> Finding {
    let count = elements(&table.node);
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
        ..Finding::new(&RULE, function, nodes)
    }
}

/// The literal that makes up most of a statement or function.
fn table_in(scope: &Spot) -> Option<Spot> {
    let is_most = |node: &Node| 2 * span(node).len() >= span(&scope.node).len();
    scope.find(|node| is_most(node) && elements(node) >= MANY_ELEMENTS)
}

/// With those of the rows or literals in it.
fn elements(node: &Node) -> usize {
    let items = match node.kind() {
        Kind::VECT_EXPR | Kind::MATRIX_EXPR | Kind::MATRIX_ROW | Kind::TUPLE_EXPR => node.clone(),
        Kind::CALL_EXPR | Kind::INDEX_EXPR | Kind::TYPED_MATRIX_EXPR => {
            node.last_child().unwrap_or_else(|| node.clone())
        }
        _ => return 0,
    };
    let count = items.children().count();
    if count >= MANY_ELEMENTS {
        return count;
    }
    // The value of a pair or of a named field comes last.
    let value = |item: Node| {
        std::iter::successors(Some(item), Node::last_child).take(3).map(|part| elements(&part)).find(|&n| n > 0)
    };
    items.children().map(|item| value(item).unwrap_or(1)).sum()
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
}
