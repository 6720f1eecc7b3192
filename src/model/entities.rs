//! The things that a profile is made of. Each id is an index into one of its tables, whichever process recorded it.

use super::{FrameKind, Nanos, Role, TypeKind};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(test, derive(serde::Deserialize))]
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
    /// Counts the `Begin` events of one process.
    SpanId,
    ChildId,
    ProcessId,
}

/// How the values of a concrete type lie in memory. Only types of 64 bytes or more have one.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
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

/// A package or extension whose cache was read.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Loaded {
    pub package: NameId,
    /// The packages that had to be loaded before it, directly or not.
    pub needs: Vec<NameId>,
    /// The methods that it added to functions of other modules.
    pub added_methods: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct TypeName {
    /// Julia's own name: `Array`, `#sin`, `#3#4`.
    pub name: NameId,
    /// A dotted path, such as `Base.Broadcast`.
    pub module: NameId,
    pub kind: TypeKind,
    /// Whether Julia prints the name without its module.
    pub exported: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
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

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Location {
    pub file: NameId,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Frame {
    pub function: NameId,
    /// Absent for native code and for Julia code in the system image, whose line tables are too slow to read.
    pub location: Option<Location>,
    /// Absent for inlined frames, and whenever `location` is absent.
    pub instance: Option<InstanceId>,
    pub kind: FrameKind,
}

/// A call stack: its innermost frame and the stack of that frame's caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Stack {
    pub frame: FrameId,
    pub caller: Option<StackId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub enum Activity {
    /// The whole run, which is the root.
    Session,
    /// Julia starting.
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
    /// Waiting for a child to precompile a package.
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
    /// A garbage collection.
    Collect,
    /// jlat's own work.
    Probe,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Step {
    pub activity: Activity,
    /// 0 for a direct child of the open span.
    pub depth: u32,
    pub exclusive: Nanos,
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub struct Invalidation {
    /// When the log was read: after the cause, and before anything was compiled again.
    pub at: Nanos,
    pub cause: Cause,
    /// The victims are cached package code that was rejected as it loaded.
    pub on_load: bool,
    /// Trees in pre-order, each victim with its depth. A victim calls the nearest one before it that is less deep.
    pub victims: Vec<(InstanceId, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub enum Cause {
    Inserted(MethodId),
    /// The method was deleted or overwritten.
    Removed(MethodId),
    /// A constant or global was redefined.
    Binding(Option<NameId>),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub enum ChildKind {
    Precompile { package: NameId },
    Julia,
}
