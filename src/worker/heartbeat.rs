//! A thread outside Julia that updates the capture even while Julia is stuck, and kills the worker if jlat is gone.

use std::time::Duration;

use rustix::process::{Signal, getpid, kill_process};

use crate::probes;

const INTERVAL: Duration = Duration::from_millis(50);

/// Call this after Julia has started, so that the thread inherits Julia's signal mask.
pub fn spawn(parent_pid: u32) {
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(INTERVAL);
            probes::tick();
            if std::os::unix::process::parent_id() != parent_pid {
                let _ = kill_process(getpid(), Signal::KILL);
            }
        }
    });
}
