//! Safe wrappers around Julia's runtime and objects.

pub mod backtrace;
pub mod library;
pub mod methods;
pub mod object;
pub mod process;
pub mod roots;
pub mod runtime;

/// What differs between Julia versions. 1.11 follows 1.10.
#[cfg_attr(julia_minor = "12", path = "layout_1_12.rs")]
#[cfg_attr(not(julia_minor = "12"), path = "layout_1_10.rs")]
pub mod layout;

pub use object::Object;

/// A position in source, inlined or expanded into the one before it.
pub struct Scope {
    pub file: Object,
    pub line: i64,
}
