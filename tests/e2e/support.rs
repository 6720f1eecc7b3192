//! What every end-to-end test needs: a Julia, a folder, and commands that cannot hang the suite.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::capture::reader::Reader;
use crate::capture::record::Record;

pub const JLAT: &str = env!("CARGO_BIN_EXE_jlat");
/// Long enough for a busy machine. It only stops hangs.
const PATIENCE: Duration = Duration::from_secs(300);

/// What `jlat doctor` says. Asking installs Julia and builds the worker, as it does for users.
pub static SETUP: LazyLock<Value> = LazyLock::new(|| {
    let mut doctor = isolated(JLAT);
    let output = doctor.args(["doctor", "--install-julia", "--format", "json"]).stderr(Stdio::inherit()).output();
    serde_json::from_slice(&output.unwrap().stdout).expect("`jlat doctor` should succeed; its error is above")
});

/// The Julia under test.
pub fn julia() -> &'static Path {
    Path::new(SETUP["julia"]["executable"].as_str().unwrap())
}

/// A command that the developer's own Julia settings do not reach.
fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in
        ["JULIA_PROJECT", "JULIA_LOAD_PATH", "JULIA_NUM_THREADS", "JLAT_LOG", "JLAT_SABOTAGE", "LD_LIBRARY_PATH"]
    {
        command.env_remove(name);
    }
    command.env("JULIA_DEPOT_PATH", concat!(env!("CARGO_TARGET_TMPDIR"), "/depot:")).env("JULIA_PKG_OFFLINE", "true");
    command.stdin(Stdio::null());
    command
}

/// A temporary working folder.
pub struct Sandbox {
    root: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// `program`, started in this folder, with jlat set to use the Julia under test.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = isolated(program);
        command.args(args).current_dir(&self.root).env("JLAT_JULIA", julia());
        command
    }

    pub fn jlat(&self, args: &[&str]) -> Command {
        self.command(JLAT, args)
    }

    pub fn julia(&self, args: &[&str]) -> Command {
        self.command(julia(), args)
    }

    /// Makes the folder `cache` a cache for jlat that holds only the two recorders.
    pub fn cache_with_worker(&self) -> PathBuf {
        let worker = Path::new(SETUP["worker"].as_str().unwrap());
        let cached = self.path("cache").join(worker.strip_prefix(SETUP["cache"].as_str().unwrap()).unwrap());
        fs::create_dir_all(cached.parent().unwrap()).unwrap();
        symlink(worker, cached).unwrap();
        let guest = Path::new(SETUP["cache"].as_str().unwrap()).join("guest");
        fs::create_dir_all(&guest).unwrap();
        symlink(guest, self.path("cache/guest")).unwrap();
        self.path("cache")
    }

    /// The records of a capture, without any cut tail.
    pub fn records(&self, relative: &str) -> Vec<Record> {
        let mut records = Vec::new();
        let mut reader = Reader::new(File::open(self.path(relative)).unwrap()).unwrap();
        let read = reader.read_available(|record| {
            records.push(record);
            Ok(())
        });
        read.unwrap();
        records
    }
}

pub trait Run {
    /// Starts the command in a process group of its own, and collects its output.
    fn start(&mut self) -> Running;

    fn run(&mut self) -> Finished {
        self.start().finish()
    }
}

impl Run for Command {
    fn start(&mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Running { child: self.process_group(0).spawn().unwrap(), stdout, stderr }
    }
}

/// Its process group is killed on drop.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Also the id of its process group.
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub fn finish(&mut self) -> Finished {
        let status = wait_for("the command to end", || self.child.try_wait().unwrap());
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        Finished { code, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    /// As a shell gives it: 128 + n after signal n.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "exit status\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, part_of_stderr: &str) -> Self {
        assert!(self.stderr.contains(part_of_stderr), "{part_of_stderr:?} is not in stderr:\n{}", self.stderr);
        self
    }

    /// The stdout of a command that succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.exits(0).stdout).unwrap()
    }
}

/// Polls until `attempt` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
