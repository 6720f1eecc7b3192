//! Tells a signal that was sent to jlat alone from one that was sent to its whole process group.
//!
//! A terminal, or `kill %1`, signals the group, and so the worker too. Passing that on would be a second signal, on
//! which Julia skips its exit hooks. A signal does not say where else it went, so an idle shell waits in the group as a
//! witness: if it has died, the signal went to the group.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

/// The shell answers each line that it is sent. It handles a pending signal before it answers, and the traps only
/// prevent core dumps.
const SCRIPT: &str = "trap exit QUIT ABRT TRAP XCPU SYS; while read -r line; do echo; done";

/// The idle shell. If none could be started, every signal counts as sent to jlat alone.
pub struct Witness(Option<Child>);

impl Witness {
    pub fn new() -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Self(shell.spawn().ok())
    }

    /// Whether the signal that jlat has just caught went to the group. This works only for a signal that ends a shell.
    pub fn saw_signal(&mut self) -> bool {
        let Some(shell) = &mut self.0 else { return false };
        // Ctrl-Z may have stopped the shell.
        let _ = kill_process(Pid::from_child(shell), Signal::CONT);
        let pipes = shell.stdin.as_mut().zip(shell.stdout.as_mut());
        let answer =
            pipes.map(|(question, answer)| question.write_all(b"\n").and_then(|()| answer.read_exact(&mut [0])));
        let has_ended = matches!(answer, Some(Err(_)));
        if has_ended {
            *self = Self::new();
        }
        has_ended
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill();
            let _ = shell.wait();
        }
    }
}
