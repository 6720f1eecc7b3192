//! The answer of a bisection, as data and as text.

use serde::Serialize;

use super::search::{Answer, Shape, Stretch};
use super::subject::Subject;
use crate::model::Profile;
use crate::views::escape;
use crate::views::format::{Seconds, count, percent, plural, wrap};
use crate::views::table::{Column, HEADING, Table};

const BAR_WIDTH: u64 = 30;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    function: String,
    file: String,
    /// Of the definition.
    line: u32,
    signature: Option<String>,
    verdict: Shape,
    /// Every line of `slow`, in order.
    lines: Vec<u32>,
    slow: Vec<Slow>,
    statements: usize,
    /// The CPU time of the whole function.
    compile_s: Seconds,
    /// `compile_s` is only the limit of a trial.
    over_limit: bool,
    growth: Vec<Size>,
    exponent: Option<f64>,
    trials: usize,
    notes: Vec<String>,
    #[serde(skip)]
    short_path: String,
}

#[derive(Serialize)]
struct Slow {
    first_line: u32,
    last_line: u32,
    statements: usize,
    cost_s: Seconds,
    over_limit: bool,
    /// Its first line.
    source: String,
}

#[derive(Serialize)]
struct Size {
    statements: usize,
    last_line: Option<u32>,
    compile_s: Seconds,
    over_limit: bool,
}

impl Report {
    pub fn new(profile: &Profile, subject: &Subject, answer: &Answer) -> Self {
        let statements = &subject.outline.statements;
        let lines_of = |stretch: &Stretch| statements[stretch.statements.clone()].iter().flat_map(|s| s.lines.clone());
        let mut lines: Vec<u32> = answer.slow.iter().flat_map(lines_of).collect();
        lines.sort_unstable();
        lines.dedup();
        let slow = answer.slow.iter().map(|stretch| {
            let first_line = *statements[stretch.statements.start].lines.start();
            Slow {
                first_line,
                last_line: lines_of(stretch).max().unwrap_or(first_line),
                statements: stretch.statements.len(),
                cost_s: Seconds(stretch.time),
                over_limit: stretch.over,
                source: subject.outline.line(first_line).to_owned(),
            }
        });
        let growth = answer.curve.iter().map(|point| Size {
            statements: point.kept,
            last_line: statements[..point.kept].last().map(|last| *last.lines.end()),
            compile_s: Seconds(point.time),
            over_limit: point.over,
        });
        let mut report = Self {
            schema: 1,
            function: subject.function.clone(),
            file: profile[subject.location.file].to_owned(),
            line: subject.location.line,
            signature: subject.signature.clone(),
            verdict: answer.shape,
            lines,
            slow: slow.collect(),
            statements: statements.len(),
            compile_s: Seconds(answer.whole().time),
            over_limit: answer.whole().over,
            growth: growth.collect(),
            exponent: answer.exponent().filter(|_| answer.shape == Shape::Spread),
            trials: answer.trials,
            notes: Vec::new(),
            short_path: profile.short_path(subject.location.file).to_owned(),
        };
        report.notes = report.notes(subject, answer);
        report
    }

    fn notes(&self, subject: &Subject, answer: &Answer) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((callee, reason)) = &subject.in_place_of {
            notes.push(format!(
                "Most of the time went to its callee `{callee}`, which has no source to cut: it {reason}."
            ));
        }
        if self.slow.iter().any(|slow| slow.source.starts_with('$')) {
            notes.push(
                "A line that starts with `$` splices in code that is built at run time, which has no source to cut."
                    .into(),
            );
        }
        if subject.signature.is_none() {
            notes.push("The run never got past the definition, so the times are of macros and lowering alone.".into());
        }
        let first_over = self.growth.iter().find(|size| size.over_limit && size.statements < self.statements);
        if let Some(line) = first_over.and_then(|size| size.last_line) {
            notes.push(format!("Nothing after line {line} was measured; `--trial-timeout` raises the limit."));
        }
        if answer.exhausted {
            notes.push("The trials ran out before the search ended; `--max-trials` allows more.".into());
        }
        notes
    }

    pub fn text(&self, width: usize) -> String {
        let paragraph = |text: &str| wrap(&escape::terminal(text), width).join("\n") + "\n";
        let heading =
            format!("{} at {}:{}", self.signature.as_ref().unwrap_or(&self.function), self.short_path, self.line);
        let mut text = format!("\n{HEADING}{}{HEADING:#}\n{}", escape::terminal(heading), paragraph(&self.summary()));
        if !self.slow.is_empty() {
            text += &format!("\n{}", self.slow_table().terminal(width));
        }
        if matches!(self.verdict, Shape::Spread | Shape::Mixed) {
            text += &format!("\n{}", self.growth_table().terminal(width));
        }
        self.notes.iter().fold(text, |text, note| text + "\n" + &paragraph(note))
    }

    fn summary(&self) -> String {
        let whole = format!("It takes {} of CPU time to compile", at_least(self.compile_s, self.over_limit));
        let slow: usize = self.slow.iter().map(|slow| slow.statements).sum();
        let some = format!("{} of its {}", count(slow), plural(self.statements, "statement"));
        let verb = if slow == 1 { "carries" } else { "carry" };
        let share = percent(self.slow.iter().map(|slow| slow.cost_s.0).sum(), self.compile_s.0);
        let finding = match self.verdict {
            Shape::Concentrated => format!("{some} {verb} {share} of that"),
            Shape::Mixed => format!("{some} {verb} {share} of that, and the rest is spread over the others"),
            Shape::Spread => {
                format!("the cost is spread evenly: none of its {} stands out", plural(self.statements, "statement"))
            }
            Shape::Quick => return format!("{whole}, which is too little to divide among its statements."),
        };
        let growth = self.exponent.map_or_else(String::new, |exponent| {
            let advice = match exponent >= 1.25 {
                true => "so splitting it into smaller functions saves time",
                false => "so only less code saves time: loop over data instead of writing each case out",
            };
            format!(" The time grows about as size^{exponent:.1}, {advice}.")
        });
        format!("{whole}, and {finding} ({}).{growth}", plural(self.trials, "trial"))
    }

    fn slow_table(&self) -> Table {
        let columns = [("line", Column::Path), ("adds", Column::Number), ("statement", Column::Code)];
        Table::new("", &columns).with_rows(&self.slow, usize::MAX, |slow| {
            let (last, more) = match slow.last_line > slow.first_line {
                true => (format!("-{}", slow.last_line), " …"),
                false => (String::new(), ""),
            };
            let place = format!("{}:{}{last}", self.short_path, slow.first_line);
            [place, at_least(slow.cost_s, slow.over_limit), format!("{}{more}", slow.source)]
        })
    }

    fn growth_table(&self) -> Table {
        let columns =
            [("statements", Column::Number), ("to line", Column::Number), ("time", Column::Number), ("", Column::Code)];
        Table::new("Compile time by size", &columns).with_rows(&self.growth, usize::MAX, |size| {
            let bar = u128::from(size.compile_s.0) * u128::from(BAR_WIDTH) / u128::from(self.compile_s.0.max(1));
            let line = size.last_line.map(|line| line.to_string()).unwrap_or_default();
            [count(size.statements), line, at_least(size.compile_s, size.over_limit), "█".repeat(bar as usize)]
        })
    }
}

fn at_least(time: Seconds, over_limit: bool) -> String {
    format!("{}{time}", if over_limit { "over " } else { "" })
}
