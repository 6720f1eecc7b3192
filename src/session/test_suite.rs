//! Finds a package's test suite, and makes the request that runs it in the environment that `Pkg.test` would give it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Prepared, Program, Request, Stream};
use crate::platform::files;
use crate::toolchain::{self, Julia};

/// The options of `Pkg.test` that are not Julia's default. Its forced bounds checks are left out, since they would need
/// other caches and other code than the package's users get.
const OPTIONS: [&str; 3] = ["--warn-overwrite=yes", "--depwarn=yes", "--startup-file=no"];
/// How long `Pkg.test` waits for interrupted tests to end.
const PATIENCE: Duration = Duration::from_secs(4);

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
        let start = files::real_path(start).with_context(|| format!("cannot find the folder {}", start.display()))?;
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

    pub fn prepare(&self, julia: &Julia, request: Request) -> Result<Prepared> {
        let scratch = tempfile::tempdir()?;
        let test_folder = self.package.join("test");
        let environment = self.environment(julia, scratch.path().join("environment"))?.unwrap_or(test_folder.clone());
        let load_path = env::join_paths([Path::new("@"), &environment])
            .with_context(|| format!("Julia cannot load from {}", environment.display()))?;
        let mut variables = vec![("JULIA_LOAD_PATH".into(), load_path)];
        variables.extend(absolute_depots().map(|depots| ("JULIA_DEPOT_PATH".into(), depots)));
        let request = Request {
            program: Program::Script(self.script.clone()),
            is_included: true,
            hidden_julia_args: OPTIONS.map(Into::into).into(),
            env: variables,
            env_removed: vec!["JULIA_PROJECT".into()],
            working_dir: Some(test_folder),
            stdin: Stream::Null,
            patience: Some(PATIENCE),
            ..request
        };
        Ok(Prepared::with_scratch(request, scratch))
    }

    /// Writes the environment to `folder`. `None` in a workspace, whose test folder is the environment.
    ///
    /// Pkg is not started when the standard library is all that is needed: it is slow, and wants a registry.
    fn environment(&self, julia: &Julia, folder: PathBuf) -> Result<Option<PathBuf>> {
        let run = |script: &str| {
            Julia::output_of(julia.command(Some(self.package.as_os_str()), script).arg(&folder).args(&self.needs))
        };
        if self.needs.iter().all(|name| julia.has_standard_library(name)) {
            run(include_str!("../../julia/test_environment_without_pkg.jl"))
                .context("cannot set up the test environment")?;
        }
        if !folder.exists() {
            toolchain::announce("Resolving", format_args!("the test environment of {}", self.package_name));
            run(include_str!("../../julia/test_environment.jl"))
                .context("Pkg cannot set up the test environment, so `Pkg.test` would fail too")?;
        }
        Ok(folder.exists().then_some(folder))
    }
}

/// `JULIA_DEPOT_PATH` with its relative entries made absolute, since the tests run in another folder. `None` if it has
/// no such entry.
fn absolute_depots() -> Option<OsString> {
    let depots: Vec<_> = env::split_paths(&env::var_os("JULIA_DEPOT_PATH")?).collect();
    // An empty entry stands for Julia's defaults, and `~` for the home folder.
    let moves = |depot: &PathBuf| depot.is_relative() && !depot.as_os_str().is_empty() && !depot.starts_with("~");
    let here = env::current_dir().ok().filter(|_| depots.iter().any(moves))?;
    env::join_paths(depots.into_iter().map(|depot| if moves(&depot) { here.join(depot) } else { depot })).ok()
}
