//! Turns a record into an event. Each id becomes the model's, and one that was not defined before is refused.

use anyhow::{Context, Result, bail};

use crate::capture::record::{self, Record};
use crate::model::*;

/// The model's id for each id of the process that is being read.
#[derive(Default)]
pub struct Ids {
    pub names: IdTable,
    pub type_names: IdTable,
    pub types: IdTable,
    pub methods: IdTable,
    pub instances: IdTable,
    pub frames: IdTable,
    pub stacks: IdTable,
    pub children: IdTable,
}

/// The first process keeps its own ids, so for most captures this stores nothing.
#[derive(Default)]
pub struct IdTable {
    /// How many of the first ids stand for themselves.
    unchanged: u32,
    later: Vec<u32>,
}

impl IdTable {
    pub fn push(&mut self, id: u32) {
        if self.later.is_empty() && id == self.unchanged { self.unchanged += 1 } else { self.later.push(id) }
    }

    fn get(&self, id: u32) -> Option<u32> {
        id.checked_sub(self.unchanged).map_or(Some(id), |index| self.later.get(index as usize).copied())
    }
}

pub trait Renumber {
    type Own;

    fn renumber(self, ids: &Ids) -> Result<Self::Own>;
}

macro_rules! renumber_ids {
    ($($id:ident in $table:ident),*) => {$(
        impl Renumber for record::$id {
            type Own = $id;

            fn renumber(self, ids: &Ids) -> Result<$id> {
                ids.$table.get(self.0).map($id).context("a record refers to something undefined")
            }
        }
    )*};
}

renumber_ids!(NameId in names, TypeNameId in type_names, TypeId in types, MethodId in methods);
renumber_ids!(InstanceId in instances, FrameId in frames, StackId in stacks, ChildId in children);

/// The fields before the semicolon hold ids, and those after it are kept as they are.
macro_rules! renumber_structs {
    ($($name:ident { $($holds_ids:ident),*; $($kept:ident),* })*) => {$(
        impl Renumber for record::$name {
            type Own = $name;

            fn renumber(self, ids: &Ids) -> Result<$name> {
                Ok($name { $($holds_ids: self.$holds_ids.renumber(ids)?,)* $($kept: self.$kept,)* })
            }
        }
    )*};
}

renumber_structs! {
    Location { file; line }
    TypeName { name, module; kind, exported }
    Method {
        name, module, location, signature, function, arguments;
        role, vararg, nospecialize, forced_inline, generated, in_image
    }
    Frame { function, location, instance; kind }
    Stack { frame, caller; }
    Step { activity; depth, exclusive }
    Invalidation { cause, victims; at, on_load }
    Layout { of, parts; bytes, leaves, references, mutable }
    Loaded { package, needs; added_methods }
}

impl<T: Renumber> Renumber for Option<T> {
    type Own = Option<T::Own>;

    fn renumber(self, ids: &Ids) -> Result<Self::Own> {
        self.map(|item| item.renumber(ids)).transpose()
    }
}

impl<T: Renumber> Renumber for Vec<T> {
    type Own = Vec<T::Own>;

    fn renumber(self, ids: &Ids) -> Result<Self::Own> {
        self.into_iter().map(|item| item.renumber(ids)).collect()
    }
}

/// An id with a number.
impl<T: Renumber, N> Renumber for (T, N) {
    type Own = (T::Own, N);

    fn renumber(self, ids: &Ids) -> Result<Self::Own> {
        Ok((self.0.renumber(ids)?, self.1))
    }
}

impl Renumber for record::Type {
    type Own = Type;

    fn renumber(self, ids: &Ids) -> Result<Type> {
        Ok(match self {
            Self::Data { name, parameters, concrete } => {
                Type::Data { name: name.renumber(ids)?, parameters: parameters.renumber(ids)?, concrete }
            }
            Self::Union(members) => Type::Union(members.renumber(ids)?),
            Self::UnionAll { var, body } => Type::UnionAll { var: var.renumber(ids)?, body: body.renumber(ids)? },
            Self::Var { name, lower, upper } => {
                Type::Var { name: name.renumber(ids)?, lower: lower.renumber(ids)?, upper: upper.renumber(ids)? }
            }
            Self::Vararg { element, count } => {
                Type::Vararg { element: element.renumber(ids)?, count: count.renumber(ids)? }
            }
            Self::Int(value) => Type::Int(value),
            Self::Symbol(name) => Type::Symbol(name.renumber(ids)?),
            Self::Literal(name) => Type::Literal(name.renumber(ids)?),
            Self::Composite { of, fields } => Type::Composite { of: of.renumber(ids)?, fields: fields.renumber(ids)? },
        })
    }
}

impl Renumber for record::Activity {
    type Own = Activity;

    fn renumber(self, ids: &Ids) -> Result<Activity> {
        Ok(match self {
            Self::Session | Self::Startup | Self::Collect | Self::Probe => bail!("a span is of a kind that none has"),
            Self::Statement(location) => Activity::Statement(location.renumber(ids)?),
            Self::Eval => Activity::Eval,
            Self::Parse { file } => Activity::Parse { file: file.renumber(ids)? },
            Self::Lower { location } => Activity::Lower { location: location.renumber(ids)? },
            Self::Macro { method, call } => {
                Activity::Macro { method: method.renumber(ids)?, call: call.renumber(ids)? }
            }
            Self::Import { package } => Activity::Import { package: package.renumber(ids)? },
            Self::LoadImage { package } => Activity::LoadImage { package: package.renumber(ids)? },
            Self::Precompile { package } => Activity::Precompile { package: package.renumber(ids)? },
            Self::Init { module } => Activity::Init { module: module.renumber(ids)? },
            Self::InferenceEntry(instance) => Activity::InferenceEntry(instance.renumber(ids)?),
            Self::Infer(instance) => Activity::Infer(instance.renumber(ids)?),
            Self::Optimize(instance) => Activity::Optimize(instance.renumber(ids)?),
            Self::Generate(instance) => Activity::Generate(instance.renumber(ids)?),
            Self::Jit(instance) => Activity::Jit(instance.renumber(ids)?),
            Self::Emit(instance) => Activity::Emit(instance.renumber(ids)?),
            Self::LlvmOptimize(instance) => Activity::LlvmOptimize(instance.renumber(ids)?),
            Self::Native(instance) => Activity::Native(instance.renumber(ids)?),
        })
    }
}

impl Renumber for record::Cause {
    type Own = Cause;

    fn renumber(self, ids: &Ids) -> Result<Cause> {
        Ok(match self {
            Self::Inserted(method) => Cause::Inserted(method.renumber(ids)?),
            Self::Removed(method) => Cause::Removed(method.renumber(ids)?),
            Self::Binding(name) => Cause::Binding(name.renumber(ids)?),
            Self::Unknown => Cause::Unknown,
        })
    }
}

impl Renumber for record::ChildKind {
    type Own = ChildKind;

    fn renumber(self, ids: &Ids) -> Result<ChildKind> {
        Ok(match self {
            Self::Precompile { package } => ChildKind::Precompile { package: package.renumber(ids)? },
            Self::Julia => ChildKind::Julia,
        })
    }
}

impl Renumber for Record {
    type Own = Event;

    fn renumber(self, ids: &Ids) -> Result<Event> {
        Ok(match self {
            Self::Run(run) => Event::Run(run),
            Self::Runtime(runtime) => Event::Runtime(runtime),
            Self::Outcome(outcome) => Event::Outcome(outcome),
            Self::Tick { at, counters } => Event::Tick { at, counters },
            Self::Source { path, text } => Event::Source { path, text },
            Self::Name(name) => Event::Name(name),
            Self::TypeName(name) => Event::TypeName(name.renumber(ids)?),
            Self::Type(node) => Event::Type(node.renumber(ids)?),
            Self::Alias { name, of } => Event::Alias { name: name.renumber(ids)?, of: of.renumber(ids)? },
            Self::Method(method) => Event::Method(method.renumber(ids)?),
            Self::Instance { method, signature, in_image } => {
                Event::Instance { method: method.renumber(ids)?, signature: signature.renumber(ids)?, in_image }
            }
            Self::Frame(frame) => Event::Frame(frame.renumber(ids)?),
            Self::Stack(stack) => Event::Stack(stack.renumber(ids)?),
            Self::Begin { at, place, activity, stack } => {
                Event::Begin { at, place, activity: activity.renumber(ids)?, stack: stack.renumber(ids)? }
            }
            Self::End { at, span, size } => Event::End { at, span: SpanId(span.0), size },
            Self::Work { place, stack, steps } => {
                Event::Work { place, stack: stack.renumber(ids)?, steps: steps.renumber(ids)? }
            }
            Self::Inferred { instance, returns } => {
                Event::Inferred { instance: instance.renumber(ids)?, returns: returns.renumber(ids)? }
            }
            Self::Size { instance, measure, value } => {
                Event::Size { instance: instance.renumber(ids)?, measure, value }
            }
            Self::Defined { place, method } => Event::Defined { place, method: method.renumber(ids)? },
            Self::Invalidation(invalidation) => Event::Invalidation(invalidation.renumber(ids)?),
            Self::InstancesListed { all } => Event::InstancesListed { all },
            Self::ChildStarted { at, kind } => Event::ChildStarted { at, kind: kind.renumber(ids)? },
            Self::ChildEnded { at, child } => Event::ChildEnded { at, child: child.renumber(ids)? },
            Self::Passes { instance, passes } => {
                Event::Passes { instance: instance.renumber(ids)?, passes: passes.renumber(ids)? }
            }
            Self::Sample { thread, stack } => Event::Sample { thread, stack: stack.renumber(ids)? },
            Self::TestSet(set) => Event::TestSet(set),
            Self::Environment { path } => Event::Environment { path },
            Self::Requires { package, dependencies } => {
                Event::Requires { package: package.renumber(ids)?, dependencies: dependencies.renumber(ids)? }
            }
            Self::NativeUnderWay { place } => Event::NativeUnderWay { place },
            Self::NativeDone { at } => Event::NativeDone { at },
            Self::Pause { kind, start, end } => Event::Pause { kind, start, end },
            Self::Layout(layout) => Event::Layout(layout.renumber(ids)?),
            Self::Watched(instances) => Event::Watched(instances.renumber(ids)?),
            Self::Entered(instances) => Event::Entered(instances.renumber(ids)?),
            Self::Loaded(loaded) => Event::Loaded(loaded.renumber(ids)?),
            Self::Exports { package, names } => {
                Event::Exports { package: package.renumber(ids)?, names: names.renumber(ids)? }
            }
            Self::Fault(fault) => Event::Fault(fault),
            Self::Output { path } => Event::Output { path },
            Self::Owned { path, owner } => Event::Owned { path, owner },
            Self::Dropped(state) => Event::Dropped(state),
            Self::Process { start, kind } => Event::Process { start, kind },
            Self::Threw { text } => Event::Threw { text },
            Self::Printed(printed) => Event::Printed(printed),
            Self::Sought { path, stamp } => Event::Sought { path, stamp },
            Self::Expression => Event::Expression,
        })
    }
}
