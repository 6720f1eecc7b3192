//! `jlat why` on a terminal.

use super::{Callee, Chain, Dispatch, How, Why};
use crate::model::Profile;
use crate::views::format::{cell, count, plural};
use crate::views::page::Page;
use crate::views::signatures::{self, indent};
use crate::views::table::Column::{Code, Number, Path, Text, Wrapped};
use crate::views::table::Table;

/// A longer chain leaves out runs of steps that are not the user's.
const SHORT_CHAIN: usize = 8;

impl Why {
    pub fn text(&self, profile: &Profile, width: usize) -> String {
        let mut page = Page::new(width);
        page.paragraph(&format!(
            "`{}` took {} for {}, and {} with callees.",
            self.name,
            self.total_s,
            plural(self.specializations, "specialization"),
            self.with_callees_s
        ));
        for (chain, number) in self.chains.iter().zip(1..) {
            let specializations = plural(chain.specializations, "specialization");
            page.heading(&format!(
                "Chain {number} of {}: {} for {specializations}",
                count(self.chain_count),
                chain.with_callees_s
            ));
            chain.varies.iter().take(1).for_each(|varies| page.labelled(Default::default(), "  varies: ", varies));
            if let [first, .., last] = &chain.user_lines[..] {
                let lines = format!("{} lines, {} to {}", count(chain.user_lines.len()), first.short, last.short);
                page.labelled(Default::default(), "  from: ", &lines);
            }
            page.table(&chain.table(profile, width));
        }

        let columns = [("time", Number), ("count", Number), ("callee", Code), ("returns", Code), ("defined at", Path)];
        let mut table = Table::new("Costliest callees, with their own callees", &columns).with_rows(
            &self.callees,
            usize::MAX,
            |callee| callee.row(profile, width),
        );
        table.fill(2, width, |row, room| {
            let callee = &self.callees[row];
            let start = indent(callee.depth) + mark(callee.non_concrete_arguments.is_empty());
            signatures::after(start, profile, callee.instance, room)
        });
        page.table(&table);
        if self.callees.iter().any(|it| it.returns_concrete == Some(false) || !it.non_concrete_arguments.is_empty()) {
            page.hint("`!` marks a type that is not concrete: the result's, or an argument's.");
        }
        page.table(&self.dispatch.table("Runtime dispatch to it, or while it ran", width));
        page.finish()
    }
}

impl Chain {
    fn table(&self, profile: &Profile, width: usize) -> Table {
        let steps = &self.steps;
        let is_entry = |at: usize| steps.get(at).is_some_and(|step| !matches!(step.how, How::Running | How::Inferred));
        let is_kept = |at: usize| {
            steps.len() <= SHORT_CHAIN
                || steps[at].is_users
                || is_entry(at)
                || is_entry(at + 1)
                || at + 2 >= steps.len()
        };
        let positions: Vec<usize> = (0..steps.len()).collect();
        let runs: Vec<_> = positions.chunk_by(|&a, &b| !is_kept(a) && !is_kept(b)).collect();
        let table = Table::new("", &[("how", Text), ("function", Code), ("at", Path)]);
        let mut table = table.with_rows(&runs, usize::MAX, |run| match **run {
            [at] => [steps[at].how.label(), "", &steps[at].site.short].map(String::from),
            _ => [How::Omitted.label(), "", ""].map(String::from),
        });
        table.fill(1, width, |row, room| match *runs[row] {
            [at] => {
                steps[at].instance.map_or_else(|| steps[at].function.clone(), |id| profile.show_signature(id, room))
            }
            _ => format!("{} more", runs[row].len()),
        });
        table
    }
}

impl How {
    fn label(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::TopLevel => "top level",
            Self::Dispatch => "dispatch",
            Self::Splat => "splat",
            Self::Inferred => "inferred",
            Self::Omitted => "…",
        }
    }
}

impl Callee {
    /// The callee's cells. That of the signature is filled in later, once its width is known.
    fn row(&self, profile: &Profile, width: usize) -> [String; 5] {
        let returns = profile[self.instance].returns;
        [
            self.with_callees_s.to_string(),
            count(self.specializations),
            String::new(),
            cell(returns.map(|of| mark(profile.is_concrete(of)).to_owned() + &profile.show_type(of, width / 4))),
            cell((width >= 110).then_some(&self.site.short)),
        ]
    }
}

fn mark(is_concrete: bool) -> &'static str {
    if is_concrete { "" } else { "! " }
}

impl Dispatch {
    pub fn text(&self, width: usize) -> String {
        let mut page = Page::new(width);
        if self.dispatch_sites.is_empty() {
            page.paragraph("No call in this run sent Julia into the compiler.");
        }
        page.table(&self.table("Runtime dispatch, by the compile time that it triggered", width));
        page.finish()
    }

    fn table(&self, title: &str, width: usize) -> Table {
        let columns = [
            ("time", Number),
            ("count", Number),
            ("your line", Path),
            ("how", Text),
            ("caller → callee", Code),
            ("what varies", Wrapped),
        ];
        let table = Table::new(title, &columns).with_rows(&self.dispatch_sites, usize::MAX, |site| {
            let caller = site.caller.as_ref().filter(|_| site.how != How::TopLevel);
            [
                site.with_callees_s.to_string(),
                count(site.specializations),
                site.user_line.short.clone(),
                site.how.label().to_owned(),
                cell(caller.map(|caller| format!("{caller} → "))) + &site.callee,
                cell(site.varies.first().filter(|_| width >= 100)),
            ]
        });
        Table { omitted: self.dispatch_site_count - self.dispatch_sites.len(), ..table }
    }
}
