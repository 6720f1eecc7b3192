//! The nearest that Windows has to what jlat asks of files on Unix.

use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

// The standard library's canonical path starts with `\\?\`, which no path from Julia does.
pub use dunce::canonicalize as real_path;

/// Symbolic links take a privilege that most users lack, so a folder gets a junction and a file is copied.
pub fn link(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    if original.as_ref().is_dir() { junction::create(original, link) } else { fs::copy(original, link).map(drop) }
}

/// A number that stays the same when the file is renamed or linked, and changes when another file takes its name. The
/// time of creation would not do: a file that takes the name of one that has just gone inherits it.
pub fn serial_number(file: &Metadata) -> u64 {
    file.last_write_time() ^ file.file_size()
}

/// A value that changes when the file is rewritten or replaced.
pub fn identity(file: &Metadata) -> impl Hash + use<> {
    (file.creation_time(), file.last_write_time(), file.file_size())
}

/// A new file takes its permissions from its folder, however it is made.
pub fn lasting_temporary<'a>() -> tempfile::Builder<'a, 'a> {
    tempfile::Builder::new()
}

/// Windows runs no script by its first line.
pub fn write_program(_path: &Path, _text: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A new file takes its permissions from its folder, so its owner matters little.
pub fn copy_owner(_original: &Metadata, _copy: &File) {}

/// Having the file open for writing is the claim. A lock would keep every other handle from reading and writing.
pub fn claim(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Whether nobody has the file open for writing.
pub fn is_abandoned(path: &Path) -> bool {
    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path).is_ok()
}
