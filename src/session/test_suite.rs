//! A package's test suite, in the environment that `Pkg.test` would give it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Prepared, Program, Request};
use crate::toolchain::{self, Julia};

pub struct TestSuite {
    pub package_name: String,
    /// `test/runtests.jl`
    pub script: PathBuf,
    package: PathBuf,
    /// What the package and its tests depend on.
    needs: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Project {
    name: Option<String>,
    deps: BTreeMap<String, String>,
    targets: BTreeMap<String, Vec<String>>,
}

impl Project {
    fn of(folder: &Path) -> Result<Option<Self>> {
        let mut paths = ["JuliaProject.toml", "Project.toml"].into_iter().map(|name| folder.join(name));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        let read = || anyhow::Ok(toml::from_str(&fs::read_to_string(&path)?)?);
        read().map(Some).with_context(|| format!("cannot use {}", path.display()))
    }
}

impl TestSuite {
    /// The suite of the package in `folder`, or else of the nearest package above the working folder.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        let start = folder.unwrap_or(Path::new("."));
        let start = fs::canonicalize(start).with_context(|| format!("cannot find the folder {}", start.display()))?;
        for package in start.ancestors().take(if folder.is_some() { 1 } else { usize::MAX }) {
            let Some(Project { name: Some(package_name), deps, mut targets }) = Project::of(package)? else { continue };
            let script = package.join("test/runtests.jl");
            ensure!(script.is_file(), "{package_name} has no tests: {} is missing", script.display());
            let for_tests = match Project::of(&package.join("test"))? {
                Some(project) => project.deps.into_keys().collect(),
                None => targets.remove("test").unwrap_or_default(),
            };
            let needs = deps.into_keys().chain(for_tests).filter(|name| *name != package_name).collect();
            return Ok(Self { package_name, script, package: package.to_owned(), needs });
        }
        anyhow::bail!(
            "{} is not a Julia package; name a folder whose Project.toml has a `name`, as in `jlat test PACKAGE_DIR`",
            start.display()
        )
    }

    /// Pkg is not started when the standard library is all that is needed: it is slow, and wants a registry.
    /// Tests that use Pkg themselves may change the active project, so they always get a copy.
    pub fn prepare(&self, julia: &Julia, request: Request) -> Result<Prepared> {
        let scratch = tempfile::tempdir()?;
        let test_folder = self.package.join("test");
        let is_at_hand = |name: &String| name != "Pkg" && julia.has_standard_library(name);
        let (project, load_path) = if self.needs.iter().all(is_at_hand) {
            (self.package.clone(), "@:@stdlib")
        } else {
            toolchain::announce("Resolving", format_args!("the test environment of {}", self.package_name));
            let copy = scratch.path().join("environment");
            let script = include_str!("../../julia/test_environment.jl");
            Julia::output_of(julia.command(Some(self.package.as_os_str()), script).arg(&copy))
                .context("Pkg cannot set up the test environment, so `Pkg.test` would fail too")?;
            (if copy.exists() { copy } else { test_folder.clone() }, "@")
        };
        let request = Request {
            program: Program::Script(self.script.clone()),
            project: Some(project.into()),
            hidden_julia_args: vec!["--startup-file=no".into(), "--depwarn=yes".into()],
            env: vec![("JULIA_LOAD_PATH".into(), load_path.into())],
            working_dir: Some(test_folder),
            ..request
        };
        Ok(Prepared::with_scratch(request, scratch))
    }
}
