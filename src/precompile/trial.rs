//! Measures a package without and with new directives. Both are copies, so an interrupted trial changes nothing.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use tempfile::TempDir;

use super::audit::{Audited, audit};
use super::package::Package;
use crate::analysis::Analysis;
use crate::experiments::children::{Children, Finished};
use crate::experiments::copies::Copies;
use crate::experiments::outputs::Outputs;
use crate::experiments::proof::prove;
use crate::experiments::rerun::{Rerun, fields, succeed};
use crate::experiments::statistics::typical;
use crate::experiments::{Ratio, Rounds, Runner};
use crate::model::{Tier, seconds};
use crate::toolchain::{Toolchain, announce};

/// A copy of the package, with a depot of its own that holds its cache.
pub struct Build<'a> {
    package: &'a Package,
    children: &'a Children,
    folder: TempDir,
    copy: Copies,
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
        let folder = tempfile::tempdir()?;
        let copy = Copies::new(std::slice::from_ref(&package.project), edits, folder.path(), rerun, children)?;
        fs::write(folder.path().join("stopwatch.jl"), include_str!("../../julia/precompile/stopwatch.jl"))?;
        let mut command = rerun.code(include_str!("../../julia/precompile/build.jl"));
        command.arg(&package.name).arg(&package.project).envs(copy.env.clone());
        let answer = fields(&succeed(children, command, &format!("precompiling a copy of {}", package.name))?);
        let ([time, bytes], dependencies) = answer.split_first_chunk().context("Julia did not describe the cache")?;
        let (precompile_s, cache_bytes, dependencies) = (time.parse()?, bytes.parse()?, dependencies.into());
        Ok(Self { package, children, folder, copy, precompile_s, cache_bytes, dependencies, rounds: Vec::new() })
    }

    /// Runs a script with the copy, and then puts `kept` back, however the run ended.
    fn run_script(&self, mut command: Command, kept: &Outputs) -> Result<Finished> {
        command.envs(self.copy.env.clone());
        let finished = succeed(self.children, command, "the script");
        kept.restore().and(finished)
    }

    /// Audits the copy's directives, and reports them under the paths of the real package.
    pub fn audit(&self, rerun: &Rerun, analysis: &Analysis, kept: &Outputs) -> Result<Vec<Audited>> {
        let mut audited = audit(rerun, analysis, self.package, |command| self.run_script(command, kept))?;
        audited.iter_mut().for_each(|it| it.file = self.copy.users_path(&it.file));
        Ok(audited)
    }

    fn run(&self, rerun: &Rerun, kept: &Outputs) -> Result<(Finished, [f64; 2])> {
        let [stopwatch, answer] = ["stopwatch.jl", "answer"].map(|name| self.folder.path().join(name));
        fs::write(&answer, "")?;
        let finished = self.run_script(rerun.script(&stopwatch, &self.package.name, &answer), kept)?;
        let times = fs::read_to_string(answer)?;
        let (load, first_use) = times.split_once(' ').context("the script ended without running Julia's exit hooks")?;
        Ok((finished, [seconds(load.parse()?), seconds(first_use.parse()?)]))
    }

    fn add_round(&mut self, reruns: &[Rerun], kept: &Outputs) -> Result<()> {
        let add = |sum: [f64; 2], rerun| self.run(rerun, kept).map(|(_, it)| [sum[0] + it[0], sum[1] + it[1]]);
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

/// Runs each script once as its user would, and returns the files that they wrote, for later runs to put back.
pub fn own_runs(reruns: &[Rerun], toolchain: &Toolchain) -> Result<Outputs> {
    let mut kept = Outputs::default();
    // No other probes see the files, so with those a run would only repeat the script's side effects.
    if toolchain.tier != Tier::Exact {
        return Ok(kept);
    }
    announce("Running", "each profile's script once, to see which files it writes");
    for rerun in reruns {
        let trial = Runner::new(toolchain.clone())?.keeping_outputs().run(&rerun.request(), |_| {})?;
        if let Some(failure) = trial.failure() {
            bail!("the script {failure}");
        }
        kept.extend(trial.files);
    }
    Ok(kept)
}

/// Times the scripts with both builds in turn. Fails if the directives change what a script prints.
pub fn compare<'a>(
    mut before: Build<'a>,
    mut after: Build<'a>,
    reruns: &[Rerun],
    kept: &Outputs,
) -> Result<Comparison> {
    // These runs are not timed, because they also precompile the packages and extensions that depend on this one.
    for rerun in reruns {
        let again = || Ok(before.run(rerun, kept)?.0);
        prove(&again()?, &after.run(rerun, kept)?.0, again).context("the directives were not kept")?;
    }
    let Rounds { least, most } = Rounds::default();
    loop {
        let rounds = before.rounds.len() + 1;
        // Every other round goes backwards, which cancels a steady drift.
        for build in if rounds % 2 == 1 { [&mut before, &mut after] } else { [&mut after, &mut before] } {
            build.add_round(reruns, kept)?;
        }
        let is_enough = |ratio: &Ratio| rounds >= most || rounds >= least && ratio.is_settled();
        if let Some(ratio) = Ratio::of(&before.totals(), &after.totals()).filter(is_enough) {
            return Ok(Comparison { before: before.figures(), after: after.figures(), rounds, ratio });
        }
    }
}
