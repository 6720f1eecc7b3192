//! The inference tree of the portable probes. Frames with durations from the compiler's own timers go in, and the steps
//! of a `Work` record come out.

use std::sync::OnceLock;

use super::Installed;
use crate::capture::record::{Activity, InstanceId, Nanos, Step};
use crate::julia::library::functions;
use crate::julia::object::Items;
use crate::julia::{Heap, Kept, layout, runtime};

functions! { Internal: SET_NEWLY_INFERRED = "jl_set_newly_inferred" fn(Kept); }

static NEWLY_INFERRED: OnceLock<Kept> = OnceLock::new();

/// Has Julia list each CodeInstance that it caches, callees before their callers.
pub fn track_newly_inferred() -> Installed {
    if NEWLY_INFERRED.get().is_none() {
        let set = SET_NEWLY_INFERRED.clone()?;
        layout::track_newly_inferred()?;
        let list = runtime::new_vector()?;
        // SAFETY: the function takes a rooted `Vector{Any}`.
        unsafe { set(*NEWLY_INFERRED.get_or_init(|| list)) };
    }
    Ok(())
}

pub fn newly_inferred(heap: Heap<'_>) -> Items<'_> {
    NEWLY_INFERRED.get().map_or(Items::none(heap), |list| list.get(heap).items())
}

#[derive(Default)]
pub struct Tree {
    pub frames: Vec<Frame>,
}

pub struct Frame {
    pub instance: InstanceId,
    pub caller: Option<usize>,
    pub exclusive: Nanos,
}

impl Tree {
    /// Takes out work that has spans of its own, which the compiler charged to `frame` or to one of its callers.
    pub fn deduct(&mut self, frame: usize, time: Nanos) {
        let callers = std::iter::successors(Some(frame), |&frame| self.frames[frame].caller);
        // Nine tenths is enough, since jlat's clock and the compiler's start and stop at slightly different moments.
        let large_enough = callers.clone().find(|&frame| self.frames[frame].exclusive >= time / 10 * 9);
        if let Some(host) = large_enough.or_else(|| callers.max_by_key(|&frame| self.frames[frame].exclusive)) {
            self.frames[host].exclusive = self.frames[host].exclusive.saturating_sub(time);
        }
    }

    pub fn into_steps(self) -> Vec<Step> {
        let mut callees = vec![Vec::new(); self.frames.len()];
        let mut pending = Vec::new();
        for (index, frame) in self.frames.iter().enumerate().rev() {
            match frame.caller {
                Some(caller) => callees[caller].push(index),
                None => pending.push((index, 0)),
            }
        }
        let mut steps = Vec::with_capacity(self.frames.len());
        while let Some((index, depth)) = pending.pop() {
            let Frame { instance, exclusive, .. } = self.frames[index];
            steps.push(Step { activity: Activity::Infer(instance), depth, exclusive });
            pending.extend(callees[index].iter().map(|&callee| (callee, depth + 1)));
        }
        steps
    }
}
