//! The calls that sent running code into the compiler, by the place that made them.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::selection::Selection;
use super::{Analysis, Entry};
use crate::model::{Frame, FrameKind, InstanceId, Location, Nanos, Profile, TOP_LEVEL_FRAME};

/// How running code reached a callee that inference had not seen coming.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Route {
    /// Top-level code is not inferred ahead.
    TopLevel,
    Splat,
    Dispatch,
}

pub struct DispatchSite<'p> {
    pub call: Route,
    /// The frame that made the call.
    pub caller: Option<&'p Frame>,
    /// The innermost line of the user's code that led to it.
    pub line: Option<Location>,
    /// Instances of one function.
    pub callees: Vec<InstanceId>,
    /// The time of the callees and all that they led to.
    pub total: Nanos,
}

impl Entry {
    /// How the compiler was reached, and from which frame.
    pub fn call<'p>(&self, profile: &'p Profile) -> (Route, Option<&'p Frame>) {
        let innermost = profile.frames_of(self.stack).next();
        let caller = profile.frames_of(self.stack).find(|frame| frame.kind != FrameKind::Splat);
        let call = match caller {
            _ if innermost.is_some_and(|frame| frame.kind == FrameKind::Splat) => Route::Splat,
            Some(frame) if profile[frame.function] != *TOP_LEVEL_FRAME => Route::Dispatch,
            _ => Route::TopLevel,
        };
        (call, caller)
    }
}

impl<'p> Analysis<'p> {
    /// The sites, costliest first. With a selection, only the calls to a selected method or from within one count.
    pub fn dispatch_sites(&self, selection: Option<&Selection>) -> Vec<DispatchSite<'p>> {
        let profile = self.profile;
        let running = selection.map(|selection| stacks_through(profile, selection)).unwrap_or_default();
        let is_wanted = |entry: &&Entry| {
            let is_within = || entry.stack.is_some_and(|stack| running[stack.0 as usize]);
            selection.is_none_or(|selection| selection.has(entry.instance) || is_within())
        };
        let mut positions = FxHashMap::default();
        let mut counted = FxHashSet::default();
        let mut sites: Vec<DispatchSite> = Vec::new();
        for entry in self.entries.iter().filter(is_wanted) {
            // Neither top-level code nor a macro is reached by a call.
            let callee = profile.method_of(entry.instance).filter(|method| !profile[method.name].starts_with('@'));
            let Some(callee) = callee else { continue };
            let ((call, caller), line) = (entry.call(profile), entry.line);
            let key = (call, caller.map(|frame| (frame.function, frame.location)), line, callee.function);
            let position = *positions.entry(key).or_insert_with(|| {
                sites.push(DispatchSite { call, caller, line, callees: Vec::new(), total: 0 });
                sites.len() - 1
            });
            sites[position].callees.extend(counted.insert((position, entry.instance)).then_some(entry.instance));
            sites[position].total += entry.total;
        }
        sites.sort_by_key(|site| Reverse(site.total));
        sites
    }
}

/// For each stack, whether a selected method is on it. A frame that was inlined is known by its name only.
fn stacks_through(profile: &Profile, selection: &Selection) -> Vec<bool> {
    let names: FxHashSet<_> = selection.methods().map(|method| profile[method].name).collect();
    let mut through: Vec<bool> = Vec::with_capacity(profile.stacks.len());
    for stack in &profile.stacks {
        let frame = &profile[stack.frame];
        let is_selected = frame.instance.map_or_else(|| names.contains(&frame.function), |id| selection.has(id));
        through.push(is_selected || stack.caller.is_some_and(|caller| through[caller.0 as usize]));
    }
    through
}
