//! Lists every instance of the functions that the compiler worked on.
//!
//! Most are in an image, and describing them takes tens of milliseconds. So a thread of its own lists those while the
//! script runs, and the exit only has to add what is new.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Recorder;
use crate::capture::record::Record;
use crate::fault;
use crate::julia::object::preload;
use crate::julia::{Heap, Kept, Object, heap, layout, methods};

const SHORTEST_REST: Duration = Duration::from_millis(25);
/// After a search of the method tables, the thread rests for this many times as long as the search took.
const REST_PER_SEARCH: u32 = 10;
/// How many instances are brought into the processor's cache together.
const PRELOADED: usize = 128;
/// How many instances are written each time the recorder's lock is taken. The script's hooks may wait for that lock.
const WRITTEN_TOGETHER: usize = 4;

/// What the searches so far have found out. Objects are known by address, and are in an image or kept.
#[derive(Default)]
struct Search {
    /// The `TypeName`s of the functions that the compiler has worked on.
    functions: FxHashSet<Kept>,
    function_by_method: FxHashMap<usize, Option<usize>>,
    kept_methods: FxHashMap<usize, Kept>,
    listed_early: FxHashSet<usize>,
    /// The methods of `functions`, and the version of the method tables in which they were found.
    found: Option<(usize, Vec<Kept>)>,
}

/// Take this lock only within a read of the heap, and begin no other read while holding it, which could deadlock.
fn search() -> MutexGuard<'static, Search> {
    static SEARCH: LazyLock<Mutex<Search>> = LazyLock::new(Mutex::default);
    SEARCH.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Search {
    /// Adds the functions of the `active` methods, and returns whether any of them is new.
    fn add_functions_of(&mut self, active: &[Kept], heap: Heap) -> bool {
        let known = self.functions.len();
        let functions = active.iter().filter_map(|method| methods::function_of(method.get(heap)));
        self.functions.extend(functions.map(|(function, _)| function.object().keep()));
        let has_grown = self.functions.len() > known;
        self.found.take_if(|_| has_grown);
        has_grown
    }

    fn methods_of_functions<'h>(&mut self, heap: Heap<'h>) -> Vec<Object<'h>> {
        let version = layout::method_tables_version();
        if let Some((_, found)) = self.found.as_ref().filter(|(then, _)| Some(*then) == version) {
            return found.iter().map(|method| method.get(heap)).collect();
        }
        let functions: FxHashSet<Object> = self.functions.iter().map(|function| function.get(heap)).collect();
        let addresses: FxHashSet<usize> = functions.iter().map(|function| function.address()).collect();
        let mut found = methods::methods_under(layout::method_tables(heap, Some(&functions)));
        preload(found.iter().copied().filter(|method| !self.function_by_method.contains_key(&method.address())));
        found.retain(|&method| self.function_of(method).is_some_and(|function| addresses.contains(&function)));
        self.found = version.map(|version| (version, found.iter().map(|&method| self.keep(method)).collect()));
        found
    }

    /// Only the first call for a method adds it to the roots that every collection has to mark.
    fn keep(&mut self, method: Object) -> Kept {
        *self.kept_methods.entry(method.address()).or_insert_with(|| method.keep())
    }

    fn function_of(&mut self, method: Object) -> Option<usize> {
        if let Some(&known) = self.function_by_method.get(&method.address()) {
            return known;
        }
        let function = method.is("Method").then(|| Some(methods::function_of(method)?.0.object().address())).flatten();
        if method.in_image() {
            self.function_by_method.insert(method.address(), function);
        }
        function
    }

    /// Adds the functions of the `active` methods, and returns their instances from images that no earlier call
    /// returned.
    fn newly_wanted(&mut self, active: &[Kept], heap: Heap) -> Vec<Kept> {
        let mut wanted = if self.add_functions_of(active, heap) { self.methods_of_functions(heap) } else { Vec::new() };
        wanted.retain(|method| method.in_image() && self.listed_early.insert(method.address()));
        wanted.into_iter().flat_map(methods::instances).filter(|it| it.in_image()).map(Object::keep).collect()
    }
}

/// Starts the listing thread. Call this after Julia has started, so that the thread inherits Julia's signal mask.
pub fn start_early() {
    // With one processor, the thread would only add its work to the script's times.
    if std::thread::available_parallelism().is_ok_and(|count| count.get() > 1) {
        _ = std::thread::Builder::new().spawn(list_early);
    }
}

/// The listing thread's loop. It ends, with `None`, once nothing more can be recorded.
fn list_early() -> Option<()> {
    let (mut seen, mut rest) = (0, Duration::ZERO);
    loop {
        std::thread::sleep(rest.max(SHORTEST_REST));
        let active = super::with(|recorder| recorder.active_methods()[seen..].to_vec())?;
        let start = Instant::now();
        let wanted = heap::read_aside(|heap| fault::recording(|| search().newly_wanted(&active, heap)));
        let next_search = start + start.elapsed() * (1 + REST_PER_SEARCH);
        for batch in wanted.chunks(PRELOADED) {
            heap::read_aside(|heap| {
                fault::recording(|| methods::preload_signatures(&Vec::from_iter(batch.iter().map(|it| it.get(heap)))));
            });
            for few in batch.chunks(WRITTEN_TOGETHER) {
                heap::give_way();
                super::read(|recorder, heap| few.iter().for_each(|it| _ = recorder.instance_id(it.get(heap))))?;
            }
        }
        (seen, rest) = (seen + active.len(), next_search.saturating_duration_since(Instant::now()));
    }
}

impl Recorder {
    /// Writes every instance of the functions that the compiler worked on, or of all functions. No instance is created.
    pub fn list_instances(&mut self, heap: Heap, all: bool) {
        let mut wanted = if all {
            let every = methods::methods_under(layout::method_tables(heap, None));
            every.into_iter().filter(|method| method.is("Method")).collect()
        } else {
            let mut search = search();
            search.add_functions_of(self.active_methods(), heap);
            search.methods_of_functions(heap)
        };
        // Opaque closures, overlays and Julia 1.10's keyword bodies are in none of those tables.
        let in_tables: FxHashSet<Object> = wanted.iter().copied().collect();
        wanted.extend(self.active_methods().iter().map(|it| it.get(heap)).filter(|it| !in_tables.contains(it)));
        preload(wanted.iter().copied());
        let stored = wanted.into_iter().flat_map(methods::specializations);
        let unlisted: Vec<Object> = stored.filter(|&instance| !self.has_written(instance)).collect();
        for batch in unlisted.chunks(PRELOADED) {
            methods::preload_signatures(batch);
            batch.iter().filter(|it| it.is("MethodInstance")).for_each(|&instance| _ = self.instance_id(instance));
        }
        self.write(&Record::InstancesListed { all });
    }
}
