//! Recognises the names, types, methods and instances that an earlier process has defined, so that they share an id.
//!
//! Eight workers that compile one method then give one method with eight times the cost, and so one finding.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::model::{Instance, Location, Method, MethodId, NameId, Profile, Type, TypeId, TypeName};

#[derive(Default)]
pub struct Interned {
    pub names: Known<String>,
    pub type_names: Known<TypeName>,
    pub types: Known<Type>,
    pub methods: Known<(NameId, NameId, Location, TypeId)>,
    pub instances: Known<(Option<MethodId>, TypeId)>,
}

impl Interned {
    /// Makes all that the profile holds so far known to the process whose records come next.
    pub fn begin_process(&mut self, profile: &Profile) {
        self.names.learn(&profile.names, String::clone);
        self.type_names.learn(&profile.type_names, TypeName::clone);
        self.types.learn(&profile.types, Type::clone);
        self.methods.learn(&profile.methods, method_key);
        self.instances.learn(&profile.instances, |&Instance { method, signature, .. }| (method, signature));
    }
}

pub fn method_key(method: &Method) -> (NameId, NameId, Location, TypeId) {
    (method.name, method.module, method.location, method.signature)
}

/// One table's ids by their content.
pub struct Known<K> {
    ids: FxHashMap<K, Alike>,
    learnt: usize,
    process: usize,
}

/// The ids of things that have equal content, as `eval` in a loop defines. They stay distinct: one process's first is
/// matched with another's first, its second with the second, and so on.
#[derive(Default)]
struct Alike {
    ids: Vec<u32>,
    claimed: usize,
    claimed_by: usize,
}

impl<K> Default for Known<K> {
    fn default() -> Self {
        Self { ids: FxHashMap::default(), learnt: 0, process: 0 }
    }
}

impl<K: Hash + Eq> Known<K> {
    fn learn<T>(&mut self, table: &[T], key: impl Fn(&T) -> K) {
        for (id, item) in table.iter().enumerate().skip(self.learnt) {
            self.ids.entry(key(item)).or_default().ids.push(id as u32);
        }
        self.learnt = table.len();
        self.process += 1;
    }

    /// The id that an earlier process gave to the same thing.
    pub fn claim(&mut self, key: &K) -> Option<u32> {
        let alike = self.ids.get_mut(key)?;
        if std::mem::replace(&mut alike.claimed_by, self.process) != self.process {
            alike.claimed = 0;
        }
        alike.claimed += 1;
        alike.ids.get(alike.claimed - 1).copied()
    }
}
