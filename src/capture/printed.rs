//! Turns the bytes that a script printed into bounded, plain text.

use std::collections::VecDeque;

use super::record::Printed;

const HEAD_BYTES: usize = 16 << 10;
const TAIL_BYTES: usize = 16 << 10;

/// The two ends of a stream of any length.
#[derive(Debug, Default)]
pub struct Ends {
    head: Vec<u8>,
    omitted_bytes: u64,
    tail: VecDeque<u8>,
}

impl Ends {
    pub fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        self.omitted_bytes += self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES)).len() as u64;
    }

    /// The kept bytes as plain text. The gap is widened to whole lines, if any, so that it splits no character or
    /// escape.
    pub fn text(&self) -> Printed {
        let (head, tail) = (&self.head, Vec::from(self.tail.clone()));
        if self.omitted_bytes == 0 {
            return Printed { head: plain_bytes(&[head.as_slice(), &tail].concat()), ..Printed::default() };
        }
        let head_end = head.iter().rposition(|&byte| byte == b'\n').map_or(head.len(), |at| at + 1);
        let tail_start = tail[..tail.len() / 2].iter().position(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        Printed {
            head: plain_bytes(&head[..head_end]),
            omitted_bytes: self.omitted_bytes + (head.len() - head_end + tail_start) as u64,
            tail: plain_bytes(&tail[tail_start..]),
        }
    }
}

fn plain_bytes(bytes: &[u8]) -> String {
    plain(&String::from_utf8_lossy(bytes))
}

/// The text without escapes and control characters, except line ends and tabs. A redrawn line keeps its last version.
pub fn plain(text: &str) -> String {
    let plain_line = |line: &str| {
        // The library drops tabs and carriage returns along with the escapes.
        let mut versions =
            line.rsplit('\r').map(|it| Vec::from_iter(it.split('\t').map(strip_ansi_escapes::strip_str)));
        versions.find(|cells| cells != &[""]).unwrap_or_default().join("\t")
    };
    Vec::from_iter(text.split('\n').map(plain_line)).join("\n")
}

/// The error that Julia displayed as it ended, for a run whose recorder did not see it.
pub fn last_error(Printed { head, omitted_bytes, tail }: &Printed) -> Option<&str> {
    let text = if *omitted_bytes == 0 { head } else { tail };
    // The script's last line may be unfinished, so the error need not start a line.
    let error = &text[text.rfind("ERROR: ")?..];
    ["\nStacktrace:\n", "\nin expression starting at "].iter().any(|it| error.contains(it)).then_some(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(pieces: &[&[u8]]) -> Printed {
        let mut ends = Ends::default();
        pieces.iter().for_each(|piece| ends.push(piece));
        ends.text()
    }

    #[test]
    fn escapes_go_even_when_they_arrive_in_pieces() {
        let text = printed(&[
            b"\x1b[3",
            b"1mred\x1b[0m\ta\xc3",
            b"\xa9\r\n10%\r\x1b[K100%\r\x1b[0m\n\x07\xff\x1b]0;title\x07",
        ]);
        assert_eq!(text, Printed { head: "red\ta\u{e9}\n100%\n\u{fffd}".into(), ..Printed::default() });
    }

    #[test]
    fn a_long_output_keeps_whole_lines_at_both_ends_and_counts_the_rest() {
        let whole: String = (0..100_000).map(|number| format!("{number:06}\n")).collect();
        let Printed { head, omitted_bytes, tail } = printed(&Vec::from_iter(whole.as_bytes().chunks(5000)));
        assert!(whole.starts_with(&head) && whole.ends_with(&tail));
        assert_eq!((head.len(), tail.len(), omitted_bytes), (16_380, 16_380, 700_000 - 2 * 16_380));
    }

    #[test]
    fn the_last_error_is_found_after_a_long_output_and_a_log_line_is_none() {
        let error = "ERROR: LoadError: out of cheese\nStacktrace:\n [1] top-level scope\n";
        assert_eq!(last_error(&printed(&[&b"ERROR: a log line\n".repeat(5000), error.as_bytes()])), Some(error));
        assert_eq!(last_error(&printed(&[error.as_bytes(), b"ERROR: a log line\n"])), None);
    }

    #[test]
    fn one_endless_line_is_cut_too() {
        let Printed { head, omitted_bytes, tail } = printed(&[&[b'x'; 100_000], b"\n"]);
        assert_eq!((head.len(), tail.len(), omitted_bytes), (HEAD_BYTES, TAIL_BYTES, 100_001 - (32 << 10)));
    }
}
