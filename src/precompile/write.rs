//! `jlat precompile --write`: puts directives into a package, if they make its first use faster.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::audit::Audited;
use super::listing::{Listing, parts};
use super::package::Package;
use super::trial::{Build, Comparison, compare, own_runs};
use super::{BASE, Group, Plan};
use crate::analysis::Analysis;
use crate::experiments::Verdict;
use crate::experiments::children::Children;
use crate::experiments::rerun::Rerun;
use crate::experiments::users_files::Replacement;
use crate::toolchain::{Julia, Toolchain};

/// The step that is about to start, for progress messages.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    BuildBefore,
    BuildAfter { directives: usize },
    Measure,
}

/// Supplies the text of the directives' file and the progress messages.
pub trait Words {
    fn listing(&self, group: &Group) -> Listing;
    fn file(&self, package: &str, listing: &Listing) -> String;
    fn announce(&self, package: &str, step: Step);
    fn warn(&self, warning: &str);
}

#[derive(Debug, Serialize)]
pub struct Written {
    schema: u32,
    pub package: String,
    pub kept: bool,
    /// The files that were changed.
    pub files: Vec<PathBuf>,
    /// Whether the files that the scripts write were known, and so put back after each trial.
    pub outputs_restored: bool,
    /// The number of directives in the file, including those of earlier runs.
    pub directives: usize,
    /// The number of directives that compiled nothing, and were taken out again.
    pub dropped: usize,
    /// The packages with directives that this one cannot hold, since it does not load them.
    pub unrelated: Vec<String>,
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The package's directives that leave no usable code, including the new ones if they were kept.
    pub failed: Vec<Audited>,
}

/// `wanted` names the package and the groups to put in it. If it is empty, the package gets all that it can hold.
pub fn write(
    analyses: &[Analysis],
    plan: &Plan,
    wanted: &[String],
    words: &impl Words,
    toolchain: impl FnOnce(Julia) -> Result<Toolchain>,
) -> Result<Written> {
    let reruns = analyses.iter().map(|analysis| Rerun::of(analysis.profile)).collect::<Result<Vec<_>>>()?;
    let (rerun, children) = (&reruns[0], Children::new()?);
    let julia = |rerun: &Rerun| rerun.profile.run.julia_bindir.clone();
    ensure!(
        reruns.iter().all(|other| julia(other) == julia(rerun)),
        "`--write` takes profiles from one Julia at a time"
    );
    let package = Package::find(rerun, &analyses[0], wanted, &children)?;
    let name = package.name.as_str();
    let (path, earlier) = package.directives_file()?;
    if let Some(line) = earlier.as_deref().and_then(|text| Listing::foreign_line(text, name)) {
        bail!(
            "{} has a line that jlat did not write, and would lose: {line}\nMove it to another file.",
            path.display()
        );
    }
    let (entry, entry_before) = (package.entry_including(&path)?, fs::read(&package.entry)?);
    let entry = entry.map(|text| (package.entry.clone(), text));

    words.announce(name, Step::BuildBefore);
    let before = Build::new(&package, &[], rerun, &children)?;
    let can_hold = |group: &&Group| {
        [name, BASE].contains(&group.package) || before.dependencies.iter().any(|it| it == group.package)
    };
    let (groups, unrelated): (Vec<_>, Vec<_>) = plan.groups.iter().partition(can_hold);
    let mut listing = earlier.as_deref().map(Listing::parse).unwrap_or_default();
    let earlier_count = if entry.is_some() { 0 } else { listing.lines.len() };
    groups.into_iter().for_each(|group| listing.extend(words.listing(group)));
    ensure!(
        listing.lines.len() > earlier_count,
        "the run compiled nothing more that {name} could cache\n\
         `jlat precompile` lists what cannot be cached, and `--audit` says which directives did not take."
    );

    words.announce(name, Step::BuildAfter { directives: listing.lines.len() });
    let header = earlier.as_deref().map(Listing::authors_header).unwrap_or_default();
    let render = |listing: &Listing| header.clone() + &words.file(name, listing);
    let text = render(&listing);
    let edits = |text: String| [(path.clone(), text)].into_iter().chain(entry.clone()).collect::<Vec<_>>();
    let after = Build::new(&package, &edits(text.clone()), rerun, &children)?;
    let toolchain = toolchain(rerun.julia.clone())?;
    let outputs = own_runs(&reruns, &toolchain)?;
    if !outputs.were_watched {
        words.warn("without the exact probes, the files that the script writes are not put back after each run");
    }
    words.announce(name, Step::Measure);
    let mut failed = after.audit(rerun, &analyses[0], &outputs)?;
    failed.retain(|audited| audited.outcome.is_failure());
    let comparison = compare(before, after, &reruns, &outputs)?;

    let tried = listing.lines.len();
    let text = drop_idle(&mut listing, &mut failed, &path, &text, render);
    let kept = comparison.ratio.verdict() == Verdict::Faster;
    let edits = if kept { edits(text) } else { Vec::new() };
    failed.retain(|audited| kept || audited.file != path);
    children.check_interrupt()?;
    let is_unchanged = fs::read(&package.entry)? == entry_before && fs::read_to_string(&path).ok() == earlier;
    ensure!(is_unchanged || !kept, "{name} was edited during the trial, so nothing was written; run this again");
    for (path, text) in &edits {
        Replacement::prepare(path, text)
            .and_then(Replacement::commit)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Written {
        schema: 1,
        package: name.to_owned(),
        kept,
        outputs_restored: outputs.were_watched,
        files: edits.into_iter().map(|(path, _)| path).collect(),
        directives: listing.lines.len(),
        dropped: tried - listing.lines.len(),
        unrelated: unrelated.iter().map(|group| group.package.to_owned()).collect(),
        comparison,
        failed,
    })
}

/// Removes the directives that compiled nothing. Returns the file's new text, and updates the lines in `failed` to it.
fn drop_idle(
    listing: &mut Listing,
    failed: &mut Vec<Audited>,
    path: &Path,
    text: &str,
    render: impl Fn(&Listing) -> String,
) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let line_of = |audited: &Audited| lines.get(audited.line.checked_sub(1)?).copied().filter(|_| audited.file == path);
    let idle = failed.extract_if(.., |audited| audited.outcome.is_idle() && audited.file == path);
    let idle: Vec<&str> = idle.filter_map(|audited| Some(parts(line_of(&audited)?)?.0)).collect();
    listing.lines.retain(|(signature, _)| !idle.contains(&signature.as_str()));
    let text = render(listing);
    for audited in failed {
        let moved = line_of(audited).and_then(|old| text.lines().position(|line| line == old));
        audited.line = moved.map_or(audited.line, |position| position + 1);
    }
    text
}
