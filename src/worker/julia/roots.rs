//! Keeps objects alive without allocating on Julia's heap.
//!
//! The recorder knows objects by address, so none that it has seen may be freed and its address used again.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use super::Object;

static KEPT: Mutex<Vec<Object>> = Mutex::new(Vec::new());

pub fn keep(object: Object) -> Object {
    if !object.in_image() {
        KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(object);
    }
    object
}

pub(super) fn install() {
    // SAFETY: the callback has the signature that the GC expects, and lives as long as the process.
    unsafe { jl_sys::jl_gc_set_cb_root_scanner(mark, 1) };
}

unsafe extern "C" fn mark(_full: c_int) {
    for object in KEPT.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        // SAFETY: the GC calls this on a Julia thread while it marks, and the object was live at every earlier GC.
        unsafe { jl_sys::jl_gc_mark_queue_obj(jlrs_sys::jlrs_get_ptls_states(), object.address() as *mut _) };
    }
}
