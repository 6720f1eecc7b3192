//! The call stack that asks for an instance to be compiled.

use crate::capture::record::StackId;
use crate::julia::{Object, Rooted, methods};
use crate::recorder::{self, Recorder, deep_stacks};

/// Who asks the compiler for something.
#[derive(Clone, Copy)]
pub enum Asker {
    /// Work that the compiler asks of itself has no stack.
    Compiler,
    Call,
    /// Top-level code, which has no frame until it is compiled.
    Statement,
}

impl Asker {
    /// `code` is a MethodInstance or CodeInstance.
    pub fn of(recorder: &mut Recorder, code: Object) -> Self {
        if recorder.task().is_none_or(|task| task.is_compiling()) {
            return Self::Compiler;
        }
        methods::instance_of(code).and_then(methods::method_of).map_or(Self::Statement, |_| Self::Call)
    }

    /// Unwinds the stack, which may collect garbage.
    pub fn stack(self) -> Option<StackId> {
        match self {
            Self::Compiler => None,
            Self::Call => deep_stacks::current(),
            Self::Statement => {
                let stack = deep_stacks::current();
                recorder::with(|recorder| recorder.with_statement_frame(stack))?
            }
        }
    }
}

pub fn of(code: Rooted) -> Option<StackId> {
    recorder::read(|recorder, heap| Asker::of(recorder, code.get(heap)))?.stack()
}
