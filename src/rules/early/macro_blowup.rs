use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Activity, Location, MethodId, Nanos, NodeId, Phase, count};
use crate::rules::clues::SHORTLIST;
use crate::rules::large::LARGE_BODY;
use crate::rules::{Clues, Finding, Place, Rule};

pub static RULE: Rule = Rule {
    name: "macro-blowup",
    kind: super::KIND,
    summary: "A macro turns a little source into a great deal of code, or is slow itself",
    explanation: "\
A macro that splices its argument in twice doubles the code at each level of nesting. One that unrolls a loop, or \
that pastes a large template into each of many calls, multiplies it too. The cost is that of expanding the macro, \
and of lowering and compiling what it made.

Splice each argument once, and put the rest of the template in a function that the expansion calls. If the macro's \
own work is slow, do it at run time or once in a package.",
    bad: "macro traced(body)\n    :(TRACING[] ? (enter(); $(esc(body))) : $(esc(body)))\nend",
    better: "macro traced(body)\n    :(TRACING[] && enter(); $(esc(body)))\nend",
};

/// One call is expanded this often only when macros around it copy it.
const COPIES: usize = 8;
/// Expression nodes that one call returns, beyond what it was given.
const LARGE_EXPANSION: u64 = 2000;
/// Plain code lowers to about one statement for each node of its syntax.
const GROWTH: u64 = 4;

/// What one macro did within one statement.
#[derive(Default)]
struct Use {
    expansions: usize,
    returned: u64,
    largest: (u64, Option<Location>),
    time: Nanos,
    by_call: FxHashMap<Location, usize>,
}

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let profile = clues.profile;
    let compiled = clues.costly_methods().filter(|(_, cost)| cost.source_statements >= Some(LARGE_BODY));
    let mut statements: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    let mut functions: FxHashMap<NodeId, MethodId> = FxHashMap::default();
    for (method, cost) in compiled {
        let Some(lowering) = clues.lowering_of(method) else { continue };
        statements.entry(lowering).or_default().extend(clues.work_on(cost.specializations.iter().copied()));
        functions.entry(lowering).or_insert(method);
    }
    for entry in clues.analysis.entries.iter().filter(|entry| profile[entry.instance].method.is_none()) {
        if let Some(lowering) = clues.lowering_around(entry.host).filter(|_| 2 * entry.total >= clues.floor) {
            statements.entry(lowering).or_default().extend(clues.work_on([entry.instance]));
        }
    }
    let is_costly =
        |&id: &NodeId| matches!(profile[id].activity, Activity::Lower { .. }) && 10 * profile[id].total >= clues.floor;
    for lowering in profile.node_ids().filter(is_costly) {
        statements.entry(lowering).or_default();
    }

    let mut statements: Vec<_> = statements.into_iter().collect();
    statements.sort_by_cached_key(|(id, nodes)| (Reverse(profile[*id].total + clues.time_of(nodes)), *id));
    let shortlist = statements.into_iter().take(SHORTLIST);
    shortlist
        .filter_map(|(lowering, nodes)| finding(clues, lowering, functions.get(&lowering).copied(), nodes))
        .collect()
}

fn uses(clues: &Clues, lowering: NodeId) -> Vec<(MethodId, Use)> {
    let mut uses: FxHashMap<MethodId, Use> = FxHashMap::default();
    for node in clues.profile.subtree(lowering).map(|id| &clues.profile[id]) {
        let Activity::Macro { method, call } = node.activity else { continue };
        let (used, size) = (uses.entry(method).or_default(), u64::from(node.size.unwrap_or(0)));
        used.expansions += 1;
        used.returned += size;
        used.largest = used.largest.max((size, call));
        used.time += node.own;
        call.into_iter().for_each(|call| *used.by_call.entry(call).or_default() += 1);
    }
    let mut uses: Vec<_> = uses.into_iter().collect();
    uses.sort_by_key(|(method, used)| (Reverse(used.returned), *method));
    uses
}

fn finding(clues: &Clues, lowering: NodeId, function: Option<MethodId>, mut nodes: Vec<NodeId>) -> Option<Finding> {
    let profile = clues.profile;
    let uses = uses(clues, lowering);
    let statement = clues.code.statement(profile[lowering].line?);
    let written = statement.map_or(0, |spot| spot.node.descendants().count() as u64);
    let lowered = u64::from(profile[lowering].size.unwrap_or(0));
    let is_in_eval = profile.ancestors(lowering).any(|id| profile[id].activity == Activity::Eval);
    let has_grown = lowered >= u64::from(LARGE_BODY).max(GROWTH * written) && !is_in_eval;
    let copies = |used: &Use| {
        let written_here = used.by_call.iter().filter(|(call, _)| profile.is_user_line(**call));
        written_here.map(|(_, &times)| times).max().unwrap_or(0)
    };
    // Annotations such as `@inbounds` return all that they are given, but add nothing.
    let is_wrapper = |method: MethodId| PASS_THROUGH.contains(&profile.function_name(method).as_str());
    let own = uses.iter().find(|(method, used)| clues.is_users(*method) && 4 * used.returned >= lowered);
    let largest = own.or_else(|| uses.iter().find(|(method, _)| !is_wrapper(*method)));
    let slowest = uses.iter().max_by_key(|(_, used)| used.time).filter(|(_, used)| 10 * used.time >= clues.floor);
    let size = format!("{} statements", count(lowered as usize));
    let most_copies = uses.iter().map(|(_, used)| copies(used)).max().unwrap_or(0);

    let (method, used, problem, help) = match (largest.filter(|_| has_grown), slowest) {
        (Some((method, used)), _) if most_copies >= COPIES && used.by_call.len() > 1 && copies(used) >= COPIES / 2 => (
            *method,
            used,
            format!("copies its body, so nested calls are expanded up to {most_copies} times"),
            "splice the body once, and branch around the rest",
        ),
        (Some((method, used)), _) if used.largest.0 >= LARGE_EXPANSION + GROWTH * written => (
            *method,
            used,
            format!("turns a few lines into {size}"),
            "let it emit a loop over data, in place of the unrolled code",
        ),
        // The many small macros of a test set are a matter for `toplevel-thunk`.
        (Some((method, used)), _) if used.expansions >= COPIES && (function.is_some() || own.is_some()) => (
            *method,
            used,
            format!("is expanded {} times here, which makes {size}", used.expansions),
            "put the code that it pastes into one `@noinline` function, and call that",
        ),
        (_, Some((method, used))) if 2 * used.time >= profile[lowering].total => {
            nodes.clear();
            (*method, used, "is slow to run".to_owned(), "make its own code faster, or do the work at run time")
        }
        _ => return None,
    };
    nodes.extend(profile.subtree(lowering).filter(|&id| matches!(profile[id].phase, Phase::Macro | Phase::Lower)));

    let name = profile.function_name(method);
    let calls = used.largest.1.into_iter().chain(profile[lowering].line);
    let call =
        calls.filter(|&line| profile.is_user_line(line)).map(|line| clues.code.header(line, "expanded here")).next();
    let defined = clues.definition_of(method, "the macro");
    let inside = defined.is_none().then(|| Place::line(profile[method].location, "the macro"));
    let mut places = defined.into_iter().chain(call).chain(inside);
    Some(Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}` {problem}"),
        evidence: vec![
            format!("{} expansions returned {} expression nodes", used.expansions, count(used.returned as usize)),
            format!("{written} nodes of source were lowered to {size}"),
        ],
        help: help.to_owned(),
        ..Finding::new(&RULE, name, nodes)
    })
}

const PASS_THROUGH: &[&str] = &[
    "@inbounds",
    "@inline",
    "@noinline",
    "@fastmath",
    "@views",
    "@simd",
    "@doc",
    "@generated",
    "@propagate_inbounds",
    "@testset",
    "@time",
    "@eval",
];

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Measure, Record};
    use crate::rules::testing::{first, verdicts};

    /// Defines `f` through these expansions of `@m`, each with its line, size and time, and then compiles it.
    fn expanded(expansions: &[(u32, u32, u64)], statements: u32) -> Sketch {
        let mut sketch = Sketch::new("macro m(x) x end\nfunction f()\n  @m begin\n    @m 1\n  end\nend");
        let (statement, m, f) = (sketch.statement(2), sketch.method("Main", "@m", 1), sketch.method("Main", "f", 2));
        let lower = sketch.begin(Activity::Lower { location: None }, None);
        for &(line, size, milliseconds) in expansions {
            let call = Some(sketch.line(line));
            let span = sketch.begin(Activity::Macro { method: m, call }, None);
            sketch.pass(milliseconds);
            sketch.end_sized(span, Some(size));
        }
        sketch.pass(50);
        sketch.end_sized(lower, Some(statements));
        sketch.add(Record::Defined { place: sketch.place, method: f });
        sketch.end(statement);
        let f = sketch.instance(f, &[]);
        sketch.size(f, Measure::SourceStatements, statements.into());
        sketch.compile(&[], &[(f, u64::from(statements) / 10, 0)]);
        sketch
    }

    #[test]
    fn a_macro_that_copies_its_body_takes_the_blame_for_the_giant_function() {
        let copies = [[(3, 90, 0)].as_slice(), &[(4, 90, 0); 64]].concat();
        assert_eq!(verdicts(expanded(&copies, 9000)), ["macro-blowup at 1: 950 ms"]);
        assert!(first(expanded(&copies, 9000)).0.message.contains("up to 64 times"));
    }

    #[test]
    fn so_does_one_that_unrolls_and_a_slow_one_is_charged_its_own_time() {
        assert!(first(expanded(&[(3, 30_000, 0)], 9000)).0.message.contains("into 9,000 statements"));
        assert_eq!(verdicts(expanded(&[(3, 10, 600)], 100)), ["macro-blowup at 1: 650 ms"]);
    }

    #[test]
    fn a_small_macro_in_a_giant_function_is_not_to_blame() {
        assert_eq!(verdicts(expanded(&[(3, 20, 1)], 9000)), ["giant-function at 2: 951 ms"]);
    }
}
