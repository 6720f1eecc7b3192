//! The files that the script opens or looks for, through Julia's streams or through libuv.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Installed;
use crate::capture::record::{FileStamp, Probe, Record};
use crate::julia::library::Library;
use crate::patch::{Calls, Original, Plan};
use crate::{fault, recorder};

/// Once this many paths are known, only `.jl` and `.toml` files are added.
const MAX_SOUGHT: usize = 5000;

type Open = extern "C" fn(*const c_char, c_int, c_uint) -> c_int;

static OPEN: Original<Open> = Original::new();
static OPEN_LARGE: Original<Open> = Original::new();
static STAT: Original<extern "C" fn(*const c_char, usize) -> c_int> = Original::new();
static NOTES_INPUTS: AtomicBool = AtomicBool::new(false);

pub fn install_outputs() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: these take their optional third argument in the register that a fixed one would be in.
    unsafe {
        plan.redirect(Calls::From(Library::Internal), "open", &OPEN, open)?;
        plan.redirect(Calls::From(Library::Internal), "open64", &OPEN_LARGE, open_large)?;
    }
    plan.apply()
}

/// Also records outputs, since a file that the script wrote itself must not count as an input.
pub fn install_inputs() -> Installed {
    NOTES_INPUTS.store(true, Ordering::Relaxed);
    install_outputs()?;
    let mut plan = Plan::default();
    // SAFETY: `jl_stat` takes a path and a buffer.
    unsafe { plan.redirect(Calls::FromSystemImage, "jl_stat", &STAT, stat) }?;
    plan.apply()
}

extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller of `open` passes a C string.
    note_opening(unsafe { CStr::from_ptr(path) }, flags);
    OPEN.get()(path, flags, mode)
}

extern "C" fn open_large(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller of `open64` passes a C string.
    note_opening(unsafe { CStr::from_ptr(path) }, flags);
    OPEN_LARGE.get()(path, flags, mode)
}

/// Julia's package loader only checks that a package's sources exist, and leaves reading them to a child process. So a
/// `stat` of code counts as an input too.
extern "C" fn stat(path: *const c_char, buffer: usize) -> c_int {
    // SAFETY: the caller of `jl_stat` passes a C string.
    let name = unsafe { CStr::from_ptr(path) };
    if is_code(name) {
        note_input(name);
    }
    STAT.get()(path, buffer)
}

fn is_code(path: &CStr) -> bool {
    [b".jl".as_slice(), b".toml"].iter().any(|ending| path.to_bytes().ends_with(ending))
}

fn note_opening(path: &CStr, flags: c_int) {
    // A forked child opens /dev/null before it starts its program, and may take no lock there.
    let is_device = [b"/dev/".as_slice(), b"/proc/"].iter().any(|folder| path.to_bytes().starts_with(folder));
    if is_device || flags & libc::O_DIRECTORY != 0 {
        return;
    }
    if flags & libc::O_ACCMODE != libc::O_RDONLY {
        note_output(path);
    } else if NOTES_INPUTS.load(Ordering::Relaxed) {
        note_input(path);
    }
}

fn note_output(path: &CStr) {
    fault::at_work(Probe::Outputs);
    recorder::with(|recorder| {
        recorder.write(&Record::Output { path: absolute(path)? });
        recorder.flush();
        Some(())
    });
}

/// A file is recorded again only if it has changed since.
fn note_input(path: &CStr) {
    static SOUGHT: LazyLock<Mutex<FxHashMap<String, Option<FileStamp>>>> = LazyLock::new(Mutex::default);
    recorder::with(|recorder| {
        let mut sought = SOUGHT.lock().unwrap_or_else(PoisonError::into_inner);
        let path = absolute(path).filter(|_| sought.len() < MAX_SOUGHT || is_code(path))?;
        let stamp = FileStamp::of(path.as_ref());
        (sought.insert(path.clone(), stamp) != Some(stamp)).then(|| recorder.write(&Record::Sought { path, stamp }))
    });
}

fn absolute(path: &CStr) -> Option<String> {
    std::path::absolute(path.to_str().ok()?).ok()?.into_os_string().into_string().ok()
}
