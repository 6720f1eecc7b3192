use std::cmp::Reverse;

use crate::analysis::MethodCost;
use crate::model::{Activity, InstanceId, MILLISECOND, MethodId, Nanos, Phase};
use crate::rules::{Clues, Finding, Place, Rule, Severity};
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

/// How many times slower than the rest of the run LLVM has to be on each statement.
const SLOWER: f64 = 4.0;
const SLOWER_IN_A_PACKAGE: f64 = 10.0;
/// With less, one function can outweigh the rest just because there is little else.
const DOMINANT: Nanos = 1000 * MILLISECOND;
const DEEP_NEST: usize = 3;
/// The expression nodes from which a macro call is more than a convenience.
const LARGE_EXPANSION: u32 = 100;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    clues.costly_methods().filter_map(|(method, cost)| finding(clues, method, cost)).collect()
}

fn is_llvm(phase: Phase) -> bool {
    (Phase::Codegen..=Phase::CompileOther).contains(&phase)
}

/// LLVM's time for each statement of these instances.
fn pace(clues: &Clues, instances: impl Iterator<Item = InstanceId>) -> Option<f64> {
    let sized = instances.filter_map(|one| Some((clues.analysis.time_in(one, is_llvm), clues.inlined_size(one)?)));
    let (time, size) = sized.fold((0, 0), |(time, size), (more, larger)| (time + more, size + u64::from(larger)));
    (size > 0 && time > 0).then(|| time as f64 / size as f64)
}

fn finding(clues: &Clues, method: MethodId, cost: &MethodCost) -> Option<Finding> {
    let (profile, analysis) = (clues.profile, clues.analysis);
    let instance = clues.costliest(&cost.specializations)?;
    let in_llvm = analysis.time_in(instance, is_llvm);
    let is_small = cost.source_statements.is_none_or(|statements| statements < super::LARGE_BODY);
    if !is_small || in_llvm < clues.floor || 4 * in_llvm < 3 * analysis.cost(instance).total {
        return None;
    }
    let others = clues.lineage.order.iter().copied().filter(|&other| profile[other].method != Some(method));
    let slower = pace(clues, [instance].into_iter()).zip(pace(clues, others)).map(|(own, usual)| own / usual);
    let is_hot = if clues.is_users(method) {
        slower >= Some(SLOWER) || in_llvm >= DOMINANT && 2 * cost.total >= analysis.compile_time()
    } else {
        slower >= Some(SLOWER_IN_A_PACKAGE) && in_llvm >= DOMINANT
    };
    if !is_hot {
        return None;
    }

    let name = profile.function_name(method);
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
    let mut nodes = clues.work_on(cost.specializations.iter().copied());
    nodes.retain(|&node| is_llvm(profile[node].phase));
    // With none of the user's code in it, no edit of theirs would change it.
    let (severity, help) = match bodies[..] {
        [] => (Severity::Note, "avoid the call if you can, or pay for it once with `jlat precompile`"),
        _ => (
            Severity::Warning,
            "flatten its loops, or move a part into a `@noinline` function; `jlat bisect` finds the costly lines",
        ),
    };
    Some(Finding {
        severity,
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}` is small, but slow to compile in LLVM"),
        evidence: super::sizes(profile, instance, cost.source_statements).into_iter().chain(pace).collect(),
        samples: vec![instance],
        help: help.to_owned(),
        ..Finding::new(&RULE, name, nodes)
    })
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
        let (_, line) = expansions.max().filter(|&(size, _)| size >= LARGE_EXPANSION)?;
        Some(clues.code.header(line, "most of its code comes from this line"))
    })
}

#[cfg(test)]
mod tests {
    use crate::model::Measure;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::verdicts;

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
    fn a_hotspot_with_none_of_the_users_code_in_it_is_a_note() {
        let mut sketch = Sketch::new("solve(a)");
        let (solve, other) = (sketch.base_call("solve", &[]), sketch.base_call("print", &[]));
        [solve, other].into_iter().for_each(|instance| sketch.size(instance, Measure::IrStatements, 500));
        sketch.compile(&[("main", 1)], &[(solve, 20, 2000), (other, 10, 100)]);
        assert_eq!(verdicts(sketch), ["note llvm-hotspot at 1: 2000 ms"]);
    }

    #[test]
    fn time_in_step_with_size_is_ordinary() {
        assert!(verdicts(beside_others("f() = 1", 2000)).is_empty());
    }
}
