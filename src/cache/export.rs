//! Copies a cache to a folder of the user's, where `julia -L load.jl` can use it without jlat.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

/// What a cache consists of. Nothing else in the destination is touched.
const PARTS: [&str; 8] = ["build.jl", "load.jl", "runtime.jl", "index", "src", "layers", "recordings", "images"];

/// Refuses a folder in which the user's own files could be replaced. Call it before any long work.
pub fn check_destination(destination: &Path) -> Result<()> {
    let name = destination.display();
    ensure!(!destination.is_file(), "{name} is a file; give `-o` a new or empty folder");
    let is_empty = fs::read_dir(destination).map_or(true, |mut files| files.next().is_none());
    let is_earlier_export = ["src/JlatCache.jl", "index"].iter().all(|part| destination.join(part).is_file());
    ensure!(is_empty || is_earlier_export, "{name} holds other files; give `-o` a new or empty folder");
    Ok(())
}

pub fn export(cache: &Path, destination: &Path) -> Result<()> {
    let write = || {
        fs::create_dir_all(destination)?;
        for part in PARTS {
            // Every file of jlat's in `src` is replaced, and the user may have added one.
            if part != "src" && destination.join(part).is_dir() {
                fs::remove_dir_all(destination.join(part))?;
            }
            if cache.join(part).exists() {
                copy(&cache.join(part), &destination.join(part))?;
            }
        }
        io::Result::Ok(())
    };
    write().with_context(|| format!("cannot write to {}", destination.display()))
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|part| part.and_then(|part| copy(&part.path(), &to.join(part.file_name()))))
}
