//! The phases into which a run's time is divided.

use serde::Serialize;

use super::{Activity, Probe, Profile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Startup,
    Parse,
    Macro,
    Lower,
    Load,
    Precompile,
    Init,
    Inference,
    Optimize,
    Generated,
    Codegen,
    LlvmOpt,
    Native,
    CompileOther,
    Run,
}

impl Phase {
    pub const ALL: [Self; 15] = [
        Self::Startup,
        Self::Parse,
        Self::Macro,
        Self::Lower,
        Self::Load,
        Self::Precompile,
        Self::Init,
        Self::Inference,
        Self::Optimize,
        Self::Generated,
        Self::Codegen,
        Self::LlvmOpt,
        Self::Native,
        Self::CompileOther,
        Self::Run,
    ];

    /// The name in JSON.
    pub fn name(self) -> &'static str {
        self.texts().0
    }

    /// The name in a sentence.
    pub fn description(self) -> &'static str {
        self.texts().1
    }

    fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::Startup => ("startup", "start-up"),
            Self::Parse => ("parse", "parsing"),
            Self::Macro => ("macro", "macro expansion"),
            Self::Lower => ("lower", "lowering"),
            Self::Load => ("load", "package loading"),
            Self::Precompile => ("precompile", "precompilation"),
            Self::Init => ("init", "__init__"),
            Self::Inference => ("inference", "inference"),
            Self::Optimize => ("optimize", "Julia's optimiser"),
            Self::Generated => ("generated", "@generated expansion"),
            Self::Codegen => ("codegen", "IR emission"),
            Self::LlvmOpt => ("llvm_opt", "LLVM optimisation"),
            Self::Native => ("native", "native emission"),
            Self::CompileOther => ("compile_other", "linking"),
            Self::Run => ("run", "running"),
        }
    }

    /// Whether Julia's own compile counter covers this phase.
    pub fn is_compile(self) -> bool {
        (Self::Inference..=Self::CompileOther).contains(&self)
    }

    pub fn is_front_end(self) -> bool {
        (Self::Parse..=Self::Lower).contains(&self)
    }

    pub fn is_loading(self) -> bool {
        (Self::Load..=Self::Init).contains(&self)
    }

    /// Whether this phase is latency, as every phase but start-up and running is.
    pub fn is_latency(self) -> bool {
        !matches!(self, Self::Startup | Self::Run)
    }

    pub(super) fn of(activity: Activity, parent: Self) -> Self {
        match activity {
            Activity::Session => Self::Run,
            Activity::Startup | Activity::Probe => Self::Startup,
            // The only Julia code that the compiler runs is a generator.
            Activity::Statement(_)
            | Activity::Eval
            | Activity::Parse { .. }
            | Activity::Lower { .. }
            | Activity::Macro { .. }
                if parent.is_compile() =>
            {
                Self::Generated
            }
            Activity::Statement(_) | Activity::Eval | Activity::Collect => parent,
            Activity::Parse { .. } => Self::Parse,
            Activity::Lower { .. } => Self::Lower,
            Activity::Macro { .. } => Self::Macro,
            Activity::Import { .. } | Activity::LoadImage { .. } => Self::Load,
            Activity::Precompile { .. } => Self::Precompile,
            Activity::Init { .. } => Self::Init,
            Activity::InferenceEntry(_) | Activity::Infer(_) => Self::Inference,
            Activity::Optimize(_) => Self::Optimize,
            Activity::Generate(_) => Self::Generated,
            Activity::Jit(_) => Self::CompileOther,
            Activity::Emit(_) => Self::Codegen,
            Activity::LlvmOptimize(_) => Self::LlvmOpt,
            Activity::Native(_) => Self::Native,
        }
    }
}

impl Profile {
    fn is_guests(&self) -> bool {
        self.runtime.as_ref().is_some_and(|runtime| runtime.tier == super::Tier::Guest)
    }

    /// Whether a probe measured this phase. If none did, its time is counted in another phase.
    pub fn measures(&self, phase: Phase) -> bool {
        match phase {
            Phase::Startup => true,
            Phase::Run => self.runtime.is_some(),
            Phase::Parse => self.ran(Probe::Parsing),
            Phase::Macro => self.ran(Probe::Macros),
            Phase::Lower => self.ran(Probe::Statements),
            Phase::Load => self.ran(Probe::Imports),
            Phase::Precompile => self.ran(Probe::Children) || (self.is_guests() && self.ran(Probe::Imports)),
            Phase::Init => self.ran(Probe::Packages),
            Phase::Inference => self.ran(Probe::InferenceEntries),
            Phase::Optimize => self.ran(Probe::InferenceFrames),
            Phase::Generated => self.ran(Probe::Generators),
            Phase::LlvmOpt => self.ran(Probe::Llvm) || self.ran(Probe::LlvmTotals),
            Phase::Codegen | Phase::Native | Phase::CompileOther => self.ran(Probe::Llvm),
        }
    }
}
