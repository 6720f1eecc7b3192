//! Profiles the script whenever that is wished or one of its files is saved, one run at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::Shared;
use super::status::{State, Wish};
use super::watched::{Watched, with_their_packages};
use crate::analysis::Analysis;
use crate::model::{Profile, Status};
use crate::rules::{self, Diagnosis, Settings};
use crate::session::store::Store;
use crate::session::{self, Request, Stream};
use crate::toolchain::Toolchain;
use crate::views::escape;
use crate::views::status::Follower;

/// Also how long the files must rest before a run starts.
const POLL: Duration = Duration::from_millis(100);
const POLLS_PER_SCAN: u32 = 5;
const PROGRESS_WIDTH: usize = 160;
const OUTPUT_BYTES: u64 = 16 << 10;

/// The one script that a server may run.
pub struct Job {
    /// Absolute.
    pub script: PathBuf,
    pub request: Request,
    pub toolchain: Toolchain,
    pub store: Store,
    /// Called with each run as it is saved.
    pub present: fn(&Path, &Analysis, &Diagnosis) -> Result<()>,
}

/// Returns once it is asked to quit.
pub fn run(job: Option<&Job>, shared: &Shared) {
    let status = &shared.status;
    let mut watched = Watched::default();
    job.iter().for_each(|job| watched.add(&job.script, SystemTime::now()));
    for poll in (0..POLLS_PER_SCAN).cycle() {
        if poll == 0 {
            announce_newest(shared);
        }
        let mut starts = false;
        let is_being_saved = watched.changed(false);
        status.send_if_modified(|status| {
            if is_being_saved {
                status.ask(Wish::Start);
            } else if status.wish.take_if(|wish| *wish == Wish::Start).is_some() {
                (status.state, starts) = (State::Running, true);
            }
            is_being_saved || starts
        });
        if let Some(job) = job.filter(|_| starts) {
            let error = attempt(job, shared, &mut watched).err().map(|error| format!("{error:#}"));
            error.iter().for_each(|error| tracing::warn!("{}", escape::terminal(error)));
            announce_newest(shared);
            status.send_modify(|status| {
                (status.error, status.watched_files) = (error, watched.len());
                status.rest();
            });
        }
        if status.borrow().wish == Some(Wish::Quit) {
            return;
        }
        std::thread::sleep(POLL);
    }
}

fn announce_newest(shared: &Shared) {
    let newest = shared.runs.keep_history().into_iter().next().map(|run| run.id);
    shared.status.send_if_modified(|status| std::mem::replace(&mut status.newest_run, newest.clone()) != newest);
}

fn attempt(job: &Job, shared: &Shared, watched: &mut Watched) -> Result<()> {
    let (status, started) = (&shared.status, SystemTime::now());
    let (partial, log) = (job.store.begin()?, NamedTempFile::new()?);
    let [stdout, stderr] = [(); 2].map(|()| Stream::File(log.path().to_owned()));
    let request = Request { stdin: Stream::Null, stdout, stderr, cancel: Arc::default(), ..job.request.clone() };
    let mut follower = Follower::new(partial.path());
    let outcome = session::record(&job.toolchain, &request, partial.path(), |now| {
        let progress = follower.status(now, PROGRESS_WIDTH).ok();
        follower.profile().into_iter().flat_map(files_of).for_each(|file| watched.add(file, started));
        let is_stale = watched.changed(true);
        status.send_modify(|status| {
            (status.progress, status.watched_files) = (progress, watched.len());
            if is_stale {
                status.ask(Wish::Start);
            }
            request.cancel.store(status.wish.is_some(), Ordering::SeqCst);
        });
    })?;
    if watched.changed(true) {
        status.send_modify(|status| status.ask(Wish::Start));
    }
    // A run that was cancelled by hand is kept, since it says what was taking so long. A stale one is not.
    if matches!(status.borrow().wish, Some(Wish::Start | Wish::Quit)) {
        return Ok(());
    }

    let saved = partial.save()?;
    let profile = Profile::open(&saved.profile)?;
    let used = with_their_packages(files_of(&profile).chain([job.script.as_path()]));
    used.iter().for_each(|file| watched.add(file, started));
    // A run that failed may not have reached the file that the user is about to mend.
    watched.retain(|file| outcome.status != Status::Ok || used.contains(file));
    let (id, output) = (super::runs::id_of(&saved.profile), request.stdout.tail(OUTPUT_BYTES)?);
    status.send_modify(|status| (status.last_run, status.output) = (id, output));
    let analysis = Analysis::new(&profile);
    (job.present)(&saved.profile, &analysis, &rules::diagnose(&analysis, &Settings::for_script(&job.script)?))
}

fn files_of(profile: &Profile) -> impl Iterator<Item = &Path> {
    profile.user_files().into_iter().map(|file| Path::new(&profile[file])).filter(|path| path.is_absolute())
}
