//! Keeps what a script compiles in package images, and runs the script with them.
//!
//! The images are made and used by the Julia code in `julia/cache`. This side runs that code, proves what it built,
//! and keeps the folders.

mod export;
mod make;
mod package;
mod store;
mod subject;

pub use export::check_destination;
pub use make::{Made, Plan, Step, make};
pub use store::{Entry, Store};
pub use subject::{Subject, hand_over};
