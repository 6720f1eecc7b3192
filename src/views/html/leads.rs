//! Where each finding leads in the other views. A link follows the work that the finding explains, not a name.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::lexicon::Lexicon;
use crate::analysis::Analysis;
use crate::analysis::accounts::Account;
use crate::analysis::call_tree::Label;
use crate::analysis::functions::FunctionCost;
use crate::analysis::recompilation::Recompilation;
use crate::model::{Nanos, NodeId, Profile};
use crate::rules::Finding;
use crate::views::format::Seconds;

const MAX_LINES: usize = 3;

#[derive(Serialize)]
pub struct Leads {
    explanation: &'static str,
    /// The index of the finding's function in the table of functions.
    function: Option<usize>,
    /// The index of the finding's cause in the table of invalidations.
    cause: Option<usize>,
    /// The labels of the lines that most of its time is charged to, with that time.
    lines: Vec<(usize, Seconds)>,
}

pub fn of(
    analysis: &Analysis,
    findings: &[Finding],
    functions: &[FunctionCost],
    causes: &[Recompilation],
    lexicon: &mut Lexicon,
) -> Vec<Leads> {
    let profile = analysis.profile;
    let paid_for = causes.iter().enumerate().flat_map(|(row, cause)| cause.nodes.iter().map(move |&node| (node, row)));
    let paid_for: FxHashMap<NodeId, usize> = paid_for.collect();
    let leads = |finding: &Finding| {
        // Several functions can have the name that the finding gives. The right one is that of a sample instance, of a
        // caller of one, or else of the work that the finding explains.
        let shown = finding.samples.iter().flat_map(|&sample| analysis.callers(sample));
        let worked_on = by_time(profile, finding, |node| lexicon.function_of(profile[node].instance?));
        let mut involved = shown.filter_map(|it| lexicon.function_of(it)).chain(worked_on.iter().map(|it| it.0));
        let function = involved.find(|&row| functions[row].name == finding.function);
        let is_about_code =
            ![Account::Loading, Account::Discarded].contains(&finding.account) && !finding.rule.is_background();
        let causes = by_time(profile, finding, |node| paid_for.get(&node).copied());
        let lines = by_time(profile, finding, |node| profile[node].line).into_iter().take(MAX_LINES);
        Leads {
            explanation: finding.rule.explanation,
            function: function.or(worked_on.first().map(|it| it.0)).filter(|_| is_about_code),
            cause: causes
                .first()
                .filter(|&&(_, time)| finding.account == Account::Discarded || time > finding.cost / 2)
                .map(|it| it.0),
            lines: lines.map(|(line, time)| (lexicon.label(Label::Line(Some(line))), Seconds(time))).collect(),
        }
    };
    findings.iter().map(leads).collect()
}

/// Adds up a finding's time for each value of `key`, costliest first.
fn by_time<K: Copy + Ord + Hash>(
    profile: &Profile,
    finding: &Finding,
    key: impl Fn(NodeId) -> Option<K>,
) -> Vec<(K, Nanos)> {
    let mut times: FxHashMap<K, Nanos> = FxHashMap::default();
    for (key, node) in finding.nodes.iter().filter_map(|&node| Some((key(node)?, node))) {
        *times.entry(key).or_default() += profile[node].own;
    }
    let mut times: Vec<_> = times.into_iter().filter(|&(_, time)| time > 0).collect();
    times.sort_unstable_by_key(|&(key, time)| (Reverse(time), key));
    times
}
