//! The colours of frames, in the SVG and on the page. All are light enough to carry dark text.

use super::Coloring;
use crate::analysis::call_tree::{Call, Label};
use crate::model::{Owner, Phase};

/// A colour and its name in a legend.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Paint {
    /// The order of the entries in a legend.
    rank: u8,
    pub name: &'static str,
    pub color: &'static str,
}

const LINE: Paint = Paint { rank: 0, name: "your line", color: "#fdf0c4" };
const COMPILER: Paint = Paint { rank: 4, name: "compiler", color: "#d3b9f0" };
const RUNTIME: Paint = Paint { rank: 5, name: "C and the runtime", color: "#d9c9b4" };
pub const TEST_SET: Paint = Paint { rank: 100, name: "test set", color: "#fdf0c4" };
pub const CHILD_PROCESS: Paint = Paint { rank: 101, name: "child process", color: "#4fc3c7" };
const OTHER: Paint = Paint { rank: u8::MAX, name: "other", color: "#dde1e4" };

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

    /// Like `of_phase`, for a span of the timeline, which is named for all that it holds. So a request for native code
    /// is not named for the linking that is its own time.
    pub fn of_span(phase: Phase) -> Self {
        let paint = Self::of_phase(phase);
        if phase == Phase::CompileOther { Self { name: "making native code", ..paint } } else { paint }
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
            Phase::Startup => "#9aa3b2",
            Phase::Parse => "#edc6ff",
            Phase::Macro => "#c592ea",
            Phase::Lower => "#f2a0d8",
            Phase::Load => "#a3e6c0",
            Phase::Precompile => "#5cba8c",
            Phase::Init => "#cbe878",
            Phase::Inference => "#78b4f2",
            Phase::Optimize => "#9fe3f7",
            Phase::Generated => "#b9b8ff",
            Phase::Codegen => "#f5cd4f",
            Phase::LlvmOpt => "#f8a562",
            Phase::Native => "#f08080",
            Phase::CompileOther => "#c7a98a",
            Phase::Run => "#bccab0",
        };
        Self { rank: 1 + phase as u8, name: phase.description(), color }
    }
}

#[test]
fn no_two_colours_of_a_legend_look_alike() {
    let owners = [Owner::User, Owner::Package, Owner::Base].map(Paint::of_owner);
    let legends = [
        [&owners[..], &[LINE, COMPILER, RUNTIME, OTHER]].concat(),
        [&Phase::ALL.map(Paint::of_phase)[..], &[LINE, OTHER]].concat(),
        [&Phase::ALL.map(Paint::of_span)[..], &[TEST_SET, CHILD_PROCESS]].concat(),
    ];
    let channel = |paint: &Paint, at: usize| i32::from_str_radix(&paint.color[at..at + 2], 16).unwrap();
    for legend in legends {
        for (index, first) in legend.iter().enumerate() {
            for second in &legend[..index] {
                let squares: i32 = [1, 3, 5].iter().map(|&at| (channel(first, at) - channel(second, at)).pow(2)).sum();
                assert!(squares.isqrt() >= 40, "{first:?} and {second:?}");
            }
        }
    }
}
