//! Numbers for people, and text that fits a width.

use std::borrow::Borrow;
use std::fmt;

use serde::{Serialize, Serializer};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use crate::model::count;
use crate::model::{INLINE_FILE, Nanos, SEPARATORS, last_part, seconds};

/// A duration that is a number of seconds in JSON, and `1.25 s` or `40 ms` in text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seconds(pub Nanos);

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(seconds(self.0))
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&duration(self.0))
    }
}

/// `0.4 ms`, `40 ms`, `1.25 s`, `12.5 s`, `3 min 20 s` or `2 h 05 min`.
pub fn duration(time: Nanos) -> String {
    let (time_s, whole) = (seconds(time), seconds(time).round() as u64);
    match time {
        0 => "0 ms".to_owned(),
        1..50_000 => "<0.1 ms".to_owned(),
        50_000..9_950_000 => format!("{:.1} ms", time_s * 1e3),
        9_950_000..999_500_000 => format!("{:.0} ms", time_s * 1e3),
        999_500_000..9_995_000_000 => format!("{time_s:.2} s"),
        _ if whole < 120 => format!("{time_s:.1} s"),
        _ if whole < 3600 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", whole / 3600, whole % 3600 / 60),
    }
}

/// `1 method` or `1,200 methods`.
pub fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `512 B`, `1.5 KiB` or `312 MiB`.
pub fn bytes(size: u64) -> String {
    let power = (size.max(1).ilog(1024) as usize).min(4);
    let scaled = size as f64 / 1024_f64.powi(power as i32);
    let decimals = usize::from(power > 0 && scaled < 9.95);
    format!("{scaled:.decimals$} {}", ["B", "KiB", "MiB", "GiB", "TiB"][power])
}

/// `37%` or `<1%`.
pub fn percent(part: Nanos, whole: Nanos) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    if part > 0 && share <= 0.5 { "<1%".to_owned() } else { format!("{share:.0}%") }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list<T: Borrow<str>>(items: &[T]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {}", first.join(", "), last.borrow()),
        _ => items.join(""),
    }
}

/// A script's name without its folder, or `-e` for inline code.
pub fn script_name(path: &str) -> &str {
    if path == INLINE_FILE { "-e" } else { last_part(path) }
}

/// The value as text, or an empty cell for `None`.
pub fn cell(value: Option<impl fmt::Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The terminal columns that text without escapes takes.
pub fn columns(text: &str) -> usize {
    text.width()
}

/// At most `width` columns, ending in `…` if it was cut. Escape the text first.
pub fn fit(text: &str, width: usize) -> String {
    if columns(text) <= width {
        return text.to_owned();
    }
    within(text.chars(), width.saturating_sub(1)).chain((width > 0).then_some('…')).collect()
}

/// Like `fit`, but keeps the end.
pub fn fit_end(text: &str, width: usize) -> String {
    if columns(text) <= width {
        return text.to_owned();
    }
    let kept: Vec<char> = within(text.chars().rev(), width.saturating_sub(1)).collect();
    (width > 0).then_some('…').into_iter().chain(kept.into_iter().rev()).collect()
}

/// Cuts the start off a path to fit `width`, at a slash where it can.
pub fn fit_path(path: &str, width: usize) -> String {
    let cut = fit_end(path, width);
    cut.find(SEPARATORS).filter(|_| cut != path).map_or_else(|| cut.clone(), |slash| format!("…{}", &cut[slash..]))
}

fn within(chars: impl Iterator<Item = char>, mut room: usize) -> impl Iterator<Item = char> {
    chars.take_while(move |c| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some())
}

/// Wraps text to `width`. It breaks at spaces, outside backticks and durations where it can. A word that is too long by
/// itself is cut.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut in_code, mut rest) = (false, text);
    let phrases = text.split(|c: char| {
        let is_after_digit = text[..text.len() - rest.len()].ends_with(|c: char| c.is_ascii_digit());
        rest = &rest[c.len_utf8()..];
        in_code ^= c == '`';
        let is_unit = || matches!(rest.split(|c: char| !c.is_alphabetic()).next(), Some("ms" | "s" | "min" | "h"));
        c == ' ' && !in_code && !(is_after_digit && is_unit())
    });
    let words = phrases.flat_map(|phrase| phrase.splitn(if columns(phrase) <= width { 1 } else { usize::MAX }, ' '));
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| columns(line) + 1 + columns(word) <= width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(fit(word, width)),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_change_unit_where_they_round_up() {
        let times = [0, 9, 400, 9_960, 999_600, 1_250_000, 9_996_000, 200_000_000, 7_500_000_000];
        assert_eq!(
            times.map(|micros| duration(micros * 1000)),
            ["0 ms", "<0.1 ms", "0.4 ms", "10 ms", "1.00 s", "1.25 s", "10.0 s", "3 min 20 s", "2 h 05 min"]
        );
        assert_eq!([0, 999, 1_002_003].map(count), ["0", "999", "1,002,003"]);
        assert_eq!([0, 1536, 312 << 20].map(bytes), ["0 B", "1.5 KiB", "312 MiB"]);
        assert_eq!([percent(0, 0), percent(1, 200), percent(3, 8)], ["0%", "<1%", "38%"]);
    }

    #[test]
    fn inline_code_is_named_after_its_flag() {
        assert_eq!(["/my app/main.jl", INLINE_FILE].map(script_name), ["main.jl", "-e"]);
    }

    #[test]
    fn widths_count_columns() {
        assert_eq!([fit("日本語", 6), fit("日本語", 4), fit("ab", 0)], ["日本語", "日…", ""]);
        assert_eq!(fit_end("src/main.jl:12", 11), "…main.jl:12");
        assert_eq!(wrap("use `reduce(vcat, xs)` in its place", 20), ["use", "`reduce(vcat, xs)`", "in its place"]);
        assert_eq!(wrap("α took 355 ms", 10), ["α took", "355 ms"]);
        assert_eq!(wrap("`f(a, bcdefghij)`", 6), ["`f(a,", "bcdef…"]);
    }
}
