//! Finds which installation of Julia a command starts, since the command may be a link, juliaup or another wrapper.
//!
//! Asking Julia takes as long as a short script, so the answer is cached until something that it depends on changes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Julia;
use super::cache::{cache_dir, file_identity, hash, write_atomically};
use crate::platform::files;

/// Where the executable lies in an installation, in its `bin` folder, and in a `Julia.app` of macOS.
const PLACES: [&str; 3] = ["bin/julia", "julia", "Contents/Resources/julia/bin/julia"];

pub struct Launcher {
    program: PathBuf,
    /// juliaup's `+CHANNEL`.
    channel: Option<OsString>,
}

#[derive(Serialize, Deserialize)]
struct Resolution {
    julia: Julia,
    fingerprint: u64,
}

impl Launcher {
    pub fn on_path() -> Option<Self> {
        which::which("julia").ok().map(|program| Self { program, channel: None })
    }

    /// `choice` is an executable, a command on `PATH`, an installation's folder or a `+CHANNEL`.
    pub fn named(choice: &Path) -> Result<Self> {
        if choice.as_os_str().as_encoded_bytes().starts_with(b"+") {
            let launcher = Self::on_path().with_context(|| {
                format!("`{}` is a juliaup channel, but juliaup's `julia` is not on PATH", choice.display())
            })?;
            return Ok(Self { channel: Some(choice.into()), ..launcher });
        }
        let program = std::iter::once(choice.to_owned())
            .chain(PLACES.map(|place| choice.join(place)))
            .find_map(|candidate| which::which(candidate).ok())
            .with_context(|| {
                format!("there is no Julia executable at {}; check `--julia` and JLAT_JULIA", choice.display())
            })?;
        Ok(Self { program, channel: None })
    }

    /// `project` matters only to a juliaup that is set to follow the manifest.
    pub fn locate(&self, project: Option<&OsStr>) -> Result<Julia> {
        let program = files::real_path(&self.program)?;
        let juliaup = juliaup_state(&program);
        let slot = hash((&program, &self.channel, juliaup.is_some().then(|| env::current_dir().ok())));
        let file = cache_dir()?.join(format!("launchers/{slot:016x}.json"));
        let fingerprint = |julia: &Julia| {
            let files = [&program, &julia.executable(), &julia.version_header()].map(|path| file_identity(path));
            hash((files, &juliaup, env::var_os("JULIA_BINDIR")))
        };

        let remembered = fs::read(&file).ok().and_then(|json| serde_json::from_slice::<Resolution>(&json).ok());
        if let Some(answer) = remembered.filter(|answer| answer.fingerprint == fingerprint(&answer.julia)) {
            return Ok(answer.julia);
        }
        let julia = Julia::ask(Command::new(&self.program).args(&self.channel).args(project.map(super::project_flag)))?;
        // Any other wrapper, such as an asdf shim, chooses by rules that jlat cannot watch, so it is asked each time.
        if juliaup.is_some() || files::real_path(julia.executable()).is_ok_and(|real| real == program) {
            let answer = Resolution { fingerprint: fingerprint(&julia), julia: julia.clone() };
            if let Err(error) = write_atomically(&file, &serde_json::to_vec(&answer)?) {
                tracing::debug!("cannot write {}: {error}", file.display());
            }
        }
        Ok(julia)
    }
}

/// What decides which Julia juliaup starts, besides the working folder: its configuration and `JULIAUP_CHANNEL`. `None`
/// if `program` is not juliaup's, or if the choice also depends on a manifest.
fn juliaup_state(program: &Path) -> Option<(Vec<u8>, Option<OsString>)> {
    if !program.with_file_name("juliaup").with_extension(env::consts::EXE_EXTENSION).exists() {
        return None;
    }
    let depot = match env::var_os("JULIAUP_DEPOT_PATH").filter(|depot| !depot.is_empty()) {
        Some(depot) => depot.into(),
        None => env::home_dir()?.join(".julia"),
    };
    let config = fs::read(depot.join("juliaup/juliaup.json")).ok()?;
    let follows_manifests =
        serde_json::from_slice::<serde_json::Value>(&config).ok()?["Settings"]["ManifestVersionDetect"] == true;
    (!follows_manifests).then(|| (config, env::var_os("JULIAUP_CHANNEL")))
}
