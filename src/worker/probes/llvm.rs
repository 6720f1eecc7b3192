//! LLVM's work on each instance: optimisation and native emission, with the sizes of what they make.

use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use object::{Object as _, ObjectSection, SectionKind};
use rustc_hash::FxHashMap;

use super::{Installed, causes, first_calls, passes};
use crate::capture::record::{Activity, InstanceId, Measure, Probe, SpanId};
use crate::fault;
use crate::julia::library::{Library, functions};
use crate::julia::{Heap, Rooted};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder, spans};

/// The address of an `llvm::Module` that a hook was given.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Module(usize);

/// `Expected<unique_ptr<MemoryBuffer>>`
#[repr(C)]
struct Compiled {
    buffer: usize,
    flags: u8,
}

functions! { Codegen:
    COUNT_INSTRUCTIONS = "_ZNK4llvm6Module19getInstructionCountEv" fn(Module) -> u32;
    BUFFER_START = "LLVMGetBufferStart" fn(usize) -> *const u8;
    BUFFER_SIZE = "LLVMGetBufferSize" fn(usize) -> usize;
}

/// Finds the instance whose code goes into a module that was just created under a name.
type OwnerOfNew = fn(&mut Recorder, Heap, Module, &[u8]) -> Option<InstanceId>;

static OWNER_OF_NEW: OnceLock<OwnerOfNew> = OnceLock::new();
static CREATE: Original<extern "C" fn(Module, *const u8, usize, usize)> = Original::new();
static COMPILE: Original<extern "C" fn(*mut Compiled, usize, Module) -> *mut Compiled> = Original::new();
static UNSPECIALIZED: Original<extern "C" fn(Rooted)> = Original::new();

/// A thread may compile a module that another one emitted, so work is attributed by module.
fn owners() -> MutexGuard<'static, FxHashMap<Module, InstanceId>> {
    static OWNERS: LazyLock<Mutex<FxHashMap<Module, InstanceId>>> = LazyLock::new(Mutex::default);
    OWNERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds the hooks that every Julia gets to a `plan` that has those of this version, and applies it.
pub fn install(mut plan: Plan, owner_of_new: OwnerOfNew) -> Installed {
    let (internal, codegen) = (Calls::From(Library::Internal), Calls::From(Library::Codegen));
    OWNER_OF_NEW.get_or_init(|| owner_of_new);
    // SAFETY: these are the signatures in Julia's sources, and LLVM's with a `StringRef` as two words.
    unsafe {
        plan.redirect(internal, "jl_generate_fptr_for_unspecialized", &UNSPECIALIZED, unspecialized)?;
        plan.redirect(codegen, "_ZN4llvm6ModuleC1ENS_9StringRefERNS_11LLVMContextE", &CREATE, create)?;
        plan.redirect(codegen, "_ZN4llvm3orc14SimpleCompilerclERNS_6ModuleE", &COMPILE, compile)?;
    }
    plan.apply()
}

/// Begins the span of a request for native code for `code`, a MethodInstance or CodeInstance.
pub fn begin_jit(code: Rooted) -> Option<SpanId> {
    fault::at_work(Probe::Llvm);
    let (instance, last_entry) = recorder::read(|recorder, heap| {
        Some((recorder.requested_instance_id(code.get(heap))?, recorder.task()?.last_entry.take()))
    })??;
    let stack = match last_entry {
        Some((inferred, stack)) if inferred == instance => stack,
        _ => causes::of(code),
    };
    passes::start_afresh();
    spans::begin(stack, |_, _| Some(Activity::Jit(instance)))
}

extern "C" fn unspecialized(code: Rooted) {
    around_jit(begin_jit(code), move || UNSPECIALIZED.get()(code));
}

/// Forwards a request for native code, ends its span, and starts to watch the new code for its first call.
pub fn around_jit<T: Copy>(span: Option<SpanId>, call: impl FnOnce() -> T + Copy) -> T {
    let result = spans::around(span, call);
    fault::at_work(Probe::FirstCalls);
    span.filter(|_| first_calls::is_on()).and_then(|_| recorder::read(first_calls::claim));
    result
}

extern "C" fn create(module: Module, name: *const u8, length: usize, context: usize) {
    fault::at_work(Probe::Llvm);
    CREATE.get()(module, name, length, context);
    // SAFETY: `name` and `length` are the two words of a `StringRef`.
    let name = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(name, length) } };
    recorder::read(|recorder, heap| assign(module, OWNER_OF_NEW.get().and_then(|it| it(recorder, heap, module, name))));
}

pub fn assign(module: Module, instance: Option<InstanceId>) {
    match instance {
        Some(instance) => owners().insert(module, instance),
        None => owners().remove(&module),
    };
}

pub fn begin_optimizing(recorder: &mut Recorder, module: Module) -> Option<SpanId> {
    // Reflection such as `code_llvm` runs passes too. That is the script's own run time.
    recorder.task().filter(|task| task.is_compiling())?;
    let instance = owners().get(&module).copied();
    measure(recorder, instance, Measure::LlvmInstructions, instructions(module));
    passes::begin_module();
    recorder.begin(Activity::LlvmOptimize(instance), None)
}

/// Ends the innermost span if it is emitting or optimising, for where no hook marks the end of that step.
pub fn end_step(recorder: &mut Recorder) {
    let step =
        recorder.innermost().filter(|open| matches!(open.activity, Activity::Emit(_) | Activity::LlvmOptimize(_)));
    recorder.end(step.map(|open| open.id), None);
}

extern "C" fn compile(result: *mut Compiled, compiler: usize, module: Module) -> *mut Compiled {
    fault::at_work(Probe::Llvm);
    let instance = owners().remove(&module);
    let span = recorder::with(|recorder| {
        recorder.task().filter(|task| task.is_compiling())?;
        if matches!(recorder.innermost()?.activity, Activity::LlvmOptimize(_)) {
            end_step(recorder);
        }
        measure(recorder, instance, Measure::OptimizedLlvmInstructions, instructions(module));
        recorder.begin(Activity::Native(instance), None)
    });
    COMPILE.get()(result, compiler, module);
    // SAFETY: LLVM has just written its result there.
    let bytes = native_bytes(unsafe { &*result });
    recorder::with(|recorder| {
        recorder.end(span.flatten(), None);
        measure(recorder, instance, Measure::NativeBytes, bytes);
        instance.inspect(|&instance| first_calls::compiled(instance));
    });
    passes::end_module(instance);
    result
}

fn measure(recorder: &mut Recorder, instance: Option<InstanceId>, measure: Measure, value: Option<usize>) {
    if let Some(instance) = instance {
        recorder.size(instance, measure, value);
    }
}

fn instructions(module: Module) -> Option<usize> {
    // SAFETY: the hook that was given the module is still running.
    COUNT_INSTRUCTIONS.as_ref().ok().map(|count| unsafe { count(module) } as usize)
}

fn native_bytes(compiled: &Compiled) -> Option<usize> {
    const HAS_ERROR: u8 = 1;
    let buffer = (compiled.flags & HAS_ERROR == 0).then_some(compiled.buffer)?;
    let (start, size) = BUFFER_START.as_ref().ok().zip(BUFFER_SIZE.as_ref().ok())?;
    // SAFETY: without an error, `buffer` is a `MemoryBuffer` that the hook's caller is yet to take.
    let bytes = unsafe { std::slice::from_raw_parts(start(buffer), size(buffer)) };
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(bytes).ok()?;
    Some(
        file.sections()
            .filter(|section| section.kind() == SectionKind::Text)
            .map(|section| section.size() as usize)
            .sum(),
    )
}
