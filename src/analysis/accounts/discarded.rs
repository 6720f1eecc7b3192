//! Groups the invalidations that made code compile again by who can prevent them: the user, or packages.

use super::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::recompilation::Recompilation;
use crate::analysis::thresholds::{MAX_POSITIONS, NESTING_REACH, SHORTLIST};
use crate::model::{Activity, Cause, MethodId, Nanos, Profile, Type, TypeId};

/// Invalidations that have one cure.
pub struct Invalidations<'p> {
    pub culprit: Culprit,
    /// Whether most of the cost is code that this run had compiled already, as opposed to code from a cache.
    pub was_compiled_here: bool,
    /// Costliest first.
    pub causes: Vec<Recompilation<'p>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    /// A definition or a statement of the user's.
    User,
    /// The methods that packages add as they load.
    Packages,
}

/// Returns the suspects that the user's code caused, and then those that packages caused.
pub(super) fn find<'p>(clues: &Clues<'p>, causes: Vec<Recompilation<'p>>) -> (Vec<Suspect<'p>>, Vec<Suspect<'p>>) {
    let mut groups: Vec<Invalidations> = Vec::new();
    for cause in causes.into_iter().filter(|cause| cause.paid > 0) {
        let (culprit, was_compiled_here) = (culprit_of(clues, &cause), was_compiled_here(clues, &cause));
        // The user's methods that invalidate the same code have one cure. So do all the causes in packages.
        let costliest = cause.recompiled.first().map(|&(victim, _)| victim);
        let hit_the_same = |group: &Invalidations| {
            group.causes[0].recompiled.iter().take(SHORTLIST).any(|&(victim, _)| Some(victim) == costliest)
        };
        let is_crowded = groups.len() >= SHORTLIST;
        let same = groups.iter_mut().find(|group| match culprit {
            Culprit::Packages => group.culprit == culprit && group.was_compiled_here == was_compiled_here,
            Culprit::User => group.culprit == culprit && (is_crowded || hit_the_same(group)),
        });
        match same {
            Some(group) => group.causes.push(cause),
            None => groups.push(Invalidations { culprit, was_compiled_here, causes: vec![cause] }),
        }
    }
    let (own, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.culprit == Culprit::User);
    let suspect = |mut group: Invalidations<'p>| {
        let nodes = group.causes.iter_mut().flat_map(|cause| std::mem::take(&mut cause.nodes)).collect();
        Suspect { evidence: Evidence::Invalidations(group), nodes }
    };
    (own.into_iter().map(suspect).collect(), others.into_iter().map(suspect).collect())
}

fn culprit_of(clues: &Clues, cause: &Recompilation) -> Culprit {
    let is_users = match (cause.cause, cause.method()) {
        (Cause::Unknown, _) => false,
        // A package under development counts as any other package, unless its method is type piracy.
        (_, Some(method)) if clues.is_users(method) => clues.is_scripts(method) || is_piracy(clues.profile, method),
        (Cause::Inserted(_), _) => false,
        _ => {
            cause.replacement.is_none()
                && !cause.invalidations.iter().any(|one| one.on_load)
                && !is_in_import(clues, cause)
        }
    };
    if is_users { Culprit::User } else { Culprit::Packages }
}

fn is_in_import(clues: &Clues, cause: &Recompilation) -> bool {
    let at = cause.invalidations.first().map_or(0, |first| first.at);
    let is_step = |activity: Activity| matches!(activity, Activity::Statement(_) | Activity::Import { .. });
    clues.last_before(at, is_step).is_some_and(|node| matches!(node.activity, Activity::Import { .. }))
}

fn was_compiled_here(clues: &Clues, cause: &Recompilation) -> bool {
    let at = cause.invalidations.last().map_or(0, |last| last.at);
    let earlier = cause.recompiled.iter().filter(|&&(victim, _)| {
        // Code compiled during loading is left out, since no order of the imports would spare it.
        clues
            .analysis
            .entry_of(victim)
            .is_some_and(|first| first.start < at && !clues.profile[first.host].phase.is_loading())
    });
    2 * earlier.map(|&(_, time)| time).sum::<Nanos>() > cause.paid
}

/// Whether a method is type piracy: it can be called with no function or type that its own package defines.
pub fn is_piracy(profile: &Profile, method: MethodId) -> bool {
    let package = profile.package_of(method);
    !profile.parameters(profile[method].signature).iter().any(|&of| is_own(profile, package, of, NESTING_REACH))
}

fn is_own(profile: &Profile, package: &str, of: TypeId, depth: usize) -> bool {
    let within = |&part: &TypeId| depth > 0 && is_own(profile, package, part, depth - 1);
    match &profile[profile.body_of(of)] {
        Type::Data { name, parameters, .. } => {
            profile.package_of_type(*name) == package || parameters.iter().take(MAX_POSITIONS).any(within)
        }
        Type::Union(members) => members.iter().take(MAX_POSITIONS).all(within),
        Type::Var { upper, .. } => within(upper),
        _ => false,
    }
}
