//! The stored runs that a server offers. A client names one by its id, which is looked up and never made into a path.

use std::cmp::Reverse;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::model::{Profile, Status};
use crate::platform::files;
use crate::session::store;
use crate::views::format::Seconds;

/// An output folder holds two runs. While a server is up, it links each run into this subfolder too.
const HISTORY: &str = ".history";
const HISTORY_LENGTH: usize = 50;

pub struct Runs {
    root: PathBuf,
    /// The summaries made so far, by id. A file that does not open as a profile has `None`.
    summaries: Mutex<FxHashMap<String, Option<Summary>>>,
}

#[derive(Debug, Clone)]
pub struct Stored {
    pub id: String,
    pub path: PathBuf,
    written: Duration,
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    id: String,
    script: String,
    script_args: Vec<String>,
    started_unix_ms: u64,
    status: Status,
    julia_version: String,
    wall_s: Seconds,
    /// The compile time by Julia's own counter.
    #[serde(rename = "compile_s")]
    compile_counter_s: Seconds,
    /// The sum of the compile phases, which every view shows as "compiling".
    compile_phases_s: Seconds,
    specializations: usize,
}

impl Runs {
    /// `root` is an output folder, or a folder of them.
    pub fn new(root: PathBuf) -> Self {
        Self { root, summaries: Mutex::default() }
    }

    /// Lists the stored runs, newest first.
    pub fn stored(&self) -> Vec<Stored> {
        let history_first = self.folders().flat_map(|folder| [folder.join(HISTORY), folder]);
        newest_first(history_first.flat_map(|folder| captures_in(&folder)).collect())
    }

    /// Links new runs into their folder's history, and drops the oldest from it. Returns all that are stored.
    pub fn keep_history(&self) -> Vec<Stored> {
        for folder in self.folders() {
            let history = folder.join(HISTORY);
            if history.is_symlink() {
                continue;
            }
            let runs = newest_first([captures_in(&history), captures_in(&folder)].concat());
            for (position, run) in runs.iter().enumerate() {
                let link = history.join(format!("{}.jlat", run.id));
                let kept = match (position < HISTORY_LENGTH, run.path.starts_with(&history)) {
                    (true, false) => fs::create_dir_all(&history).and_then(|()| fs::hard_link(&run.path, link)),
                    (false, true) if run.path == link => fs::remove_file(link),
                    _ => Ok(()),
                };
                kept.unwrap_or_else(|error| tracing::debug!("cannot keep the history in {history:?}: {error}"));
            }
        }
        self.stored()
    }

    /// Looks a run up by its id. The id `latest` means the newest run.
    pub fn find(&self, id: &str) -> Option<Stored> {
        self.stored().into_iter().find(|run| id == "latest" || run.id == id)
    }

    /// Summarises the stored runs, newest first. Files that do not open are left out.
    pub fn summaries(&self) -> Vec<Summary> {
        let stored = self.stored();
        let mut known = self.summaries.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|id, _| stored.iter().any(|run| run.id == *id));
        let mut summary = |run: &Stored| known.entry(run.id.clone()).or_insert_with(|| summarize(run).ok()).clone();
        stored.iter().filter_map(&mut summary).collect()
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let subfolders = entries(&self.root).filter(|(path, kind)| kind.is_dir() && !path.ends_with(HISTORY));
        subfolders.map(|(path, _)| path).chain([self.root.clone()])
    }
}

fn summarize(run: &Stored) -> Result<Summary> {
    let profile = Profile::open(&run.path)?;
    let analysis = Analysis::new(&profile);
    Ok(Summary {
        id: run.id.clone(),
        script: profile.run.script.clone(),
        script_args: profile.run.script_args.clone(),
        started_unix_ms: profile.run.started_unix_ms,
        status: profile.status(),
        julia_version: profile.run.julia_version.clone(),
        wall_s: Seconds(profile.wall),
        compile_counter_s: Seconds(profile.counters.compile),
        compile_phases_s: Seconds(analysis.compile_time()),
        specializations: analysis.specialization_count(),
    })
}

pub fn id_of(capture: &Path) -> Option<String> {
    fs::metadata(capture).ok().map(|file| id(&file))
}

/// A run's id is its file's time and serial number, which stay the same when the file is renamed or linked.
fn id(file: &Metadata) -> String {
    format!("{:04}-{:x}", written(file).as_millis(), files::serial_number(file))
}

/// When the file was last written, as the time since the Unix epoch.
fn written(file: &Metadata) -> Duration {
    file.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default()
}

/// Sorts the runs. Where several are links to one file, only the first is kept.
fn newest_first(mut runs: Vec<Stored>) -> Vec<Stored> {
    runs.sort_by_cached_key(|run| (Reverse(run.written), run.id.clone()));
    runs.dedup_by(|later, first| later.id == first.id);
    runs
}

fn captures_in(folder: &Path) -> Vec<Stored> {
    let is_linked_history = folder.ends_with(HISTORY) && folder.is_symlink();
    let captures = entries(folder).filter(|(path, kind)| kind.is_file() && store::is_saved(path) && !is_linked_history);
    captures.map(|(path, file)| Stored { id: id(&file), path, written: written(&file) }).collect()
}

/// Symbolic links are not followed, so nothing outside the root is served.
fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_history_outlives_the_two_stored_runs_up_to_its_length() {
        let root = tempfile::tempdir().unwrap();
        let runs = Runs::new(root.path().to_owned());
        let store = store::Store::create(&root.path().join("main")).unwrap();
        let mut ids = Vec::new();
        for second in 1..=60 {
            let partial = store.begin().unwrap();
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            fs::File::open(partial.path()).unwrap().set_modified(written).unwrap();
            assert_eq!(runs.keep_history().len(), ids.len().min(HISTORY_LENGTH));
            ids.insert(0, id_of(&partial.save().unwrap().profile).unwrap());
        }
        assert_eq!(runs.keep_history().into_iter().map(|run| run.id).collect::<Vec<_>>(), ids[..HISTORY_LENGTH]);
        assert_eq!(runs.find("latest").unwrap().id, ids[0]);
    }
}
