//! A capture as typed tables and one tree of timed work. Every id in a `Profile` is valid.

mod borrowed_lines;
mod builder;
mod entities;
mod events;
mod formats;
mod literals;
mod names;
mod nodes;
mod phase;
mod printing;
mod processes;
#[cfg(test)]
pub mod sketch;
mod sources;
mod sweep;
mod timeline;
mod types;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Index;
use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

pub use crate::capture::record::terms::*;
pub use borrowed_lines::TOP_LEVEL_FRAME;
use builder::Builder;
pub use entities::*;
pub use events::Event;
pub use formats::Reading;
pub use literals::{LiteralKind, is_quotable};
pub use names::TOP_LEVEL;
pub use nodes::{Node, NodeId};
pub use phase::Phase;
pub use processes::Process;
pub use sources::{SEPARATORS, last_part};

pub const MILLISECOND: Nanos = 1_000_000;

pub fn seconds(time: Nanos) -> f64 {
    time as f64 / 1e9
}

/// `12,345`
pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

#[derive(Default)]
pub struct Profile {
    pub run: Run,
    /// Absent when Julia did not get as far as the script.
    pub runtime: Option<Runtime>,
    /// Absent when `jlat` was killed too.
    pub outcome: Option<Outcome>,
    /// Why the worker died, if that was jlat's fault.
    pub fault: Option<Fault>,
    /// What Julia printed for the error that ended the script, with its stack trace.
    pub error: Option<String>,
    /// Absent when the script's output went to the user's own terminal or files.
    pub printed: Option<Printed>,
    /// The time until the run ended or was cut short.
    pub wall: Nanos,
    /// The counters of the main process, with the compile time of the other processes added.
    pub counters: Counters,
    /// The main process, and each other one that was recorded.
    pub processes: Vec<Process>,
    /// The length of an unfinished chunk at the end of the file.
    pub cut_bytes: u64,

    /// In pre-order. The first is the root.
    pub nodes: Vec<Node>,
    /// What was under way when the run was cut short, outermost first.
    pub unfinished: Vec<NodeId>,
    /// The time that threads waited for another's compilation. It is in no phase.
    pub lock_wait: Nanos,

    pub names: Vec<String>,
    pub type_names: Vec<TypeName>,
    pub types: Vec<Type>,
    pub methods: Vec<Method>,
    pub instances: Vec<Instance>,
    pub frames: Vec<Frame>,
    pub stacks: Vec<Stack>,
    /// Whether the instances are complete for the functions that gained one (`false`) or for all functions (`true`).
    /// `None` if the recorder did not list them.
    pub instances_listed: Option<bool>,

    /// Whether the profile is of one `@jlat` expression rather than a whole script.
    pub is_expression: bool,

    /// Each method that the run defined, with the node that was open. If several processes define it, the first counts.
    pub definitions: Vec<(MethodId, NodeId)>,
    pub invalidations: Vec<Invalidation>,
    /// The process in which each of `invalidations` happened.
    pub invalidated_in: Vec<ProcessId>,
    pub children: Vec<Child>,
    pub passes: Vec<Passes>,
    /// The thread and its stack.
    pub samples: Vec<(u16, StackId)>,
    pub test_sets: Vec<TestSet>,
    /// The dependencies of each package that was precompiled.
    pub dependencies: FxHashMap<NameId, Vec<NameId>>,
    /// In the order of their loading.
    pub loaded: Vec<Loaded>,
    pub exports: FxHashMap<NameId, Vec<NameId>>,
    /// The files that the script opened for writing, where that was recorded.
    pub outputs: BTreeSet<String>,
    /// The files that the script tried to read, in order, each with its stamp at that time. Only packages' caches are
    /// here unless the run recorded its inputs.
    pub sought: Vec<(String, Option<FileStamp>)>,
    pub layouts: FxHashMap<TypeId, Layout>,

    aliases: FxHashMap<TypeNameId, Vec<(NameId, TypeId)>>,
    sources: sources::Sources,
}

/// A MethodInstance.
#[derive(Debug, Clone)]
pub struct Instance {
    /// `None` for top-level code.
    pub method: Option<MethodId>,
    pub signature: TypeId,
    pub in_image: bool,
    /// What inference found, if it ran in this session.
    pub returns: Option<TypeId>,
    /// Whether its own native code was ever called, or `None` if that was not watched. Code that is only inlined has no
    /// native code to watch.
    pub entered: Option<bool>,
    /// By `Measure`.
    sizes: [Option<u32>; 5],
}

impl Instance {
    /// `Measure::SourceStatements` is on one instance of each method: see `MethodCost::source_statements`.
    pub fn size(&self, measure: Measure) -> Option<u32> {
        self.sizes[measure as usize]
    }
}

/// A child Julia process, as its parent saw it. One that was recorded from within is a `Process` too.
#[derive(Debug, Clone, Copy)]
pub struct Child {
    pub kind: ChildKind,
    pub start: Nanos,
    /// The end of the run, if it outlived the run.
    pub end: Nanos,
}

/// Exclusive time by LLVM pass, for one module.
#[derive(Debug, Clone)]
pub struct Passes {
    pub instance: Option<InstanceId>,
    pub times: Vec<(NameId, Nanos)>,
}

impl Profile {
    pub fn open(path: &Path) -> Result<Self> {
        let read = || Self::read(BufReader::new(File::open(path)?));
        read().with_context(|| format!("cannot open the profile {}", path.display()))
    }

    pub fn read(source: impl Read) -> Result<Self> {
        Reading::new(source)?.finish()
    }

    pub fn status(&self) -> Status {
        self.outcome.map_or(Status::Crashed, |outcome| outcome.status)
    }

    /// Whether the script was stopped, rather than ending by itself.
    pub fn was_cut_short(&self) -> bool {
        !matches!(self.status(), Status::Ok | Status::Error)
    }

    pub fn ran(&self, probe: Probe) -> bool {
        let mut probes = self.runtime.iter().flat_map(|runtime| &runtime.probes);
        probes.any(|state| state.probe == probe && state.failure.is_none())
    }

    pub fn instance_ids(&self) -> impl Iterator<Item = InstanceId> + use<> {
        (0..self.instances.len() as u32).map(InstanceId)
    }

    /// `None` for top-level code.
    pub fn method_of(&self, instance: InstanceId) -> Option<&Method> {
        self[instance].method.map(|method| &self[method])
    }

    /// The frames of a stack, innermost first.
    pub fn frames_of(&self, stack: Option<StackId>) -> impl Iterator<Item = &Frame> {
        std::iter::successors(stack, |&stack| self[stack].caller).map(|stack| &self[self[stack].frame])
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $item:ty,)*) => {$(
        impl Index<$id> for Profile {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

index_by! {
    NameId => names: str,
    TypeNameId => type_names: TypeName,
    TypeId => types: Type,
    MethodId => methods: Method,
    InstanceId => instances: Instance,
    FrameId => frames: Frame,
    StackId => stacks: Stack,
    NodeId => nodes: Node,
    ProcessId => processes: Process,
}
