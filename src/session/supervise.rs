//! Watches a worker until it is gone, passes signals on to it, and ends it when time is up.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Program, Request, compiling};
use crate::capture::record::{Nanos, Outcome, Status};
use crate::platform::process::{Watched, ending_signal, suspend_self};
use crate::platform::signals::{Catcher, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGTSTP, STOPPING};
use crate::platform::terminal::Settings;
use crate::platform::{Change, monotonic_now};

const TICK: Nanos = 100_000_000;
/// How long Julia gets to flush the script's output and run its exit hooks.
const GRACE: Nanos = 1_000_000_000;
/// How long `-e` code gets to end on its `InterruptException`. Julia may lose the exception in an idle task, and never
/// throws it in a loop that does not allocate.
const UNWINDING: Nanos = 4 * GRACE;
const TIMED_OUT: i32 = 124;

pub struct Ending {
    pub outcome: Outcome,
    /// A second Ctrl-C, which asks jlat to quit at once.
    pub repeated_signal: Option<i32>,
}

enum Event {
    Process(Change),
    Signal(i32),
}

/// Why and when a run was cut short.
#[derive(Clone, Copy)]
struct Cut {
    at: Nanos,
    status: Status,
    exit_code: i32,
}

pub fn run(
    command: &mut Command,
    request: &Request,
    capture: &Path,
    origin: Nanos,
    on_tick: impl FnMut(Nanos),
) -> Result<Ending> {
    let (sender, events) = mpsc::channel();
    let notify = move |event| _ = sender.send((monotonic_now() - origin, event));
    let notify_of_signal = notify.clone();
    let _catcher = Catcher::of_all(move |signal| notify_of_signal(Event::Signal(signal)))?;
    let settings = Settings::save();

    let process = Watched::spawn(command, move |change| notify(Event::Process(change))).with_context(|| {
        format!(
            "cannot start {} (if it is in jlat's cache, delete it, and jlat builds it again)",
            command.get_program().display()
        )
    })?;

    let mut watch = Watch {
        process,
        request,
        cut: None,
        kill_at: Nanos::MAX,
        plea: None,
        suspension: Suspension::default(),
        is_insistent: false,
    };
    let at = watch.until_exit(&events, capture, origin, on_tick);
    let Watch { mut process, cut, plea, is_insistent, .. } = watch;
    let exit = process.wait()?;
    let outcome = outcome(at, exit, cut.or_else(|| plea?.granted(exit)));
    // A script that ends by itself has cleaned up, and keeps what it detached on purpose, as under `julia`.
    if !matches!(outcome.status, Status::Ok | Status::Error) {
        process.kill_descendants();
        settings.restore_keyboard();
    }
    settings.restore_blocking();
    Ok(Ending { outcome, repeated_signal: is_insistent.then_some(SIGINT) })
}

/// A signal that asked the run to stop.
#[derive(Clone, Copy)]
struct Plea {
    at: Nanos,
    signal: i32,
    /// Julia turns the signal into an exception, as it does with Ctrl-C in `-e` code.
    is_thrown: bool,
    is_past_grace: bool,
}

impl Plea {
    /// The cut to record, if this signal is what ended the worker. A script that handled the signal keeps its own
    /// ending.
    fn granted(self, exit: ExitStatus) -> Option<Cut> {
        let was_thrown = self.is_thrown && exit.code() == Some(1);
        // Julia sometimes crashes as it exits from a signal.
        let was_fatal = ending_signal(exit).is_some_and(|signal| signal == self.signal || !self.is_past_grace);
        (was_thrown || was_fatal || exit.code() == Some(128 + self.signal)).then(|| interrupted(self.at, self.signal))
    }
}

/// The state of a Ctrl-Z. jlat suspends itself once the worker is suspended, so that the shell gets the terminal back.
#[derive(Default)]
struct Suspension {
    began: Option<Nanos>,
    was_asked_for: bool,
}

impl Suspension {
    /// Suspends jlat once its own copy of the Ctrl-Z has arrived, which would otherwise stop the worker again after
    /// `fg`. No copy comes if the script stopped itself, so the wait ends after `GRACE`.
    fn follow(&mut self, now: Nanos) {
        if self.began.is_some_and(|began| self.was_asked_for || now >= began + GRACE) {
            *self = Self::default();
            suspend_self();
        }
    }
}

struct Watch<'a> {
    process: Watched,
    request: &'a Request,
    /// Set once the run is to be cut short. The worker then has until `kill_at` to exit.
    cut: Option<Cut>,
    kill_at: Nanos,
    plea: Option<Plea>,
    suspension: Suspension,
    /// Ctrl-C was pressed twice within `GRACE`.
    is_insistent: bool,
}

impl Watch<'_> {
    /// Returns the time of the exit.
    fn until_exit(
        &mut self,
        events: &Receiver<(Nanos, Event)>,
        capture: &Path,
        origin: Nanos,
        mut on_tick: impl FnMut(Nanos),
    ) -> Nanos {
        let (now, request) = (|| monotonic_now() - origin, self.request);
        let deadline = request.timeout.and_then(|limit| limit.as_nanos().try_into().ok()).unwrap_or(Nanos::MAX);
        let mut next_tick = TICK;
        loop {
            let wake = if self.cut.is_none() { next_tick.min(deadline) } else { next_tick };
            match events.recv_timeout(Duration::from_nanos(wake.saturating_sub(now()))) {
                Ok((at, Event::Process(Change::Exited))) => return at,
                Ok((at, Event::Process(Change::Suspended))) => self.suspension.began = Some(at),
                Ok((at, Event::Signal(signal))) => self.pass_on(at, signal),
                Err(_) => {}
            }
            let at = now();
            self.suspension.follow(at);
            if let Some(plea) = self.plea.as_mut().filter(|plea| !plea.is_past_grace && at >= plea.at + GRACE) {
                plea.is_past_grace = true;
                if !compiling::since(capture, plea.at).is_ok_and(|is_stuck| !is_stuck) {
                    let cut = interrupted(plea.at, plea.signal);
                    self.end(cut, at);
                }
            }
            if let Some(plea) = self.plea.filter(|plea| plea.is_thrown && at >= plea.at + UNWINDING) {
                self.end(interrupted(plea.at, plea.signal), at);
            }
            match self.cut {
                Some(_) if at >= self.kill_at => self.process.send(SIGKILL),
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

    fn pass_on(&mut self, at: Nanos, signal: i32) {
        match signal {
            SIGTSTP => self.suspension.was_asked_for = true,
            SIGCONT => self.suspension = Suspension::default(),
            _ if STOPPING.contains(&signal) => self.note_plea(at, signal),
            _ => {}
        }
        self.process.relay(signal);
    }

    fn note_plea(&mut self, at: Nanos, signal: i32) {
        let was_ctrl_c = |plea: Plea| plea.signal == SIGINT && at < plea.at + GRACE;
        self.is_insistent |= signal == SIGINT && self.plea.is_some_and(was_ctrl_c);
        let is_thrown = signal == SIGINT && matches!(self.request.program, Program::Code(_));
        self.plea = Some(Plea { at, signal, is_thrown, is_past_grace: false });
        if let Some(patience) = if self.is_insistent { Some(Duration::ZERO) } else { self.request.patience } {
            self.end(interrupted(at, signal), at + patience.as_nanos() as Nanos);
        }
    }

    fn stop(&mut self, cut: Cut) {
        self.end(cut, cut.at + GRACE);
        // Julia answers the signal with a native backtrace, which is not the script's output.
        self.request.stdout.close();
        self.process.send(SIGTERM);
    }

    /// Schedules the kill. Over several calls, the first cut and the earliest `kill_at` win.
    fn end(&mut self, cut: Cut, kill_at: Nanos) {
        self.cut.get_or_insert(cut);
        self.kill_at = self.kill_at.min(kill_at);
    }
}

fn interrupted(at: Nanos, signal: i32) -> Cut {
    Cut { at, status: Status::Interrupted, exit_code: 128 + signal }
}

fn outcome(at: Nanos, exit: ExitStatus, cut: Option<Cut>) -> Outcome {
    let (status, exit_code) = match (cut, ending_signal(exit)) {
        (Some(cut), _) => (cut.status, cut.exit_code),
        (None, Some(signal @ (SIGINT | SIGTERM | SIGHUP))) => (Status::Interrupted, 128 + signal),
        (None, Some(signal)) => (Status::Crashed, 128 + signal),
        (None, None) if exit.success() => (Status::Ok, 0),
        (None, None) => (Status::Error, exit.code().unwrap_or(1)),
    };
    Outcome { at, status, exit_code, cut_at: cut.map(|cut| cut.at.min(at)) }
}
