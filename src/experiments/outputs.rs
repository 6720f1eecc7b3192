//! Snapshots of the files that a script writes, to compare between trials and to restore after each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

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
        let mut outputs = Self::read(profile.outputs.iter().map(PathBuf::from).filter(|path| !is_julias_own(path)))?;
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
        let mut restored = Ok(());
        for (path, contents) in &self.files {
            let is_intact = found.as_ref().is_ok_and(|found| found.files[path] == *contents);
            if let Some(contents) = contents.as_ref().filter(|_| !is_intact) {
                // A trial may end just after the script has cleared its folder of results.
                let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
                // One file that fails must not cost the others, whose only copy is here.
                restored =
                    restored.and(written.with_context(|| format!("cannot restore {} after a trial", path.display())));
            }
        }
        restored.and(found)
    }

    /// Adds the files of a later run.
    pub fn extend(&mut self, later: Self) {
        self.files.extend(later.files);
        self.were_watched |= later.were_watched;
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

/// Julia touches the cache of each package that it loads, and logs which projects and scratch spaces are in use.
fn is_julias_own(path: &Path) -> bool {
    let is_in = |depth: usize, folder: &str| path.ancestors().nth(depth).is_some_and(|it| it.ends_with(folder));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".ji") && (is_in(3, "compiled") || is_in(2, "compiled"))
        || name.ends_with("_usage.toml") && is_in(1, "logs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_folder_comes_back_and_one_failure_costs_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let [blocked, result] = ["a.txt", "results/b.txt"].map(|name| folder.path().join(name));
        let files = [&blocked, &result].map(|path| (path.clone(), Some(b"kept".to_vec())));
        fs::create_dir(&blocked).unwrap();
        let error = Outputs { files: files.into(), were_watched: true }.restore().unwrap_err();
        assert!(error.to_string().contains("a.txt"), "{error}");
        assert_eq!(fs::read_to_string(result).unwrap(), "kept");
    }

    #[test]
    fn a_packages_cache_is_no_output_of_the_script() {
        let paths = ["/d/compiled/v1.12/A/a_b.ji", "/d/compiled/v1.12/A.ji", "/d/logs/scratch_usage.toml"];
        assert!(paths.iter().all(|path| is_julias_own(path.as_ref())));
        assert!(!["/my/compiled/a/b.txt", "/my/logs/run.toml"].iter().any(|path| is_julias_own(path.as_ref())));
    }
}
