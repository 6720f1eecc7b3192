//! Runs plain Julia processes with their output kept, and ends them when jlat is asked to stop.

use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Interrupted;
use crate::platform::process::{signal_group, spawn_group};
use crate::platform::shell_status;
use crate::platform::signals::{SIGINT, SIGKILL};
use crate::session::Catcher;

const POLL: Duration = Duration::from_millis(2);
/// How long a script may clean up after Ctrl-C, and how long its own children may keep its output open.
const GRACE: Duration = Duration::from_secs(1);
/// Output past this is read and dropped, so only its start is compared.
const MOST_OUTPUT_BYTES: usize = 64 << 20;
const QUOTED_LINES: usize = 8;

pub struct Finished {
    /// As a shell gives it: 128 + n after signal n.
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub time: Duration,
}

impl Finished {
    pub fn quoted_error(&self) -> String {
        quoted_error(&self.stderr)
    }
}

/// Julia's error, or else the end of stderr, as indented lines to append to a message.
pub fn quoted_error(stderr: &str) -> String {
    let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    let error = lines.iter().position(|line| line.starts_with("ERROR"));
    let start = error.unwrap_or(lines.len().saturating_sub(QUOTED_LINES));
    lines[start..].iter().take(QUOTED_LINES).flat_map(|line| ["\n  ", line]).collect()
}

/// Runs the processes. While it lives, a stop signal becomes [`Interrupted`], so that unfinished folders are removed.
pub struct Children {
    signal: Arc<AtomicI32>,
    _catcher: Catcher,
}

impl Children {
    pub fn new() -> Result<Self> {
        let signal = Arc::new(AtomicI32::new(0));
        let caught = signal.clone();
        Ok(Self { signal, _catcher: Catcher::new(move |number| caught.store(number, Ordering::SeqCst))? })
    }

    pub fn check_interrupt(&self) -> Result<()> {
        match self.signal.load(Ordering::SeqCst) {
            0 => Ok(()),
            signal => Err(Interrupted { exit_code: 128 + signal }.into()),
        }
    }

    pub fn wait_for(&self, lock: &File) -> Result<()> {
        loop {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => self.check_interrupt()?,
                result => return Ok(result?),
            }
            thread::sleep(POLL * 25);
        }
    }

    /// All three streams are pipes, unless `stdin` is given. A cache's build looks for a pipe's type in the recording.
    pub fn run(&self, mut command: Command, stdin: Option<File>) -> Result<Finished> {
        self.check_interrupt()?;
        tracing::debug!("running {command:?}");
        command.stdin(stdin.map_or_else(Stdio::piped, Into::into)).stdout(Stdio::piped()).stderr(Stdio::piped());
        let start = Instant::now();
        // A group of its own lets one signal reach the processes that precompile too.
        let mut child = spawn_group(&mut command).context("cannot run Julia")?;
        drop(child.stdin.take());
        let streams = [Collector::start(child.stdout.take()), Collector::start(child.stderr.take())];
        let mut asked_to_stop = None;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            match asked_to_stop {
                None if self.check_interrupt().is_err() => {
                    signal_group(&child, SIGINT);
                    asked_to_stop = Some(Instant::now());
                }
                Some(asked) if asked.elapsed() > GRACE => signal_group(&child, SIGKILL),
                _ => {}
            }
            thread::sleep(POLL);
        };
        let time = start.elapsed();
        if asked_to_stop.is_some() {
            signal_group(&child, SIGKILL);
        }
        self.check_interrupt()?;
        let [stdout, stderr] = streams.map(Collector::finish);
        let status = shell_status(status);
        Ok(Finished { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned(), time })
    }
}

struct Collector {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<io::Result<()>>,
}

impl Collector {
    fn start(stream: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        let reader = thread::spawn(move || {
            let (Some(mut stream), mut buffer) = (stream, vec![0; 1 << 16]) else { return Ok(()) };
            loop {
                let count = match stream.read(&mut buffer) {
                    Ok(0) => return Ok(()),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
                    result => result?,
                };
                let mut bytes = shared.lock().unwrap_or_else(PoisonError::into_inner);
                let room = MOST_OUTPUT_BYTES - bytes.len();
                bytes.extend(&buffer[..count.min(room)]);
            }
        });
        Self { bytes, reader }
    }

    fn finish(self) -> Vec<u8> {
        let start = Instant::now();
        while !self.reader.is_finished() && start.elapsed() < GRACE {
            thread::sleep(POLL);
        }
        std::mem::take(&mut self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
