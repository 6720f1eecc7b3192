//! Writes each type once, as a node that refers to its parameters by id.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Recorder;
use super::literals::literal;
use crate::capture::record::{NameId, Record, Type, TypeId, TypeKind, TypeName, TypeNameId};
use crate::julia::object::{self, Data, Field, Module};
use crate::julia::types::{data_type, parts_of};
use crate::julia::{Kept, Object, layout, methods, runtime};

/// What lies deeper in a value that is a type parameter, or after this many of its parts, is recorded as `…`. Types
/// themselves have no limit: each is written once, and Julia has paid more to make it.
const MAX_VALUE_DEPTH: usize = 32;
const MAX_VALUE_PARTS: usize = 1 << 16;
/// Most types are walked without growing a list of this length.
const USUAL_PARTS: usize = 16;

/// What has been written of types and modules. The keys are addresses, so their objects are kept alive.
#[derive(Default)]
pub struct Types {
    count: u32,
    by_object: FxHashMap<usize, TypeId>,
    /// Equal types get one id, even when Julia holds them twice.
    by_structure: FxHashMap<Type, TypeId>,
    /// Integers are the commonest values in types. They come in runs, which a tree keeps in the processor's cache.
    integers: BTreeMap<i64, TypeId>,
    names: FxHashMap<usize, TypeNameId>,
    module_paths: FxHashMap<usize, NameId>,
    /// For each module that was searched, its exported aliases under the `TypeName` that they stand for.
    aliases: FxHashMap<usize, FxHashMap<usize, Vec<Alias>>>,
    unwritten_aliases: Vec<Alias>,
    exports: FxHashMap<usize, FxHashSet<Box<[u8]>>>,
    /// The first module named `Base`, which holds the aliases of Core's types.
    base: Option<Kept>,
}

#[derive(Clone, Copy)]
struct Alias {
    name: Kept,
    of: Kept,
}

/// A step of the walk through a type. When an object is left, the ids of its parts are the last that were found.
enum Visit<'h> {
    Enter(Object<'h>),
    Leave { object: Object<'h>, first_part: usize },
}

impl Recorder {
    pub fn set_base_module(&mut self, base: Module) {
        self.types.base = Some(base.object().keep());
    }

    pub fn type_id(&mut self, root: Object) -> TypeId {
        let id = self.describe_tree(root);
        while let Some(alias) = self.types.unwritten_aliases.pop() {
            let (name, of) = (alias.name.get(root.heap()), alias.of.get(root.heap()));
            let record = Record::Alias { name: self.name_of(Some(name)), of: self.describe_tree(of) };
            self.write(&record);
        }
        id
    }

    /// The id of a type that has been written.
    pub(super) fn written_type(&self, object: Object) -> Option<TypeId> {
        self.types.by_object.get(&object.address()).copied()
    }

    /// Writes a type after its parts. It does not recurse, since a type can be nested deeper than a task's stack
    /// allows.
    fn describe_tree(&mut self, root: Object) -> TypeId {
        if let Some(id) = self.written_type(root) {
            return id;
        }
        // A type keeps its own parts alive, which spares each collection from marking them all as roots.
        root.keep();
        let (mut pending, mut ids) = (Vec::with_capacity(USUAL_PARTS), Vec::with_capacity(USUAL_PARTS));
        pending.push(Visit::Enter(root));
        while let Some(visit) = pending.pop() {
            let id = match visit {
                Visit::Enter(object) if object.is("Int64") => self.describe_value(object.data(), 0, &mut 0),
                Visit::Enter(object) => {
                    let Some(id) = self.written_type(object) else {
                        // Only a type variable is mutable, so only it could let go of a part.
                        if object.is("TypeVar") {
                            parts_of(object).for_each(|bound| _ = bound.keep());
                        }
                        pending.push(Visit::Leave { object, first_part: ids.len() });
                        pending.extend(parts_of(object).rev().map(Visit::Enter));
                        continue;
                    };
                    id
                }
                Visit::Leave { object, first_part } => {
                    let id = self.describe(object, ids.drain(first_part..).collect());
                    self.types.by_object.insert(object.address(), id);
                    id
                }
            };
            ids.push(id);
        }
        ids[0]
    }

    fn describe(&mut self, object: Object, parts: Vec<TypeId>) -> TypeId {
        let node = if let Some(datatype) = object.as_datatype() {
            let name = self.type_name_id(datatype.type_name());
            Type::Data { name, parameters: parts, concrete: datatype.is_concrete() }
        } else if object.is("Union") || object.is("TypeofBottom") {
            Type::Union(parts)
        } else if let (true, &[var, body]) = (object.is("UnionAll"), parts.as_slice()) {
            Type::UnionAll { var, body }
        } else if let (true, &[lower, upper]) = (object.is("TypeVar"), parts.as_slice()) {
            Type::Var { name: self.name_of(object.field("name")), lower, upper }
        } else if object.is("TypeofVararg") {
            Type::Vararg { element: parts.first().copied(), count: parts.get(1).copied() }
        } else if object.is("Symbol") {
            Type::Symbol(self.name_of(Some(object)))
        } else if let Some(module) = object.as_module() {
            Type::Literal(self.module_path(module))
        } else {
            return self.describe_value(object.data(), 0, &mut { MAX_VALUE_PARTS });
        };
        self.intern(node)
    }

    fn describe_value(&mut self, value: Data, depth: usize, parts_left: &mut usize) -> TypeId {
        let node = match value.bits() {
            Some(bits) if value.datatype().is("Int64") => Type::Int(bits as i64),
            Some(bits) => Type::Literal(self.name(&literal(value, bits))),
            None if depth >= MAX_VALUE_DEPTH || value.datatype().field_count() > *parts_left => {
                Type::Literal(self.name("…"))
            }
            None => {
                *parts_left -= value.datatype().field_count();
                let fields = (0..value.datatype().field_count()).filter_map(|index| value.nth_field(index));
                let fields = fields.map(|field| match field {
                    Field::Boxed(object) if is_named(object) => self.describe_tree(object),
                    _ => self.describe_value(field.data(), depth + 1, parts_left),
                });
                Type::Composite { fields: fields.collect(), of: self.describe_tree(value.datatype().object()) }
            }
        };
        self.intern(node)
    }

    fn intern(&mut self, node: Type) -> TypeId {
        let id = TypeId(self.types.count);
        let known = match node {
            // Concrete types need no lookup by structure, since Julia holds each of them once.
            Type::Data { concrete: true, .. } => id,
            Type::Int(value) => *self.types.integers.entry(value).or_insert(id),
            _ => *self.types.by_structure.entry(node.clone()).or_insert(id),
        };
        if known != id {
            return known;
        }
        self.types.count += 1;
        self.write(&Record::Type(node));
        id
    }

    pub fn type_name_id(&mut self, type_name: object::TypeName) -> TypeNameId {
        let key = type_name.object();
        if let Some(&id) = self.types.names.get(&key.address()) {
            return id;
        }
        let (module, name) = (type_name.module(), type_name.name().bytes());
        let kind = kind_of(type_name);
        let bound_name = if kind == TypeKind::Function { &name[1..] } else { name };
        let record = TypeName {
            name: self.name(&type_name.name().text()),
            module: self.module_path(module),
            kind,
            exported: module.name().says("Main") || self.is_exported(module, bound_name),
        };
        self.write(&Record::TypeName(record));
        let id = TypeNameId(self.types.names.len() as u32);
        self.types.names.insert(key.keep().address(), id);
        if key.field("wrapper").is_some_and(|wrapper| wrapper.is("UnionAll")) {
            self.queue_aliases(key, module);
        }
        id
    }

    fn is_exported(&mut self, module: Module, name: &[u8]) -> bool {
        if runtime::current_place().is_some() {
            return methods::binding(module, name).is_some_and(layout::is_exported);
        }
        // Only Julia's own threads can look a name up, so the others go through all of a module's bindings, once.
        let exports = self.types.exports.entry(module.object().address()).or_insert_with(|| {
            let exported = module.bindings().filter(|&binding| layout::is_exported(binding));
            exported.filter_map(|binding| Some(methods::binding_name(binding)?.bytes()?.into())).collect()
        });
        exports.contains(name)
    }

    fn queue_aliases(&mut self, type_name: Object, module: Module) {
        let base = self.types.base.filter(|_| module.name().says("Core"));
        let home = base.and_then(|base| base.get(type_name.heap()).as_module()).unwrap_or(module);
        let aliases = self.types.aliases.entry(home.object().address()).or_insert_with(|| exported_aliases(home));
        self.types.unwritten_aliases.extend(aliases.remove(&type_name.address()).unwrap_or_default());
    }

    pub fn module_path(&mut self, module: Module) -> NameId {
        if let Some(&path) = self.types.module_paths.get(&module.object().address()) {
            return path;
        }
        let is_top = |module: Module| module.parent() == module || matches!(module.name().bytes(), b"Base" | b"Core");
        let mut names: Vec<_> = std::iter::successors(Some(module), |&inner| (!is_top(inner)).then(|| inner.parent()))
            .map(|module| module.name().text())
            .collect();
        names.reverse();
        let path = self.name(&names.join("."));
        self.types.module_paths.insert(module.object().keep().address(), path);
        path
    }
}

/// Whether a value within a type parameter is written by its name, and not by its fields.
fn is_named(object: Object) -> bool {
    ["Symbol", "Module", "DataType", "Union", "UnionAll", "TypeofBottom"].iter().any(|kind| object.is(kind))
}

fn kind_of(type_name: object::TypeName) -> TypeKind {
    match type_name.name().bytes() {
        // `##f#1` is the keyword body of `f`, and `#1#2` or `#f#1` a closure.
        [b'#', b'#', ..] => TypeKind::Function,
        [b'#', rest @ ..] if rest.contains(&b'#') => TypeKind::Closure,
        [b'#', ..] => TypeKind::Function,
        _ if type_name.is_abstract() => TypeKind::Abstract,
        _ => TypeKind::Struct,
    }
}

fn exported_aliases(module: Module) -> FxHashMap<usize, Vec<Alias>> {
    let mut aliases: FxHashMap<usize, Vec<Alias>> = FxHashMap::default();
    for binding in module.bindings().filter(|&binding| layout::is_exported(binding)) {
        let Some((name, of)) = methods::binding_name(binding).zip(layout::constant(binding)) else { continue };
        if let Some(type_name) = data_type(of).map(|datatype| datatype.type_name().object())
            && type_name.field("wrapper") != Some(of)
        {
            aliases.entry(type_name.address()).or_default().push(Alias { name: name.keep(), of: of.keep() });
        }
    }
    aliases
}
