//! The rules for costs that arise before the compiler: in macros, generators and large literals.

pub mod expensive_generated;
pub mod giant_literal;
pub mod macro_blowup;

const KIND: &str = "Before the compiler";
