//! What `jlat precompile --write` and `--audit` print.

use std::collections::BTreeMap;

use crate::experiments::{Rounds, Verdict};
use crate::precompile::{Audited, Fate, Step, Written};
use crate::views::format::{bytes, count, duration, list, plural};
use crate::views::page::Page;
use crate::views::table::Column::{Number, Path, Text, Wrapped};
use crate::views::table::Table;

const LISTED_REASONS: usize = 30;
const LISTED_LINES: usize = 3;

/// A verb, and the rest of a line of progress.
pub fn step(package: &str, step: Step) -> (&'static str, String) {
    let Rounds { least, most } = Rounds::default();
    match step {
        Step::BuildBefore => ("Precompiling", format!("a copy of {package} as it is")),
        Step::BuildAfter { directives } => ("Precompiling", format!("a copy with {}", plural(directives, "directive"))),
        Step::Measure => ("Running", format!("each profile's script {} to {} times", 2 * least + 2, 2 * most + 4)),
    }
}

pub fn written(written: &Written, width: usize) -> String {
    let mut page = Page::new(width);
    let Written { package, comparison, .. } = written;
    let (before, after, ratio) = (comparison.before, comparison.after, comparison.ratio);
    let directives = plural(written.directives, "directive");
    page.heading(&match ratio.verdict() {
        Verdict::Faster => {
            format!("{package} keeps {directives}: loading and first use are {:.1} times faster", ratio.value.recip())
        }
        Verdict::Same => format!("{package} is unchanged: {directives} made no clear difference"),
        Verdict::Slower => format!("{package} is unchanged: {directives} cost more in loading than they saved"),
    });
    let time = |time_s: f64| duration((time_s * 1e9) as u64);
    let rows = [
        ("first use", time(before.first_use_s), time(after.first_use_s)),
        ("load time", time(before.load_s), time(after.load_s)),
        ("precompile time", time(before.precompile_s), time(after.precompile_s)),
        ("cache size", bytes(before.cache_bytes), bytes(after.cache_bytes)),
    ];
    let table = Table::new("", &[("", Text), ("before", Number), ("after", Number)]);
    page.table(&table.with_rows(rows, usize::MAX, |(name, before, after)| [name.to_owned(), before, after]));
    page.gap();
    page.hint(&format!("First use is the script's time after loading, over {}.", plural(comparison.rounds, "round")));
    if written.dropped > 0 {
        page.paragraph(&format!("{} compiled nothing and were left out.", plural(written.dropped, "more directive")));
    }
    if !written.unrelated.is_empty() {
        page.paragraph(&format!(
            "{package} does not load {}, so it cannot cache those calls.",
            list(&written.unrelated)
        ));
    }
    for file in &written.files {
        page.paragraph(&format!("Wrote {}", file.display()));
    }
    page.table(&failures(&written.failed));
    page.finish()
}

pub fn audit(package: &str, audited: &[Audited], width: usize) -> String {
    let mut page = Page::new(width);
    let number = |wanted: Fate| audited.iter().filter(|audited| audited.outcome == wanted).count();
    let checked = audited.len() - number(Fate::Computed);
    page.heading(&match audited {
        [] => format!("{package} has no `precompile` directives"),
        _ => format!("{} of {} in {package} took", count(number(Fate::Took)), plural(checked, "directive")),
    });
    if let computed @ 1.. = number(Fate::Computed) {
        page.paragraph(&format!("{} could not be checked, because of local variables.", plural(computed, "other")));
    }
    page.table(&failures(audited));
    page.finish()
}

/// One row for each reason in each file.
fn failures(audited: &[Audited]) -> Table {
    let mut by_reason: BTreeMap<_, Vec<&Audited>> = BTreeMap::new();
    for failed in audited.iter().filter(|audited| audited.outcome.is_failure()) {
        by_reason.entry((failed.outcome, &failed.culprit, &failed.file)).or_default().push(failed);
    }
    let table = Table::new("Directives that did not take", &[("", Number), ("Where", Path), ("Why", Wrapped)]);
    table.with_rows(by_reason.into_values(), LISTED_REASONS, |same| {
        let lines = same.iter().take(LISTED_LINES).map(|audited| audited.line.to_string());
        let lines: Vec<_> = lines.chain((same.len() > LISTED_LINES).then(|| "…".to_owned())).collect();
        let file = same[0].file.file_name().unwrap_or_default().display();
        [count(same.len()), format!("{file}:{}", lines.join(",")), reason(same[0])]
    })
}

fn reason(audited: &Audited) -> String {
    let culprit = audited.culprit.as_deref().unwrap_or("a later definition");
    match audited.outcome {
        Fate::NotIncluded => "the package does not include this file".into(),
        Fate::MissingName if culprit.starts_with('#') => {
            "it names a closure or keyword method, whose number changes with edits and with Julia's version; \
             `--write` replaces it"
                .into()
        }
        Fate::MissingName => format!("`{culprit}` is not defined"),
        Fate::UnloadedPackage => {
            format!("the package does not load {culprit}; move it to an extension that loads both")
        }
        Fate::Error => format!("its arguments throw a {culprit}"),
        Fate::NoMethod => "no method takes these types".into(),
        Fate::TooAbstract => "Julia compiles nothing for these abstract types; name those of a real call".into(),
        Fate::Invalidated => {
            format!(
                "{culprit} invalidates its code; cache it in a package that loads after that, or see `jlat invalidations`"
            )
        }
        Fate::OnlyInferred => {
            "the caches hold its inferred code but no machine code, as when a dependency inferred it first".into()
        }
        Fate::Absent => "no cache has code for it: the line did not run while the package was precompiled, ran before \
                         the method was defined, or its code was rejected on loading"
            .into(),
        Fate::Computed | Fate::Took => String::new(),
    }
}
