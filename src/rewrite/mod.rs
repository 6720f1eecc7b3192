//! Makes every edit to the user's source: the cures that `fix` tries, and the cut functions that `bisect` compiles.
//!
//! A finding says what to change and where, and the syntax there says how. Each rewrite is one file, and gives up on
//! code that it does not understand. What it offers is still only a guess, which `experiments::fix` has to prove.

mod barrier;
mod broadcast;
mod candidate;
mod common_type;
mod cures;
mod despecialize;
mod dictionary;
mod dual_numbers;
mod edit;
mod evaluation;
mod inlining;
mod layout;
mod mutable_struct;
mod optimization_level;
pub mod outline;
mod piracy;
mod recursion;
mod replacement;
mod signature;
mod table;
#[cfg(test)]
mod testing;
mod top_level_loop;
mod type_parameter;
mod val_argument;
mod vector;

pub use candidate::Candidate;
pub use cures::{candidates, last_resorts};
