//! The records of a capture.
//!
//! A record that defines something gets the next id of its kind, and refers only to ids defined before it.
//! The encoding is positional: within a format version, add enum variants at the end and change nothing else.

pub mod terms;

use serde::{Deserialize, Serialize};
pub use terms::*;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);
    )*};
}

ids! {
    /// An interned string.
    NameId,
    /// A type constructor such as `Array`, or the type of a function.
    TypeNameId,
    /// A type, or a value used as a type parameter.
    TypeId,
    MethodId,
    /// A MethodInstance.
    InstanceId,
    FrameId,
    StackId,
    /// Counts `Begin` records.
    SpanId,
    /// Counts `ChildStarted` records.
    ChildId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Record {
    /// First in every capture, written by `jlat`.
    Run(Run),
    /// Julia has started and the probes are in place.
    Runtime(Runtime),
    /// Last in a capture, written by `jlat`. Missing when `jlat` was killed too.
    Outcome(Outcome),
    /// Written several times a second, so that a killed run still knows how long it lasted.
    Tick {
        at: Nanos,
        counters: Counters,
    },
    /// The text of a file as Julia parsed it.
    Source {
        path: String,
        text: String,
    },

    Name(String),
    TypeName(TypeName),
    Type(Type),
    /// An exported name under which Julia prints some types, such as `Vector`.
    Alias {
        name: NameId,
        of: TypeId,
    },
    Method(Method),
    /// `method` is `None` for top-level code.
    Instance {
        method: Option<MethodId>,
        signature: TypeId,
        in_image: bool,
    },
    Frame(Frame),
    Stack(Stack),

    /// Opens a span. `stack` is the call stack that led to it, taken only where it is worth its cost.
    Begin {
        at: Nanos,
        place: Place,
        activity: Activity,
        stack: Option<StackId>,
    },
    /// Ends a span, and any that the same task has begun since. `size` counts the expression nodes that a macro
    /// returned, or the statements that lowering or a generator produced.
    End {
        at: Nanos,
        span: SpanId,
        size: Option<u32>,
    },
    /// Work known by its duration only, in pre-order. It was done within the task's innermost open span,
    /// and its time is taken out of that span's.
    Work {
        place: Place,
        stack: Option<StackId>,
        steps: Vec<Step>,
    },

    /// Inference of an instance finished and was cached.
    Inferred {
        instance: InstanceId,
        returns: TypeId,
    },
    Size {
        instance: InstanceId,
        measure: Measure,
        value: u64,
    },
    /// The task defined a method.
    Defined {
        place: Place,
        method: MethodId,
    },
    Invalidation(Invalidation),
    /// The instances recorded so far are complete for each function that gained one, or with `all` for every function.
    InstancesListed {
        all: bool,
    },

    ChildStarted {
        at: Nanos,
        kind: ChildKind,
    },
    ChildEnded {
        at: Nanos,
        child: ChildId,
    },
    /// Exclusive time by LLVM pass, for one costly module.
    Passes {
        instance: Option<InstanceId>,
        passes: Vec<(NameId, Nanos)>,
    },
    Sample {
        thread: u16,
        stack: StackId,
    },
    /// A finished `@testset`, in pre-order.
    TestSet(TestSet),
    /// A project or manifest file that Julia had read when it began to precompile.
    Environment {
        path: String,
    },
    /// The dependencies of a precompiled package, which `jlat` reads from the `Environment` files.
    Requires {
        package: NameId,
        dependencies: Vec<NameId>,
    },
    /// LLVM was seen at work on the task's last entry into inference. It matters only if the run is cut short before
    /// the next `NativeDone`: otherwise a `Work` record has the time.
    NativeUnderWay {
        place: Place,
    },
    NativeDone {
        at: Nanos,
    },

    /// Time that belongs to none of the open spans. The record is written once the pause is over, and the model takes
    /// its time out of those spans.
    Pause {
        kind: PauseKind,
        start: Nanos,
        end: Nanos,
    },
    Layout(Layout),
    /// The native code of these instances is watched from now on, so that its first call will be seen.
    Watched(Vec<InstanceId>),
    /// Watched code that has been called.
    Entered(Vec<InstanceId>),
    Loaded(Loaded),
    /// The names that `using` a package brings into scope. A package that only others import has none.
    Exports {
        package: NameId,
        names: Vec<NameId>,
    },
    Fault(Fault),
    /// The script opened this file for writing. The path is absolute.
    Output {
        path: String,
    },
    /// Who owns a file that other records name, written by `jlat` once the run is over.
    Owned {
        path: String,
        owner: Owner,
    },
    /// A probe that `Runtime` listed as running has stopped.
    Dropped(ProbeState),
    /// The records from here to the next `Process` are those of another process, and their ids count from 0 again.
    /// Their times are on the same clock. `Source`, `Owned` and `Outcome` belong to the whole run wherever they stand.
    Process {
        start: Nanos,
        kind: ProcessKind,
    },
    /// What Julia printed for the uncaught error that ended the script, from `ERROR:` on. It may hold terminal escapes.
    Threw {
        text: String,
    },
    /// The script's stdout and stderr, written by `jlat` if it captured them.
    Printed(Printed),
    /// The script opened this file for reading, or looked for it. The path is absolute. Of several records for one
    /// path the last counts. `stamp` is absent if there was no such file.
    Sought {
        path: String,
        stamp: Option<FileStamp>,
    },
    /// The run is one expression in a session that was running already, and not the whole of its script.
    Expression,
}

/// How the values of a concrete type lie in memory. Only types of at least [`Layout::MIN_BYTES`] have one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub of: TypeId,
    pub bytes: u64,
    /// The numbers and references that are stored inline, however deeply their structs and tuples nest.
    pub leaves: u64,
    /// How many of the leaves are references.
    pub references: u64,
    /// A mutable value is passed by reference, and an immutable one is copied.
    pub mutable: bool,
    /// The types of the structs and tuples that it holds directly and inline, each with how many of its own
    /// fields have that type.
    pub parts: Vec<(TypeId, u32)>,
}

impl Layout {
    #[allow(dead_code, reason = "the worker applies it")]
    pub const MIN_BYTES: u64 = 64;
}

/// A package or extension whose cache was read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub package: NameId,
    /// The packages that had to be loaded before it, directly or not.
    pub needs: Vec<NameId>,
    /// The methods that it added to functions of other modules.
    pub added_methods: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TypeName {
    /// Julia's own name: `Array`, `#sin`, `#3#4`.
    pub name: NameId,
    /// A dotted path, such as `Base.Broadcast`.
    pub module: NameId,
    pub kind: TypeKind,
    /// Whether Julia prints the name without its module.
    pub exported: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Data {
        name: TypeNameId,
        parameters: Vec<TypeId>,
        concrete: bool,
    },
    /// Empty for `Union{}`.
    Union(Vec<TypeId>),
    UnionAll {
        var: TypeId,
        body: TypeId,
    },
    Var {
        name: NameId,
        lower: TypeId,
        upper: TypeId,
    },
    Vararg {
        element: Option<TypeId>,
        count: Option<TypeId>,
    },
    Int(i64),
    Symbol(NameId),
    /// Any other primitive value or a module, as Julia writes it.
    Literal(NameId),
    /// A tuple or struct used as a parameter.
    Composite {
        of: TypeId,
        fields: Vec<TypeId>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// Julia's own name: `sort`, `#sort#24`, `@time`.
    pub name: NameId,
    pub module: NameId,
    pub location: Location,
    pub signature: TypeId,
    /// The function that a user would say the method belongs to, or the type that it constructs.
    pub function: TypeNameId,
    pub role: Role,
    /// The names of the arguments after the function itself.
    pub arguments: Vec<NameId>,
    pub vararg: bool,
    /// Bit `i` is set when argument `i` of `arguments` is `@nospecialize`.
    pub nospecialize: u32,
    /// Declared `@inline`.
    pub forced_inline: bool,
    pub generated: bool,
    pub in_image: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: NameId,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: NameId,
    /// Absent for native code and for Julia code in the system image, whose line tables are too slow to read.
    pub location: Option<Location>,
    /// Absent for inlined frames, and whenever `location` is absent.
    pub instance: Option<InstanceId>,
    pub kind: FrameKind,
}

/// A call stack: its innermost frame and the stack of that frame's caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stack {
    pub frame: FrameId,
    pub caller: Option<StackId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
    /// The whole run. Never recorded: it is the root that the model adds.
    Session,
    /// Julia starting. Never recorded either.
    Startup,
    /// A top-level statement of a file or of a `module` body.
    Statement(Location),
    /// An expression given to `eval`.
    Eval,
    Parse {
        file: NameId,
    },
    /// `location` is absent within `eval`.
    Lower {
        location: Option<Location>,
    },
    Macro {
        method: MethodId,
        call: Option<Location>,
    },
    /// `using` or `import`.
    Import {
        package: NameId,
    },
    /// Reading one package's cache.
    LoadImage {
        package: NameId,
    },
    /// Waiting for a child to precompile a package. The model derives it from `ChildStarted`.
    Precompile {
        package: NameId,
    },
    Init {
        module: NameId,
    },
    /// The runtime asks inference for an instance.
    InferenceEntry(InstanceId),
    Infer(InstanceId),
    /// Julia's own optimiser.
    Optimize(InstanceId),
    /// A `@generated` function's generator, and the lowering of what it returns.
    Generate(InstanceId),
    /// The runtime asks for native code for an instance and its callees.
    Jit(InstanceId),
    /// LLVM IR emission.
    Emit(InstanceId),
    LlvmOptimize(Option<InstanceId>),
    Native(Option<InstanceId>),
    /// A garbage collection. The model derives it from `Pause`.
    Collect,
    /// jlat's own work. The model derives it from `Pause`.
    Probe,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub activity: Activity,
    /// 0 for a direct child of the open span.
    pub depth: u32,
    pub exclusive: Nanos,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Invalidation {
    /// When the log was read: after the cause, and before anything was compiled again.
    pub at: Nanos,
    pub cause: Cause,
    /// The victims are cached package code that was rejected as it loaded.
    pub on_load: bool,
    /// Trees in pre-order, each victim with its depth. A victim calls the nearest one before it that is less deep.
    pub victims: Vec<(InstanceId, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cause {
    Inserted(MethodId),
    /// The method was deleted or overwritten.
    Removed(MethodId),
    /// A constant or global was redefined.
    Binding(Option<NameId>),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChildKind {
    Precompile { package: NameId },
    Julia,
}
