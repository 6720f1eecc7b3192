//! Replaces a file of the user's whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::platform::files;

/// A file's next text, which is on disk beside it. Dropping this leaves the file as it was.
pub struct Replacement {
    copy: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// A link is followed, not replaced, and a file that exists keeps its permissions and its owner.
    pub fn prepare(path: &Path, text: &str) -> io::Result<Self> {
        let target = files::real_path(path).unwrap_or_else(|_| path.to_owned());
        let mut copy = files::lasting_temporary().prefix(".jlat-").tempfile_in(target.with_file_name(""))?;
        if let Ok(original) = fs::metadata(&target) {
            files::copy_owner(&original, copy.as_file());
            copy.as_file().set_permissions(original.permissions())?;
        }
        copy.write_all(text.as_bytes())?;
        copy.as_file().sync_all()?;
        Ok(Self { copy, target })
    }

    /// Replaces the file in one step.
    pub fn commit(self) -> io::Result<()> {
        Ok(self.copy.persist(self.target).map(drop)?)
    }
}
