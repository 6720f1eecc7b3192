//! Every recorded instance of some functions, whether the run made it or found it in an image.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::selection::Selection;
use crate::model::{InstanceId, MethodId, Nanos, TypeNameId};

#[derive(Default)]
pub struct FunctionListing {
    /// `None` for top-level code.
    pub function: Option<TypeNameId>,
    /// Costliest first.
    pub methods: Vec<MethodListing>,
    /// The instances that were inferred or compiled in this run.
    pub compiled: Vec<InstanceId>,
    pub total: Nanos,
    /// Whether the profile holds all the instances that the function had at the end of the run.
    pub is_complete: bool,
}

#[derive(Default)]
pub struct MethodListing {
    pub method: Option<MethodId>,
    /// Costliest first.
    pub instances: Vec<InstanceId>,
    pub compiled: usize,
    pub total: Nanos,
}

impl Analysis<'_> {
    /// Costliest first.
    pub fn listing(&self, selection: &Selection) -> Vec<FunctionListing> {
        let profile = self.profile;
        let mut methods: FxHashMap<Option<MethodId>, MethodListing> = FxHashMap::default();
        let mut functions: FxHashMap<Option<TypeNameId>, FunctionListing> = FxHashMap::default();
        for instance in profile.instance_ids().filter(|&instance| selection.has(instance)) {
            let (method, cost) = (profile[instance].method, self.cost(instance));
            let listing = methods.entry(method).or_default();
            listing.instances.push(instance);
            listing.compiled += usize::from(cost.compiled);
            listing.total += cost.total;

            let function = functions.entry(method.map(|method| profile[method].function)).or_default();
            function.compiled.extend(cost.compiled.then_some(instance));
            function.total += cost.total;
            function.is_complete |= profile.instances_listed.is_some_and(|all| all || !profile[instance].in_image);
        }
        for (method, mut listing) in methods {
            listing.instances.sort_by_key(|&instance| Reverse(self.cost(instance).total));
            let function = functions.entry(method.map(|method| profile[method].function)).or_default();
            function.methods.push(MethodListing { method, ..listing });
        }
        let functions = functions.into_iter().map(|(function, mut listing)| {
            listing.methods.sort_by_key(|listing| (Reverse(listing.total), listing.method));
            FunctionListing { function, ..listing }
        });
        let mut functions: Vec<_> = functions.collect();
        functions.sort_by_key(|listing| (Reverse(listing.total), listing.function));
        functions
    }
}
