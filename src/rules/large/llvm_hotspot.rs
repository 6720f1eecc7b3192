use std::cmp::Reverse;

use crate::analysis::accounts::is_llvm;
use crate::analysis::accounts::oversized::Body;
use crate::analysis::clues::{Clues, Spot};
use crate::analysis::thresholds::{DEEP_NEST, NOTABLE_EXPANSION};
use crate::model::{Activity, InstanceId, Location, MethodId, Probe};
use crate::rules::{Finding, Place, Rule, Severity};
use crate::syntax::{Kind, Node};

pub static RULE: Rule = Rule {
    name: "llvm-hotspot",
    kind: super::KIND,
    summary: "A small function is slow in LLVM",
    explanation: "\
The function is short, yet LLVM spends far longer on each of its statements than on the rest of the run. Deep loop \
nests, loops with constant bounds that get unrolled, and many values that live across many branches do this. The \
line shown is the function's largest macro expansion or deepest loop nest; the time is measured for the whole function.

`jlat bisect` finds the statements that carry the cost, and `jlat profile --llvm-passes` names the pass. Flatten the \
nest, or move its inner part into a `@noinline` function. For code that need not be fast, put it in a module with \
`Base.Experimental.@optlevel 1`.",
    bad: "@nloops 16 i table (total += @nref 16 table i)",
    better: "for value in table\n    total += value\nend",
};

pub(super) fn finding(clues: &Clues, body: &Body, slower: Option<f64>) -> Finding {
    let (profile, analysis, &Body { method, instance, .. }) = (clues.profile, clues.analysis, body);
    let name = super::subject_name(clues, instance);
    let (place, inside) = clues.blame(instance, "slow in LLVM");
    let has_no_code =
        |callee: InstanceId| analysis.cost(callee).caller.is_some() && analysis.time_in(callee, is_llvm) == 0;
    let bodies = clues.lineage.offspring(&[instance], has_no_code).into_iter().filter_map(|body| profile[body].method);
    let bodies: Vec<MethodId> = bodies.filter(|&body| clues.is_users(body)).collect();
    let line = bodies.iter().find_map(|&body| likeliest_line(clues, body));
    let has_loop = |body: MethodId| clues.code.scope(profile[body].location)?.find(|node| loops(node) > 0);
    let inlined = bodies.iter().filter(|&&body| body != method).filter_map(|&body| has_loop(body)).take(2);
    let inlined = inlined.map(|spot| spot.opening(format!("this loop is inlined into `{name}`")));
    let mut places = line.into_iter().chain(place).chain(inside).chain(inlined);
    let slower = slower.filter(|&times| times >= 2.0);
    let pace =
        slower.map(|times| format!("LLVM took {times:.0} times as long on each statement as in the rest of the run"));
    // With none of the user's code in it, no edit of theirs would change it.
    let (severity, help) = match bodies[..] {
        [] => (Severity::Note, "pay for it once with `jlat cache`, or start Julia with `-O1`"),
        _ => (
            Severity::Warning,
            "write repeated lines once in a loop and flatten deep nests, or move a part into a `@noinline` function; `jlat bisect` finds the costly lines",
        ),
    };
    Finding {
        severity,
        place: places.next(),
        related: places.collect(),
        message: match clues.is_users(method) {
            true => format!("`{name}` is small, but slow to compile in LLVM"),
            false => format!("`{name}` leads to code that is slow to compile in LLVM"),
        },
        evidence: super::sizes(profile, instance, body.statements).into_iter().chain(pace).collect(),
        samples: vec![instance],
        help: help.to_owned(),
        ..Finding::new(&RULE, name)
    }
}

fn loops(node: &Node) -> usize {
    match node.kind() {
        Kind::FOR_EXPR => node.children().filter(|part| part.kind() == Kind::FOR_BINDING).count(),
        kind => usize::from(kind == Kind::WHILE_EXPR),
    }
}

fn likeliest_line(clues: &Clues, method: MethodId) -> Option<Place> {
    let profile = clues.profile;
    let (function, _) = clues.code.definition(profile[method].location)?;
    let expansions = clues.front_end_of(method).into_iter().filter_map(|node| match profile[node].activity {
        Activity::Macro { call: Some(line), .. } if function.holds(line) && line != function.location() => {
            Some((profile[node].size?, line))
        }
        _ => None,
    });
    let depth = |node: &Node| node.ancestors().map(|outer| loops(&outer)).sum::<usize>();
    let innermost = function.find_all(|node| loops(node) > 0).min_by_key(|inner| Reverse(depth(&inner.node)));
    let nest = innermost.filter(|inner| depth(&inner.node) >= DEEP_NEST).and_then(|inner| {
        let outermost = inner.node.ancestors().filter(|outer| loops(outer) > 0).last()?;
        Some(inner.at(outermost).opening(format!("its deepest nest, of {} loops", depth(&inner.node))))
    });
    nest.or_else(|| {
        let measured = expansions.max().filter(|&(size, _)| size >= NOTABLE_EXPANSION).map(|(_, line)| line);
        let line = measured.or_else(|| only_macro(clues, method, &function))?;
        Some(clues.code.header(line, "most of its code comes from this line"))
    })
}

/// Where expansions were not measured, a method that is far larger than its text owes that to its one line of macros.
fn only_macro(clues: &Clues, method: MethodId, function: &Spot) -> Option<Location> {
    let cost = clues.analysis.methods.iter().find(|cost| cost.method == Some(method))?;
    let has_grown = cost.source_statements? as usize > 2 * function.node.descendants().count();
    let mut lines = function.find_all(|node| node.kind() == Kind::MACRO_CALL).map(|call| call.location());
    let first = lines.next()?;
    (!clues.profile.ran(Probe::Macros) && has_grown && lines.all(|line| line == first)).then_some(first)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Measure, Probe};
    use crate::rules::testing::{add_ordinary_work, verdicts};

    /// `f` takes 800 ms in LLVM, and the rest of the run 0.2 ms for each statement.
    fn beside_others(source: &str, statements: u64) -> Sketch {
        let mut sketch = Sketch::new(source);
        let (f, other) = (sketch.call("f", 1, &[]), sketch.base_call("print", &[]));
        sketch.size(f, Measure::IrStatements, statements);
        sketch.size(other, Measure::IrStatements, 500);
        sketch.compile(&[], &[(f, 20, 800), (other, 10, 100)]);
        sketch
    }

    #[test]
    fn it_points_at_the_deepest_nest_or_else_at_the_function() {
        let source =
            "function f()\n  for i in a end\n  for i in a\n    for j in a\n      while j end\n    end\n  end\nend";
        assert_eq!(verdicts(beside_others(source, 400)), ["llvm-hotspot at 3: 800 ms"]);
        assert_eq!(verdicts(beside_others("function f()\n  g()\nend", 400)), ["llvm-hotspot at 1: 800 ms"]);
    }

    #[test]
    fn without_sizes_of_expansions_it_points_at_the_only_macro_of_a_function_that_has_grown() {
        let line_for = |source: &str, statements: u64| {
            let mut sketch = Sketch::new(source);
            sketch.runtime().probes.retain(|state| state.probe != Probe::Macros);
            let (f, other) = (sketch.call("f", 1, &[]), sketch.base_call("print", &[]));
            sketch.size(f, Measure::SourceStatements, statements);
            [f, other].into_iter().for_each(|instance| sketch.size(instance, Measure::IrStatements, 450));
            sketch.compile(&[], &[(f, 20, 800), (other, 10, 100)]);
            verdicts(sketch)
        };
        assert_eq!(line_for("function f()\n  g()\n  @m a\nend", 200), ["llvm-hotspot at 3: 800 ms"]);
        assert_eq!(line_for("function f()\n  g()\n  @m a\nend", 10), ["llvm-hotspot at 1: 800 ms"]);
        assert_eq!(line_for("function f()\n  @n b\n  @m a\nend", 200), ["llvm-hotspot at 1: 800 ms"]);
    }

    #[test]
    fn a_hotspot_with_none_of_the_users_code_in_it_is_a_note() {
        let mut sketch = Sketch::new("solve(a)");
        let (solve, other) = (sketch.base_call("solve", &[]), sketch.base_call("print", &[]));
        [solve, other].into_iter().for_each(|instance| sketch.size(instance, Measure::IrStatements, 500));
        sketch.compile(&[("main", 1)], &[(solve, 20, 2000), (other, 10, 100)]);
        assert_eq!(verdicts(sketch), ["note llvm-hotspot at 1: 2000 ms"]);
    }

    #[test]
    fn an_entry_point_is_not_blamed_where_it_may_hold_its_callees_time() {
        let verdicts_if = |callee_in_llvm: u64| {
            let mut sketch = Sketch::new("f() = a \\ b");
            sketch.runtime().probes.retain(|state| state.probe != Probe::Llvm);
            let (f, solve) = (sketch.call("f", 1, &[]), sketch.base_call("solve", &[]));
            sketch.compile(&[], &[(f, 20, 4000), (solve, 300, callee_in_llvm)]);
            verdicts(sketch)
        };
        assert_eq!(verdicts_if(0), [""; 0]);
        assert_eq!(verdicts_if(100), ["llvm-hotspot at 1: 4000 ms"]);
    }

    #[test]
    fn time_in_step_with_size_is_ordinary() {
        assert!(verdicts(beside_others("f() = 1", 2000)).is_empty());
    }

    #[test]
    fn code_that_never_reached_llvm_has_no_part_in_the_usual_pace() {
        let mut sketch = beside_others("f() = 1", 2000);
        let inlined = sketch.base_call("getindex", &[]);
        sketch.size(inlined, Measure::IrStatements, 5000);
        sketch.compile(&[], &[(inlined, 10, 0)]);
        assert_eq!(verdicts(sketch), [""; 0]);
    }

    #[test]
    fn llvm_must_take_most_of_the_functions_time_and_in_a_package_a_long_time() {
        let found = |module: &str, inference_ms: u64, llvm_ms: u64| {
            let mut sketch = Sketch::new("f() = 1");
            let method = sketch.method(module, "f", 1);
            let (f, other) = (sketch.instance(method, &[]), sketch.base_call("print", &[]));
            [f, other].into_iter().for_each(|instance| sketch.size(instance, Measure::IrStatements, 500));
            sketch.compile(&[("main", 1)], &[(f, inference_ms, llvm_ms), (other, 10, 10)]);
            verdicts(sketch)
        };
        assert_eq!([found("Main", 200, 600), found("Main", 201, 600)], [vec!["llvm-hotspot at 1: 600 ms"], vec![]]);
        assert_eq!([found("Base", 0, 1000), found("Base", 0, 999)], [vec!["note llvm-hotspot at 1: 1000 ms"], vec![]]);
    }

    #[test]
    fn without_sizes_it_takes_a_long_time_that_is_half_of_all_compilation() {
        let beside = |ordinary_ms| {
            let mut sketch = Sketch::new("f() = 1");
            let f = sketch.call("f", 1, &[]);
            sketch.compile(&[], &[(f, 0, 1000)]);
            add_ordinary_work(&mut sketch, ordinary_ms);
            verdicts(sketch)
        };
        assert_eq!([beside(1000), beside(1100)], [["llvm-hotspot at 1: 1000 ms"], ["oversized-code at 1: 1000 ms"]]);
    }

    /// A guest's record on 1.12. Beside its own 100 ms in LLVM, `f` is charged 2 s in one of three ways.
    #[test]
    fn an_entry_point_is_blamed_only_for_time_that_names_it() {
        let verdicts_with = |emitting: u64, unnamed: u64, named: u64| {
            let mut sketch = Sketch::new("f() = a \\ b");
            sketch.runtime().probes.retain(|state| state.probe != Probe::Llvm);
            let (f, solve) = (sketch.call("f", 1, &[]), sketch.base_call("solve", &[]));
            sketch.compile(&[], &[(f, 20, 100), (solve, 20, 100)]);
            sketch.span(Activity::InferenceEntry(f), emitting);
            let jit = sketch.begin(Activity::Jit(f), None);
            sketch.span(Activity::LlvmOptimize(None), unnamed);
            sketch.span(Activity::LlvmOptimize(Some(f)), named);
            sketch.end(jit);
            verdicts(sketch)
        };
        assert_eq!([verdicts_with(2000, 0, 0), verdicts_with(0, 2000, 0)], [[""; 0]; 2]);
        assert_eq!(verdicts_with(500, 500, 2000), ["llvm-hotspot at 1: 2100 ms"]);
    }

    #[test]
    fn top_level_code_is_not_blamed_where_it_may_hold_its_callees_time() {
        let verdicts_without = |missing: Probe| {
            let mut sketch = Sketch::new("for a in b solve(a) end");
            sketch.runtime().probes.retain(|state| state.probe != missing);
            let (statement, block, solve) = (sketch.statement(1), sketch.top_level(), sketch.base_call("solve", &[]));
            sketch.compile(&[], &[(block, 20, 4000), (solve, 300, 0)]);
            sketch.end(statement);
            verdicts(sketch)
        };
        assert_eq!(verdicts_without(Probe::Llvm), [""; 0]);
        assert_eq!(verdicts_without(Probe::Macros), ["note unexplained-hotspot at 1: 4020 ms"]);
    }
}
