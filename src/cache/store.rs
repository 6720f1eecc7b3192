//! The folders that hold caches.
//!
//! A cache is built in a new folder and never changed afterwards. `KEY.json` names the folder in use, and is replaced
//! in one step. So a run sees a whole cache or none, whatever else is running or was killed.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::toolchain::cache_dir;

const LIMIT_VARIABLE: &str = "JLAT_CACHE_LIMIT_MIB";
const DEFAULT_LIMIT_MIB: u64 = 2048;
/// Each Julia and set of options has its own image of jlat's Julia code, of a few MiB.
const MOST_RUNTIMES: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub script: String,
    pub julia: String,
    pub options: Vec<String>,
    pub bytes: u64,
    /// The name of the cache's folder within the store.
    pub folder: String,
    /// The checksum of the Julia code that made the recordings. Code with another checksum does not read them.
    pub recorder: u32,
}

impl Entry {
    /// The fields of the entry that users are shown.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "script": self.script, "julia": self.julia, "options": self.options, "bytes": self.bytes })
    }
}

pub struct Store {
    root: PathBuf,
}

/// A folder that no other jlat touches while this lives. Unless it is published, it is removed on drop.
pub struct Draft {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Draft {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Store {
    pub fn open() -> Result<Self> {
        Ok(Self { root: cache_dir()?.join("scripts") })
    }

    /// The most that all caches may hold, in bytes.
    pub fn limit() -> Result<u64> {
        let Some(text) = std::env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(DEFAULT_LIMIT_MIB << 20);
        };
        let mebibytes = text.to_str().and_then(|text| text.parse::<u32>().ok());
        let mebibytes = mebibytes.with_context(|| format!("{LIMIT_VARIABLE} must be a whole number, such as 500"))?;
        Ok(u64::from(mebibytes) << 20)
    }

    fn pointer(&self, subject: &Subject) -> PathBuf {
        self.root.join(subject.key(&subject.script) + ".json")
    }

    pub(super) fn current(&self, subject: &Subject) -> Option<(Entry, PathBuf)> {
        let entry = read_entry(&self.pointer(subject))?;
        let folder = self.root.join(&entry.folder);
        Some((entry, folder))
    }

    /// Returns the `load.jl` of the script's cache, and marks the cache as just used so that it is evicted last.
    pub(super) fn take_for_run(&self, subject: &Subject) -> Option<PathBuf> {
        let preload = self.current(subject)?.1.join("load.jl");
        // A damaged `load.jl` would stop Julia, so it is checked here. Damage to any other file is caught as it loads.
        fs::read(&preload).ok().filter(|text| text == super::package::LOAD.as_bytes())?;
        let _ = File::open(self.pointer(subject)).and_then(|pointer| pointer.set_modified(SystemTime::now()));
        Some(preload)
    }

    /// Every cache with the time of its last use, the latest first.
    pub fn entries(&self) -> Vec<(Entry, SystemTime)> {
        self.pointers().into_iter().filter_map(|(pointer, used)| Some((read_entry(&pointer)?, used))).collect()
    }

    fn pointers(&self) -> Vec<(PathBuf, SystemTime)> {
        let mut pointers = newest_first(&self.root);
        pointers.retain(|(path, _)| path.extension().is_some_and(|extension| extension == "json"));
        pointers
    }

    /// Locks the whole store. The lock is held briefly, while folders are made, published or removed.
    fn lock(&self) -> Result<File> {
        let lock = fs::create_dir_all(&self.root).and_then(|()| File::create(self.root.join("lock")));
        let lock = lock.with_context(|| {
            format!("cannot write to {} (set JLAT_CACHE_DIR to keep the cache elsewhere)", self.root.display())
        })?;
        lock.lock()?;
        Ok(lock)
    }

    pub(super) fn draft(&self) -> Result<Draft> {
        let _store = self.lock()?;
        let folder = tempfile::Builder::new().prefix("cache-").tempdir_in(&self.root)?;
        let _lock = File::open(folder.path())?;
        _lock.lock()?;
        Ok(Draft { folder, _lock })
    }

    /// The folder of the runtime image that is named `key`, and a lock on it that is not taken yet.
    pub(super) fn runtime(&self, key: &str) -> Result<(PathBuf, File)> {
        let _store = self.lock()?;
        let folder = self.root.join("runtimes").join(key);
        fs::create_dir_all(&folder)?;
        let lock = File::open(&folder)?;
        lock.set_modified(SystemTime::now())?;
        Ok((folder, lock))
    }

    /// Makes `draft` the script's cache, and returns it with the caches that had to make room.
    pub(super) fn publish(&self, subject: &Subject, draft: Draft, limit: u64) -> Result<(Entry, Vec<Entry>)> {
        let entry = Entry {
            script: subject.script.to_string_lossy().into_owned(),
            julia: subject.julia.version.clone(),
            options: subject.code_options(),
            bytes: size(draft.path())?,
            folder: draft.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            recorder: super::package::version(),
        };
        let _store = self.lock()?;
        let mut pointer = tempfile::NamedTempFile::new_in(&self.root)?;
        pointer.write_all(&serde_json::to_vec(&entry)?)?;
        pointer.persist(self.pointer(subject))?;
        let _ = draft.folder.keep();

        let mut total = entry.bytes;
        let evicted = self.sweep(|other| {
            total += if other.folder == entry.folder { 0 } else { other.bytes };
            other.folder != entry.folder && total > limit
        })?;
        Ok((entry, evicted))
    }

    /// Removes the caches of `script` for every Julia, or without it, all caches.
    pub fn remove(&self, script: Option<&Path>) -> Result<Vec<Entry>> {
        let _store = self.lock()?;
        if script.is_none() {
            remove_idle(newest_first(&self.root.join("runtimes")));
        }
        self.sweep(|entry| script.is_none_or(|script| entry.script == script.to_string_lossy()))
    }

    /// Removes the entries that `goes` picks, asking about the latest used first, and then folders without an entry.
    fn sweep(&self, mut goes: impl FnMut(&Entry) -> bool) -> Result<Vec<Entry>> {
        let (mut kept, mut removed) = (vec![self.root.join("runtimes")], Vec::new());
        for (pointer, _) in self.pointers() {
            match read_entry(&pointer) {
                Some(entry) if !goes(&entry) => kept.push(self.root.join(entry.folder)),
                entry => {
                    fs::remove_file(&pointer).with_context(|| format!("cannot remove {}", pointer.display()))?;
                    removed.extend(entry);
                }
            }
        }
        remove_idle(newest_first(&self.root).into_iter().filter(|(path, _)| path.is_dir() && !kept.contains(path)));
        remove_idle(newest_first(&self.root.join("runtimes")).into_iter().skip(MOST_RUNTIMES));
        Ok(removed)
    }
}

fn read_entry(pointer: &Path) -> Option<Entry> {
    serde_json::from_slice(&fs::read(pointer).ok()?).ok()
}

fn newest_first(folder: &Path) -> Vec<(PathBuf, SystemTime)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter_map(|it| Some((it.path(), it.metadata().ok()?.modified().ok()?))).collect();
    files.sort_by_key(|&(_, modified)| Reverse(modified));
    files
}

/// Skips a locked folder, since a build is using it. One that cannot be removed is tried again next time.
fn remove_idle(folders: impl IntoIterator<Item = (PathBuf, SystemTime)>) {
    for (folder, _) in folders {
        if let Ok(lock) = File::open(&folder)
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn size(path: &Path) -> io::Result<u64> {
    if path.is_dir() { fs::read_dir(path)?.map(|part| size(&part?.path())).sum() } else { Ok(path.metadata()?.len()) }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::cache::package::LOAD;
    use crate::cache::subject::tests::subject;

    /// Publishes a cache of 1,000 bytes that was last used `age` seconds ago, and returns the scripts that made room.
    fn add(store: &Store, script: &str, age: u64, limit: u64) -> Vec<String> {
        let (subject, draft) = (subject(script, &[]), store.draft().unwrap());
        fs::write(draft.path().join("load.jl"), LOAD).unwrap();
        fs::write(draft.path().join("image"), vec![0; 1000 - LOAD.len()]).unwrap();
        let (_, evicted) = store.publish(&subject, draft, limit).unwrap();
        let used = SystemTime::now() - Duration::from_secs(age);
        File::open(store.pointer(&subject)).unwrap().set_modified(used).unwrap();
        evicted.into_iter().map(|entry| entry.script).collect()
    }

    fn folders(store: &Store) -> usize {
        newest_first(&store.root).iter().filter(|(path, _)| path.is_dir()).count()
    }

    #[test]
    fn the_cache_that_was_used_longest_ago_makes_room() {
        let root = tempfile::tempdir().unwrap();
        let store = Store { root: root.path().into() };
        assert!(add(&store, "/a.jl", 30, 2500).is_empty() && add(&store, "/b.jl", 20, 2500).is_empty());
        assert!(store.take_for_run(&subject("/a.jl", &[])).is_some());
        assert_eq!(add(&store, "/c.jl", 10, 2500), ["/b.jl"]);
        assert_eq!(add(&store, "/d.jl", 0, 0), ["/a.jl", "/c.jl"]);
        assert_eq!((store.entries().len(), folders(&store)), (1, 1));
    }

    #[test]
    fn a_sweep_takes_what_was_abandoned_and_spares_a_build() {
        let root = tempfile::tempdir().unwrap();
        let store = Store { root: root.path().into() };
        add(&store, "/a.jl", 0, 5000);
        add(&store, "/a.jl", 0, 5000);
        add(&store, "/b.jl", 0, 5000);
        fs::create_dir(root.path().join("cache-killed")).unwrap();
        let building = store.draft().unwrap();
        assert_eq!(store.remove(Some(Path::new("/b.jl"))).unwrap().len(), 1);
        assert!(building.path().exists() && store.take_for_run(&subject("/a.jl", &[])).is_some());
        assert_eq!(folders(&store), 2);
    }
}
