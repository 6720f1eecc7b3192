//! Records the Julia processes that a run starts.
//!
//! The run starts them through a stand-in for `julia`, which has `jlat child` add the guest to their command line. Each
//! writes its records to a file of its own, called a part, and the parts join the capture when the run is over.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Start;
use super::command_line::CommandLine;
use super::package::Package;
use crate::capture::record::{Nanos, PauseKind, Probe, ProcessKind, Record};
use crate::capture::writer::Writer;
use crate::platform::files;
use crate::toolchain::{Julia, Lock, cache_dir, hash};

const FOLDER_VARIABLE: &str = "JLAT_CHILDREN";
const PROGRAM_VARIABLE: &str = "JLAT_PROGRAM";
const ORDER: &str = "order.json";
const PART: &str = "part";

/// What the children of one run need to know.
#[derive(Serialize, Deserialize)]
struct Order {
    origin: SystemTime,
    without: Vec<Probe>,
    bindir: PathBuf,
}

/// The folder in which the children of one run leave their parts.
pub struct Children {
    folder: TempDir,
    /// The folder that holds the stand-in for `julia`.
    pub bindir: PathBuf,
}

impl Children {
    pub fn prepare(julia: &Julia) -> Result<Self> {
        ensure!(cfg!(unix), "`--children` needs Linux or macOS; in a session, `@jlat` records Distributed's workers");
        Ok(Self { bindir: stand_in(julia)?, folder: tempfile::tempdir()? })
    }

    pub fn announce_to(&self, run: &mut Command, origin: SystemTime, without: &[Probe]) -> Result<()> {
        // Only the main process's list of instances is used.
        let order = Order { origin, without: [without, &[Probe::Listing]].concat(), bindir: self.bindir.clone() };
        fs::write(self.folder.path().join(ORDER), serde_json::to_vec(&order)?)?;
        run.env(FOLDER_VARIABLE, self.folder.path()).env(PROGRAM_VARIABLE, std::env::current_exe()?);
        Ok(())
    }

    /// The paths of the parts, in the order in which their processes started.
    pub fn parts(&self) -> Result<Vec<PathBuf>> {
        let mut parts: Vec<PathBuf> = fs::read_dir(self.folder.path())?.flatten().map(|entry| entry.path()).collect();
        parts.retain(|path| path.extension().is_some_and(|extension| extension == PART));
        parts.sort();
        Ok(parts)
    }
}

/// A tree of links to Julia's own, in which only `bin/julia` differs. It is kept, and without jlat it runs plain Julia,
/// because a script may store a path that leads through it.
fn stand_in(julia: &Julia) -> Result<PathBuf> {
    let tree = cache_dir()?.join(format!("guest/julia-{:016x}", hash(&julia.bindir)));
    let _lock = Lock::acquire(&tree)?;
    let (bindir, program) = (tree.join("bin"), tree.join("bin/julia"));
    if !program.exists() {
        fs::create_dir_all(&bindir)?;
        for (from, to, own) in [(julia.prefix(), &tree, "bin"), (&julia.bindir, &bindir, "julia")] {
            for entry in fs::read_dir(from)?.flatten().filter(|entry| entry.file_name() != own) {
                let _ = files::link(entry.path(), to.join(entry.file_name()));
            }
        }
        let real = format!("'{}'", julia.executable().to_string_lossy().replace('\'', r"'\''"));
        let script = format!(
            "#!/bin/sh\n[ -d \"${FOLDER_VARIABLE}\" ] && exec \"${PROGRAM_VARIABLE}\" child {real} \"$@\"\nexec {real} \"$@\"\n"
        );
        files::write_program(&program, &script)?;
    }
    Ok(bindir)
}

/// One Julia process that a run has asked for.
pub struct Recorded {
    /// The command that runs the process with the guest recorder loaded.
    pub command: Command,
    pub is_precompiling: bool,
    capture: PathBuf,
    origin: SystemTime,
}

impl Recorded {
    pub fn prepare(julia: &Path, arguments: &[OsString]) -> Result<Self> {
        let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).context("no run is being recorded")?);
        let Order { origin, without, bindir } = serde_json::from_slice(&fs::read(folder.join(ORDER))?)?;
        let (line, package) = (CommandLine::parse(arguments), Package::provide()?);
        package.precompile(julia, arguments, false)?;
        let (start, kind) = (since(origin), line.kind());
        let capture = folder.join(format!("{start:020}-{}.{PART}", std::process::id()));
        let is_precompiling = matches!(kind, ProcessKind::Precompile { .. });
        append(&capture, &Record::Process { start, kind })?;
        let code = Start {
            capture: &capture,
            origin,
            // A child's `-e` code has the same name as the main process's, and would take its place.
            program: None,
            without: &without,
            all_instances: false,
            overlay: &[],
            children: Some(bindir),
            is_rehearsal: is_precompiling,
        };
        let file = capture.with_extension("jl");
        fs::write(&file, code.code(&package))?;
        let mut command = Command::new(julia);
        command.args(line.loading_first(&file));
        Ok(Self { command, is_precompiling, capture, origin })
    }

    /// Precompiles a package twice: once to record it, and once with `plain` for its cache. A cache that was written with
    /// the guest in the process would refer to the guest, and could crash any Julia that loads it later.
    pub fn rehearse_then(mut self, plain: &mut Command) -> Result<ExitStatus> {
        // Julia sends the program on stdin.
        let program = self.capture.with_extension("stdin");
        io::copy(&mut io::stdin(), &mut File::create(&program)?)?;
        self.command.stdin(File::open(&program)?).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        let status = plain.stdin(File::open(&program)?).status()?;
        // A process seems to end at its last record, so an empty pause extends it over the second precompilation.
        let now = since(self.origin);
        let _ = append(&self.capture, &Record::Pause { kind: PauseKind::Probe { thread: 0 }, start: now, end: now });
        Ok(status)
    }
}

fn since(origin: SystemTime) -> Nanos {
    origin.elapsed().unwrap_or_default().as_nanos() as Nanos
}

fn append(part: &Path, record: &Record) -> io::Result<()> {
    let mut writer = Writer::new(File::options().append(true).create(true).open(part)?);
    writer.append(record)?;
    writer.flush()
}
