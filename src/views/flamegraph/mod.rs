//! Flamegraphs: which tree to draw, and its frames as folded stacks or as an SVG.

pub mod folded;
pub mod labels;
pub mod palette;
pub mod svg;

use anyhow::{Result, ensure};

use crate::analysis::call_tree::{CallTree, Scope};
use crate::model::Profile;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Coloring {
    #[default]
    Owner,
    Phase,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TreeOptions {
    pub scope: Scope,
    /// The stacks of `--sample` in place of timed work.
    pub sampled: bool,
    pub merged: bool,
    pub inverted: bool,
    pub coloring: Coloring,
}

impl TreeOptions {
    /// Fails if the run did not record what this shape draws.
    pub fn check(&self, profile: &Profile) -> Result<()> {
        ensure!(
            !self.sampled || !profile.samples.is_empty(),
            "this run has no samples; record some with `jlat profile --sample SCRIPT`"
        );
        Ok(())
    }

    /// The call tree to draw. In an inverted tree, a frame that is narrower than the total divided by `resolution` may
    /// be left without its callers.
    pub fn tree(&self, profile: &Profile, resolution: u64) -> Result<CallTree> {
        self.check(profile)?;
        let mut tree =
            if self.sampled { CallTree::of_samples(profile) } else { CallTree::of_work(profile, self.scope) };
        if self.merged {
            tree = tree.by_method(profile);
        }
        if self.inverted {
            // Phases are dropped, since as leaves they would become the roots, and split each costly function.
            if self.coloring == Coloring::Owner {
                tree = tree.without_phases();
            }
            tree = tree.inverted(tree.total() / resolution);
        }
        Ok(tree)
    }
}
