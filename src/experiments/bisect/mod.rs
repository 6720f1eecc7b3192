//! Finds the statements that make a function slow to compile, by compiling it with more and fewer of them.
//!
//! Each trial is a fresh process, since a second compile in one would find the callees already done.
//! `julia/bisect.jl` runs inside each trial, and times the compile.

mod report;
mod search;
mod subject;

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Runner;
use super::overlay::overlaid;
use crate::model::{Nanos, Profile, seconds};
use crate::platform::signals::{SIGALRM, SIGPROF};
use crate::session::Request;
pub use report::Report;
pub use search::{Answer, Measured, Shape};
pub use subject::{Subject, choose};

const DRIVER: &str = include_str!("../../../julia/bisect.jl");
const LEAST_TRIAL_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The CPU time that one variant may take.
    pub trial: Duration,
    pub max_trials: usize,
}

impl Subject {
    /// Allows time to compile the whole function if the run finished that, and otherwise little more than to lower it.
    pub fn default_trial_limit(&self) -> Duration {
        LEAST_TRIAL_LIMIT + 3 * Duration::from_nanos(if self.stuck { self.lowering } else { self.recorded })
    }
}

/// `profile` is the run of `request` from which `subject` was chosen. `on_trial` learns how many statements were kept.
pub fn bisect(
    runner: &Runner,
    request: &Request,
    profile: &Profile,
    subject: &Subject,
    limits: Limits,
    mut on_trial: impl FnMut(usize, &Measured),
) -> Result<Answer> {
    let folder = runner.scratch();
    let write = |name: &str, text: &str| {
        fs::write(folder.join(name), text).with_context(|| format!("cannot write in {}", folder.display()))
    };
    let target = subject.target.as_ref();
    write("bisect.jl", DRIVER)?;
    write("module", target.map_or("nothing", |target| &target.module))?;
    write("signature", target.map_or("nothing", |target| &target.signature))?;
    write("keywords", &target.map_or(0, |target| target.keywords).to_string())?;
    write("file", &profile[subject.location.file])?;
    write("limit", &limits.trial.as_secs_f64().to_string())?;
    write("trap", &subject.outline.trap())?;

    let mut request = overlaid(request, [(subject.stop.0.as_str(), subject.stop.1.as_str())], folder)?;
    request.julia_args.extend(["--load".into(), folder.join("bisect.jl").into()]);
    // `bisect.jl` limits the time of the compile. This timeout is for a script that never reaches the function.
    let allowance = Duration::from_secs_f64(60.0 + 5.0 * seconds(profile.wall));
    request.timeout = Some(allowance.saturating_add(limits.trial.saturating_mul(40)));

    search::search(&subject.outline.statements, limits.max_trials, |kept| {
        let variant = subject.outline.variant(kept);
        write("variant", &variant.definition)?;
        write("cuts", &variant.cuts.concat().join("\0"))?;
        let measured = measure(runner, &request, limits.trial)?;
        on_trial(kept, &measured);
        Ok(measured)
    })
}

fn measure(runner: &Runner, request: &Request, limit: Duration) -> Result<Measured> {
    let trial = runner.run(request, |_| {})?;
    let take = |name: &str| {
        let path = runner.scratch().join(name);
        let bytes = fs::read(&path).ok()?;
        fs::remove_file(path).ok().map(|()| String::from_utf8_lossy(&bytes).into_owned())
    };
    if [SIGPROF, SIGALRM].contains(&(trial.outcome.exit_code - 128)) {
        return Ok(Measured::Over(limit.as_nanos() as Nanos));
    }
    match (take("microseconds"), take("error")) {
        (Some(time), _) => Ok(Measured::Time(time.parse::<Nanos>()? * 1000)),
        (None, Some(message)) => Ok(Measured::Invalid(message.lines().take(6).collect::<Vec<_>>().join("\n"))),
        (None, None) => bail!(
            "a trial gave no time, because the script {}\nIt has to take the same path each time that it runs.",
            trial.failure().unwrap_or_else(|| "ended before it came to the function".to_owned())
        ),
    }
}
