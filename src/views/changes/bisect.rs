//! The result of `jlat bisect` for the terminal: the slow statements, and how compile time grows with size.

use super::time;
use crate::experiments::bisect::{Report, Shape};
use crate::views::format::{count, plural};
use crate::views::page::Page;
use crate::views::table::{Column, Table};

const BAR_WIDTH: f64 = 30.0;

pub fn text(report: &Report, width: usize) -> String {
    let mut page = Page::new(width);
    let name = report.signature.as_ref().unwrap_or(&report.function);
    page.heading(&format!("{name} at {}:{}", report.short_path, report.line));
    page.paragraph(&summary(report));
    if !report.slow.is_empty() {
        page.gap();
        page.table(&slow_table(report));
    }
    if matches!(report.verdict, Shape::Spread | Shape::Mixed) {
        page.table(&growth_table(report));
    }
    for note in &report.notes {
        page.gap();
        page.paragraph(note);
    }
    page.finish()
}

fn summary(report: &Report) -> String {
    let whole = format!("It takes {} of CPU time to compile", at_least(report.trial_cpu_s, report.over_limit));
    let slow: usize = report.slow.iter().map(|slow| slow.statements).sum();
    let some = format!("{} of its {}", count(slow), plural(report.statements, "statement"));
    let verb = if slow == 1 { "carries" } else { "carry" };
    let share = format!("{:.0}%", 100.0 * report.slow.iter().map(|slow| slow.cost_s).sum::<f64>() / report.trial_cpu_s);
    let finding = match report.verdict {
        Shape::Concentrated => format!("{some} {verb} {share} of that"),
        Shape::Mixed => format!("{some} {verb} {share} of that, and the rest is spread over the others"),
        Shape::Spread => {
            format!("the cost is spread evenly: none of its {} stands out", plural(report.statements, "statement"))
        }
        Shape::Quick => return format!("{whole}, which is too little to divide among its statements."),
    };
    let growth = report.exponent.map_or_else(String::new, |exponent| {
        let advice = match exponent >= 1.25 {
            true => "so splitting it into smaller functions saves time",
            false => "so only less code saves time: loop over data instead of writing each case out",
        };
        format!(" The time grows about as size^{exponent:.1}, {advice}.")
    });
    format!("{whole}, and {finding} ({}).{growth}", plural(report.trials, "trial"))
}

fn slow_table(report: &Report) -> Table {
    let columns = [("line", Column::Path), ("adds", Column::Number), ("statement", Column::Code)];
    Table::new("", &columns).with_rows(&report.slow, usize::MAX, |slow| {
        let (last, more) = match slow.last_line > slow.first_line {
            true => (format!("-{}", slow.last_line), " …"),
            false => (String::new(), ""),
        };
        let place = format!("{}:{}{last}", report.short_path, slow.first_line);
        [place, at_least(slow.cost_s, slow.over_limit), format!("{}{more}", slow.source)]
    })
}

fn growth_table(report: &Report) -> Table {
    let columns =
        [("statements", Column::Number), ("to line", Column::Number), ("time", Column::Number), ("", Column::Code)];
    Table::new("Compile time by size", &columns).with_rows(&report.growth, usize::MAX, |size| {
        let bar = BAR_WIDTH * size.trial_cpu_s / report.trial_cpu_s;
        let line = size.last_line.map(|line| line.to_string()).unwrap_or_default();
        [count(size.statements), line, at_least(size.trial_cpu_s, size.over_limit), "█".repeat(bar as usize)]
    })
}

fn at_least(seconds: f64, over_limit: bool) -> String {
    format!("{}{}", if over_limit { "over " } else { "" }, time(seconds))
}
