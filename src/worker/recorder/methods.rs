//! Writes methods, their instances and what inference found for them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Recorder, row};
use crate::capture::record::{InstanceId, Location, Measure, Method, MethodId, Record, TypeId};
use crate::julia::methods::function_of;
use crate::julia::{Kept, Object, methods, types};

/// Code from an image is measured only when its compressed source is at least this long: small bodies explain nothing.
const LARGE_SOURCE_BYTES: usize = 2048;

#[derive(Default)]
pub struct Methods {
    /// By the address of a kept object, like `instances`.
    methods: FxHashMap<usize, MethodId>,
    instances: FxHashMap<usize, InstanceId>,
    /// Top-level code is not kept, since it may refer to data that the script has dropped. So an address here may since
    /// have gone to other top-level code.
    top_level: FxHashMap<usize, InstanceId>,
    instance_count: u32,
    /// By id, for the instances that the compiler has worked on.
    compiled: Vec<Option<Compiled>>,
    /// The methods of the `compiled` instances, each once.
    active: Vec<Kept>,
    is_active: FxHashSet<usize>,
    /// Methods whose source is still to be measured, which cannot be done under the lock.
    unmeasured: Vec<(Kept, InstanceId)>,
}

struct Compiled {
    /// `None` for top-level code.
    instance: Option<Kept>,
    returns: Option<TypeId>,
}

impl Recorder {
    pub fn method_id(&mut self, method: Object) -> Option<MethodId> {
        if let Some(&id) = self.methods.methods.get(&method.address()) {
            return Some(id);
        }
        let (function, role) = function_of(method).filter(|_| method.is("Method"))?;
        let argument_count = method.integer_field("nargs")? as usize;
        let slot_names = method.field("slot_syms").and_then(Object::text).unwrap_or_default();
        let record = Method {
            name: self.name_of(method.field("name")),
            module: self.module_path(method.field("module")?.as_module()?),
            location: self.location_of(method).unwrap_or(Location { file: self.name(""), line: 0 }),
            signature: self.type_id(method.field("sig")?),
            function: self.type_name_id(function),
            role,
            arguments: slot_names.split('\0').take(argument_count).skip(1).map(|name| self.name(name)).collect(),
            vararg: method.integer_field("isva")? != 0,
            nospecialize: method.integer_field("nospecialize")? as u32,
            forced_inline: methods::is_forced_inline(method),
            generated: method.field("generator").is_some(),
            in_image: method.in_image(),
        };
        self.write(&Record::Method(record));
        let id = MethodId(self.methods.methods.len() as u32);
        self.methods.methods.insert(method.keep().address(), id);
        Some(id)
    }

    /// `code` is a MethodInstance or one of its CodeInstances.
    pub fn instance_id(&mut self, code: Object) -> Option<InstanceId> {
        if let Some(&id) = self.methods.instances.get(&code.address()) {
            return Some(id);
        }
        let instance = methods::instance_of(code)?;
        if instance != code {
            return self.instance_id(instance);
        }
        let method = match (methods::method_of(instance), self.methods.top_level.get(&instance.address())) {
            (Some(method), _) => Some(self.method_id(method)?),
            (None, Some(&id)) => return Some(id),
            (None, None) => None,
        };
        let signature = self.type_id(instance.field("specTypes")?);
        self.write(&Record::Instance { method, signature, in_image: instance.in_image() });
        let id = InstanceId(self.methods.instance_count);
        self.methods.instance_count += 1;
        match method {
            Some(_) => self.methods.instances.insert(instance.keep().address(), id),
            None => self.methods.top_level.insert(instance.address(), id),
        };
        Some(id)
    }

    /// Like `compiled_instance_id`, at the start of a request to compile. Top-level code is inferred and compiled in
    /// one go, so if the task is not at work on the code known at this address, the address was reused and gets a new
    /// id.
    pub fn requested_instance_id(&mut self, code: Object) -> Option<InstanceId> {
        let address = methods::instance_of(code)?.address();
        if let Some(&known) = self.methods.top_level.get(&address)
            && !self.task()?.works_on(known)
        {
            self.methods.top_level.remove(&address);
        }
        self.compiled_instance_id(code)
    }

    /// Like `instance_id`, for an instance that the compiler works on.
    pub fn compiled_instance_id(&mut self, code: Object) -> Option<InstanceId> {
        let id = self.instance_id(code)?;
        if row(&mut self.methods.compiled, id.0).is_some() {
            return Some(id);
        }
        let instance = methods::instance_of(code)?;
        let method = methods::method_of(instance);
        // SAFETY: `instance_id` has kept every instance of a method.
        let kept = method.and_then(|_| unsafe { Kept::at(instance.address()) });
        self.methods.compiled[id.0 as usize] = Some(Compiled { instance: kept, returns: None });
        self.write_layouts(types::parameters(instance.field("specTypes")?).objects());
        if let Some(method) = method.filter(|method| self.methods.is_active.insert(method.address())) {
            let kept = method.keep();
            self.methods.active.push(kept);
            if !method.in_image() || methods::source_bytes(method) >= LARGE_SOURCE_BYTES {
                self.methods.unmeasured.push((kept, id));
            }
        }
        Some(id)
    }

    /// The object of an instance that the compiler has worked on. `None` for top-level code.
    pub fn method_instance(&self, id: InstanceId) -> Option<Kept> {
        self.methods.compiled.get(id.0 as usize)?.as_ref()?.instance
    }

    /// Notes that inference has filled a CodeInstance.
    pub fn inferred(&mut self, code: Object) -> Option<InstanceId> {
        let (instance, result) = (self.compiled_instance_id(code)?, code.field("rettype")?);
        let returns = self.type_id(result);
        if self.methods.compiled[instance.0 as usize].as_mut()?.returns.replace(returns) != Some(returns) {
            self.write(&Record::Inferred { instance, returns });
            self.write_layouts([result]);
        }
        Some(instance)
    }

    pub fn size(&mut self, instance: InstanceId, measure: Measure, value: Option<usize>) {
        if let Some(value) = value {
            self.write(&Record::Size { instance, measure, value: value as u64 });
        }
    }

    pub fn has_unmeasured_methods(&self) -> bool {
        !self.methods.unmeasured.is_empty()
    }

    pub fn take_unmeasured_methods(&mut self) -> Vec<(Kept, InstanceId)> {
        std::mem::take(&mut self.methods.unmeasured)
    }

    /// The methods that the compiler has worked on, in order.
    pub(super) fn active_methods(&self) -> &[Kept] {
        &self.methods.active
    }

    /// Whether the instance has a record. Only its address is used, so the object is not loaded.
    pub(super) fn has_written(&self, instance: Object) -> bool {
        self.methods.instances.contains_key(&instance.address())
    }
}
