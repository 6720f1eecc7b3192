//! Finds the splat that a call into the compiler came from.

use rustc_hash::FxHashMap;

use crate::analysis::Entry;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::MAX_FRAMES;
use crate::model::{FrameKind, Location, MethodId, Owner, StackId};
use crate::syntax::{Kind, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Splat {
    /// The user's line that spreads the collection, or that calls the code which does.
    pub line: Location,
    /// Whether the splat is on that line itself.
    pub is_direct: bool,
    /// The line of the splat, when it is in a package.
    pub inside: Option<Location>,
    /// The method that got the arguments, when it was already running and is not in the system image.
    pub receiver: Option<MethodId>,
}

#[derive(Default)]
pub(super) struct Splats {
    by_stack: FxHashMap<Option<StackId>, Option<Splat>>,
    passes_on: FxHashMap<Location, bool>,
}

impl Splats {
    /// The splat that led to an entry. A function that takes `args...` only passes the count on, so its caller counts.
    pub fn behind(&mut self, clues: &Clues, entry: &Entry) -> Option<Splat> {
        let profile = clues.profile;
        let mut passes_on = |line: Location| *self.passes_on.entry(line).or_insert_with(|| passes_on(clues, line));
        *self.by_stack.entry(entry.stack).or_insert_with(|| {
            let frames = || profile.frames_of(entry.stack).take(MAX_FRAMES);
            frames().find(|frame| frame.kind == FrameKind::Splat)?;
            let (mut found, mut spread_at, mut just_spread, mut receiver, mut last) = (None, None, false, None, None);
            for frame in frames() {
                let spreads = std::mem::replace(&mut just_spread, frame.kind == FrameKind::Splat);
                if just_spread {
                    receiver = last;
                } else if spreads {
                    spread_at = Some(frame.location);
                }
                last = frame.instance.and_then(|instance| profile[instance].method);
                let Some(line) = frame.location.filter(|&line| profile.is_user_line(line)) else { continue };
                if let Some(at) = spread_at.take() {
                    // A splat in Base is not shown, only one in a package.
                    let inside = at.filter(|at| !spreads && profile.file_owner(at.file) != Owner::Base);
                    found = Some(Splat { line, is_direct: spreads, inside, receiver });
                }
                if !passes_on(line) {
                    break;
                }
            }
            found
        })
    }
}

/// Whether a line only passes on the `args...` of its function. A line in a loop over something else does not, since
/// its count can vary with that loop.
fn passes_on(clues: &Clues, line: Location) -> bool {
    let Some((function, definition)) = clues.code.definition(line) else { return false };
    let last = definition.signature.arguments.last().map(ToString::to_string).unwrap_or_default();
    let rest = definition.argument_names().pop().unwrap_or_default();
    let is_over_the_rest = |header: Node| header.descendants().any(|part| part.text() == rest.as_str());
    let is_other_loop = |node: &Node| {
        matches!(node.kind(), Kind::FOR_EXPR | Kind::WHILE_EXPR) && !node.first_child().is_some_and(is_over_the_rest)
    };
    (last.ends_with("...") || last.contains("Vararg"))
        && !function.find_all(is_other_loop).any(|other| other.holds(line))
}
