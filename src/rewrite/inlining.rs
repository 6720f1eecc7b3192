//! Removes `@inline` from the functions that it made too large.

use std::ops::Range;

use super::candidate::Candidate;
use super::edit::Edit;
use crate::model::{Location, MethodId};
use crate::syntax::{Definition, File, Kind, Node, Sources, span};

/// Offers to remove every `@inline`, and then only the one at `place`, in case the inner ones matter at run time.
pub fn removals(sources: &Sources, place: Option<Location>, methods: &[MethodId]) -> Vec<Candidate> {
    let removal = |&method: &MethodId| {
        let (file, definition) = sources.definition_of(method)?;
        let edit = Edit::delete(inline_annotation(&file.text, &definition)?);
        Some((sources.profile[method].location, file, definition, edit))
    };
    let mut removals: Vec<_> = methods.iter().filter_map(removal).collect();
    removals.sort_by_key(|(location, .., edit)| (*location, edit.range.start));
    // A definition with optional arguments has several methods.
    removals.dedup_by_key(|(location, .., edit)| (location.file, edit.range.start));
    let candidate = |removals: &[(Location, File, Definition, Edit)]| {
        let (_, file, first, _) = removals.first()?;
        let which =
            if removals.len() == 1 { format!("`{}`", first.name) } else { format!("{} functions", removals.len()) };
        let caveat = "without `@inline` a hot loop may run slower, which a short run does not show";
        let candidate = Candidate::new(file, &first.node, format!("remove `@inline` from {which}"), caveat);
        Some(removals.iter().fold(candidate, |candidate, (_, file, _, edit)| candidate.with(file, [edit.clone()])))
    };
    let pointed_at = removals.iter().find(|(location, ..)| removals.len() > 1 && Some(*location) == place);
    [&removals[..], pointed_at.map_or(&[], std::slice::from_ref)].into_iter().filter_map(candidate).collect()
}

/// The bytes to delete: the macro's name before a definition, or its line within one.
fn inline_annotation(source: &str, definition: &Definition) -> Option<Range<usize>> {
    let is_bare = |node: &Node| matches!(node.to_string().trim(), "@inline" | "Base.@inline" | "@inline()");
    if let Some(call) = definition.annotation("@inline") {
        let name = span(&call.children().find(|child| child.kind() == Kind::MACRO_NAME)?);
        return Some(name.start..source.len() - source[name.end..].trim_start_matches([' ', '\t']).len());
    }
    let statement = span(&definition.body.children().find(is_bare)?);
    let (before, after) = (source[..statement.start].trim_end_matches([' ', '\t']), &source[statement.end..]);
    let next_line = after.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n').filter(|_| before.ends_with('\n'));
    Some(next_line.map_or(statement, |rest| before.len()..source.len() - rest.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::rewrite::testing::texts;

    #[test]
    fn inline_goes_in_each_way_that_it_is_written() {
        let dropped = |source| {
            let mut sketch = Sketch::new(source);
            let (place, methods) = (sketch.line(1), [sketch.method("Main", "f", 1), sketch.method("Main", "g", 2)]);
            let profile = sketch.finish();
            let sources = Sources::new(&profile);
            texts(&sources, removals(&sources, Some(place), &methods))
        };
        assert_eq!(
            dropped("Base.@inline  f() = 1 # hot\r\nfunction g()\r\n    @inline\r\n    2\r\nend"),
            [
                "f() = 1 # hot\r\nfunction g()\r\n    2\r\nend",
                "f() = 1 # hot\r\nfunction g()\r\n    @inline\r\n    2\r\nend"
            ]
        );
        assert_eq!(
            dropped("@a @inline f() = 1\nBase.@propagate_inbounds g() = 2"),
            ["@a f() = 1\nBase.@propagate_inbounds g() = 2"]
        );
    }
}
