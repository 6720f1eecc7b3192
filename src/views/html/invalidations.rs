//! The page's invalidation trees.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Room;
use super::lexicon::Lexicon;
use crate::analysis::call_tree::Label;
use crate::analysis::recompilation::Recompilation;
use crate::model::{Cause, InstanceId, Nanos, Profile};
use crate::views::format::Seconds;
use crate::views::report::Site;

#[derive(Serialize)]
pub struct CauseRow {
    cause: String,
    #[serde(flatten)]
    site: Site,
    victims: usize,
    recompiled: usize,
    paid_s: Seconds,
    /// In pre-order: depth, label, and the time spent compiling it again.
    tree: Vec<(u32, usize, Option<Seconds>)>,
    left_out: usize,
}

pub fn row(profile: &Profile, found: &Recompilation, lexicon: &mut Lexicon, room: Room) -> CauseRow {
    let (cause, method) = match found.cause {
        Cause::Inserted(method) => (format!("a new method of `{}`", profile.function_name(method)), Some(method)),
        Cause::Removed(method) => (format!("a replaced method of `{}`", profile.function_name(method)), Some(method)),
        Cause::Binding(Some(name)) => (format!("a new value of `{}`", &profile[name]), None),
        Cause::Binding(None) => ("a new value of a global".to_owned(), None),
        Cause::Unknown => ("unknown".to_owned(), None),
    };
    let victims: Vec<_> = found.invalidations.iter().flat_map(|it| it.victims.iter().copied()).collect();
    // Thousands of victims that were never needed again would cost more to print than they tell.
    let room = if found.paid > 0 { room.cards } else { room.cards / 10 };
    let mut paid: FxHashMap<InstanceId, Nanos> = found.recompiled.iter().take(room / 4).copied().collect();
    let kept = worth_showing(&victims, |victim| paid.contains_key(&victim), room);
    let tree = kept
        .iter()
        .map(|&(victim, depth)| (depth, lexicon.label(Label::Instance(victim)), paid.remove(&victim).map(Seconds)));
    CauseRow {
        cause,
        site: Site::new(profile, method.map(|method| profile[method].location)),
        victims: found.victims,
        recompiled: found.recompiled.len(),
        paid_s: Seconds(found.paid),
        tree: tree.collect(),
        left_out: victims.len() - kept.len(),
    }
}

/// The paths to the victims that were compiled again, and then as many of the others as there is room for.
fn worth_showing(
    victims: &[(InstanceId, u32)],
    was_paid: impl Fn(InstanceId) -> bool,
    room: usize,
) -> Vec<(InstanceId, u32)> {
    let mut on_path = vec![false; victims.len()];
    // Going backwards, the next victim that is less deep than this is a callee of one on a path.
    let mut wanted_depth = 0;
    for (index, &(victim, depth)) in victims.iter().enumerate().rev() {
        on_path[index] = was_paid(victim) || depth < wanted_depth;
        if on_path[index] {
            wanted_depth = depth;
        }
    }
    let mut spare = room.saturating_sub(on_path.iter().filter(|&&is_on| is_on).count());
    let kept = victims
        .iter()
        .zip(on_path)
        .filter(|&(_, is_on)| is_on || spare.checked_sub(1).map(|left| spare = left).is_some());
    kept.map(|(&victim, _)| victim).take(room).collect()
}
