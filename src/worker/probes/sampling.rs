//! Julia's sampling profiler, read while it runs so that a killed run keeps its samples.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use super::Installed;
use crate::capture::record::{Nanos, Probe, Record};
use crate::fault;
use crate::julia::backtrace;
use crate::julia::library::{Library, functions};
use crate::patch::image::Image;
use crate::recorder::{self, stacks};

/// At 1 ms, sampling slows compilation by a quarter.
pub const INTERVAL: Nanos = 5_000_000;
/// About a quarter of an hour of deep stacks. Pages cost memory only once they are filled.
const BUFFER_WORDS: usize = 64 << 20;

functions! { Internal:
    INIT = "jl_profile_init" fn(usize, u64) -> c_int;
    START = "jl_profile_start_timer" fn(u8) -> c_int;
    STOP = "jl_profile_stop_timer" fn();
    DATA = "jl_profile_get_data" fn() -> *const usize;
    LENGTH = "jl_profile_len_data" fn() -> usize;
}

/// The buffer and how many of its words have been read, while sampling.
static PROGRESS: Mutex<Option<(usize, usize)>> = Mutex::new(None);

/// Whether Julia's sampler takes the dynamic loader's lock before its own. That of 1.12 does, and so do releases of
/// older versions that have the backport.
pub fn locks_loader() -> bool {
    let has_it = |runtime: &Image| runtime.function_named("with_dl_iterate_phdr_lock").is_some();
    cfg!(julia_minor = "12") || Image::of(Library::Internal).is_ok_and(has_it)
}

pub fn start() -> Installed {
    let (init, start, data) = (INIT.clone()?, START.clone()?, DATA.clone()?);
    // SAFETY: the script has not started, so the profiler is idle. Julia 1.10 ignores the argument of `start`.
    let buffer = unsafe { (init(BUFFER_WORDS, INTERVAL) == 0 && start(0) == 0).then(|| data() as usize) };
    *PROGRESS.lock().unwrap_or_else(PoisonError::into_inner) =
        Some((buffer.ok_or("Julia's profiler did not start")?, 0));
    Ok(())
}

pub fn stop() {
    if let (Some(_), Ok(stop)) = (drain(), &*STOP) {
        // SAFETY: the timer is running.
        unsafe { stop() };
        *PROGRESS.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Writes the samples that were taken since the last call. `None` when not sampling.
pub fn drain() -> Option<()> {
    const AWAKE: usize = 1;
    /// The thread, task, cycle counter and state follow the frames, and then two zeros.
    const TRAILER_WORDS: usize = 6;
    let mut progress = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
    let (buffer, read) = progress.as_mut()?;
    fault::at_work(Probe::Sampling);
    // SAFETY: the profiler only appends to its buffer. A script that replaces the buffer ends the sampling.
    let words = unsafe {
        let length = (DATA.as_ref().ok()?() as usize == *buffer).then(|| LENGTH.as_ref().map(|length| length()))?;
        std::slice::from_raw_parts(*buffer as *const usize, length.ok()?)
    };
    while let Some(end) = words.get(*read..)?.windows(3).position(|last| matches!(last, [1 | 2, 0, 0])) {
        let sample = &words[*read..*read + end + 3];
        *read += sample.len();
        if let Some((frames, &[thread, _, _, AWAKE, _, _])) = sample.split_last_chunk::<TRAILER_WORDS>()
            && let Some(stack) = stacks::record(None, &backtrace::sampled_entries(frames), true)
        {
            recorder::with(|recorder| {
                recorder.write(&Record::Sample { thread: thread.saturating_sub(1) as u16, stack })
            });
        }
    }
    Some(())
}
