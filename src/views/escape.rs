//! Escapes users' text for a terminal, HTML or Markdown, so that it is never read as control codes or markup.

use std::fmt::Display;

/// Spells out what would move the cursor, change colours or reorder the line.
pub fn terminal(text: impl Display) -> String {
    let mut escaped = String::new();
    for c in text.to_string().chars() {
        if is_control(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped
}

/// Whether `c` is a control character, a line separator, a change of writing direction, or one that XML forbids.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Escapes text for an element or a quoted attribute in HTML or SVG.
pub fn markup(text: impl Display) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(terminal(text), |text, (c, entity)| text.replace(c, entity))
}

/// Escapes plain text for Markdown, also within a table.
pub fn markdown(text: impl Display) -> String {
    let mut escaped = String::new();
    for c in terminal(text).chars() {
        if "\\`*_[]<>|&~#!$@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A Markdown code span. Within a table, the caller must also escape each `|`.
pub fn markdown_code(text: impl Display) -> String {
    let text = terminal(text);
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    match (text.is_empty(), fence.len()) {
        (true, _) => text,
        (false, 1) => format!("`{text}`"),
        (false, _) => format!("{fence} {text} {fence}"),
    }
}

/// Markdown for a sentence with code in backticks, as rules write them.
pub fn markdown_prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    // A name that holds a backtick leaves no way to tell code from text.
    if parts.len().is_multiple_of(2) || parts.iter().skip(1).rev().skip(1).any(|part| part.is_empty()) {
        return markdown(text);
    }
    parts
        .iter()
        .zip([markdown as fn(_) -> _, markdown_code].iter().cycle())
        .map(|(part, escape)| escape(part))
        .collect()
}

/// A fenced block of Julia code, with its last newline.
pub fn markdown_block(code: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
    let lines: String = code.lines().map(|line| terminal(line.replace('\t', "    ")) + "\n").collect();
    format!("{fence}julia\n{lines}{fence}\n")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(terminal("α\x1b[2J\n\u{9b}\u{202e}"), r"α\u{1b}[2J\n\u{9b}\u{202e}");
        assert_eq!(markup("<a b='\0'>&\""), r"&lt;a b=&#39;\u{0}&#39;&gt;&amp;&quot;");
        assert_eq!(markdown("![x](y) <b>|"), r"\!\[x\](y) \<b\>\|");
        assert_eq!(markdown_code("run(`ls`)"), "`` run(`ls`) ``");
        assert_eq!(markdown_prose("`a<b` is <b>"), r"`a<b` is \<b\>");
        assert_eq!(markdown_prose("`a`<b>` is"), r"\`a\`\<b\>\` is");
        assert_eq!(markdown_prose("`a``<b>`"), r"\`a\`\`\<b\>\`");
        assert_eq!(markdown_block("```\r\n<b>"), "````julia\n```\n<b>\n````\n");
    }
}
