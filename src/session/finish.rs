//! Completes a capture after its worker has gone.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Program;
use crate::capture::reader::Reader;
use crate::capture::record::{Outcome, Record, Run};
use crate::capture::writer::{MAX_SOURCE_BYTES, Writer};

/// Drops a cut tail, adds the user's files that the worker never saw parsed, and ends with `outcome`.
pub fn finish(capture: &Path, run: &Run, program: &Program, outcome: Outcome) -> Result<()> {
    let file = File::options().read(true).append(true).open(capture)?;
    let mut reader = Reader::new(BufReader::new(&file))?;
    let mut names = Vec::new();
    let mut method_files = FxHashSet::default();
    let mut recorded = FxHashSet::default();
    let read = reader.read_available(|record| {
        match record {
            Record::Name(name) => names.push(name),
            Record::Method(method) => _ = method_files.insert(method.location.file),
            Record::Source { path, .. } => _ = recorded.insert(path),
            _ => {}
        }
        Ok(())
    });
    if let Err(damage) = read {
        tracing::warn!("the end of the profile is lost: {damage:#}");
    }
    file.set_len(reader.whole_bytes())?;

    let mut writer = Writer::new(&file);
    if let Program::Code(code) = program
        && !recorded.contains(&run.script)
    {
        writer.append(&Record::Source { path: run.script.clone(), text: code.clone() })?;
    }
    // A package under development loads from its precompiled image, so its text is only on disk.
    let julia_tree = Path::new(&run.julia_bindir).with_file_name("share").join("julia");
    let method_files = method_files.iter().filter_map(|file| names.get(file.0 as usize));
    let users_files = method_files.filter(|path| is_users(Path::new(path), &julia_tree));
    for path in users_files.chain([&run.script]).filter(|path| !recorded.contains(*path)).collect::<BTreeSet<_>>() {
        if let Some(text) = read_source(Path::new(path)) {
            writer.append(&Record::Source { path: path.clone(), text })?;
        }
    }
    // The outcome gets a chunk to itself, where the store finds it without reading the rest.
    writer.flush()?;
    writer.append(&Record::Outcome(outcome))?;
    Ok(writer.flush()?)
}

fn is_users(path: &Path, julia_tree: &Path) -> bool {
    // conda makes Julia's own tree the depot, so that is where its `dev` folder lies.
    let julias_own = path.starts_with(julia_tree) && !path.starts_with(julia_tree.join("dev"));
    !julias_own && !path.ancestors().any(is_installed_package)
}

/// `DEPOT/packages/NAME/SLUG`, as opposed to a folder in a repository that keeps its own code under `packages`.
fn is_installed_package(folder: &Path) -> bool {
    let slug = folder.file_name().unwrap_or_default().as_encoded_bytes();
    slug.len() == 5
        && slug.iter().all(u8::is_ascii_alphanumeric)
        && folder.ancestors().nth(2).is_some_and(|packages| packages.ends_with("packages"))
        && folder.join("src").is_dir()
}

fn read_source(path: &Path) -> Option<String> {
    let fits = |file: fs::Metadata| file.is_file() && file.len() <= MAX_SOURCE_BYTES as u64;
    let bytes = (path.is_absolute() && fs::metadata(path).is_ok_and(fits)).then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
