//! Ends the processes that a dead Julia left behind, on Linux.
//!
//! Julia starts precompilation and `addprocs` in sessions of their own, and itself stays in jlat's process group to keep
//! the terminal, so no group holds them all. Instead jlat adopts each one when its parent dies.

use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

/// The processes of the runs that are under way. They are children of jlat too, but must not be killed as orphans.
static ROOTS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn roots() -> MutexGuard<'static, Vec<Pid>> {
    ROOTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Descendants {
    root: Pid,
    /// When the root started, in clock ticks since boot. An older child of jlat did not come from this run.
    root_started: Option<u64>,
}

impl Descendants {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        if let Err(error) = rustix::process::set_child_subreaper(Some(getpid())) {
            tracing::debug!("cannot adopt Julia's children: {error}");
        }
        let mut roots = roots();
        let child = command.spawn()?;
        let root = Pid::from_child(&child);
        roots.push(root);
        Ok((child, Self { root, root_started: parent_and_start(root).map(|(_, started)| started) }))
    }

    /// Orphans come to jlat by themselves, so there is nothing to note before the root is signalled.
    pub fn note(&self) {}

    /// Kills the orphans, once the root is gone. It repeats, since each round orphans the next generation.
    pub fn kill(&self) {
        let roots = roots();
        loop {
            let orphans = self.younger_children().filter(|pid| !roots.contains(pid));
            let killed: Vec<_> = orphans.filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).collect();
            if killed.is_empty() {
                return;
            }
            tracing::debug!("killed Julia's children {killed:?}");
            for pid in killed {
                let _ = waitpid(Some(pid), WaitOptions::empty());
            }
        }
    }

    fn younger_children(&self) -> impl Iterator<Item = Pid> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let processes = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        processes.filter(|&pid| {
            let known = parent_and_start(pid).zip(self.root_started);
            known.is_some_and(|((parent, started), earliest)| parent == getpid() && started >= earliest)
        })
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        roots().retain(|&root| root != self.root);
    }
}

fn parent_and_start(pid: Pid) -> Option<(Pid, u64)> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The command's name comes before the last parenthesis, and may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some((Pid::from_raw(fields.get(1)?.parse().ok()?)?, fields.get(19)?.parse().ok()?))
}
