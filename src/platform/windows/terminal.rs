//! The standard streams, which jlat shares with the script.

use std::fs::File;
use std::io;
pub use std::os::windows::io::AsHandle as Stream;

/// A duplicate of stdin, which shares its position.
pub fn stdin_as_file() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

/// There is nothing to save: Julia leaves pipes blocking, and the shell sets the console's modes at each prompt.
pub struct Settings;

impl Settings {
    pub fn save() -> Self {
        Self
    }

    pub fn restore_blocking(&self) {}

    pub fn restore_keyboard(&self) {}
}

/// Whether jlat may draw on stderr's terminal. It cannot tell whether the script is drawing there, so it never does.
pub fn is_free() -> bool {
    false
}
