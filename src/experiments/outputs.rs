//! Snapshots of the files that a script writes, to compare between trials and to restore after each.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::model::{Probe, Profile};

/// The files are held in memory, so their total size is limited.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outputs {
    /// The contents of each file, or `None` where the path has no regular file.
    files: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// Whether a probe watched for written files. If none did, `files` is empty whatever the script wrote.
    pub were_watched: bool,
}

impl Outputs {
    /// The files that a run wrote and that still exist. The rest were temporary.
    pub fn of(profile: &Profile) -> Result<Self> {
        let mut outputs = Self::read(profile.outputs.iter().map(PathBuf::from))?;
        outputs.files.retain(|_, contents| contents.is_some());
        Ok(Self { were_watched: profile.ran(Probe::Outputs), ..outputs })
    }

    fn read(paths: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let (mut files, mut bytes) = (BTreeMap::new(), 0);
        for path in paths {
            let length = fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|file| file.len());
            bytes += length.unwrap_or(0);
            ensure!(
                bytes <= MAX_BYTES,
                "the script wrote more than {} GiB of files, which is too much to compare and restore; give it a smaller input",
                MAX_BYTES >> 30
            );
            let contents = length.map(|_| fs::read(&path)).transpose();
            let contents =
                contents.with_context(|| format!("cannot read {}, which the script wrote", path.display()))?;
            files.insert(path, contents);
        }
        Ok(Self { files, were_watched: true })
    }

    /// Puts these contents back, and returns what the files held until then.
    pub fn restore(&self) -> Result<Self> {
        let found = Self::read(self.files.keys().cloned());
        for (path, contents) in &self.files {
            let is_intact = found.as_ref().is_ok_and(|found| found.files[path] == *contents);
            if let Some(contents) = contents.as_ref().filter(|_| !is_intact) {
                fs::write(path, contents)
                    .with_context(|| format!("cannot restore {} after a trial", path.display()))?;
            }
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Drops the files, such as logs, whose contents differ in another run of the same script.
    pub fn keep_steady(&mut self, other: &Self) {
        self.files.retain(|path, contents| other.files.get(path) == Some(contents));
    }

    /// The first of these files whose contents differ in `other`, with both contents.
    pub fn first_change<'a>(&'a self, other: &'a Self) -> Option<(&'a PathBuf, &'a [u8], &'a [u8])> {
        let bytes = |contents: Option<&'a Option<Vec<u8>>>| contents.and_then(Option::as_deref).unwrap_or_default();
        let changed = self.files.iter().find(|(path, contents)| other.files.get(*path) != Some(contents));
        changed.map(|(path, contents)| (path, bytes(Some(contents)), bytes(other.files.get(path))))
    }
}
