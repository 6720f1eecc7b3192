//! The report's lists of costs, each with the costliest first.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Site;
use super::findings::{SOURCE_WIDTH, line_ranges};
use crate::analysis::accounts::is_llvm;
use crate::analysis::{Analysis, LineCost, MethodCost};
use crate::model::{ChildKind, InstanceId, Measure, Nanos, Owner, Phase, Profile, TOP_LEVEL};
use crate::views::format::{Seconds, fit};

#[derive(Debug, Clone, Serialize)]
pub struct MethodRow {
    pub name: String,
    pub module: String,
    #[serde(flatten)]
    pub site: Site,
    pub owner: Owner,
    pub specializations: usize,
    pub total_s: Seconds,
    /// Inference, Julia's optimiser and generators.
    pub julia_s: Seconds,
    /// LLVM's time, from IR emission on.
    pub llvm_s: Option<Seconds>,
    /// Estimated from samples, with `--sample`.
    pub run_s: Option<Seconds>,
    /// How many of its specializations a sample found running.
    pub specializations_sampled: Option<usize>,
    #[serde(flatten)]
    pub sizes: Sizes,
}

/// Code sizes, summed over instances. A size that was not measured is absent.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Sizes {
    pub ir_statements: Option<u64>,
    pub llvm_instructions: Option<u64>,
    pub native_bytes: Option<u64>,
}

impl Sizes {
    pub fn of(profile: &Profile, instances: &[InstanceId]) -> Self {
        let sum = |measure| {
            instances.iter().filter_map(|&instance| profile[instance].size(measure)).map(u64::from).reduce(|a, b| a + b)
        };
        Self {
            ir_statements: sum(Measure::IrStatements),
            llvm_instructions: sum(Measure::LlvmInstructions),
            native_bytes: sum(Measure::NativeBytes),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct LineRow {
    #[serde(flatten)]
    pub site: Site,
    pub source: Option<String>,
    pub total_s: Seconds,
    #[serde(rename = "compile_s")]
    pub compile_phases_s: Seconds,
    pub entries: usize,
    pub phases: BTreeMap<Phase, Seconds>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PackageRow {
    pub name: String,
    #[serde(flatten)]
    pub site: Site,
    pub total_s: Seconds,
    pub load_s: Seconds,
    pub precompile_s: Option<Seconds>,
    pub init_s: Option<Seconds>,
    #[serde(rename = "compile_s")]
    pub compile_phases_s: Seconds,
}

/// A child Julia process, as its parent saw it.
#[derive(Debug, Clone, Serialize)]
pub struct ChildRow {
    /// What it precompiled, if that was its job.
    pub package: Option<String>,
    pub start_s: Seconds,
    pub elapsed_s: Seconds,
}

pub(super) fn methods(analysis: &Analysis) -> Vec<MethodRow> {
    let profile = analysis.profile;
    let mut in_llvm: FxHashMap<_, Nanos> = FxHashMap::default();
    for node in profile.nodes.iter().filter(|node| is_llvm(node.phase)) {
        if let Some(instance) = node.instance {
            *in_llvm.entry(profile[instance].method).or_default() += node.own;
        }
    }
    let run_times = analysis.run_times();
    let row = |cost: &MethodCost| {
        let sampled = run_times.as_ref().map(|times| cost.specializations.iter().filter_map(|id| times.get(id)));
        let llvm = in_llvm.get(&cost.method).copied().unwrap_or(0);
        MethodRow {
            name: cost.method.map_or_else(|| TOP_LEVEL.to_owned(), |method| profile.function_name(method)),
            module: cost.method.map_or("Main", |method| &profile[profile[method].module]).to_owned(),
            site: Site::new(profile, cost.method.map(|method| profile[method].location)),
            owner: cost.method.map_or(Owner::User, |method| profile.method_owner(method)),
            specializations: cost.specializations.len(),
            total_s: Seconds(cost.total),
            julia_s: Seconds(cost.total - llvm),
            llvm_s: analysis.phase(Phase::LlvmOpt).map(|_| Seconds(llvm)),
            run_s: sampled.clone().map(|times| Seconds(times.sum())),
            specializations_sampled: sampled.map(Iterator::count),
            sizes: Sizes::of(profile, &cost.specializations),
        }
    };
    analysis.methods.iter().map(row).collect()
}

pub(super) fn lines(analysis: &Analysis) -> Vec<LineRow> {
    let profile = analysis.profile;
    let mut phases: FxHashMap<_, BTreeMap<Phase, Seconds>> = FxHashMap::default();
    for node in profile.nodes.iter().filter(|node| node.phase.is_latency() && node.own > 0) {
        phases.entry(node.line).or_default().entry(node.phase).or_default().0 += node.own;
    }
    let mut files: FxHashMap<_, Vec<&str>> = FxHashMap::default();
    let row = |cost: &LineCost| {
        let source = profile.source(cost.line.file).unwrap_or_default();
        let lines = || line_ranges(source).map(|line| &source[line]).collect();
        let text = files.entry(cost.line.file).or_insert_with(lines).get(cost.line.line as usize - 1);
        LineRow {
            site: Site::new(profile, Some(cost.line)),
            source: text.map(|text| fit(text, SOURCE_WIDTH)),
            total_s: Seconds(cost.total),
            compile_phases_s: Seconds(cost.compile),
            entries: cost.entries,
            phases: phases.remove(&Some(cost.line)).unwrap_or_default(),
        }
    };
    analysis.lines.iter().map(row).collect()
}

pub(super) fn packages(analysis: &Analysis) -> Vec<PackageRow> {
    let measured = |phase, time| analysis.phase(phase).map(|_| Seconds(time));
    let rows = analysis.packages().into_iter().map(|cost| PackageRow {
        name: cost.name.to_owned(),
        site: Site::new(analysis.profile, cost.line),
        total_s: Seconds(cost.total),
        load_s: Seconds(cost.load),
        precompile_s: measured(Phase::Precompile, cost.precompile),
        init_s: measured(Phase::Init, cost.init),
        compile_phases_s: Seconds(cost.compile),
    });
    rows.collect()
}

/// In the order in which they started.
pub(super) fn children(profile: &Profile) -> Vec<ChildRow> {
    let rows = profile.children.iter().map(|child| ChildRow {
        package: match child.kind {
            ChildKind::Precompile { package } => Some(profile[package].to_owned()),
            ChildKind::Julia => None,
        },
        start_s: Seconds(child.start),
        elapsed_s: Seconds(child.end.saturating_sub(child.start)),
    });
    rows.collect()
}
