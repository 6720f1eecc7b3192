use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;

use super::flags::{JuliaFlags, TextOrJson};
use super::output::{self, printable};
use crate::experiments::calibration;
use crate::model::{JuliaOptions, ProbeState, Profile, Runtime, Status, Tier};
use crate::rules::slow_settings;
use crate::session::{self, Program, Request, Stream};
use crate::toolchain::{self, Toolchain, Verdict};
use crate::views::format::list;

const EXAMPLES: &str = "\
Examples:
  jlat doctor
  jlat doctor --install-julia
  jlat doctor --calibrate
  jlat doctor --project --julia-arg=--check-bounds=yes
  jlat doctor --julia +1.10 --format json";

/// Show the Julia, the worker and the probes in use, and settings that slow compilation
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Calibrate the probes on this Julia again, and keep the new verdict
    #[arg(long)]
    calibrate: bool,
    #[command(flatten)]
    julia: JuliaFlags,
}

#[derive(Serialize)]
struct Checkup {
    schema: u32,
    jlat_version: &'static str,
    julia: JuliaInUse,
    worker: Option<PathBuf>,
    /// Why there is no worker.
    worker_failure: Option<String>,
    cache: PathBuf,
    calibration: Option<Verdict>,
    tier: Tier,
    probes: Vec<ProbeState>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct JuliaInUse {
    version: String,
    executable: PathBuf,
    threads: u16,
    options: JuliaOptions,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut toolchain = Toolchain::for_julia(args.julia.julia()?, true);
    let calibration = toolchain.worker.is_ok().then(|| calibration::verdict(&toolchain, args.calibrate)).transpose()?;
    toolchain.tier = calibration.as_ref().map_or(Tier::Guest, |verdict| verdict.tier);
    let (runtime, stale_packages) = trial_run(&toolchain, &args.julia)?;
    let settings = slow_settings(&runtime.options).into_iter();
    let mut warnings: Vec<_> = settings.map(|setting| format!("`{}` {}", setting.name, setting.effect)).collect();
    if !stale_packages.is_empty() {
        warnings.push(format!("`using` will first have to precompile {}", list(&stale_packages)));
    }
    let checkup = Checkup {
        schema: crate::views::report::SCHEMA,
        jlat_version: env!("CARGO_PKG_VERSION"),
        julia: JuliaInUse {
            executable: toolchain.julia.executable(),
            version: toolchain.julia.version,
            threads: runtime.threads,
            options: runtime.options,
        },
        worker_failure: toolchain.worker.clone().err(),
        worker: toolchain.worker.ok(),
        cache: toolchain::cache_dir()?,
        calibration,
        tier: runtime.tier,
        probes: runtime.probes,
        warnings,
    };
    match args.format {
        TextOrJson::Text => output::print(checkup.text()?)?,
        TextOrJson::Json => output::print_json(&checkup)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Records a short script, since only a real run shows which probes work. The script also names the packages that have
/// no usable cache.
fn trial_run(toolchain: &Toolchain, julia: &JuliaFlags) -> Result<(Runtime, Vec<String>)> {
    let scratch = tempfile::tempdir()?;
    let [capture, answer, log] = ["trial.jlat", "stdout", "stderr"].map(|name| scratch.path().join(name));
    let request = Request {
        timeout: Some(Duration::from_secs(120)),
        stdin: Stream::Null,
        stdout: Stream::File(answer.clone()),
        stderr: Stream::File(log.clone()),
        ..julia.request(Program::Code(include_str!("../../julia/stale_caches.jl").into()))
    };
    let outcome = session::record(toolchain, &request, &capture, |_| {})?;
    match Profile::open(&capture)?.runtime {
        Some(runtime) if outcome.status == Status::Ok => {
            let answer = String::from_utf8_lossy(&fs::read(answer)?).into_owned();
            let mut stale: Vec<_> =
                answer.lines().filter_map(|line| line.strip_prefix("stale ")).map(String::from).collect();
            stale.sort_unstable();
            Ok((runtime, stale))
        }
        _ => bail!(
            "a trial run of Julia {} with the {} probes failed with status {}\n{}",
            toolchain.julia.version,
            name(toolchain.tier)?,
            outcome.exit_code,
            String::from_utf8_lossy(&fs::read(log)?)
        ),
    }
}

impl Checkup {
    fn text(&self) -> Result<String> {
        let julia = &self.julia;
        let no_worker = || format!("none: {}", self.worker_failure.as_deref().unwrap_or_default());
        let mut rows = vec![
            ("jlat", self.jlat_version.to_owned()),
            ("Julia", format!("{} at {}", julia.version, julia.executable.display())),
            ("Options", format!("--threads={} {}", julia.threads, flags(&julia.options))),
            ("Worker", self.worker.as_ref().map_or_else(no_worker, |worker| worker.display().to_string())),
            ("Cache", self.cache.display().to_string()),
            ("Verdict", self.calibration.as_ref().map_or_else(|| "the guest needs no calibration".into(), verdict)),
            ("Probes", name(self.tier)?),
        ];
        for ProbeState { probe, failure } in &self.probes {
            let state = failure.as_ref().map_or("ok".into(), |why| format!("dropped: {why}"));
            rows.push(("", format!("{:<19}{state}", probe.name())));
        }
        rows.extend(self.warnings.iter().map(|warning| ("Warning", warning.clone())));
        if self.warnings.is_empty() {
            rows.push(("Set-up", "no setting slows compilation, and no package awaits precompilation".into()));
        }
        let bold = anstyle::Style::new().bold();
        let mut text = String::new();
        for (label, value) in rows {
            writeln!(text, "{bold}{label:<9}{bold:#}{}", printable(value))?;
        }
        Ok(text)
    }
}

fn verdict(verdict: &Verdict) -> String {
    match &verdict.failure {
        None => format!("the exact probes passed calibration, in {:.1} s", verdict.elapsed_s),
        Some(why) if verdict.conclusive => format!("the exact probes failed calibration: {why}"),
        Some(why) => format!("calibration was inconclusive: {why}"),
    }
}

/// The name that JSON gives a variant, so that both formats agree.
fn name(variant: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}

fn flags(options: &JuliaOptions) -> String {
    let switches = [
        (options.forced_bounds_checks, " --check-bounds=yes"),
        (options.coverage, " --code-coverage"),
        (options.allocation_tracking, " --track-allocation"),
        (options.no_compiled_modules, " --compiled-modules=no"),
        (options.no_pkgimages, " --pkgimages=no"),
        (options.debug_build, " (a debug build)"),
    ];
    let switches: String = switches.into_iter().filter_map(|(on, flag)| on.then_some(flag)).collect();
    format!("-O{} -g{}{switches}", options.opt_level, options.debug_level)
}
