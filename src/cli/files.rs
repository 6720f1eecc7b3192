//! Writes the files that are made from a profile: the HTML page and flamegraphs beside it, and those that `-o` names.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::analysis::Analysis;
use crate::rules::Diagnosis;
use crate::views::flamegraph::{TreeOptions, svg};
use crate::views::html;

const PAGE: &str = "report.html";
const FLAMEGRAPH: &str = "flamegraph.svg";
const SAMPLED: &str = "sampled.svg";

/// Writes the page and the pictures that go beside a saved capture, and returns their paths.
pub fn write_beside(capture: &Path, analysis: &Analysis, diagnosis: &Diagnosis) -> Result<Vec<PathBuf>> {
    let paths = [PAGE, FLAMEGRAPH, SAMPLED].map(|name| capture.with_file_name(name));
    let remove_all = || paths.iter().for_each(|path| _ = fs::remove_file(path));
    // The files show an earlier run. Writing new ones is also faster, since ext4 flushes a file that is overwritten.
    remove_all();
    write_views(paths.clone(), analysis, diagnosis).inspect_err(|_| remove_all())
}

fn write_views(
    [page, flamegraph, sampled]: [PathBuf; 3],
    analysis: &Analysis,
    diagnosis: &Diagnosis,
) -> Result<Vec<PathBuf>> {
    let profile = analysis.profile;
    // The two are made in parallel, since the user is waiting and Julia has left the other cores free.
    std::thread::scope(|scope| {
        let drawing = scope.spawn(|| write(&flamegraph, &svg::render_latency(analysis)?));
        write(&page, &html::render(analysis, diagnosis)?)?;
        drawing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    if profile.samples.is_empty() {
        return Ok(vec![page, flamegraph]);
    }
    write(&sampled, &svg::render(profile, &TreeOptions { sampled: true, ..TreeOptions::default() })?)?;
    Ok(vec![page, flamegraph, sampled])
}

pub fn write(path: &Path, contents: &str) -> Result<()> {
    create(path)?.write_all(contents.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses to overwrite a profile or a script, which a slip in the order of arguments would do.
pub fn create(path: &Path) -> Result<File> {
    let is_input = path.extension().is_some_and(|extension| extension == "jlat" || extension == "jl");
    ensure!(!(is_input && path.exists()), "{} would be overwritten; name another file", path.display());
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}
