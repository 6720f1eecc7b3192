//! What `jlat invalidations` prints, with each victim's link to its function.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::lexicon::Lexicon;
use super::{Room, cut};
use crate::analysis::recompilation::Recompilation;
use crate::model::Profile;
use crate::views::invalidations::{CauseRow, InvalidationReport};

#[derive(Serialize)]
pub struct LinkedInvalidations {
    #[serde(flatten)]
    all: InvalidationReport,
    headline: String,
    /// For each victim of each cause, the index of its function in the table of functions.
    functions: Vec<Vec<Option<usize>>>,
    /// For each cause, how many of its invalidated instances the tree lacks. A tree may have one instance twice.
    unlisted: Vec<usize>,
    left_out: usize,
}

impl LinkedInvalidations {
    pub fn new(profile: &Profile, causes: &[Recompilation], lexicon: &Lexicon, room: Room) -> Self {
        // Thousands of victims that were never needed again would cost more to print than they tell.
        let victims = |rank: usize| match causes[rank].paid {
            _ if rank >= room.cards => 0,
            0 => room.cards / 20,
            _ => room.cards,
        };
        let mut all = InvalidationReport::of(profile, causes, victims);
        let headline = all.headline();
        let left_out = cut(&mut all.causes, room.cards);
        all.packages.truncate(room.rows);
        let functions = |cause: &CauseRow| cause.victims.iter().map(|it| lexicon.function_of(it.instance)).collect();
        let listed = |cause: &CauseRow| cause.victims.iter().map(|it| it.instance).collect::<FxHashSet<_>>().len();
        let unlisted = all.causes.iter().map(|cause| cause.invalidated - listed(cause)).collect();
        Self { functions: all.causes.iter().map(functions).collect(), all, headline, unlisted, left_out }
    }
}
