//! Names the causes of slow compilation. Each rule is one file.

mod finding;
mod settings;

use anyhow::{Context as _, Result};

use crate::analysis::Analysis;
pub use finding::{Cure, Finding, Place, Severity};
pub use settings::Settings;

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// The heading under which it is listed.
    pub kind: &'static str,
    /// One line.
    pub summary: &'static str,
    /// Paragraphs, with code in backticks: what is detected, why it is slow, and what to do.
    pub explanation: &'static str,
    /// Julia code, or a command line.
    pub bad: &'static str,
    pub better: &'static str,
}

pub static RULES: &[&Rule] = &[];

impl Rule {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().copied().find(|rule| rule.name == name);
        found.with_context(|| format!("there is no rule `{name}`; `jlat explain` lists them"))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// Costliest first.
    pub findings: Vec<Finding>,
    /// How many findings `jlat.toml` or a comment silenced.
    pub silenced: usize,
    /// What to say when there is no warning.
    pub advice: Option<String>,
}

pub fn diagnose(_analysis: &Analysis, _settings: &Settings) -> Diagnosis {
    Diagnosis::default()
}
