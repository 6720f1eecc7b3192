//! The files that are made from a profile.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::model::Profile;
use crate::views::flamegraph::{Shape, svg};

const FLAMEGRAPH: &str = "flamegraph.svg";
const SAMPLED: &str = "sampled.svg";

/// Writes the pictures that go beside a saved capture, and returns their paths.
pub fn write_beside(capture: &Path, profile: &Profile) -> Result<Vec<PathBuf>> {
    let mut written = vec![capture.with_file_name(FLAMEGRAPH)];
    write(&written[0], &svg::render(profile, &Shape::default())?)?;
    let sampled = capture.with_file_name(SAMPLED);
    if profile.samples.is_empty() {
        // One that is there shows an earlier run.
        let _ = fs::remove_file(sampled);
    } else {
        write(&sampled, &svg::render(profile, &Shape { sampled: true, ..Shape::default() })?)?;
        written.push(sampled);
    }
    Ok(written)
}

pub fn write(path: &Path, contents: &str) -> Result<()> {
    create(path)?.write_all(contents.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses to overwrite a profile or a script, which a slip in the order of arguments would do.
pub fn create(path: &Path) -> Result<File> {
    let is_input = path.extension().is_some_and(|extension| extension == "jlat" || extension == "jl");
    ensure!(!(is_input && path.exists()), "{} would be overwritten; give `-o` another name", path.display());
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}
