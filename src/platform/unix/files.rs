//! What the standard library offers for files on Unix alone.

pub use std::fs::canonicalize as real_path;
use std::fs::{File, Metadata, Permissions};
use std::hash::Hash;
use std::io::{self, Write};
pub use std::os::unix::fs::symlink as link;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

/// A number that stays the same when the file is renamed or linked, and changes when another file takes its name.
pub fn serial_number(file: &Metadata) -> u64 {
    file.ino()
}

/// A value that changes when the file is rewritten or replaced, even by an archive that restores modification times.
pub fn identity(file: &Metadata) -> impl Hash + use<> {
    (file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

/// For a temporary file that will be kept, and so should be as readable as any other of the user's.
pub fn lasting_temporary<'a>() -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

/// Writes a script that the system can run by its first line.
pub fn write_program(path: &Path, text: &str) -> io::Result<()> {
    File::options().write(true).create_new(true).mode(0o777).open(path)?.write_all(text.as_bytes())
}

/// Gives `copy` the owner and group of `original`. Only root may change the owner, so others keep just the group.
pub fn copy_owner(original: &Metadata, copy: &File) {
    let group = Some(original.gid());
    let _ = fchown(copy, Some(original.uid()), group).or_else(|_| fchown(copy, None, group));
}

/// Marks a file as in use. Until `file` is closed, it is not [abandoned](is_abandoned). Others can still read and write
/// it.
pub fn claim(file: &File) -> io::Result<()> {
    file.lock()
}

/// Whether the process that made a [`claim`] on the file has closed it, or died.
pub fn is_abandoned(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok())
}
