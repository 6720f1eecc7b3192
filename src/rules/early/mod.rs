//! Time that goes before the compiler, or that is decided there.

pub mod expensive_generated;
pub mod giant_literal;
pub mod macro_blowup;

const KIND: &str = "Before the compiler";
