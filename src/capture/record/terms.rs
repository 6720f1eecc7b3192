//! The types that the records and the model share. They hold no ids, so they mean the same in every format.
//!
//! Their encoding is positional too: add enum variants at the end and change nothing else.

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A duration, or a time since the run was started.
pub type Nanos = u64;

/// The worker is dying in jlat's own code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// The probe that was at work, where one was.
    pub probe: Option<Probe>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PauseKind {
    /// A garbage collection, which stops every thread.
    Collection,
    /// jlat's own work on one thread.
    Probe { thread: u16 },
}

/// What the user asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub jlat_version: String,
    /// The absolute path of the script, or [`INLINE_FILE`] for `-e`.
    pub script: String,
    pub script_args: Vec<String>,
    pub julia_args: Vec<String>,
    pub working_dir: String,
    pub started_unix_ms: u64,
    pub julia_version: String,
    pub julia_bindir: String,
}

/// The file name that Julia gives to code from `-e` and from `eval`.
pub const INLINE_FILE: &str = "none";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub at: Nanos,
    pub tier: Tier,
    pub probes: Vec<ProbeState>,
    pub threads: u16,
    pub options: JuliaOptions,
    /// The requested time between samples, when sampling.
    pub sample_interval: Option<Nanos>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Portable,
    Exact,
    Guest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProbeState {
    pub probe: Probe,
    /// Why the probe dropped out. `None` when it ran.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Probe {
    /// Each entry into inference, with its time and call stack.
    InferenceEntries,
    /// The inference tree, as durations from the compiler's own records.
    InferenceTree,
    /// LLVM's time as one figure, from the compiler's own records. Runs only without `Llvm`.
    LlvmTotals,
    Parsing,
    /// `using` and `import`.
    Imports,
    Definitions,
    Invalidations,
    TestSets,
    /// The inference tree and Julia's optimiser as timed spans. Replaces `InferenceTree`.
    InferenceFrames,
    Generators,
    /// IR emission, LLVM optimisation and native emission as timed spans, with sizes.
    Llvm,
    /// Top-level statements, `eval` and lowering.
    Statements,
    Macros,
    /// Package images and `__init__`.
    Packages,
    /// Precompilation and other child Julia processes.
    Children,
    LlvmPasses,
    Sampling,
    /// The first call of each piece of new native code.
    FirstCalls,
    /// The start and end of each garbage collection.
    Collections,
    /// The files that are opened for writing. It runs only in trials.
    Outputs,
    /// The call stack of each entry into inference. In the worker this is part of `InferenceEntries`.
    CallStacks,
    /// Julia's own count of its time in the compiler and in garbage collection.
    Counters,
    /// The size of each method's source and optimised code. The worker records these within other probes.
    Sizes,
    /// The types of the values that compiled code passes. In the worker this is part of other probes.
    Layouts,
    /// The instances that were there before the run. In the worker this cannot drop out.
    Listing,
}

impl Probe {
    /// The name that flags and JSON use.
    #[allow(dead_code, reason = "the worker names no probe")]
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}

/// The settings of the session that bear on compile time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JuliaOptions {
    pub debug_build: bool,
    /// `-O`
    pub opt_level: u8,
    /// `-g`
    pub debug_level: u8,
    /// `--check-bounds=yes`
    pub forced_bounds_checks: bool,
    /// `--code-coverage`
    pub coverage: bool,
    /// `--track-allocation`
    pub allocation_tracking: bool,
    /// `--compiled-modules=no`
    pub no_compiled_modules: bool,
    /// `--pkgimages=no`
    pub no_pkgimages: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// When the worker was gone.
    pub at: Nanos,
    pub status: Status,
    /// What `jlat profile` exits with.
    pub exit_code: i32,
    /// When a timeout or an interrupt came. Spans after it are Julia shutting down, and are left out.
    pub cut_at: Option<Nanos>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Error,
    Timeout,
    Interrupted,
    Crashed,
}

/// Running totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    /// Julia's own cumulative compile counter. It moves only when an entry into the compiler returns.
    pub compile: Nanos,
    pub gc: Nanos,
    /// The sum of the pauses for jlat's own work.
    pub probes: Nanos,
    pub peak_memory_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    Struct,
    Abstract,
    /// The type of a named function.
    Function,
    /// The type of an anonymous or local function.
    Closure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Plain,
    Constructor,
    /// Its signature is `Core.kwcall`, the keywords, the function, then the arguments.
    KeywordSorter,
    /// Its signature is the body, each keyword's value, the function, then the arguments.
    KeywordBody,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FrameKind {
    Julia,
    /// Inlined, or expanded by a macro, into its caller.
    Inlined,
    /// The runtime spreading a collection into arguments: its caller ran `f(xs...)`.
    Splat,
    /// Any other C or C++ code. Only samples keep these frames.
    Native,
}

/// Where work ran. Thread 0 is Julia's main thread.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub thread: u16,
    pub task: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    /// Lowered statements of the method, after macros and before inlining.
    SourceStatements,
    /// Statements of Julia's optimised IR, after inlining.
    IrStatements,
    LlvmInstructions,
    OptimizedLlvmInstructions,
    NativeBytes,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestSet {
    pub name: String,
    pub depth: u32,
    pub start: Nanos,
    pub end: Nanos,
}

/// Who can edit a file, or the code in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    /// The script, the files that it includes, and packages under development.
    User,
    /// An installed package or a standard library.
    Package,
    Base,
}

/// Why a Julia process was started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProcessKind {
    /// The process that runs the script or the expression.
    Main,
    /// A worker of Distributed.
    Worker,
    Precompile {
        package: String,
    },
    /// Any other Julia, with the name of the script that it runs, if it has one.
    Command {
        script: Option<String>,
    },
}

/// The start and the end of a script's stdout and stderr, in order and without terminal escapes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printed {
    pub head: String,
    pub omitted_bytes: u64,
    /// Empty unless some bytes were omitted.
    pub tail: String,
}

/// Tells one version of a file from the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    /// Its `ctime`, which also moves when an older file is renamed into its place. On Windows, its `mtime`.
    pub changed_unix_ms: u64,
    pub bytes: u64,
}

impl FileStamp {
    /// `None` unless it is a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        #[cfg(unix)]
        let changed_unix_ms = (file.ctime() * 1000 + file.ctime_nsec() / 1_000_000) as u64;
        #[cfg(not(unix))]
        let changed_unix_ms = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis() as u64;
        Some(Self { changed_unix_ms, bytes: file.len() })
    }
}
