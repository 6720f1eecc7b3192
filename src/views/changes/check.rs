//! The result of a check for the terminal, for a job summary, and as annotations.

use super::time;
use crate::check::{Check, Limit, Quantity};
use crate::diff::ending;
use crate::rules::Severity;
use crate::views::annotations::{Annotation, Level};
use crate::views::escape;
use crate::views::format::{count, plural};
use crate::views::page::Page;
use crate::views::report::FindingRow;
use crate::views::table::Column::{Code, Number, Path, Text};
use crate::views::table::Table;

/// How many functions over their limit are listed. One cause can put hundreds of callees over theirs, and GitHub shows
/// only ten errors for a step.
const SHOWN_FUNCTIONS: usize = 5;

/// If the check failed, the warnings among `findings` are shown too, since they may explain a breach.
pub fn text(check: &Check, findings: &[FindingRow], width: usize) -> String {
    let mut page = Page::new(width);
    page.heading(&headline(check));
    page.table(&table(check));
    for remark in growths(check).chain(causes(check, findings).map(cause)) {
        page.gap();
        page.paragraph(&remark);
    }
    page.finish()
}

pub fn markdown(check: &Check, findings: &[FindingRow]) -> String {
    let remarks = check.warnings.iter().cloned().chain(growths(check)).chain(causes(check, findings).map(cause));
    let remarks: String = remarks.map(|remark| format!("\n- {}\n", escape::markdown_prose(&remark))).collect();
    format!("**{}**\n\n{}{remarks}", headline(check), table(check).markdown())
}

/// An annotation for each breach, on the line that caused it, and for the findings that may explain the breaches.
pub fn annotations(check: &Check, findings: &[FindingRow]) -> Vec<Annotation> {
    let breaches = shown(check).filter(|limit| !limit.passed).map(|limit| {
        let [value, most, baseline] = amounts(limit);
        let origin = if baseline.is_empty() { baseline } else { format!(" (the baseline has {baseline})") };
        let function = limit.function.as_ref().map(|function| format!(" of `{function}`")).unwrap_or_default();
        let why = limit.cause.as_ref().map(|cause| format!("; {cause}")).unwrap_or_default();
        let message = format!("{}{function}: {value}, over the limit of {most}{origin}{why}", name(limit.quantity));
        Annotation::new(Level::Error, message).at(limit.file.as_deref(), limit.line)
    });
    let failure = ending(check.status).map(|_| Annotation::new(Level::Error, headline(check)));
    let warnings = check.warnings.iter().map(|warning| Annotation::new(Level::Warning, warning.clone()));
    breaches.chain(failure).chain(causes(check, findings).map(Annotation::of_finding)).chain(warnings).collect()
}

pub fn headline(check: &Check) -> String {
    let breaches = check.limits.iter().filter(|limit| !limit.passed).count();
    match ending(check.status) {
        Some(ending) => format!("Check failed: the run {ending}"),
        None if check.passed => "Check passed".to_owned(),
        None => format!("Check failed: {} exceeded", plural(breaches, "limit")),
    }
}

fn growths(check: &Check) -> impl Iterator<Item = String> {
    check.limits.iter().filter_map(|limit| Some(format!("{}: {}", name(limit.quantity), limit.cause.as_ref()?)))
}

fn causes<'a>(check: &Check, findings: &'a [FindingRow]) -> impl Iterator<Item = &'a FindingRow> {
    findings.iter().filter(|finding| !check.passed && finding.severity == Severity::Warning)
}

fn cause(finding: &FindingRow) -> String {
    let FindingRow { rule, cost_s, message, help, place, .. } = finding;
    let place = if place.site.short.is_empty() { String::new() } else { format!(" at {}", place.site.short) };
    format!("{rule}{place} costs {cost_s}: {message}; {help}")
}

fn shown(check: &Check) -> impl Iterator<Item = &Limit> {
    let mut functions = 0;
    check.limits.iter().filter(move |limit| {
        let is_capped = limit.function.is_some() && !limit.passed;
        functions += usize::from(is_capped);
        !is_capped || functions <= SHOWN_FUNCTIONS
    })
}

fn table(check: &Check) -> Table {
    let columns = [
        ("", Text),
        ("", Text),
        ("of", Code),
        ("value", Number),
        ("limit", Number),
        ("baseline", Number),
        ("from", Path),
    ];
    let mut table = Table::new("", &columns).with_rows(shown(check), usize::MAX, |limit| {
        let [value, most, baseline] = amounts(limit);
        let state = if limit.passed { "ok" } else { "OVER" };
        let [function, place] = [&limit.function, &limit.place].map(|text| text.clone().unwrap_or_default());
        [state.into(), name(limit.quantity).into(), function, value, most, baseline, place]
    });
    if let hidden @ 1.. = check.limits.len() - table.rows.len() {
        let row = ["OVER", name(Quantity::Specializations), &format!("{hidden} more"), "", "", "", ""];
        let after_breaches = table.rows.partition_point(|row| row[0] != "ok");
        table.rows.insert(after_breaches, row.map(String::from).into());
    }
    table
}

fn name(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Specializations => "specializations",
        Quantity::Invalidations => "invalidations",
        Quantity::LlvmInstructions => "LLVM instructions",
        Quantity::Packages => "packages loaded",
        Quantity::Warnings => "warnings",
        Quantity::CompileS => "compile time",
        Quantity::WallS => "wall time",
    }
}

/// The measured value, the limit and the baseline, as text.
fn amounts(limit: &Limit) -> [String; 3] {
    let is_time = matches!(limit.quantity, Quantity::CompileS | Quantity::WallS);
    let show = |amount: f64| if is_time { time(amount) } else { count(amount as usize) };
    [show(limit.value), show(limit.limit), limit.baseline.map(show).unwrap_or_default()]
}
