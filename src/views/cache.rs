//! What `jlat cache` prints.

use std::time::SystemTime;

use super::escape;
use super::format::{Seconds, bytes, count, plural, script_name};
use super::page::Page;
use super::table::Column::{Number, Path, Text, Wrapped};
use super::table::Table;
use crate::cache::{Entry, Made, Step, Subject};
use crate::experiments::proof::Proof;

const MOST_LEFT: usize = 10;

/// A verb, and the rest of a line of progress.
pub fn step(step: Step, subject: &Subject) -> (&'static str, String) {
    let name = escape::terminal(subject.typed.display());
    match step {
        Step::Start { proves: true } => {
            ("Caching", format!("{name}, which will run twice, and a third time if its output varies"))
        }
        Step::Start { proves: false } => ("Caching", format!("{name}, which will run once")),
        Step::Prepare => ("Preparing", format!("Julia {} for caches, which is done once", subject.julia.version)),
        Step::Record => ("Running", format!("{name} to see what it compiles")),
        Step::Build => ("Building", "its images, without running it".to_owned()),
        Step::Prove => ("Running", format!("{name} with the cache")),
        Step::Repeat => ("Running", format!("{name} without it, to see what varies anyway")),
    }
}

pub fn made(made: &Made, width: usize) -> String {
    let mut page = Page::new(width);
    let time = |time_s: f64| Seconds((time_s * 1e9) as u64);
    let (script, plain, cached, build) =
        (&made.script, time(made.plain_s), made.cached_s.map(time), time(made.build_s));
    page.heading(&match cached {
        Some(cached) if cached < plain => {
            let gain = plain.0 as f64 / cached.0.max(1) as f64;
            format!("{script} now takes {cached} instead of {plain}, which is {gain:.1} times faster")
        }
        Some(cached) => format!("{script} is no faster with its cache: it took {cached}, and {plain} without"),
        None => format!("{script} is cached; it took {plain} without"),
    });
    let repaid = cached.filter(|&cached| cached < plain).map(|cached| {
        format!(", which is repaid after {}", plural(build.0.div_ceil(plain.0 - cached.0) as usize, "run"))
    });
    page.paragraph(&format!("The build took {build}{}.", repaid.unwrap_or_default()));
    let contents = &made.contents;
    page.paragraph(&format!(
        "Its {} hold {} of packages, and {} for {} of the script, from {}.",
        bytes(made.bytes),
        plural(contents.package_instances, "instance"),
        count(contents.script_instances),
        plural(contents.script_methods, "method"),
        plural(made.recordings, "recorded run"),
    ));
    page.paragraph(&match made.proof {
        Proof::Same => "Stdout and the exit status are the same with the cache.".to_owned(),
        Proof::Varies { steady_lines, lines } => format!(
            "The output varies from run to run. The cache changed none of the steady lines, {} of {}.",
            count(steady_lines),
            count(lines)
        ),
        Proof::NotTried => "It has not been run with the cache.".to_owned(),
    });
    if made.exit_code != 0 {
        page.paragraph(&format!("The script exited with {}. What it did not reach is not cached.", made.exit_code));
    }
    if made.plain_precompiled {
        page.paragraph("The run without the cache also precompiled packages, so it was slower than usual.");
    }
    if !made.evicted.is_empty() {
        page.paragraph(&format!("To make room, jlat removed the cache of {}.", made.evicted.join(", ")));
    }
    let left = Table::new("Still compiled on each run", &[("Definition", Path), ("Why", Wrapped)]);
    page.table(&left.with_rows(&contents.left, MOST_LEFT, |left| {
        [format!("{}:{}", script_name(&left.file), left.line), left.reason.clone()]
    }));
    page.gap();
    page.hint("Run it with `jlat run` in place of `julia`, and with the same Julia options as here.");
    if let Some(folder) = &made.exported_to {
        page.hint(&format!("Without jlat, give Julia the option -L and the file load.jl in {folder}."));
    }
    page.finish()
}

pub fn list(entries: &[(Entry, SystemTime)], limit: u64, width: usize) -> String {
    let mut page = Page::new(width);
    let columns = [("Script", Path), ("Julia", Text), ("Size", Number), ("Last used", Text)];
    page.table(&Table::new("", &columns).with_rows(entries, usize::MAX, |(entry, used)| {
        let julia = [std::slice::from_ref(&entry.julia), &entry.options].concat().join(" ");
        [entry.script.clone(), julia, bytes(entry.bytes), age(*used)]
    }));
    let total = bytes(entries.iter().map(|(entry, _)| entry.bytes).sum());
    page.paragraph(&format!("{} in {total}, of at most {}.", plural(entries.len(), "cache"), bytes(limit)));
    page.finish()
}

pub fn removed(entries: &[Entry]) -> String {
    format!("Removed {} ({}).\n", plural(entries.len(), "cache"), bytes(entries.iter().map(|entry| entry.bytes).sum()))
}

fn age(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() as usize / 3600 {
        0 => "within the hour".to_owned(),
        hours @ 1..48 => plural(hours, "hour") + " ago",
        hours => plural(hours / 24, "day") + " ago",
    }
}
