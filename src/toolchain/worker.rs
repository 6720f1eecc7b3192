//! Provides the `jlat-worker` for a Julia minor version, building it from the sources inside `jlat` if need be.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Julia;
use super::cache::{self, Lock};

const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/worker_sources.rs"));

/// The versions of Julia whose objects the worker can read.
const MINORS: RangeInclusive<u32> = 10..=12;

/// The path of the worker for `julia`. An error is one line that says what is missing, and how to get it.
pub fn provide(julia: &Julia, afresh: bool) -> Result<PathBuf> {
    ensure!(crate::platform::HAS_WORKER, "the worker runs only on Linux and macOS");
    let minor = julia.minor().filter(|minor| MINORS.contains(minor)).with_context(|| {
        let (oldest, newest) = MINORS.into_inner();
        format!(
            "the worker knows Julia 1.{oldest} to 1.{newest}, and this is {}; name one with `--julia`",
            julia.version
        )
    })?;
    let series = format!("1.{minor}");
    // The name holds the Julia series and the hash of the sources, so a worker need not be started to see if it fits.
    let name = format!("jlat-worker-{series}-{}", env!("JLAT_WORKER_HASH"));
    let shipped = std::env::current_exe()?.with_file_name(&name);
    if shipped.is_file() {
        return Ok(shipped);
    }
    let folder = cache::cache_dir()?.join(format!("worker-{series}"));
    let worker = folder.join(name);
    if worker.is_file() {
        return Ok(worker);
    }
    ensure!(
        julia.version_header().is_file(),
        "Julia {} has no C headers ({} is missing); \
         install its development package, or name an official build with `--julia PATH`",
        julia.version,
        julia.version_header().display()
    );
    let needs = format!("Rust {} or later and a C compiler", env!("CARGO_PKG_RUST_VERSION"));
    ensure!(which::which("cargo").is_ok(), "there is no `cargo` to build the worker; install {needs}");
    let lock = Lock::acquire(&folder)?;
    if !worker.is_file() {
        let failed = folder.join(format!("failed-{}", env!("JLAT_WORKER_HASH")));
        let failure =
            format!("the worker for Julia {series} did not build; it takes {needs}, and `jlat doctor` tries again");
        ensure!(afresh || !failed.exists(), failure);
        cache::announce("Building", format_args!("the worker for Julia {series}; later runs reuse it"));
        let built = build(&lock, julia, &folder).inspect_err(|_| _ = fs::write(failed, "")).context(failure)?;
        let copy = folder.join("unfinished-copy");
        fs::copy(built, &copy)
            .and_then(|_| fs::rename(&copy, &worker))
            .with_context(|| format!("cannot write {}", worker.display()))?;
    }
    Ok(worker)
}

/// Builds the worker with cargo. The target folder stays, so that the worker of another jlat version recompiles only
/// one crate.
fn build(lock: &Lock, julia: &Julia, folder: &Path) -> Result<PathBuf> {
    let source = folder.join("source");
    unpack(&source)?;
    let messages = lock.output(
        Command::new("cargo")
            .args(["build", "--locked", "--bin", "jlat-worker", "--no-default-features", "--features", "worker"])
            .args(["--profile", "worker", "--message-format", "json-render-diagnostics", "--target-dir"])
            .arg(folder.join("target"))
            .env("JLRS_JULIA_DIR", julia.prefix())
            .current_dir(&source),
    )?;
    serde_json::Deserializer::from_slice(&messages)
        .into_iter::<serde_json::Value>()
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .context("cargo reported no executable")
}

fn unpack(source: &Path) -> Result<()> {
    cache::clear(source)?;
    // The manifest declares a library, of which the worker uses nothing.
    for &(name, contents) in SOURCES.iter().chain(&[("src/lib.rs", &[][..])]) {
        // Without a workspace of its own, the package would join any that encloses the cache.
        let ending: &[u8] = if name == "Cargo.toml" { b"\n[workspace]\n" } else { b"" };
        let path = source.join(name);
        cache::write_atomically(&path, &[contents, ending].concat())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
