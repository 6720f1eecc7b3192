//! Lets a build of Julia prove that the `exact` probes fit it, by running a script whose profile is known.
//!
//! A probe checks that the functions it needs exist, but cannot see that their arguments have changed.

mod checks;

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::Result;

use super::{Interrupted, Runner};
use crate::model::Tier;
use crate::session::{Program, Request};
use crate::toolchain::{Toolchain, Verdict, announce};
use crate::views::escape;
use checks::Flaw;

/// A run takes about two seconds, so this is passed only by a hang or on a very busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(90);
const ATTEMPTS: usize = 4;

/// Returns the stored verdict, or calibrates. A fallback to the guest recorder is announced only when it is new.
pub fn verdict(toolchain: &Toolchain, afresh: bool) -> Result<Verdict> {
    toolchain.verdict(afresh, || {
        announce("Calibrating", format_args!("the probes on Julia {}; later runs reuse it", toolchain.julia.version));
        let (start, runner) = (Instant::now(), Runner::new(toolchain.clone())?);
        let (failure, conclusive) = match judge(|tier| attempt(&runner, tier)) {
            Err(error) if !error.is::<Interrupted>() => (Some(format!("{error:#}")), false),
            result => result?,
        };
        if let Some(failure) = &failure {
            let again = if conclusive { "`jlat doctor --calibrate`" } else { "The next run" };
            let failure = escape::terminal(failure);
            announce("Stepping down", format_args!("to the guest recorder: {failure}. {again} tries again."));
        }
        let tier = if failure.is_some() { Tier::Guest } else { Tier::Exact };
        Ok(Verdict { tier, failure, conclusive, elapsed_s: start.elapsed().as_secs_f64() })
    })
}

/// Returns why `exact` fails, if it does, and whether that is certain. Unless a flaw is `Certain`, `exact` must fail
/// twice in a way that the machine does not explain.
fn judge(mut attempt: impl FnMut(Tier) -> Result<Option<Flaw>>) -> Result<(Option<String>, bool)> {
    let (mut has_failed, mut last) = (false, None);
    for _ in 0..ATTEMPTS {
        let Some(flaw) = attempt(Tier::Exact)? else { return Ok((None, true)) };
        match flaw {
            Flaw::Certain(why) => return Ok((Some(why), true)),
            Flaw::Run(why) | Flaw::Timing(why) if has_failed => return Ok((Some(why), true)),
            Flaw::Run(why) if matches!(attempt(Tier::Portable)?, Some(Flaw::Run(_))) => return Ok((Some(why), false)),
            Flaw::Run(why) | Flaw::Timing(why) => (has_failed, last) = (true, Some(why)),
            Flaw::Busy(why) => last = Some(why),
        }
    }
    Ok((last, false))
}

/// Runs the script with a depot of its own, and with none of the user's settings.
fn attempt(runner: &Runner, tier: Tier) -> Result<Option<Flaw>> {
    let folder = tempfile::tempdir_in(runner.scratch())?;
    let script = folder.path().join("calibration.jl");
    fs::write(&script, include_str!("../../../julia/calibration.jl"))?;
    fs::write(folder.path().join("CalibrationPackage.jl"), include_str!("../../../julia/calibration_package.jl"))?;
    let variables = env::vars_os().map(|(name, _)| name);
    let request = Request {
        hidden_julia_args: vec!["--startup-file=no".into()],
        env: vec![
            ("JULIA_LOAD_PATH".into(), folder.path().into()),
            ("JULIA_DEPOT_PATH".into(), folder.path().join("depot").into()),
            ("NAP_NS".into(), checks::NAP.to_string().into()),
        ],
        env_removed: variables.filter(|name| name.as_encoded_bytes().starts_with(b"JULIA_")).collect(),
        working_dir: Some(folder.path().into()),
        // The portable run is the control. It gets less time, since if it is nearly as slow, the machine is the cause.
        timeout: Some(if tier == Tier::Exact { TIME_LIMIT } else { TIME_LIMIT / 3 }),
        tier: Some(tier),
        ..Request::new(Program::Script(script))
    };
    let flaw = checks::flaw(&runner.run(&request, |_| {})?);
    tracing::info!("calibration under the {tier:?} probes found {flaw:?}");
    Ok(flaw)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Kind = fn(String) -> Flaw;

    /// Whether it passed, whether that is conclusive, and the tiers that were run. `None` is a flawless run.
    fn judged(runs: &[Option<Kind>]) -> (bool, bool, Vec<Tier>) {
        let mut tiers = Vec::new();
        let (failure, conclusive) = judge(|tier| {
            tiers.push(tier);
            Ok(runs[tiers.len() - 1].map(|flaw| flaw("why".into())))
        })
        .unwrap();
        (failure.is_none(), conclusive, tiers)
    }

    #[test]
    fn only_a_failure_that_the_machine_does_not_explain_is_kept() {
        use Flaw::{Busy, Certain, Run, Timing};
        use Tier::{Exact, Portable};
        assert_eq!(judged(&[None]), (true, true, vec![Exact]));
        assert_eq!(judged(&[Some(Certain)]), (false, true, vec![Exact]));
        assert_eq!(judged(&[Some(Timing), Some(Timing)]), (false, true, vec![Exact; 2]));
        assert_eq!(judged(&[Some(Busy), Some(Timing), Some(Busy), None]), (true, true, vec![Exact; 4]));
        assert_eq!(judged(&[Some(Busy), Some(Busy), Some(Timing), Some(Busy)]), (false, false, vec![Exact; 4]));
        assert_eq!(judged(&[Some(Run), Some(Run)]), (false, false, vec![Exact, Portable]));
        assert_eq!(judged(&[Some(Run), None, Some(Run)]), (false, true, vec![Exact, Portable, Exact]));
        assert_eq!(judged(&[Some(Run), None, None]), (true, true, vec![Exact, Portable, Exact]));
    }
}
