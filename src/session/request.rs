//! Describes one run: the program, Julia's options, the probes and the streams. It also gives Julia's command line.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::Transcript;
use crate::capture::record::{INLINE_FILE, Printed, Probe, Tier};
use crate::guest::literal;
use crate::platform::files;
use crate::toolchain::project_flag;

/// The file name that Julia gives to a script from stdin.
const STDIN_FILE: &str = "stdin";

#[derive(Debug, Clone)]
pub enum Program {
    /// As the user typed it, which is what `PROGRAM_FILE` will be. `-` is read from stdin.
    Script(PathBuf),
    /// `-e`
    Code(String),
}

impl Program {
    pub(super) fn is_stdin(&self) -> bool {
        matches!(self, Self::Script(script) if script.as_os_str() == "-")
    }
}

/// Where one of the script's standard streams leads.
#[derive(Debug, Clone)]
pub enum Stream {
    Inherit,
    Null,
    /// Emptied first when it is an output. Stdout and stderr may name the same file.
    File(PathBuf),
    /// An output whose start and end become part of the profile. Give the same one to stdout and stderr.
    Kept(Transcript),
}

#[derive(Debug, Clone)]
pub struct Request {
    pub program: Program,
    /// The script is included by `-e` code, as under `Pkg.test`, so `PROGRAM_FILE` is empty.
    pub is_included: bool,
    pub script_args: Vec<OsString>,
    pub julia_args: Vec<OsString>,
    /// Options that jlat needs for this kind of run. They come before the user's, and the profile leaves them out.
    pub hidden_julia_args: Vec<OsString>,
    /// The file that the profile names as its script, when `program` and its arguments are only jlat's way to run it.
    pub stands_for: Option<PathBuf>,
    /// The value of Julia's `--project`.
    pub project: Option<OsString>,
    /// Added to jlat's own environment.
    pub env: Vec<(OsString, OsString)>,
    /// Variables that are taken out of jlat's environment, before `env` is added.
    pub env_removed: Vec<OsString>,
    /// Relative paths in `program` and `project` start here.
    pub working_dir: Option<PathBuf>,
    pub timeout: Option<Duration>,
    /// How long the script may go on after a signal to stop. With `None` that is the script's choice, as under `julia`.
    pub patience: Option<Duration>,
    /// `None` means the toolchain's default tier.
    pub tier: Option<Tier>,
    /// The probes to leave out.
    pub without: Vec<Probe>,
    pub llvm_passes: bool,
    pub sample: bool,
    pub all_instances: bool,
    /// Whether to record the Julia processes that the script starts.
    pub children: bool,
    /// Whether to record which files the script writes.
    pub outputs: bool,
    /// Whether to record which files the script tries to read, and which it writes.
    pub inputs: bool,
    /// Source files by the name that Julia gives them, each with the file whose text Julia parses in its place.
    pub overlay: Vec<(String, OsString)>,
    pub stdin: Stream,
    pub stdout: Stream,
    pub stderr: Stream,
    /// Set it from any thread to end the run as interrupted. Clones of a request share it.
    pub cancel: Arc<AtomicBool>,
}

impl Request {
    /// Runs `program` as plain `julia` would.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            is_included: false,
            script_args: Vec::new(),
            julia_args: Vec::new(),
            hidden_julia_args: Vec::new(),
            stands_for: None,
            project: None,
            env: Vec::new(),
            env_removed: Vec::new(),
            working_dir: None,
            timeout: None,
            patience: Some(Duration::from_secs(1)),
            tier: None,
            without: Vec::new(),
            llvm_passes: false,
            sample: false,
            all_instances: false,
            children: false,
            outputs: false,
            inputs: false,
            overlay: Vec::new(),
            stdin: Stream::Inherit,
            stdout: Stream::Inherit,
            stderr: Stream::Inherit,
            cancel: Arc::default(),
        }
    }

    /// Refuses a script that Julia could not open. Call it before any long work.
    pub fn check(&self) -> Result<()> {
        let Program::Script(script) = &self.program else { return Ok(()) };
        if self.program.is_stdin() {
            ensure!(
                !matches!(self.stdin, Stream::Null),
                "only `jlat profile` reads a script from stdin; save it as a file"
            );
            return Ok(());
        }
        let path = self.absolute_working_dir()?.join(script);
        let cannot_read = || format!("cannot read the script {}", script.display());
        let kind = fs::metadata(&path).with_context(cannot_read)?;
        let name = script.display();
        if kind.is_dir() {
            let is_project = ["Project.toml", "JuliaProject.toml"].iter().any(|file| path.join(file).is_file());
            let hint = if is_project { format!(", and activate a project with `--project={name}`") } else { "".into() };
            bail!("{name} is a folder; name the Julia script to run{hint}");
        }
        let is_profile = path.extension().is_some_and(|extension| extension == "jlat");
        ensure!(!is_profile, "{name} is a profile, not a script; read it with `jlat report`");
        // Only a regular file is tried, since opening and closing a pipe could lose what Julia is to read from it.
        if kind.is_file() {
            File::open(&path).with_context(cannot_read)?;
        }
        Ok(())
    }

    /// Like `check`, and refuses a pipe, which only the first of several runs could read.
    pub fn check_repeatable(&self) -> Result<()> {
        self.check()?;
        let Program::Script(script) = &self.program else { return Ok(()) };
        let is_file = !self.program.is_stdin() && self.absolute_working_dir()?.join(script).is_file();
        ensure!(is_file, "{} cannot be run several times; save the script as a file", script.display());
        Ok(())
    }

    pub(super) fn absolute_working_dir(&self) -> Result<PathBuf> {
        let dir = self.working_dir.as_deref().unwrap_or(Path::new("."));
        files::real_path(dir).with_context(|| format!("cannot find the working folder {}", dir.display()))
    }

    /// The file name in Julia's line information. Like `abspath`, it resolves `..` and no links.
    pub fn source_name(&self) -> Result<PathBuf> {
        let Program::Script(script) = &self.program else {
            return Ok(self.stands_for.clone().unwrap_or(INLINE_FILE.into()));
        };
        if self.program.is_stdin() {
            return Ok(STDIN_FILE.into());
        }
        let mut name = PathBuf::new();
        for component in self.absolute_working_dir()?.join(script).components() {
            match component {
                Component::ParentDir => _ = name.pop(),
                component => name.push(component),
            }
        }
        Ok(name)
    }

    /// A flag of this request that the guest cannot honour.
    pub(super) fn flag_for_worker(&self) -> Option<&'static str> {
        self.sample.then_some("--sample").or(self.llvm_passes.then_some("--llvm-passes"))
    }

    /// The name that Julia gives to the program, if it does not `include` it.
    pub(super) fn inline_name(&self) -> Option<&'static str> {
        if self.program.is_stdin() {
            Some(STDIN_FILE)
        } else {
            matches!(self.program, Program::Code(_)).then_some(INLINE_FILE)
        }
    }

    pub(super) fn julia_options(&self) -> Vec<OsString> {
        let project = self.project.as_deref().map(project_flag);
        project.into_iter().chain(self.julia_args.iter().cloned()).collect()
    }

    /// What would follow `julia` in a shell.
    pub(super) fn julia_command_line(&self) -> Vec<OsString> {
        let program: Vec<OsString> = match &self.program {
            Program::Script(script) if self.is_included => {
                vec!["-e".into(), format!("include({})", literal(script)).into(), "--".into()]
            }
            Program::Script(script) => vec!["--".into(), script.into()],
            Program::Code(code) => vec!["-e".into(), code.into(), "--".into()],
        };
        [self.hidden_julia_args.clone(), self.julia_options(), program, self.script_args.clone()].concat()
    }
}

/// A request, and the temporary files that must outlive its run.
pub struct Prepared {
    pub request: Request,
    _scratch: Option<TempDir>,
}

impl Prepared {
    pub fn new(request: Request) -> Self {
        Self { request, _scratch: None }
    }

    pub(super) fn with_scratch(request: Request, scratch: TempDir) -> Self {
        Self { request, _scratch: Some(scratch) }
    }
}

impl Stream {
    /// The end of what was written, if it was kept.
    pub fn tail(&self, bytes: u64) -> Result<String> {
        let path = match self {
            Self::File(path) => path,
            Self::Kept(transcript) => return Ok(transcript.last(bytes as usize)),
            Self::Inherit | Self::Null => return Ok(String::new()),
        };
        let (mut file, mut tail) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        file.take(bytes).read_to_end(&mut tail)?;
        Ok(String::from_utf8_lossy(&tail).into_owned())
    }

    /// Ends the transcript, if it is one, and returns its text.
    pub(super) fn close(&self) -> Option<Printed> {
        let Self::Kept(transcript) = self else { return None };
        transcript.close();
        Some(transcript.printed())
    }

    pub(super) fn for_reading(&self) -> Result<Stdio> {
        self.open(|path| File::open(path))
    }

    pub(super) fn for_writing(&self) -> Result<Stdio> {
        self.open(|path| File::create(path).and_then(|_| File::options().append(true).open(path)))
    }

    fn open(&self, open_file: impl Fn(&Path) -> std::io::Result<File>) -> Result<Stdio> {
        Ok(match self {
            Self::Inherit => Stdio::inherit(),
            Self::Null => Stdio::null(),
            Self::Kept(transcript) => transcript.inlet()?.into(),
            Self::File(path) => open_file(path).with_context(|| format!("cannot open {}", path.display()))?.into(),
        })
    }
}
