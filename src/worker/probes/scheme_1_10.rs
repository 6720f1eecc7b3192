//! Observes the compiler of Julia 1.10.
//!
//! One call makes native code for an instance and all its callees, and has no hook for each. The instances are told
//! apart by the LLVM module that each gets: Julia either has the code at hand and then creates the module, or creates
//! the module and then uncompresses the code.

#[path = "scheme_1_10/timings.rs"]
mod timings;

use std::cell::Cell;

pub use timings::{collected, entry_begins, finish, install_llvm_totals, install_tree};

use super::{Installed, Word, llvm};
use crate::capture::record::{Activity, InstanceId, Measure, Probe, SpanId};
use crate::fault;
use crate::julia::library::Library;
use crate::julia::{Heap, Kept, Object, Returned, Rooted, methods};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder};

static GENERATE: Original<extern "C" fn(Rooted, Word, Word) -> Word> = Original::new();
static UNCOMPRESS: Original<extern "C" fn(Rooted, Option<Rooted>, Rooted) -> Returned> = Original::new();
static ANALYSE: Original<extern "C" fn(Word, Word, llvm::Module) -> Word> = Original::new();

thread_local! {
    /// The instance whose code is at hand and has no module yet, with the name of its method if it has one.
    static NEXT_INSTANCE: Cell<Option<(InstanceId, Option<Kept>)>> = const { Cell::new(None) };
    /// The module that was just created, and has no instance yet.
    static NEXT_MODULE: Cell<Option<llvm::Module>> = const { Cell::new(None) };
}

/// There are no hooks around inference frames.
pub const INSTALL_FRAMES: Option<fn() -> Installed> = None;

/// The heartbeat has nothing to do for this version.
pub fn tick(_heap: Heap) {}

fn with_name(recorder: &mut Recorder, instance: Object) -> Option<(InstanceId, Option<Kept>)> {
    let name = methods::method_of(instance).and_then(|method| method.field("name"));
    Some((recorder.compiled_instance_id(instance)?, name.map(Object::keep)))
}

pub fn entry_ends(recorder: &mut Recorder, heap: Heap, span: SpanId, result: Option<Object>) {
    timings::entry_ends(recorder, heap, span);
    if let Some(code) = result.filter(|code| code.is("CodeInfo"))
        && let Some(instance) = code.field("parent")
        && let Some(id) = recorder.instance_id(instance)
    {
        recorder.size(id, Measure::IrStatements, methods::statements(code));
        NEXT_INSTANCE.set(with_name(recorder, instance));
    }
}

pub fn install_llvm() -> Installed {
    // The pass manager's `run` is inlined in this version and cannot be wrapped, so the first thing that it calls is.
    const GET_ANALYSIS: &str = "_ZN4llvm15AnalysisManagerINS_6ModuleEJEE13getResultImplEPNS_11AnalysisKeyERS1_";
    let mut plan = Plan::default();
    // SAFETY: these are the signatures in Julia's and LLVM's sources.
    unsafe {
        plan.redirect(Calls::From(Library::Internal), "jl_generate_fptr", &GENERATE, generate)?;
        plan.redirect(Calls::From(Library::Codegen), "jl_uncompress_ir", &UNCOMPRESS, uncompress)?;
        plan.redirect(Calls::From(Library::Codegen), GET_ANALYSIS, &ANALYSE, analyse)?;
    }
    llvm::install(plan, module_created)
}

extern "C" fn generate(instance: Rooted, world: Word, did_compile: Word) -> Word {
    let span = llvm::begin_jit(instance);
    NEXT_INSTANCE.set(span.and_then(|_| recorder::read(|recorder, heap| with_name(recorder, instance.get(heap)))?));
    NEXT_MODULE.set(None);
    llvm::around_jit(span, move || GENERATE.get()(instance, world, did_compile))
}

extern "C" fn uncompress(method: Rooted, code: Option<Rooted>, compressed: Rooted) -> Returned {
    fault::at_work(Probe::Llvm);
    let source = UNCOMPRESS.get()(method, code, compressed);
    recorder::read(|recorder, heap| {
        let instance = recorder.compiled_instance_id(code?.get(heap))?;
        // SAFETY: Julia has just returned `source`.
        recorder.size(instance, Measure::IrStatements, methods::statements(unsafe { source.rooted() }.get(heap)));
        llvm::assign(NEXT_MODULE.take()?, Some(instance));
        begin_emitting(recorder, instance)
    });
    source
}

fn module_created(recorder: &mut Recorder, heap: Heap, module: llvm::Module, name: &[u8]) -> Option<InstanceId> {
    let is_named_so = |(_, own): &(InstanceId, Option<Kept>)| own.is_none_or(|own| own.get(heap).bytes() == Some(name));
    let Some((instance, _)) = NEXT_INSTANCE.get().filter(is_named_so) else {
        NEXT_MODULE.set(Some(module));
        return None;
    };
    NEXT_INSTANCE.set(None);
    NEXT_MODULE.set(None);
    begin_emitting(recorder, instance);
    Some(instance)
}

fn begin_emitting(recorder: &mut Recorder, instance: InstanceId) -> Option<SpanId> {
    llvm::end_step(recorder);
    matches!(recorder.innermost()?.activity, Activity::Jit(_))
        .then(|| recorder.begin(Activity::Emit(instance), None))?
}

/// Begins the span of LLVM's optimisation. No hook marks its end, so it ends where native emission begins.
extern "C" fn analyse(manager: Word, analysis: Word, module: llvm::Module) -> Word {
    fault::at_work(Probe::Llvm);
    recorder::with(|recorder| {
        if matches!(recorder.innermost()?.activity, Activity::Jit(_) | Activity::Emit(_)) {
            llvm::end_step(recorder);
            llvm::begin_optimizing(recorder, module);
        }
        Some(())
    });
    ANALYSE.get()(manager, analysis, module)
}
