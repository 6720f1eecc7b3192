//! Methods, their instances and their tables.

use std::ffi::{CString, c_char, c_int};

use jlrs::data::managed::union::Union;
use jlrs::data::managed::union_all::UnionAll;
use jlrs::prelude::DataType;

use super::Object;
use super::library::functions;
use super::object::preload;

unsafe extern "C" {
    fn jl_apply_tuple_type_v(parameters: *const Object, count: usize) -> Object;
    fn jl_symbol_lookup(name: *const c_char) -> Option<Object>;
    fn jl_get_world_counter() -> usize;
}

functions! { Internal:
    LOOK_UP = "jl_gf_invoke_lookup" fn(Object, Object, usize) -> Object;
    INLINING = "jl_ir_flag_inlining" fn(Object) -> u8;
    UNCOMPRESS = "jl_uncompress_ir" fn(Object, Option<Object>, Object) -> Object;
    BINDING = "jl_get_module_binding" fn(Object, Object, c_int) -> Option<Object>;
}

/// The method that a call with these argument types would run. It allocates, so it is for start-up.
pub fn method_for(function: Object, argument_types: &[Object]) -> Result<Object, String> {
    let look_up = LOOK_UP.clone()?;
    let nothing = super::runtime::global(&["Core", "nothing"])?;
    let types = [&[Object::new(function.data().datatype())], argument_types].concat();
    // SAFETY: the parameters are types that their modules keep alive, and the tuple type is kept at once.
    let method = unsafe {
        let signature = super::roots::keep(jl_apply_tuple_type_v(types.as_ptr(), types.len()));
        look_up(signature, nothing, jl_get_world_counter())
    };
    method.is("Method").then_some(method).ok_or_else(|| "this Julia lacks the method to observe".to_owned())
}

pub fn instances(method: Object) -> impl Iterator<Item = Object> {
    // The field is one bare instance, or a vector with gaps.
    let stored = method.field("specializations");
    preload(stored.into_iter().flat_map(Object::objects));
    stored.into_iter().chain(stored.into_iter().flat_map(Object::objects)).filter(|item| item.is("MethodInstance"))
}

pub fn code_instances(instance: Object) -> impl Iterator<Item = Object> {
    std::iter::successors(instance.field("cache"), |code| code.field("next"))
}

/// The MethodInstance of a CodeInstance, or the MethodInstance itself.
pub fn instance_of(code: Object) -> Option<Object> {
    std::iter::successors(Some(code), |object| object.field("def")).take(3).find(|object| object.is("MethodInstance"))
}

/// `None` for top-level code.
pub fn method_of(instance: Object) -> Option<Object> {
    instance.field("def").filter(|definition| definition.is("Method"))
}

/// Every method under the nodes of a table, replaced and deleted ones too.
pub fn methods_under(mut pending: Vec<Object>) -> Vec<Object> {
    let mut methods = Vec::new();
    preload(pending.iter().copied());
    while let Some(node) = pending.pop() {
        if node.is("TypeMapEntry") {
            methods.extend(node.field("func").filter(|method| method.is("Method")));
            pending.extend(node.field("next"));
        } else if node.is("TypeMapLevel") {
            pending.extend(BRANCHES.iter().filter_map(|name| node.field(name)));
        } else {
            preload(hash_table(node).map(|(_, value)| value));
            pending.extend(hash_table(node).map(|(_, value)| value));
        }
    }
    preload(methods.iter().copied());
    methods
}

/// The fields of a `TypeMapLevel`. The first is hashed by the concrete type of an argument.
pub const BRANCHES: [&str; 6] = ["arg1", "targ", "name1", "tname", "list", "any"];

/// The keys and values of one of the runtime's identity tables.
pub fn hash_table(table: Object) -> impl Iterator<Item = (Object, Object)> {
    table.items().chunks_exact(2).filter_map(|entry| entry[0].zip(entry[1]))
}

/// Preloads what it takes to describe the signatures of these instances.
pub fn preload_signatures(instances: &[Object]) {
    let mut level = instances.to_vec();
    for field in ["specTypes", "parameters"] {
        level = level.iter().filter_map(|object| object.field(field)).collect();
        preload(level.iter().copied());
    }
    preload(level.into_iter().flat_map(Object::objects));
}

pub fn is_forced_inline(method: Object) -> bool {
    const INLINE: u8 = 1;
    let source = method.field("source").filter(|source| source.is("CodeInfo") || is_compressed(*source));
    // SAFETY: it reads one flag of lowered code, compressed or not.
    source.zip(INLINING.as_ref().ok()).is_some_and(|(source, read)| unsafe { read(source) } == INLINE)
}

fn is_compressed(source: Object) -> bool {
    source.is("String") || source.is("Array")
}

/// The length of a method's compressed source.
pub fn source_bytes(method: Object) -> usize {
    method.field("source").and_then(Object::bytes).map_or(0, <[u8]>::len)
}

/// It allocates, and so may collect garbage.
pub fn source_statements(method: Object) -> Option<usize> {
    let mut source = method.field("source")?;
    if is_compressed(source) {
        // SAFETY: this is the method's own source, and hooks run where allocation is allowed.
        source = unsafe { UNCOMPRESS.as_ref().ok()?(method, None, source) };
    }
    statements(source)
}

/// The number of statements in a `CodeInfo`.
pub fn statements(code: Object) -> Option<usize> {
    code.is("CodeInfo").then(|| Some(code.field("code")?.items().len()))?
}

pub fn binding(module: Object, name: &[u8]) -> Option<Object> {
    let name = CString::new(name).ok()?;
    // SAFETY: both calls only read, since the last argument forbids creating the binding.
    unsafe { BINDING.as_ref().ok()?(module, jl_symbol_lookup(name.as_ptr())?, 0) }
}

pub fn union_members(union: Object) -> Vec<Object> {
    union.downcast::<Union>().map_or_else(Vec::new, |union| union.variants().into_iter().map(Object::new).collect())
}

/// The `DataType` under any `where` clauses, or under a type variable's upper bound.
pub fn data_type(mut of: Object) -> Option<DataType<'static>> {
    loop {
        of = match of.downcast::<UnionAll>() {
            Some(union_all) => Object::new(union_all.body()),
            None if of.is("TypeVar") => of.field("ub")?,
            None => return of.downcast(),
        };
    }
}

/// The parameters of a signature.
pub fn parameters(signature: Object) -> &'static [Option<Object>] {
    data_type(signature).map_or(&[], |tuple| Object::new(tuple.parameters()).items())
}
