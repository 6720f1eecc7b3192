//! Runs commands and measures them from outside.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

const MEMORY_POLL: Duration = Duration::from_millis(50);

pub struct Harness {
    jlat: PathBuf,
    pub runs: Option<usize>,
    probes: Option<String>,
    folder: TempDir,
}

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub wall_s: f64,
    /// User and system time, children included.
    pub cpu_s: f64,
    /// Of the largest single process, children included.
    pub peak_bytes: f64,
    /// Of the started process alone, when it was last looked at.
    pub own_peak_bytes: f64,
}

/// A file of this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

impl Harness {
    pub fn new(jlat: Option<PathBuf>, runs: Option<usize>, probes: Option<String>) -> Result<Self> {
        let jlat = std::path::absolute(jlat.unwrap_or_else(|| env!("CARGO_BIN_EXE_jlat").into()))?;
        Ok(Self { jlat, runs, probes, folder: TempDir::new()? })
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn jlat(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.jlat);
        command.arg(subcommand);
        command
    }

    /// `jlat profile`, whose result [`Self::report`] reads.
    pub fn profile(&self) -> Command {
        self.recording("profile")
    }

    /// `jlat profile` or `jlat test`.
    pub fn recording(&self, subcommand: &str) -> Command {
        let mut command = self.jlat(subcommand);
        command.arg("-o").arg(self.scratch("out")).args(self.probes.iter().map(|tier| format!("--probes={tier}")));
        command
    }

    pub fn report(&self) -> Result<Value> {
        self.json(self.jlat("report").arg(self.scratch("out")))
    }

    pub fn json(&self, command: &mut Command) -> Result<Value> {
        self.measure(command.args(["--format", "json"]))?;
        Ok(serde_json::from_slice(&fs::read(self.stdout())?)?)
    }

    /// Builds the worker if need be, prints a heading, and returns Julia's executable.
    pub fn begin(&self, title: &str) -> Result<PathBuf> {
        let doctor = self.json(&mut self.jlat("doctor"))?;
        let field = |name: &str| doctor["julia"][name].as_str().context("`jlat doctor` found no Julia");
        let probes = self.probes.as_deref().unwrap_or("default");
        println!("### {title}: Julia {}, {probes} probes\n", field("version")?);
        Ok(field("executable")?.into())
    }

    /// What the last command printed.
    pub fn stdout(&self) -> PathBuf {
        self.scratch("stdout")
    }

    /// Fails if the command does.
    pub fn measure(&self, command: &mut Command) -> Result<Usage> {
        let stderr = self.scratch("stderr");
        command.stdin(Stdio::null()).stdout(File::create(self.stdout())?).stderr(File::create(&stderr)?);
        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let (pid, ended) = (child.id(), AtomicBool::new(false));
        let (used, wall, own_peak) = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| watch_memory(pid, &ended));
            let (used, wall) = (child.wait4(), start.elapsed());
            ended.store(true, Ordering::SeqCst);
            (used, wall, watcher.join().unwrap_or_default())
        });
        let used = used?;
        ensure!(used.status.success(), "{command:?} failed ({}):\n{}", used.status, fs::read_to_string(stderr)?);
        Ok(Usage {
            wall_s: wall.as_secs_f64(),
            cpu_s: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            peak_bytes: used.rusage.maxrss as f64,
            own_peak_bytes: own_peak as f64,
        })
    }

    /// The usages of each command. Every other round goes backwards, which cancels a steady drift.
    pub fn interleave(&self, commands: &mut [Command], rounds: usize) -> Result<Vec<Vec<Usage>>> {
        let mut usages = vec![Vec::new(); commands.len()];
        for round in 0..rounds {
            for turn in 0..commands.len() {
                let index = if round % 2 == 0 { turn } else { commands.len() - 1 - turn };
                usages[index].push(self.measure(&mut commands[index])?);
            }
        }
        Ok(usages)
    }
}

fn watch_memory(pid: u32, ended: &AtomicBool) -> u64 {
    let mut peak = 0;
    while !ended.load(Ordering::SeqCst) {
        std::thread::sleep(MEMORY_POLL);
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak =
            line.and_then(|kilobytes| kilobytes.trim().parse::<u64>().ok()).map_or(peak, |kilobytes| kilobytes << 10);
    }
    peak
}
