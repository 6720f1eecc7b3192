//! Compares the `Snapshot`s of two runs, and gives the changes in their totals, phases, methods and findings.

mod matching;
mod setup;
mod snapshot;
#[cfg(test)]
pub mod tests;

use serde::{Serialize, Serializer};

use crate::model::{Phase, Status};
pub use setup::Setup;
pub use snapshot::{FindingSnapshot, MethodSnapshot, Snapshot, Totals, without_numbering};

/// With the same specializations, a method has changed only if its time did by this share and by this many seconds.
const NOTABLE_SHARE: f64 = 0.25;
const NOTABLE_TIME_S: f64 = 0.01;

#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    pub schema: u32,
    pub old: Side,
    pub new: Side,
    /// Why the two runs may not be comparable.
    pub warnings: Vec<String>,
    pub wall_s: Change<f64>,
    /// Julia's own counter.
    #[serde(rename = "compile_s")]
    pub compile_counter_s: Change<f64>,
    /// The sum of the compile phases, which is what every view calls compiling.
    pub compile_phases_s: Change<f64>,
    pub specializations: Change<u64>,
    pub longest_compile_s: Change<f64>,
    pub native_bytes: Change<u64>,
    pub peak_memory_bytes: Change<u64>,
    /// The phases that either run measured.
    #[serde(serialize_with = "as_map")]
    pub phases: Vec<(Phase, Change<f64>)>,
    /// The largest change in time first.
    pub methods: Vec<MethodChange>,
    pub findings: FindingChanges,
}

#[derive(Debug, Clone, Serialize)]
pub struct Side {
    pub script: String,
    pub status: Status,
    #[serde(flatten)]
    pub setup: Setup,
    /// The function whose call took `longest_compile_s`.
    pub longest_compile: Option<String>,
}

/// A side is `None` when that run did not measure it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Change<T> {
    pub old: Option<T>,
    pub new: Option<T>,
    /// `None` if a side is missing, or if the value grew from zero.
    pub percent: Option<f64>,
}

impl Change<f64> {
    pub fn of_times(old: Option<f64>, new: Option<f64>) -> Self {
        let percent = old.zip(new).map(|(old, new)| if old == new { 0.0 } else { (new - old) / old * 100.0 });
        Self { old, new, percent: percent.filter(|percent| percent.is_finite()) }
    }

    pub fn difference(&self) -> f64 {
        self.new.unwrap_or(0.0) - self.old.unwrap_or(0.0)
    }
}

impl Change<u64> {
    pub fn of_counts(old: Option<u64>, new: Option<u64>) -> Self {
        Self { old, new, percent: Change::of_times(old.map(|old| old as f64), new.map(|new| new as f64)).percent }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// Only the new run compiled it.
    Appeared,
    Vanished,
    Changed,
}

/// How one method changed. Its file and line are those of the new run, unless it vanished.
#[derive(Debug, Clone, Serialize)]
pub struct MethodChange {
    pub change: Presence,
    pub name: String,
    pub module: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub specializations: Change<u64>,
    pub total_s: Change<f64>,
    /// `main.jl:12`
    #[serde(skip)]
    pub place: Option<String>,
}

/// Each list has the costliest first.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FindingChanges {
    pub resolved: Vec<FindingSnapshot>,
    /// The findings that a failed new run lacks. They are not resolved, since it may have stopped before their lines.
    pub unreached: Vec<FindingSnapshot>,
    pub new: Vec<FindingSnapshot>,
    pub remaining: Vec<LastingFinding>,
}

#[derive(Debug, Clone, Serialize)]
pub struct LastingFinding {
    #[serde(flatten)]
    pub finding: FindingSnapshot,
    pub old_cost_s: f64,
}

impl Diff {
    pub fn new(old: &Snapshot, new: &Snapshot) -> Self {
        let times = |total: fn(&Totals) -> Option<f64>| Change::of_times(total(&old.totals), total(&new.totals));
        let counts = |total: fn(&Totals) -> Option<u64>| Change::of_counts(total(&old.totals), total(&new.totals));
        let phases = Phase::ALL.map(|phase| (phase, Change::of_times(old.phase(phase), new.phase(phase))));
        let unfinished = [("old", old), ("new", new)].into_iter().filter_map(|(which, run)| {
            let ending = ending(run.side.status)?;
            Some(format!("the {which} run {ending}, so it may have done less work"))
        });
        let shared_session = (old.is_expression && new.is_expression).then(|| {
            "both are from `@jlat`; in one session, whatever the first compiled counts as saved in the second"
                .to_owned()
        });
        Self {
            schema: 1,
            old: old.side.clone(),
            new: new.side.clone(),
            warnings: unfinished.chain(shared_session).chain(old.side.setup.differences(&new.side.setup)).collect(),
            wall_s: times(|totals| Some(totals.wall_s)),
            compile_counter_s: times(|totals| Some(totals.compile_counter_s)),
            compile_phases_s: times(|totals| Some(totals.compile_phases_s)),
            specializations: counts(|totals| Some(totals.specializations)),
            longest_compile_s: times(|totals| Some(totals.longest_compile_s)),
            native_bytes: counts(|totals| totals.native_bytes),
            peak_memory_bytes: counts(|totals| totals.peak_memory_bytes),
            phases: phases.into_iter().filter(|(_, change)| change.old.or(change.new).is_some()).collect(),
            methods: method_changes(&old.methods, &new.methods),
            findings: finding_changes(&old.findings, &new.findings, new.side.status),
        }
    }
}

/// What follows "the run" in a sentence, unless it succeeded.
pub fn ending(status: Status) -> Option<&'static str> {
    match status {
        Status::Ok => None,
        Status::Error => Some("ended with an error"),
        Status::Timeout => Some("timed out"),
        Status::Interrupted => Some("was interrupted"),
        Status::Crashed => Some("crashed"),
    }
}

fn method_changes(old: &[MethodSnapshot], new: &[MethodSnapshot]) -> Vec<MethodChange> {
    let change = |(old, new): (Option<&MethodSnapshot>, Option<&MethodSnapshot>)| {
        let count = |row: Option<&MethodSnapshot>| Some(row.map_or(0, |row| row.specializations));
        let time = |row: Option<&MethodSnapshot>| row.map_or(0.0, |row| row.total_s);
        let is_notable = (time(new) - time(old)).abs() >= NOTABLE_TIME_S.max(NOTABLE_SHARE * time(old));
        let change = match (old, new) {
            (None, _) => Presence::Appeared,
            (_, None) => Presence::Vanished,
            _ if is_notable || count(old) != count(new) => Presence::Changed,
            _ => return None,
        };
        let row = new.or(old)?;
        Some(MethodChange {
            change,
            name: row.name.clone(),
            module: row.module.clone(),
            file: row.file.clone(),
            line: row.line,
            specializations: Change::of_counts(count(old), count(new)),
            total_s: Change::of_times(Some(time(old)), Some(time(new))),
            place: row.place.clone(),
        })
    };
    let mut changes: Vec<_> = matching::methods(old, new).into_iter().filter_map(change).collect();
    changes.sort_by(|a, b| b.total_s.difference().abs().total_cmp(&a.total_s.difference().abs()));
    changes
}

fn finding_changes(old: &[FindingSnapshot], new: &[FindingSnapshot], status: Status) -> FindingChanges {
    let mut changes = FindingChanges::default();
    for pair in matching::findings(old, new) {
        match pair {
            (Some(old), Some(new)) => {
                changes.remaining.push(LastingFinding { finding: new.clone(), old_cost_s: old.cost_s })
            }
            (Some(old), None) if status == Status::Ok => changes.resolved.push(old.clone()),
            (Some(old), None) => changes.unreached.push(old.clone()),
            (None, new) => changes.new.extend(new.cloned()),
        }
    }
    changes.remaining.sort_by(|a, b| b.finding.cost_s.total_cmp(&a.finding.cost_s));
    changes
}

fn as_map<S: Serializer>(phases: &[(Phase, Change<f64>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(phases.iter().copied())
}
