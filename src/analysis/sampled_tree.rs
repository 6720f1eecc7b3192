//! The stacks of a `--sample` run as a call tree: the compiler and the running script together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_tree::{Call, CallTree, Label, ROOT};
use crate::model::{Frame, FrameId, FrameKind, Owner, Phase, Profile};

/// The runtime's ways into the compiler, without their `jl_` or `ijl_`.
const COMPILER_ENTRIES: [&str; 5] =
    ["compile_method_internal", "type_infer", "compile_codeinst", "generate_fptr", "emit_codeinst"];

#[derive(Clone, Copy, Default)]
struct SamplePosition {
    call: u32,
    /// The innermost Julia frame, or the entry into the compiler. Runtime frames between two of these are dropped.
    anchor: u32,
}

impl CallTree {
    /// The tree of the samples from every thread that was ever seen in Julia code or in the compiler.
    ///
    /// Its unit is one sample. Frames inside the compiler have a compile phase, and the others have `Phase::Run`.
    pub fn of_samples(profile: &Profile) -> Self {
        let mut tree = Self::empty();
        let mut functions = FxHashMap::default();
        let mut positions: Vec<SamplePosition> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            let frame = &profile[stack.frame];
            let SamplePosition { call, anchor } =
                stack.caller.map(|caller| positions[caller.0 as usize]).unwrap_or_default();
            // The user's frames are told apart by line, and the others by function.
            let line = frame.location.filter(|&location| profile.is_user_line(location));
            let key = (frame.function, frame.location.map(|location| location.file), line);
            let first: FrameId = *functions.entry(key).or_insert(stack.frame);

            let was_compiling = tree.call(call).phase.is_some_and(Phase::is_compile);
            let enters = !was_compiling && is_compiler_entry(profile, frame);
            let phase = Some(if was_compiling || enters { Phase::CompileOther } else { Phase::Run });
            let like = Call { phase, owner: owner(profile, frame), ..Call::new(Label::Sampled(first)) };
            let is_anchor = enters || like.owner.is_some();
            let parent = if is_anchor { anchor } else { call };
            let call = tree.recursion(parent, like.label).unwrap_or_else(|| tree.child(parent, like));
            positions.push(SamplePosition { call, anchor: if is_anchor { call } else { anchor } });
        }
        // The collector's threads are left out: they look awake while they wait, and a collection shows on the thread
        // that asked for it.
        let samples = || profile.samples.iter().map(|&(thread, stack)| (thread, positions[stack.0 as usize]));
        let working: FxHashSet<_> = samples().filter(|(_, at)| at.anchor != ROOT).map(|(thread, _)| thread).collect();
        samples().filter(|(thread, _)| working.contains(thread)).for_each(|(_, at)| tree.charge(at.call, 1));
        tree.summed()
    }

    /// Inference calls itself for each callee, hundreds of frames deep. Each function of the compiler is shown once.
    fn recursion(&self, call: u32, label: Label) -> Option<u32> {
        let mut in_compiler = self.path(call).take_while(|(_, call)| call.phase.is_some_and(Phase::is_compile));
        in_compiler.find(|(_, call)| call.label == label).map(|(call, _)| call)
    }
}

pub(super) fn is_compiler_entry(profile: &Profile, frame: &Frame) -> bool {
    let name = profile[frame.function].trim_start_matches('i').strip_prefix("jl_").unwrap_or_default();
    frame.kind == FrameKind::Native && COMPILER_ENTRIES.iter().any(|entry| name.starts_with(entry))
}

/// `None` for C and C++.
fn owner(profile: &Profile, frame: &Frame) -> Option<Owner> {
    match (frame.kind, frame.location, frame.instance) {
        (FrameKind::Native | FrameKind::Splat, ..) => None,
        (_, Some(location), _) if profile.is_user_line(location) => Some(Owner::User),
        (_, _, Some(instance)) => Some(profile.owner(instance)),
        // An inlined frame has no instance, so its file decides.
        (_, Some(location), _) if profile.file_owner(location.file) != Owner::Base => Some(Owner::Package),
        _ => Some(Owner::Base),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Stack, StackId};

    #[test]
    fn the_runtimes_glue_and_threads_are_dropped_and_the_compilers_recursion_is_shown_once() {
        let mut sketch = Sketch::new("");
        let stacks = [
            "main jl_apply_generic sum",
            "main jl_apply_generic jl_gc_collect",
            "main jl_apply_generic jl_compile_method_internal typeinf edge typeinf edge",
            "main jl_apply_generic jl_compile_method_internal typeinf",
            "jl_parallel_gc_threadfun jl_wait",
        ];
        let mut count = 0;
        for names in stacks {
            let stack = names.split(' ').fold(None, |caller, name| {
                let kind = if name.starts_with("jl_") { FrameKind::Native } else { FrameKind::Julia };
                let frame = Frame { function: sketch.name(name), location: None, instance: None, kind };
                sketch.add(Event::Frame(frame));
                sketch.add(Event::Stack(Stack { frame: FrameId(count), caller }));
                count += 1;
                Some(StackId(count - 1))
            });
            sketch.add(Event::Sample { thread: names.contains("threadfun").into(), stack: stack.unwrap() });
        }
        let profile = sketch.finish();
        let frames = CallTree::of_samples(&profile).frames(100, 0);
        let rows = frames.iter().filter_map(|call| match call.label {
            Label::Sampled(frame) => Some((call.depth, &profile[profile[frame].function], call.total)),
            _ => None,
        });
        assert_eq!(
            rows.collect::<Vec<_>>(),
            [
                (1, "main", 4),
                (2, "jl_compile_method_internal", 2),
                (3, "typeinf", 2),
                (4, "edge", 1),
                (2, "jl_apply_generic", 1),
                (3, "jl_gc_collect", 1),
                (2, "sum", 1),
            ]
        );
    }
}
