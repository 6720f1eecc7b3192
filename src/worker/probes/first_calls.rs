//! Whether each piece of new native code is ever called.
//!
//! The JIT registers a module's unwinding tables once its code is in place, and before it gives anyone an address in
//! it. Every function gets a tripwire then. Its instance is found later, by matching its address with the entry points
//! of CodeInstances.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Installed;
use crate::capture::record::{InstanceId, Probe, Record};
use crate::fault;
use crate::julia::library::Library;
use crate::julia::{Heap, methods};
use crate::patch::tripwires::{self, Tripwire, Tripwires};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder};

/// An instance whose code is not found after this many requests for native code is left unwatched.
const ATTEMPTS: u8 = 16;

static FLUSH_CACHE: Original<extern "C" fn(usize, usize)> = Original::new();
static REGISTER: Original<extern "C" fn(*const u8)> = Original::new();

/// Set once Julia's own code allocator is seen at work, which finishes pages before it registers them. Its fallback,
/// LLVM's allocator, protects them afterwards, so tripwires would be unsafe there.
static FINISHES_FIRST: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Watch {
    tripwires: Tripwires,
    /// The tripwires that are not matched with an instance yet, by the function's address.
    unclaimed: FxHashMap<usize, Tripwire>,
    /// Instances that LLVM has compiled, with the attempts that are left to find their code.
    compiled: Vec<(InstanceId, u8)>,
    uncalled: Vec<(InstanceId, Tripwire)>,
}

fn watch() -> MutexGuard<'static, Watch> {
    static WATCH: LazyLock<Mutex<Watch>> = LazyLock::new(Mutex::default);
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() -> Installed {
    const FLUSH: &str = "_ZN4llvm3sys6Memory26InvalidateInstructionCacheEPKvm";
    tripwires::check()?;
    let mut plan = Plan::default();
    // SAFETY: these are the signatures in LLVM's and libgcc's sources.
    unsafe {
        plan.redirect(Calls::From(Library::Codegen), FLUSH, &FLUSH_CACHE, flush_cache)?;
        plan.redirect(Calls::From(Library::Codegen), "__register_frame", &REGISTER, register)?;
    }
    plan.apply()
}

extern "C" fn flush_cache(start: usize, length: usize) {
    FINISHES_FIRST.store(true, Ordering::Relaxed);
    FLUSH_CACHE.get()(start, length);
}

extern "C" fn register(section: *const u8) {
    fault::at_work(Probe::FirstCalls);
    REGISTER.get()(section);
    if !FINISHES_FIRST.load(Ordering::Relaxed) {
        return;
    }
    // SAFETY: the section describes code that is finished and not yet published, and Julia never frees code.
    recorder::with(|_| unsafe {
        let mut watch = watch();
        for code in tripwires::functions_in(section) {
            if let Ok(Some(tripwire)) = watch.tripwires.set(code.clone()) {
                watch.unclaimed.insert(code.start, tripwire);
            }
        }
    });
}

pub fn is_on() -> bool {
    REGISTER.is_known()
}

/// Notes that LLVM has made code for an instance, which is yet to be linked.
pub fn compiled(instance: InstanceId) {
    if is_on() {
        watch().compiled.push((instance, ATTEMPTS));
    }
}

/// Matches newly compiled instances with their tripwires. Call this when a request for native code has been served.
pub fn claim(recorder: &mut Recorder, heap: Heap) {
    let Watch { unclaimed, compiled, uncalled, .. } = &mut *watch();
    let mut watched = Vec::new();
    compiled.retain_mut(|(id, attempts)| {
        let Some(instance) = recorder.method_instance(*id) else { return false };
        let known = uncalled.len();
        for code in methods::code_instances(instance.get(heap)) {
            // The generic entry point only unpacks arguments for the specialised one.
            let [specialised, generic] =
                ["specptr", "invoke"].map(|field| unclaimed.remove(&(code.integer_field(field)? as usize)));
            uncalled.extend(specialised.map(|tripwire| (*id, tripwire)));
            generic.inspect(|tripwire| tripwire.trip());
        }
        watched.extend((uncalled.len() > known).then_some(*id));
        *attempts -= 1;
        uncalled.len() == known && *attempts > 0
    });
    if !watched.is_empty() {
        recorder.write(&Record::Watched(watched));
    }
}

/// Writes which watched instances have had their first call since the last look.
pub fn look(recorder: &mut Recorder) {
    let mut watch = watch();
    let entered: Vec<_> = watch.uncalled.extract_if(.., |(_, wire)| wire.is_tripped()).map(|(id, _)| id).collect();
    if !entered.is_empty() {
        recorder.write(&Record::Entered(entered));
    }
}
