//! Begins and ends spans, keeps those that each task has open, and decides when they are flushed to the capture.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Recorder;
use super::deep_stacks::OuterEnd;
use super::shallow_stacks::Interpreted;
use crate::capture::launch::Sabotage;
use crate::capture::record::{Activity, InstanceId, NameId, Nanos, Place, Record, SpanId, StackId, Step};
use crate::fault;
use crate::julia::{Heap, Object, Returned, runtime};

/// More writes than this between two heartbeats count as a burst, in which flushing costs a good part of what the
/// compiler does.
const BURST_CHUNKS: u64 = 200;

#[derive(Default)]
pub struct Spans {
    count: u32,
    /// By the task's address. A new task at a dead one's address inherits its number, which is harmless, since the dead
    /// one left no span open.
    tasks: FxHashMap<usize, Task>,
}

#[derive(Default)]
pub struct Task {
    number: u32,
    pub open: Vec<Open>,
    /// The entry into inference that ended last, since native code for it usually follows from the same call.
    pub last_entry: Option<(InstanceId, Option<StackId>)>,
    /// The spans and pauses that have ended directly inside the outermost entry into inference.
    pub within_entry: Vec<Range<Nanos>>,
    pub outer_end: Option<OuterEnd>,
    pub interpreted: Option<Interpreted>,
}

#[derive(Clone, Copy)]
pub struct Open {
    pub id: SpanId,
    pub activity: Activity,
    pub start: Nanos,
    pub stack: Option<StackId>,
    /// How many chunks had been written before it began.
    chunks_before: u64,
    /// The address of the object by which a later hook knows the span, or zero.
    #[cfg_attr(not(julia_minor = "12"), allow(dead_code, reason = "only Julia 1.12 has such hooks"))]
    pub key: usize,
}

impl Task {
    /// Whether the task is compiling an instance, or has just inferred it.
    pub fn works_on(&self, instance: InstanceId) -> bool {
        let is_it =
            |open: &Open| matches!(open.activity, Activity::InferenceEntry(id) | Activity::Jit(id) if id == instance);
        self.last_entry.is_some_and(|(last, _)| last == instance) || self.open.iter().any(is_it)
    }

    pub fn is_compiling(&self) -> bool {
        self.open
            .iter()
            .any(|open| matches!(open.activity, Activity::InferenceEntry(_) | Activity::Infer(_) | Activity::Jit(_)))
    }
}

impl Recorder {
    /// `None` on a thread that is not Julia's.
    pub fn task(&mut self) -> Option<&mut Task> {
        let number = self.spans.tasks.len() as u32;
        let (task, _) = runtime::current_place()?;
        Some(self.spans.tasks.entry(task).or_insert_with(|| Task { number, ..Task::default() }))
    }

    pub fn place(&mut self) -> Option<Place> {
        Some(Place { thread: runtime::current_place()?.1, task: self.task()?.number })
    }

    pub fn innermost(&mut self) -> Option<Open> {
        self.task()?.open.last().copied()
    }

    /// The package of the newest `using` that is under way on any task.
    pub fn latest_import(&self) -> Option<NameId> {
        let open = self.spans.tasks.values().flat_map(|task| &task.open);
        let imports = open.filter_map(|open| match open.activity {
            Activity::Import { package } => Some((open.id, package)),
            _ => None,
        });
        imports.max().map(|(_, package)| package)
    }

    pub fn begin(&mut self, activity: Activity, stack: Option<StackId>) -> Option<SpanId> {
        self.begin_keyed(activity, stack, 0)
    }

    pub fn begin_keyed(&mut self, activity: Activity, stack: Option<StackId>, key: usize) -> Option<SpanId> {
        if fault::is_sabotaged(Sabotage::WrongTimes) {
            return None;
        }
        let (id, place, start) = (SpanId(self.spans.count), self.place()?, self.now());
        let open = Open { id, activity, start, stack, chunks_before: self.writer.chunk_count(), key };
        self.task()?.open.push(open);
        self.spans.count += 1;
        self.write(&Record::Begin { at: start, place, activity, stack });
        self.flush_around(open);
        Some(id)
    }

    /// Ends a span, and any that were begun inside it and left open.
    pub fn end(&mut self, span: Option<SpanId>, size: Option<usize>) -> Option<Open> {
        let at = self.now();
        let task = self.task()?;
        let depth = task.open.iter().rposition(|open| Some(open.id) == span)?;
        let open = task.open[depth];
        task.open.truncate(depth);
        let outermost_entry = task.open.iter().position(|open| matches!(open.activity, Activity::InferenceEntry(_)));
        match outermost_entry {
            Some(entry) if entry + 1 == depth => task.within_entry.push(open.start..at),
            Some(_) => {}
            None => task.within_entry.clear(),
        }
        if let Activity::InferenceEntry(instance) = open.activity {
            task.last_entry = Some((instance, open.stack));
        }
        let size = size.map(|size| size.try_into().unwrap_or(u32::MAX));
        self.write(&Record::End { at, span: open.id, size });
        self.flush_around(open);
        Some(open)
    }

    /// Notes a pause that the compiler's own timers have counted, if it fell directly in the outermost entry.
    pub fn interrupt_inference(&mut self, time: Range<Nanos>) {
        let is_entry = |open: &Open| matches!(open.activity, Activity::InferenceEntry(_));
        if let Some(task) =
            self.task().filter(|task| task.open.iter().position(is_entry).map(|at| at + 1) == Some(task.open.len()))
        {
            // A longer pause covers what was noted while it lasted.
            task.within_entry.retain(|earlier| earlier.end <= time.start || earlier.start >= time.end);
            let position = task.within_entry.partition_point(|earlier| earlier.start < time.start);
            task.within_entry.insert(position, time);
        }
    }

    /// Flushes at a span's begin or end, so that a crash does not leave the capture saying that Julia was compiling
    /// when it ran the script, or the reverse. The many small spans within the compiler wait for the heartbeat. In a
    /// burst, so does a whole compilation whose beginning has not been flushed yet.
    fn flush_around(&mut self, span: Open) {
        use Activity::{Emit, Infer, InferenceEntry, Jit, LlvmOptimize, Native, Optimize};
        let chunks = self.writer.chunk_count();
        match span.activity {
            Infer(_) | Optimize(_) | Emit(_) | LlvmOptimize(_) | Native(_) => {}
            InferenceEntry(_) | Jit(_)
                if chunks > self.chunks_at_tick + BURST_CHUNKS && chunks == span.chunks_before => {}
            _ => self.flush(),
        }
    }

    pub fn work(&mut self, place: Place, stack: Option<StackId>, steps: Vec<Step>) {
        if !steps.is_empty() {
            self.write(&Record::Work { place, stack, steps });
        }
    }
}

/// Runs a forwarded call and ends its span, also when the call throws.
pub fn around<T: Copy>(span: Option<SpanId>, call: impl FnOnce() -> T + Copy) -> T {
    around_then(span, call, |_, _| None)
}

/// Like [`around`], and `size` measures the result.
///
/// # Safety
/// `call` returns what its last call into Julia returned.
pub unsafe fn around_sized(
    span: Option<SpanId>,
    call: impl FnOnce() -> Returned + Copy,
    size: fn(Object) -> Option<usize>,
) -> Returned {
    // SAFETY: the caller's promise.
    around_then(span, call, move |result, heap| size(unsafe { result.rooted() }.get(heap)))
}

fn around_then<T: Copy>(
    span: Option<SpanId>,
    call: impl FnOnce() -> T + Copy,
    size: impl FnOnce(T, Heap) -> Option<usize> + Copy,
) -> T {
    let call = move || fault::resuming_after(call);
    if span.is_none() {
        return call();
    }
    let result = runtime::observe_throw(call, || _ = super::with(|recorder| recorder.end(span, None)));
    super::read(|recorder, heap| recorder.end(span, size(result, heap)));
    result
}

/// Begins a span for what `describe` returns, if it returns anything.
pub fn begin(stack: Option<StackId>, describe: impl FnOnce(&mut Recorder, Heap) -> Option<Activity>) -> Option<SpanId> {
    super::read(|recorder, heap| describe(recorder, heap).and_then(|activity| recorder.begin(activity, stack)))?
}
