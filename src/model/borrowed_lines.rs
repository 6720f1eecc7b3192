//! Mends the line of a top-level statement that is a macro call.
//!
//! Julia 1.12 gives the frame of `@time f()` the user's file, but a line of the macro's own file. Its stack traces show
//! `top-level scope at main.jl:353` in a script of ten lines. The span of the running statement has the true line.

use rustc_hash::FxHashMap;

use super::{Activity, Frame, FrameId, Location, NameId, NodeId, Profile, Stack, StackId};

/// What Julia calls the frame of top-level code.
pub const TOP_LEVEL_FRAME: &str = "top-level scope";
const MACRO_FRAME: &str = "macro expansion";

impl Profile {
    pub(super) fn mend_borrowed_lines(&mut self) {
        // By stack, whether any of its frames is in doubt.
        let mut doubtful: Vec<bool> = Vec::with_capacity(self.stacks.len());
        let mut frames = Vec::new();
        for &stack in &self.stacks {
            let frame = self.expanding_frame(stack);
            frames.extend(frame);
            doubtful.push(frame.is_some() || stack.caller.is_some_and(|caller| doubtful[caller.0 as usize]));
        }
        if frames.is_empty() {
            return;
        }
        let mut mender = Mender::new(self, doubtful);
        for id in self.node_ids() {
            if let Some(stack) = self[id].stack {
                self.nodes[id.index()].stack = Some(mender.mended(self, stack, id));
            }
        }
        // Samples and the portable probes have no statements to take a line from, so a line past the end is dropped.
        for frame in frames {
            let location = &mut self.frames[frame.0 as usize].location;
            location.take_if(|at| mender.starts[&at.file].last().is_some_and(|&end| at.line >= end));
        }
    }

    /// The caller of a stack's innermost frame, if it is the user's top-level code in a macro from another file.
    fn expanding_frame(&self, stack: Stack) -> Option<FrameId> {
        let id = self[stack.caller?].frame;
        let (inner, outer) = (&self[stack.frame], &self[id]);
        let location = outer.location.filter(|_| self[outer.function] == *TOP_LEVEL_FRAME)?;
        let is_foreign = self[inner.function] == *MACRO_FRAME && inner.location?.file != location.file;
        (is_foreign && self.is_user_line(location)).then_some(id)
    }

    fn push_stack(&mut self, stack: Stack) -> StackId {
        self.stacks.push(stack);
        StackId(self.stacks.len() as u32 - 1)
    }
}

struct Mender {
    doubtful: Vec<bool>,
    /// By file and in order, the first line of each statement that ran, and then the line after the file's last.
    starts: FxHashMap<NameId, Vec<u32>>,
    /// By node, the innermost statement that it is in.
    statements: Vec<NodeId>,
    /// Statements that call the same macro share their stacks, and each needs a copy of its own.
    copies: FxHashMap<(StackId, NodeId), StackId>,
}

impl Mender {
    fn new(profile: &Profile, doubtful: Vec<bool>) -> Self {
        let end_of = |file| profile.source(file).map_or(0, |text| text.lines().count() as u32) + 1;
        let mut starts: FxHashMap<_, _> = profile.user_files().into_iter().map(|it| (it, vec![end_of(it)])).collect();
        let mut statements = vec![NodeId::ROOT; profile.nodes.len()];
        for id in profile.node_ids() {
            statements[id.index()] = match profile[id].activity {
                Activity::Statement(at) => {
                    starts.entry(at.file).and_modify(|lines| lines.push(at.line));
                    id
                }
                _ => statements[profile[id].parent.index()],
            };
        }
        starts.values_mut().for_each(|lines| lines.sort_unstable());
        Self { doubtful, starts, statements, copies: FxHashMap::default() }
    }

    /// The stack of `node` with its borrowed lines corrected. A stack that has none is returned as it is.
    fn mended(&mut self, profile: &mut Profile, innermost: StackId, node: NodeId) -> StackId {
        let statement = self.statements[node.index()];
        let (mut pending, mut caller) = (Vec::new(), Some(innermost));
        while let Some(id) = caller.filter(|id| self.doubtful[id.0 as usize]) {
            if let Some(&copy) = self.copies.get(&(id, statement)) {
                caller = Some(copy);
                break;
            }
            pending.push(id);
            caller = profile[id].caller;
        }
        for id in pending.into_iter().rev() {
            let stack = profile[id];
            let true_line = profile.expanding_frame(stack).and_then(|it| self.true_line(profile, it, statement));
            if let Some((location, outer)) = true_line.zip(caller) {
                let Stack { frame, caller: its_caller } = profile[outer];
                profile.frames.push(Frame { location: Some(location), ..profile[frame].clone() });
                let frame = FrameId(profile.frames.len() as u32 - 1);
                caller = Some(profile.push_stack(Stack { frame, caller: its_caller }));
            }
            let copy = if caller == stack.caller { id } else { profile.push_stack(Stack { caller, ..stack }) };
            self.copies.insert((id, statement), copy);
            caller = Some(copy);
        }
        caller.unwrap_or(innermost)
    }

    /// The first line of the statement that is running in a frame's file, if the frame's own line is borrowed.
    fn true_line(&self, profile: &Profile, frame: FrameId, statement: NodeId) -> Option<Location> {
        let claimed = profile[frame].location?;
        let running = profile.ancestors(statement).find_map(|id| match profile[id].activity {
            Activity::Statement(at) if at.file == claimed.file => Some(at),
            _ => None,
        })?;
        let starts = &self.starts[&claimed.file];
        let next = *starts.get(starts.partition_point(|&start| start <= running.line))?;
        // A test set's frame has the first line of the set's body, which would get the time of all the others.
        let text = profile.source(running.file)?.lines().nth(running.line.checked_sub(1)? as usize)?;
        (text.trim_start().starts_with("@testset") || !(running.line..next).contains(&claimed.line)).then_some(running)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::*;

    /// The lines of the stacks and of the work, when each of `statements` compiles under one frame that claims `line`.
    fn lines(statements: &[Option<u32>], line: u32) -> Vec<(Option<u32>, Option<u32>)> {
        let mut sketch = Sketch::new(&("@time f()\n".repeat(8) + "@testset begin\nf() end"));
        let (f, caller) = (sketch.call("f", 1, &[]), sketch.stack(&[(TOP_LEVEL_FRAME, line)]));
        let location = Some(Location { file: sketch.name("timing.jl"), line: 697 });
        let function = sketch.name("macro expansion");
        sketch.add(Event::Frame(Frame { function, location, instance: None, kind: FrameKind::Inlined }));
        sketch.add(Event::Stack(Stack { frame: FrameId(1), caller }));
        for statement in statements {
            let statement = statement.map(|line| sketch.statement(line));
            let entry = sketch.begin(Activity::InferenceEntry(f), Some(StackId(1)));
            sketch.end(statement.unwrap_or(entry));
        }
        let profile = sketch.finish();
        let lines = |node: &Node| {
            let frames: Vec<_> = profile.frames_of(node.stack).collect();
            assert_eq!((frames.len(), frames[0].location), (2, location));
            (frames[1].location.map(|at| at.line), node.line.map(|at| at.line))
        };
        profile.nodes.iter().filter(|node| node.stack.is_some()).map(lines).collect()
    }

    #[test]
    fn a_line_outside_the_running_statement_becomes_that_statements() {
        let both = |line| (Some(line), Some(line));
        assert_eq!(lines(&[Some(2), Some(5)], 353), [both(2), both(5)]);
        assert_eq!(lines(&[Some(2), Some(5), Some(8)], 7), [both(2), both(7), both(8)]);
        assert_eq!(lines(&[Some(9)], 10), [both(9)]);
    }

    #[test]
    fn without_statements_only_a_line_that_the_file_lacks_is_dropped() {
        // The work then goes to the definition of `f`.
        assert_eq!([lines(&[None], 10), lines(&[None], 11)], [[(Some(10), Some(10))], [(None, Some(1))]]);
    }
}
