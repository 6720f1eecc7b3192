//! The `[check]` table of `jlat.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    pub max_specializations: Option<u64>,
    pub max_specializations_per_function: Option<u64>,
    /// Limits on the specializations of single functions, by `name` or `Module.name`. These get no other limit.
    pub functions: BTreeMap<String, u64>,
    pub max_invalidations: Option<u64>,
    pub max_llvm_instructions: Option<u64>,
    pub max_packages: Option<u64>,
    pub max_warnings: Option<u64>,
    pub max_compile_s: Option<f64>,
    pub max_wall_s: Option<f64>,

    /// Relative to `jlat.toml`.
    pub baseline: Option<PathBuf>,
    /// A count may exceed its baseline by this many percent.
    pub max_growth_percent: f64,
    /// A count may always exceed its baseline by this many, even where the percentage allows less.
    pub growth_slack: u64,
    pub max_compile_growth_percent: Option<f64>,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            max_specializations: None,
            max_specializations_per_function: None,
            functions: BTreeMap::new(),
            max_invalidations: None,
            max_llvm_instructions: None,
            max_packages: None,
            max_warnings: None,
            max_compile_s: None,
            max_wall_s: None,
            baseline: None,
            max_growth_percent: 10.0,
            growth_slack: 20,
            max_compile_growth_percent: None,
        }
    }
}

impl Budgets {
    pub fn from_table(table: toml::Table) -> Result<Self> {
        let budgets: Self = table.try_into()?;
        for (name, value) in [
            ("max_compile_s", budgets.max_compile_s),
            ("max_wall_s", budgets.max_wall_s),
            ("max_growth_percent", Some(budgets.max_growth_percent)),
            ("max_compile_growth_percent", budgets.max_compile_growth_percent),
        ] {
            ensure!(value.is_none_or(|value| value.is_finite() && value >= 0.0), "`{name}` must be 0 or more");
        }
        Ok(budgets)
    }

    /// Whether any limit holds without a baseline.
    pub fn has_limits(&self) -> bool {
        let counts = [self.max_specializations, self.max_specializations_per_function, self.max_invalidations];
        counts.iter().any(Option::is_some)
            || self.max_warnings.or(self.max_llvm_instructions).or(self.max_packages).is_some()
            || self.max_compile_s.or(self.max_wall_s).is_some()
            || !self.functions.is_empty()
    }

    /// How far a count that was `before` may grow.
    pub fn allowed(&self, before: u64) -> u64 {
        before.saturating_add(self.growth_slack.max((before as f64 * self.max_growth_percent / 100.0) as u64))
    }
}
