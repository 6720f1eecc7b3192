//! Safe wrappers around Julia's runtime and objects.

mod arrays;
pub mod backtrace;
pub mod checks;
pub mod heap;
pub mod library;
mod memo;
pub mod methods;
pub mod object;
pub mod process;
pub mod runtime;
pub mod types;

/// What differs between Julia versions. 1.11 follows 1.10.
#[cfg_attr(julia_minor = "12", path = "layout_1_12.rs")]
#[cfg_attr(not(julia_minor = "12"), path = "layout_1_10.rs")]
pub mod layout;

pub use heap::{Heap, Held, Kept, Returned, Rooted};
pub use object::Object;
