//! Profiles the script whenever a client asks or one of its files is saved, one run at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;

use super::inputs::Inputs;
use super::runs::id_of;
use super::shared::Shared;
use super::status::{State, Wish};
use super::watched::WatchList;
use crate::analysis::Analysis;
use crate::model::{FileStamp, Profile, Status};
use crate::rules::{self, Diagnosis};
use crate::session::store::{Partial, Store};
use crate::session::{self, Request, Stream, Transcript};
use crate::toolchain::Toolchain;
use crate::views::escape;
use crate::views::status::Follower;

/// The time between two looks at the files. A run starts only once they have not changed for this long.
const POLL: Duration = Duration::from_millis(100);
const POLLS_PER_SCAN: u32 = 5;
const PROGRESS_WIDTH: usize = 160;
const OUTPUT_BYTES: usize = 16 << 10;

/// The one script that a server may run.
pub struct Job {
    /// The script's absolute path.
    pub script: PathBuf,
    pub request: Request,
    pub toolchain: Toolchain,
    pub store: Store,
    /// This is called with each run as it is saved, to print its summary and write its page.
    pub present: fn(&Path, &Analysis, &Diagnosis) -> Result<()>,
}

/// Watches the files and runs the job until it is asked to quit. Without a job, it only announces new stored runs.
pub fn run(job: Option<&Job>, shared: &Shared) {
    let status = &shared.status;
    let mut watched = WatchList::default();
    if let Some(job) = job {
        watched.add(job.script.clone(), FileStamp::of(&job.script));
        shared.settings.read(&job.script);
    }
    for poll in (0..POLLS_PER_SCAN).cycle() {
        if poll == 0 {
            announce_newest(shared);
            announce_settings(shared);
        }
        let mut starts = false;
        let is_being_saved = watched.changed();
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
                (status.error, status.watched_files) = (error, watched.count());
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

fn announce_settings(shared: &Shared) {
    let (changed, error) = (shared.settings.changed(), shared.settings.error());
    shared.status.send_if_modified(|status| {
        status.settings_revision += u64::from(changed);
        let is_new_error = std::mem::replace(&mut status.settings_error, error.clone()) != error;
        error.iter().filter(|_| is_new_error).for_each(|error| tracing::warn!("{}", escape::terminal(error)));
        changed || is_new_error
    });
}

fn attempt(job: &Job, shared: &Shared, watched: &mut WatchList) -> Result<()> {
    let (partial, transcript) = (job.store.begin()?, Transcript::new()?);
    let mut inputs = Inputs::new(&job.script);
    let recorded = record(job, shared, &partial, &transcript, &mut inputs).and_then(|()| Profile::open(partial.path()));
    recorded.iter().for_each(|profile| inputs.learn(profile));
    let has_failed = !recorded.as_ref().is_ok_and(|profile| profile.status() == Status::Ok);
    let earlier = std::mem::replace(watched, inputs.into_watched(has_failed));
    // A run that failed may not have reached the file that the user is about to mend.
    if has_failed {
        watched.inherit(earlier);
    }
    if watched.changed() {
        shared.status.send_modify(|status| status.ask(Wish::Start));
    }
    let profile = recorded?;
    // A run that the user cancelled is kept, since it says what was taking so long. One that a save, a new start or the
    // server's exit has overtaken is dropped.
    if matches!(shared.status.borrow().wish, Some(Wish::Start | Wish::Quit)) {
        return Ok(());
    }

    let saved = partial.save()?;
    let (id, output) = (id_of(&saved.profile), transcript.last(OUTPUT_BYTES));
    shared.status.send_modify(|status| (status.last_run, status.output) = (id, output));
    let analysis = Analysis::new(&profile);
    (job.present)(&saved.profile, &analysis, &rules::diagnose(&analysis, &shared.settings.read(&job.script).0))
}

/// Runs the script and publishes its progress. A client's request, or a save of the running code, ends it early.
fn record(job: &Job, shared: &Shared, partial: &Partial, transcript: &Transcript, inputs: &mut Inputs) -> Result<()> {
    let [stdout, stderr] = [(); 2].map(|()| Stream::Kept(transcript.clone()));
    let request =
        Request { stdin: Stream::Null, stdout, stderr, inputs: true, cancel: Arc::default(), ..job.request.clone() };
    let mut follower = Follower::new(partial.path());
    let on_tick = |now| {
        // The script's own writes must not count as saves. Each is recorded before it happens, so reading the records
        // after the files finds the record of every such change.
        let changed = inputs.changed();
        let progress = follower.status(now, PROGRESS_WIDTH).ok();
        follower.profile().inspect(|profile| inputs.learn(profile));
        announce_settings(shared);
        shared.status.send_modify(|status| {
            (status.progress, status.live_output) = (progress, Some(transcript.last(OUTPUT_BYTES)));
            if changed.iter().any(|path| !inputs.is_output(path)) {
                status.ask(Wish::Start);
            }
            request.cancel.store(status.wish.is_some(), Ordering::SeqCst);
        });
    };
    session::record(&job.toolchain, &request, partial.path(), on_tick).map(drop)
}
