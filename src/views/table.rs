//! Tables that fit a terminal, and the same tables in Markdown. Cells are escaped here.

use anstyle::Style;
use rustc_hash::{FxHashMap, FxHashSet};

use super::escape;
use super::format::{columns, count, fit, fit_path, wrap};
use crate::analysis::file_names::tails;
use crate::model::SEPARATORS;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
const INDENT: &str = "  ";
const GAP: &str = "  ";
/// A column is not squeezed below this.
const NARROWEST: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Aligned right and never cut.
    Number,
    /// Plain text, with any code in backticks.
    Text,
    Code,
    /// Cut at its start. It keeps the folders that tell the column's files apart, while other text can give way.
    Path,
    /// A path that has no folder to spare, and so is cut only when no other text can give way.
    ShortPath,
    /// Text that goes on to more lines. Only for the last column.
    Wrapped,
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// May be empty.
    pub title: String,
    pub columns: Vec<(&'static str, Column)>,
    pub rows: Vec<Vec<String>>,
    /// For each row, text that a terminal shows under its last cell. It may be empty, and so may the list.
    pub remarks: Vec<String>,
    /// How many rows were left out.
    pub omitted: usize,
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &[(&'static str, Column)]) -> Self {
        Self { title: title.into(), columns: columns.into(), ..Self::default() }
    }

    /// Adds a row for each of the first `limit` items, and counts the rest.
    pub fn with_rows<T, R: Into<Vec<String>>>(
        mut self,
        items: impl IntoIterator<Item = T>,
        limit: usize,
        row: impl FnMut(T) -> R,
    ) -> Self {
        let mut items = items.into_iter();
        self.rows.extend(items.by_ref().take(limit).map(row).map(Into::into));
        self.omitted += items.count();
        self
    }

    /// Fills a column with `text(row, room)`, so that a signature can elide itself to the room that it will get.
    pub fn fill(&mut self, column: usize, width: usize, text: impl Fn(usize, usize) -> String) {
        self.rows.iter_mut().enumerate().for_each(|(at, row)| row[column] = text(at, width));
        let (kinds, cells) = self.filled_columns(|cell, _| escape::terminal(cell));
        let Some(shown) = cells[0].iter().position(|heading| heading == self.columns[column].0) else { return };
        let room = layout(&kinds, &cells, width)[shown];
        let too_wide = self.rows.iter_mut().enumerate().filter(|(_, row)| columns(&row[column]) > room);
        too_wide.for_each(|(at, row)| row[column] = text(at, room));
    }

    /// The table as lines with colours, or nothing if it has no rows.
    pub fn terminal(&self, width: usize) -> String {
        let (kinds, cells) = self.filled_columns(|cell, _| escape::terminal(cell));
        if kinds.is_empty() {
            return String::new();
        }
        let widths = layout(&kinds, &cells, width);
        let line = |row: &Vec<String>| {
            let mut line = String::new();
            for ((cell, &kind), &room) in row.iter().zip(&kinds).zip(&widths) {
                line += if line.is_empty() { INDENT } else { GAP };
                let cell = match kind {
                    Column::Path | Column::ShortPath => fit_path(cell, room),
                    Column::Wrapped => wrap(cell, room).join(&format!("\n{:1$}", "", columns(&line))),
                    _ => fit(cell, room),
                };
                let padding = " ".repeat(room.saturating_sub(columns(&cell)));
                line.extend(if kind == Column::Number { [padding, cell] } else { [cell, padding] });
            }
            line.split('\n').map(|line| fit(line.trim_end(), width)).collect::<Vec<_>>().join("\n")
        };
        let mut text = String::new();
        if !self.title.is_empty() {
            let extent = self.extent();
            let title = fit(&escape::terminal(&self.title), width.saturating_sub(extent.len()));
            text += &format!("{HEADING}{title}{HEADING:#}{FAINT}{extent}{FAINT:#}\n");
        }
        text += &format!("{FAINT}{}{FAINT:#}\n", line(&cells[0]));
        let margin = INDENT.len() + widths[..widths.len() - 1].iter().map(|room| room + GAP.len()).sum::<usize>();
        let margin = (margin + INDENT.len()).min(width / 3);
        for (at, row) in cells[1..].iter().enumerate() {
            text += &(line(row) + "\n");
            let remark = self.remarks.get(at).filter(|remark| !remark.is_empty());
            for part in remark.into_iter().flat_map(|remark| wrap(&escape::terminal(remark), width - margin)) {
                text += &format!("{:margin$}{FAINT}{part}{FAINT:#}\n", "");
            }
        }
        text
    }

    /// The table in Markdown, with its title as a heading of the second level, or nothing if it has no rows.
    pub fn markdown(&self) -> String {
        let (kinds, cells) = self.filled_columns(|cell, kind| match kind {
            Column::Number | Column::Text | Column::Wrapped => escape::markdown_prose(cell),
            Column::Code | Column::Path | Column::ShortPath => escape::markdown_code(cell),
        });
        if kinds.is_empty() {
            return String::new();
        }
        // A table reads `\|` as a bar before it reads anything else, also within code.
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row.iter().map(|cell| cell.replace("\\|", "|").replace('|', "\\|")).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut text = String::new();
        if !self.title.is_empty() {
            text += &format!("## {}{}\n\n", escape::markdown_prose(&self.title), self.extent());
        }
        let rule = kinds.iter().map(|&kind| if kind == Column::Number { "--:" } else { "---" }.to_owned()).collect();
        text.extend([&cells[0], &rule].into_iter().chain(&cells[1..]).map(line));
        text
    }

    fn extent(&self) -> String {
        match self.omitted {
            0 => String::new(),
            _ => format!(" ({} of {})", count(self.rows.len()), count(self.rows.len() + self.omitted)),
        }
    }

    /// The kinds and the cells, headings first, of the columns that have something in them.
    fn filled_columns(&self, escape: impl Fn(&str, Column) -> String) -> (Vec<Column>, Vec<Vec<String>>) {
        let is_filled = |&index: &usize| self.rows.iter().any(|row| !row[index].is_empty());
        let filled: Vec<usize> = (0..self.columns.len()).filter(is_filled).collect();
        let headings = filled.iter().map(|&index| self.columns[index].0.to_owned()).collect();
        let cells =
            |row: &Vec<String>| filled.iter().map(|&index| escape(&row[index], self.columns[index].1)).collect();
        let kinds = filled.iter().map(|&index| self.columns[index].1).collect();
        (kinds, std::iter::once(headings).chain(self.rows.iter().map(cells)).collect())
    }
}

/// The width of each column. To fit, paths lose their folders first, and then the widest columns are narrowed.
fn layout(kinds: &[Column], cells: &[Vec<String>], width: usize) -> Vec<usize> {
    let column = |index: usize| cells.iter().map(move |row| row[index].as_str());
    let widest = |index: usize| column(index).map(columns).max().unwrap_or(0);
    let mut widths: Vec<usize> = (0..kinds.len()).map(|index| widest(index).min(width)).collect();
    let mut gives_way_last: Vec<bool> = kinds.iter().map(|&kind| kind == Column::ShortPath).collect();
    let room = width.saturating_sub(INDENT.len() + GAP.len() * (kinds.len() - 1));
    for index in (0..kinds.len()).filter(|&index| kinds[index] == Column::Path) {
        let excess = widths.iter().sum::<usize>().saturating_sub(room);
        let (needed, has_namesakes) = room_for_paths(column(index));
        widths[index] = widths[index].saturating_sub(excess).max(needed).min(widths[index]);
        gives_way_last[index] = has_namesakes;
    }
    while widths.iter().sum::<usize>() > room {
        let flexible = (0..kinds.len()).filter(|&index| kinds[index] != Column::Number && widths[index] > NARROWEST);
        let Some(index) = flexible.max_by_key(|&index| (!gives_way_last[index], widths[index])) else { break };
        widths[index] -= 1;
    }
    widths
}

/// The width at which `fit_path` keeps each file's name and tells it from the others, and whether that takes folders.
fn room_for_paths<'a>(places: impl Iterator<Item = &'a str> + Clone) -> (usize, bool) {
    let file_of = |place: &'a str| match place.rsplit_once(':') {
        Some((file, line)) if line.parse::<u32>().is_ok() => file,
        _ => place,
    };
    let mut claims: FxHashMap<&str, usize> = FxHashMap::default();
    let files: FxHashSet<&str> = places.clone().map(file_of).collect();
    files.into_iter().flat_map(tails).for_each(|tail| *claims.entry(tail).or_default() += 1);
    let need = |place: &'a str| {
        let file = file_of(place);
        let tail = tails(file).find(|tail| claims[tail] == 1).unwrap_or(file);
        let cut = "…/".chars().count() + columns(&place[file.len() - tail.len()..]);
        (cut.min(columns(place)), tail.contains(SEPARATORS))
    };
    places.map(need).fold((0, false), |(most, any), (room, has_folders)| (most.max(room), any || has_folders))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_text_gives_way_and_empty_columns_go() {
        let columns =
            [("time", Column::Number), ("size", Column::Number), ("name", Column::Code), ("at", Column::Path)];
        let rows = [["5 ms", "", "a|b\x1b", "some/long/folder/main.jl:12"], ["120 ms", "", "g", "b.jl:1"], [""; 4]];
        let table = Table::new("Methods", &columns).with_rows(rows, 2, |row| row.map(String::from));
        assert_eq!(
            anstream::adapter::strip_str(&table.terminal(34)).to_string(),
            "Methods (2 of 3)\n    time  name       at\n    5 ms  a|b\\u{1b}  …/main.jl:12\n  120 ms  g          b.jl:1\n"
        );
        assert!(
            table.markdown().contains("| --: | --- | --- |\n| 5 ms | `a\\|b\\u{1b}` | `some/long/folder/main.jl:12` |")
        );
    }

    #[test]
    fn paths_keep_the_folders_that_tell_two_files_apart() {
        let at = |places: [&str; 2]| {
            let columns = [("name", Column::Code), ("at", Column::Path)];
            let table = Table::new("", &columns).with_rows(places, 2, |place| ["n".repeat(30), place.to_owned()]);
            let text = anstream::adapter::strip_str(&table.terminal(34)).to_string();
            Vec::from_iter(text.lines().skip(1).map(|line| line.rsplit(' ').next().unwrap().to_owned()))
        };
        assert_eq!(at(["test/reading/io.jl:1", "test/writing/io.jl:20"]), ["…/reading/io.jl:1", "…/writing/io.jl:20"]);
        assert_eq!(at(["test/reading/io.jl:1", "test/reading/io.jl:20"]), ["…/io.jl:1", "…/io.jl:20"]);
    }
}
