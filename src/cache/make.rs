//! `jlat cache`: records a run, builds package images from it, and checks that the script prints the same with them.
//! Only then does the new cache replace the script's earlier one.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::export::{copy, export};
use super::package::{self, Contents};
use super::store::Store;
use super::subject::Subject;
use crate::experiments::children::{Children, Finished};
use crate::experiments::proof::{Proof, prove};

pub struct Plan {
    pub proves: bool,
    pub export: Option<PathBuf>,
    /// The most that all caches may hold, in bytes.
    pub limit: u64,
}

/// The step that is about to start, for progress messages.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    Start { proves: bool },
    Prepare,
    Record,
    Build,
    Prove,
    Repeat,
}

#[derive(Debug, Serialize)]
pub struct Made {
    pub script: String,
    pub julia: String,
    pub exit_code: i32,
    pub proof: Proof,
    pub plain_s: f64,
    /// Whether the plain run also precompiled packages, which later plain runs would not.
    pub plain_precompiled: bool,
    pub cached_s: Option<f64>,
    pub build_s: f64,
    pub bytes: u64,
    pub recordings: usize,
    #[serde(flatten)]
    pub contents: Contents,
    /// The scripts whose caches were removed to make room.
    pub evicted: Vec<String>,
    pub exported_to: Option<String>,
}

/// An older Julia keeps a module's bindings where the cache's code cannot reach them.
const OLDEST_MINOR: u32 = 10;

pub fn make(subject: &Subject, plan: &Plan, on_step: impl Fn(Step)) -> Result<Made> {
    if let Some(option) = subject.uncacheable_option() {
        bail!("a script cannot be cached with Julia's option {}; leave it out", option.display());
    }
    ensure!(
        subject.julia.minor().is_none_or(|minor| minor >= OLDEST_MINOR),
        "a cache needs Julia 1.{OLDEST_MINOR} or later, and this is {}; name another with `--julia`",
        subject.julia.version
    );
    on_step(Step::Start { proves: plan.proves });

    let (store, children, input) = (Store::open()?, Children::new()?, Input::new());
    let draft = store.draft()?;
    let folder = draft.path();
    package::write_sources(folder)?;
    provide_runtime(subject, &store, &children, folder, || on_step(Step::Prepare))?;
    let run = |preload: Option<&str>| {
        children.run(subject.command(preload.map(|file| folder.join(file)).as_deref()), input.rewound()?)
    };

    on_step(Step::Record);
    let plain = run(Some("record.jl"))?;
    let earlier = store.current(subject).filter(|(entry, _)| entry.recorder == package::version());
    let Some(recorded) = package::take_recording(folder, earlier.as_ref().map(|(_, folder)| folder.as_path()))? else {
        bail!("the script ended with status {} before it could be recorded{}", plain.status, plain.quoted_error());
    };

    on_step(Step::Build);
    let built = children.run(subject.build_command(folder), None)?;
    ensure!(built.status == 0, "Julia could not build the images{}", built.quoted_error());
    let contents = package::take_report(folder)?;

    let (mut proof, mut cached_s) = (Proof::NotTried, None);
    if plan.proves {
        on_step(Step::Prove);
        let cached = run(Some("load.jl"))?;
        check_loaded(&cached)?;
        let again = || {
            on_step(Step::Repeat);
            run(None)
        };
        proof = prove(&plain, &cached, again).context("the cache was not kept")?;
        cached_s = Some(cached.time.as_secs_f64());
    }

    children.check_interrupt()?;
    let folder = folder.to_owned();
    let (entry, evicted) = store.publish(subject, draft, plan.limit)?;
    if let Some(destination) = &plan.export {
        export(&folder, destination)?;
    }
    Ok(Made {
        script: subject.typed.display().to_string(),
        julia: entry.julia,
        exit_code: plain.status,
        proof,
        plain_s: plain.time.saturating_sub(recorded.saving).as_secs_f64(),
        plain_precompiled: recorded.precompiled_packages,
        cached_s,
        build_s: built.time.as_secs_f64(),
        bytes: entry.bytes,
        recordings: recorded.recordings,
        contents,
        evicted: evicted.into_iter().map(|entry| entry.script).collect(),
        exported_to: plan.export.as_ref().map(|destination| destination.display().to_string()),
    })
}

/// Copies the image of jlat's own Julia code into `folder`. It is built once for each Julia and set of options.
fn provide_runtime(
    subject: &Subject,
    store: &Store,
    children: &Children,
    folder: &Path,
    on_first_use: impl Fn(),
) -> Result<()> {
    let (shared, lock) = store.runtime(&subject.key(package::version()))?;
    if !shared.join("images").exists() {
        on_first_use();
    }
    children.wait_for(&lock)?;
    package::write_sources(&shared)?;
    let mut command = subject.build_command(&shared);
    command.arg("runtime");
    let built = children.run(command, None)?;
    ensure!(built.status == 0, "Julia {} cannot make caches{}", subject.julia.version, built.quoted_error());
    Ok(copy(&shared.join("images"), &folder.join("images"))?)
}

fn check_loaded(cached: &Finished) -> Result<()> {
    let complaint =
        cached.stderr.lines().find_map(|line| line.strip_prefix("jlat: ")?.split_once("; run `jlat cache`"));
    match complaint {
        Some((problem, _)) => bail!("the cache was not kept, because it did not hold for a second run: {problem}"),
        None => Ok(()),
    }
}

/// jlat's stdin if it is a file, and where in it the script starts reading. Only a file can be read several times.
struct Input(Option<(File, u64)>);

impl Input {
    fn new() -> Self {
        let file = crate::platform::terminal::stdin_as_file().ok();
        let file = file.filter(|file| file.metadata().is_ok_and(|kind| kind.is_file()));
        Self(file.and_then(|mut file| file.stream_position().ok().map(|start| (file, start))))
    }

    fn rewound(&self) -> Result<Option<File>> {
        let Some((file, start)) = &self.0 else { return Ok(None) };
        let mut file = file.try_clone()?;
        file.seek(io::SeekFrom::Start(*start))?;
        Ok(Some(file))
    }
}
