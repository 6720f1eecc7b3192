//! The rules for code that is compiled again, after an `eval` or an invalidation.

pub mod eval_in_loop;
pub mod invalidation;

const KIND: &str = "Compiled again";
