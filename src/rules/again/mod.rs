//! Code that is compiled again.

pub mod eval_in_loop;
pub mod invalidation;

const KIND: &str = "Compiled again";
