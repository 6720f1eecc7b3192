use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::*;
use crate::rules::clues::SHORTLIST;
use crate::rules::{Clues, Finding, Rule};
use crate::syntax::{self, Call};

pub static RULE: Rule = Rule {
    name: "eval-in-loop",
    kind: super::KIND,
    summary: "Code is evaluated, or a method redefined, over and over",
    explanation: "\
Each `eval` or `include` lowers its code anew, and each function that it defines is a new one, even from the same \
text. It is compiled on its first call, and so is all that it is passed to. Redefining a method or a constant also \
throws away the code of its callers.

Evaluate each distinct expression once, and keep the function. Pass what changes as an argument, or capture it in a \
closure.",
    bad: "for parcel in parcels\n    price = eval(:(kg -> $formula))\n    total += Base.invokelatest(price, parcel.kg)\nend",
    better: "price = eval(:(kg -> $formula))\nfor parcel in parcels\n    total += Base.invokelatest(price, parcel.kg)\nend",
};

/// A loop that defines a method for each of some operators or types is good practice.
const MANY_EVALS: usize = 20;
const MANY_REDEFINITIONS: usize = 4;

/// What one line evaluated.
#[derive(Default)]
struct Site {
    /// Each `eval`, or each statement of a file that it included.
    spans: Vec<NodeId>,
    rounds: usize,
    methods: Vec<MethodId>,
}

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let mut sites: Vec<(Location, Site)> = sites(clues).into_iter().collect();
    sites.retain(|(_, site)| site.rounds.max(site.methods.len()) >= MANY_REDEFINITIONS);
    sites.sort_by_key(|(line, site)| (Reverse(site.rounds), *line));
    let mut findings: Vec<_> =
        sites.iter().take(SHORTLIST).filter_map(|(line, site)| finding(clues, *line, site)).collect();
    findings.sort_by_cached_key(|finding| Reverse(clues.time_of(&finding.nodes)));
    findings
}

fn sites(clues: &Clues) -> FxHashMap<Location, Site> {
    let profile = clues.profile;
    let mut sites: FxHashMap<Location, Site> = FxHashMap::default();
    let mut within: Vec<Option<Location>> = vec![None; profile.nodes.len()];
    let mut last_eval: FxHashMap<NodeId, Location> = FxHashMap::default();
    let mut parsed: FxHashMap<(NodeId, NameId), usize> = FxHashMap::default();
    for id in profile.node_ids() {
        if let Activity::Parse { file } = profile[id].activity {
            *parsed.entry((profile[id].parent, file)).or_default() += 1;
        }
    }
    let is_repeated = |node: &Node, file| profile.source(file).is_some() && parsed.get(&(node.parent, file)) > Some(&1);
    for id in profile.node_ids() {
        let node = &profile[id];
        within[id.index()] = within[node.parent.index()];
        let (line, is_round) = match node.activity {
            _ if within[id.index()].is_some() || profile[node.parent].phase != Phase::Run => continue,
            // Only the first few hundred have a stack.
            Activity::Eval if node.stack.is_none() => (last_eval.get(&node.parent).copied().or(node.line), true),
            Activity::Eval => (node.line.inspect(|&line| _ = last_eval.insert(node.parent, line)), true),
            Activity::Parse { file } if is_repeated(node, file) => (profile[node.parent].line, true),
            Activity::Parse { file } if profile.source(file).is_none() => (last_eval.get(&node.parent).copied(), false),
            Activity::Statement(at) if is_repeated(node, at.file) => (profile[node.parent].line, false),
            _ => continue,
        };
        let Some(line) = line else { continue };
        within[id.index()] = Some(line);
        let site = sites.entry(line).or_default();
        site.spans.push(id);
        site.rounds += usize::from(is_round);
    }
    for &(method, node) in &profile.definitions {
        let written = Some(profile[method].location).filter(|&line| profile.is_user_line(line));
        within[node.index()]
            .or(written)
            .into_iter()
            .for_each(|line| sites.entry(line).or_default().methods.push(method));
    }
    sites
}

fn finding(clues: &Clues, line: Location, site: &Site) -> Option<Finding> {
    let profile = clues.profile;
    let signatures: FxHashSet<TypeId> = site.methods.iter().map(|&method| profile[method].signature).collect();
    let redefined = site.methods.len() - signatures.len();
    let mut nodes = recompiled(clues, site);
    let redefines = redefined + 1 >= MANY_REDEFINITIONS || site.rounds >= MANY_REDEFINITIONS && !nodes.is_empty();
    let mut copies: FxHashMap<Location, usize> = FxHashMap::default();
    site.methods.iter().for_each(|&method| *copies.entry(profile[method].location).or_default() += 1);
    let rounds = if site.spans.is_empty() { copies.into_values().max().unwrap_or(0) } else { site.rounds };
    // Without the probe for `eval`, many methods from one line are the sign of it, unless the line spells them out.
    if !redefines && (rounds < MANY_EVALS || site.spans.is_empty() && clues.code.on_line(line, evaluates).is_none()) {
        return None;
    }

    let defined: FxHashSet<MethodId> = site.methods.iter().copied().collect();
    let functions: FxHashSet<TypeNameId> = (site.methods.iter().map(|&method| profile[method].function))
        .filter(|&function| profile[function].kind == TypeKind::Closure || profile[profile[function].module] != *"Base")
        .collect();
    let takes_one = |of: &TypeId| {
        let inner =
            profile.parameters(*of).iter().flat_map(|&inner| profile.parameters(inner).iter().copied().chain([inner]));
        inner.chain([*of]).take(64).any(|part| profile.head(part).is_some_and(|head| functions.contains(&head)))
    };
    let is_new = |instance: &InstanceId| {
        profile[*instance].method.is_some_and(|method| defined.contains(&method))
            || profile.arguments(*instance).iter().take(8).any(takes_one)
    };
    let new: Vec<InstanceId> = clues.lineage.order.iter().copied().filter(is_new).collect();
    nodes.extend(clues.work_on(new.iter().copied()));
    // What evaluated code merely calls would be compiled anyway.
    let is_overhead = |node: &Node| {
        node.phase.is_front_end() || node.instance.is_some_and(|instance| profile[instance].method.is_none())
    };
    nodes.extend(site.spans.iter().flat_map(|&span| profile.subtree(span)).filter(|&id| is_overhead(&profile[id])));

    let label = format!("runs {rounds} times");
    let call = clues.code.on_line(line, evaluates).or_else(|| {
        let is_include = site.spans.iter().any(|&span| matches!(profile[span].activity, Activity::Statement(_)));
        clues
            .code
            .reachable(clues.code.scope(line).filter(|_| is_include)?)
            .iter()
            .find_map(|scope| scope.find(evaluates))
    });
    let place = call.map_or_else(|| clues.code.header(line, &label), |call| call.opening(&label));
    let replaced = site.methods.last().filter(|_| redefined > 0).map(|&method| profile.function_name(method));
    let (message, help) = match replaced {
        Some(name) => (
            format!("`{name}` is defined {rounds} times, and compiled again each time with its callers"),
            "define it once, and pass what changes as an argument",
        ),
        None => (
            format!("code is evaluated {rounds} times, and compiled anew each time"),
            "evaluate each distinct expression once and keep the function, or use a closure",
        ),
    };
    let function = clues.code.definition(place.location).map_or("eval".to_owned(), |(_, found)| found.name);
    Some(Finding {
        place: Some(place),
        message,
        evidence: vec![format!(
            "{} methods were defined, and {} specializations compiled for them",
            site.methods.len(),
            new.len()
        )],
        samples: new.last().copied().into_iter().collect(),
        help: help.to_owned(),
        ..Finding::new(&RULE, function, nodes)
    })
}

/// The work on callers that the site's definitions invalidated again and again.
fn recompiled(clues: &Clues, site: &Site) -> Vec<NodeId> {
    let profile = clues.profile;
    let defined: FxHashSet<MethodId> = site.methods.iter().copied().collect();
    let mut spans: Vec<(Nanos, Nanos)> =
        site.spans.iter().map(|&span| (profile[span].start, profile[span].end)).collect();
    spans.sort_unstable();
    // The log is read soon after the cause, so a constant's turn comes between the first span and just past the last.
    let during = spans.first().zip(spans.last()).map(|(first, last)| first.0..=last.1.saturating_add(MILLISECOND));
    let is_ours = |invalidation: &Invalidation| match invalidation.cause {
        Cause::Inserted(method) | Cause::Removed(method) => defined.contains(&method),
        _ => during.as_ref().is_some_and(|during| during.contains(&invalidation.at)),
    };
    let ours = clues
        .recompilations()
        .iter()
        .filter(|cause| cause.paid > 0 && cause.invalidations.iter().any(|one| is_ours(one)));
    let ours: Vec<_> = ours.collect();
    let times: FxHashSet<Nanos> = ours.iter().flat_map(|cause| &cause.invalidations).map(|one| one.at).collect();
    let is_repeated = times.len() + 1 >= MANY_REDEFINITIONS;
    ours.iter().filter(|_| is_repeated).flat_map(|cause| &cause.nodes).copied().collect()
}

fn evaluates(node: &syntax::Node) -> bool {
    Call::of(node).is_some_and(|call| ["eval", "include", "include_string", "evalfile"].contains(&call.name.as_str()))
        || syntax::macro_name(node).is_some_and(|name| name == "@eval")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{first, verdicts};

    /// Line 2 evaluates a definition in each round. Each is compiled, after an ordinary callee in the first.
    fn evals(rounds: usize, name: impl Fn(usize) -> String) -> Sketch {
        let mut sketch = Sketch::new("function main()\n  g = eval(code)\n  invokelatest(g)\nend");
        let (statement, sort) = (sketch.statement(5), sketch.base_call("sort", &[]));
        sketch.compile(&[("main", 3)], &[(sort, 100, 100)]);
        for round in 0..rounds {
            let stack = sketch.stack(&[("main", 2)]).filter(|_| round < 10);
            let (eval, method) = (sketch.begin(Activity::Eval, stack), sketch.new_method("Main", &name(round), 2));
            sketch.span(Activity::Lower { location: None }, 10);
            sketch.add(Record::Defined { place: sketch.place, method });
            sketch.end(eval);
            let instance = sketch.instance(method, &[]);
            sketch.compile(&[("main", 3)], &[(instance, 30, 60)]);
        }
        sketch.end(statement);
        sketch
    }

    #[test]
    fn lowering_and_the_new_functions_count_also_where_the_stack_is_missing() {
        assert_eq!(verdicts(evals(30, |round| format!("{round}#0"))), ["eval-in-loop at 2: 3000 ms"]);
        assert_eq!(first(evals(30, |round| format!("{round}#0"))).1, "eval(code)");
    }

    #[test]
    fn a_few_redefinitions_are_enough() {
        assert!(first(evals(6, |_| "g".into())).0.message.starts_with("`g` is defined 6 times"));
    }

    #[test]
    fn defining_some_different_functions_is_ordinary() {
        assert!(verdicts(evals(12, |round| format!("g{round}"))).is_empty());
    }
}
