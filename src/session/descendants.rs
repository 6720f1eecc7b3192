//! Ends the processes that a dead worker left behind, on Linux.
//!
//! Julia starts precompilation and `addprocs` in sessions of their own, and the worker stays in jlat's process group to
//! keep the terminal, so no group holds them all. Instead jlat adopts each one when its parent dies.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

pub struct Descendants {
    worker_executable: Option<PathBuf>,
    /// In clock ticks since boot. An older child of jlat did not come from this worker.
    worker_started: Option<u64>,
}

impl Descendants {
    pub fn adopt(worker: Pid, executable: &Path) -> Self {
        #[cfg(target_os = "linux")]
        if let Err(error) = rustix::process::set_child_subreaper(Some(getpid())) {
            tracing::debug!("cannot adopt the worker's children: {error}");
        }
        let worker_started = parent_and_start(worker).map(|(_, started)| started);
        Self { worker_executable: fs::canonicalize(executable).ok(), worker_started }
    }

    /// Call it once the worker is gone. Each round orphans the next generation.
    pub fn kill(&self) {
        loop {
            let killed: Vec<_> = self.orphans().filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).collect();
            if killed.is_empty() {
                return;
            }
            tracing::debug!("killed the worker's children {killed:?}");
            for pid in killed {
                let _ = waitpid(Some(pid), WaitOptions::empty());
            }
        }
    }

    fn orphans(&self) -> impl Iterator<Item = Pid> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let processes = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        processes.filter(|&pid| {
            let adopted = parent_and_start(pid).zip(self.worker_started);
            adopted.is_some_and(|((parent, started), earliest)| parent == getpid() && started >= earliest)
                && !self.is_another_worker(pid)
        })
    }

    fn is_another_worker(&self, pid: Pid) -> bool {
        fs::read_link(format!("/proc/{}/exe", pid.as_raw_pid())).is_ok_and(|exe| Some(exe) == self.worker_executable)
    }
}

fn parent_and_start(pid: Pid) -> Option<(Pid, u64)> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The command's name comes before the last parenthesis, and may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some((Pid::from_raw(fields.get(1)?.parse().ok()?)?, fields.get(19)?.parse().ok()?))
}
