//! One rewrite to try: its edits to the user's files, and the words that describe it.

use std::collections::BTreeMap;

use super::edit::{Edit, apply};
use super::layout::comments;
use crate::model::{Location, NameId};
use crate::syntax::{File, Node, Parsed, Sources};

#[derive(Debug, Clone)]
pub struct Candidate {
    /// What the rewrite does, in the imperative, with code in backticks.
    pub summary: String,
    pub location: Location,
    /// How the rewritten code can differ from the original without a run showing it.
    pub caveat: String,
    edits: BTreeMap<NameId, Vec<Edit>>,
}

impl Candidate {
    /// Makes a candidate that has no edits yet, and is reported at the line of `node`.
    pub(super) fn new(file: &File, node: &Node, summary: impl Into<String>, caveat: impl Into<String>) -> Self {
        Self { summary: summary.into(), location: file.location(node), caveat: caveat.into(), edits: BTreeMap::new() }
    }

    pub(super) fn edit(&mut self, file: &File, edits: impl IntoIterator<Item = Edit>) {
        self.edits.entry(file.id).or_default().extend(edits);
    }

    pub(super) fn with(mut self, file: &File, edits: impl IntoIterator<Item = Edit>) -> Self {
        self.edit(file, edits);
        self
    }

    /// The new text of each file that it changes.
    ///
    /// `None` if it changes nothing, touches code that did not parse, adds a parse error or loses a comment.
    pub fn texts(&self, sources: &Sources) -> Option<Vec<(NameId, String)>> {
        let mut texts = Vec::new();
        for (&id, edits) in self.edits.iter().filter(|(_, edits)| !edits.is_empty()) {
            let old = sources.file(id).filter(|file| edits.iter().all(|edit| file.is_sound(&edit.range)))?;
            let new = Parsed::new(&apply(&old.text, edits.clone())?)?;
            if new.error_count() > old.error_count() || comments(&new.root).len() < comments(&old.root).len() {
                return None;
            }
            texts.extend((new.text != old.text).then_some((id, new.text)));
        }
        (!texts.is_empty()).then_some(texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rewrite::testing::rewritten_at;

    fn replaced(source: &str, old: &str, new: &str) -> Vec<String> {
        rewritten_at(source, old, |_, file, node| {
            [Candidate::new(file, node, "", "").with(file, [Edit::replace(node, new)])]
        })
    }

    #[test]
    fn no_edit_is_made_in_a_statement_that_did_not_parse() {
        let source = "function f()\n  inside()\n  g(a b)\nend\noutside()";
        assert_eq!(replaced(source, "inside()", "1"), [""; 0]);
        assert_eq!(replaced(source, "outside()", "1"), [source.replace("outside()", "1")]);
    }

    #[test]
    fn an_edit_that_breaks_the_syntax_loses_a_comment_or_changes_nothing_is_dropped() {
        for new in ["f(x, #= why =#", "f(x)", "f(x #= why =#)"] {
            assert_eq!(replaced("y = f(x #= why =#)", "f(", new), [""; 0], "{new}");
        }
    }
}
