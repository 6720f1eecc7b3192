//! A change to a file's text, and the common ways to make one.

use std::ops::Range;

use crate::syntax::{Kind, Node, Token, span};

#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub range: Range<usize>,
    /// The new text. [`apply`] converts its line ends to those of the file.
    pub text: String,
}

impl Edit {
    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { range: at..at, text: text.into() }
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self { range, text: String::new() }
    }

    pub fn replace(node: &Node, text: impl Into<String>) -> Self {
        Self { range: span(node), text: text.into() }
    }

    /// Puts an expression such as `a.b` in place of a name, in brackets where `$` would take only its start.
    pub fn substitute(name: &Token, text: &str) -> Self {
        let is_interpolated = name.parent().is_some_and(|parent| parent.kind() == Kind::INTERPOLATION);
        let text = if is_interpolated && text.contains('.') { format!("({text})") } else { text.to_owned() };
        Self { range: name.text_range().into(), text }
    }

    /// Replaces what `outer` has before and after `inner`, so that other edits may still change `inner`.
    pub fn around(outer: &Node, inner: &Node, before: &str, after: &str) -> [Self; 2] {
        let (outer, inner) = (span(outer), span(inner));
        [
            Self { range: outer.start..inner.start, text: before.to_owned() },
            Self { range: inner.end..outer.end, text: after.to_owned() },
        ]
    }

    pub fn wrap(node: &Node, before: &str, after: &str) -> [Self; 2] {
        Self::around(node, node, before, after)
    }

    /// Deletes the unwanted ones among the items of a list, with their commas. At least one item must stay.
    pub fn delete_items(items: &[Node], is_unwanted: impl Fn(usize) -> bool) -> Vec<Self> {
        let last_kept = (0..items.len()).rfind(|&at| !is_unwanted(at)).unwrap_or(0);
        let bytes = |at: usize| match at < last_kept {
            true => span(&items[at]).start..span(&items[at + 1]).start,
            false => span(&items[at - 1]).end..span(&items[at]).end,
        };
        (0..items.len()).filter(|&at| at != last_kept && is_unwanted(at)).map(|at| Self::delete(bytes(at))).collect()
    }
}

/// Returns the edited text, or `None` if two edits overlap. Insertions at one place keep their order.
pub fn apply(source: &str, mut edits: Vec<Edit>) -> Option<String> {
    let is_crlf = source.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut text, mut copied) = (String::new(), 0);
    for edit in edits {
        text += source.get(copied..edit.range.start)?;
        text += &if is_crlf { edit.text.replace("\r\n", "\n").replace('\n', "\r\n") } else { edit.text };
        copied = edit.range.end;
    }
    Some(text + &source[copied..])
}

/// The text of one node after edits that lie within it.
pub fn apply_within(node: &Node, mut edits: Vec<Edit>) -> Option<String> {
    let start = span(node).start;
    edits.iter_mut().for_each(|edit| edit.range = edit.range.start - start..edit.range.end - start);
    apply(&node.to_string(), edits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Parsed, items};

    #[test]
    fn edits_take_the_line_ends_of_their_file_and_may_not_overlap() {
        let edits = || vec![Edit::insert(1, "\nx"), Edit { range: 0..1, text: "A".into() }];
        assert_eq!(apply("a\nb", edits()).unwrap(), "A\nx\nb");
        assert_eq!(apply("a\r\nb", edits()).unwrap(), "A\r\nx\r\nb");
        assert_eq!(apply("abc", vec![Edit::delete(0..2), Edit::delete(1..3)]), None);
    }

    #[test]
    fn deleted_items_take_their_commas_along() {
        let list = items(&Parsed::new("[a, b, c]").unwrap().root.first_child().unwrap());
        let without = |gone: &[usize]| apply("[a, b, c]", Edit::delete_items(&list, |at| gone.contains(&at))).unwrap();
        assert_eq!([&[0][..], &[1, 2], &[0, 2]].map(without), ["[b, c]", "[a]", "[b]"]);
    }
}
