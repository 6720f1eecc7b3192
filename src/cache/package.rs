//! The Julia code that every cache holds a copy of, and the files that this code leaves for jlat.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../julia/cache/", $path)))),*] };
}

pub const LOAD: &str = include_str!("../../julia/cache/load.jl");

const FILES: [(&str, &str); 17] = embedded![
    "build.jl",
    "load.jl",
    "record.jl",
    "runtime.jl",
    "src/JlatCache.jl",
    "src/building.jl",
    "src/definitions.jl",
    "src/following.jl",
    "src/guards.jl",
    "src/internals.jl",
    "src/layers.jl",
    "src/lowered.jl",
    "src/recording.jl",
    "src/running.jl",
    "src/storage.jl",
    "src/syntax.jl",
    "src/terms.jl",
];

/// The build uses no more recordings than this, so that its time stays bounded.
const MOST_RECORDINGS: usize = 8;

pub fn version() -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    FILES.iter().for_each(|(_, text)| hasher.update(text.as_bytes()));
    hasher.finalize()
}

pub fn write_sources(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    FILES.iter().try_for_each(|(path, text)| Ok(fs::write(folder.join(path), text)?))
}

pub struct Recorded {
    /// How long the run spent on saving its recording.
    pub saving: Duration,
    pub precompiled_packages: bool,
    /// How many recordings the cache has, including those of earlier runs.
    pub recordings: usize,
}

/// Moves a run's new recording into `folder/recordings`, after those of the `earlier` cache. `None` if it left none.
pub fn take_recording(folder: &Path, earlier: Option<&Path>) -> Result<Option<Recorded>> {
    let Ok(notes) = fs::read_to_string(folder.join("new.time")) else { return Ok(None) };
    let (seconds, precompiled) = notes.split_once(' ').context("the recording is incomplete")?;
    let saving = Duration::try_from_secs_f64(seconds.parse()?).unwrap_or_default();
    fs::remove_file(folder.join("new.time"))?;

    let files = earlier.and_then(|earlier| fs::read_dir(earlier.join("recordings")).ok()).into_iter().flatten();
    let mut files: Vec<_> = files.flatten().map(|file| file.path()).collect();
    files.sort();
    let mut recordings: Vec<_> = files.iter().filter_map(|file| fs::read(file).ok()).collect();
    recordings.push(fs::read(folder.join("new"))?);
    fs::remove_file(folder.join("new"))?;
    let recordings = &recordings[recordings.len().saturating_sub(MOST_RECORDINGS)..];
    fs::create_dir(folder.join("recordings"))?;
    for (number, recording) in recordings.iter().enumerate() {
        fs::write(folder.join(format!("recordings/{number}.recording")), recording)?;
    }
    Ok(Some(Recorded { saving, precompiled_packages: precompiled == "true", recordings: recordings.len() }))
}

#[derive(Debug, Default, Serialize)]
pub struct Contents {
    /// Method instances in the layers for packages, and in those for the script.
    pub package_instances: usize,
    pub script_instances: usize,
    pub script_methods: usize,
    /// The definitions that are still compiled on each run.
    pub left: Vec<Left>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Left {
    pub file: String,
    pub line: usize,
    pub reason: String,
}

/// What the build says it has put in `folder`.
pub fn take_report(folder: &Path) -> Result<Contents> {
    let report = String::from_utf8_lossy(&fs::read(folder.join("report"))?).into_owned();
    fs::remove_file(folder.join("report"))?;
    let mut contents = Contents::default();
    for entry in report.split('\0').collect::<Vec<_>>().chunks_exact(4) {
        match *entry {
            ["layer", "packages", instances, _] => contents.package_instances += instances.parse::<usize>()?,
            ["layer", _, instances, methods] => {
                contents.script_instances += instances.parse::<usize>()?;
                contents.script_methods += methods.parse::<usize>()?;
            }
            [_, file, line, reason] => {
                let left = Left { file: file.into(), line: line.parse()?, reason: reason.into() };
                if !contents.left.iter().any(|it| (&it.file, it.line) == (&left.file, left.line)) {
                    contents.left.push(left);
                }
            }
            _ => {}
        }
    }
    Ok(contents)
}
