//! What a decoder tells the builder, in the model's own ids.
//!
//! The events follow the records of the newest format one for one, and `capture::record` explains each. So tests can
//! write their events as a capture, and read them back the way a user's file is read.

use super::*;

#[derive(Debug, Clone, PartialEq)]
#[allow(dead_code, reason = "the builder has no use for some of what is recorded")]
#[cfg_attr(test, derive(serde::Serialize, serde::Deserialize))]
pub enum Event {
    Run(Run),
    Runtime(Runtime),
    Outcome(Outcome),
    Tick { at: Nanos, counters: Counters },
    Source { path: String, text: String },
    Name(String),
    TypeName(TypeName),
    Type(Type),
    Alias { name: NameId, of: TypeId },
    Method(Method),
    Instance { method: Option<MethodId>, signature: TypeId, in_image: bool },
    Frame(Frame),
    Stack(Stack),
    Begin { at: Nanos, place: Place, activity: Activity, stack: Option<StackId> },
    End { at: Nanos, span: SpanId, size: Option<u32> },
    Work { place: Place, stack: Option<StackId>, steps: Vec<Step> },
    Inferred { instance: InstanceId, returns: TypeId },
    Size { instance: InstanceId, measure: Measure, value: u64 },
    Defined { place: Place, method: MethodId },
    Invalidation(Invalidation),
    InstancesListed { all: bool },
    ChildStarted { at: Nanos, kind: ChildKind },
    ChildEnded { at: Nanos, child: ChildId },
    Passes { instance: Option<InstanceId>, passes: Vec<(NameId, Nanos)> },
    Sample { thread: u16, stack: StackId },
    TestSet(TestSet),
    Environment { path: String },
    Requires { package: NameId, dependencies: Vec<NameId> },
    NativeUnderWay { place: Place },
    NativeDone { at: Nanos },
    Pause { kind: PauseKind, start: Nanos, end: Nanos },
    Layout(Layout),
    Watched(Vec<InstanceId>),
    Entered(Vec<InstanceId>),
    Loaded(Loaded),
    Exports { package: NameId, names: Vec<NameId> },
    Fault(Fault),
    Output { path: String },
    Owned { path: String, owner: Owner },
    Dropped(ProbeState),
    Process { start: Nanos, kind: ProcessKind },
    Threw { text: String },
    Printed(Printed),
    Sought { path: String, stamp: Option<FileStamp> },
    Expression,
}
