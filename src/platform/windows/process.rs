//! Starts and ends Julia's processes. Windows cannot send a signal to one process, so asking it to stop ends it.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGSEGV};

use crate::platform::Change;
use crate::platform::signals::Catcher;

const POLL: Duration = Duration::from_millis(2);

/// A process that shares jlat's console. It is killed on drop, so that not even a panic leaves it running.
pub struct Watched(Arc<Mutex<Child>>);

impl Watched {
    /// `on_change` is called from another thread.
    pub fn spawn(command: &mut Command, on_change: impl Fn(Change) + Send + 'static) -> io::Result<Self> {
        let child = Arc::new(Mutex::new(command.spawn()?));
        let polled = child.clone();
        std::thread::spawn(move || {
            while matches!(lock(&polled).try_wait(), Ok(None)) {
                std::thread::sleep(POLL);
            }
            on_change(Change::Exited);
        });
        Ok(Self(child))
    }

    pub fn send(&self, signal: i32) {
        let mut child = lock(&self.0);
        signal_group(&child, signal);
        let _ = child.kill();
    }

    /// The console has given Ctrl-C to all of its processes already.
    pub fn relay(&mut self, _signal: i32) {}

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        lock(&self.0).wait()
    }

    /// [`send`](Self::send) has ended the descendants already. After a crash, libuv's job object ends those that were
    /// not detached.
    pub fn kill_descendants(&self) {}
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = lock(&self.0).kill();
    }
}

fn lock(child: &Mutex<Child>) -> MutexGuard<'_, Child> {
    child.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The signal that the same ending would have been on Unix.
pub fn ending_signal(exit: ExitStatus) -> Option<i32> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
    const UNHANDLED_EXCEPTIONS: std::ops::Range<u32> = 0xc000_0000..0xc001_0000;
    match exit.code()?.cast_unsigned() {
        STATUS_CONTROL_C_EXIT => Some(SIGINT),
        status => UNHANDLED_EXCEPTIONS.contains(&status).then_some(SIGSEGV),
    }
}

pub fn suspend_self() {}

/// Starts a process that does not hear the console's Ctrl-C.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()
}

/// Ends the process and its descendants. The open handle in `leader` keeps its id from being reused.
pub fn signal_group(leader: &Child, _signal: i32) {
    let mut taskkill = Command::new("taskkill");
    let _ = taskkill.args(["/T", "/F", "/PID", &leader.id().to_string()]).stdin(Stdio::null()).output();
}

/// Gives jlat's streams, Ctrl-C and exit status to `command`. It returns only if that cannot start.
pub fn hand_over(command: &mut Command) -> io::Error {
    match Catcher::new(|_| {}).and_then(|_catcher| command.status()) {
        Ok(exit) => std::process::exit(exit.code().unwrap_or(1)),
        Err(error) => error,
    }
}
