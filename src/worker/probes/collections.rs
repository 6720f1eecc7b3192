//! The pauses of the garbage collector.
//!
//! Julia reports the end of a collection only after its finalizers, which are the script's own code. So the length of
//! a pause comes from Julia's total.

use std::cell::Cell;
use std::ffi::c_int;

use super::{Installed, scheme};
use crate::capture::launch::monotonic_now;
use crate::capture::record::{Nanos, PauseKind, Probe};
use crate::fault;
use crate::julia::library::functions;
use crate::julia::runtime;
use crate::recorder;

functions! { Internal:
    BEFORE = "jl_gc_set_cb_pre_gc" fn(extern "C" fn(c_int), c_int);
    AFTER = "jl_gc_set_cb_post_gc" fn(extern "C" fn(c_int), c_int);
}

thread_local! {
    /// When this thread began to collect, and Julia's total GC time at that moment.
    static BEGAN: Cell<Option<(Nanos, Nanos)>> = const { Cell::new(None) };
}

pub fn install() -> Installed {
    let (before, after) = (BEFORE.clone()?, AFTER.clone()?);
    // SAFETY: the callbacks have the signature that the GC expects.
    unsafe {
        before(begins, 1);
        after(ended, 1);
    }
    Ok(())
}

/// The other threads are stopped here, so this takes no lock. If a finalizer starts another collection, that one
/// replaces the collection noted before.
extern "C" fn begins(_full: c_int) {
    BEGAN.set(Some((monotonic_now(), runtime::gc_time())));
}

extern "C" fn ended(_full: c_int) {
    fault::at_work(Probe::Collections);
    let Some((start, total)) = BEGAN.take() else { return };
    let end = monotonic_now().min(start + runtime::gc_time().saturating_sub(total));
    recorder::read(|recorder, heap| {
        recorder.pause(PauseKind::Collection, start..end);
        scheme::collected(recorder, heap, recorder.since_start(start)..recorder.since_start(end));
    });
}
