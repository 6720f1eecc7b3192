//! Checks a run against budgets and a baseline, and reports each limit with whether the run kept to it.

mod baseline;
mod budgets;
mod causes;
mod counts;
mod size;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::analysis::Analysis;
use crate::model::{InstanceId, Location, Probe, Status, count, seconds};
use crate::rules::{Finding, Severity};
pub use baseline::Baseline;
pub use budgets::Budgets;
use counts::Blame;

#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub schema: u32,
    pub passed: bool,
    /// A run that did not succeed fails, since it may have stopped before the costly part.
    pub status: Status,
    /// The limits, breaches first. A per-function limit lists its breaches, or else the function nearest to a breach.
    pub limits: Vec<Limit>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Specializations,
    Invalidations,
    LlvmInstructions,
    Packages,
    Warnings,
    CompileS,
    WallS,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Limit {
    pub quantity: Quantity,
    /// `None` for the whole run.
    pub function: Option<String>,
    pub value: f64,
    pub limit: f64,
    /// What the limit was derived from. `None` for a fixed budget.
    pub baseline: Option<f64>,
    pub passed: bool,
    /// For a breach of a limit on the whole run, what grew most.
    pub cause: Option<String>,
    /// For a breach, the user's line that contributed most.
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip)]
    pub place: Option<String>,
}

impl Check {
    pub fn new(
        analysis: &Analysis,
        findings: &[Finding],
        budgets: &Budgets,
        baseline: Option<&Baseline>,
    ) -> Result<Self> {
        let profile = analysis.profile;
        ensure!(
            profile.status() != Status::Ok || profile.ran(Probe::InferenceEntries),
            "this run did not record what was compiled; `jlat doctor` says why"
        );
        ensure!(
            baseline.is_some() || budgets.max_compile_growth_percent.is_none(),
            "a limit on the growth of compile time needs a baseline; make one with `jlat check --save-baseline`"
        );
        let mut warnings = baseline.map(|baseline| baseline.differences(analysis)).transpose()?.unwrap_or_default();
        let (functions, blame) = (counts::by_function(analysis), Blame::new(analysis, findings));
        let mut checker = Checker { analysis, budgets, functions, blame, limits: Vec::new() };
        if profile.status() == Status::Ok {
            checker.fixed_budgets(findings)?;
            warnings.extend(checker.named_functions());
            baseline.into_iter().for_each(|baseline| checker.growth(baseline));
        }
        let mut limits = checker.limits;
        limits.sort_by_key(|limit| limit.passed);
        let passed = profile.status() == Status::Ok && limits.iter().all(|limit| limit.passed);
        Ok(Self { schema: 1, passed, status: profile.status(), limits, warnings })
    }
}

/// The LLVM instructions of a small specialization. It converts `growth_slack` from a count to a code size.
const INSTRUCTIONS_EACH: u64 = 50;

/// A limit, and the baseline that it was derived from.
type Bound = (f64, Option<f64>);

struct Checker<'a> {
    analysis: &'a Analysis<'a>,
    budgets: &'a Budgets,
    functions: BTreeMap<String, Vec<InstanceId>>,
    blame: Blame<'a>,
    limits: Vec<Limit>,
}

impl Checker<'_> {
    fn fixed_budgets(&mut self, findings: &[Finding]) -> Result<()> {
        let (budgets, profile) = (self.budgets, self.analysis.profile);
        if let Some(most) = budgets.max_specializations {
            self.specializations(None, (most as f64, None));
        }
        if let Some(most) = budgets.max_specializations_per_function {
            self.each_function(|_| (most as f64, None));
        }
        if let Some(most) = budgets.max_invalidations {
            let count = counts::invalidations(profile);
            let count = count.context("this run did not record invalidations, so their budget cannot be checked")?;
            self.invalidations(count, (most as f64, None));
        }
        let unmeasured = |what: &str| {
            format!("this run did not record {what}, so that budget cannot be checked; it takes the exact probes")
        };
        if let Some(most) = budgets.max_llvm_instructions {
            let sizes = size::instructions(profile, &self.functions).with_context(|| unmeasured("code sizes"))?;
            self.code_size(&sizes, &BTreeMap::new(), (most as f64, None));
        }
        if let Some(most) = budgets.max_packages {
            let loaded = size::packages(profile).with_context(|| unmeasured("package loads"))?;
            self.packages(&loaded, &BTreeSet::new(), (most as f64, None));
        }
        if let Some(most) = budgets.max_warnings {
            let warnings = || findings.iter().filter(|finding| finding.severity == Severity::Warning);
            let first = || warnings().find_map(|finding| Some(finding.place.as_ref()?.location));
            let count = warnings().count() as f64;
            self.limits.push(self.limit(Quantity::Warnings, None, count, (most as f64, None), first));
        }
        if let Some(most) = budgets.max_compile_s {
            self.time(Quantity::CompileS, seconds(profile.counters.compile), (most, None));
        }
        if let Some(most) = budgets.max_wall_s {
            self.time(Quantity::WallS, seconds(profile.wall), (most, None));
        }
        Ok(())
    }

    /// Returns a warning for each name that the run did not compile, in case it is misspelt.
    fn named_functions(&mut self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (name, &most) in &self.budgets.functions {
            let named = self.functions.iter().filter(|(function, _)| is_called(function, name));
            let made: Vec<InstanceId> = named.flat_map(|(_, made)| made).copied().collect();
            if made.is_empty() && most > 0 {
                warnings.push(format!("`{name}` has a budget, but this run compiled no function of that name"));
            }
            self.limits.push(self.function(name, &made, (most as f64, None)));
        }
        warnings
    }

    fn growth(&mut self, baseline: &Baseline) {
        let (budgets, profile) = (self.budgets, self.analysis.profile);
        let grown = |before: u64| (budgets.allowed(before) as f64, Some(before as f64));
        self.specializations(Some(&baseline.functions), grown(baseline.specializations));
        self.each_function(|name| grown(baseline.functions.get(name).copied().unwrap_or(0)));
        if let Some((count, before)) = counts::invalidations(profile).zip(baseline.invalidations) {
            self.invalidations(count, grown(before));
        }
        if let Some((sizes, before)) =
            size::instructions(profile, &self.functions).zip(baseline.llvm_instructions.as_ref())
        {
            let total: u64 = before.values().fold(0, |sum, &size| sum.saturating_add(size));
            let allowed = budgets
                .allowed(total)
                .max(total.saturating_add(budgets.growth_slack.saturating_mul(INSTRUCTIONS_EACH)));
            self.code_size(&sizes, before, (allowed as f64, Some(total as f64)));
        }
        // Any new package is a breach, even if another went, since one can take longer to load than all the rest.
        if let Some((loaded, before)) = size::packages(profile).zip(baseline.packages.as_ref()) {
            self.packages(&loaded, before, (before.intersection(&loaded).count() as f64, Some(before.len() as f64)));
        }
        if let Some(percent) = budgets.max_compile_growth_percent {
            let bound = (baseline.compile_counter_s * (1.0 + percent / 100.0), Some(baseline.compile_counter_s));
            self.time(Quantity::CompileS, seconds(profile.counters.compile), bound);
        }
    }

    fn specializations(&mut self, before: Option<&BTreeMap<String, u64>>, bound: Bound) {
        let line = || self.blame.line(self.functions.values().flatten().copied());
        let count = self.functions.values().map(Vec::len).sum::<usize>() as f64;
        let limit = self.limit(Quantity::Specializations, None, count, bound, line);
        let cause = (!limit.passed).then(|| causes::of_specializations(self.analysis, &self.functions, before));
        self.limits.push(Limit { cause: cause.flatten(), ..limit });
    }

    fn code_size(&mut self, sizes: &BTreeMap<String, u64>, before: &BTreeMap<String, u64>, bound: Bound) {
        let earlier = |name: &str| before.get(name).copied().unwrap_or(0);
        let grown = sizes.iter().max_by_key(|&(name, &size)| size.saturating_sub(earlier(name)));
        let line = || self.blame.line(self.functions.get(grown?.0)?.iter().copied());
        let limit = self.limit(Quantity::LlvmInstructions, None, sizes.values().sum::<u64>() as f64, bound, line);
        let cause = grown.filter(|_| !limit.passed).map(|(name, &size)| match bound.1 {
            Some(_) => format!(
                "`{name}` grew most, from {} to {} instructions",
                count(earlier(name) as usize),
                count(size as usize)
            ),
            None => format!("`{name}` is largest, with {} instructions", count(size as usize)),
        });
        self.limits.push(Limit { cause, ..limit });
    }

    fn packages(&mut self, loaded: &BTreeSet<String>, before: &BTreeSet<String>, bound: Bound) {
        const SHOWN: usize = 5;
        let costs = self.analysis.packages();
        let new: Vec<&str> = costs
            .iter()
            .map(|cost| cost.name)
            .filter(|&name| loaded.contains(name) && !before.contains(name))
            .collect();
        let line = || size::line_that_loads(self.analysis.profile, new.get(..1)?);
        let limit = self.limit(Quantity::Packages, None, loaded.len() as f64, bound, line);
        let (names, more) = (new[..new.len().min(SHOWN)].join(", "), if new.len() > SHOWN { ", …" } else { "" });
        let what = if bound.1.is_some() { "newly loaded, the slowest first" } else { "the slowest to load" };
        let cause = (!limit.passed).then(|| format!("{what}: {names}{more}"));
        self.limits.push(Limit { cause, ..limit });
    }

    fn each_function(&mut self, bound: impl Fn(&str) -> Bound) {
        let has_own_budget = |function: &str| self.budgets.functions.keys().any(|name| is_called(function, name));
        let functions = self.functions.iter().filter(|(name, _)| !has_own_budget(name));
        let mut limits: Vec<_> = functions.map(|(name, made)| self.function(name, made, bound(name))).collect();
        limits.sort_by(|a, b| (b.value - b.limit).total_cmp(&(a.value - a.limit)).then(b.value.total_cmp(&a.value)));
        limits.truncate(limits.iter().filter(|limit| !limit.passed).count().max(1));
        self.limits.extend(limits);
    }

    fn function(&self, name: &str, made: &[InstanceId], bound: Bound) -> Limit {
        let line = || self.blame.line(made.iter().copied());
        self.limit(Quantity::Specializations, Some(name), made.len() as f64, bound, line)
    }

    fn invalidations(&mut self, count: u64, bound: Bound) {
        let profile = self.analysis.profile;
        let line = || {
            let causes = self.analysis.recompilations();
            let lines = causes.iter().filter_map(|cause| Some((cause.victims, profile[cause.method()?].location)));
            lines.filter(|&(_, line)| profile.is_user_line(line)).max().map(|(_, line)| line)
        };
        let limit = self.limit(Quantity::Invalidations, None, count as f64, bound, line);
        let cause = (!limit.passed).then(|| causes::of_invalidations(self.analysis));
        self.limits.push(Limit { cause: cause.flatten(), ..limit });
    }

    fn time(&mut self, quantity: Quantity, time_s: f64, bound: Bound) {
        let line = || self.blame.line(self.analysis.profile.instance_ids());
        self.limits.push(self.limit(quantity, None, time_s, bound, line));
    }

    fn limit(
        &self,
        quantity: Quantity,
        function: Option<&str>,
        value: f64,
        (limit, baseline): Bound,
        blame: impl FnOnce() -> Option<Location>,
    ) -> Limit {
        let (profile, passed) = (self.analysis.profile, value <= limit);
        let location = if passed { None } else { blame() };
        Limit {
            quantity,
            function: function.map(Into::into),
            value,
            limit,
            baseline,
            passed,
            cause: None,
            file: location.map(|location| profile[location.file].to_owned()),
            line: location.map(|location| location.line),
            place: location.map(|location| format!("{}:{}", profile.short_path(location.file), location.line)),
        }
    }
}

/// Whether `name` is `qualified`, with or without some of its modules.
fn is_called(qualified: &str, name: &str) -> bool {
    qualified.strip_suffix(name).is_some_and(|modules| modules.is_empty() || modules.ends_with('.'))
}
