//! Writing to the terminal. Colour is dropped for pipes and `NO_COLOR`, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Writes text that may hold colours to stdout.
pub fn print(text: impl Display) -> Result<()> {
    write_stdout(anstream::stdout(), text)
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

pub fn print_error(error: &anyhow::Error) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = format!("{error:#}").lines().map(printable).collect();
    eprint(format_args!("{style}error:{style:#} {}\n", lines.join("\n       ")));
}

/// Keeps a path or a name from moving the cursor or changing colours.
pub fn printable(text: impl Display) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.to_string().chars().map(escape).collect()
}
