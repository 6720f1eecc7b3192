//! Unwinds the running task's stack, and decodes the words of Julia's backtraces and samples.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::heap::{self, Returned, Rooted};
use super::library::functions;
use super::{layout, runtime};

unsafe extern "C" {
    fn jl_backtrace_from_here(return_stack_pointers: c_int, skip: c_int) -> Returned;
}

functions! { Internal:
    SAMPLE_CAPACITY = "jl_profile_maxlen_data" fn() -> usize;
    LOCK_SAMPLER = "jl_lock_profile_wr" fn();
    UNLOCK_SAMPLER = "jl_unlock_profile_wr" fn();
    TASK_STACK = "jl_active_task_stack" fn(usize, *mut usize, *mut usize, *mut usize, *mut usize);
    RETURN_ADDRESSES = "unw_backtrace" fn(*mut usize, c_int) -> c_int;
}

#[derive(Clone, Copy)]
pub enum Entry<'r> {
    /// An address within a call instruction.
    Native(usize),
    /// `statement` counts from 1.
    Interpreted { code: Option<Rooted<'r>>, statement: usize },
}

impl Entry<'_> {
    pub fn address(&self) -> Option<usize> {
        match *self {
            Self::Native(address) => Some(address),
            Self::Interpreted { .. } => None,
        }
    }
}

/// The part of the running task's stack that is in use.
pub struct LiveStack(Range<usize>);

/// The stack slot in which a call stored its return address, and that address.
#[derive(Clone, Copy)]
pub struct Footprint {
    at: usize,
    address: usize,
}

/// A snapshot of the interpreter's frames. Two are equal only if taken at the same statements of the same code.
#[derive(PartialEq, Eq)]
pub struct InterpreterState {
    frames: Vec<(usize, [usize; layout::INTERPRETER_WORDS])>,
    /// This changes with each collection, after which other code may have the same address.
    gc_time: u64,
    statement: Option<(usize, u32)>,
}

impl LiveStack {
    /// `None` on a thread that is not Julia's, and on a stack that Julia does not know.
    pub fn current() -> Option<Self> {
        let mut bounds = [0; 4];
        let [active_start, active_end, start, end] = bounds.each_mut();
        // SAFETY: the function only writes the bounds of the task's stack to these four words.
        unsafe {
            let task = Some(jlrs_sys::jlrs_current_task() as usize).filter(|&task| task != 0)?;
            TASK_STACK.as_ref().ok()?(task, active_start, active_end, start, end);
        }
        let here = bounds.as_ptr() as usize;
        (bounds[2]..bounds[3]).contains(&here).then(|| Self(here..bounds[3]))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// The interpreter flags its frames in the list of GC frames, and keeps its position in the words before each.
    pub fn interpreter_state(&self) -> InterpreterState {
        const IS_INTERPRETERS: usize = 2;
        const BEFORE: usize = layout::INTERPRETER_WORDS * size_of::<usize>();
        let mut frames = Vec::new();
        // SAFETY: a GC frame starts with its flags and the frame before it, and the other words are on this stack.
        unsafe {
            let mut frame = jl_sys::jl_get_pgcstack().read() as usize;
            while frame != 0 {
                let [flags, outer] = (frame as *const [usize; 2]).read_volatile();
                if flags & IS_INTERPRETERS != 0 && self.0.contains(&frame.wrapping_sub(BEFORE)) {
                    frames
                        .push((frame, ((frame - BEFORE) as *const [usize; layout::INTERPRETER_WORDS]).read_volatile()));
                }
                frame = outer;
            }
        }
        InterpreterState { frames, gc_time: runtime::gc_time(), statement: runtime::statement_identity() }
    }

    /// Whether the return address is still in its slot, which suggests that the call has not returned.
    pub fn has(&self, footprint: Footprint) -> bool {
        let is_live = self.0.contains(&footprint.at) && footprint.at.is_multiple_of(size_of::<usize>());
        // SAFETY: it is an aligned word of this task's stack.
        is_live && unsafe { (footprint.at as *const usize).read_volatile() } == footprint.address
    }
}

/// Unwinds with Julia's unwinder, and gives `visit` the whole stack, innermost first, with each entry's likely
/// footprint. It may collect garbage.
pub fn whole<T>(visit: impl for<'r> FnOnce(&[Entry<'r>], &[Footprint]) -> T) -> Option<T> {
    let [words, stack_pointers] = heap::may_call_julia().then(|| {
        unwinding(|| {
            // SAFETY: this thread may allocate, and the result is read at once.
            let trace = unsafe { jl_backtrace_from_here(1, 0).rooted() };
            heap::read(|heap| {
                [0, 2].map(|index| trace.get(heap).items().get(index).map_or_else(Vec::new, |words| words.words()))
            })
        })
    })??;
    // SAFETY: these frames are still running, so the code that they interpret is alive.
    let (positions, entries): (Vec<_>, Vec<_>) = decode(&words, |address| unsafe { Rooted::at(address) }).unzip();
    let footprints = positions.into_iter().map(|position| Footprint {
        at: stack_pointers.get(position).map_or(0, |above| above.wrapping_sub(size_of::<usize>())),
        address: words[position].wrapping_add(1),
    });
    Some(visit(&entries, &footprints.collect::<Vec<_>>()))
}

/// At most `limit` of the innermost entries, without the interpreter's. `None` where only Julia can unwind.
pub fn innermost(limit: u16) -> Option<Vec<Entry<'static>>> {
    let unwind = *RETURN_ADDRESSES.as_ref().ok().filter(|_| heap::may_call_julia())?;
    let mut addresses: Vec<usize> = Vec::with_capacity(limit.into());
    // SAFETY: the unwinder writes at most `limit` addresses, and returns how many.
    unsafe {
        let count = unwinding(|| unwind(addresses.as_mut_ptr(), limit.into()));
        addresses.set_len(count.try_into().ok()?);
    }
    Some(addresses.into_iter().map(|address| Entry::Native(address.wrapping_sub(1))).collect())
}

static SAMPLER_LOCKS_LOADER: AtomicBool = AtomicBool::new(false);

/// Says whether this Julia's sampler takes the loader's lock before its own, as newer releases do.
pub fn set_sampler_locks_loader(does: bool) {
    SAMPLER_LOCKS_LOADER.store(does, Ordering::Relaxed);
}

/// Runs `unwind` with Julia's sampler shut out, if the profiler has been set up.
///
/// The two can deadlock: the sampler waits for this thread to answer a signal, while one of them waits for the dynamic
/// loader's lock that the other holds. So this takes whichever lock the sampler takes first, its own or the loader's.
/// Taking the second would deadlock too.
fn unwinding<T>(unwind: impl FnOnce() -> T) -> T {
    // A sample may still be under way after the profiler has stopped, so what counts is whether it has a buffer.
    // SAFETY: the function only reads a number.
    if !SAMPLE_CAPACITY.as_ref().is_ok_and(|capacity| unsafe { capacity() } > 0) {
        return unwind();
    }
    // SAFETY: the callers may call Julia. The GC is off meanwhile, since it would have to wait for a thread that is
    // blocked on the lock.
    unsafe {
        let was_enabled = jl_sys::jl_gc_enable(0);
        let result = match (&*LOCK_SAMPLER, &*UNLOCK_SAMPLER) {
            (Ok(lock), Ok(unlock)) if !SAMPLER_LOCKS_LOADER.load(Ordering::Relaxed) => {
                lock();
                let result = unwind();
                unlock();
                result
            }
            _ => with_loader_locked(unwind),
        };
        jl_sys::jl_gc_enable(was_enabled);
        result
    }
}

#[cfg(target_os = "linux")]
fn with_loader_locked<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "C" fn visit(_: *mut libc::dl_phdr_info, _: usize, run: *mut libc::c_void) -> c_int {
        // SAFETY: `run` points to the closure below.
        unsafe { (*run.cast::<&mut dyn FnMut()>())() };
        1
    }
    let (mut work, mut result) = (Some(work), None);
    let mut run: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
    // SAFETY: the lock is recursive, and the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut run).cast()) };
    result.expect("the program itself is always loaded")
}

#[cfg(not(target_os = "linux"))]
fn with_loader_locked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Decodes a sample without the code of the interpreter's frames, which may have been freed since the sample was taken.
pub fn sampled_entries(words: &[usize]) -> Vec<Entry<'static>> {
    decode(words, |_| None).map(|(_, entry)| entry).collect()
}

/// Each entry with the position of its first word.
fn decode<'r>(
    words: &[usize],
    object_at: impl Fn(usize) -> Option<Rooted<'r>>,
) -> impl Iterator<Item = (usize, Entry<'r>)> {
    const INTERPRETER_TAG: usize = 1;
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let position = next;
            match *words.get(position..)? {
                // The descriptor packs the counts of objects and of integers that follow, a tag and the statement.
                [usize::MAX, descriptor, ref rest @ ..] => {
                    let (objects, integers) = (descriptor & 7, (descriptor >> 3) & 7);
                    next += 2 + objects + integers;
                    if (descriptor >> 6) & 15 == INTERPRETER_TAG {
                        let code = rest.first().filter(|_| objects > 0).and_then(|&address| object_at(address));
                        return Some((position, Entry::Interpreted { code, statement: (descriptor >> 10) + 1 }));
                    }
                }
                [address, ..] => {
                    next += 1;
                    return Some((position, Entry::Native(address)));
                }
                [] => return None,
            }
        }
    })
}
