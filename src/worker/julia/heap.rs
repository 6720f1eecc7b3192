//! When Julia's heap may be read, and what keeps an object alive between such times.
//!
//! Objects are read only inside [`read`] or [`read_aside`], whose locks the collector takes before it marks, so
//! nothing that a reader has reached is freed under it, whether or not its thread is one that Julia stops. In return a
//! reader must not reach a safepoint, so whatever calls Julia first asks [`may_call_julia`], and hooks forward their
//! calls between reads.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// A token that proves that the collector frees nothing during `'h`.
#[derive(Clone, Copy)]
pub struct Heap<'h>(PhantomData<(&'h (), *const ())>);

/// An object that something keeps alive during `'r`. Hooks receive their arguments as this type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Rooted<'r>(NonZeroUsize, PhantomData<&'r ()>);

/// An object that is never freed.
pub type Kept = Rooted<'static>;

/// An object that lives until this is dropped.
pub struct Held(Arc<NonZeroUsize>);

/// What a call into Julia returned. Nothing keeps it alive.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Returned(NonZeroUsize);

static READER: Mutex<()> = Mutex::new(());
static READER_ASIDE: Mutex<()> = Mutex::new(());
/// How many threads wait for `READER`.
static WAITING: AtomicUsize = AtomicUsize::new(0);
static ROOTS: Mutex<Roots> = Mutex::new(Roots { kept: Vec::new(), held: Vec::new() });
/// A forked child has no use for the records, and its locks may be held by threads that it lacks.
static FORKED: AtomicBool = AtomicBool::new(false);

struct Roots {
    kept: Vec<NonZeroUsize>,
    held: Vec<Weak<NonZeroUsize>>,
}

thread_local! {
    static READING: Cell<bool> = const { Cell::new(false) };
}

fn roots() -> MutexGuard<'static, Roots> {
    ROOTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `reader` under the lock that holds off the collector and other readers. `None` in a forked child, and when a
/// signal has run Julia's exit hooks on top of a reader.
pub fn read<T>(reader: impl for<'h> FnOnce(Heap<'h>) -> T) -> Option<T> {
    reserve_stack();
    if FORKED.load(Ordering::Relaxed) || READING.replace(true) {
        return None;
    }
    let lock = READER.try_lock().unwrap_or_else(|_| wait_for_reader());
    let result = reader(Heap(PhantomData));
    drop(lock);
    READING.set(false);
    Some(result)
}

/// Spins before it sleeps, since most reads end sooner than a sleeping thread can be woken.
#[cold]
fn wait_for_reader() -> MutexGuard<'static, ()> {
    const TRIES: usize = 1000;
    WAITING.fetch_add(1, Ordering::Relaxed);
    let soon = (0..TRIES).find_map(|_| READER.try_lock().inspect_err(|_| std::hint::spin_loop()).ok());
    let lock = soon.unwrap_or_else(|| READER.lock().unwrap_or_else(PoisonError::into_inner));
    WAITING.fetch_sub(1, Ordering::Relaxed);
    lock
}

/// Waits until no other thread wants to [`read`]. A thread that reads over and over would otherwise starve the rest.
pub fn give_way() {
    while WAITING.load(Ordering::Relaxed) > 0 {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Like [`read`], but only the collector has to wait for it. It is for a thread that is not Julia's, and `reader` must
/// not use the recorder.
pub fn read_aside<T>(reader: impl for<'h> FnOnce(Heap<'h>) -> T) -> T {
    let _lock = READER_ASIDE.lock();
    reader(Heap(PhantomData))
}

/// Makes a stack overflow, which Julia turns into an exception, happen before a lock is taken.
#[inline(never)]
pub fn reserve_stack() {
    std::hint::black_box(&MaybeUninit::<[u8; 48 << 10]>::uninit());
}

/// Whether this thread may allocate on Julia's heap, and so let the collector run.
pub fn may_call_julia() -> bool {
    const RUNNING_JULIA: i8 = 0;
    // SAFETY: a thread has a state exactly when it has a GC stack.
    !READING.get() && unsafe { !jl_sys::jl_get_pgcstack().is_null() && jlrs_sys::jlrs_task_gc_state() == RUNNING_JULIA }
}

impl Rooted<'_> {
    /// # Safety
    /// `address` is zero, or an object that lives as long as the result is used.
    pub unsafe fn at(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(|address| Self(address, PhantomData))
    }

    pub fn address(self) -> usize {
        self.0.get()
    }

    pub(super) fn pointer(self) -> NonZeroUsize {
        self.0
    }
}

impl Kept {
    /// # Safety
    /// `address` is an object that is alive now.
    pub(super) unsafe fn new(address: NonZeroUsize) -> Self {
        roots().kept.push(address);
        Self(address, PhantomData)
    }
}

impl Held {
    /// # Safety
    /// `address` is an object that is alive now.
    pub(super) unsafe fn new(address: NonZeroUsize) -> Self {
        let held = Arc::new(address);
        roots().held.push(Arc::downgrade(&held));
        Self(held)
    }

    pub fn rooted(&self) -> Rooted<'_> {
        Rooted(*self.0, PhantomData)
    }
}

impl Returned {
    #[cfg_attr(not(julia_minor = "12"), allow(dead_code, reason = "only Julia 1.12 has a hook that needs it"))]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// # Safety
    /// This thread has not called Julia since the call that returned it, nor does while the result is used.
    pub unsafe fn rooted<'r>(self) -> Rooted<'r> {
        Rooted(self.0, PhantomData)
    }

    /// # Safety
    /// This thread has not called Julia since the call that returned it.
    pub unsafe fn keep(self) -> Kept {
        // SAFETY: the caller's promise.
        unsafe { Kept::new(self.0) }
    }
}

/// Registers the callbacks for collections and forks. Call this as soon as Julia has started.
pub(super) fn install() {
    // A child's collector needs the roots, so no other thread may hold their lock at the moment of a fork.
    thread_local!(static OVER_FORK: Cell<Option<MutexGuard<'static, Roots>>> = const { Cell::new(None) });
    extern "C" fn before_fork() {
        OVER_FORK.set(Some(roots()));
    }
    extern "C" fn in_parent() {
        OVER_FORK.take();
    }
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
        OVER_FORK.take();
    }
    // SAFETY: the callbacks have the expected signatures, and live as long as the process.
    unsafe {
        jl_sys::jl_gc_set_cb_root_scanner(mark, 1);
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
    }
}

/// The collector's callback: waits for the reads under way, and marks the kept and held objects.
///
/// The wait ends, because Julia's threads are at safepoints, so a reader can only be a thread that Julia does not stop.
unsafe extern "C" fn mark(_full: c_int) {
    let _aside = (!FORKED.load(Ordering::Relaxed)).then(|| READER_ASIDE.lock());
    let _lock = (!READING.get() && !FORKED.load(Ordering::Relaxed)).then(|| READER.lock());
    let Roots { kept, held } = &mut *roots();
    held.retain(|object| object.strong_count() > 0);
    for object in kept.iter().copied().chain(held.iter().filter_map(|object| Some(*object.upgrade()?))) {
        // SAFETY: the GC calls this on a Julia thread while it marks, and the object was live at every earlier GC.
        unsafe { jl_sys::jl_gc_mark_queue_obj(jlrs_sys::jlrs_get_ptls_states(), object.get() as *mut _) };
    }
}
