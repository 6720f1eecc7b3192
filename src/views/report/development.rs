//! The report's rows for what a package's developer waits for: test sets and precompilation.

use std::cmp::Reverse;

use serde::Serialize;

use super::Site;
use crate::analysis::Analysis;
use crate::analysis::file_names::FileNames;
use crate::views::format::{Seconds, cell};

#[derive(Debug, Clone, Serialize)]
pub struct TestSetRow {
    pub name: String,
    /// The name of the set around it.
    pub parent: Option<String>,
    pub depth: u32,
    #[serde(flatten)]
    pub site: Site,
    pub start_s: Seconds,
    pub total_s: Seconds,
    /// The time without the sets inside this one. The other times include them.
    pub own_s: Seconds,
    #[serde(rename = "compile_s")]
    pub code_s: Seconds,
    pub packages_s: Seconds,
    pub run_s: Seconds,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Precompilation {
    /// Slowest first.
    pub packages: Vec<PrecompiledRow>,
    /// The chain of dependencies that took longest. Each package depends on the one before it.
    pub longest_chain: Vec<PrecompiledRow>,
    pub longest_chain_s: Option<Seconds>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PrecompiledRow {
    pub name: String,
    pub start_s: Seconds,
    pub elapsed_s: Seconds,
}

/// Slowest first.
pub(super) fn test_sets(analysis: &Analysis) -> Vec<TestSetRow> {
    let costs = analysis.test_sets();
    // Test files often share their name with each other, or with the source file that they test.
    let files = std::cell::LazyCell::new(|| FileNames::new(analysis.profile));
    let rows = costs.iter().map(|cost| TestSetRow {
        name: cost.set.name.clone(),
        parent: cost.parent.map(|parent| costs[parent].set.name.clone()),
        depth: cost.set.depth,
        site: Site { short: cell(cost.line.map(|line| files.place(line))), ..Site::new(analysis.profile, cost.line) },
        start_s: Seconds(cost.start),
        total_s: Seconds(cost.total),
        own_s: Seconds(cost.own),
        code_s: Seconds(cost.code),
        packages_s: Seconds(cost.packages),
        run_s: Seconds(cost.run()),
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.total_s));
    rows
}

pub(super) fn precompilation(analysis: &Analysis) -> Precompilation {
    let mut all = Precompilation::default();
    for package in analysis.precompiled() {
        let name = analysis.profile[package.package].to_owned();
        let row = PrecompiledRow { name, start_s: Seconds(package.start), elapsed_s: Seconds(package.elapsed) };
        all.longest_chain.extend(package.in_longest_chain.then(|| row.clone()));
        all.packages.push(row);
    }
    all.packages.sort_by_key(|row| Reverse(row.elapsed_s));
    all.longest_chain_s = all.longest_chain.iter().map(|row| row.elapsed_s.0).reduce(u64::saturating_add).map(Seconds);
    all
}
