//! Catches the signals that ask jlat to stop, for as long as a worker runs.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};

/// A handler cannot be removed again, so while `idle` is set it does what the signal would have done.
struct Handlers {
    signals: Vec<i32>,
    idle: Arc<AtomicBool>,
    catchers: usize,
}

static HANDLERS: Mutex<Option<Handlers>> = Mutex::new(None);

/// While it lives, a stop signal goes to its callback and does not end jlat.
pub struct Catcher(Handle);

impl Catcher {
    pub fn new(on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        let mut handlers = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
        let handlers = match &mut *handlers {
            Some(handlers) => handlers,
            empty => empty.insert(Handlers::install()?),
        };
        let mut signals = Signals::new(&handlers.signals)?;
        let catcher = Self(signals.handle());
        handlers.catchers += 1;
        handlers.idle.store(false, Ordering::SeqCst);
        std::thread::spawn(move || signals.forever().for_each(on_signal));
        Ok(catcher)
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        if let Some(handlers) = &mut *HANDLERS.lock().unwrap_or_else(PoisonError::into_inner) {
            handlers.catchers -= 1;
            handlers.idle.store(handlers.catchers == 0, Ordering::SeqCst);
        }
        self.0.close();
    }
}

impl Handlers {
    fn install() -> io::Result<Self> {
        let signals = if under_nohup() { vec![SIGINT, SIGTERM] } else { vec![SIGINT, SIGTERM, SIGHUP] };
        let idle = Arc::new(AtomicBool::new(true));
        for &signal in &signals {
            signal_hook::flag::register_conditional_default(signal, idle.clone())?;
        }
        Ok(Self { signals, idle, catchers: 0 })
    }
}

/// A handler for SIGHUP would undo `nohup`, for the worker too.
fn under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}
