//! Makes new code look like the code around it.

use super::edit::Edit;
use crate::syntax::{File, Kind, Node, Sources, span, top_level_statement, uses};

/// The indentation of the line on which a node starts.
pub fn indent_of<'f>(file: &'f File, node: &Node) -> &'f str {
    let line = &file.text[line_start(file, span(node).start)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// One level of indentation, as the file's first indented statement has it.
pub fn indent_step(file: &File) -> &str {
    let firsts = file.root.descendants().filter(|node| node.kind() == Kind::BLOCK).filter_map(|it| it.first_child());
    firsts.map(|first| indent_of(file, &first)).find(|indent| !indent.is_empty()).unwrap_or("    ")
}

fn line_start(file: &File, at: usize) -> usize {
    let after_the_mark = file.text.len() - file.text.trim_start_matches('\u{feff}').len();
    file.text[..at].rfind('\n').map_or(after_the_mark, |end| end + 1)
}

/// The node's text with `old` replaced by `new` at the start of its later lines. Strings stay as they are.
pub fn reindented(node: &Node, old: &str, new: &str) -> String {
    let (mut text, mut starts_a_line) = (String::new(), false);
    for token in node.descendants_with_tokens().filter_map(|element| element.into_token()) {
        let is_line_end = token.kind() == Kind::NEWLINE;
        match starts_a_line && !is_line_end {
            true => text.extend([new, token.text().strip_prefix(old).unwrap_or(token.text())]),
            false => text += token.text(),
        }
        starts_a_line = is_line_end;
    }
    text
}

/// Puts lines before the top-level statement that has this node, and before the comments on that statement.
pub fn above(file: &File, node: &Node, lines: &str) -> Option<Edit> {
    let statement = top_level_statement(node)?;
    let (indent, mut at) = (indent_of(file, &statement), line_start(file, span(&statement).start));
    if at + indent.len() != span(&statement).start {
        return None;
    }
    let is_comment = |line: &str| line.trim_start().starts_with('#') && !line.starts_with("#!") && !line.contains("=#");
    let after_previous = statement.prev_sibling().map_or(0, |previous| span(&previous).end);
    while let Some(start) = (at > line_start(file, 0).max(3)).then(|| line_start(file, at - 1))
        && start >= after_previous
        && is_comment(&file.text[start..at])
    {
        at = start;
    }
    Some(Edit::insert(at, format!("{indent}{lines}\n\n")))
}

/// `wanted`, with a number after it if these nodes use that name.
pub fn fresh_name(wanted: &str, scopes: &[Node]) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    let mut names = [wanted.to_owned()].into_iter().chain(numbered);
    names.find(|name| scopes.iter().all(|scope| uses(scope, name).is_empty())).unwrap_or_default()
}

/// A name that none of the user's files uses.
pub fn fresh_global(wanted: &str, sources: &Sources) -> String {
    fresh_name(wanted, &sources.files().map(|file| file.root.clone()).collect::<Vec<_>>())
}

pub fn comments(node: &Node) -> Vec<String> {
    let is_comment = |kind: Kind| matches!(kind, Kind::COMMENT | Kind::BLOCK_COMMENT);
    let comments = node.descendants_with_tokens().filter(|token| is_comment(token.kind()));
    comments.map(|comment| comment.to_string().trim_end().to_owned()).collect()
}

/// Code on one short line, for a summary.
pub fn quote(node: &Node) -> String {
    const QUOTED_CHARS: usize = 50;
    let code = comments(node).iter().fold(node.to_string(), |code, comment| code.replacen(comment, "", 1));
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(QUOTED_CHARS).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// Names in backticks, for a summary.
pub fn listed<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    let mut quoted: Vec<String> = Vec::new();
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        if !quoted.contains(&name) {
            quoted.push(name);
        }
    }
    quoted.join(", ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_name_is_listed_once() {
        assert_eq!(super::listed(&["f", "g", "f"].map(String::from)), "`f`, `g`");
    }
}
