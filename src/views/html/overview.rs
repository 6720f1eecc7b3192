//! The terminal's summary, as the page's data. The words are the terminal's own, so that the two cannot disagree.

use serde::Serialize;

use crate::analysis::accounts::Account;
use crate::model::{Phase, Profile};
use crate::views::format::Seconds;
use crate::views::report::Report;
use crate::views::summary::overview::{accounts, ending, notes, stages, verdict};

#[derive(Serialize)]
pub struct Overview {
    /// How the run was cut short, if it was.
    ending: Option<String>,
    notes: Vec<String>,
    verdict: Vec<String>,
    /// The sum of all phases. The percentages of phases and accounts are shares of it.
    phase_sum_s: Seconds,
    latency_s: Seconds,
    accounts: Vec<AccountRow>,
    stages: Vec<StageRow>,
}

#[derive(Serialize)]
struct AccountRow {
    name: Account,
    total_s: Seconds,
    meaning: String,
}

#[derive(Serialize)]
struct StageRow {
    name: &'static str,
    total_s: Seconds,
    phases: Vec<Phase>,
}

impl Overview {
    /// `report` must not have been shortened yet, since the totals and the verdict count all its rows.
    pub fn new(profile: &Profile, report: &Report) -> Self {
        let account = |(name, time, meaning)| AccountRow { name, total_s: Seconds(time), meaning };
        let stages = stages(report).into_iter().map(|stage| StageRow {
            name: stage.name,
            total_s: Seconds(stage.time),
            phases: stage.phases.iter().map(|&(phase, _)| phase).collect(),
        });
        Self {
            ending: ending(profile, report),
            notes: notes(report),
            verdict: verdict(report),
            phase_sum_s: report.phase_sum(),
            latency_s: report.latency(),
            accounts: accounts(report).into_iter().map(account).collect(),
            stages: stages.collect(),
        }
    }
}
