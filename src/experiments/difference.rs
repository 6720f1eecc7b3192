//! Where two outputs first differ.

use std::fmt;

use serde::Serialize;

/// Enough of a line to see how it differs.
const EXCERPT_CHARS: usize = 70;
const EXCERPT_LEAD_BYTES: usize = 30;

/// A side is `None` when its output had ended.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OutputDifference {
    pub line: usize,
    pub a: Option<String>,
    pub b: Option<String>,
}

pub fn first_difference(a: &[u8], b: &[u8]) -> Option<OutputDifference> {
    let shared = &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()];
    let line_start = shared.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let start = line_start.max(shared.len().saturating_sub(EXCERPT_LEAD_BYTES));
    let excerpt = |output: &[u8]| {
        let line = String::from_utf8_lossy(output[start..].split_inclusive(|&byte| byte == b'\n').next()?);
        // The excerpt may start within a character.
        let line = if start > line_start { format!("…{}", line.trim_start_matches('\u{fffd}')) } else { line.into() };
        Some(line.chars().take(EXCERPT_CHARS).collect())
    };
    let line = shared.iter().filter(|&&byte| byte == b'\n').count() + 1;
    (a != b).then(|| OutputDifference { line, a: excerpt(a), b: excerpt(b) })
}

impl fmt::Display for OutputDifference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quote = |line: &String| format!("`{}`", line.trim_end_matches('\n'));
        let [a, b] = [&self.a, &self.b].map(|line| line.as_ref().map_or_else(|| "nothing".to_owned(), quote));
        write!(out, "line {} was {a} and then {b}", self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_difference_is_quoted_from_where_it_can_be_seen() {
        let found = |a: &str, b: &str| first_difference(a.as_bytes(), b.as_bytes());
        let at = |line, a: Option<&str>, b: Option<&str>| {
            Some(OutputDifference { line, a: a.map(Into::into), b: b.map(Into::into) })
        };
        assert_eq!(found("1\n2\n", "1\n2\n"), None);
        assert_eq!(found("1\nx=2\n3\n", "1\nx=5\n3\n"), at(2, Some("x=2\n"), Some("x=5\n")));
        assert_eq!(found("1\n", "1\n2\n"), at(2, None, Some("2\n")));
        assert_eq!(found("1", "1\n"), at(1, Some("1"), Some("1\n")));
        let (long, kept) = ("é".repeat(500), "é".repeat(14));
        let expected = at(1, Some(&format!("…{kept}.a")), Some(&format!("…{kept}.b")));
        assert_eq!(found(&format!("{long}.a"), &format!("{long}.b")), expected);
    }

    #[test]
    fn a_difference_reads_as_a_sentence() {
        let words = |a: &[u8], b: &[u8]| first_difference(a, b).unwrap().to_string();
        assert_eq!(words(b"a\nsum 1\n", b"a\nsum 2\n"), "line 2 was `sum 1` and then `sum 2`");
        assert_eq!(words(b"a\n", b"a\nb"), "line 2 was nothing and then `b`");
    }
}
