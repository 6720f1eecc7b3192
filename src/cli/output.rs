//! Writing to the terminal. Colour is dropped for pipes and `NO_COLOR`, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::platform::terminal::Stream;
pub use crate::views::escape::terminal as printable;

/// Writes text that may hold colours to stdout.
pub fn print(text: impl Display) -> Result<()> {
    write_stdout(anstream::stdout(), text)
}

/// Writes data to stdout, with any escapes that it holds.
pub fn print_exactly(text: &str) -> Result<()> {
    write_stdout(io::stdout(), text)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    write_stdout(io::stdout(), serde_json::to_string_pretty(value)? + "\n")
}

fn write_stdout(mut stdout: impl Write, text: impl Display) -> Result<()> {
    match stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

/// Writes text that may hold colours to stderr.
pub fn eprint(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Writes lines of plain text, which may hold anything, to stderr.
pub fn eprint_lines(text: impl Display) {
    eprint(text.to_string().lines().map(|line| printable(line) + "\n").collect::<String>());
}

pub fn print_error(error: &anyhow::Error) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = format!("{error:#}").lines().map(printable).collect();
    eprint(format_args!("{style}error:{style:#} {}\n", lines.join("\n       ")));
}

pub fn print_warning(message: impl Display) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    eprint(format_args!("{style}warning:{style:#} {}\n", printable(message)));
}

/// The columns to fill: `COLUMNS`, or else the width of the terminal that `stream` is, or else 100.
pub fn width(stream: impl Stream) -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal = || terminal_size::terminal_size_of(stream).map(|(width, _)| usize::from(width.0));
    asked.or_else(terminal).unwrap_or(100).clamp(40, 400)
}
