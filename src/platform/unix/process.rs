//! Starts, signals and ends Julia's processes.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process, kill_process_group, waitid};
use signal_hook::consts::{SIGCONT, SIGTSTP, SIGWINCH};

#[cfg(target_os = "linux")]
use super::adoption::Descendants;
#[cfg(not(target_os = "linux"))]
use super::census::Descendants;
use super::witness::Witness;
use crate::platform::Change;

/// A process that shares jlat's terminal. It is killed on drop, so that not even a panic leaves it running.
pub struct Watched {
    child: Child,
    descendants: Descendants,
    witness: Option<Witness>,
}

impl Watched {
    /// `on_change` is called from another thread.
    pub fn spawn(command: &mut Command, on_change: impl Fn(Change) + Send + 'static) -> io::Result<Self> {
        let (child, descendants) = Descendants::spawn(command)?;
        let pid = Pid::from_child(&child);
        std::thread::spawn(move || {
            while let Some(signal) = wait_for_stop(pid) {
                if signal == SIGTSTP {
                    on_change(Change::Suspended);
                }
            }
            on_change(Change::Exited);
        });
        Ok(Self { child, descendants, witness: Some(Witness::new()) })
    }

    pub fn send(&self, signal: i32) {
        self.descendants.note();
        let _ = Signal::from_named_raw(signal).map(|signal| kill_process(Pid::from_child(&self.child), signal));
    }

    /// Passes on a signal that jlat has just caught, unless the process got it too.
    pub fn relay(&mut self, signal: i32) {
        // The witness cannot see these signals, since they do not end it, and sending one twice does no harm.
        let is_unseen = [SIGTSTP, SIGCONT, SIGWINCH].contains(&signal);
        if is_unseen || !self.witness.as_mut().is_some_and(Witness::saw_signal) {
            self.send(signal);
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.witness = None;
        self.child.wait()
    }

    /// Kills what the process left running. Call this after [`wait`](Self::wait).
    pub fn kill_descendants(&self) {
        self.descendants.kill();
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The signal that stopped the process, or `None` once it has ended.
fn wait_for_stop(pid: Pid) -> Option<i32> {
    // The process is not reaped, so that its id cannot be reused while signals are still sent to it.
    let options = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    let signal = retry_on_intr(|| waitid(WaitId::Pid(pid), options)).ok()??.stopping_signal()?;
    let _ = waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
    Some(signal)
}

pub fn ending_signal(exit: ExitStatus) -> Option<i32> {
    exit.signal()
}

/// Stops jlat until the shell's `fg` or `bg`.
pub fn suspend_self() {
    let _ = kill_process(getpid(), Signal::STOP);
}

/// Starts a process that the terminal does not signal, and whose children [`signal_group`] reaches too.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub fn signal_group(leader: &Child, signal: i32) {
    let _ = Signal::from_named_raw(signal).map(|signal| kill_process_group(Pid::from_child(leader), signal));
}

/// Gives jlat's streams, signals and exit status to `command`. It returns only if that cannot start.
pub fn hand_over(command: &mut Command) -> io::Error {
    command.exec()
}
