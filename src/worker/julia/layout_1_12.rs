//! Where Julia 1.12 keeps what jlat reads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;

use super::library::{Library, functions};
use super::methods::Scope;
use super::object::preload;
use super::{Heap, Kept, Object, heap, methods, runtime};

pub const INIT_FUNCTION: &str = "jl_init_with_image_file";
pub const INFERENCE_ENTRY: &[&str] = &["Base", "Compiler", "typeinf_ext_toplevel"];
pub const INFERENCE_ENTRY_ARGUMENTS: &[&str] = &["MethodInstance", "UInt", "UInt8", "UInt8"];
/// The `completeinfo` argument with which reading a cache also returns its methods, and where they are in the result.
pub const LISTS_METHODS: i32 = 0;
pub const RESTORED_METHODS: usize = 4;
/// The words of an `interpreter_state`, and one for the frame address that follows it.
pub const INTERPRETER_WORDS: usize = 9;

pub fn is_exported(binding: Object) -> bool {
    const EXPORTED: i64 = 0x10;
    const PUBLIC: i64 = 4;
    // The flag is checked first: it rules out most bindings, and is cheaper to reach than the partition.
    binding.integer_field("flags").is_some_and(|flags| flags & PUBLIC != 0)
        && partition_kind(binding).is_some_and(|kind| kind & EXPORTED != 0)
}

/// The value of a constant that the binding's own module defines.
pub fn constant(binding: Object) -> Option<Object> {
    const CONST: i64 = 0;
    (partition_kind(binding)? & 0xf == CONST).then(|| binding.field("partitions")?.field("restriction"))?
}

fn partition_kind(binding: Object) -> Option<i64> {
    binding.field("partitions")?.integer_field("kind")
}

static METHOD_TABLE: OnceLock<Kept> = OnceLock::new();

/// Looks up the globals that are read later, when lookups are no longer safe.
pub fn prepare() -> Result<(), String> {
    let table = runtime::global(&["Core", "methodtable"])?;
    METHOD_TABLE.get_or_init(|| table);
    Ok(())
}

/// The world age, which advances after each method that joins the tables, and so tells when a search is stale.
pub fn method_tables_version() -> Option<usize> {
    // The counter is read directly, since `jl_get_world_counter` needs a task, which jlat's own threads lack.
    static WORLD: LazyLock<Option<usize>> = LazyLock::new(|| Library::Internal.address("jl_world_counter").ok());
    // SAFETY: the symbol is an atomic word.
    WORLD.map(|address| unsafe { AtomicUsize::from_ptr(address as *mut usize) }.load(Ordering::Acquire))
}

/// Table nodes that hold every method of these functions, given as `TypeName`s, or of all functions.
pub fn method_tables<'h>(heap: Heap<'h>, functions: Option<&FxHashSet<Object<'h>>>) -> Vec<Object<'h>> {
    let Some(root) = METHOD_TABLE.get().and_then(|table| table.get(heap).field("defs")) else { return Vec::new() };
    let [by_function, others @ ..] = methods::BRANCHES.map(|name| root.field(name));
    let Some((functions, by_function)) = functions.zip(by_function) else { return vec![root] };
    // Keyword sorters and bodies are filed under names of their own, so any of them may belong to a wanted function.
    let may_hold_one = |key: Object<'h>| {
        let name = if key.is("TypeName") { Some(key) } else { key.field("name") };
        let is_keyword = |name: &[u8]| name == b"#kwcall" || name.starts_with(b"##");
        name.is_none_or(|name| {
            functions.contains(&name) || name.field("name").and_then(Object::bytes).is_none_or(is_keyword)
        })
    };
    preload(methods::hash_table(by_function).map(|(key, _)| key));
    let chosen = methods::hash_table(by_function).filter(|&(key, _)| may_hold_one(key)).map(|(_, node)| node);
    chosen.chain(others.into_iter().flatten()).collect()
}

/// The log of cached package code that was rejected as it loaded.
pub fn start_load_log() -> Result<Option<Kept>, String> {
    let reference = runtime::global(&["Base", "StaticData", "_jl_debug_method_invalidation"])?;
    let log = runtime::new_vector()?;
    let fits = heap::read(|heap| {
        let (holder, vector) = (reference.get(heap).datatype(), log.get(heap).datatype().object());
        let slot = holder.nth_slot(0).filter(|slot| slot.is_reference && holder.is_mutable())?;
        holder.field_type(slot)?.union_members().contains(&vector).then_some(())
    });
    fits.flatten().ok_or("the log of rejected code has an unknown layout")?;
    // SAFETY: the field is declared to hold a `Vector{Any}`, and this thread may call Julia.
    unsafe { jl_sys::jl_set_nth_field(reference.address() as *mut _, 0, log.address() as *mut _) };
    Ok(Some(log))
}

/// Julia 1.12 lists newly inferred code without being switched on.
pub fn track_newly_inferred() -> Result<(), String> {
    Ok(())
}

/// Whether a `CodeInstance` has been emitted and LLVM is not done with it. Until then its `invoke` is a placeholder.
pub fn awaits_native_code(code: Object) -> bool {
    static PLACEHOLDER: LazyLock<Option<i64>> = LazyLock::new(|| {
        let variable = Library::Internal.address("jl_fptr_wait_for_compiled_addr").ok()?;
        // SAFETY: the symbol is a constant pointer.
        Some(unsafe { (variable as *const i64).read() })
    });
    PLACEHOLDER.is_some() && code.integer_field("invoke") == *PLACEHOLDER
}

#[repr(C)]
struct CodeLocation {
    line: i32,
    edge: i32,
    statement: i32,
}

functions! { Internal: CODE_LOCATION = "jl_uncompress1_codeloc" fn(usize, usize) -> CodeLocation; }

/// Where a statement of lowered code came from, outermost first. `statement` counts from 1.
pub fn scopes(code: Object<'_>, statement: usize) -> Vec<Scope<'_>> {
    let locate = |statement: usize| {
        let mut scopes = Vec::new();
        let (mut info, mut statement) = (code.field("debuginfo")?, statement);
        loop {
            let table = info.field("codelocs").filter(|table| info.is("DebugInfo") && table.is("String"))?;
            // SAFETY: the function decodes one entry of the table, and checks the index.
            let location = unsafe { CODE_LOCATION.as_ref().ok()?(table.address(), statement) };
            if location.line <= 0 && location.edge == 0 {
                return (!scopes.is_empty()).then_some(scopes);
            }
            scopes.push(Scope { file: file_of(info)?, line: location.line.into() });
            if location.edge == 0 {
                return Some(scopes);
            }
            info = info.field("edges")?.items().get(location.edge as usize - 1)?;
            statement = location.statement as usize;
        }
    };
    // A statement without a location continues the one before it.
    (1..=statement).rev().find_map(locate).unwrap_or_default()
}

fn file_of(info: Object) -> Option<Object> {
    let definition = info.field("def")?;
    if definition.is("Symbol") {
        return Some(definition);
    }
    methods::method_of(definition).unwrap_or(definition).field("file")
}
