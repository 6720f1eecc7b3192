//! Finds the text that a package's file had when the run loaded it, on disk or in the package's cache. The recorder
//! never sees that text, since Julia parses no file of a precompiled package.

use std::fs;
use std::path::{Path, PathBuf};

use crate::capture::record::FileStamp;
use crate::capture::writer::MAX_SOURCE_BYTES;

pub struct PackageSources {
    started_unix_ms: u64,
    /// The `.ji` files that the run loaded. Each ends with a copy of the sources that it was built from.
    caches: Vec<PathBuf>,
}

impl PackageSources {
    pub fn new(started_unix_ms: u64) -> Self {
        Self { started_unix_ms, caches: Vec::new() }
    }

    /// Takes note of a file that the run read, if it is a package's cache.
    pub fn add(&mut self, path: &str) {
        self.caches.extend(path.ends_with(".ji").then(|| path.into()));
    }

    /// `None` if the file was saved during the run, and no cache has its earlier text.
    pub fn text_of(&self, path: &str) -> Option<String> {
        let on_disk = read_source(Path::new(path));
        if FileStamp::of(Path::new(path)).is_some_and(|stamp| stamp.changed_unix_ms <= self.started_unix_ms) {
            return on_disk;
        }
        let mut caches = self.caches.iter().rev().filter(|cache| may_hold(cache, Path::new(path)));
        caches.find_map(|cache| cached_text(&fs::read(cache).ok()?, path))
    }
}

/// Whether `source` may belong to the package of `cache`. A cache's folder has the name of its package or extension,
/// and so does the entry file.
fn may_hold(cache: &Path, source: &Path) -> bool {
    let Some(name) = cache.parent().and_then(Path::file_name) else { return false };
    let entry = Path::new(name).with_extension("jl");
    source.ancestors().any(|folder| folder.join(&entry).exists() || folder.join("src").join(&entry).exists())
}

pub fn read_source(path: &Path) -> Option<String> {
    let fits = |file: fs::Metadata| file.is_file() && file.len() <= MAX_SOURCE_BYTES as u64;
    let bytes = (path.is_absolute() && fs::metadata(path).is_ok_and(fits)).then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Finds a file's text in a `.ji` cache, which stores each path and each text after its length. A path within a depot
/// may start with `@depot`.
fn cached_text(cache: &[u8], path: &str) -> Option<String> {
    let in_depots = path.match_indices('/').map(|(at, _)| format!("@depot{}", &path[at..]));
    [path.to_owned()].into_iter().chain(in_depots).find_map(|name| {
        let key = [&(name.len() as u32).to_le_bytes(), name.as_bytes()].concat();
        // The last match is taken, since the cache's header names the file in the same way.
        let start = cache.windows(key.len()).rposition(|bytes| bytes == key)? + key.len();
        let (length, rest) = cache[start..].split_first_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*length)).ok().filter(|&it| it <= MAX_SOURCE_BYTES)?;
        String::from_utf8(rest.get(..length)?.to_vec()).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_saved_during_the_run_has_the_text_of_its_cache_or_none() {
        let depot = tempfile::tempdir().unwrap();
        let [source, cache] = ["dev/A/src/A.jl", "compiled/v1.12/A/x.ji"].map(|name| depot.path().join(name));
        let entry = |text: &str| {
            [&21u32.to_le_bytes(), &b"@depot/dev/A/src/A.jl"[..], &3u64.to_le_bytes(), text.as_bytes()].concat()
        };
        for (path, bytes) in
            [(&source, b"new".to_vec()), (&cache, [entry("\0\0\0"), entry("old"), vec![0; 12]].concat())]
        {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
        }
        let [source, cache] = [&source, &cache].map(|path| path.to_str().unwrap());
        assert_eq!(PackageSources::new(u64::MAX).text_of(source).unwrap(), "new");
        let mut sources = PackageSources::new(0);
        assert_eq!(sources.text_of(source), None);
        sources.add(cache);
        assert_eq!(sources.text_of(source).unwrap(), "old");
    }
}
