//! Observes the compiler of Julia 1.12.

#[path = "scheme_1_12/recorded_times.rs"]
mod recorded_times;

pub use recorded_times::{collected, entry_begins, entry_ends, finish, install_llvm_totals, install_tree, tick};

use super::{Installed, Word, causes, llvm};
use crate::capture::record::{Activity, InstanceId, Measure, Probe};
use crate::fault;
use crate::julia::library::Library;
use crate::julia::{Heap, Object, Returned, Rooted, heap, methods};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder, spans};

type Fill = extern "C" fn(Rooted, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

static RESERVE: Original<extern "C" fn(Rooted, Word) -> Returned> = Original::new();
static FILL: Original<Fill> = Original::new();
static FULFILL: Original<extern "C" fn(Rooted, Word)> = Original::new();
static EMIT: Original<extern "C" fn(Rooted, Option<Rooted>)> = Original::new();
static COMPILE: Original<extern "C" fn(Rooted) -> i32> = Original::new();
static OPTIMIZE: Original<extern "C" fn(Word, Word, llvm::Module, Word) -> Word> = Original::new();

pub const INSTALL_FRAMES: Option<fn() -> Installed> = Some(install_frames);

/// Inference reserves a CodeInstance as a frame begins, fills it before optimising, and fulfils it at the end.
fn install_frames() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: these are the signatures of Compiler's own `ccall`s.
    unsafe {
        plan.redirect(Calls::FromSystemImage, "jl_engine_reserve", &RESERVE, reserve)?;
        plan.redirect(Calls::FromSystemImage, "jl_fill_codeinst", &FILL, fill)?;
        plan.redirect(Calls::FromSystemImage, "jl_engine_fulfill", &FULFILL, fulfill)?;
    }
    plan.apply()
}

extern "C" fn reserve(instance: Rooted, owner: Word) -> Returned {
    fault::at_work(Probe::InferenceFrames);
    // A frame may need a stack of its own, since `return_type` infers without passing through the entry.
    let stack = causes::of(instance);
    let code = RESERVE.get()(instance, owner);
    recorder::read(|recorder, heap| {
        let instance = recorder.compiled_instance_id(instance.get(heap))?;
        recorder.begin_keyed(Activity::Infer(instance), stack, code.address())
    });
    code
}

#[allow(clippy::too_many_arguments, reason = "it has Julia's signature")]
extern "C" fn fill(
    code: Rooted,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
    e: Word,
    f: Word,
    g: Word,
    h: Word,
    i: Word,
    j: Word,
) {
    fault::at_work(Probe::InferenceFrames);
    FILL.get()(code, a, b, c, d, e, f, g, h, i, j);
    recorder::read(|recorder, heap| {
        let instance = recorder.inferred(code.get(heap))?;
        // The members of a cycle are all filled and then all optimised, which is charged to the first.
        matches!(recorder.innermost()?.activity, Activity::Infer(_))
            .then(|| recorder.begin(Activity::Optimize(instance), None))
    });
}

extern "C" fn fulfill(code: Rooted, source: Word) {
    fault::at_work(Probe::InferenceFrames);
    recorder::with(|recorder| {
        let span = recorder.task()?.open.iter().rfind(|open| open.key == code.address())?.id;
        recorder.end(Some(span), None)
    });
    FULFILL.get()(code, source);
}

pub fn install_llvm() -> Installed {
    const RUN_PASSES: &str = "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_";
    let mut plan = Plan::default();
    // SAFETY: these are the signatures in Julia's sources, and LLVM's with its result passed by address.
    unsafe {
        plan.redirect(Calls::From(Library::Internal), "jl_emit_codeinst_to_jit", &EMIT, emit)?;
        plan.redirect(Calls::From(Library::Internal), "jl_compile_codeinst", &COMPILE, compile)?;
        plan.redirect(Calls::From(Library::Codegen), RUN_PASSES, &OPTIMIZE, optimize)?;
    }
    llvm::install(plan, module_created)
}

/// `source` is `None` for the wrapper that converts an opaque closure's result.
extern "C" fn emit(code: Rooted, source: Option<Rooted>) {
    fault::at_work(Probe::Llvm);
    let span = spans::begin(None, |recorder, heap| {
        let instance = recorder.compiled_instance_id(code.get(heap))?;
        recorder.size(instance, Measure::IrStatements, source.and_then(|source| methods::statements(source.get(heap))));
        Some(Activity::Emit(instance))
    });
    spans::around(span, move || EMIT.get()(code, source));
}

extern "C" fn compile(code: Rooted) -> i32 {
    let is_compiled = heap::read(|heap| is_compiled(code.get(heap))).unwrap_or(true);
    llvm::around_jit(if is_compiled { None } else { llvm::begin_jit(code) }, move || COMPILE.get()(code))
}

/// Emitted code has a placeholder for `invoke` until it is compiled.
fn is_compiled(code: Object) -> bool {
    const HAS_NATIVE_CODE: i64 = 2;
    code.integer_field("invoke").is_some_and(|invoke| invoke != 0)
        && code.integer_field("specsigflags").is_none_or(|flags| flags & HAS_NATIVE_CODE != 0)
}

extern "C" fn optimize(result: Word, manager: Word, module: llvm::Module, analyses: Word) -> Word {
    fault::at_work(Probe::Llvm);
    let span = recorder::with(|recorder| llvm::begin_optimizing(recorder, module)).flatten();
    let result = OPTIMIZE.get()(result, manager, module, analyses);
    recorder::with(|recorder| recorder.end(span, None));
    result
}

fn module_created(recorder: &mut Recorder, _heap: Heap, _module: llvm::Module, _name: &[u8]) -> Option<InstanceId> {
    match recorder.innermost()?.activity {
        Activity::Emit(instance) | Activity::Jit(instance) => Some(instance),
        _ => None,
    }
}
