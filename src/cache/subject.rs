//! The script to cache, with its Julia and options. It gives the cache's key, and the commands that run and build it.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::store::Store;
use crate::session::{Program, Request};
use crate::toolchain::{Julia, project_flag};

/// Options that change no compiled code, so one cache serves all their values. A change of project is noticed by the
/// packages that it loads.
const NEUTRAL_OPTIONS: [&str; 13] = [
    "-t",
    "--threads",
    "--gcthreads",
    "--color",
    "--heap-size-hint",
    "--history-file",
    "--banner",
    "--project",
    "-q",
    "--quiet",
    "--trace-compile",
    "--trace-compile-timing",
    "--trace-dispatch",
];

/// With these, Julia makes no package images, runs no script, or has other processes load the cache.
const UNCACHEABLE_OPTIONS: [&str; 14] = [
    "-p",
    "--procs",
    "--machine-file",
    "--code-coverage",
    "--track-allocation",
    "--compiled-modules=no",
    "--pkgimages=no",
    "-e",
    "--eval",
    "-E",
    "--print",
    "-m",
    "--module",
    "--bug-report",
];

pub struct Subject {
    pub julia: Julia,
    /// The script's path as the user typed it, which is what `PROGRAM_FILE` will be.
    pub typed: PathBuf,
    /// The name that Julia gives the file.
    pub script: PathBuf,
    pub args: Vec<OsString>,
    options: Vec<OsString>,
}

impl Subject {
    pub fn new(julia: Julia, request: Request) -> Result<Self> {
        let script = request.source_name()?;
        let typed = if let Program::Script(typed) = request.program { typed } else { script.clone() };
        let options = request.project.as_deref().map(project_flag).into_iter().chain(request.julia_args).collect();
        Ok(Self { julia, typed, script, args: request.script_args, options })
    }

    /// The options that a cache is made for.
    pub fn code_options(&self) -> Vec<String> {
        code_options(&self.options).into_iter().map(|option| option.to_string_lossy().into_owned()).collect()
    }

    pub fn uncacheable_option(&self) -> Option<&OsStr> {
        self.options.iter().map(OsString::as_os_str).find(|option| is_among(option, &UNCACHEABLE_OPTIONS))
    }

    /// A hash of this Julia, the options that change compiled code, and `detail`, for use as a file name.
    pub(super) fn key(&self, detail: impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.julia.bindir, &self.julia.version, code_options(&self.options), detail).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Runs the script. `preload` comes after the user's options, so that the script is the next file that Julia reads.
    pub(super) fn command(&self, preload: Option<&Path>) -> Command {
        let mut command = Command::new(self.julia.executable());
        command.args(&self.options);
        if let Some(preload) = preload {
            command.arg("-L").arg(preload);
        }
        command.arg("--").arg(&self.typed).args(&self.args);
        command
    }

    /// Runs `build.jl` of the package in `folder`. It gets no option that would run the user's code.
    pub(super) fn build_command(&self, folder: &Path) -> Command {
        let options = without(code_options(&self.options), &["-L", "--load", "-i", "--interactive"]);
        let mut command = Command::new(self.julia.executable());
        command.args(options).args(["--startup-file=no", "--"]).arg(folder.join("build.jl"));
        command
    }
}

/// The command that stands for `julia SCRIPT ARGS`, and why it has no cache if it has none.
pub fn hand_over(subject: &Subject) -> (Command, Option<String>) {
    if let Some(option) = subject.uncacheable_option() {
        return (subject.command(None), Some(format!("no cache can be used with {}", option.display())));
    }
    match Store::open().ok().and_then(|store| store.take_for_run(subject)) {
        Some(preload) => (subject.command(Some(&preload)), None),
        None => {
            let (name, version) = (subject.typed.display(), &subject.julia.version);
            let problem = format!("{name} has no cache for Julia {version} with these options; `jlat cache` makes one");
            (subject.command(None), Some(problem))
        }
    }
}

fn code_options(options: &[OsString]) -> Vec<&OsStr> {
    without(options.iter().map(OsString::as_os_str).collect(), &NEUTRAL_OPTIONS)
}

/// Removes the options with these names, each with its value, which may be the next word.
fn without<'a>(options: Vec<&'a OsStr>, names: &[&str]) -> Vec<&'a OsStr> {
    let mut dropping = false;
    let keeps = |option: &&OsStr| {
        if option.as_encoded_bytes().starts_with(b"-") {
            dropping = is_among(option, names);
        }
        !dropping
    };
    options.into_iter().filter(keeps).collect()
}

fn is_among(option: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|name| match option.as_encoded_bytes().strip_prefix(name.as_bytes()) {
        Some(value) => value.is_empty() || value.starts_with(b"=") || !name.starts_with("--"),
        None => false,
    })
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn subject(script: &str, options: &[&str]) -> Subject {
        let julia = Julia { version: "1.12.5".into(), bindir: "/julia/bin".into() };
        let julia_args = options.iter().map(Into::into).collect();
        Subject::new(julia, Request { julia_args, ..Request::new(Program::Script(script.into())) }).unwrap()
    }

    #[test]
    fn only_options_that_change_code_choose_another_cache() {
        let key = |options| subject("/a.jl", options).key(());
        assert_eq!(key(&["-t", "4", "-O1", "--color=yes", "--threads=auto", "--project=x"]), key(&["-O1", "-t2"]));
        assert_ne!(key(&["-O1"]), key(&[]));
        assert_ne!(key(&["--check-bounds", "yes"]), key(&["--check-bounds", "no"]));
    }

    #[test]
    fn an_option_is_known_with_or_without_its_value() {
        let refused = |option| subject("/a.jl", &[option]).uncacheable_option().is_some();
        assert!(refused("-p4") && refused("--procs=2") && refused("--code-coverage") && refused("--pkgimages=no"));
        assert!(!refused("--project=.") && !refused("--pkgimages=yes") && !refused("--math-mode=ieee"));
    }

    #[test]
    fn the_build_loads_none_of_the_users_files() {
        let command = subject("/a.jl", &["-L", "mail.jl", "-O1", "--load=x.jl"]).build_command(Path::new("/c"));
        assert_eq!(command.get_args().collect::<Vec<_>>(), ["-O1", "--startup-file=no", "--", "/c/build.jl"]);
    }
}
