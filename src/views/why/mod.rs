//! `jlat why`: the calls that led to a function's compilation, and the callees that were compiled with it.

mod text;

use std::collections::BTreeSet;

use serde::Serialize;

use super::format::Seconds;
use super::report::{SCHEMA, SIGNATURE_WIDTH, Site};
use super::signatures::varying;
use crate::analysis::Analysis;
use crate::analysis::ancestry::{Ancestry, Cohort};
use crate::analysis::dispatch::{DispatchSite, Route};
use crate::analysis::selection::Selection;
use crate::model::{Frame, FrameKind, InstanceId, Owner, Profile, TypeId};

/// A chain keeps this many of its innermost frames, and as many steps of inference.
const MAX_STEPS: usize = 64;

#[derive(Debug, Serialize)]
pub struct Why {
    pub schema: u32,
    pub name: String,
    pub specializations: usize,
    pub total_s: Seconds,
    pub with_callees_s: Seconds,
    pub chain_count: usize,
    pub chains: Vec<Chain>,
    /// A tree, in pre-order.
    pub callees: Vec<Callee>,
    #[serde(flatten)]
    pub dispatch: Dispatch,
}

#[derive(Debug, Serialize)]
pub struct Chain {
    pub specializations: usize,
    pub with_callees_s: Seconds,
    pub varies: Vec<String>,
    /// The innermost lines of the user's code that the chain came through.
    pub user_lines: Vec<Site>,
    /// The steps that led to the chain's costliest instance, outermost first.
    pub steps: Vec<ChainStep>,
}

#[derive(Debug, Serialize)]
pub struct ChainStep {
    pub how: How,
    pub function: String,
    pub signature: Option<String>,
    /// For a running frame its current line, and otherwise the method's definition.
    #[serde(flatten)]
    pub site: Site,
    #[serde(skip)]
    instance: Option<InstanceId>,
    #[serde(skip)]
    is_users: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Running,
    TopLevel,
    Dispatch,
    Splat,
    Inferred,
    /// Stands for the steps beyond `MAX_STEPS`.
    Omitted,
}

#[derive(Debug, Serialize)]
pub struct Callee {
    pub depth: usize,
    pub function: String,
    /// The signature of the costliest instance. The types below are that instance's too.
    pub signature: String,
    #[serde(flatten)]
    pub site: Site,
    pub specializations: usize,
    pub with_callees_s: Seconds,
    pub returns: Option<String>,
    pub returns_concrete: Option<bool>,
    /// Argument positions, counted from 1.
    pub non_concrete_arguments: Vec<usize>,
    #[serde(skip)]
    instance: InstanceId,
}

#[derive(Debug, Serialize)]
pub struct Dispatch {
    pub dispatch_site_count: usize,
    pub dispatch_sites: Vec<SiteRow>,
}

#[derive(Debug, Serialize)]
pub struct SiteRow {
    pub how: How,
    pub caller: Option<String>,
    pub callee: String,
    /// The call itself.
    #[serde(flatten)]
    pub site: Site,
    /// The innermost line of the user's code that led to it.
    pub user_line: Site,
    pub specializations: usize,
    pub with_callees_s: Seconds,
    pub varies: Vec<String>,
}

impl Why {
    /// `None` if the compiler did no work on the selection. Each list keeps at most `rows` rows.
    pub fn new(analysis: &Analysis, name: &str, selection: &Selection, rows: usize) -> Option<Self> {
        let ancestry = Ancestry::new(analysis);
        let chains = Some(ancestry.chains(selection)).filter(|chains| !chains.is_empty())?;
        let instances = || chains.iter().flat_map(|chain| &chain.instances).map(|&instance| analysis.cost(instance));
        let chain = |group: &Cohort| Chain {
            specializations: compiled(analysis, &group.instances),
            with_callees_s: Seconds(group.total),
            varies: varying(analysis.profile, &group.instances),
            user_lines: user_lines(analysis, &group.instances),
            steps: steps(analysis, group.costliest),
        };
        let callees = ancestry.callees(selection, rows.saturating_mul(3));
        Some(Self {
            schema: SCHEMA,
            name: name.to_owned(),
            specializations: instances().filter(|cost| cost.compiled).count(),
            total_s: Seconds(instances().map(|cost| cost.total).sum()),
            with_callees_s: Seconds(chains.iter().map(|chain| chain.total).sum()),
            chain_count: chains.len(),
            chains: chains.iter().take(rows).map(chain).collect(),
            callees: callees.iter().map(|(group, depth)| Callee::new(analysis, group, *depth)).collect(),
            dispatch: Dispatch::new(analysis, Some(selection), rows),
        })
    }
}

fn compiled(analysis: &Analysis, instances: &[InstanceId]) -> usize {
    instances.iter().filter(|&&instance| analysis.cost(instance).compiled).count()
}

fn user_lines(analysis: &Analysis, instances: &[InstanceId]) -> Vec<Site> {
    let lines: BTreeSet<_> = instances.iter().filter_map(|&instance| analysis.entry_of(instance)?.line).collect();
    lines.into_iter().map(|line| Site::new(analysis.profile, Some(line))).collect()
}

fn steps(analysis: &Analysis, instance: InstanceId) -> Vec<ChainStep> {
    let profile = analysis.profile;
    let Some(entry) = analysis.entry_of(instance) else { return Vec::new() };
    let compiling = |instance, how| ChainStep {
        how,
        function: profile.instance_name(instance),
        signature: Some(profile.show_signature(instance, SIGNATURE_WIDTH)),
        site: Site::of_instance(profile, instance),
        instance: Some(instance),
        is_users: profile.owner(instance) == Owner::User,
    };
    let plain = |how, function: &str, location| ChainStep {
        how,
        function: function.to_owned(),
        signature: None,
        site: Site::new(profile, location),
        instance: None,
        is_users: location.is_some_and(|location| profile.is_user_line(location)),
    };
    let omitted = || plain(How::Omitted, "", None);

    // The steps are collected innermost first, and reversed at the end.
    let mut callers = analysis.callers(instance).take_while(|&caller| caller != entry.instance);
    let mut steps: Vec<_> = callers.by_ref().take(MAX_STEPS).map(|caller| compiling(caller, How::Inferred)).collect();
    steps.extend((steps.len() == MAX_STEPS && callers.next().is_some()).then(omitted));
    let is_method = profile[entry.instance].method.is_some();
    steps.push(compiling(entry.instance, if is_method { entry.call(profile).0.into() } else { How::TopLevel }));

    let mut frames: Vec<&Frame> = profile.frames_of(entry.stack).take(MAX_STEPS + 1).collect();
    let is_whole = frames.len() <= MAX_STEPS;
    frames.retain(|frame| frame.kind != FrameKind::Splat);
    frames.dedup_by_key(|frame| (frame.function, frame.location));
    let mut frames: Vec<_> =
        frames.iter().map(|it| plain(How::Running, &frame_name(profile, it), it.location)).collect();
    match frames.iter().rposition(|frame| frame.is_users) {
        _ if !is_whole => frames.push(omitted()),
        // The frames outside the user's are Julia starting the script.
        Some(outermost) => frames.truncate(outermost + 1),
        None => {}
    }
    if entry.line.is_some() && !frames.iter().any(|frame| frame.is_users) {
        frames.push(plain(How::Running, "your code", entry.line));
    }
    steps.into_iter().chain(frames).rev().collect()
}

/// Prefers the method's name to the frame's, since Julia names a closure or a keyword body by a number.
fn frame_name(profile: &Profile, frame: &Frame) -> String {
    let method = frame.instance.and_then(|instance| profile[instance].method);
    method.map_or_else(|| profile[frame.function].to_owned(), |method| profile.function_name(method))
}

impl From<Route> for How {
    fn from(route: Route) -> Self {
        match route {
            Route::TopLevel => Self::TopLevel,
            Route::Splat => Self::Splat,
            Route::Dispatch => Self::Dispatch,
        }
    }
}

impl Callee {
    fn new(analysis: &Analysis, group: &Cohort, depth: usize) -> Self {
        let (profile, instance) = (analysis.profile, group.costliest);
        let arguments = profile.written_arguments(instance).0.iter().zip(1..);
        let is_open = |of: TypeId| !profile.is_concrete(of);
        Self {
            depth,
            function: profile.instance_name(instance),
            signature: profile.show_signature(instance, SIGNATURE_WIDTH),
            site: Site::of_instance(profile, instance),
            specializations: compiled(analysis, &group.instances),
            with_callees_s: Seconds(group.total),
            returns: profile[instance].returns.map(|returns| profile.show_type(returns, SIGNATURE_WIDTH)),
            returns_concrete: profile[instance].returns.map(|returns| !is_open(returns)),
            non_concrete_arguments: arguments.filter(|&(&of, _)| is_open(of)).map(|(_, position)| position).collect(),
            instance,
        }
    }
}

impl Dispatch {
    pub fn new(analysis: &Analysis, selection: Option<&Selection>, rows: usize) -> Self {
        let (profile, sites) = (analysis.profile, analysis.dispatch_sites(selection));
        let row = |site: &DispatchSite| SiteRow {
            how: site.call.into(),
            caller: site.caller.map(|frame| frame_name(profile, frame)),
            callee: profile.instance_name(site.callees[0]),
            site: Site::new(profile, site.caller.and_then(|frame| frame.location)),
            user_line: Site::new(profile, site.line),
            specializations: site.callees.len(),
            with_callees_s: Seconds(site.total),
            varies: varying(profile, &site.callees),
        };
        Self { dispatch_site_count: sites.len(), dispatch_sites: sites.iter().take(rows).map(row).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MILLISECOND;
    use crate::model::sketch::Sketch;

    #[test]
    fn a_chain_runs_from_the_users_line_through_a_splat_and_inference() {
        let mut sketch = Sketch::new("");
        let (int, any) = (sketch.core("Int64", &[]), sketch.core("Any", &[]));
        for count in 2..=4 {
            let [hcat, fold] = ["hcat", "fold"].map(|name| sketch.base_call(name, &vec![int; count]));
            let step = sketch.base_call("step", &[int, any]);
            sketch.compile(&[("main", 9), ("join", 3), ("...", 0)], &[(hcat, 1, 0), (fold, 10, 0), (step, 5, 0)]);
        }
        let other = sketch.base_call("other", &[]);
        sketch.compile(&[("main", 10)], &[(other, 100, 0)]);
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let why = |name| Why::new(&analysis, name, &Selection::new(&profile, Some(name), None), 9);

        let fold = why("fold").unwrap();
        assert_eq!((fold.chain_count, fold.specializations, fold.with_callees_s.0), (1, 3, 45 * MILLISECOND));
        assert_eq!(fold.chains[0].varies[0], "argument count 2..4");
        let steps: Vec<_> = fold.chains[0].steps.iter().map(|step| (step.how, step.site.short.as_str())).collect();
        use How::{Inferred, Running, Splat};
        assert_eq!(
            steps,
            [(Running, "main.jl:9"), (Running, "main.jl:3"), (Splat, "base.jl:1"), (Inferred, "base.jl:1")]
        );
        assert_eq!(fold.callees[0].non_concrete_arguments, [2]);
        assert!(why("missing").is_none());

        let row =
            |site: &SiteRow| (site.how, site.user_line.line, site.specializations, site.with_callees_s.0 / MILLISECOND);
        let sites: Vec<_> = Dispatch::new(&analysis, None, 9).dispatch_sites.iter().map(row).collect();
        assert_eq!(sites, [(How::Dispatch, Some(10), 1, 100), (Splat, Some(3), 3, 48)]);
        assert_eq!(why("hcat").unwrap().dispatch.dispatch_site_count, 1);
    }
}
