//! The result of `jlat compare`, as text for the terminal or Markdown for a pull request.

use super::{signed_percent, time};
use crate::experiments::compare::{Agreement, Comparison, Counts, Timing};
use crate::experiments::{Ratio, Verdict};
use crate::views::escape;
use crate::views::format::{bytes, count};
use crate::views::page::Page;
use crate::views::table::Column::{Number, Text};
use crate::views::table::Table;

/// A row of the table is left out if its time is shorter than this in both scripts.
const SHORTEST_PART_S: f64 = 0.001;
/// If the interval's high end is over this many times its low end, a verdict of `same` may be only noise.
const NOISY_INTERVAL: f64 = 1.25;

pub fn text(comparison: &Comparison, width: usize) -> String {
    let mut page = Page::new(width);
    page.heading(&verdict(comparison));
    page.gap();
    page.table(&table(comparison));
    page.gap();
    remarks(comparison).iter().for_each(|remark| page.paragraph(remark));
    page.finish()
}

pub fn markdown(comparison: &Comparison) -> String {
    let remarks: String =
        remarks(comparison).iter().map(|text| format!("- {}\n", escape::markdown_prose(text))).collect();
    format!("**{}**\n\n{}\n{remarks}", escape::markdown_prose(&verdict(comparison)), table(comparison).markdown())
}

fn verdict(comparison: &Comparison) -> String {
    let Comparison { a, b, wall_s, .. } = comparison;
    let Some(Ratio { value, low, high }) = wall_s.ratio else { return comparison.verdict.name().to_owned() };
    let times = |word, value: f64, low: f64, high: f64| {
        format!("B ({b}) is {value:.2} times {word} than A ({a}); the 95% interval is {low:.2} to {high:.2}.")
    };
    match comparison.verdict {
        Verdict::Faster => times("faster", value.recip(), high.recip(), low.recip()),
        Verdict::Slower => times("slower", value, low, high),
        Verdict::Same => {
            let [low, high] = [low, high].map(|ratio| signed_percent((ratio - 1.0) * 100.0));
            format!("B ({b}) takes the same time as A ({a}) within noise; the 95% interval is {low} to {high}.")
        }
    }
}

fn table(comparison: &Comparison) -> Table {
    let timings = [
        ("wall time", &comparison.wall_s),
        ("compiling", &comparison.compile_phases_s),
        ("parsing, macros, lowering", &comparison.front_end_s),
        ("loading packages", &comparison.load_s),
        ("running", &comparison.run_s),
    ];
    let timing = |(what, timing): (&str, &Timing)| {
        let ratio =
            timing.ratio.map(|Ratio { value, low, high }| [format!("{value:.2}"), format!("{low:.2} to {high:.2}")]);
        let [ratio, interval] = ratio.unwrap_or_default();
        [what.into(), time(timing.a), time(timing.b), ratio, interval]
    };
    let counts = |what: &str, Counts { a, b }, show: fn(u64) -> String| {
        (a > 0 && b > 0).then(|| [what.into(), show(a), show(b), format!("{:.2}", b as f64 / a as f64), String::new()])
    };
    let rows = timings
        .into_iter()
        .filter(|(_, timing)| timing.a.max(timing.b) >= SHORTEST_PART_S)
        .map(timing)
        .chain(counts("specializations", comparison.specializations, |number| count(number as usize)))
        .chain(counts("peak memory", comparison.peak_memory_bytes, bytes));
    let columns = [("", Text), ("A", Number), ("B", Number), ("B / A", Number), ("95% interval", Number)];
    Table::new("", &columns).with_rows(rows, usize::MAX, |row| row)
}

fn remarks(comparison: &Comparison) -> Vec<String> {
    let Comparison { runs, julia_version, wall_s, run_s, verdict, .. } = comparison;
    let mut remarks = vec![match (comparison.output, &comparison.first_difference) {
        (_, Some(difference)) => {
            let [a, b] = [&difference.a, &difference.b].map(|line| line.as_ref().map(|line| format!("`{line}`")));
            let [a, b] = [a, b].map(|line| line.unwrap_or_else(|| "nothing more".to_owned()));
            format!("The outputs differ from line {}: A printed {a} and B printed {b}.", difference.line)
        }
        (Agreement::Same, _) => "The outputs agree.".to_owned(),
        (Agreement::Empty, _) => "Neither script printed anything, so their results were not compared.".to_owned(),
        _ => "A script's output changes from run to run, so the outputs were not compared.".to_owned(),
    }];
    let is_material = run_s.b - run_s.a > 0.05 * wall_s.b;
    if *verdict != Verdict::Slower && is_material && run_s.ratio.map(Ratio::verdict) == Some(Verdict::Slower) {
        remarks.push("B spends longer running, so it may be the slower one on a larger input.".to_owned());
    }
    if *verdict == Verdict::Same && wall_s.ratio.is_some_and(|ratio| ratio.high / ratio.low > NOISY_INTERVAL) {
        remarks.push("The times vary a lot: close other programs, or ask for more with `--runs`.".to_owned());
    }
    remarks.push(format!("Each ran {runs} times, in turn, on Julia {julia_version}."));
    remarks
}
