//! The command that starts one run: the worker, or a plain `julia` with the guest in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail};
use tempfile::TempDir;

use super::Request;
use crate::capture::launch::{LIBRARY_PATH_VARIABLE, Launch, Sabotage};
use crate::capture::record::{Nanos, Probe, Tier};
use crate::guest::Start;
use crate::guest::children::Children;
use crate::guest::package::Package;
use crate::toolchain::Toolchain;

pub struct Launcher<'a> {
    toolchain: &'a Toolchain,
    request: &'a Request,
    recorder: Recorder<'a>,
    children: Option<Children>,
}

enum Recorder<'a> {
    Worker(&'a Path, Tier),
    /// The guest's package, and a scratch folder for the file that starts it.
    Guest(Package, TempDir),
}

impl<'a> Launcher<'a> {
    /// Chooses the recorder, and does the slow work such as precompiling the guest before the run's clock starts.
    pub fn prepare(toolchain: &'a Toolchain, request: &'a Request) -> Result<Self> {
        let tier = request.tier.unwrap_or(toolchain.tier);
        if let Some(flag) = request.flag_for_worker().filter(|_| tier == Tier::Guest) {
            let why = toolchain.worker.as_ref().err().map_or("`jlat doctor` says why it is not in use", String::as_str);
            bail!("`{flag}` needs the exact probes of the worker: {why}");
        }
        if request.children && tier == Tier::Portable {
            bail!("`--children` needs the exact probes or the guest; leave out `--probes portable`");
        }
        let package = (tier == Tier::Guest || request.children).then(Package::provide).transpose()?;
        if let Some(package) = &package {
            package.precompile(&toolchain.julia.executable(), &request.julia_command_line(), true)?;
        }
        let recorder = match (package, &toolchain.worker) {
            (Some(package), _) if tier == Tier::Guest => Recorder::Guest(package, tempfile::tempdir()?),
            (_, Ok(worker)) => Recorder::Worker(worker, tier),
            (_, Err(why)) => return Err(anyhow!("those probes need the worker, unlike `--probes guest`: {why}")),
        };
        let children = request.children.then(|| Children::prepare(&toolchain.julia)).transpose()?;
        Ok(Self { toolchain, request, recorder, children })
    }

    /// The command that records into `capture`. `origin` is the monotonic clock now, from which the run's times count.
    pub fn command(&self, capture: &Path, origin: Nanos) -> Result<Command> {
        let (request, now) = (self.request, SystemTime::now());
        let mut command = match &self.recorder {
            Recorder::Worker(worker, tier) => self.worker(worker, *tier, capture, origin)?,
            Recorder::Guest(package, scratch) => self.guest(package, scratch.path(), capture, now)?,
        };
        command
            .args(request.julia_command_line())
            .stdin(request.stdin.for_reading()?)
            .stdout(request.stdout.for_writing()?)
            .stderr(request.stderr.for_writing()?);
        if let Some(dir) = &request.working_dir {
            command.current_dir(dir);
        }
        if let Some(children) = &self.children {
            children.announce_to(&mut command, now, &request.without)?;
        }
        Ok(command)
    }

    /// The files of records that the run's child processes wrote.
    pub fn parts(&self) -> Result<Vec<PathBuf>> {
        self.children.as_ref().map_or(Ok(Vec::new()), Children::parts)
    }

    fn in_environment(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        self.request.env_removed.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(self.request.env.iter().cloned());
        command
    }

    fn worker(&self, worker: &Path, tier: Tier, capture: &Path, origin: Nanos) -> Result<Command> {
        let (julia, request) = (&self.toolchain.julia, self.request);
        let requested = request.env.iter().rfind(|(name, _)| name == LIBRARY_PATH_VARIABLE);
        let library_path =
            requested.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(LIBRARY_PATH_VARIABLE));
        let users_folders = library_path.iter().filter(|path| !path.is_empty()).flat_map(std::env::split_paths);
        let search_path = std::env::join_paths(users_folders.chain([julia.library_dir()]))
            .context("cannot load a Julia whose path has a colon in it")?;
        let launch = Launch {
            capture: capture.into(),
            bindir: julia.bindir.clone().into(),
            library_path,
            origin,
            parent_pid: std::process::id(),
            tier: Some(tier),
            without: request.without.clone(),
            llvm_passes: request.llvm_passes,
            sample: request.sample,
            all_instances: request.all_instances,
            outputs: request.outputs,
            inputs: request.inputs,
            overlay: request.overlay.clone(),
            stand_in: self.children.as_ref().map(|children| children.bindir.join("julia").into()),
            sabotage: sabotage()?,
        };
        let mut command = self.in_environment(worker);
        command.arg(serde_json::to_string(&launch)?).env(LIBRARY_PATH_VARIABLE, search_path);
        Ok(command)
    }

    fn guest(&self, package: &Package, scratch: &Path, capture: &Path, origin: SystemTime) -> Result<Command> {
        let (request, file) = (self.request, scratch.join("start.jl"));
        let start = Start {
            capture,
            origin,
            program: request.inline_name(),
            without: &request.without,
            all_instances: request.all_instances,
            overlay: &request.overlay,
            children: self.children.as_ref().map(|children| children.bindir.clone()),
            is_rehearsal: false,
        };
        fs::write(&file, start.code(package))?;
        let mut command = self.in_environment(&self.toolchain.julia.executable());
        command.arg("-L").arg(file);
        Ok(command)
    }
}

/// For jlat's own tests: `JLAT_SABOTAGE=macros:crash` breaks that probe in that way.
fn sabotage() -> Result<Option<(Probe, Sabotage)>> {
    let Ok(order) = std::env::var("JLAT_SABOTAGE") else { return Ok(None) };
    serde_json::from_value(order.split(':').collect()).context("JLAT_SABOTAGE is not PROBE:WAY")
}
