//! Runs a profile's script again, in plain Julia.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::children::{Children, Finished};
use crate::model::{INLINE_FILE, Profile};
use crate::session::{Program, Request};
use crate::toolchain::Julia;

pub struct Rerun<'p> {
    pub profile: &'p Profile,
    pub julia: Julia,
    program: Program,
}

impl<'p> Rerun<'p> {
    pub fn of(profile: &'p Profile) -> Result<Self> {
        let run = &profile.run;
        let julia = Julia { version: run.julia_version.clone(), bindir: run.julia_bindir.clone().into() };
        for path in [julia.executable(), PathBuf::from(&run.working_dir)] {
            ensure!(path.exists(), "the profile was made with {}, which is gone; profile again", path.display());
        }
        let program = if run.script == INLINE_FILE {
            let file = profile.user_files().into_iter().find(|&file| profile[file] == *INLINE_FILE);
            let code = file.and_then(|file| profile.source(file)).context("the profile lacks the code of its `-e`")?;
            Program::Code(code.into())
        } else {
            let is_there = Path::new(&run.script).is_absolute() && Path::new(&run.script).is_file();
            ensure!(is_there, "{} cannot be run again; profile a script that is a file", run.script);
            Program::Script(run.script.clone().into())
        };
        Ok(Self { profile, julia, program })
    }

    /// The same run, to be recorded.
    pub fn request(&self) -> Request {
        let run = &self.profile.run;
        let [script_args, julia_args] =
            [&run.script_args, &run.julia_args].map(|args| args.iter().map(OsString::from).collect());
        let working_dir = Some(run.working_dir.clone().into());
        Request { script_args, julia_args, working_dir, ..Request::new(self.program.clone()) }
    }

    fn julia(&self) -> Command {
        let mut command = Command::new(self.julia.executable());
        command.current_dir(&self.profile.run.working_dir).args(&self.profile.run.julia_args);
        command
    }

    /// The command that runs the script after jlat's file `preload`, which examines `package` and writes to `answer`.
    pub fn script(&self, preload: &Path, package: &str, answer: &Path) -> Command {
        let mut command = self.julia();
        command.arg("-L").arg(preload);
        match &self.program {
            Program::Code(code) => command.args(["-e", code, "--"]),
            Program::Script(script) => command.arg("--").arg(script),
        };
        command.args(&self.profile.run.script_args);
        command.env("JLAT_PACKAGE", package).env("JLAT_ANSWER", answer);
        command
    }

    /// The command that runs jlat's own `code` in the script's project. Arguments that are added become its `ARGS`.
    pub fn code(&self, code: &str) -> Command {
        let mut command = self.julia();
        command.args(["--startup-file=no", "-e", code, "--"]);
        command
    }
}

/// Runs Julia, and fails with its error unless it succeeds.
pub fn succeed(children: &Children, command: Command, what: &str) -> Result<Finished> {
    let finished = children.run(command, None)?;
    ensure!(finished.status == 0, "{what} ended with status {}{}", finished.status, finished.quoted_error());
    Ok(finished)
}

/// The fields that Julia printed between zero bytes.
pub fn fields(finished: &Finished) -> Vec<String> {
    let mut fields: Vec<_> = String::from_utf8_lossy(&finished.stdout).split('\0').skip(1).map(Into::into).collect();
    fields.pop();
    fields
}
