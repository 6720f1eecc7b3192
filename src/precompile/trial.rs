//! Measures a package without and with new directives. Both are copies, so an interrupted trial changes nothing.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::TempDir;

use super::audit::{Audited, audit};
use super::package::Package;
use super::rerun::{Rerun, fields, succeed};
use crate::analysis::Analysis;
use crate::experiments::children::{Children, Finished};
use crate::experiments::proof::prove;
use crate::experiments::statistics::typical;
use crate::experiments::{Ratio, Rounds};
use crate::model::seconds;

/// A copy of the package, with a depot of its own that holds its cache.
pub struct Build<'a> {
    package: &'a Package,
    children: &'a Children,
    folder: TempDir,
    precompile_s: f64,
    cache_bytes: u64,
    /// The packages that it loads, directly or not.
    pub dependencies: Vec<String>,
    /// The seconds of loading and of first use, in each round.
    rounds: Vec<[f64; 2]>,
}

/// What one build measured. The times of several scripts are added up.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Figures {
    /// From the end of loading to the end of the script.
    pub first_use_s: f64,
    pub load_s: f64,
    pub precompile_s: f64,
    pub cache_bytes: u64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Comparison {
    pub before: Figures,
    pub after: Figures,
    pub rounds: usize,
    /// After over before, for loading and first use together, since directives make loading slower.
    pub ratio: Ratio,
}

impl<'a> Build<'a> {
    /// Precompiles the package with these files in the place of its own.
    pub fn new(
        package: &'a Package,
        edits: &[(PathBuf, String)],
        rerun: &Rerun,
        children: &'a Children,
    ) -> Result<Self> {
        let (folder, dependencies, rounds) = (tempfile::tempdir()?, Vec::new(), Vec::new());
        let mut build = Self { package, children, folder, precompile_s: 0.0, cache_bytes: 0, dependencies, rounds };
        package.mirror(&build.mirror())?;
        for (path, text) in edits {
            fs::write(package.within(&build.mirror(), path), text)?;
        }
        fs::write(build.path("stopwatch.jl"), include_str!("../../julia/precompile/stopwatch.jl"))?;
        let mut command = rerun.code(include_str!("../../julia/precompile/build.jl"));
        build.point_to_copy(command.arg(&package.name).arg(&package.project));
        let answer = fields(&succeed(children, command, &format!("precompiling a copy of {}", package.name))?);
        let ([time, bytes], dependencies) = answer.split_first_chunk().context("Julia did not describe the cache")?;
        (build.precompile_s, build.cache_bytes, build.dependencies) =
            (time.parse()?, bytes.parse()?, dependencies.into());
        Ok(build)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn mirror(&self) -> PathBuf {
        self.path("copy").join(&self.package.name)
    }

    /// Makes Julia find the copy first. An empty entry at the end of the load path stands for Julia's usual ones.
    fn point_to_copy(&self, command: &mut Command) {
        let separator = if cfg!(windows) { ";" } else { ":" };
        let list = |first: &Path, rest: &OsString| OsString::from_iter([first.as_os_str(), separator.as_ref(), rest]);
        command.env("JULIA_LOAD_PATH", list(&self.mirror(), &env::var_os("JULIA_LOAD_PATH").unwrap_or_default()));
        command.env("JULIA_DEPOT_PATH", list(&self.path("depot"), &self.package.depots));
    }

    /// Audits the copy's directives, and reports them under the paths of the real package.
    pub fn audit(&self, rerun: &Rerun, analysis: &Analysis) -> Result<Vec<Audited>> {
        let mut audited = audit(rerun, analysis, self.package, self.children, |command| self.point_to_copy(command))?;
        for Audited { file, .. } in &mut audited {
            *file = self.package.root().join(file.strip_prefix(self.mirror()).unwrap_or(file));
        }
        Ok(audited)
    }

    fn run(&self, rerun: &Rerun) -> Result<(Finished, [f64; 2])> {
        let answer = self.path("answer");
        fs::write(&answer, "")?;
        let mut command = rerun.script(&self.path("stopwatch.jl"), &self.package.name, &answer);
        self.point_to_copy(&mut command);
        let finished = succeed(self.children, command, "the script")?;
        let times = fs::read_to_string(answer)?;
        let (load, first_use) = times.split_once(' ').context("the script ended without running Julia's exit hooks")?;
        Ok((finished, [seconds(load.parse()?), seconds(first_use.parse()?)]))
    }

    fn add_round(&mut self, reruns: &[Rerun]) -> Result<()> {
        let add = |sum: [f64; 2], rerun| self.run(rerun).map(|(_, times)| [sum[0] + times[0], sum[1] + times[1]]);
        self.rounds.push(reruns.iter().try_fold([0.0; 2], add)?);
        Ok(())
    }

    fn totals(&self) -> Vec<f64> {
        self.rounds.iter().map(|[load, first_use]| load + first_use).collect()
    }

    fn figures(&self) -> Figures {
        let [load_s, first_use_s] = [0, 1].map(|part| typical(&Vec::from_iter(self.rounds.iter().map(|it| it[part]))));
        Figures { first_use_s, load_s, precompile_s: self.precompile_s, cache_bytes: self.cache_bytes }
    }
}

/// Times the scripts with both builds in turn. Fails if the directives change what a script prints.
pub fn compare<'a>(mut before: Build<'a>, mut after: Build<'a>, reruns: &[Rerun]) -> Result<Comparison> {
    // These runs are not timed, because they also precompile the packages and extensions that depend on this one.
    for rerun in reruns {
        let again = || Ok(before.run(rerun)?.0);
        prove(&again()?, &after.run(rerun)?.0, again).context("the directives were not kept")?;
    }
    let Rounds { least, most } = Rounds::default();
    loop {
        let rounds = before.rounds.len() + 1;
        // Every other round goes backwards, which cancels a steady drift.
        for build in if rounds % 2 == 1 { [&mut before, &mut after] } else { [&mut after, &mut before] } {
            build.add_round(reruns)?;
        }
        let is_enough = |ratio: &Ratio| rounds >= most || rounds >= least && ratio.is_settled();
        if let Some(ratio) = Ratio::of(&before.totals(), &after.totals()).filter(is_enough) {
            return Ok(Comparison { before: before.figures(), after: after.figures(), rounds, ratio });
        }
    }
}
