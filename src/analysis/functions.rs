//! Costs by function, across all its methods.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Analysis, MethodCost};
use crate::model::{InstanceId, Nanos, TOP_LEVEL, TypeNameId};

pub struct FunctionCost<'a> {
    /// `None` for all top-level code together.
    pub function: Option<TypeNameId>,
    pub name: String,
    /// The module that defines the function. Its methods may be in other modules.
    pub module: &'a str,
    /// Costliest first.
    pub methods: Vec<&'a MethodCost>,
    /// Exclusive, over all compile phases.
    pub total: Nanos,
}

impl FunctionCost<'_> {
    pub fn specializations(&self) -> impl Iterator<Item = InstanceId> {
        self.methods.iter().flat_map(|method| method.specializations.iter().copied())
    }
}

impl Analysis<'_> {
    /// The functions that the compiler worked on, costliest first.
    pub fn functions(&self) -> Vec<FunctionCost<'_>> {
        let mut positions: FxHashMap<Option<TypeNameId>, usize> = FxHashMap::default();
        let mut functions: Vec<FunctionCost> = Vec::new();
        for cost in &self.methods {
            let function = cost.method.map(|method| self.profile[method].function);
            let position = *positions.entry(function).or_insert_with(|| {
                let name =
                    cost.method.map_or_else(|| TOP_LEVEL.to_owned(), |method| self.profile.function_name(method));
                let module = function.map_or("Main", |function| &self.profile[self.profile[function].module]);
                functions.push(FunctionCost { function, name, module, methods: Vec::new(), total: 0 });
                functions.len() - 1
            });
            functions[position].methods.push(cost);
            functions[position].total += cost.total;
        }
        functions.sort_by_key(|function| Reverse(function.total));
        functions
    }
}
