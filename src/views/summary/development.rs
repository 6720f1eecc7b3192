//! The summary's tables of test sets and of precompilation. Each is empty in a run that has none.

use crate::views::format::cell;
use crate::views::report::{PrecompiledRow, Report};
use crate::views::table::Column::{Code, Number, ShortPath};
use crate::views::table::Table;

/// These tables are the point of a run that has them, so they get at least this many rows.
const FEWEST_ROWS: usize = 10;

pub fn tables(report: &Report, rows: usize) -> [Table; 3] {
    let (rows, precompilation) = (rows.max(FEWEST_ROWS), &report.precompilation);
    let packages = |title: String, list: &[PrecompiledRow], rows| {
        let table = Table::new(title, &[("time", Number), ("started at", Number), ("package", Code)]);
        table.with_rows(list, rows, |row| [row.elapsed_s.to_string(), row.start_s.to_string(), row.name.clone()])
    };
    let chain = format!("Longest dependency chain, {} on any number of cores", cell(precompilation.longest_chain_s));
    let chain_rows = if precompilation.longest_chain.len() > 1 { usize::MAX } else { 0 };
    [
        test_sets(report, rows),
        packages("Precompilation by package".into(), &precompilation.packages, rows),
        packages(chain, &precompilation.longest_chain, chain_rows),
    ]
}

fn test_sets(report: &Report, rows: usize) -> Table {
    let columns = [
        ("time", Number),
        ("compile", Number),
        ("run", Number),
        ("packages", Number),
        ("test set", Code),
        ("at", ShortPath),
    ];
    Table::new("Slowest test sets, with the sets inside them", &columns).with_rows(&report.test_sets, rows, |set| {
        // The outermost set is not named as a parent, since it is usually around every other.
        let parent = set.parent.as_ref().filter(|_| set.depth > 1).map(|parent| format!(" (in {parent})"));
        [
            set.total_s.to_string(),
            set.code_s.to_string(),
            set.run_s.to_string(),
            cell(Some(set.packages_s).filter(|time| time.0 > 0)),
            set.name.clone() + &cell(parent),
            set.site.short.clone(),
        ]
    })
}
