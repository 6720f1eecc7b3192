//! The `jlat.toml` of each script that the server has shown. An edit changes findings, and needs no new run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::FileStamp;
use crate::rules::Settings;

/// A script's settings file as it was last seen, or the reason why it cannot be used.
type Seen = Result<Option<(PathBuf, Option<FileStamp>)>, String>;

#[derive(Default)]
pub struct SettingsFiles {
    by_script: Mutex<BTreeMap<PathBuf, Seen>>,
}

impl SettingsFiles {
    /// The defaults stand in for a file that cannot be used, so that a slip in it hides no run.
    pub fn read(&self, script: &Path) -> (Settings, Option<String>) {
        let (settings, seen) = look_up(script);
        self.by_script().entry(script.to_owned()).or_insert_with(|| seen.clone());
        (settings, seen.err())
    }

    /// Whether any settings file has been saved, created or deleted since the last call.
    pub fn changed(&self) -> bool {
        let mut changed = false;
        for (script, seen) in self.by_script().iter_mut() {
            changed |= std::mem::replace(seen, look_up(script).1) != *seen;
        }
        changed
    }

    pub fn error(&self) -> Option<String> {
        self.by_script().values().find_map(|seen| seen.clone().err())
    }

    fn by_script(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Seen>> {
        self.by_script.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn look_up(script: &Path) -> (Settings, Seen) {
    match Settings::for_script(script) {
        Ok(settings) => {
            let file = settings.path.as_ref().map(|path| (path.clone(), FileStamp::of(path)));
            (settings, Ok(file))
        }
        Err(error) => (Settings::default(), Err(format!("{error:#}"))),
    }
}
