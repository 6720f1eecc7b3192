//! Live status on the terminal's bottom row.
//!
//! The script writes straight to the same terminal, so jlat cannot know where its lines end. The bottom row is
//! therefore taken out of the scrolling region, and each write puts the cursor back where the script left it.

use std::io::{self, IsTerminal, Write};

use terminal_size::{Height, Width, terminal_size_of};

use crate::model::{MILLISECOND, Nanos};
use crate::platform::terminal;
use crate::views::status::Follower;
use crate::views::table::FAINT;

/// A shorter run is over before its status could be read.
const DELAY: Nanos = 500 * MILLISECOND;
const PREFIX: &str = "jlat: ";

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// Down and up again in the same column, which scrolls if the cursor is on the bottom row.
const LEAVE_BOTTOM_ROW: &str = "\x1bD\x1b[A";
const CLEAR_BELOW: &str = "\x1b[J";
const CLEAR_ROW: &str = "\x1b[2K";
const SCROLL_ALL: &str = "\x1b[r";

/// Holds the terminal's bottom row for the status, and gives it back on drop.
pub struct StatusLine {
    is_shown: bool,
    /// The terminal's columns and rows, while its bottom row is taken.
    taken: Option<(u16, u16)>,
}

impl StatusLine {
    /// The line stays hidden unless stderr is a terminal that can move its cursor.
    pub fn new(wanted: bool) -> Self {
        let is_able = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self { is_shown: wanted && is_able, taken: None }
    }

    pub fn update(&mut self, follower: &mut Follower, now: Nanos) {
        if !self.is_shown || now < DELAY {
            return;
        }
        let (Width(columns), Height(rows)) = terminal_size_of(io::stderr()).unwrap_or((Width(80), Height(24)));
        if rows < 3 || columns < 20 || !terminal::is_free() {
            return self.release();
        }
        let Ok(status) = follower.status(now, usize::from(columns) - PREFIX.len() - 1) else {
            // The error is dropped here, since opening the finished profile will report it.
            self.is_shown = false;
            return self.release();
        };
        let mut text = String::new();
        match self.taken.replace((columns, rows)) {
            Some(size) if size == (columns, rows) => {}
            // Resizing has ended the region, and left the old status somewhere below the cursor.
            Some(_) => text.extend([CLEAR_BELOW, LEAVE_BOTTOM_ROW]),
            None => text += LEAVE_BOTTOM_ROW,
        }
        let colours = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
        let style = if colours { FAINT.to_string() } else { String::new() };
        // Restoring the cursor restores the script's colours too.
        let above = rows - 1;
        text +=
            &format!("{SAVE_CURSOR}\x1b[1;{above}r\x1b[{rows};1H{CLEAR_ROW}{style}{PREFIX}{status}{RESTORE_CURSOR}");
        write(&text);
    }

    fn release(&mut self) {
        if let Some((_, rows)) = self.taken.take() {
            write(&format!("{SAVE_CURSOR}{SCROLL_ALL}\x1b[{rows};1H{CLEAR_ROW}{RESTORE_CURSOR}"));
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.release();
    }
}

/// Writes the text in one call, so that the script's output cannot land in the middle.
fn write(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
