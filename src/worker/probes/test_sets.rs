//! `@testset` blocks, from the start and end times that the Test library keeps itself.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashSet;

use super::Installed;
use crate::capture::record::{Nanos, Record, TestSet};
use crate::julia::{Heap, Held, Object, methods, runtime};
use crate::recorder::Recorder;

/// The search for a task's test set stops after this many entries of its local storage.
const MAX_STORAGE_ENTRIES: usize = 1024;

/// The outermost test sets.
#[derive(Default)]
struct Sets {
    unwritten: Vec<Held>,
    /// The sets found so far, by address and start time, since the address of a written set may be reused.
    seen: FxHashSet<(usize, u64)>,
}

/// `None` when the probe is left out.
fn sets() -> MutexGuard<'static, Option<Sets>> {
    static SETS: Mutex<Option<Sets>> = Mutex::new(None);
    SETS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() -> Installed {
    *sets() = Some(Sets::default());
    Ok(())
}

fn is_test_set(object: Object) -> bool {
    let name = object.datatype().type_name();
    name.name().says("DefaultTestSet") && name.module().name().says("Test")
}

/// The outermost test set that this task is in.
fn running(heap: Heap<'_>) -> Option<Object<'_>> {
    let storage = runtime::current_task(heap)?.field("storage")?.field("ht")?;
    let mut entries = methods::hash_table(storage).take(MAX_STORAGE_ENTRIES);
    entries.find(|(key, _)| key.says("__BASETESTNEXT__"))?.1.items().get(0)
}

/// Catches a test set that compiled nothing, through the value of its statement.
pub fn note(value: Object) {
    // `@testset for` gives a vector of test sets.
    let sets = [value].into_iter().chain(value.items().run_from(0)).skip(usize::from(value.is("Array")));
    sets.take_while(|&set| is_test_set(set)).for_each(|set| remember(running(value.heap()).unwrap_or(set)));
}

fn remember(set: Object) {
    if let Some(sets) = sets().as_mut().filter(|_| is_test_set(set))
        && sets.seen.insert((set.address(), time(set, "time_start").map_or(0, f64::to_bits)))
    {
        sets.unwritten.push(set.hold());
    }
}

pub fn read(recorder: &mut Recorder, heap: Heap) {
    running(heap).inspect(|&set| remember(set));
    write_unwritten(recorder, heap, |set| time(set, "time_end").is_some());
}

pub fn finish(recorder: &mut Recorder, heap: Heap) {
    write_unwritten(recorder, heap, |_| true);
}

fn write_unwritten(recorder: &mut Recorder, heap: Heap, is_ready: fn(Object) -> bool) {
    let Some(sets) = &mut *sets() else { return };
    for root in sets.unwritten.extract_if(.., |root| is_ready(root.rooted().get(heap))) {
        let (now, unix_now) = (recorder.now(), SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
        let since_start = |unix: f64| now.saturating_sub(((unix_now.as_secs_f64() - unix) * 1e9) as Nanos);
        let (mut pending, mut visited) = (vec![(root.rooted().get(heap), 0)], FxHashSet::default());
        while let Some((set, depth)) = pending.pop() {
            let name = set.field("description").and_then(Object::text).unwrap_or_default().into_owned();
            let [start, end] = ["time_start", "time_end"].map(|field| time(set, field).map_or(now, since_start));
            recorder.write(&Record::TestSet(TestSet { name, depth, start, end }));
            let results = set.field("results").into_iter().flat_map(Object::objects).rev();
            let inner = results.filter(|&result| is_test_set(result) && visited.insert(result));
            pending.extend(inner.map(|inner| (inner, depth + 1)));
        }
    }
}

fn time(set: Object, field: &'static str) -> Option<f64> {
    set.data().field(field)?.data().float().filter(|&time| time > 0.0)
}
