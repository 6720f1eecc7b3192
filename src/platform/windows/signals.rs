//! Ctrl-C and Ctrl-Break, which the C runtime turns into signals.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use signal_hook::SigId;
use signal_hook::consts::SIGBREAK;
pub use signal_hook::consts::{SIGINT, SIGTERM};

// These never arrive. They have their numbers from Linux, so that exit statuses mean the same.
pub const SIGHUP: i32 = 1;
pub const SIGKILL: i32 = 9;
pub const SIGALRM: i32 = 14;
pub const SIGCONT: i32 = 18;
pub const SIGTSTP: i32 = 20;
pub const SIGPROF: i32 = 27;

/// The signals that ask a program to stop.
pub const STOPPING: [i32; 2] = [SIGINT, SIGBREAK];
pub const HARMLESS: [i32; 0] = [];
pub const ORDINARY: [i32; 0] = [];

const POLL: Duration = Duration::from_millis(10);

/// A thread that calls back with each signal, until this is dropped.
pub struct Listener {
    registered: Vec<SigId>,
    _keeps_thread: mpsc::Sender<()>,
}

impl Listener {
    pub fn start(signals: &[i32], mut on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        let latest = Arc::new(AtomicUsize::new(0));
        let register = |&signal: &i32| signal_hook::flag::register_usize(signal, latest.clone(), signal as usize);
        let registered = signals.iter().map(register).collect::<io::Result<_>>()?;
        let (_keeps_thread, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            while dropped.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let signal @ 1.. = latest.swap(0, Ordering::SeqCst) {
                    on_signal(signal as i32);
                }
            }
        });
        Ok(Self { registered, _keeps_thread })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        for &id in &self.registered {
            signal_hook::low_level::unregister(id);
        }
    }
}

/// Keeps all of `signals`, since Windows has no `nohup` to respect.
pub fn heard(signals: Vec<i32>) -> Vec<i32> {
    signals
}
