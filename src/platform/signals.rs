//! Catches the signals that are meant for the script, for as long as it runs.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Ends jlat as the signal would have, had it not been caught.
pub use signal_hook::low_level::emulate_default_handler as obey;

use super::system::signals::{HARMLESS, Listener, ORDINARY, heard};
pub use super::system::signals::{SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPROF, SIGTERM, SIGTSTP, STOPPING};

/// A signal's handler cannot be removed again. So while no `Catcher` wants the signal, `idle` is set, and the handler
/// does to jlat what the signal would have done to Julia.
struct Handler {
    idle: Arc<AtomicBool>,
    catchers: usize,
}

static HANDLERS: Mutex<BTreeMap<i32, Handler>> = Mutex::new(BTreeMap::new());

/// Catches a set of signals until it is dropped: they go to its callback and do not end jlat.
pub struct Catcher {
    _listener: Listener,
    signals: Vec<i32>,
}

impl Catcher {
    /// Catches the signals that ask jlat to stop.
    pub fn new(on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        Self::of(STOPPING.into(), on_signal)
    }

    /// Catches every signal that a script may be sent.
    pub fn of_all(on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        Self::of([&STOPPING[..], &HARMLESS, &ORDINARY].concat(), on_signal)
    }

    fn of(signals: Vec<i32>, on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        let signals = heard(signals);
        let mut handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
        let _listener = Listener::start(&signals, on_signal)?;
        for &signal in &signals {
            let idle = Arc::new(AtomicBool::new(false));
            if !handlers.contains_key(&signal) && !HARMLESS.contains(&signal) {
                signal_hook::flag::register_conditional_default(signal, idle.clone())?;
            }
            let handler = handlers.entry(signal).or_insert(Handler { idle, catchers: 0 });
            handler.catchers += 1;
            handler.idle.store(false, Ordering::SeqCst);
        }
        Ok(Self { _listener, signals })
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        let mut handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
        for (_, handler) in handlers.iter_mut().filter(|(signal, _)| self.signals.contains(signal)) {
            handler.catchers -= 1;
            handler.idle.store(handler.catchers == 0, Ordering::SeqCst);
        }
    }
}

/// From now on, a signal that Julia would outlive does not end jlat, even when no script runs.
pub fn outlive_harmless_signals() -> io::Result<()> {
    Catcher::of(HARMLESS.into(), |_| {}).map(drop)
}
