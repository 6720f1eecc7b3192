//! Names the causes of slow compilation.
//!
//! A rule is one file with a `RULE`, which is its text, and a `detect`, which proposes findings from the `Clues`.

mod again;
mod bad_config;
mod clues;
mod diagnosis;
mod early;
mod finding;
mod hotspot;
mod large;
mod many;
mod settings;
#[cfg(test)]
mod testing;

use anyhow::{Context as _, Result};

pub use bad_config::slow_settings;
use clues::Clues;
pub use diagnosis::{Diagnosis, diagnose};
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

/// In the order of the manual.
pub static RULES: &[&Rule] = &[
    &many::splat_arity::RULE,
    &many::value_in_type::RULE,
    &many::namedtuple_shape::RULE,
    &many::closure_specialization::RULE,
    &many::nested_types::RULE,
    &many::tuple_recursion::RULE,
    &large::huge_tuple::RULE,
    &large::giant_function::RULE,
    &large::inline_blowup::RULE,
    &large::broadcast_fusion::RULE,
    &large::llvm_hotspot::RULE,
    &large::toplevel_thunk::RULE,
    &early::macro_blowup::RULE,
    &early::expensive_generated::RULE,
    &early::giant_literal::RULE,
    &again::eval_in_loop::RULE,
    &again::invalidation::RULE,
    &bad_config::RULE,
    &hotspot::RULE,
];

/// Work goes to the first that explains it, so causes come before what they look like further on: a macro that
/// doubles its body makes a giant function, and a splat makes long tuples.
const DETECTORS: &[fn(&Clues) -> Vec<Finding>] = &[
    bad_config::detect_unused_caches,
    again::eval_in_loop::detect,
    again::invalidation::detect,
    early::giant_literal::detect,
    many::splat_arity::detect,
    early::expensive_generated::detect,
    many::tuple_recursion::detect,
    large::broadcast_fusion::detect,
    many::nested_types::detect,
    many::namedtuple_shape::detect,
    many::closure_specialization::detect,
    many::value_in_type::detect,
    early::macro_blowup::detect,
    large::huge_tuple::detect,
    large::toplevel_thunk::detect,
    large::giant_function::detect,
    large::inline_blowup::detect,
    large::llvm_hotspot::detect,
    bad_config::detect_instrumentation,
    hotspot::detect,
];

impl Rule {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().copied().find(|rule| rule.name == name);
        found.with_context(|| format!("there is no rule `{name}`; `jlat explain` lists them"))
    }
}
