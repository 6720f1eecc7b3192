//! Watches a worker until it is gone, and ends it when time is up or the user says so.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::Request;
use super::descendants::Descendants;
use super::signals::Catcher;
use super::terminal::{Settings, in_foreground};
use crate::capture::launch::monotonic_now;
use crate::capture::record::{Nanos, Outcome, Status};

const TICK: Nanos = 100_000_000;
/// How long Julia gets to flush the script's output and run its exit hooks.
const GRACE: Nanos = 1_000_000_000;
const TIMED_OUT: i32 = 124;

pub struct Ending {
    pub outcome: Outcome,
    /// A second Ctrl-C, which asks jlat to quit at once.
    pub repeated_signal: Option<i32>,
}

enum Event {
    Exited,
    Signal(i32),
}

/// Why and when a run was cut short.
#[derive(Clone, Copy)]
struct Cut {
    at: Nanos,
    status: Status,
    exit_code: i32,
}

/// Killed on drop, so that not even a panic leaves it running.
struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn run(command: &mut Command, request: &Request, origin: Nanos, on_tick: impl FnMut(Nanos)) -> Result<Ending> {
    let (sender, events) = mpsc::channel();
    let notify = move |event| _ = sender.send((monotonic_now() - origin, event));
    let notify_of_signal = notify.clone();
    let _catcher = Catcher::new(move |signal| notify_of_signal(Event::Signal(signal)))?;
    let settings = Settings::save();

    let executable = Path::new(command.get_program()).to_owned();
    let mut worker = Worker(command.spawn().with_context(|| {
        format!("cannot start the worker {} (delete it, and jlat builds it again)", executable.display())
    })?);
    let pid = Pid::from_child(&worker.0);
    let descendants = Descendants::adopt(pid, &executable);
    std::thread::spawn(move || {
        // Not reaping it keeps the process id from being reused while signals are still sent to it.
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
        notify(Event::Exited);
    });

    let mut watch = Watch { pid, cut: None, interrupts: 0 };
    let at = watch.until_exit(&events, request, origin, on_tick);
    let outcome = outcome(at, worker.0.wait()?, watch.cut);
    // A script that ends by itself has cleaned up, and keeps what it detached on purpose, as under `julia`.
    if !matches!(outcome.status, Status::Ok | Status::Error) {
        descendants.kill();
        settings.restore_keyboard();
    }
    settings.restore_blocking();
    Ok(Ending { outcome, repeated_signal: (watch.interrupts > 1).then_some(SIGINT) })
}

struct Watch {
    pid: Pid,
    cut: Option<Cut>,
    /// How often Ctrl-C was pressed.
    interrupts: u32,
}

impl Watch {
    /// Returns the time of the exit.
    fn until_exit(
        &mut self,
        events: &Receiver<(Nanos, Event)>,
        request: &Request,
        origin: Nanos,
        mut on_tick: impl FnMut(Nanos),
    ) -> Nanos {
        let now = || monotonic_now() - origin;
        let deadline = request.timeout.and_then(|limit| limit.as_nanos().try_into().ok()).unwrap_or(Nanos::MAX);
        let mut next_tick = TICK;
        loop {
            let wake = if self.cut.is_none() { next_tick.min(deadline) } else { next_tick };
            match events.recv_timeout(Duration::from_nanos(wake.saturating_sub(now()))) {
                Ok((at, Event::Exited)) => return at,
                Ok((at, Event::Signal(signal))) => self.interrupt(at, signal),
                Err(_) => {}
            }
            let at = now();
            match self.cut {
                Some(cut) if at >= cut.at + GRACE || self.interrupts > 1 => self.send(Signal::KILL),
                Some(_) => {}
                None if at >= deadline => self.stop(Cut { at, status: Status::Timeout, exit_code: TIMED_OUT }),
                None if request.cancel.load(Ordering::SeqCst) => self.stop(interrupted(at, SIGINT)),
                None => {}
            }
            if at >= next_tick {
                on_tick(at);
                next_tick = now() + TICK;
            }
        }
    }

    fn interrupt(&mut self, at: Nanos, signal: i32) {
        self.interrupts += u32::from(signal == SIGINT);
        match self.cut {
            Some(_) => {}
            // The terminal sent it to the worker as well, and Julia skips its exit hooks on a second signal.
            None if signal == SIGINT && in_foreground() => self.cut = Some(interrupted(at, signal)),
            None => self.stop(interrupted(at, signal)),
        }
    }

    fn stop(&mut self, cut: Cut) {
        self.cut = Some(cut);
        self.send(Signal::TERM);
    }

    fn send(&self, signal: Signal) {
        let _ = kill_process(self.pid, signal);
    }
}

fn interrupted(at: Nanos, signal: i32) -> Cut {
    Cut { at, status: Status::Interrupted, exit_code: 128 + signal }
}

fn outcome(at: Nanos, exit: ExitStatus, cut: Option<Cut>) -> Outcome {
    let (status, exit_code) = match (cut, exit.signal()) {
        (Some(cut), _) => (cut.status, cut.exit_code),
        (None, Some(signal @ (SIGINT | SIGTERM | SIGHUP))) => (Status::Interrupted, 128 + signal),
        (None, Some(signal)) => (Status::Crashed, 128 + signal),
        (None, None) if exit.success() => (Status::Ok, 0),
        (None, None) => (Status::Error, exit.code().unwrap_or(1)),
    };
    Outcome { at, status, exit_code, cut_at: cut.map(|cut| cut.at.min(at)) }
}
