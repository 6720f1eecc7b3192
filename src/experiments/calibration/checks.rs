//! Checks a trial of `julia/calibration.jl` against its known output and delays, and returns the first flaw.

use crate::analysis::Analysis;
use crate::experiments::Trial;
use crate::model::{Activity, MILLISECOND, Nanos, Node, Phase, Profile, Status};
use crate::views::format::duration;

/// The length of each planted delay.
pub const NAP: Nanos = 60 * MILLISECOND;
const NAPPING: [Phase; 4] = [Phase::Init, Phase::Macro, Phase::Generated, Phase::Run];
const OUTPUT: &str = "1\n2\ntrue\n30.0\n39.0\ntrue\n";
/// How far the methods' sum may lie from Julia's counter.
const TOLERANCE: f64 = 0.1;
/// With a smaller share of a core than this, one wait for the CPU can put Julia's clock and a probe's too far apart.
const QUIET_SHARE: f64 = 0.6;

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// The probes are at fault, since no state of the machine could cause this.
    Certain(String),
    /// The script failed, which a full disk or a lack of memory can cause too.
    Run(String),
    /// The times do not add up.
    Timing(String),
    /// The times do not add up, but other processes took much of the core.
    Busy(String),
}

pub fn flaw(trial: &Trial) -> Option<Flaw> {
    if let Some(fault) = trial.profile.fault.as_ref().filter(|_| trial.outcome.status == Status::Crashed) {
        let culprit = fault.probe.map_or("the worker".into(), |probe| format!("the `{}` probe", probe.name()));
        return Some(Flaw::Certain(format!("{culprit} failed ({})", fault.message)));
    }
    if let Some(failure) = trial.failure() {
        let start: Vec<_> = failure.lines().take(2).map(str::trim).collect();
        return Some(Flaw::Run(format!("the calibration script {}", start.join(": "))));
    }
    let printed = String::from_utf8_lossy(&trial.stdout);
    match printed.strip_prefix(OUTPUT).and_then(|rest| rest.trim().parse().ok()) {
        Some(share_of_core) => flaw_in_times(&trial.profile, share_of_core),
        None => Some(Flaw::Run(format!("the calibration script printed {printed:?}"))),
    }
}

/// A probe that dropped out has said so itself, so only the phases that were measured are checked.
fn flaw_in_times(profile: &Profile, share_of_core: f64) -> Option<Flaw> {
    if ![Phase::Init, Phase::Macro, Phase::Generated, Phase::Native].into_iter().any(|phase| profile.measures(phase)) {
        return Some(Flaw::Certain("none of the exact probes fits this Julia".into()));
    }
    // A busy machine can only lengthen a delay.
    let has_nap = |phase| profile.nodes.iter().any(|node| node.phase == phase && node.own >= NAP * 9 / 10);
    if let Some(phase) = NAPPING.into_iter().find(|&phase| profile.measures(phase) && !has_nap(phase)) {
        return Some(Flaw::Timing(format!("a delay in {} was charged to another phase", phase.description())));
    }
    if !profile.measures(Phase::Native) {
        return None;
    }
    let analysis = Analysis::new(profile);
    let in_llvm = [Phase::Codegen, Phase::LlvmOpt, Phase::Native];
    if let Some(phase) = in_llvm.into_iter().find(|&phase| analysis.phase(phase) == Some(0)) {
        return Some(Flaw::Certain(format!("{} was never seen", phase.description())));
    }

    // Julia's counter runs on through collections and probes, which are in no method. Only some of the probes' time
    // lies within it.
    let sum = |wanted: fn(&Node) -> bool| -> Nanos {
        profile.nodes.iter().filter(|node| wanted(node)).map(|node| node.own).sum()
    };
    let methods: Nanos = analysis.methods.iter().map(|method| method.total).sum();
    let least = methods + sum(|node| node.activity == Activity::Collect && node.phase.is_compile());
    let most = least + sum(|node| node.activity == Activity::Probe);
    let counter = profile.counters.compile;
    tracing::info!("Julia's counter says {counter} ns, and the probes {least} to {most} ns");
    if (least as f64 * (1.0 - TOLERANCE)..=most as f64 * (1.0 + TOLERANCE)).contains(&(counter as f64)) {
        return None;
    }
    let why = format!("the methods sum to {}, and Julia's counter says {}", duration(least), duration(counter));
    Some(if share_of_core < QUIET_SHARE { Flaw::Busy(why + ", on a busy machine") } else { Flaw::Timing(why) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, PauseKind};

    /// One second is compiling, of which a tenth is a collection and three tenths are a probe.
    fn profile(macro_ms: u64, counter_ms: u64) -> Profile {
        let mut sketch = Sketch::new("");
        let (module, method, instance) = (sketch.name("P"), sketch.method("Main", "@m", 1), sketch.call("f", 2, &[]));
        sketch.span(Activity::LlvmOptimize(Some(instance)), 700);
        for activity in [Activity::Generate(instance), Activity::Emit(instance), Activity::Native(Some(instance))] {
            sketch.span(activity, 100);
        }
        sketch.span(Activity::Init { module }, 60);
        sketch.span(Activity::Macro { method, call: None }, macro_ms);
        sketch.pass(60);
        for (kind, start, end) in [(PauseKind::Collection, 0, 100), (PauseKind::Probe { thread: 0 }, 100, 400)] {
            sketch.add(Event::Pause { kind, start: start * MILLISECOND, end: end * MILLISECOND });
        }
        let mut profile = sketch.finish();
        profile.counters.compile = counter_ms * MILLISECOND;
        profile
    }

    #[test]
    fn delays_must_land_in_their_phases_and_methods_must_sum_to_the_counter() {
        for counter in [700, 1000] {
            assert_eq!(flaw_in_times(&profile(60, counter), 1.0), None);
        }
        let lost = Flaw::Timing("a delay in macro expansion was charged to another phase".into());
        assert_eq!(flaw_in_times(&profile(5, 1000), 1.0), Some(lost));
        for counter in [600, 1200] {
            assert!(matches!(flaw_in_times(&profile(60, counter), 1.0), Some(Flaw::Timing(_))));
            assert!(matches!(flaw_in_times(&profile(60, counter), 0.2), Some(Flaw::Busy(_))));
        }
    }
}
