//! Terminal text that is built block by block, and never wider than the terminal. Text is escaped here.

use anstyle::Style;

use super::escape;
use super::format::{columns, fit, wrap};
use super::table::{FAINT, HEADING, Table};

pub struct Page {
    pub width: usize,
    text: String,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, text: String::new() }
    }

    /// Leaves one empty line, unless the page is empty.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Adds whole lines that are already escaped and fitted.
    pub fn raw(&mut self, lines: &str) {
        self.text.push_str(lines);
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.styled(HEADING, text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.styled(Style::new(), text);
    }

    pub fn hint(&mut self, text: &str) {
        self.styled(FAINT, text);
    }

    pub fn styled(&mut self, style: Style, text: &str) {
        for line in wrap(&escape::terminal(text), self.width) {
            self.text += &format!("{style}{line}{style:#}\n");
        }
    }

    /// Adds text after a label, and indents later lines by the label's width. `label` is not escaped, so it must be
    /// jlat's own text.
    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        let indent = columns(label);
        let lines = wrap(&escape::terminal(text), self.width.saturating_sub(indent));
        self.text += &format!("{style}{label}{style:#}{}\n", lines.join(&format!("\n{:indent$}", "")));
    }

    /// Like `labelled`, for text whose lines and columns matter. Only its first line is wrapped, and the others are cut.
    pub fn verbatim(&mut self, style: Style, label: &str, text: &str) {
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        self.labelled(style, label, first);
        for line in rest.lines() {
            let line = format!("{:1$}{2}", "", columns(label), escape::terminal(line.replace('\t', " ")));
            self.text += &format!("{}\n", fit(line.trim_end(), self.width));
        }
    }

    /// Adds a table, after a gap if it has a title and rows.
    pub fn table(&mut self, table: &Table) {
        if !table.title.is_empty() && !table.rows.is_empty() {
            self.gap();
        }
        self.text += &table.terminal(self.width);
    }

    pub fn finish(self) -> String {
        self.text
    }
}
