//! The error that ends a script, in the words that Julia prints.
//!
//! Formatting it a second time would compile code and run the user's `showerror` twice. So the bytes that go to stderr
//! are copied while Julia displays the error, and writes are not intercepted until then.

use std::ffi::c_int;
use std::os::fd::BorrowedFd;
use std::sync::{Mutex, PoisonError};

use super::Installed;
use crate::capture::record::Record;
use crate::julia::library::Library;
use crate::julia::{Returned, methods, runtime};
use crate::patch::invoke::{self, Call, Originals, Wrapper};
use crate::patch::{Calls, Original, Plan};
use crate::{fault, recorder};

const MAX_ERROR_BYTES: usize = 16 << 10;

static WRITE: Original<extern "C" fn(c_int, *const u8, usize) -> isize> = Original::new();
static WRITE_PIECES: Original<extern "C" fn(c_int, *const libc::iovec, c_int) -> isize> = Original::new();
/// The bytes written to stderr, while the error is being displayed. The vector never grows past its capacity, since
/// signal handlers write too and must not allocate.
static COPY: Mutex<Option<Vec<u8>>> = Mutex::new(None);

pub fn install() -> Installed {
    invoke::wrap::<DisplayError>(methods::method_for(&["Base", "display_error"], &["ExceptionStack"])?)
}

struct DisplayError;

impl Wrapper for DisplayError {
    fn originals() -> &'static Originals {
        static ORIGINALS: Originals = Originals::new();
        &ORIGINALS
    }

    fn call(call: Call) -> Returned {
        fault::rest();
        if !WRITE_PIECES.is_known() && intercept_writes().is_err() {
            return call.forward();
        }
        runtime::flush_stderr();
        replace_copy(Some(Vec::with_capacity(MAX_ERROR_BYTES)));
        let nothing = runtime::observe_throw(move || call.forward(), record_copy);
        record_copy();
        nothing
    }
}

fn replace_copy(new: Option<Vec<u8>>) -> Option<Vec<u8>> {
    std::mem::replace(&mut COPY.lock().unwrap_or_else(PoisonError::into_inner), new)
}

fn record_copy() {
    runtime::flush_stderr();
    if let Some(bytes) = replace_copy(None).filter(|bytes| !bytes.is_empty()) {
        recorder::with(|recorder| {
            recorder.write(&Record::Threw { text: String::from_utf8_lossy(&bytes).into_owned() });
            recorder.flush();
        });
    }
}

fn intercept_writes() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: these are the signatures in POSIX.
    unsafe {
        plan.redirect(Calls::From(Library::Internal), "write", &WRITE, write)?;
        plan.redirect(Calls::From(Library::Internal), "writev", &WRITE_PIECES, write_pieces)?;
    }
    plan.apply()
}

extern "C" fn write(descriptor: c_int, start: *const u8, length: usize) -> isize {
    let is_stderr = is_stderr(descriptor);
    let written = WRITE.get()(descriptor, start, length);
    if is_stderr && written > 0 {
        // SAFETY: the system has just read that many bytes there.
        copy(unsafe { std::slice::from_raw_parts(start, written as usize) });
    }
    written
}

extern "C" fn write_pieces(descriptor: c_int, pieces: *const libc::iovec, count: c_int) -> isize {
    let is_stderr = is_stderr(descriptor);
    let written = WRITE_PIECES.get()(descriptor, pieces, count);
    if is_stderr && written > 0 {
        let mut left = written as usize;
        // SAFETY: the system has just read that list.
        for piece in unsafe { std::slice::from_raw_parts(pieces, count as usize) }.iter().filter(|it| it.iov_len > 0) {
            let length = piece.iov_len.min(left);
            // SAFETY: the system has read that many bytes of the piece too.
            copy(unsafe { std::slice::from_raw_parts(piece.iov_base.cast(), length) });
            left -= length;
        }
    }
    written
}

/// Compares files and not descriptors, since Julia writes through a duplicate of stderr, and opens a terminal anew.
fn is_stderr(descriptor: c_int) -> bool {
    let file = |descriptor| rustix::fs::fstat(descriptor).ok().map(|file| (file.st_dev, file.st_ino));
    // SAFETY: the number is valid for a descriptor, and the caller is about to write to it.
    descriptor >= 0 && file(unsafe { BorrowedFd::borrow_raw(descriptor) }) == file(rustix::stdio::stderr())
}

fn copy(bytes: &[u8]) {
    if let Ok(mut copy) = COPY.try_lock()
        && let Some(copy) = &mut *copy
    {
        copy.extend_from_slice(&bytes[..bytes.len().min(MAX_ERROR_BYTES - copy.len())]);
    }
}
