//! One installation of Julia: its version and folders, and how to run code in it outside a measurement.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

const OLDEST_MINOR: u32 = 9;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Julia {
    /// As Julia prints `VERSION`.
    pub version: String,
    /// `Sys.BINDIR`
    pub bindir: PathBuf,
}

impl Julia {
    /// Starts `launcher` and asks the Julia behind it where it lives.
    pub(super) fn ask(launcher: &mut Command) -> Result<Self> {
        let name = launcher.get_program().display().to_string();
        tracing::debug!("asking {launcher:?} for its version");
        let output = launcher
            .args(["--startup-file=no", "--history-file=no", "--compile=min", "-O0", "-e"])
            .arg(include_str!("../../julia/locate.jl"))
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {name}"))?;
        match String::from_utf8_lossy(&output.stdout).split('\0').collect::<Vec<_>>()[..] {
            [_, version, bindir, _] => Ok(Self { version: version.into(), bindir: bindir.into() }),
            _ => bail!(
                "{name} did not answer as Julia does ({})\n{}\
                 Name a working Julia with `--julia PATH`.",
                output.status,
                String::from_utf8_lossy(&output.stderr)
                    .lines()
                    .take(10)
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>()
            ),
        }
    }

    pub(super) fn supported(self) -> Result<Self> {
        ensure!(
            self.minor().is_none_or(|minor| minor >= OLDEST_MINOR) && !self.version.starts_with("0."),
            "Julia {} in {} is not supported: jlat needs 1.{OLDEST_MINOR} or later\n\
             With juliaup, run `juliaup add release` and pass `--julia +release`. Or pass `--install-julia`, \
             without `--julia` or JLAT_JULIA, to put a newer Julia in jlat's cache.",
            self.version,
            self.bindir.display()
        );
        Ok(self)
    }

    /// The 12 of 1.12.5. `None` outside Julia 1.
    pub fn minor(&self) -> Option<u32> {
        self.version.strip_prefix("1.")?.split('.').next()?.parse().ok()
    }

    pub fn executable(&self) -> PathBuf {
        self.bindir.join("julia").with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// The folder that holds `bin`, `include`, `lib` and `share`.
    pub fn prefix(&self) -> &Path {
        self.bindir.parent().unwrap_or(&self.bindir)
    }

    pub fn library_dir(&self) -> PathBuf {
        self.prefix().join("lib")
    }

    pub fn has_standard_library(&self, name: &str) -> bool {
        self.prefix().join(format!("share/julia/stdlib/v1.{}/{name}/src", self.minor().unwrap_or(0))).is_dir()
    }

    /// Runs `code` in a plain Julia, outside any measurement. Arguments that are added become its `ARGS`.
    pub fn command(&self, project: Option<&OsStr>, code: &str) -> Command {
        let mut command = Command::new(self.executable());
        command.args(project.map(super::project_flag)).args(["--startup-file=no", "-e", code, "--"]);
        command
    }

    /// The stdout of a [`command`](Self::command), or an error with what Julia printed before its stack trace.
    pub fn output_of(command: &mut Command) -> Result<String> {
        tracing::debug!("running {command:?}");
        let output = command.stdin(Stdio::null()).output().context("cannot run Julia")?;
        let said = String::from_utf8_lossy(&output.stderr);
        let error = said.find("ERROR: ").map_or(&*said, |start| &said[start..]);
        ensure!(output.status.success(), "{}", error.split("\nStacktrace:").next().unwrap_or_default().trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub(super) fn version_header(&self) -> PathBuf {
        self.prefix().join("include/julia/julia_version.h")
    }
}
