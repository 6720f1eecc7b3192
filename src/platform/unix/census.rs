//! Ends the processes that a dead Julia left behind, where jlat cannot adopt them, as on macOS.
//!
//! An orphan's parent becomes the system's first process, so its origin has to be noted while Julia lives. `ps` is
//! asked once a second, and before each signal. A process that starts and is orphaned between two such counts is
//! missed.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process};

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
struct Relative {
    pid: i32,
    parent: i32,
    /// The start time, which tells a process from a later one that was given the same id.
    started: String,
}

pub struct Descendants {
    family: Arc<Mutex<ProcessTree>>,
    _keeps_thread: mpsc::Sender<()>,
}

/// The root and its descendants, as last counted.
struct ProcessTree {
    /// The ids of the root and of its parent, by which the first count finds the root.
    root: Option<(i32, i32)>,
    members: Vec<Relative>,
}

impl Descendants {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.spawn()?;
        let root = Some((Pid::from_child(&child).as_raw_pid(), getpid().as_raw_pid()));
        let family = Arc::new(Mutex::new(ProcessTree { root, members: Vec::new() }));
        let (_keeps_thread, dropped) = mpsc::channel();
        let counted = family.clone();
        std::thread::spawn(move || {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                count(&counted);
            }
        });
        Ok((child, Self { family, _keeps_thread }))
    }

    pub fn note(&self) {
        count(&self.family);
    }

    /// Kills the descendants that are left. Call this once the root is gone.
    pub fn kill(&self) {
        for pid in count(&self.family).into_iter().filter_map(Pid::from_raw) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

impl ProcessTree {
    fn update(&mut self, mut others: Vec<Relative>) {
        let root = self.root.take();
        let is_known = |process: &mut Relative| {
            root == Some((process.pid, process.parent))
                || self.members.iter().any(|member| (member.pid, &member.started) == (process.pid, &process.started))
        };
        let mut members: Vec<Relative> = others.extract_if(.., is_known).collect();
        let mut searched = 0;
        while let Some(parent) = members.get(searched).map(|member| member.pid) {
            members.extend(others.extract_if(.., |process| process.parent == parent));
            searched += 1;
        }
        self.members = members;
    }
}

/// Updates the tree from `ps`, and returns the ids of its members. There are none if `ps` fails.
fn count(family: &Mutex<ProcessTree>) -> Vec<i32> {
    let mut family = family.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(processes) = all_processes() else { return Vec::new() };
    family.update(processes);
    family.members.iter().map(|member| member.pid).collect()
}

fn all_processes() -> Option<Vec<Relative>> {
    let mut ps = Command::new("/bin/ps");
    let output = ps.args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "lstart="]).stdin(Stdio::null()).output().ok()?;
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        Some(Relative {
            pid: words.next()?.parse().ok()?,
            parent: words.next()?.parse().ok()?,
            started: words.collect(),
        })
    };
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    #[test]
    fn orphans_and_their_children_stay_in_the_family_and_a_reused_id_does_not() {
        let mut family = ProcessTree { root: Some((10, 5)), members: Vec::new() };
        let mut after = |table: &[(i32, i32, &str)]| {
            let process =
                |&(pid, parent, started): &(i32, i32, &str)| Relative { pid, parent, started: started.into() };
            family.update(table.iter().map(process).collect());
            family.members.iter().map(|member| member.pid).collect::<Vec<_>>()
        };
        assert_eq!(after(&[(12, 11, "c"), (5, 1, "a"), (10, 5, "b"), (11, 10, "c"), (20, 5, "c")]), [10, 11, 12]);
        assert_eq!(after(&[(10, 5, "d"), (11, 1, "d"), (12, 1, "c"), (13, 12, "d"), (14, 11, "d")]), [12, 13]);
    }

    #[test]
    fn a_grandchild_that_was_noted_is_ended_after_its_parent_has_gone() {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "(sleep 20; echo survived) & echo started; wait"]).stdout(Stdio::piped());
        let (mut child, descendants) = Descendants::spawn(&mut shell).unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut text = String::new();
        output.read_line(&mut text).unwrap();
        descendants.note();
        child.kill().and_then(|()| child.wait()).unwrap();
        descendants.kill();
        output.read_to_string(&mut text).unwrap();
        assert_eq!(text, "started\n");
    }
}
