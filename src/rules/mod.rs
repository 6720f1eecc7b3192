//! Finds the words for each cause that the analysis has found: its name, the user's line, and the cure.
//!
//! A rule is one file with a `RULE`, which is its text, and a `finding`, which words one kind of evidence. Rules decide
//! neither what is a cause nor what it costs.

mod again;
mod bad_config;
mod context;
mod diagnosis;
mod early;
mod finding;
mod hotspot;
mod knowledge;
mod large;
mod loading;
mod many;
mod ordinary;
mod settings;
mod silencing;
#[cfg(test)]
mod testing;
mod unused_code;

use anyhow::{Context as _, Result};

use crate::analysis::accounts::{Evidence, Suspect};
pub use crate::analysis::clues::Place;
pub use bad_config::slow_settings;
use context::Context;
pub use diagnosis::{Diagnosis, diagnose};
pub use finding::{Cure, Finding, Severity};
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
    &many::argument_types::RULE,
    &large::huge_tuple::RULE,
    &large::large_value::RULE,
    &large::giant_function::RULE,
    &large::inline_blowup::RULE,
    &large::broadcast_fusion::RULE,
    &large::llvm_hotspot::RULE,
    &large::toplevel_thunk::RULE,
    &large::oversized_code::RULE,
    &early::macro_blowup::RULE,
    &early::expensive_generated::RULE,
    &early::giant_literal::RULE,
    &again::eval_in_loop::RULE,
    &again::invalidation::RULE,
    &unused_code::RULE,
    &loading::unused_package::RULE,
    &loading::slow_init::RULE,
    &loading::package_load::RULE,
    &bad_config::RULE,
    &hotspot::RULE,
    &ordinary::RULE,
];

/// The finding for a suspect, by the rule that fits its evidence best.
fn finding_for(context: &Context, suspect: Suspect) -> Option<Finding> {
    let (clues, Suspect { evidence, nodes }) = (context.clues, suspect);
    let finding = match &evidence {
        Evidence::Family(family) => many::finding(context, family),
        Evidence::Evaluations(site) => again::eval_in_loop::finding(clues, site),
        Evidence::Literal(literal) => early::giant_literal::finding(clues, literal, &nodes),
        Evidence::Formulas(formulas) => large::broadcast_fusion::finding(clues, formulas)?,
        Evidence::Expansion(expansion) => early::macro_blowup::finding(clues, expansion),
        Evidence::Value(value) => large::large_value::finding(context, value)?,
        Evidence::Blocks(blocks) => large::toplevel_thunk::finding(clues, blocks)?,
        Evidence::Body(body) => large::of_body(context, body, clues.time_of(&nodes)),
        Evidence::Statement(node) => hotspot::in_statement(clues, *node),
        Evidence::DeadCalls(calls) => unused_code::finding(clues, calls)?,
        Evidence::Invalidations(found) => again::invalidation::finding(context, found)?,
        Evidence::Caches(caches) => bad_config::of_caches(clues.profile, caches),
        Evidence::Init(node) => loading::slow_init::finding(clues, *node)?,
        Evidence::IdleImports(idle) => loading::unused_package::finding(clues, idle)?,
        Evidence::Imports(imports) => loading::package_load::finding(context, imports)?,
    };
    Some(Finding { account: evidence.account(), nodes, ..finding })
}

impl Rule {
    /// Whether the rule only reports time that every run spends, so that a diff leaves its findings out.
    pub fn is_background(&self) -> bool {
        [ordinary::RULE.name, loading::package_load::RULE.name].contains(&self.name)
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().copied().find(|rule| rule.name == name);
        found.with_context(|| format!("there is no rule `{name}`; `jlat explain` lists them"))
    }
}
