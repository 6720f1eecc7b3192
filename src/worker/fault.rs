//! Records the worker's own crashes in the capture, so that the script is not blamed. Tests can break a probe here.
//!
//! Julia takes fatal signals in its ordinary work, for safepoints and stack overflows, and a script may crash it. So a
//! signal is jlat's fault only when the processor raised it while this thread was recording, and every other signal
//! goes on to Julia's handler.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::fmt::{Arguments, Write};
use std::fs::File;
use std::sync::{Mutex, OnceLock};

use crate::capture::launch::{Launch, Sabotage};
use crate::capture::record::{Fault, Probe, Record};
use crate::capture::writer::Writer;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
const MESSAGE_BYTES: usize = 4096;

/// The writer and record that report a crash. They are made beforehand, since a signal handler cannot allocate.
static LAST_WORDS: Mutex<Option<(Writer<File>, Record)>> = Mutex::new(None);
static JULIAS_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();
static SABOTAGE: OnceLock<(Probe, Sabotage)> = OnceLock::new();

thread_local! {
    /// The probe whose hook this thread entered or returned to last.
    static AT_WORK: Cell<Option<Probe>> = const { Cell::new(None) };
    static RECORDING: Cell<bool> = const { Cell::new(false) };
}

/// Makes every panic write a `Fault` record to `capture`. Call this before anything can panic.
pub fn prepare(launch: &Launch, capture: File) {
    let fault = Fault { probe: None, message: String::with_capacity(MESSAGE_BYTES) };
    *LAST_WORDS.lock().expect("nothing has panicked yet") = Some((Writer::new(capture), Record::Fault(fault)));
    launch
        .sabotage
        .filter(|(probe, _)| !launch.without.contains(probe))
        .inspect(|&sabotage| _ = SABOTAGE.set(sabotage));
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let message: String = panic.payload_as_str().unwrap_or_default().chars().take(MESSAGE_BYTES / 8).collect();
        die(libc::SIGABRT, format_args!("panic at {place}: {message}"))
    }));
}

/// Puts a handler in front of Julia's for each fatal signal. Call this once Julia has installed its own.
pub fn watch_signals() {
    // SAFETY: `sigaction` is plain data. Each new handler keeps the flags of Julia's, which is known before it can run.
    unsafe {
        let julias = JULIAS_HANDLERS.get_or_init(|| {
            SIGNALS.map(|signal| {
                let mut action = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                action
            })
        });
        // Julia installs no handlers under `--handle-signals=no`.
        for (signal, action) in SIGNALS.into_iter().zip(julias).filter(|(_, it)| it.sa_flags & libc::SA_SIGINFO != 0) {
            let ours = libc::sigaction { sa_sigaction: on_signal as *const () as usize, ..*action };
            libc::sigaction(signal, &ours, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &mut libc::siginfo_t, context: *mut c_void) {
    const SEGV_ACCERR: c_int = 2;
    // A signal from `kill` has a code that is not positive. A fault on a protected page is a safepoint of Julia's,
    // which a recording thread can reach because SIGTERM runs Julia's exit hooks on top of any frame.
    if RECORDING.get() && info.si_code > 0 && (signal, info.si_code) != (libc::SIGSEGV, SEGV_ACCERR) {
        // SAFETY: these signals come with an address.
        die(signal, format_args!("signal {signal} at address {:p}", unsafe { info.si_addr() }));
    }
    let mut julias = SIGNALS.iter().zip(JULIAS_HANDLERS.get().into_iter().flatten());
    if let Some((_, action)) = julias.find(|&(&known, _)| known == signal) {
        // SAFETY: a handler with `SA_SIGINFO` has this signature.
        let handler: extern "C" fn(c_int, &mut libc::siginfo_t, *mut c_void) =
            unsafe { std::mem::transmute(action.sa_sigaction) };
        handler(signal, info, context);
    }
}

/// Writes the fault and ends the process, bypassing Julia's handler, whose backtrace would blame the script.
fn die(signal: c_int, message: Arguments) -> ! {
    if let Ok(mut last_words) = LAST_WORDS.try_lock()
        && let Some((writer, record)) = &mut *last_words
    {
        if let Record::Fault(fault) = record {
            fault.probe = AT_WORK.get();
            _ = fault.message.write_fmt(message);
        }
        _ = writer.append(record).and_then(|()| writer.flush());
    }
    // SAFETY: these calls have no preconditions.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

/// Names the probe to blame if this thread crashes. Each hook calls this as it begins.
pub fn at_work(probe: Probe) {
    AT_WORK.set(Some(probe));
}

/// Runs a call into Julia, and then restores the probe to blame, which hooks within the call may have changed.
pub fn resuming_after<T>(call: impl FnOnce() -> T) -> T {
    let probe = AT_WORK.get();
    let result = call();
    AT_WORK.set(probe);
    result
}

/// What this thread does next belongs to no probe.
pub fn rest() {
    AT_WORK.set(None);
}

/// Like [`recording`], for a probe that has no hook of its own.
pub fn recording_for(probe: Probe, work: impl FnOnce()) {
    resuming_after(|| {
        at_work(probe);
        recording(work);
    });
}

/// Runs code that does not enter Julia, and in which a fatal signal is therefore jlat's fault.
pub fn recording<T>(work: impl FnOnce() -> T) -> T {
    let before = RECORDING.replace(true);
    if is_sabotaged(Sabotage::Panic) {
        panic!("a test asked for it");
    } else if is_sabotaged(Sabotage::Crash) {
        // SAFETY: nothing is mapped in the first page, so the process ends here.
        unsafe { std::ptr::without_provenance::<u8>(8).read_volatile() };
    }
    let result = work();
    RECORDING.set(before);
    result
}

/// Whether a test has asked for the probe at work to be broken in this way.
pub fn is_sabotaged(how: Sabotage) -> bool {
    SABOTAGE.get().is_some_and(|&(probe, asked)| asked == how && AT_WORK.get() == Some(probe))
}
