//! Lines that made code many times: by `eval`, by `include`, or through a macro.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::recompilation::Recompilation;
use crate::analysis::thresholds::{MANY_EVALS, MANY_REDEFINITIONS, MAX_PARTS, MAX_POSITIONS, SHORTLIST};
use crate::model::*;
use crate::syntax;

pub struct Evaluations {
    pub line: Location,
    /// How often the line evaluated something, or how many copies there are of one definition.
    pub rounds: usize,
    pub methods: Vec<MethodId>,
    /// What was compiled for those methods.
    pub instances: Vec<InstanceId>,
    /// Whether it replaced a method by one with the same signature.
    pub redefines: bool,
    pub is_include: bool,
}

/// What one line evaluated.
#[derive(Default)]
struct EvaluatingLine {
    /// Each `eval`, or each statement of a file that it included.
    spans: Vec<NodeId>,
    rounds: usize,
    methods: Vec<MethodId>,
}

pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues, causes: &[Recompilation]) -> Vec<Suspect<'p>> {
    let mut sites: Vec<(Location, EvaluatingLine)> = sites(clues).into_iter().collect();
    sites.retain(|(_, site)| site.rounds.max(site.methods.len()) >= MANY_REDEFINITIONS);
    sites.sort_by_key(|(line, site)| (Reverse(site.rounds), *line));
    let mut found: Vec<_> =
        sites.iter().take(SHORTLIST).filter_map(|(line, site)| suspect(clues, *line, site, causes)).collect();
    found.sort_by_cached_key(|suspect| Reverse(clues.time_of(&suspect.nodes)));
    found
}

fn sites(clues: &Clues) -> FxHashMap<Location, EvaluatingLine> {
    let profile = clues.profile;
    let mut sites: FxHashMap<Location, EvaluatingLine> = FxHashMap::default();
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
            // Only the first few hundred `eval`s have a stack, so a later one takes the line of the last that had.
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

fn suspect<'p>(clues: &Clues, line: Location, site: &EvaluatingLine, causes: &[Recompilation]) -> Option<Suspect<'p>> {
    let profile = clues.profile;
    let signatures: FxHashSet<TypeId> = site.methods.iter().map(|&method| profile[method].signature).collect();
    let redefined = site.methods.len() - signatures.len();
    let mut nodes = recompiled(clues, site, causes);
    let redefines = redefined + 1 >= MANY_REDEFINITIONS || site.rounds >= MANY_REDEFINITIONS && !nodes.is_empty();
    let mut copies: FxHashMap<Location, usize> = FxHashMap::default();
    site.methods.iter().for_each(|&method| *copies.entry(profile[method].location).or_default() += 1);
    let rounds = if site.spans.is_empty() { copies.into_values().max().unwrap_or(0) } else { site.rounds };
    let is_made = || {
        let is_macro = |node: &syntax::Node| syntax::macro_name(node).is_some();
        clues.code.on_line(line, syntax::evaluates).is_some()
            || clues.code.on_line(line, is_macro).is_some()
            || clues
                .code
                .definition(line)
                .is_some_and(|(spot, _)| spot.node.ancestors().any(|outer| outer.kind() == syntax::Kind::QUOTE_EXPR))
    };
    // Without the probe for `eval`, many methods from one line are the sign of it, unless the line spells them out.
    if !redefines && (rounds < MANY_EVALS || site.spans.is_empty() && !is_made()) {
        return None;
    }

    let defined: FxHashSet<MethodId> = site.methods.iter().copied().collect();
    let functions: FxHashSet<TypeNameId> = (site.methods.iter().map(|&method| profile[method].function))
        .filter(|&function| profile[function].kind == TypeKind::Closure || profile[profile[function].module] != *"Base")
        .collect();
    let takes_one = |of: &TypeId| {
        let inner =
            profile.parameters(*of).iter().flat_map(|&inner| profile.parameters(inner).iter().copied().chain([inner]));
        inner.chain([*of]).take(MAX_PARTS).any(|part| profile.head(part).is_some_and(|head| functions.contains(&head)))
    };
    let is_new = |instance: &InstanceId| {
        profile[*instance].method.is_some_and(|method| defined.contains(&method))
            || profile.arguments(*instance).iter().take(MAX_POSITIONS).any(takes_one)
    };
    let new: Vec<InstanceId> = clues.lineage.order.iter().copied().filter(is_new).collect();
    nodes.extend(clues.work_on(new.iter().copied()));
    // Methods that the evaluated code merely calls are left out, since they would be compiled anyway.
    let is_overhead = |node: &Node| {
        node.phase.is_front_end() || node.instance.is_some_and(|instance| profile[instance].method.is_none())
    };
    nodes.extend(site.spans.iter().flat_map(|&span| profile.subtree(span)).filter(|&id| is_overhead(&profile[id])));

    let is_include = site.spans.iter().any(|&span| matches!(profile[span].activity, Activity::Statement(_)));
    let methods = site.methods.clone();
    let evaluations = Evaluations { line, rounds, methods, instances: new, redefines: redefined > 0, is_include };
    Some(Suspect { evidence: Evidence::Evaluations(evaluations), nodes })
}

/// The work on callers that the site's definitions invalidated again and again.
fn recompiled(clues: &Clues, site: &EvaluatingLine, causes: &[Recompilation]) -> Vec<NodeId> {
    let profile = clues.profile;
    let defined: FxHashSet<MethodId> = site.methods.iter().copied().collect();
    let mut spans: Vec<(Nanos, Nanos)> =
        site.spans.iter().map(|&span| (profile[span].start, profile[span].end)).collect();
    spans.sort_unstable();
    // The invalidation log is read soon after the cause, so a constant's entry is in the spans or just after.
    let during = spans.first().zip(spans.last()).map(|(first, last)| first.0..=last.1.saturating_add(MILLISECOND));
    let is_ours = |invalidation: &Invalidation| match invalidation.cause {
        Cause::Inserted(method) | Cause::Removed(method) => defined.contains(&method),
        _ => during.as_ref().is_some_and(|during| during.contains(&invalidation.at)),
    };
    let ours = causes.iter().filter(|cause| cause.paid > 0 && cause.invalidations.iter().any(|one| is_ours(one)));
    let ours: Vec<_> = ours.collect();
    let times: FxHashSet<Nanos> = ours.iter().flat_map(|cause| &cause.invalidations).map(|one| one.at).collect();
    let is_repeated = times.len() + 1 >= MANY_REDEFINITIONS;
    ours.iter().filter(|_| is_repeated).flat_map(|cause| &cause.nodes).copied().collect()
}
