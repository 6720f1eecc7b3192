//! Every figure by which the analysis tells a cause from ordinary work, each with its reason.
//!
//! Counts and sizes are preferred to times, and shares of the time to seconds, because a busy machine changes seconds.
//! What a *warning* has to cost is the user's to set, in `jlat.toml`.

use crate::model::{MILLISECOND, Nanos};

// What is worth a look.

/// `Clues::floor` is at most one part in this many of the time in the front end and the compiler.
pub const FLOOR_SHARE: Nanos = 20;
/// Causes of one kind can add up, so they are collected down to the floor divided by this.
pub const POOLED: Nanos = 5;
/// A cause that takes one part in this many of that time stands out, however few its variants are.
pub const DOMINANT_SHARE: Nanos = 3;
/// The least time that counts as long. Below it, one function can outweigh the rest just because there is little else.
pub const LONG_TIME: Nanos = 1000 * MILLISECOND;
/// Less latency than this is not worth any advice.
pub const NOTICEABLE: Nanos = 500 * MILLISECOND;

// Repeated work.

/// Ordinary code calls a method in a handful of ways.
pub const MANY_VARIANTS: usize = 6;
/// Fewer variants can still be a cause if each is costly. Two are no pattern.
pub const FEW_VARIANTS: usize = 3;
/// What each of `FEW_VARIANTS` has to cost, on average.
pub const COSTLY_VARIANT: Nanos = 150 * MILLISECOND;
/// A few variants must together take one part in this many of the time, without the costliest, which is needed anyway.
pub const COSTLY_VARIANTS_SHARE: Nanos = 4;
/// A warning about a few variants needs this many, since three differing calls are a normal use of a function.
pub const SEVERAL_VARIANTS: usize = 4;
/// Two small sets of values reach this many combinations only if they vary independently.
pub const MANY_COMBINATIONS: usize = 12;
/// Generic code is meant to be used with several types, and one call rarely meets this many.
pub const MANY_TYPES: usize = 10;
/// A package that dispatches on the columns or fields that it is given meets more types than the user's own call does.
pub const MANY_TYPES_IN_A_PACKAGE: usize = 24;
/// A function that is in wide use sees a fair number of hand-written keyword sets.
pub const MANY_KEY_SETS: usize = 10;
/// Libraries nest their wrappers in a few ways of their own.
pub const MANY_NESTINGS: usize = 10;
/// Any script passes some closures to `map` or `sum`, so a library's function must be given this many to be a cause.
pub const MANY_FUNCTIONS_FOR_A_LIBRARY: usize = 10;
/// Those functions must also come from one line, or else each must lead to compiling this many callees.
pub const CALLEES_FOR_A_LIBRARY: usize = 20;
/// Recursion over a short tuple is how Julia code is meant to be written.
pub const LONG_RECURSION: usize = 12;
/// A recursive call may pass through a few helpers.
pub const RECURSION_REACH: usize = 6;
/// Fewer links between two groups, or fewer repeats of a callee, are taken for chance.
pub const MIN_REPEATS: usize = 3;
/// A loop that defines a method for each of some operators or types is good practice.
pub const MANY_EVALS: usize = 20;
/// A method may be replaced once or twice on purpose.
pub const MANY_REDEFINITIONS: usize = 4;

// Oversized work.

/// The lowered statements of about 150 lines of code. Few hand-written functions have more.
pub const LARGE_BODY: u32 = 1000;
/// A library has some long functions for good reasons, and no edit of the user's would shorten them.
pub const LARGE_BODY_IN_A_PACKAGE: u32 = 5 * LARGE_BODY;
/// The lowered statements of about twenty `@test`s, or eighty plain lines.
pub const LARGE_BLOCK: u32 = 800;
/// Ordinary inlining makes a function up to about ten times larger. Beyond that, and `LARGE_BODY`, it is swollen.
pub const SWOLLEN_GROWTH: u32 = 10;
/// The factor of growth, and the number of statements after inlining, from which the user's `@inline` is to blame.
pub const FORCED_GROWTH: (u32, u32) = (15, 2500);
/// Like `FORCED_GROWTH`, without any `@inline`. A `main` that only calls broadcasts and `sort` reaches half of this.
pub const UNFORCED_GROWTH: (u32, u32) = (25, 10_000);
/// How many times slower than in the rest of the run LLVM has to be on each statement of the user's function.
pub const SLOWER_IN_LLVM: f64 = 4.0;
/// Like `SLOWER_IN_LLVM`, for a package's function.
pub const SLOWER_IN_LLVM_IN_A_PACKAGE: f64 = 10.0;
/// Two loops, one in the other, are everyday code.
pub const DEEP_NEST: usize = 3;
/// The width of a huge tuple or struct, in inline fields. It is twice the length at which Base stops unrolling a tuple.
pub const HUGE_VALUE: u64 = 64;
/// The length at which Base stops unrolling. A named tuple this wide is slow already, as each field has its own type.
pub const WIDE_VALUE: u64 = 32;
/// The width from which a package's unrolled code can grow out of hand. Such code is made for a 3 × 3 matrix.
pub const UNROLLED_VALUE: u64 = 10;
/// Like `UNROLLED_VALUE`, for a number in a type, such as a count of dimensions. Packages are written for up to three.
pub const UNROLLED_PARAMETER: i64 = 4;
/// A statement is about two LLVM instructions, and this many only where whole structs are copied field by field.
pub const COPYING_GROWTH: u32 = 8;
/// Everyday formulas fuse fewer operations.
pub const LONG_FORMULA: u32 = 10;
/// A table that is written by hand has fewer elements.
pub const MANY_ELEMENTS: usize = 100;
/// When a package's generator runs for more signatures than this, the types are to blame and not the generator.
pub const FEW_GENERATED: usize = 5;
/// One macro call is expanded this often only when macros around it copy it.
pub const MACRO_COPIES: usize = 8;
/// The expression nodes that one macro call returns, beyond what it was given, when it unrolls something.
pub const LARGE_EXPANSION: u64 = 2000;
/// The expression nodes from which a macro call is more than a convenience.
pub const NOTABLE_EXPANSION: u32 = 100;
/// Plain code lowers to about one statement for each node of its syntax, and macros make it this many.
pub const MACRO_GROWTH: u64 = 4;

// Unused work.

/// An inlined call that did run can leave a few functions unused, for its error messages.
pub const MANY_UNCALLED: usize = 8;

// Loading.

/// Few packages add this many methods to other packages' functions, and each method is checked against compiled code.
pub const MANY_ADDED_METHODS: u32 = 1000;
/// Nearly every package invalidates something, and few this much.
pub const MANY_VICTIMS: usize = 1000;

// Ordinary work.

/// LLVM's optimiser is taken to be wasted when LLVM takes this many times as long as the script's own running.
pub const LLVM_OVER_RUNNING: Nanos = 3;
/// About what Julia takes to load a script's cache.
pub const CACHE_LOAD: Nanos = 100 * MILLISECOND;

// Bounds on the search. They keep the analysis linear, and what lies beyond them adds nothing that shows.

/// How many of the costliest methods, statements or lines are examined closely.
pub const SHORTLIST: usize = 40;
/// How many of the methods with many instances are compared.
pub const MAX_GROUPS: usize = 200;
/// How many of a method's instances are compared to see how they differ.
pub const MAX_COMPARED: usize = 5000;
/// How many arguments, or parameters of a type, are compared. Later ones are nearly always the rest of a splat.
pub const MAX_POSITIONS: usize = 64;
/// How many levels of a type are taken apart.
pub const MAX_TYPE_DEPTH: usize = 8;
/// How many parts of a signature are searched for one type.
pub const MAX_PARTS: usize = 64;
/// A type that holds itself does so within this many levels, and among the first eight parameters of each.
pub const NESTING_REACH: usize = 4;
/// A caller further out than this has too little to do with a call.
pub const NEAR_FRAMES: usize = 64;
/// How many frames of a stack are searched. Recursion over arguments makes deep stacks, but only a frame for each one.
pub const MAX_FRAMES: usize = 4000;
/// A search of the source follows calls into this many definitions.
pub const MAX_FOLLOWED: usize = 200;
