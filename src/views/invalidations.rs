//! `jlat invalidations`: what threw compiled code away, ranked by the time that this run paid for it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::format::{Seconds, cell, count, plural};
use super::page::Page;
use super::report::{SCHEMA, SIGNATURE_WIDTH, Site};
use super::signatures::{self, indent};
use super::table::Column::{Code, Number, Path};
use super::table::Table;
use crate::analysis::Analysis;
use crate::analysis::recompilation::Recompilation;
use crate::model::{Cause, InstanceId, MethodId, Probe, Profile};

#[derive(Debug, Serialize)]
pub struct InvalidationReport {
    pub schema: u32,
    /// Whether the probe ran. If not, empty lists do not mean that nothing was invalidated.
    pub measured: bool,
    pub recompile_s: Seconds,
    /// The garbage collections that interrupted that work.
    pub gc_s: Seconds,
    pub packages: Vec<PaidByPackage>,
    pub causes: Vec<CauseRow>,
}

#[derive(Debug, Default, Serialize)]
pub struct PaidByPackage {
    /// Absent for causes that are not methods.
    pub package: Option<String>,
    pub recompile_s: Seconds,
    pub recompiled: usize,
    pub invalidated: usize,
    pub causes: usize,
}

#[derive(Debug, Serialize)]
pub struct CauseRow {
    /// `inserted`, `replaced`, `removed`, `binding` or `unknown`.
    pub kind: &'static str,
    /// The function, or the binding.
    pub name: Option<String>,
    pub signature: Option<String>,
    pub package: Option<String>,
    #[serde(flatten)]
    pub site: Site,
    /// Whether this cause made Julia reject a package's cached code as it loaded.
    pub on_load: bool,
    pub recompile_s: Seconds,
    pub recompiled: usize,
    pub invalidated: usize,
    /// The invalidated instances, as a tree in pre-order.
    pub victims: Vec<VictimRow>,
    #[serde(skip)]
    method: Option<MethodId>,
}

#[derive(Debug, Serialize)]
pub struct VictimRow {
    pub depth: usize,
    pub function: String,
    pub signature: String,
    #[serde(flatten)]
    pub site: Site,
    pub recompile_s: Seconds,
    pub with_callers_s: Seconds,
    /// How many victims are below this one in the tree.
    pub callers: usize,
    #[serde(skip)]
    pub instance: InstanceId,
}

impl InvalidationReport {
    /// Each cause keeps at most `victims` of its victims.
    pub fn new(analysis: &Analysis, victims: usize) -> Self {
        Self::of(analysis.profile, &analysis.recompilations(), |_| victims)
    }

    /// `victims` gets a cause's rank, and says how many of its victims it keeps.
    pub fn of(profile: &Profile, causes: &[Recompilation], victims: impl Fn(usize) -> usize) -> Self {
        let gc_s = Seconds(causes.iter().map(|cause| cause.collecting).sum());
        let rows = causes.iter().enumerate().map(|(rank, cause)| CauseRow::new(profile, cause, victims(rank)));
        let causes: Vec<_> = rows.collect();
        let mut packages: BTreeMap<_, PaidByPackage> = BTreeMap::new();
        for cause in &causes {
            let row = packages.entry(cause.package.clone()).or_default();
            row.recompile_s.0 += cause.recompile_s.0;
            row.recompiled += cause.recompiled;
            row.invalidated += cause.invalidated;
            row.causes += 1;
        }
        let mut packages: Vec<_> =
            packages.into_iter().map(|(package, row)| PaidByPackage { package, ..row }).collect();
        packages.sort_by_key(|row| Reverse((row.recompile_s, row.invalidated)));
        let recompile_s = Seconds(packages.iter().map(|row| row.recompile_s.0).sum());
        Self { schema: SCHEMA, measured: profile.ran(Probe::Invalidations), recompile_s, gc_s, packages, causes }
    }

    /// The totals, in words.
    pub fn headline(&self) -> String {
        let total = |number: fn(&PaidByPackage) -> usize| self.packages.iter().map(number).sum();
        let with_gc = Seconds(self.recompile_s.0 + self.gc_s.0);
        let gc = (self.gc_s.0 > 0).then(|| {
            format!(
                " With {} of garbage collection that is {with_gc}: the `discarded` account, apart from any work that another cause explains.",
                self.gc_s
            )
        });
        match (self.causes.len(), total(|row| row.recompiled)) {
            (0, _) if self.measured => "No compiled code was invalidated in this run.".to_owned(),
            (0, _) => "Invalidations were not measured in this run; `jlat doctor` shows the probes.".to_owned(),
            (causes, recompiled) => format!(
                "This run paid {} to compile {} again, out of {} invalidated by {}.{}",
                self.recompile_s,
                plural(recompiled, "instance"),
                count(total(|row| row.invalidated)),
                plural(causes, "cause"),
                cell(gc),
            ),
        }
    }

    pub fn text(&self, profile: &Profile, rows: usize, width: usize) -> String {
        let mut page = Page::new(width);
        page.paragraph(&self.headline());
        if self.packages.len() > 1 {
            let columns = [
                ("paid", Number),
                ("recompiled", Number),
                ("invalidated", Number),
                ("causes", Number),
                ("package", Code),
            ];
            page.table(&Table::new("By package", &columns).with_rows(&self.packages, rows, |row| {
                let package = row.package.clone().unwrap_or_else(|| "(no method)".to_owned());
                [row.recompile_s.to_string(), count(row.recompiled), count(row.invalidated), count(row.causes), package]
            }));
        }
        self.causes.iter().take(rows).for_each(|cause| cause.write(profile, &mut page));
        if !self.causes.is_empty() {
            page.gap();
            let more = self.causes.len().checked_sub(rows).filter(|&more| more > 0);
            let more = cell(more.map(|more| format!(" `--top all` shows {}.", plural(more, "more cause"))));
            let paid = if self.recompile_s.0 > 0 { ", and `paid` includes those callers" } else { "" };
            page.hint(&format!("Each instance calls the one that it hangs from{paid}.{more}"));
        }
        page.finish()
    }
}

impl CauseRow {
    fn new(profile: &Profile, cause: &Recompilation, victims: usize) -> Self {
        let (kind, binding) = match cause.cause {
            Cause::Inserted(_) => ("inserted", None),
            Cause::Removed(_) if cause.replacement.is_some() => ("replaced", None),
            Cause::Removed(_) => ("removed", None),
            Cause::Binding(name) => ("binding", name),
            Cause::Unknown => ("unknown", None),
        };
        let method = cause.method();
        let victims = cause.costliest_victims(victims).into_iter().map(|victim| VictimRow {
            depth: victim.depth,
            function: profile.instance_name(victim.instance),
            signature: profile.show_signature(victim.instance, SIGNATURE_WIDTH),
            site: Site::of_instance(profile, victim.instance),
            recompile_s: Seconds(victim.paid),
            with_callers_s: Seconds(victim.paid_with_callers),
            callers: victim.callers,
            instance: victim.instance,
        });
        Self {
            kind,
            name: method.map(|method| profile.function_name(method)).or(binding.map(|name| profile[name].to_owned())),
            signature: method.map(|method| signatures::method(profile, method, SIGNATURE_WIDTH)),
            package: method.map(|method| profile.package_of(method).to_owned()),
            site: Site::new(profile, method.map(|method| profile[method].location)),
            on_load: cause.invalidations.iter().any(|invalidation| invalidation.on_load),
            recompile_s: Seconds(cause.paid),
            recompiled: cause.recompiled.len(),
            invalidated: cause.victims,
            victims: victims.collect(),
            method,
        }
    }

    fn write(&self, profile: &Profile, page: &mut Page) {
        let width = page.width;
        let method = self.method.map(|method| {
            format!(
                "`{}` in {} at {}",
                signatures::method(profile, method, width / 2),
                cell(self.package.as_ref()),
                self.site.short
            )
        });
        let what = match (self.kind, method, &self.name) {
            ("inserted", Some(method), _) => format!("defining {method}"),
            ("replaced", Some(method), _) => format!("overwriting a method with {method}"),
            (_, Some(method), _) => format!("deleting {method}"),
            (_, None, Some(name)) => format!("redefining `{name}`"),
            ("binding", None, None) => "redefining a constant or a global".to_owned(),
            _ => "a cause that Julia did not log".to_owned(),
        };
        page.heading(&format!("{} for {what}", self.recompile_s));
        let (invalidated, recompiled) = (count(self.invalidated), count(self.recompiled));
        let when = if self.on_load { " (cached package code among them)" } else { "" };
        page.paragraph(&format!("{invalidated} invalidated{when}, {recompiled} compiled again"));
        let columns =
            [("paid", Number), ("itself", Number), ("callers", Number), ("instance", Code), ("defined at", Path)];
        let mut table = Table::new("", &columns).with_rows(&self.victims, usize::MAX, |victim| {
            let [paid, itself] =
                [victim.with_callers_s, victim.recompile_s].map(|time| cell((time.0 > 0).then_some(time)));
            [paid, itself, count(victim.callers), String::new(), victim.site.short.clone()]
        });
        table.fill(3, width, |row, room| {
            let victim = &self.victims[row];
            signatures::after(indent(victim.depth), profile, victim.instance, room)
        });
        page.table(&table);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::accounts::Account;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Invalidation, MILLISECOND, PauseKind};
    use crate::rules::{Settings, diagnose};

    #[test]
    fn a_short_tree_keeps_the_path_to_what_was_paid_for() {
        let mut sketch = Sketch::new("");
        let [wide, a, b, root, idle, paid] =
            ["wide", "a", "b", "root", "idle", "paid"].map(|name| sketch.base_call(name, &[]));
        let cause = Cause::Inserted(sketch.method("Money", "iszero", 3));
        let victims = vec![(wide, 1), (a, 2), (b, 2), (root, 1), (a, 2), (idle, 2), (paid, 4)];
        sketch.add(Event::Invalidation(Invalidation { at: 0, cause, on_load: false, victims }));
        sketch.compile(&[], &[(paid, 10, 20)]);
        let profile = sketch.finish();
        let found = InvalidationReport::new(&Analysis::new(&profile), 4);
        let rows: Vec<_> = (found.causes[0].victims.iter())
            .map(|row| (row.function.as_str(), row.depth, row.callers, row.recompile_s.0 / MILLISECOND))
            .collect();
        assert_eq!(rows, [("root", 0, 2, 0), ("idle", 1, 1, 0), ("paid", 2, 0, 30), ("wide", 0, 2, 0)]);
        assert!(found.text(&profile, 5, 80).contains("30 ms for defining `iszero()` in Money at money.jl:3"));
    }

    #[test]
    fn what_was_paid_and_the_collections_in_it_add_up_to_the_discarded_account() {
        let mut sketch = Sketch::new("");
        let [show, other] = ["show", "other"].map(|name| sketch.base_call(name, &[]));
        let cause = Cause::Inserted(sketch.method("Money", "iszero", 3));
        sketch.add(Event::Invalidation(Invalidation { at: 0, cause, on_load: false, victims: vec![(show, 0)] }));
        for instance in [show, other] {
            sketch.compile(&[], &[(instance, 300, 500)]);
            let (start, end) = (sketch.now - 100 * MILLISECOND, sketch.now - 10 * MILLISECOND);
            sketch.add(Event::Pause { kind: PauseKind::Collection, start, end });
        }
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let found = InvalidationReport::new(&analysis, 4);
        let discarded = diagnose(&analysis, &Settings::default()).accounts[Account::Discarded as usize];
        assert_eq!([found.recompile_s.0, found.gc_s.0, discarded].map(|time| time / MILLISECOND), [710, 90, 800]);
        assert!(found.headline().contains("With 90 ms of garbage collection that is 800 ms: the `discarded` account"));
    }
}
