//! Takes whole call stacks, cheaply enough for a script that compiles very many small instances.
//!
//! Only Julia's unwinder knows the interpreter's frames, and it takes a thousand times as long as reading the return
//! addresses. But those frames stay as they are for a whole top-level statement. So the stack up to the innermost of
//! them is remembered, and only the native calls within it are looked at again.

use super::stacks;
use crate::capture::record::StackId;
use crate::julia::backtrace::{self, Entry, InterpreterState, LiveStack};

/// The part of a task's stack that ends in its innermost interpreted frame. It is empty if there is no such frame.
pub struct Interpreted {
    state: InterpreterState,
    /// The addresses of the native frames in this part, innermost first.
    addresses: Vec<usize>,
    stack: Option<StackId>,
    /// The native frames within this part when it was last recalled, and the whole stack then. A loop repeats them.
    latest: Option<(Vec<usize>, Option<StackId>)>,
}

/// Writes the stack from the remembered outer part and `native`, which has all the native frames of the running task.
/// `None` unless the interpreter is where it was last time.
pub fn recalled(native: &[Entry], live: &LiveStack) -> Option<Option<StackId>> {
    let state = live.interpreter_state();
    let (stack, caller, inner) = super::read(|recorder, heap| {
        let known = recorder.task()?.interpreted.as_ref().filter(|known| known.state == state)?;
        let (inner, outer) = native.split_at(native.len().checked_sub(known.addresses.len())?);
        let caller =
            outer.iter().filter_map(Entry::address).eq(known.addresses.iter().copied()).then_some(known.stack)?;
        let addresses = inner.iter().filter_map(Entry::address);
        if let Some((_, stack)) = known.latest.as_ref().filter(|(then, _)| addresses.clone().eq(then.iter().copied())) {
            return Some((Some(*stack), caller, inner));
        }
        let stack = recorder.with_entries(heap, caller, inner, false);
        recorder.task()?.interpreted.as_mut()?.latest = stack.map(|stack| (addresses.collect(), stack));
        Some((stack, caller, inner))
    })??;
    Some(stack.unwrap_or_else(|| stacks::record(caller, inner, false)))
}

/// Writes the stack with Julia's unwinder, and remembers its outer part for [`recalled`]. This may collect garbage.
pub fn unwound(live: Option<&LiveStack>) -> Option<StackId> {
    backtrace::whole(|entries, _| {
        let first_interpreted = entries.iter().position(|entry| entry.address().is_none());
        let (inner, outer) = entries.split_at(first_interpreted.unwrap_or(entries.len()));
        let (stack, addresses) =
            (stacks::record(None, outer, false), outer.iter().filter_map(Entry::address).collect());
        let interpreted =
            live.map(|live| Interpreted { state: live.interpreter_state(), addresses, stack, latest: None });
        super::with(|recorder| recorder.task().map(|task| task.interpreted = interpreted));
        stacks::record(stack, inner, false)
    })?
}
