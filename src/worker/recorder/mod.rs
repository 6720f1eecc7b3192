//! Turns what the probes see into records.
//!
//! The recorder is used only within a [read of the heap](heap::read), whose lock guards it all.

pub mod deep_stacks;
mod layouts;
pub mod listing;
mod literals;
mod methods;
mod shallow_stacks;
pub mod spans;
pub mod stacks;
mod types;

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::capture::launch::{Launch, monotonic_now};
use crate::capture::record::{Counters, Location, NameId, Nanos, PauseKind, Record};
use crate::capture::writer::Writer;
use crate::fault;
use crate::julia::{Heap, Object, heap, runtime};

/// Work of jlat's own that is shorter than this stays in the span around it, since a record would cost nearly as much.
const SHORTEST_PAUSE: Nanos = 20_000;

pub struct Recorder {
    writer: Writer<File>,
    origin: Nanos,
    chunks_at_tick: u64,
    /// The sum of jlat's own pauses.
    probe_time: Nanos,
    names: FxHashMap<Box<str>, NameId>,
    types: types::Types,
    layouts: layouts::Layouts,
    methods: methods::Methods,
    stacks: stacks::Stacks,
    spans: spans::Spans,
}

static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

thread_local! {
    /// How much of this thread's time has been written as pauses.
    static PAUSED: Cell<Nanos> = const { Cell::new(0) };
}

pub fn open(launch: &Launch) {
    let file = OpenOptions::new().append(true).open(&launch.capture).unwrap_or_else(|error| cannot_write(error));
    fault::prepare(launch, file.try_clone().unwrap_or_else(|error| cannot_write(error)));
    *RECORDER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Recorder {
        writer: Writer::new(file),
        origin: launch.origin,
        chunks_at_tick: 0,
        probe_time: 0,
        names: FxHashMap::default(),
        types: Default::default(),
        layouts: Default::default(),
        methods: Default::default(),
        stacks: Default::default(),
        spans: Default::default(),
    });
}

/// Ends the recording. Threads that are still running record nothing more.
pub fn close() {
    // Freeing the tables would only delay the exit.
    heap::read(|_| std::mem::forget(RECORDER.lock().unwrap_or_else(PoisonError::into_inner).take()));
}

/// Runs `record` with the recorder, within a read of the heap. `None` when nothing can be recorded, in which case a
/// hook only forwards its call.
pub fn read<T>(record: impl for<'h> FnOnce(&mut Recorder, Heap<'h>) -> T) -> Option<T> {
    let start = (monotonic_now(), PAUSED.get());
    heap::read(|heap| {
        let mut recorder = RECORDER.lock().unwrap_or_else(PoisonError::into_inner);
        let recorder = recorder.as_mut()?;
        let result = fault::recording(|| record(recorder, heap));
        recorder.own_work_ends(start);
        Some(result)
    })?
}

/// Like [`read`], for work that needs no object.
pub fn with<T>(record: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    read(|recorder, _| record(recorder))
}

/// Runs work of jlat's own that cannot be done under the lock, and keeps its time out of the script's.
pub fn own_work<T>(work: impl FnOnce() -> T) -> T {
    let start = (monotonic_now(), PAUSED.get());
    let result = work();
    if monotonic_now() - start.0 >= SHORTEST_PAUSE {
        with(|recorder| recorder.own_work_ends(start).map(|time| recorder.interrupt_inference(time)));
    }
    result
}

/// The row of a table that is indexed by id, which grows as far as needed.
fn row<T: Default>(table: &mut Vec<T>, id: u32) -> &mut T {
    table.resize_with(table.len().max(id as usize + 1), T::default);
    &mut table[id as usize]
}

fn cannot_write(error: std::io::Error) -> ! {
    crate::fail(format_args!("cannot write the profile: {error}; free some space, or choose another folder with -o"))
}

impl Recorder {
    pub fn now(&self) -> Nanos {
        self.since_start(monotonic_now())
    }

    /// Converts a reading of the monotonic clock.
    pub fn since_start(&self, monotonic: Nanos) -> Nanos {
        monotonic.saturating_sub(self.origin)
    }

    pub fn write(&mut self, record: &Record) {
        self.writer.append(record).unwrap_or_else(|error| cannot_write(error));
    }

    /// `time` is on the monotonic clock.
    pub fn pause(&mut self, kind: PauseKind, time: Range<Nanos>) {
        self.write(&Record::Pause { kind, start: self.since_start(time.start), end: self.since_start(time.end) });
    }

    /// Writes jlat's own work as a pause, if it took long enough. The arguments are the clock and `PAUSED` when the
    /// work began, so that pauses within it are not counted twice.
    fn own_work_ends(&mut self, (start, paused): (Nanos, Nanos)) -> Option<Range<Nanos>> {
        let end = Some(monotonic_now()).filter(|end| end - start >= SHORTEST_PAUSE)?;
        self.pause(PauseKind::Probe { thread: runtime::current_place()?.1 }, start..end);
        self.probe_time += (paused + end - start).saturating_sub(PAUSED.replace(paused + end - start));
        Some(self.since_start(start)..self.since_start(end))
    }

    pub fn flush(&mut self) {
        self.writer.flush().unwrap_or_else(|error| cannot_write(error));
    }

    pub fn tick(&mut self) {
        let counters = Counters {
            compile: runtime::compile_time(),
            gc: runtime::gc_time(),
            probes: self.probe_time,
            peak_memory_bytes: runtime::peak_memory_bytes(),
        };
        self.write(&Record::Tick { at: self.now(), counters });
        self.flush();
        self.chunks_at_tick = self.writer.chunk_count();
    }

    pub fn name(&mut self, text: &str) -> NameId {
        if let Some(&id) = self.names.get(text) {
            return id;
        }
        let id = NameId(self.names.len() as u32);
        self.names.insert(text.into(), id);
        self.write(&Record::Name(text.to_owned()));
        id
    }

    /// The text of a `Symbol` or `String`.
    pub fn name_of(&mut self, text: Option<Object>) -> NameId {
        self.name(&text.and_then(Object::text).unwrap_or_default())
    }

    pub fn location(&mut self, file: &str, line: i64) -> Location {
        Location { file: self.name(file), line: line.try_into().unwrap_or(0) }
    }

    /// The location in an object with `file` and `line` fields.
    pub fn location_of(&mut self, object: Object) -> Option<Location> {
        Some(self.location(&object.field("file")?.text()?, object.integer_field("line")?))
    }
}
