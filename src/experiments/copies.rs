//! Copies packages under development, so that a trial can precompile other texts for some of their files.
//!
//! In a copy, all but the source is a link.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::children::Children;
use super::rerun::{Rerun, fields, succeed};
use crate::platform::files::{link, real_path};

#[derive(Default)]
pub struct Copies {
    /// The folder of each package, with that of its copy.
    folders: Vec<(PathBuf, PathBuf)>,
    /// The variables that make Julia find the copies first.
    pub env: Vec<(OsString, OsString)>,
}

impl Copies {
    /// Copies the package of each project file into `place`, with these texts as some of its files.
    pub fn new(
        projects: &[PathBuf],
        texts: &[(PathBuf, String)],
        place: &Path,
        rerun: &Rerun,
        children: &Children,
    ) -> Result<Self> {
        let mut command = rerun.code(include_str!("../../julia/locate_manifests.jl"));
        command.args(projects);
        let answer = fields(&succeed(children, command, "looking for the package's dependencies")?);
        let (depots, manifests) = answer.split_first().context("Julia did not say where its depots are")?;
        let place = real_path(place)?;
        let numbered = projects.iter().enumerate().filter_map(|(number, project)| {
            Some((project.parent()?.to_owned(), place.join(format!("package-{number}"))))
        });
        let folders: Vec<_> = numbered.collect();
        for ((folder, copy), manifest) in folders.iter().zip(manifests) {
            mirror(folder, copy, texts).with_context(|| format!("cannot copy {}", folder.display()))?;
            // Julia looks for a package's dependencies no further than the environment that named them.
            if !manifest.is_empty() {
                copy_manifest(manifest.as_ref(), copy, &folders).with_context(|| format!("cannot copy {manifest}"))?;
            }
        }
        let env = environment(&folders, &place.join("depot"), env::split_paths(depots).collect())?;
        Ok(Self { folders, env })
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// The user's file that a path stands for, which is itself unless it lies in a copy.
    pub fn users_path(&self, path: &Path) -> PathBuf {
        let original = |(folder, copy): &(PathBuf, PathBuf)| Some(folder.join(path.strip_prefix(copy).ok()?));
        self.folders.iter().find_map(original).unwrap_or_else(|| path.to_owned())
    }
}

/// The project file in a folder, as Julia chooses it.
pub fn project_in(folder: &Path) -> Option<PathBuf> {
    ["JuliaProject.toml", "Project.toml"].iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn mirror(folder: &Path, copy: &Path, texts: &[(PathBuf, String)]) -> Result<()> {
    fs::create_dir(copy)?;
    for (path, text) in texts.iter().filter(|(path, _)| path.parent() == Some(folder)) {
        fs::write(copy.join(path.strip_prefix(folder)?), text)?;
    }
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let (source, target) = (folder.join(&name), copy.join(&name));
        // Through a link to a package's main file, Julia would accept the cache of the original.
        let has_code = name == "src" || name == "ext" || texts.iter().any(|(path, _)| path.starts_with(&source));
        match source.extension().and_then(|kind| kind.to_str()) {
            _ if target.exists() => {}
            _ if has_code && source.is_dir() => mirror(&source, &target, texts)?,
            Some("jl") if source.is_file() => _ = fs::copy(source, target)?,
            // Its relative paths would lead nowhere. The name may be `JuliaManifest-v1.12.toml`.
            Some("toml") if name.to_string_lossy().contains("Manifest") => {}
            _ => link(source, target)?,
        }
    }
    Ok(())
}

fn copy_manifest(manifest: &Path, copy: &Path, folders: &[(PathBuf, PathBuf)]) -> Result<()> {
    let mut entries = fs::read_to_string(manifest)?.parse::<toml::Table>()?.into();
    move_paths(&mut entries, &|path| {
        let path = manifest.with_file_name("").join(path);
        let copied = folders.iter().find(|(folder, _)| real_path(folder).ok() == real_path(&path).ok());
        copied.map_or(path, |(_, copy)| copy.clone())
    });
    Ok(fs::write(copy.join("Manifest.toml"), toml::to_string(&entries)?)?)
}

/// Changes the path of each developed package in a manifest.
fn move_paths(value: &mut toml::Value, moved: &impl Fn(&str) -> PathBuf) {
    match value {
        toml::Value::Array(items) => items.iter_mut().for_each(|item| move_paths(item, moved)),
        toml::Value::Table(table) => table.iter_mut().for_each(|(key, item)| match item {
            toml::Value::String(path) if key == "path" => *path = moved(path).to_string_lossy().into_owned(),
            _ => move_paths(item, moved),
        }),
        _ => {}
    }
}

/// The copies come first in the load path. Their caches get a depot of their own, or they would replace the user's.
fn environment(folders: &[(PathBuf, PathBuf)], own: &Path, depots: Vec<PathBuf>) -> Result<Vec<(OsString, OsString)>> {
    fs::create_dir(own)?;
    // `startup.jl` and packages' scratch spaces are looked for in the first depot only.
    for shared in ["config", "scratchspaces"].into_iter().filter(|name| depots[0].join(name).is_dir()) {
        link(depots[0].join(shared), own.join(shared))?;
    }
    // An empty entry stands for Julia's usual ones.
    let usual = env::var_os("JULIA_LOAD_PATH").unwrap_or_default();
    let projects = folders.iter().map(|(_, copy)| copy.clone()).chain(env::split_paths(&usual));
    Ok(vec![
        ("JULIA_LOAD_PATH".into(), env::join_paths(projects)?),
        ("JULIA_DEPOT_PATH".into(), env::join_paths([own.to_owned()].into_iter().chain(depots))?),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_the_new_texts_and_its_manifest_leads_to_the_other_copies() {
        let place = tempfile::tempdir().unwrap();
        let path = |name: &str| place.path().join(name);
        let manifest = "[[B]]\npath = '../b'\n[[C]]\npath = '../c'";
        for name in ["a/Manifest-v1.12.toml", "a/src/ManifestTools.jl", "a/src/in/old.jl", "b/data"] {
            fs::create_dir_all(path(name).parent().unwrap()).and_then(|()| fs::write(path(name), manifest)).unwrap();
        }
        let texts = ["a/src/in/old.jl", "a/src/new.jl"].map(|name| (path(name), "new".to_owned()));
        mirror(&path("a"), &path("A"), &texts).unwrap();
        copy_manifest(&path("a/Manifest-v1.12.toml"), &path("A"), &[(path("b"), path("B"))]).unwrap();

        let read = |name: &str| fs::read_to_string(path(name)).unwrap();
        assert_eq!(["A/src/in/old.jl", "A/src/new.jl"].map(read), ["new"; 2]);
        assert_eq!(["a/src/in/old.jl", "A/src/ManifestTools.jl"].map(read), [manifest; 2]);
        assert!(!path("a/src/new.jl").exists() && !path("A/Manifest-v1.12.toml").exists());
        let moved: toml::Table = read("A/Manifest.toml").parse().unwrap();
        let paths = ["B", "C"].map(|name| PathBuf::from(moved[name][0]["path"].as_str().unwrap()));
        assert_eq!(paths, [path("B"), path("a").join("../c")]);
    }
}
