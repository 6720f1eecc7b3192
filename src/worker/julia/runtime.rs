//! The state of the running Julia: its globals, options, counters and current task.

use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;

use jlrs::prelude::{Managed, Module};
use jlrs::weak_handle_unchecked;

use super::heap::{self, Heap, Kept, Returned};
use super::library::{Library, functions};
use super::object::{Data, Object};
use crate::capture::launch::monotonic_now;
use crate::capture::record::{JuliaOptions, Nanos};

unsafe extern "C" {
    static jl_options: u8;
    safe fn jl_gc_total_hrtime() -> u64;
    safe fn jl_hrtime() -> u64;
    safe fn jl_maxrss() -> usize;
    fn jl_threadid() -> i16;
}

functions! { Internal: COMPILE_COUNTER = "jl_cumulative_compile_time_ns" fn() -> u64; }

/// Fails where a call into Julia would be unsound.
fn ensure_callable() -> Result<(), String> {
    heap::may_call_julia().then_some(()).ok_or_else(|| "Julia cannot be called here".to_owned())
}

/// Looks up a dotted path that starts at `Base`, `Core` or `Main`, and keeps the value. Call this only at start-up.
pub fn global(path: &[&str]) -> Result<Kept, String> {
    ensure_callable()?;
    // SAFETY: this thread may call Julia, and each value is its module's global until it is kept.
    unsafe {
        let handle = weak_handle_unchecked!();
        let mut found = match path.first() {
            Some(&"Base") => Module::base(&handle).as_value(),
            Some(&"Core") => Module::core(&handle).as_value(),
            _ => Module::main(&handle).as_value(),
        };
        for name in path.iter().skip(1) {
            let value = found.is::<Module>().then(|| found.cast_unchecked::<Module>().global(&handle, *name).ok());
            found = value.flatten().ok_or_else(|| format!("this Julia has no {}", path.join(".")))?.as_value();
        }
        Ok(Kept::new(found.data_ptr().addr()))
    }
}

/// A `Vector{Any}` that is never freed.
pub fn new_vector() -> Result<Kept, String> {
    ensure_callable()?;
    // SAFETY: this thread may allocate. Julia throws rather than return null, and the result is kept at once.
    Ok(unsafe { std::mem::transmute::<*mut jl_sys::jl_array_t, Returned>(jl_sys::jl_alloc_vec_any(0)).keep() })
}

/// A `String` that is never freed.
pub fn new_string(bytes: &[u8]) -> Result<Kept, String> {
    ensure_callable()?;
    // SAFETY: as above, and Julia copies that many bytes.
    Ok(unsafe {
        let string = jl_sys::jl_pchar_to_string(bytes.as_ptr().cast(), bytes.len());
        std::mem::transmute::<*mut jl_sys::jl_value_t, Returned>(string).keep()
    })
}

/// Empties the buffer that `stderr` has when it is a file.
pub fn flush_stderr() {
    let [Ok(flush), Ok(stderr), Ok(buffered)] = ["flush", "stderr", "IOStream"].map(|name| global(&["Base", name]))
    else {
        return;
    };
    if heap::read(|heap| stderr.get(heap).datatype().object() == buffered.get(heap)) == Some(true) {
        // SAFETY: this thread may call Julia, as `global` found. Both values are kept, and the call catches any error.
        unsafe { jl_sys::jl_call1(flush.address() as *mut _, stderr.address() as *mut _) };
    }
}

pub(super) fn options_address() -> usize {
    (&raw const jl_options) as usize
}

pub fn options() -> Result<JuliaOptions, String> {
    let datatype = global(&["Base", "JLOptions"])?;
    heap::read(|heap| read_options(datatype.get(heap)))
        .flatten()
        .ok_or_else(|| "Base.JLOptions is not a type".to_owned())
}

fn read_options(datatype: Object) -> Option<JuliaOptions> {
    // SAFETY: `JLOptions` is Julia's own description of `jl_options`.
    let options = unsafe { Data::at(options_address(), datatype.as_datatype()?) };
    let get = |name: &'static str| options.field(name).and_then(|field| field.data().integer()).unwrap_or(0);
    Some(JuliaOptions {
        // SAFETY: the function returns a constant.
        debug_build: unsafe { jl_sys::jl_is_debugbuild() } != 0,
        opt_level: get("opt_level") as u8,
        debug_level: get("debug_level") as u8,
        forced_bounds_checks: get("check_bounds") == 1,
        coverage: get("code_coverage") != 0,
        allocation_tracking: get("malloc_log") != 0,
        no_compiled_modules: get("use_compiled_modules") == 0,
        no_pkgimages: get("use_pkgimages") == 0,
    })
}

/// The threads that run tasks, without the GC's.
pub fn thread_count() -> u16 {
    let read = |name: &str| {
        // SAFETY: both symbols are `int`s, fixed at start-up.
        Library::Internal.address(name).map_or(0, |address| unsafe { (address as *const c_int).read() })
    };
    (read("jl_n_threads") - read("jl_n_gcthreads")).max(1) as u16
}

pub fn compile_time() -> Nanos {
    // SAFETY: the function reads an atomic counter.
    COMPILE_COUNTER.as_ref().map_or(0, |read| unsafe { read() })
}

pub fn gc_time() -> Nanos {
    jl_gc_total_hrtime()
}

/// Converts a reading of Julia's `time_ns` to the monotonic clock. They are one clock on Linux, but not on macOS.
#[cfg_attr(julia_minor = "12", expect(dead_code, reason = "only older Julias record when inference starts"))]
pub fn to_monotonic(time_ns: Nanos) -> Nanos {
    static OFFSET: LazyLock<i64> = LazyLock::new(|| {
        let (before, julias, after) = (monotonic_now(), jl_hrtime(), monotonic_now());
        julias.clamp(before, after).wrapping_sub(julias).cast_signed()
    });
    time_ns.saturating_add_signed(*OFFSET)
}

pub fn peak_memory_bytes() -> u64 {
    jl_maxrss() as u64
}

/// The address of the running task, and its thread. `None` on a thread that is not Julia's.
pub fn current_place() -> Option<(usize, u16)> {
    // SAFETY: a thread has a current task and a number exactly when it has a GC stack.
    unsafe {
        (!jl_sys::jl_get_pgcstack().is_null()).then(|| (jlrs_sys::jlrs_current_task() as usize, jl_threadid() as u16))
    }
}

pub fn current_task(heap: Heap<'_>) -> Option<Object<'_>> {
    // SAFETY: a running task is a root.
    unsafe { Object::at(current_place()?.0 as *const u8, heap) }
}

/// The file and line of the top-level statement being evaluated.
pub fn current_statement() -> Option<(&'static CStr, u32)> {
    static GLOBALS: std::sync::LazyLock<Option<(usize, usize)>> = std::sync::LazyLock::new(|| {
        Library::Internal.address("jl_filename").ok().zip(Library::Internal.address("jl_lineno").ok())
    });
    let (file, line) = (*GLOBALS)?;
    // SAFETY: `jl_filename` points to a literal or a symbol's name, which are never freed; `jl_lineno` is an `int`.
    unsafe {
        let file = (file as *const *const c_char).read_volatile();
        (!file.is_null()).then(|| (CStr::from_ptr(file), (line as *const c_int).read_volatile() as u32))
    }
}

/// A key for the top-level statement being evaluated: the address of its file's name, and its line.
pub fn statement_identity() -> Option<(usize, u32)> {
    current_statement().map(|(file, line)| (file.as_ptr() as usize, line))
}

/// Runs `call`. If it throws a Julia exception, runs `on_throw` and lets the exception go on.
///
/// The exception jumps over Rust frames, so the closures and the result are `Copy`: they have no destructors.
pub fn observe_throw<T: Copy>(call: impl FnOnce() -> T + Copy, on_throw: impl FnOnce() + Copy) -> T {
    if !heap::may_call_julia() {
        return call();
    }
    // SAFETY: this is a Julia thread, and no frame that is jumped over has anything to drop.
    let result = unsafe {
        jlrs::catch::catch_exceptions(call, |exception| {
            on_throw();
            exception.rethrow();
        })
    };
    result.unwrap_or_else(|()| unreachable!("the exception was thrown again"))
}

/// Stops the GC for good, so that the last reads cannot be disturbed.
pub fn stop_gc() {
    // SAFETY: this thread may reach a safepoint.
    heap::may_call_julia().then(|| unsafe { jl_sys::jl_gc_enable(0) });
}
