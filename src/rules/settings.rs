//! `jlat.toml`: which findings to silence, and what counts as a material cost.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Rule;
use super::knowledge::{KnownCall, KnownType};

const FILE: &str = "jlat.toml";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub findings: Findings,
    /// What the user knows of packages that jlat does not.
    pub types: Vec<KnownType>,
    pub calls: Vec<KnownCall>,
    /// The budgets of `jlat check`, which reads them itself.
    pub check: toml::Table,
    /// The file that these settings were read from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Findings {
    pub ignore: Vec<String>,
    /// A warning costs at least this many seconds.
    pub min_cost_s: f64,
    /// A warning also costs at least this share of the time in the front end and the compiler.
    pub min_share: f64,
    /// `min_cost_s` for single rules.
    pub min_cost_s_by_rule: BTreeMap<String, f64>,
}

impl Default for Findings {
    fn default() -> Self {
        Self { ignore: Vec::new(), min_cost_s: 0.4, min_share: 0.1, min_cost_s_by_rule: BTreeMap::new() }
    }
}

impl Settings {
    /// From the nearest `jlat.toml` above the script, or else above the working folder.
    pub fn for_script(script: &Path) -> Result<Self> {
        let working_dir = std::env::current_dir().unwrap_or_default();
        let script = if script.is_file() { working_dir.join(script) } else { Default::default() };
        let folders = script.ancestors().skip(1).chain(working_dir.ancestors());
        let Some(path) = folders.map(|folder| folder.join(FILE)).find(|path| path.is_file()) else {
            return Ok(Self::default());
        };
        let read = || Self::parse(&fs::read_to_string(&path)?);
        let settings = read().with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { path: Some(path), ..settings })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let settings: Self = toml::from_str(text)?;
        let Findings { ignore, min_cost_s, min_share, min_cost_s_by_rule } = &settings.findings;
        ignore.iter().chain(min_cost_s_by_rule.keys()).try_for_each(|name| Rule::named(name).map(drop))?;
        ensure!((0.0..=1.0).contains(min_share), "`min_share` is {min_share}; give a share from 0 to 1");
        let are_times = min_cost_s_by_rule.values().chain([min_cost_s]).all(|&cost| cost >= 0.0);
        ensure!(are_times, "a `min_cost_s` is negative; give seconds, such as 0.5");
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let settings =
            Settings::parse("\u{feff}[findings]\r\nignore = [\"splat-arity\"]\r\nmin_cost_s = 2\r\n").unwrap();
        assert_eq!((settings.findings.ignore, settings.findings.min_cost_s), (vec!["splat-arity".to_owned()], 2.0));
    }

    #[test]
    fn mistakes_are_named() {
        let error = |text| format!("{:#}", Settings::parse(text).unwrap_err());
        assert!(error("[findings]\nignore = ['splat']").contains("there is no rule `splat`"));
        assert!(error("[findings]\nmin_cost = 1").contains("unknown field `min_cost`"));
        assert!(error("[findings]\nmin_share = 10").contains("from 0 to 1"));
    }
}
