//! The standard streams, which jlat shares with the script.

use std::fs::File;
use std::io;
pub use std::os::fd::AsFd as Stream;
use std::os::fd::BorrowedFd;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use rustix::process::getpgrp;
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};

/// A duplicate of stdin, which shares its position.
pub fn stdin_as_file() -> io::Result<File> {
    stdin().try_clone_to_owned().map(File::from)
}

/// Whether jlat is in the terminal's foreground, and so may change its modes.
fn in_foreground() -> bool {
    [stdin(), stderr()].into_iter().any(|stream| tcgetpgrp(stream) == Ok(getpgrp()))
}

/// How the streams were set before the script ran.
pub struct Settings {
    flags: [(BorrowedFd<'static>, Option<OFlags>); 3],
    keyboard: Option<Termios>,
}

impl Settings {
    pub fn save() -> Self {
        Self {
            flags: [stdin(), stdout(), stderr()].map(|stream| (stream, fcntl_getfl(stream).ok())),
            keyboard: in_foreground().then(|| tcgetattr(stdin()).ok()).flatten(),
        }
    }

    /// Julia leaves pipes non-blocking, so a slow reader would lose what jlat prints next.
    pub fn restore_blocking(&self) {
        for (stream, flags) in self.flags {
            let _ = flags.map(|flags| fcntl_setfl(stream, flags));
        }
    }

    /// A killed script may have left the terminal raw.
    pub fn restore_keyboard(&self) {
        if let Some(modes) = self.keyboard.as_ref().filter(|_| in_foreground()) {
            let _ = tcsetattr(stdin(), OptionalActions::Now, modes);
        }
    }
}

/// Whether jlat may draw on stderr's terminal. It may not while it is in the background, or while a pager or the script
/// reads single keys to run a screen of its own.
pub fn is_free() -> bool {
    let in_background = tcgetpgrp(stderr()).is_ok_and(|group| group != getpgrp());
    !in_background && tcgetattr(stderr()).is_ok_and(|modes| modes.local_modes.contains(LocalModes::ICANON))
}
