//! The portable probes of Julia 1.10: `Core.Compiler.Timings`, and the compile counter for all that follows inference.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::capture::record::{Activity, InstanceId, Nanos, Place, SpanId, StackId, Step};
use crate::julia::object::Data;
use crate::julia::{Heap, Held, Kept, Object, layout, methods, runtime};
use crate::probes::tree::{self, Frame, Tree};
use crate::probes::{Installed, native_watch};
use crate::recorder::Recorder;

struct State {
    /// Timings' stack of timers, and its first vector of finished trees, which only jlat reads and so may empty.
    timers: Option<(Kept, Kept)>,
    /// The vector in which Timings now puts its finished trees. Another profiler may have replaced the first one.
    trees: Option<Held>,
    trees_read: usize,
    inferred_read: usize,
    wants_llvm: bool,
    /// The last outermost entry, whose native code is made after it returns.
    awaiting_llvm: Option<(Place, Option<StackId>, InstanceId)>,
    /// How much of the compile counter's time has been written to the capture.
    accounted: Nanos,
    counter_at_entry: Nanos,
}

static STATE: Mutex<State> = Mutex::new(State {
    timers: None,
    trees: None,
    trees_read: 0,
    inferred_read: 0,
    wants_llvm: false,
    awaiting_llvm: None,
    accounted: 0,
    counter_at_entry: 0,
});

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install_tree() -> Installed {
    tree::track_newly_inferred()?;
    if runtime::thread_count() > 1 {
        return Err("Julia 1.10's inference timers are unsafe with threads; profile with one thread".to_owned());
    }
    layout::start_timings().map(|timers| state().timers = Some(timers))
}

pub fn install_llvm_totals() -> Installed {
    state().wants_llvm = true;
    Ok(())
}

pub fn entry_begins(recorder: &mut Recorder, heap: Heap) {
    if !is_inferring(recorder, None) {
        finish(recorder, heap);
        state().counter_at_entry = runtime::compile_time();
    }
}

pub fn entry_ends(recorder: &mut Recorder, heap: Heap, span: SpanId) {
    // Timings counts a nested entry as part of the outer one's tree.
    if is_inferring(recorder, Some(span)) {
        return;
    }
    let open = recorder.task().and_then(|task| task.open.iter().rfind(|open| open.id == span).copied());
    let (Some(open), Some(place)) = (open, recorder.place()) else { return };
    let nested = recorder.task().map(|task| std::mem::take(&mut task.within_entry)).unwrap_or_default();
    let mut state = state();
    state.write_inference(recorder, heap, place, &nested);
    state.accounted += recorder.now() - open.start;
    if let Activity::InferenceEntry(instance) = open.activity {
        state.awaiting_llvm = Some((place, open.stack, instance));
    }
    // The compile counter moves only when the outermost request returns. So while it stands still after inference, that
    // request is still making native code.
    let counter = state.counter_at_entry;
    if state.wants_llvm {
        native_watch::begin(recorder, place, move |_| runtime::compile_time() == counter);
    }
}

/// Takes a garbage collection out of the time that Julia's timers give to the step that it fell in.
pub fn collected(recorder: &mut Recorder, _heap: Heap, pause: Range<Nanos>) {
    let mut state = state();
    if is_inferring(recorder, None) {
        recorder.interrupt_inference(pause);
    } else if state.awaiting_llvm.is_some() && runtime::compile_time() == state.counter_at_entry {
        state.accounted += pause.end - pause.start;
    }
}

/// Accounts for what has happened since the last outermost entry.
pub fn finish(recorder: &mut Recorder, heap: Heap) {
    let mut state = state();
    // `return_type` infers without passing through the entry.
    if let Some(place) = recorder.place() {
        state.accounted += state.write_inference(recorder, heap, place, &[]);
    }
    let exclusive = runtime::compile_time().saturating_sub(state.accounted);
    if let Some((place, stack, instance)) = state.awaiting_llvm.take().filter(|_| state.wants_llvm && exclusive > 0) {
        state.accounted += exclusive;
        let jit = Step { activity: Activity::Jit(instance), depth: 0, exclusive: 0 };
        recorder.work(
            place,
            stack,
            vec![jit, Step { activity: Activity::LlvmOptimize(Some(instance)), depth: 1, exclusive }],
        );
    }
}

fn is_inferring(recorder: &mut Recorder, other_than: Option<SpanId>) -> bool {
    let mut open = recorder.task().into_iter().flat_map(|task| &task.open);
    open.any(|open| matches!(open.activity, Activity::InferenceEntry(_)) && Some(open.id) != other_than)
}

impl State {
    /// Writes the newly finished trees, and returns their time. `nested` lists in order the spans inside them that have
    /// records of their own, whose time is left out.
    fn write_inference(&mut self, recorder: &mut Recorder, heap: Heap, place: Place, nested: &[Range<Nanos>]) -> Nanos {
        for code in tree::newly_inferred(heap).run_from(self.inferred_read) {
            self.inferred_read += 1;
            recorder.inferred(code);
        }
        let trees = self.timers.and_then(|(timers, _)| layout::finished_timings(timers.get(heap)));
        if trees != self.trees.as_ref().map(|known| known.rooted().get(heap)) {
            (self.trees, self.trees_read) = (trees.map(Object::hold), 0);
        }
        let mut pending: Vec<(Data, Option<usize>)> =
            trees.iter().flat_map(|trees| trees.elements_from(self.trees_read)).map(|root| (root, None)).collect();
        self.trees_read += pending.len();
        pending.reverse();

        let mut tree = Tree::default();
        let mut starts = Vec::new();
        let mut uncovered: Vec<Nanos> = nested.iter().map(|span| span.end - span.start).collect();
        while let Some((timing, caller)) = pending.pop() {
            let Some((instance, start, exclusive, callees)) = read_timing(recorder, timing) else { continue };
            let within = nested.partition_point(|span| span.end <= start);
            let caller = if nested.get(within).is_some_and(|span| span.contains(&start)) {
                uncovered[within] = uncovered[within].saturating_sub(exclusive);
                caller
            } else {
                starts.push(start);
                tree.frames.push(Frame { instance, caller, exclusive });
                Some(tree.frames.len() - 1)
            };
            let first = pending.len();
            pending.extend(callees.elements().map(|callee| (callee, caller)));
            pending[first..].reverse();
        }
        for (span, time) in nested.iter().zip(uncovered) {
            if let Some(running) = starts.partition_point(|&start| start <= span.start).checked_sub(1) {
                tree.deduct(running, time);
            }
        }
        let own = trees.filter(|&trees| self.timers.is_some_and(|(_, own)| own.get(heap) == trees));
        if own.and_then(layout::forget_timings).is_some() {
            self.trees_read = 0;
        }
        let total = tree.frames.iter().map(|frame| frame.exclusive).sum();
        recorder.work(place, None, tree.into_steps());
        total
    }
}

/// A frame's instance, start, exclusive time and callees.
fn read_timing<'h>(recorder: &mut Recorder, timing: Data<'h>) -> Option<(InstanceId, Nanos, Nanos, Object<'h>)> {
    let number = |name: &'static str| Some(timing.field(name)?.data().integer()? as Nanos);
    let instance = timing.field("mi_info")?.data().field("mi")?.boxed()?;
    // The list of newly inferred code leaves out Core's methods.
    if let Some(code) = methods::code_instances(instance).next().filter(|code| !code.in_image()) {
        recorder.inferred(code);
    }
    let start = recorder.since_start(runtime::to_monotonic(number("start_time")?));
    Some((recorder.compiled_instance_id(instance)?, start, number("time")?, timing.field("children")?.boxed()?))
}
