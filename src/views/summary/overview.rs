//! The sentences of the summary. They are plain text, with code in backticks.

use std::cmp::Reverse;

use anstyle::AnsiColor;

use crate::analysis::accounts::Account;
use crate::analysis::thresholds::NOTICEABLE;
use crate::model::{Fault, Nanos, Phase, Probe, Profile, Status, TOP_LEVEL, Tier};
use crate::views::format::{Seconds, bytes, cell, count, list, percent, plural, script_name};
use crate::views::report::Report;

/// A stage of the run: phases that the summary shows on one line.
pub struct PhaseGroup {
    pub name: &'static str,
    pub colour: AnsiColor,
    pub time: Nanos,
    /// The phases that took any time, costliest first.
    pub phases: Vec<(Phase, Nanos)>,
    /// Whether more than one of its phases was measured.
    pub has_parts: bool,
}

/// The stages that took any time, in their natural order.
pub fn stages(report: &Report) -> Vec<PhaseGroup> {
    let stages = [
        ("start-up", AnsiColor::Blue, Phase::Startup..=Phase::Startup),
        ("packages", AnsiColor::Cyan, Phase::Load..=Phase::Init),
        ("front end", AnsiColor::Magenta, Phase::Parse..=Phase::Lower),
        ("Julia IR", AnsiColor::Yellow, Phase::Inference..=Phase::Generated),
        ("LLVM", AnsiColor::Red, Phase::Codegen..=Phase::CompileOther),
        ("running", AnsiColor::Green, Phase::Run..=Phase::Run),
    ];
    let stages = stages.into_iter().map(|(name, colour, range)| {
        let has_parts = report.phases.range(range.clone()).count() > 1;
        let mut phases: Vec<_> = report.phases.range(range).map(|(&phase, time)| (phase, time.0)).collect();
        phases.retain(|&(_, time)| time > 0);
        phases.sort_by_key(|&(_, time)| Reverse(time));
        PhaseGroup { name, colour, time: phases.iter().map(|&(_, time)| time).sum(), phases, has_parts }
    });
    stages.filter(|stage| stage.time > 0).collect()
}

/// The accounts that took any time, costliest first, each with what it means.
pub fn accounts(report: &Report) -> Vec<(Account, Nanos, String)> {
    let meaning = |account: Account| match (account, report.cache_gain_estimate_s) {
        (Account::Repeated, _) => "the same code, for many variants".to_owned(),
        (Account::Oversized, _) => "far more than its source explains".to_owned(),
        (Account::Unused, _) => "compiled for calls that never happened".to_owned(),
        (Account::Discarded, _) => "compiled again after an invalidation".to_owned(),
        (Account::Loading, _) => "packages, and their `__init__`".to_owned(),
        (Account::Ordinary, Some(gain)) if gain.0 >= NOTICEABLE => {
            format!("first use; `jlat cache` may save about {gain} in all")
        }
        (Account::Ordinary, _) => "first use".to_owned(),
    };
    let mut accounts: Vec<_> = report.accounts.iter().filter(|(_, time)| time.0 > 0).collect();
    accounts.sort_by_key(|&(_, time)| Reverse(time));
    accounts.into_iter().map(|(&account, time)| (account, time.0, meaning(account))).collect()
}

/// A phase's name beside that of its stage.
pub fn part_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Macro => "macros",
        Phase::Load => "loading",
        Phase::Optimize => "optimiser",
        Phase::Generated => "@generated",
        Phase::Codegen => "IR emission",
        Phase::LlvmOpt => "optimiser",
        Phase::Native => "native code",
        other => other.description(),
    }
}

pub fn title(report: &Report) -> String {
    format!("{} on Julia {}", script_name(&report.script), report.julia.version)
}

pub fn totals(report: &Report) -> String {
    let (wall, compile) = (report.wall_s, report.compile_phases_s);
    let share = if compile <= wall { format!(" ({})", percent(compile.0, wall.0)) } else { String::new() };
    format!("{wall} in all, {compile}{share} compiling {}.", plural(report.specializations, "specialization"))
}

pub fn memory(report: &Report) -> Option<String> {
    report.peak_memory_bytes.map(|peak| format!("GC {}, peak memory {}", report.gc_s, bytes(peak)))
}

/// Picks the step to name from nested `steps`, which are outermost first: the innermost that accounts for most of the
/// wait.
///
/// The very innermost is often a small callee that happened to be next.
pub fn main_step<T>(steps: impl Iterator<Item = (T, Phase, Nanos)>) -> Option<T> {
    let mut longest = 0;
    let material = steps.filter(|&(_, phase, elapsed)| {
        longest = longest.max(if phase == Phase::Run { 0 } else { elapsed });
        phase != Phase::Run && elapsed >= longest / 2
    });
    material.last().map(|(step, ..)| step)
}

/// How a run was cut short, and what it was doing.
pub fn ending(profile: &Profile, report: &Report) -> Option<String> {
    if let Some(fault) = report.fault.as_ref().filter(|_| report.status == Status::Crashed) {
        return Some(own_fault(fault, report));
    }
    let how = match (report.status, report.exit_code) {
        (Status::Ok | Status::Error, _) => return None,
        (Status::Timeout, _) => "timed out".to_owned(),
        (Status::Interrupted, _) => "interrupted".to_owned(),
        (Status::Crashed, Some(137)) => "killed (by SIGKILL, or for lack of memory)".to_owned(),
        (Status::Crashed, Some(code)) => format!("Julia crashed with signal {}", code.saturating_sub(128)),
        (Status::Crashed, None) => "the recording breaks off".to_owned(),
    };
    let steps = report.unfinished.iter().map(|step| (step, step.phase, step.elapsed_s.0));
    let doing = match (main_step(steps), report.unfinished.iter().rfind(|step| step.site.line.is_some())) {
        (Some(step), _) => {
            let subject = step.instance.map_or_else(|| step.function.clone(), |id| profile.show_signature(id, 60));
            let subject = if subject == TOP_LEVEL { "top-level code".to_owned() } else { format!("`{subject}`") };
            let site = step.site.line.map(|_| format!(" at {}", step.site.short)).unwrap_or_default();
            format!(", {} into {} of {subject}{site}", step.elapsed_s, step.phase.description())
        }
        (None, Some(step)) => format!(", while running {}", step.site.short),
        (None, None) => String::new(),
    };
    Some(format!("{how} after {}{doing}.", report.wall_s))
}

fn own_fault(fault: &Fault, report: &Report) -> String {
    let probe = fault.probe.map(Probe::name);
    let way_out = match &probe {
        Some(probe) => format!(" Add `--without {probe}` to leave that probe out."),
        None if report.tier == Some(Tier::Portable) => String::new(),
        None => " Try `--probes portable`, which runs less of jlat's code.".to_owned(),
    };
    let place = cell(probe.map(|probe| format!(" in its `{probe}` probe")));
    let (wall, message) = (report.wall_s, fault.message.trim_end_matches('.'));
    format!("jlat failed{place} after {wall}: {message}. This is jlat's fault, not Julia's or your script's.{way_out}")
}

/// What a reader must know to take the numbers in the right way.
pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    if let (Status::Error, Some(code)) = (report.status, report.exit_code) {
        notes.push(format!("The script ended with status {code}. This profile covers it until then."));
    }
    let unmeasured: Vec<_> = report.unmeasured_phases.iter().map(|phase| phase.description()).collect();
    match report.tier {
        None => notes.push("Julia did not get as far as the script, so only its start-up was measured.".to_owned()),
        Some(tier) if !unmeasured.is_empty() => notes.push(format!(
            "Not measured{}: {}. That time is counted in other phases.",
            match tier {
                Tier::Exact => "",
                Tier::Portable => " by the portable probes",
                Tier::Guest => " by the guest recorder",
            },
            list(&unmeasured)
        )),
        Some(_) => {}
    }
    for state in &report.probes {
        if let Some(why) = &state.failure {
            notes.push(format!("The `{}` probe dropped out: {why}.", state.probe.name()));
        }
    }
    let (wall, summed) = (report.wall_s, report.phase_sum());
    let workers = if report.processes.len() > 1 { "processes" } else { "threads" };
    if report.compile_phases_s > wall {
        notes.push(format!("Compile time is summed over {workers} that worked at once, so it exceeds the wall time."));
    } else if summed.0 > wall.0 + wall.0 / 50 {
        notes.push(format!(
            "Several {workers} worked at once, so the phases add up to {summed}, more than the wall time."
        ));
    }
    if report.lock_wait_s.0 > wall.0 / 50 {
        notes.push(format!("Threads waited {} for each other's compilation. It is in no phase.", report.lock_wait_s));
    }
    if report.processes.len() <= 1 {
        notes.extend(unrecorded_children(report));
    } else if report.children.iter().any(|child| child.package.is_some()) {
        notes.push(
            "Each package was precompiled twice, to record it and for its cache, so that took longer than usual."
                .into(),
        );
    }
    notes
}

fn unrecorded_children(report: &Report) -> Option<String> {
    let children = report.children.iter().filter(|child| child.package.is_none());
    let time = Seconds(children.clone().fold(0, |sum, child| sum.saturating_add(child.elapsed_s.0)));
    let precompiling = report.phases.get(&Phase::Precompile).filter(|time| time.0 > report.wall_s.0 / 2);
    match children.count() {
        0 => precompiling.map(|_| "Most of the time went to precompiling. `--children` shows why.".to_owned()),
        1 => Some(format!("A child Julia process ran for {time}. `--children` profiles it too.")),
        many => Some(format!(
            "{} child Julia processes ran for {time} in all. `--children` profiles them too.",
            count(many)
        )),
    }
}

pub fn verdict(report: &Report) -> Vec<String> {
    let silenced = Some(report.silenced_findings).filter(|&silenced| silenced > 0);
    let silenced =
        silenced.map(|silenced| format!("{} silenced by a comment or `jlat.toml`.", plural(silenced, "finding")));
    report.advice.iter().cloned().chain(silenced).collect()
}

pub fn next_steps(report: &Report, profile: Option<&str>) -> String {
    // A word that a shell would treat specially is replaced by a placeholder, so that the commands are safe to paste.
    let is_plain = |word: &&str| {
        (1..40).contains(&word.len())
            && word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
            && !word.starts_with('-')
    };
    // No shell expands a `!` at the end of a word, or the `@` and `:` inside `closure@main.jl:12`.
    let is_plain_name =
        |name: &&str| name.strip_suffix('!').unwrap_or(name).split(['@', ':']).all(|part| is_plain(&part));
    let profile = cell(profile.map(|profile| format!(" {}", Some(profile).filter(is_plain).unwrap_or("PROFILE"))));
    let blamed = report.findings.iter().map(|finding| finding.function.as_str());
    let was_compiled = |name: &&str| report.methods.iter().any(|method| method.name == *name);
    let costliest = report.methods.iter().map(|method| method.name.as_str());
    let name =
        blamed.take(1).filter(was_compiled).chain(costliest).find(|name| *name != TOP_LEVEL && is_plain_name(name));
    let mut commands = Vec::from_iter(report.findings.first().map(|finding| format!("jlat explain {}", finding.rule)));
    commands.push(format!("jlat why {}{profile}", name.unwrap_or("NAME")));
    commands.push(match report.findings.first().map(|finding| finding.rule) {
        Some("invalidation") => format!("jlat invalidations{profile}"),
        _ => format!("jlat specializations{profile}"),
    });
    format!("More: `{}`", commands.join("`, `"))
}
