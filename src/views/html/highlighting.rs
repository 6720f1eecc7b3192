//! Which parts of Julia source are comments, strings and keywords.

use std::ops::Range;

use serde::Serialize;

use crate::syntax::{Kind, Parsed};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ink {
    Comment,
    String,
    Keyword,
}

/// The coloured parts of a source text, as ranges of its bytes, in order.
#[derive(Default)]
pub struct Highlights(Vec<(Range<usize>, Ink)>);

impl Highlights {
    pub fn of(source: &str) -> Self {
        let mut ranges: Vec<(Range<usize>, Ink)> = Vec::new();
        let elements = Parsed::new(source).into_iter().flat_map(|parsed| parsed.root.descendants_with_tokens());
        for token in elements.filter_map(|element| element.into_token()) {
            let ink = match token.kind() {
                Kind::COMMENT | Kind::BLOCK_COMMENT => Ink::Comment,
                Kind::CHAR | Kind::STRING_CONTENT | Kind::STRING_DELIM_OPEN | Kind::STRING_DELIM_CLOSE => Ink::String,
                Kind::CMD_DELIM_OPEN | Kind::CMD_DELIM_CLOSE => Ink::String,
                kind if kind.is_keyword() || token.parent().is_some_and(|it| it.kind() == Kind::MACRO_NAME) => {
                    Ink::Keyword
                }
                _ => continue,
            };
            let range: Range<usize> = token.text_range().into();
            match ranges.last_mut().filter(|(last, same)| last.end == range.start && *same == ink) {
                Some((last, _)) => last.end = range.end,
                None => ranges.push((range, ink)),
            }
        }
        Self(ranges)
    }

    /// The coloured parts of one line, which is given as a range of `source`'s bytes. Their starts and ends count
    /// characters from the start of that line.
    pub fn within(&self, source: &str, line: Range<usize>) -> Vec<(usize, usize, Ink)> {
        let first = self.0.partition_point(|(range, _)| range.end <= line.start);
        let column = |at: usize| source[line.start..at.clamp(line.start, line.end)].chars().count();
        let ranges = self.0[first..].iter().take_while(|(range, _)| range.start < line.end);
        ranges.map(|(range, ink)| (column(range.start), column(range.end), *ink)).collect()
    }
}

#[test]
fn a_hash_starts_a_comment_only_in_code() {
    let source = "\u{feff}é = '#' # a\r\nif x' \"$(f(\"#\"))\" end\n\"\"\"\n# end\n\"\"\"\n#= @a\n=# @b 1";
    let highlights = Highlights::of(source);
    let lines = crate::views::report::line_ranges(source).map(|line| {
        let part = |start, end| source[line.clone()].chars().take(end).skip(start).collect::<String>();
        let parts = highlights.within(source, line.clone()).into_iter();
        parts.map(|(start, end, ink)| format!("{ink:?}[{}]", part(start, end))).collect::<String>()
    });
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            "String['#']Comment[# a]",
            r##"Keyword[if]String["]String["#"]String["]Keyword[end]"##,
            r#"String["""]"#,
            "String[# end]",
            r#"String["""]"#,
            "Comment[#= @a]",
            "Comment[=#]Keyword[@b]",
        ]
    );
}
