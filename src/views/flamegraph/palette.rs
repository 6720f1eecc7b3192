//! The colours of frames, in the SVG and on the page. All are light enough to carry dark text.

use super::Coloring;
use crate::analysis::call_tree::{Call, Label};
use crate::model::{Activity, Node, Owner, Phase};

/// A colour and its name in a legend.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Paint {
    /// Its place in a legend.
    rank: u8,
    pub name: &'static str,
    pub color: &'static str,
}

const LINE: Paint = Paint { rank: 0, name: "your line", color: "#fdf0c4" };
const COMPILER: Paint = Paint { rank: 4, name: "compiler", color: "#d3b9f0" };
const RUNTIME: Paint = Paint { rank: 5, name: "C and the runtime", color: "#d9c9b4" };
pub const TEST_SET: Paint = Paint { rank: 100, name: "test set", color: "#fdf0c4" };
pub const CHILD_PROCESS: Paint = Paint { rank: 101, name: "child process", color: "#9fd3cf" };
const OTHER: Paint = Paint { rank: u8::MAX, name: "other", color: "#d8dce2" };

impl Paint {
    pub fn of_call(call: &Call, coloring: Coloring) -> Self {
        match (call.label, coloring) {
            (Label::Line(Some(_)), _) => LINE,
            (Label::Sampled(_), _) if call.phase.is_some_and(Phase::is_compile) => COMPILER,
            (Label::Sampled(_), _) => call.owner.map_or(RUNTIME, Self::of_owner),
            (_, Coloring::Owner) => call.owner.map_or(OTHER, Self::of_owner),
            (_, Coloring::Phase) => call.phase.map_or(OTHER, Self::of_phase),
        }
    }

    /// A span is named for all that it holds. A request for native code only links in its own time.
    pub fn of_span(node: &Node) -> Self {
        let paint = Self::of_phase(node.phase);
        if matches!(node.activity, Activity::Jit(_)) { Self { name: "making native code", ..paint } } else { paint }
    }

    pub fn of_owner(owner: Owner) -> Self {
        let (name, color) = match owner {
            Owner::User => ("your code", "#f7b27a"),
            Owner::Package => ("packages", "#93d5b8"),
            Owner::Base => ("Base", "#a3c6f1"),
        };
        Self { rank: 1 + owner as u8, name, color }
    }

    /// Purples before the compiler, greens for packages, blues for Julia's compiler and warm colours for LLVM.
    pub fn of_phase(phase: Phase) -> Self {
        let color = match phase {
            Phase::Startup => "#b9c0cb",
            Phase::Parse => "#e2d3f5",
            Phase::Macro => "#c6a8ec",
            Phase::Lower => "#e8abdb",
            Phase::Load => "#a9dec5",
            Phase::Precompile => "#74c3a0",
            Phase::Init => "#c8e59d",
            Phase::Inference => "#8fbcf0",
            Phase::Optimize => "#a9e0ee",
            Phase::Generated => "#b2b1f6",
            Phase::Codegen => "#f1c95c",
            Phase::LlvmOpt => "#f6ab72",
            Phase::Native => "#f0918b",
            Phase::CompileOther => "#d6bba0",
            Phase::Run => "#cfd8c8",
        };
        Self { rank: 1 + phase as u8, name: phase.description(), color }
    }
}
