//! One run of a script, with its output kept and its profile in a temporary folder.

use std::cell::OnceCell;
use std::fmt;
use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::children::{Children, quoted_error};
use super::outputs::Outputs;
use crate::model::{Nanos, Outcome, Phase, Profile, Status};
use crate::session::{self, Request, Stream};
use crate::toolchain::Toolchain;

/// Output is held in memory to be compared.
const MAX_STDOUT_BYTES: u64 = 256 << 20;
const STDERR_TAIL_BYTES: u64 = 64 << 10;

/// The error for Ctrl-C or SIGTERM. Pass it up, and jlat exits as the signal asks.
#[derive(Debug, Clone, Copy)]
pub struct Interrupted {
    pub exit_code: i32,
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// Runs trials. While it lives, a stop signal becomes an [`Interrupted`] error, so that temporary files are removed.
pub struct Runner {
    toolchain: Toolchain,
    folder: TempDir,
    pub(super) children: Children,
    /// The files that the first trial wrote, to restore after later ones. It is `None` without `keeping_outputs`.
    kept: Option<OnceCell<Outputs>>,
}

pub struct Trial {
    pub profile: Profile,
    pub outcome: Outcome,
    pub stdout: Vec<u8>,
    /// The last `STDERR_TAIL_BYTES` of stderr.
    pub stderr: String,
    /// What this trial left in the files that the first trial wrote, if the runner keeps those.
    pub files: Outputs,
}

impl Runner {
    pub fn new(toolchain: Toolchain) -> Result<Self> {
        let children = Children::new()?;
        let folder = tempfile::Builder::new().prefix("jlat-").tempdir();
        let folder = folder.context("cannot make a temporary folder (choose another place with TMPDIR)")?;
        Ok(Self { toolchain, folder, children, kept: None })
    }

    /// Treats the first trial as the user's own run, and restores the files that it wrote after every later trial.
    pub fn keeping_outputs(self) -> Self {
        Self { kept: Some(OnceCell::new()), ..self }
    }

    /// Whether the first trial's probes saw which files it wrote.
    pub fn knows_outputs(&self) -> bool {
        self.kept.as_ref().and_then(OnceCell::get).is_some_and(|kept| kept.were_watched)
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    /// A folder for variants of a script. It is removed when the runner is dropped.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Fails once a stop signal has come. Call it before doing anything that cannot be undone.
    pub fn check_interrupt(&self) -> Result<()> {
        self.children.check_interrupt()
    }

    /// A script that fails, crashes or passes `request.timeout` is a trial like any other: see its `outcome`.
    ///
    /// Stdin is empty unless the request names a file, because only the first trial could read jlat's own.
    pub fn run(&self, request: &Request, mut on_tick: impl FnMut(Nanos)) -> Result<Trial> {
        self.check_interrupt()?;
        let folder = tempfile::tempdir_in(self.scratch()).context("cannot make a folder for the trial")?;
        let [capture, stdout, stderr] = ["profile.jlat", "stdout", "stderr"].map(|name| folder.path().join(name));
        let request = Request {
            stdin: if let Stream::File(_) = request.stdin { request.stdin.clone() } else { Stream::Null },
            stdout: Stream::File(stdout.clone()),
            stderr: Stream::File(stderr),
            outputs: self.kept.as_ref().is_some_and(|kept| kept.get().is_none()),
            ..request.clone()
        };
        let outcome = session::record(&self.toolchain, &request, &capture, |elapsed| {
            // The signal may have come just before the session began to listen.
            if self.check_interrupt().is_err() {
                request.cancel.store(true, Ordering::SeqCst);
            }
            on_tick(elapsed);
        });
        // The user's files are restored before any error of the trial is returned.
        let found = self.kept.as_ref().and_then(OnceCell::get).map(Outputs::restore).transpose()?;
        let outcome = outcome?;
        self.check_interrupt()?;
        if outcome.status == Status::Interrupted {
            return Err(Interrupted { exit_code: outcome.exit_code }.into());
        }
        ensure!(
            fs::metadata(&stdout)?.len() <= MAX_STDOUT_BYTES,
            "the script printed more than {} MiB, which is too much to compare; give it a smaller input",
            MAX_STDOUT_BYTES >> 20
        );
        let profile = Profile::open(&capture)?;
        let files = match (found, &self.kept) {
            (None, Some(kept)) => {
                let written = Outputs::of(&profile)?;
                kept.get_or_init(|| written).clone()
            }
            (found, _) => found.unwrap_or_default(),
        };
        Ok(Trial {
            profile,
            outcome,
            stdout: fs::read(stdout)?,
            stderr: request.stderr.tail(STDERR_TAIL_BYTES)?,
            files,
        })
    }
}

impl Trial {
    /// Whether the run precompiled packages, which makes its times unlike those of any later run.
    pub fn was_warm_up(&self) -> bool {
        self.profile.nodes.iter().any(|node| node.phase == Phase::Precompile)
    }

    /// The first line of the script's fatal error, or just `ERROR` if a long backtrace pushed that out of `stderr`.
    pub fn error(&self) -> Option<&str> {
        let mut lines = self.stderr.lines().filter(|_| self.outcome.status == Status::Error);
        let has_backtrace =
            || self.outcome.status == Status::Error && self.stderr.contains("\nin expression starting at ");
        lines.find(|line| line.starts_with("ERROR: ")).or_else(|| has_backtrace().then_some("ERROR"))
    }

    /// How the script failed, if it did: words to follow its name in a sentence, and then Julia's own message.
    pub fn failure(&self) -> Option<String> {
        if let Some(fault) = self.profile.fault.as_ref().filter(|_| self.outcome.status == Status::Crashed) {
            let way_out = fault.probe.map(|probe| format!("; add `--without {}`", probe.name()));
            return Some(format!(
                "was stopped by a fault of jlat's own ({}){}",
                fault.message,
                way_out.unwrap_or_default()
            ));
        }
        let what = match self.outcome.status {
            Status::Ok => return None,
            Status::Timeout => return Some("did not end within the time limit".into()),
            Status::Interrupted => return Some("was interrupted".into()),
            Status::Error => format!("exited with status {}", self.outcome.exit_code),
            Status::Crashed => format!("crashed with signal {}", self.outcome.exit_code - 128),
        };
        Some(what + &quoted_error(&self.stderr))
    }
}
