//! How much faster `jlat run` is than plain `julia`, into a pipe and on a terminal, and what the cache costs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;
use wait4::Wait4;

use crate::harness::{Harness, number, repository};
use crate::statistics::typical;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// [default: the healthy reference cases]
    #[arg(value_name = "SCRIPT")]
    scripts: Vec<PathBuf>,
    /// The Julia environment of the scripts that have no Project.toml beside them
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Cache a copy of each script, and measure again after replacing this text in it; repeat for more edits
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"])]
    edit: Vec<String>,
    /// Measure CPU time, for a machine that is busy with other work
    #[arg(long)]
    cpu_time: bool,
    /// Leave out the runs on a terminal
    #[arg(long)]
    pipe_only: bool,
}

const DEFAULT_CASES: [&str; 3] = ["healthy-calendar", "healthy-config", "healthy-regression"];

struct Bench<'a> {
    harness: &'a Harness,
    args: &'a Args,
    julia: PathBuf,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let bench = Bench { harness, args, julia: harness.begin("Caching")? };
    let defaults = DEFAULT_CASES.map(|case| repository(&format!("benches/reference-cases/{case}/script.jl")));
    let scripts = if args.scripts.is_empty() { defaults.as_slice() } else { &args.scripts };
    // Julia is prepared for caches once, which is no script's cost.
    let empty = harness.scratch("empty.jl");
    fs::write(&empty, "")?;
    bench.time(bench.jlat("cache", &empty), false)?;

    table::header(&[
        "Script",
        "julia",
        "jlat run",
        "Gain, pipe",
        "Gain, terminal",
        "Limit",
        "jlat cache",
        "Size",
        "Output",
    ]);
    let mut gains = Vec::new();
    for original in scripts {
        let name: PathBuf = original.iter().skip(original.iter().count().saturating_sub(2)).collect();
        let (text, copy) = (fs::read_to_string(original)?, harness.scratch("edited.jl"));
        fs::write(&copy, &text)?;
        let script = if args.edit.is_empty() { original } else { &copy };
        let mut cache = bench.jlat("cache", script);
        cache.arg("--format=json");
        let (cost, report) = bench.time(cache, false)?;
        let report: Value = serde_json::from_slice(&report)?;
        let build = [table::seconds(&[cost]), table::mebibytes(&[number(&report["bytes"])])];
        let varies = report["proof"]["verdict"] == "varies";
        gains.push(bench.row(name.display().to_string(), script, build, varies)?);
        for (number, edit) in args.edit.chunks(2).enumerate() {
            ensure!(text.contains(&edit[0]), "{} does not hold `{}`", original.display(), edit[0]);
            fs::write(script, text.replace(&edit[0], &edit[1]))?;
            bench.row(format!("after edit {}", number + 1), script, Default::default(), varies)?;
        }
    }
    println!();
    for (column, name) in ["gain into a pipe", "gain on a terminal", "limit"].into_iter().enumerate() {
        let mut gains: Vec<f64> = gains.iter().filter_map(|gains: &[Option<f64>; 3]| gains[column]).collect();
        gains.sort_by(f64::total_cmp);
        if let Some(upper) = gains.get(gains.len() / 2) {
            println!("The median {name} is {:.1}x.", (gains[(gains.len() - 1) / 2] + upper) / 2.0);
        }
    }
    Ok(())
}

impl Bench<'_> {
    fn project(&self, script: &Path) -> Option<OsString> {
        let own = script.parent().filter(|folder| folder.join("Project.toml").is_file());
        own.or(self.args.project.as_deref())
            .map(|folder| OsString::from_iter(["--project=".as_ref(), folder.as_os_str()]))
    }

    fn jlat(&self, subcommand: &str, script: &Path) -> Command {
        let mut command = self.harness.jlat(subcommand);
        command.env("JLAT_CACHE_DIR", self.harness.scratch("caches")).arg("--julia").arg(&self.julia);
        command.args(self.project(script)).arg(script);
        command
    }

    /// Prints one row, and returns the gains into a pipe and on a terminal, and their limit. That is the gain of running
    /// only the script's imports, which no cache of compiled code can pass.
    fn row(&self, name: String, script: &Path, [cost, size]: [String; 2], varies: bool) -> Result<[Option<f64>; 3]> {
        let (mut times, mut same, mut floor) = ([(); 4].map(|()| Vec::new()), true, Vec::new());
        let (text, imports) = (fs::read_to_string(script)?, self.harness.scratch("imports.jl"));
        let is_import = |line: &&str| line.starts_with("using ") || line.starts_with("import ");
        fs::write(&imports, text.split_inclusive('\n').filter(is_import).collect::<String>())?;
        let plain = |file: &Path| {
            let mut command = Command::new(&self.julia);
            command.args(self.project(script)).arg(file);
            command
        };
        for _ in 0..self.harness.runs.unwrap_or(3) {
            floor.push(self.time(plain(&imports), false)?.0);
            for stream in 0..if self.args.pipe_only { 1 } else { 2 } {
                let (plain_time, expected) = self.time(plain(script), stream == 1)?;
                let (cached_time, output) = self.time(self.jlat("run", script), stream == 1)?;
                times[2 * stream].push(plain_time);
                times[2 * stream + 1].push(cached_time);
                same &= output == expected;
            }
        }
        let gain =
            |plain: usize| (!times[plain].is_empty()).then(|| typical(&times[plain]) / typical(&times[plain + 1]));
        let gains = [gain(0), gain(2), Some(typical(&times[0]) / typical(&floor))];
        let [pipe, terminal, limit] = gains.map(|gain| gain.map(|gain| format!("{gain:.1}x")).unwrap_or_default());
        let output = match (same, varies) {
            (true, _) => "same",
            (false, true) => "varies anyway",
            (false, false) => "DIFFERS",
        };
        let [plain, cached] = [0, 1].map(|column| table::seconds(&times[column]));
        table::row(&[name, plain, cached, pipe, terminal, limit, cost, size, output.into()]);
        Ok(gains)
    }

    /// The seconds that a command took, and its stdout.
    fn time(&self, mut command: Command, on_terminal: bool) -> Result<(f64, Vec<u8>)> {
        let (reader, writer): (OwnedFd, OwnedFd) = if on_terminal {
            let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
            grantpt(&terminal).and_then(|()| unlockpt(&terminal))?;
            let screen = File::options().read(true).write(true).open(ptsname(&terminal, [])?.to_str()?)?;
            (terminal, screen.into())
        } else {
            io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?
        };
        let (stderr, description) = (self.harness.scratch("stderr"), format!("{command:?}"));
        command.stdin(Stdio::null()).stdout(writer).stderr(File::create(&stderr)?).env("TERM", "xterm");
        let start = Instant::now();
        let mut child = command.spawn()?;
        drop(command);
        let mut output = Vec::new();
        // A terminal ends with an error.
        let _ = File::from(reader).read_to_end(&mut output);
        let used = child.wait4()?;
        let time = if self.args.cpu_time { used.rusage.utime + used.rusage.stime } else { start.elapsed() };
        ensure!(used.status.success(), "{description} failed ({}):\n{}", used.status, fs::read_to_string(stderr)?);
        Ok((time.as_secs_f64(), output))
    }
}
