//! The portable probes of Julia 1.12: the times that the compiler stores in each CodeInstance.
//!
//! `time_infer_self` cannot be summed, because a callee's optimisation is charged to its caller too. Exclusive time
//! is a frame's `time_infer_total` less its callees', in a tree rebuilt from the order in which frames finished.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::capture::record::{Activity, InstanceId, Nanos, Place, SpanId, StackId, Step};
use crate::julia::layout::awaits_native_code;
use crate::julia::types::float16;
use crate::julia::{Heap, Held, Kept, Object};
use crate::probes::tree::{self, Frame, Tree};
use crate::probes::{Installed, native_watch};
use crate::recorder::Recorder;

/// Neighbouring frames with the same total are taken for a cycle only from this time up, since shorter ones can have
/// the same 16-bit time by chance.
const SHORTEST_CYCLE: Nanos = 100_000;

struct State {
    wants_tree: bool,
    wants_llvm: bool,
    /// How much of the list of newly inferred code has been read.
    read: usize,
    /// The entries that are open, innermost last. One lock of Julia's lets only one thread into inference.
    entries: Vec<Entry>,
    /// Entries whose native code is being made, which happens after they return.
    awaiting_llvm: Vec<AwaitingLlvm>,
}

#[derive(Default)]
struct Entry {
    inferred: Vec<Kept>,
    /// The work within the entry that has records of its own: how many frames had finished before each piece, and how
    /// long it took.
    nested: Vec<(usize, Nanos)>,
}

struct AwaitingLlvm {
    place: Place,
    stack: Option<StackId>,
    instance: InstanceId,
    code: Vec<(Option<InstanceId>, LlvmTime)>,
}

/// LLVM's time for a CodeInstance. The object is held only until the time is known, since top-level code may refer to
/// data that the script has dropped.
enum LlvmTime {
    Awaited(Held),
    Known(Nanos),
}

impl LlvmTime {
    fn read(&mut self, heap: Heap) -> Nanos {
        let time = match self {
            Self::Awaited(code) => time(code.rooted().get(heap), "time_compile"),
            Self::Known(time) => *time,
        };
        if time > 0 {
            *self = Self::Known(time);
        }
        time
    }
}

static STATE: Mutex<State> =
    Mutex::new(State { wants_tree: false, wants_llvm: false, read: 0, entries: Vec::new(), awaiting_llvm: Vec::new() });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install_tree() -> Installed {
    tree::track_newly_inferred().map(|()| state().wants_tree = true)
}

pub fn install_llvm_totals() -> Installed {
    tree::track_newly_inferred().map(|()| state().wants_llvm = true)
}

pub fn entry_begins(recorder: &mut Recorder, heap: Heap) {
    let mut state = state();
    if state.wants_tree || state.wants_llvm {
        state.catch_up(recorder, heap, false);
        state.entries.push(Entry::default());
    }
}

pub fn entry_ends(recorder: &mut Recorder, heap: Heap, span: SpanId, result: Option<Object>) {
    let mut state = state();
    if state.entries.is_empty() {
        return;
    }
    state.catch_up(recorder, heap, false);
    let open = recorder.task().and_then(|task| task.open.iter().rfind(|open| open.id == span).copied());
    let (Some(entry), Some(open), Some(place)) = (state.entries.pop(), open, recorder.place()) else { return };
    state.write_tree(recorder, heap, &entry);
    state.note_nested(recorder.now() - open.start);
    if let (true, Activity::InferenceEntry(instance)) = (state.wants_llvm, open.activity) {
        if let Some(code) = result.filter(|_| state.entries.is_empty()).map(Object::hold) {
            native_watch::begin(recorder, place, move |heap| awaits_native_code(code.rooted().get(heap)));
        }
        // Top-level code is not cached, so it is missing from the newly inferred list and is found only as the result.
        let uncached = result
            .filter(|code| code.is("CodeInstance") && !entry.inferred.iter().any(|it| it.address() == code.address()));
        let code = entry.inferred.iter().map(|code| code.get(heap)).chain(uncached);
        let code = code.filter(|&code| time(code, "time_compile") == 0);
        let code = code.map(|code| (recorder.instance_id(code), LlvmTime::Awaited(code.hold()))).collect();
        state.awaiting_llvm.push(AwaitingLlvm { place, stack: open.stack, instance, code });
    }
}

/// Takes a garbage collection out of the time that Julia's timers give to the frame that it fell in.
pub fn collected(_recorder: &mut Recorder, heap: Heap, pause: Range<Nanos>) {
    let State { entries, read, .. } = &mut *state();
    if let Some(entry) = entries.last_mut() {
        let unread = tree::newly_inferred(heap).len().saturating_sub(*read);
        entry.nested.push((entry.inferred.len() + unread, pause.end - pause.start));
    }
}

pub fn tick(heap: Heap) {
    state()
        .awaiting_llvm
        .iter_mut()
        .filter_map(|entry| entry.code.last_mut())
        .for_each(|(_, time)| _ = time.read(heap));
}

pub fn finish(recorder: &mut Recorder, heap: Heap) {
    state().catch_up(recorder, heap, true);
}

impl State {
    /// Accounts for what has happened since the last entry began or ended.
    fn catch_up(&mut self, recorder: &mut Recorder, heap: Heap, all_tasks: bool) {
        let fresh: Vec<Kept> = tree::newly_inferred(heap).run_from(self.read).map(Object::keep).collect();
        self.read += fresh.len();
        match self.entries.last_mut() {
            Some(entry) => entry.inferred.extend(fresh),
            // `return_type` infers without passing through the entry.
            None => self.write_tree(recorder, heap, &Entry { inferred: fresh, nested: Vec::new() }),
        }
        let task = recorder.place().map(|place| place.task);
        let done: Vec<_> =
            self.awaiting_llvm.extract_if(.., |entry| all_tasks || Some(entry.place.task) == task).collect();
        for AwaitingLlvm { place, stack, instance, code } in done {
            let mut steps = vec![Step { activity: Activity::Jit(instance), depth: 0, exclusive: 0 }];
            for (owner, exclusive) in code.into_iter().map(|(owner, mut time)| (owner, time.read(heap))) {
                if exclusive > 0 {
                    steps.push(Step { activity: Activity::LlvmOptimize(owner), depth: 1, exclusive });
                }
            }
            self.note_nested(steps.iter().map(|step| step.exclusive).sum());
            recorder.work(place, stack, steps);
        }
    }

    fn note_nested(&mut self, time: Nanos) {
        if let Some(outer) = self.entries.last_mut() {
            outer.nested.push((outer.inferred.len(), time));
        }
    }

    fn write_tree(&self, recorder: &mut Recorder, heap: Heap, entry: &Entry) {
        let Some(place) = recorder.place().filter(|_| self.wants_tree) else { return };
        let finished: Vec<Object> = entry.inferred.iter().map(|code| code.get(heap)).collect();
        let Some(mut tree) = rebuild(recorder, &finished) else { return };
        for &(finished, time) in entry.nested.iter().filter(|(finished, _)| *finished < entry.inferred.len()) {
            tree.deduct(finished, time);
        }
        recorder.work(place, None, tree.into_steps());
    }
}

/// Rebuilds the inference tree. `finished` lists callees before their callers, and the members of a cycle together,
/// each with the cycle's total.
fn rebuild(recorder: &mut Recorder, finished: &[Object]) -> Option<Tree> {
    let total_of = |code: Object| time(code, "time_infer_total");
    let mut tree = Tree::default();
    let mut uncalled: Vec<usize> = Vec::new();
    for cycle in finished.chunk_by(|&a, &b| total_of(a) == total_of(b) && total_of(a) >= SHORTEST_CYCLE) {
        let (head, total) = (tree.frames.len(), total_of(cycle[0]));
        let own: Nanos = cycle.iter().map(|&code| time(code, "time_infer_self")).sum();
        let calls = |callee: Object| {
            cycle.iter().filter_map(|code| code.field("edges")).any(|edges| edges.objects().any(|edge| edge == callee))
        };
        let (rounding, mut in_callees) = (total / 256, 0);
        // The frames that finished just before are callees while they fit in the total. They must fill at least what
        // the overstated own time leaves of it; beyond that, a frame is a callee only if an edge leads to it.
        while let Some(&callee) = uncalled.last()
            && in_callees + total_of(finished[callee]) <= total + rounding
            && (in_callees + own + rounding < total || calls(finished[callee]))
        {
            in_callees += total_of(finished[callee]);
            tree.frames[callee].caller = Some(head);
            uncalled.pop();
        }
        for (position, &code) in cycle.iter().enumerate() {
            let share = time(code, "time_infer_self") as f64 / own.max(1) as f64;
            tree.frames.push(Frame {
                instance: recorder.inferred(code)?,
                caller: (position > 0).then_some(head),
                exclusive: (total.saturating_sub(in_callees) as f64 * share) as Nanos,
            });
        }
        uncalled.push(head);
    }
    Some(tree)
}

/// The fields hold seconds as the bits of a `Float16`.
fn time(code: Object, field: &'static str) -> Nanos {
    (float16(code.integer_field(field).unwrap_or(0) as u16) * 1e9) as Nanos
}
