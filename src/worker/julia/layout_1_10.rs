//! Where Julia 1.10 keeps what jlat reads.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::library::functions;
use super::methods::Scope;
use super::object::Data;
use super::{Heap, Kept, Object, heap, methods, runtime, types};

pub const INIT_FUNCTION: &str = "jl_init_with_image";
pub const INFERENCE_ENTRY: &[&str] = &["Core", "Compiler", "typeinf_ext_toplevel"];
pub const INFERENCE_ENTRY_ARGUMENTS: &[&str] = &["MethodInstance", "UInt"];
/// The `completeinfo` argument with which reading a cache also returns its methods, and where they are in the result.
pub const LISTS_METHODS: i32 = 1;
pub const RESTORED_METHODS: usize = 2;
/// The words of an `interpreter_state`, and one for the frame address that follows it.
pub const INTERPRETER_WORDS: usize = 8;

const CONST: i64 = 1;
const EXPORTED: i64 = 2;

pub fn is_exported(binding: Object) -> bool {
    binding.integer_field("flags").is_some_and(|flags| flags & EXPORTED != 0)
}

/// The value of a constant that the binding's own module defines.
pub fn constant(binding: Object) -> Option<Object> {
    (binding.integer_field("flags")? & CONST != 0).then(|| binding.field("value"))?
}

struct Globals {
    /// The modules that everything else is reached from.
    roots: [Kept; 3],
    loaded_modules: Kept,
    /// Constructors are in the method table of `Type`, and keyword sorters in that of `kwcall`.
    any_type: Kept,
    keyword_call: Kept,
}

static GLOBALS: OnceLock<Globals> = OnceLock::new();

/// Looks up the globals that are read later, when lookups are no longer safe.
pub fn prepare() -> Result<(), String> {
    let globals = Globals {
        roots: [runtime::global(&["Core"])?, runtime::global(&["Base"])?, runtime::global(&["Main"])?],
        loaded_modules: runtime::global(&["Base", "loaded_modules_order"])?,
        any_type: runtime::global(&["Core", "Type"])?,
        keyword_call: runtime::global(&["Core", "kwcall"])?,
    };
    GLOBALS.get_or_init(|| globals);
    Ok(())
}

fn table_of_type(of: Object) -> Option<Object> {
    types::data_type(of)?.type_name().object().field("mt")
}

/// The tables have no usable version here. The world age advances before a method joins its table, so a search that was
/// cached in between would miss that method for good.
pub fn method_tables_version() -> Option<usize> {
    None
}

/// Table nodes that hold every method of these functions, given as `TypeName`s, or of all functions.
pub fn method_tables<'h>(heap: Heap<'h>, functions: Option<&FxHashSet<Object<'h>>>) -> Vec<Object<'h>> {
    let Some(globals) = GLOBALS.get() else { return Vec::new() };
    let shared = [globals.any_type.get(heap), globals.keyword_call.get(heap).datatype().object()];
    let mut tables: Vec<Object> = shared.into_iter().filter_map(table_of_type).collect();
    if let Some(functions) = functions {
        tables.extend(functions.iter().filter_map(|name| name.field("mt")));
    } else {
        let roots = globals.roots.map(|module| module.get(heap));
        let mut pending: Vec<Object> = roots.into_iter().chain(globals.loaded_modules.get(heap).objects()).collect();
        let mut visited = FxHashSet::default();
        while let Some(module) = pending.pop() {
            if let Some(module) = module.as_module().filter(|_| visited.insert(module)) {
                for value in module.bindings().filter_map(constant) {
                    pending.extend(value.is("Module").then_some(value));
                    tables.extend(table_of_type(value));
                }
            }
        }
    }
    let mut seen = FxHashSet::default();
    tables.retain(|table| table.is("MethodTable") && seen.insert(*table));
    tables.into_iter().filter_map(|table| table.field("defs")).collect()
}

/// Julia 1.10 needs no second log: package code that is rejected as it loads is in the main invalidation log.
pub fn start_load_log() -> Result<Option<Kept>, String> {
    Ok(None)
}

pub fn track_newly_inferred() -> Result<(), String> {
    switch_on(&["Core", "Compiler", "track_newly_inferred"], |reference| Some(reference.data().field("x")?.data()))
}

/// Starts the compiler's own timers. Returns their stack, and the vector that finished trees join at first.
pub fn start_timings() -> Result<(Kept, Kept), String> {
    let timers = runtime::global(&["Core", "Compiler", "Timings", "_timings"])?;
    let other = methods::method_for(INFERENCE_ENTRY, INFERENCE_ENTRY_ARGUMENTS)?;
    let trees = heap::read(|heap| {
        disguise_root(timers.get(heap), methods::instances(other.get(heap)).next()?)?;
        finished_timings(timers.get(heap)).map(Object::keep)
    });
    let trees = trees.flatten().ok_or("Timings has an unknown layout")?;
    switch_on(&["Core", "Compiler", "__measure_typeinf__"], |array| array.elements().next())?;
    Ok((timers, trees))
}

/// Gives the root timer another instance. Timings unwinds the whole stack for each tree that ends under its own root
/// instance, which takes unbounded time and hangs while Julia's profiler runs.
fn disguise_root(timers: Object, instance: Object) -> Option<()> {
    let root = timers.elements().next()?.field("mi_info")?.data();
    let slot = root.datatype().slot("mi").filter(|slot| slot.is_reference)?;
    let fits = root.datatype().field_type(slot)? == instance.datatype().object() && instance.in_image();
    // SAFETY: the field has that type, the GC need not hear of an object in an image, and no other task runs yet.
    fits.then(|| unsafe { ((root.address() + slot.offset) as *mut usize).write(instance.address()) })
}

/// The vector that finished trees join. A precompile workload or another profiler may put a new one in its place.
pub fn finished_timings(timers: Object) -> Option<Object> {
    timers.elements().next()?.field("children")?.boxed()
}

functions! { Internal: DELETE_END = "jl_array_del_end" fn(usize, usize); }

/// Empties a vector of finished trees, since they refer to the constants of the code that was inferred.
pub fn forget_timings(trees: Object) -> Option<()> {
    let is_vector = trees.is("Array") && trees.datatype().parameters().get(1)?.data().integer() == Some(1);
    let count = Some(trees.elements().count()).filter(|&count| is_vector && count > 0)?;
    // SAFETY: the vector has that many elements and owns them, so they are only cleared and nothing is freed.
    unsafe { DELETE_END.as_ref().ok()?(trees.address(), count) };
    Some(())
}

fn switch_on(path: &[&str], flag_in: fn(Object) -> Option<Data>) -> Result<(), String> {
    let holder = runtime::global(path)?;
    let switched = heap::read(|heap| {
        let holder = Some(holder.get(heap)).filter(|holder| holder.datatype().is_mutable())?;
        let flag = flag_in(holder).filter(|flag| flag.datatype().is("Bool"))?;
        // SAFETY: it is a `Bool` inside a mutable container, and no other task runs yet.
        unsafe { (flag.address() as *mut u8).write(1) };
        Some(())
    });
    switched.flatten().ok_or_else(|| "a switch of the compiler has an unknown layout".to_owned())
}

/// Where a statement of lowered code came from, outermost first. `statement` counts from 1.
pub fn scopes(code: Object<'_>, statement: usize) -> Vec<Scope<'_>> {
    let entry =
        |index: i64| code.field("linetable")?.elements_from(usize::try_from(index).ok()?.checked_sub(1)?).next();
    let number = |entry: Data, name: &'static str| entry.field(name)?.data().integer();
    let innermost = code.field("codelocs").and_then(|table| {
        // A statement without a location continues the one before it.
        (0..statement).rev().find_map(|index| entry(table.elements_from(index).next()?.integer()?))
    });
    let mut scopes: Vec<Scope> = std::iter::successors(innermost, |&inner| entry(number(inner, "inlined_at")?))
        .take(code.field("linetable").map_or(0, |table| table.elements().size_hint().1.unwrap_or(0)))
        .filter_map(|entry| Some(Scope { file: entry.field("file")?.boxed()?, line: number(entry, "line")? }))
        .collect();
    scopes.reverse();
    scopes
}
