//! Sets a run up so that Julia reads rewritten texts while the user's files stay as they are.
//!
//! A file that Julia parses is overlaid. A package under development is precompiled by another process, so Julia
//! finds a copy of it first, in which all but the source is a link.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::texts::Texts;
use crate::experiments::overlay::overlaid;
use crate::experiments::users_files::is_manifest;
use crate::model::Profile;
use crate::platform::files::{link, real_path};
use crate::session::Request;

pub struct Stage {
    pub request: Request,
    /// The folder of each package, with that of its copy.
    copies: Vec<(PathBuf, PathBuf)>,
    _folder: TempDir,
}

impl Stage {
    pub fn new(request: &Request, texts: &Texts, scratch: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch).context("cannot make a folder for the rewrite")?;
        let place = real_path(folder.path())?;
        let parsed = texts.0.iter().filter(|(_, text)| !text.is_precompiled);
        let mut request = overlaid(request, parsed.map(|(path, text)| (&path[..], &text.rewritten[..])), &place)?;
        let mut copies: Vec<(PathBuf, PathBuf)> = Vec::new();
        let precompiled = texts.0.iter().filter(|(_, text)| text.is_precompiled);
        for package in precompiled.filter_map(|(path, _)| package_of(Path::new(path))) {
            if copies.iter().all(|(known, _)| known != package) {
                let copy = place.join(format!("package-{}", copies.len()));
                mirror(package, &copy, texts).with_context(|| format!("cannot copy {}", package.display()))?;
                copies.push((package.to_owned(), copy));
            }
        }
        if !copies.is_empty() {
            request.env.extend(environment(&copies, &place.join("depot"))?);
        }
        Ok(Self { request, copies, _folder: folder })
    }

    pub fn precompiles(&self) -> bool {
        !self.copies.is_empty()
    }

    /// The user's file that a path in a run on this stage stands for.
    pub fn users_path(&self, path: &str) -> String {
        let mut originals = self.copies.iter().filter_map(|(package, copy)| {
            Some(package.join(Path::new(path).strip_prefix(copy).ok()?).display().to_string())
        });
        originals.next().unwrap_or_else(|| path.to_owned())
    }

    /// The path of a rewritten file for which the run read some other text, if there is one.
    pub fn missed(&self, texts: &Texts, profile: &Profile) -> Option<String> {
        profile.user_files().into_iter().find_map(|file| {
            let path = self.users_path(&profile[file]);
            (profile.source(file)? != texts.0.get(&path)?.rewritten).then_some(path)
        })
    }
}

fn package_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| ["Project.toml", "JuliaProject.toml"].iter().any(|name| folder.join(name).is_file()))
}

fn mirror(folder: &Path, copy: &Path, texts: &Texts) -> Result<()> {
    fs::create_dir(copy)?;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let (source, target) = (folder.join(&name), copy.join(&name));
        match texts.0.iter().find(|(path, _)| Path::new(path).starts_with(&source)) {
            Some((path, text)) if source == Path::new(path) => fs::write(target, &text.rewritten)?,
            Some(_) => mirror(&source, &target, texts)?,
            // Through a link to a package's main file, Julia would accept the cache of the original.
            None if (name == "src" || name == "ext") && source.is_dir() => mirror(&source, &target, texts)?,
            None if source.extension().is_some_and(|kind| kind == "jl") && source.is_file() => {
                fs::copy(source, target)?;
            }
            // The user's environment says where the dependencies are. Relative paths in a manifest would not.
            None if is_manifest(&name) => {}
            None => link(source, target)?,
        }
    }
    Ok(())
}

/// The copies come first in the load path. Their caches get a depot of their own, or they would replace the user's.
fn environment(copies: &[(PathBuf, PathBuf)], depot: &Path) -> Result<[(OsString, OsString); 2]> {
    // An empty entry stands for Julia's default depots, but omits `~/.julia` unless it comes first.
    let entries = |name| std::env::split_paths(&std::env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let mut depots = entries("JULIA_DEPOT_PATH");
    if depots.first().is_none_or(|first| first.as_os_str().is_empty()) {
        depots.insert(0, std::env::home_dir().unwrap_or_default().join(".julia"));
    }
    fs::create_dir(depot)?;
    // `startup.jl` and packages' scratch spaces are looked for in the first depot only.
    for shared in ["config", "scratchspaces"].into_iter().filter(|name| depots[0].join(name).is_dir()) {
        link(std::path::absolute(depots[0].join(shared))?, depot.join(shared))?;
    }
    let projects = copies.iter().map(|(_, copy)| copy.clone()).chain(entries("JULIA_LOAD_PATH"));
    Ok([
        ("JULIA_LOAD_PATH".into(), std::env::join_paths(projects)?),
        ("JULIA_DEPOT_PATH".into(), std::env::join_paths([depot.to_owned()].into_iter().chain(depots))?),
    ])
}
