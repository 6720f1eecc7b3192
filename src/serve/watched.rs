//! The files whose saving starts a run.
//!
//! They are polled. That follows a file through an editor's rename, a checkout or a network mount, which the
//! kernel's notifications do not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::model::FileStamp;

#[derive(Debug, Default)]
pub struct WatchList {
    /// A file without a stamp is missing, and creating it counts as a save.
    files: BTreeMap<PathBuf, Option<FileStamp>>,
    /// Folders in which any new Julia file counts too.
    folders: BTreeSet<PathBuf>,
}

impl WatchList {
    /// How many of the files exist.
    pub fn count(&self) -> usize {
        self.files.values().flatten().count()
    }

    /// Any other version than `stamp` will count as a save.
    pub fn add(&mut self, path: PathBuf, stamp: Option<FileStamp>) {
        self.files.insert(path, stamp);
    }

    pub fn add_folder(&mut self, folder: PathBuf) {
        self.folders.insert(folder);
    }

    /// Adds the files that only `earlier` has. Only a change from now on counts as their saving.
    pub fn inherit(&mut self, earlier: Self) {
        earlier
            .files
            .into_keys()
            .for_each(|path| _ = self.files.entry(path).or_insert_with_key(|it| FileStamp::of(it)));
    }

    /// Whether any file was saved, created or deleted since the last call.
    pub fn changed(&mut self) -> bool {
        self.folders
            .iter()
            .flat_map(|folder| julia_files_in(folder))
            .for_each(|path| _ = self.files.entry(path).or_default());
        let mut changed = false;
        for (path, stamp) in &mut self.files {
            changed |= std::mem::replace(stamp, FileStamp::of(path)) != *stamp;
        }
        changed
    }
}

/// Lists the `.jl` files at any depth, and passes over hidden files and folders.
pub fn julia_files_in(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.path() {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.push(path),
                path => files.extend(is_julia_file(&path).then_some(path)),
            }
        }
    }
    files
}

pub fn is_julia_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jl")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn renaming_creating_and_deleting_each_count_once() {
        let folder = tempfile::tempdir().unwrap();
        let [main, swap, missing] = ["main.jl", "main.swp", "missing.jl"].map(|name| folder.path().join(name));
        fs::write(&main, "1").and(fs::write(&swap, "22")).unwrap();
        let mut watched = WatchList::default();
        [&main, &missing].iter().for_each(|&path| watched.add(path.clone(), FileStamp::of(path)));
        assert_eq!((watched.changed(), watched.count()), (false, 1));
        let edits: [&dyn Fn() -> std::io::Result<()>; 3] =
            [&|| fs::rename(&swap, &main), &|| fs::write(&missing, ""), &|| fs::remove_file(&main)];
        for edit in edits {
            edit().unwrap();
            assert_eq!([watched.changed(), watched.changed()], [true, false]);
        }
    }
}
