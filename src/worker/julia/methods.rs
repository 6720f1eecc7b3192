//! Methods, their instances and their tables.

use std::ffi::{CString, c_char, c_int};

use super::heap::{self, Kept, Returned, Rooted};
use super::library::functions;
use super::object::{Module, Object, TypeName, preload};
use super::{runtime, types};
use crate::capture::record::Role;

unsafe extern "C" {
    fn jl_apply_tuple_type_v(parameters: *const Kept, count: usize) -> Returned;
    fn jl_symbol_lookup(name: *const c_char) -> usize;
    fn jl_get_world_counter() -> usize;
}

functions! { Internal:
    LOOK_UP = "jl_gf_invoke_lookup" fn(Kept, Kept, usize) -> Returned;
    INLINING = "jl_ir_flag_inlining" fn(usize) -> u8;
    UNCOMPRESS = "jl_uncompress_ir" fn(Rooted, usize, Rooted) -> Returned;
    BINDING = "jl_get_module_binding" fn(usize, usize, c_int) -> *const u8;
}

/// The method of a global function that takes these types of `Core` or `Base`. Call this only at start-up.
pub fn method_for(function: &[&str], argument_types: &[&str]) -> Result<Kept, String> {
    let (look_up, function, nothing) =
        (LOOK_UP.clone()?, runtime::global(function)?, runtime::global(&["Core", "nothing"])?);
    let type_named = |name: &&str| runtime::global(&["Core", name]).or_else(|_| runtime::global(&["Base", name]));
    let arguments: Vec<Kept> = argument_types.iter().map(type_named).collect::<Result<_, _>>()?;
    let own = heap::read(|heap| {
        let are_types = arguments.iter().all(|argument| argument.get(heap).is("DataType"));
        are_types.then(|| function.get(heap).datatype().object().keep())
    });
    let method = own.flatten().map(|own| {
        let types = [&[own], &arguments[..]].concat();
        // SAFETY: this thread may call Julia, as `global` found. The parameters are types, and each result is kept.
        unsafe {
            look_up(jl_apply_tuple_type_v(types.as_ptr(), types.len()).keep(), nothing, jl_get_world_counter()).keep()
        }
    });
    let method = method.filter(|method| heap::read(|heap| method.get(heap).is("Method")) == Some(true));
    method.ok_or_else(|| "this Julia lacks the method to observe".to_owned())
}

pub fn instances(method: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    preload(specializations(method));
    specializations(method).filter(|item| item.is("MethodInstance"))
}

/// A method's instances, mixed with the placeholders of empty slots. Unlike [`instances`], it does not load them.
pub fn specializations(method: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    // The field is one bare instance, or a vector with gaps.
    let stored = method.field("specializations");
    stored.filter(|it| !it.is("SimpleVector")).into_iter().chain(stored.into_iter().flat_map(|it| it.slots().objects()))
}

pub fn code_instances(instance: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    std::iter::successors(instance.field("cache"), |code| code.field("next")).take_while(|code| code.is("CodeInstance"))
}

/// The MethodInstance of a CodeInstance, or the MethodInstance itself.
pub fn instance_of(code: Object) -> Option<Object> {
    std::iter::successors(Some(code), |object| object.field("def")).take(3).find(|object| object.is("MethodInstance"))
}

/// `None` for top-level code.
pub fn method_of(instance: Object) -> Option<Object> {
    instance.field("def").filter(|definition| definition.is("Method"))
}

/// Every method under the nodes of a table, replaced and deleted ones too. The methods themselves are not loaded.
pub fn methods_under(mut pending: Vec<Object>) -> Vec<Object> {
    let mut methods = Vec::new();
    preload(pending.iter().copied());
    while let Some(node) = pending.pop() {
        if node.is("TypeMapEntry") {
            methods.extend(node.field("func"));
            pending.extend(node.field("next"));
        } else if node.is("TypeMapLevel") {
            pending.extend(BRANCHES.iter().filter_map(|name| node.field(name)));
        } else {
            preload(hash_table(node).map(|(_, value)| value));
            pending.extend(hash_table(node).map(|(_, value)| value));
        }
    }
    methods
}

/// The fields of a `TypeMapLevel`. The first is hashed by the concrete type of an argument.
pub const BRANCHES: [&str; 6] = ["arg1", "targ", "name1", "tname", "list", "any"];

/// The keys and values of one of the runtime's identity tables.
pub fn hash_table(table: Object<'_>) -> impl Iterator<Item = (Object<'_>, Object<'_>)> {
    let slots = table.items();
    (0..slots.len() / 2).filter_map(move |entry| slots.get(2 * entry).zip(slots.get(2 * entry + 1)))
}

/// Preloads what it takes to describe the signatures of these instances.
pub fn preload_signatures(instances: &[Object]) {
    let mut level = instances.to_vec();
    preload(level.iter().copied());
    for field in ["specTypes", "parameters"] {
        level = level.iter().filter_map(|object| object.field(field)).collect();
        preload(level.iter().copied());
    }
    preload(level.into_iter().flat_map(Object::objects));
}

/// A method's lowered code, compressed or not.
fn source(method: Object<'_>) -> Option<Object<'_>> {
    method.field("source").filter(|source| method.is("Method") && (source.is("CodeInfo") || source.is("String")))
}

pub fn is_forced_inline(method: Object) -> bool {
    const INLINE: u8 = 1;
    // SAFETY: the function reads one flag of lowered code, compressed or not.
    source(method).zip(INLINING.as_ref().ok()).is_some_and(|(source, read)| unsafe { read(source.address()) } == INLINE)
}

/// The length of a method's compressed source.
pub fn source_bytes(method: Object) -> usize {
    method.field("source").and_then(Object::bytes).map_or(0, <[u8]>::len)
}

/// The number of statements in a method's lowered code. Uncompressing the code may collect garbage.
pub fn source_statements(method: Rooted) -> Option<usize> {
    let (source, is_compressed) =
        heap::read(|heap| source(method.get(heap)).map(|code| (code.hold(), code.is("String"))))??;
    let mut code = source.rooted();
    if is_compressed {
        let uncompress = UNCOMPRESS.as_ref().ok().filter(|_| heap::may_call_julia())?;
        // SAFETY: this is the method's own source, this thread may allocate, and the result is read at once.
        code = unsafe { uncompress(method, 0, code).rooted() };
    }
    heap::read(|heap| statements(code.get(heap)))?
}

/// The number of statements in a `CodeInfo`.
pub fn statements(code: Object) -> Option<usize> {
    code.is("CodeInfo").then(|| Some(code.field("code")?.items().len()))?
}

/// Looks a name up in a module. `None` on a thread that is not Julia's, where the lookup would crash.
pub fn binding<'h>(module: Module<'h>, name: &[u8]) -> Option<Object<'h>> {
    runtime::current_place()?;
    let (name, module) = (CString::new(name).ok()?, module.object());
    // SAFETY: both calls only read, since the last argument forbids creating the binding. The module holds the result.
    unsafe {
        let symbol = Some(jl_symbol_lookup(name.as_ptr())).filter(|&symbol| symbol != 0)?;
        Object::at(BINDING.as_ref().ok()?(module.address(), symbol, 0), module.heap())
    }
}

/// The name that a binding has in its module.
pub fn binding_name(binding: Object<'_>) -> Option<Object<'_>> {
    binding.field("globalref")?.field("name")
}

/// The function that a user would say a method belongs to, or the type that it constructs.
pub fn function_of(method: Object<'_>) -> Option<(TypeName<'_>, Role)> {
    let parameters = types::parameters(method.field("sig")?);
    let type_at = |index: usize| types::data_type(parameters.get(index)?);
    // A method on a union of functions belongs to no one function.
    let own = type_at(0).or_else(|| method.datatype().object().field("super")?.as_datatype())?;
    let (callable, role) = match own.type_name().name().bytes() {
        b"#kwcall" => (type_at(2), Role::KeywordSorter),
        [b'#', b'#', ..] => match method.integer_field("nkw")? {
            0 => (Some(own), Role::Plain),
            keywords => (type_at((keywords as usize).wrapping_add(1)), Role::KeywordBody),
        },
        _ => (Some(own), Role::Plain),
    };
    let Some(callable) = callable else { return Some((own.type_name(), Role::Plain)) };
    if !callable.is("Type") {
        return Some((callable.type_name(), role));
    }
    let constructed = callable.parameters().get(0).and_then(types::data_type);
    Some((constructed.unwrap_or(callable).type_name(), if role == Role::Plain { Role::Constructor } else { role }))
}

/// A position in source, inlined or expanded into the one before it.
pub struct Scope<'h> {
    pub file: Object<'h>,
    pub line: i64,
}
