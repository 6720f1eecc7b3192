//! Takes the running task's call stack. One that is too deep to unwind for each event is written as its two ends.
//!
//! The inner end is cheap. The outer end has the user's line, and is reached only by unwinding everything. So the outer
//! end is remembered with the return addresses that it left on the stack, and used again as far as those are still
//! there.

use super::shallow_stacks;
use super::stacks::{self, resolve_unknown};
use crate::capture::launch::monotonic_now;
use crate::capture::record::{Nanos, StackId};
use crate::julia::backtrace::{self, Entry, Footprint, LiveStack};
use crate::julia::runtime::statement_identity;

/// A stack up to this size is unwound in full. It has room for 4,096 frames at most.
const SHALLOW_BYTES: usize = 64 << 10;
/// The frames that are kept at each end, those of the runtime included.
const END_FRAMES: usize = 256;
/// Deeper stacks are unwound in full only while the total time for that is below this plus the run's time so far
/// divided by `SHARE_OF_RUN`.
const ALLOWANCE: Nanos = 20_000_000;
const SHARE_OF_RUN: Nanos = 50;

/// The outer end of a task's stack when it was last unwound in full.
pub struct OuterEnd {
    /// Outermost first, each with the stack up to that call.
    calls: Vec<(Footprint, Option<StackId>)>,
    /// The top-level statement then, if any frame was interpreted: return addresses do not show that the interpreter
    /// has moved on.
    statement: Option<(usize, u32)>,
}

/// Writes the Julia frames of the running task. Unwinding may collect garbage.
pub fn current() -> Option<StackId> {
    crate::julia::heap::reserve_stack();
    super::own_work(|| {
        let live = LiveStack::current();
        let may_be_deep = live.as_ref().is_none_or(|live| live.bytes() > SHALLOW_BYTES);
        match backtrace::innermost(2 * END_FRAMES as u16) {
            Some(inner) if inner.len() == 2 * END_FRAMES && may_be_deep => {
                two_ends(&inner[..END_FRAMES], live.as_ref())
            }
            native => {
                let whole = native.filter(|native| native.len() < 2 * END_FRAMES).zip(live.as_ref());
                let recalled = whole.and_then(|(native, live)| shallow_stacks::recalled(&native, live));
                recalled.unwrap_or_else(|| shallow_stacks::unwound(live.as_ref()))
            }
        }
    })
}

fn two_ends(inner: &[Entry], live: Option<&LiveStack>) -> Option<StackId> {
    let can_afford = super::with(|recorder| recorder.stacks.deep_time < ALLOWANCE + recorder.now() / SHARE_OF_RUN)?;
    let outer = if can_afford { unwind_outer_end(live) } else { recall_outer_end(live) };
    stacks::record(super::with(|recorder| recorder.with_gap(outer)), inner, false)
}

fn unwind_outer_end(live: Option<&LiveStack>) -> Option<StackId> {
    let start = monotonic_now();
    backtrace::whole(|entries, footprints| {
        let first = entries.len().saturating_sub(END_FRAMES);
        resolve_unknown(&entries[first..]);
        super::read(|recorder, heap| {
            let (mut calls, mut stack) = (Vec::new(), None);
            for (entry, &footprint) in entries.iter().zip(footprints).skip(first).rev() {
                stack = recorder.with_entry(heap, stack, entry, false);
                calls.extend(live.filter(|live| live.has(footprint)).map(|_| (footprint, stack)));
            }
            let is_interpreted = entries[first..].iter().any(|entry| entry.address().is_none());
            recorder.task()?.outer_end =
                Some(OuterEnd { calls, statement: statement_identity().filter(|_| is_interpreted) });
            recorder.stacks.deep_time += monotonic_now() - start;
            stack
        })?
    })?
}

/// The part of the remembered outer end that is still on the stack. If none is, the script's own task falls back to its
/// top-level statement.
fn recall_outer_end(live: Option<&LiveStack>) -> Option<StackId> {
    super::with(|recorder| {
        let known = recorder.task()?.outer_end.as_ref();
        let known = known.filter(|known| known.statement.is_none_or(|then| statement_identity() == Some(then)));
        let calls = known.into_iter().flat_map(|known| &known.calls);
        match calls.take_while(|(footprint, _)| live.is_some_and(|live| live.has(*footprint))).last() {
            Some(&(_, stack)) => stack,
            None => (recorder.place()?.task == 0).then(|| recorder.with_statement_frame(None))?,
        }
    })?
}
