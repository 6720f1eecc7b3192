//! Writes call stacks, sharing their common callers.

use rustc_hash::FxHashMap;

use super::Recorder;
use crate::capture::record::{Frame, FrameId, FrameKind, Location, Nanos, Record, Stack, StackId};
use crate::julia::backtrace::Entry;
use crate::julia::{Heap, Object, layout, methods, runtime};
use crate::patch::symbols::{self, Resolved};

const TOP_LEVEL: &str = "top-level scope";

#[derive(Default)]
pub struct Stacks {
    frames: FxHashMap<Frame, FrameId>,
    stacks: FxHashMap<Stack, StackId>,
    /// The frames at an address, outermost first, and whether each is native.
    by_address: FxHashMap<usize, Vec<(FrameId, bool)>>,
    /// The time that has been spent on unwinding deep stacks in full.
    pub(super) deep_time: Nanos,
}

/// Writes `entries`, which are innermost first, as called from `caller`.
pub fn record(caller: Option<StackId>, entries: &[Entry], with_native: bool) -> Option<StackId> {
    let record_known = || super::read(|recorder, heap| recorder.with_entries(heap, caller, entries, with_native))?;
    record_known().or_else(|| resolve_unknown(entries).and_then(|()| record_known()))?
}

/// Finds the frames at the addresses that are new.
pub(super) fn resolve_unknown(entries: &[Entry]) -> Option<()> {
    let mut unknown: Vec<usize> = super::with(|recorder| {
        entries.iter().filter_map(Entry::address).filter(|at| !recorder.stacks.by_address.contains_key(at)).collect()
    })?;
    unknown.sort_unstable();
    unknown.dedup();
    // Reading debug information takes Julia's own locks, so it is done outside the recorder's.
    let resolved: Vec<_> = unknown.into_iter().map(|address| (address, symbols::resolve(address))).collect();
    super::read(|recorder, heap| {
        for (address, frames) in resolved {
            let frames = frames
                .iter()
                .rev()
                .map(|frame| (recorder.resolved_frame(heap, frame), frame.kind == FrameKind::Native));
            let frames = frames.collect();
            recorder.stacks.by_address.insert(address, frames);
        }
    })
}

impl Recorder {
    /// Writes `entries` as called from `caller`. `None` if an address is yet to be resolved.
    pub(super) fn with_entries(
        &mut self,
        heap: Heap,
        caller: Option<StackId>,
        entries: &[Entry],
        with_native: bool,
    ) -> Option<Option<StackId>> {
        let is_known = entries.iter().filter_map(Entry::address).all(|at| self.stacks.by_address.contains_key(&at));
        is_known
            .then(|| entries.iter().rfold(caller, |caller, entry| self.with_entry(heap, caller, entry, with_native)))
    }

    pub(super) fn with_entry(
        &mut self,
        heap: Heap,
        caller: Option<StackId>,
        entry: &Entry,
        with_native: bool,
    ) -> Option<StackId> {
        let frames: Vec<FrameId> = match *entry {
            Entry::Native(address) => {
                let frames = self.stacks.by_address.get(&address).into_iter().flatten();
                frames.filter(|&&(_, native)| with_native || !native).map(|&(frame, _)| frame).collect()
            }
            Entry::Interpreted { code, statement } => {
                self.interpreted_frames(code.map(|code| code.get(heap)), statement)
            }
        };
        frames.into_iter().fold(caller, |caller, frame| Some(self.stack_id(Stack { frame, caller })))
    }

    /// Adds a frame that stands for those that are left out.
    pub(super) fn with_gap(&mut self, caller: Option<StackId>) -> StackId {
        let frame = self.plain_frame("(frames left out)", None, FrameKind::Julia);
        self.stack_id(Stack { frame, caller })
    }

    /// Adds the statement being evaluated: top-level code has no frame while it is compiled.
    pub fn with_statement_frame(&mut self, caller: Option<StackId>) -> Option<StackId> {
        let Some((file, line)) = runtime::current_statement() else { return caller };
        let location = self.location(&file.to_string_lossy(), line.into());
        let frame = self.plain_frame(TOP_LEVEL, Some(location), FrameKind::Julia);
        Some(self.stack_id(Stack { frame, caller }))
    }

    fn resolved_frame(&mut self, heap: Heap, resolved: &Resolved) -> FrameId {
        let frame = Frame {
            function: self.name(&resolved.function),
            location: resolved.source.as_ref().map(|(file, line)| self.location(file, *line)),
            instance: resolved.code.and_then(|code| self.instance_id(code.get(heap))),
            kind: resolved.kind,
        };
        self.frame_id(frame)
    }

    /// The frames of one interpreted statement, outermost first. Macro expansions make several.
    fn interpreted_frames(&mut self, code: Option<Object>, statement: usize) -> Vec<FrameId> {
        let Some(code) = code else { return vec![self.plain_frame(TOP_LEVEL, None, FrameKind::Julia)] };
        if let Some(method) = methods::instance_of(code).and_then(methods::method_of) {
            let frame = Frame {
                function: self.name_of(method.field("name")),
                location: self.location_of(method),
                instance: self.instance_id(code),
                kind: FrameKind::Julia,
            };
            return vec![self.frame_id(frame)];
        }
        let scopes = layout::scopes(code, statement).into_iter().enumerate();
        scopes
            .map(|(depth, scope)| {
                let location = Some(self.location(&scope.file.text().unwrap_or_default(), scope.line));
                match depth {
                    0 => self.plain_frame(TOP_LEVEL, location, FrameKind::Julia),
                    _ => self.plain_frame("macro expansion", location, FrameKind::Inlined),
                }
            })
            .collect()
    }

    fn plain_frame(&mut self, function: &str, location: Option<Location>, kind: FrameKind) -> FrameId {
        let function = self.name(function);
        self.frame_id(Frame { function, location, instance: None, kind })
    }

    fn frame_id(&mut self, frame: Frame) -> FrameId {
        let next = FrameId(self.stacks.frames.len() as u32);
        let id = *self.stacks.frames.entry(frame.clone()).or_insert(next);
        if id == next {
            self.write(&Record::Frame(frame));
        }
        id
    }

    fn stack_id(&mut self, stack: Stack) -> StackId {
        let next = StackId(self.stacks.stacks.len() as u32);
        let id = *self.stacks.stacks.entry(stack).or_insert(next);
        if id == next {
            self.write(&Record::Stack(stack));
        }
        id
    }
}
