//! The tables of the summary.

use super::Detail;
use crate::model::{MILLISECOND, Profile};
use crate::views::format::{Seconds, bytes, cell, count, percent};
use crate::views::report::{Report, Unfinished};
use crate::views::table::Column::{Code, Number, Path, Text};
use crate::views::table::Table;

const BRIEF_ROWS: usize = 4;
/// On a narrower terminal, the columns that matter least are left out.
const WIDE: usize = 100;

pub fn unfinished(profile: &Profile, report: &Report, detail: Detail, width: usize) -> Table {
    let steps = &report.unfinished;
    let each_end = if let Detail::Rows(rows) = detail { rows } else { BRIEF_ROWS };
    let row = |step: &Unfinished| {
        let subject = step.instance.map_or_else(|| step.function.clone(), |id| profile.show_signature(id, width / 2));
        vec![step.elapsed_s.to_string(), step.phase.description().to_owned(), subject, step.site.short.clone()]
    };
    let mut table = Table::new("", &[("for", Number), ("under way", Text), ("of", Code), ("at", Path)]);
    match steps.len().saturating_sub(each_end.saturating_mul(2)) {
        0 | 1 => table.rows.extend(steps.iter().map(row)),
        hidden => {
            table.rows.extend(steps[..each_end].iter().map(row));
            table.rows.push(vec![String::new(), format!("… {} more", count(hidden)), String::new(), String::new()]);
            table.rows.extend(steps[each_end + hidden..].iter().map(row));
        }
    }
    table
}

pub fn costs(report: &Report, detail: Detail, width: usize) -> Vec<Table> {
    let rows = if let Detail::Rows(rows) = detail { rows } else { BRIEF_ROWS };
    let is_material = |time: u64| detail != Detail::Brief || time > (report.wall_s.0 / 10).max(50 * MILLISECOND);
    let mut tables = vec![methods(report, rows, width), lines(report, rows, width)];
    if is_material(report.packages.iter().map(|package| package.total_s.0).sum()) {
        tables.push(packages(report, rows));
    }
    if is_material(report.macros.iter().map(|row| row.total_s.0).sum()) {
        tables.push(macros(report, rows));
    }
    tables.extend([processes(report, rows.max(10)), llvm_passes(report, rows), run_times(report, rows.max(8))]);
    tables.extend(super::development::tables(report, rows));
    tables
}

fn processes(report: &Report, rows: usize) -> Table {
    let columns = [("compiling", Number), ("loading", Number), ("ran for", Number), ("process", Code)];
    let mut costliest: Vec<_> = report.processes.iter().collect();
    costliest.sort_by_key(|process| std::cmp::Reverse(process.compiling_s.0 + process.loading_s.0));
    Table::new("Processes", &columns).with_rows(&costliest, rows, |process| {
        let times = [process.compiling_s, process.loading_s, process.elapsed_s];
        let [compiling, loading, elapsed] = times.map(|time| time.to_string());
        [compiling, loading, elapsed, process.name.clone()]
    })
}

fn methods(report: &Report, rows: usize, width: usize) -> Table {
    let columns = [
        ("time", Number),
        ("in LLVM", Number),
        ("specializations", Number),
        ("IR size", Number),
        ("native", Number),
        ("method", Code),
        ("defined at", Path),
    ];
    Table::new("Costliest methods", &columns).with_rows(&report.methods, rows, |method| {
        [
            method.total_s.to_string(),
            cell(method.llvm_s.filter(|_| width >= WIDE)),
            count(method.specializations),
            cell(method.sizes.ir_statements.map(|statements| count(statements as usize))),
            cell(method.sizes.native_bytes.map(bytes)),
            method.name.clone(),
            method.site.short.clone(),
        ]
    })
}

fn lines(report: &Report, rows: usize, width: usize) -> Table {
    let columns = [("time", Number), ("mostly", Text), ("line", Path), ("code", Code)];
    Table::new("Costliest lines of your code", &columns).with_rows(&report.lines, rows, |line| {
        let mostly = line.phases.iter().max_by_key(|&(_, time)| time).map(|(phase, _)| phase.description());
        let code = line.source.as_deref().unwrap_or_default().trim().replace('\t', " ");
        [line.total_s.to_string(), cell(mostly.filter(|_| width >= WIDE)), line.site.short.clone(), code]
    })
}

fn packages(report: &Report, rows: usize) -> Table {
    let columns = [
        ("time", Number),
        ("load", Number),
        ("precompile", Number),
        ("__init__", Number),
        ("compile", Number),
        ("package", Code),
        ("loaded by", Path),
    ];
    let spent = |time: Option<Seconds>| cell(time.filter(|time| time.0 > 0));
    Table::new("Package loads", &columns).with_rows(&report.packages, rows, |package| {
        [
            package.total_s.to_string(),
            package.load_s.to_string(),
            spent(package.precompile_s),
            spent(package.init_s),
            spent(Some(package.compile_phases_s)),
            package.name.clone(),
            package.site.short.clone(),
        ]
    })
}

fn macros(report: &Report, rows: usize) -> Table {
    let columns = [("time", Number), ("expansions", Number), ("macro", Code), ("defined at", Path)];
    Table::new("Costliest macros", &columns).with_rows(&report.macros, rows, |row| {
        [row.total_s.to_string(), count(row.expansions), row.name.clone(), row.site.short.clone()]
    })
}

fn llvm_passes(report: &Report, rows: usize) -> Table {
    let columns = [("time", Number), ("share", Number), ("pass", Code), ("method", Code), ("defined at", Path)];
    let mut table = Table::new("Costliest LLVM passes, by method", &columns);
    for method in report.llvm_passes.iter().take(rows) {
        let mut owner = [cell(method.function.as_ref()), method.site.short.clone()];
        for pass in method.passes.iter().take(rows.div_ceil(2).max(3)) {
            let cost = [pass.total_s.to_string(), percent(pass.total_s.0, method.total_s.0), pass.name.clone()];
            table.rows.push(cost.into_iter().chain(std::mem::take(&mut owner)).collect());
        }
    }
    table
}

/// Compile time beside sampled run time. Methods without native code of their own are left out, since samples cannot
/// see them.
fn run_times(report: &Report, rows: usize) -> Table {
    let columns =
        [("compile", Number), ("run", Number), ("seen running", Number), ("method", Code), ("defined at", Path)];
    let mut methods: Vec<_> = (report.methods.iter().filter(|method| method.llvm_s != Some(Seconds(0))))
        .filter_map(|method| Some((method, method.run_s?, method.specializations_sampled?)))
        .collect();
    methods.sort_by_key(|&(method, run, _)| std::cmp::Reverse(method.total_s.max(run)));
    let title = "Compile time beside run time, which is estimated from samples";
    Table::new(title, &columns).with_rows(methods, rows, |(method, run, seen)| {
        [
            method.total_s.to_string(),
            if seen == 0 { "unseen".to_owned() } else { format!("~{run}") },
            format!("{} of {}", count(seen), count(method.specializations)),
            method.name.clone(),
            method.site.short.clone(),
        ]
    })
}
