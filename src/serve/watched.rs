//! The files whose saving starts a run.
//!
//! They are polled. That follows a file through an editor's rename, a checkout or a network mount, which the
//! kernel's notifications do not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Default)]
pub struct Watched {
    files: BTreeMap<PathBuf, Seen>,
}

struct Seen {
    stamp: Option<Stamp>,
    /// The script seems to write it, so a change during a run is no save. Otherwise the run would cancel itself.
    is_generated: bool,
}

/// When it was written, its length and its serial number.
type Stamp = (SystemTime, u64, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    let file = std::fs::metadata(path).ok().filter(|file| file.is_file())?;
    Some((file.modified().ok()?, file.len(), crate::platform::files::serial_number(&file)))
}

/// The files, and all the Julia files of the packages that they are in. A precompiled package is not parsed, so a
/// profile names only those of its files whose methods it met.
pub fn with_their_packages<'a>(files: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    let mut files: BTreeSet<PathBuf> = files.map(Path::to_owned).collect();
    let is_package = |folder: &&Path| folder.ends_with("src") && folder.with_file_name("Project.toml").is_file();
    let packages = files.iter().filter_map(|file| file.ancestors().find(is_package));
    let mut folders: BTreeSet<PathBuf> = packages.map(Path::to_owned).collect();
    while let Some(folder) = folders.pop_first() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            match entry.path() {
                _ if is_hidden => false,
                path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.insert(path),
                path => path.extension().is_some_and(|extension| extension == "jl") && files.insert(path),
            };
        }
    }
    files
}

impl Watched {
    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// Adds a file that is used by the run that began at `started`.
    pub fn add(&mut self, path: &Path, started: SystemTime) {
        if self.files.get(path).is_none_or(|seen| seen.is_generated) {
            let stamp = stamp(path);
            let is_generated = stamp.is_some_and(|(written, ..)| (started..=SystemTime::now()).contains(&written));
            self.files.insert(path.to_owned(), Seen { stamp, is_generated });
        }
    }

    pub fn retain(&mut self, is_used: impl Fn(&Path) -> bool) {
        self.files.retain(|path, _| is_used(path));
    }

    /// Whether any was saved, created or deleted since the last call.
    pub fn changed(&mut self, during_run: bool) -> bool {
        let mut changed = false;
        for (path, seen) in &mut self.files {
            let before = std::mem::replace(&mut seen.stamp, stamp(path));
            changed |= before != seen.stamp && !(during_run && seen.is_generated);
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn one_file_of_a_package_brings_in_the_others() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("src/deep")).unwrap();
        let names = ["main.jl", "src/A.jl", "src/deep/b.jl", "src/.#A.jl", "src/notes.md", "other.jl", "Project.toml"];
        let paths = names.map(|name| root.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "").unwrap());
        let found = with_their_packages([paths[0].as_path(), &paths[2]].into_iter());
        assert_eq!(Vec::from_iter(found), paths[..3]);
    }

    #[test]
    fn a_save_by_renaming_counts_once_and_the_scripts_own_writes_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let [main, swap, generated] = ["main.jl", "main.swp", "generated.jl"].map(|name| folder.path().join(name));
        [&main, &swap, &generated].iter().for_each(|path| fs::write(path, "1").unwrap());
        let mut watched = Watched::default();
        watched.add(&main, SystemTime::now());
        watched.add(&generated, SystemTime::UNIX_EPOCH);

        fs::write(&generated, "22").unwrap();
        assert!(!watched.changed(true));
        fs::rename(&swap, &main).unwrap();
        assert_eq!([watched.changed(true), watched.changed(true)], [true, false]);
        fs::write(&generated, "333").unwrap();
        assert!(watched.changed(false));
    }
}
