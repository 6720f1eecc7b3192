//! Runs a script in a worker or with the guest, and keeps what it recorded.

mod compiling;
mod finish;
pub mod gathering;
mod launcher;
mod ownership;
mod package_sources;
mod parts;
pub mod precompilation;
mod request;
mod requirements;
pub mod store;
mod supervise;
mod survey;
pub mod test_suite;
mod transcript;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use crate::capture::launch::JLAT_FAILED;
use crate::capture::reader;
use crate::capture::record::{Nanos, Outcome, Record, Run, Status};
use crate::capture::writer::Writer;
pub use crate::platform::signals::{Catcher, outlive_harmless_signals};
use crate::platform::{monotonic_now, signals};
use crate::toolchain::Toolchain;
use launcher::Launcher;
pub use ownership::Ownership;
pub use request::{Prepared, Program, Request, Stream};
use survey::{Reached, Survey};
pub use transcript::Transcript;

/// How much of a redirected stderr an error quotes.
const QUOTED_BYTES: u64 = 2048;

/// Runs `request` once and leaves a whole profile at `capture`, however the script ends. It is an error if Julia does
/// not start, or the worker gives up.
///
/// `on_tick` is called about ten times a second with the time so far, and may read the growing capture. Signals go on
/// to the script. If one ends the run, the status is `Status::Interrupted`, and the caller should start no other run.
pub fn record(
    toolchain: &Toolchain,
    request: &Request,
    capture: &Path,
    mut on_tick: impl FnMut(Nanos),
) -> Result<Outcome> {
    request.check()?;
    let capture = std::path::absolute(capture)?;
    let cannot_write = || format!("cannot write the profile to {}", capture.parent().unwrap_or(&capture).display());
    let launcher = Launcher::prepare(toolchain, request)?;
    let run = describe(toolchain, request)?;
    begin_capture(&capture, &run).with_context(cannot_write)?;

    let mut survey = Survey::new(&capture, &run)?;

    let origin = monotonic_now();
    let mut worker = launcher.command(&capture, origin)?;
    tracing::debug!("starting {worker:?}");
    let ending = supervise::run(&mut worker, request, &capture, origin, |now| {
        survey.catch_up();
        on_tick(now);
    })?;
    tracing::info!("the worker ended: {:?}", ending.outcome);

    let (printed, parts) = (request.stdout.close(), launcher.parts()?);
    let (reached, outcome) = finish::finish(&capture, survey, &run, &request.program, printed, &parts, ending.outcome)
        .with_context(cannot_write)?;
    if let Some(signal) = ending.repeated_signal {
        signals::obey(signal)?;
    }
    if let Some(failure) = own_failure(outcome, reached) {
        bail!("{}", format!("{failure}\n{}", request.stderr.tail(QUOTED_BYTES)?).trim_end());
    }
    Ok(outcome)
}

/// The error for an ending that is not the script's doing. Julia or the worker has given the reason on stderr.
fn own_failure(outcome: Outcome, reached: Reached) -> Option<String> {
    match (outcome.status, reached) {
        // A script's own `exit(125)` does not match here, since it runs the worker's exit handler and so reaches
        // `Exit`.
        (Status::Error, Reached::Nothing | Reached::Script) if outcome.exit_code == i32::from(JLAT_FAILED) => {
            Some("the run was stopped, because it could not be recorded".into())
        }
        (Status::Ok | Status::Error, Reached::Nothing) => {
            Some(format!("Julia ended with status {} while starting; check any `--julia-arg`", outcome.exit_code))
        }
        _ => None,
    }
}

fn describe(toolchain: &Toolchain, request: &Request) -> Result<Run> {
    let texts = |args: &[OsString]| args.iter().map(|arg| arg.display().to_string()).collect();
    Ok(Run {
        jlat_version: env!("CARGO_PKG_VERSION").into(),
        script: request.source_name()?.display().to_string(),
        script_args: if request.stands_for.is_some() { Vec::new() } else { texts(&request.script_args) },
        julia_args: texts(&request.julia_options()),
        working_dir: request.absolute_working_dir()?.display().to_string(),
        started_unix_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
        julia_version: toolchain.julia.version.clone(),
        julia_bindir: toolchain.julia.bindir.display().to_string(),
    })
}

fn begin_capture(capture: &Path, run: &Run) -> io::Result<()> {
    let mut file = File::create(capture)?;
    file.write_all(&reader::header())?;
    let mut writer = Writer::new(file);
    writer.append(&Record::Run(run.clone()))?;
    writer.flush()
}
