//! Starts Julia and runs the script as the `julia` executable would.
//!
//! jlrs's builder is not used: it loads the JlrsCore package into the session that is being measured.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::thread::JoinHandle;

use jlrs::prelude::*;
use jlrs::weak_handle_unchecked;

use super::library::{Library, functions};
use super::{Rooted, heap, layout, runtime};
use crate::capture::launch::{LIBRARY_PATH_VARIABLE, Launch};

unsafe extern "C" {
    fn jl_parse_opts(argc: *mut c_int, argv: *mut *mut *mut c_char);
    fn jl_set_ARGS(argc: c_int, argv: *mut *mut c_char);
    fn jl_get_default_sysimg_path() -> *const c_char;
}

functions! { Internal:
    ENABLE_COMPILE_COUNTER = "jl_cumulative_compile_timing_enable" fn();
    SET_UP_TITLE = "uv_setup_args" fn(c_int, *mut *mut c_char) -> *mut *mut c_char;
}

/// Where `image_file` is in `jl_options`. Julia cannot be asked before it has started.
pub(super) const IMAGE_FILE_OFFSET: usize = 32;

/// Hands `argv` to libuv, which overwrites it when the script sets the process title.
///
/// # Safety
/// These are the arguments of `main`, and nothing reads them afterwards.
pub unsafe fn allow_title(argc: c_int, argv: *mut *mut c_char) {
    if let Ok(set_up) = *SET_UP_TITLE {
        // SAFETY: the caller's promise.
        unsafe { set_up(argc, argv) };
    }
}

/// Starts Julia with `arguments`, which are those of `julia`, its own name first. While Julia starts, `meanwhile` runs
/// on another thread with the path of the system image.
pub fn start(launch: &Launch, arguments: Vec<OsString>, meanwhile: fn(&Path)) {
    let mut argv: Vec<*mut c_char> = arguments.iter().map(|argument| leak(argument)).collect();
    let mut argc = argv.len() as c_int;
    argv.push(std::ptr::null_mut());
    let mut argv = argv.leak().as_mut_ptr();
    // SAFETY: there is no other thread yet, the strings are never freed, and this is the order of Julia's own `main`.
    unsafe {
        match &launch.library_path {
            Some(value) => std::env::set_var(LIBRARY_PATH_VARIABLE, value),
            None => std::env::remove_var(LIBRARY_PATH_VARIABLE),
        }
        jl_parse_opts(&mut argc, &mut argv);
        let init: unsafe extern "C" fn(*const c_char, *const c_char) =
            Library::Internal.function(layout::INIT_FUNCTION).unwrap_or_else(|error| crate::fail(error));
        let chosen = chosen_system_image();
        let image = CStr::from_ptr(if chosen.is_null() { jl_get_default_sysimg_path() } else { chosen });
        let image = Path::new(&launch.bindir).join(OsStr::from_bytes(image.to_bytes()));
        let helper = without_signals(|| std::thread::Builder::new().spawn(move || meanwhile(&image)));
        init(leak(&launch.bindir), chosen);
        _ = helper.map(JoinHandle::join);
        jl_set_ARGS(argc, argv);
        match *ENABLE_COMPILE_COUNTER {
            Ok(enable) => enable(),
            Err(ref error) => crate::fail(error),
        }
    }
    heap::install();
}

/// Runs `work` with all signals blocked, so that a thread that it starts receives none that are meant for Julia.
fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: signal sets are plain data, and the thread's own mask is put back.
    unsafe {
        let [mut all, mut before]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
    }
}

/// The image given with `-J`, or null. Embedding would resolve a relative path against Julia's own folder.
fn chosen_system_image() -> *const c_char {
    // SAFETY: both are C strings once the options are parsed, unless an `--output-*` option has cleared the first.
    let (chosen, default) = unsafe {
        let chosen = ((runtime::options_address() + IMAGE_FILE_OFFSET) as *const *const c_char).read();
        if chosen.is_null() {
            return chosen;
        }
        (CStr::from_ptr(chosen), CStr::from_ptr(jl_get_default_sysimg_path()))
    };
    match std::path::absolute(OsStr::from_bytes(chosen.to_bytes())) {
        Ok(path) if chosen != default => leak(path.as_os_str()),
        _ => std::ptr::null(),
    }
}

fn leak(text: &OsStr) -> *mut c_char {
    CString::new(text.as_bytes()).expect("arguments of a process hold no NUL").into_raw()
}

/// Has `handler` run after a normal end, `exit(n)` and an uncaught error, when Julia's own exit hooks are done.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler lives as long as the process.
    unsafe { libc::atexit(handler) };
}

pub fn run_script() -> ! {
    let start = runtime::global(&["Base", "_start"]).unwrap_or_else(|error| crate::fail(error));
    // SAFETY: this is Julia's main thread, `_start` is what `julia` itself calls, and both types are rooted pointers.
    let status = unsafe {
        let (handle, start) = (weak_handle_unchecked!(), std::mem::transmute::<Rooted, Value>(start));
        handle.local_scope::<_, 1>(|mut frame| match start.call(&mut frame, []) {
            // Julia 1.10 returns `nothing`, and calls `exit` itself on an error.
            Ok(status) => {
                let status = std::mem::transmute::<Value, Rooted>(status);
                heap::read(|heap| status.get(heap).data().integer()).flatten().unwrap_or(0) as c_int
            }
            Err(_) => 1,
        })
    };
    // SAFETY: Julia is not used after its exit hooks, except to read objects.
    unsafe {
        jl_sys::jl_atexit_hook(status);
        libc::exit(status)
    }
}
