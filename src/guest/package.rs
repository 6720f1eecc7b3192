//! The source of `JLat`, which jlat carries, and its precompiled images in jlat's cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::command_line::CommandLine;
use super::literal;
use crate::toolchain::{Julia, Lock, announce, cache_dir, file_identity, hash, write_atomically};

const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/guest_sources.rs"));
const LOADER: &str = include_str!("../../julia/load_guest.jl");

/// Writes the package into `folder`, which becomes its root.
pub fn unpack(folder: &Path) -> Result<()> {
    for &(name, contents) in SOURCES {
        let path = folder.join(Path::new(name).strip_prefix("julia/JLat")?);
        write_atomically(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The package in jlat's cache, in a folder that serves Julia both as a load path and as a depot.
pub struct Package {
    folder: PathBuf,
}

impl Package {
    pub fn provide() -> Result<Self> {
        let folder = cache_dir()?.join("guest").join(env!("JLAT_GUEST_HASH"));
        let stamp = folder.join("unpacked");
        if !stamp.exists() {
            let _lock = Lock::acquire(&folder)?;
            // Another jlat may have unpacked it meanwhile. Writing the files again would make Julia's image stale.
            if !stamp.exists() {
                unpack(&folder.join("JLat"))?;
                std::fs::remove_file(folder.join("JLat/src/session/precompiled.jl"))?;
                write_atomically(&stamp, b"")?;
            }
        }
        Ok(Self { folder })
    }

    /// Builds the image that a Julia with these arguments will load, so that its time is not taken for the script's.
    pub fn precompile(&self, julia: &Path, arguments: &[OsString], is_announced: bool) -> Result<()> {
        let options = CommandLine::parse(arguments).options_for_images();
        let stamp = self.folder.join(format!("built-{:016x}", hash((julia, file_identity(julia), &options))));
        // No lock is needed: Julia lets only one process build the image, or else keeps the last one's.
        if !stamp.exists() {
            if is_announced {
                announce("Precompiling", "the guest recorder for this Julia; later runs reuse it");
            }
            let mut command = Command::new(julia);
            command.args(options).args(["--startup-file=no", "-e", &self.loading(true)]);
            Julia::output_of(&mut command).context("this Julia cannot load the guest recorder")?;
            write_atomically(&stamp, b"")?;
        }
        Ok(())
    }

    /// A Julia expression whose value is the module. With `builds`, it writes the image first if there is none.
    pub(super) fn loading(&self, builds: bool) -> String {
        format!("let folder = {}, builds = {builds}\n{LOADER}end", literal(&self.folder))
    }
}
