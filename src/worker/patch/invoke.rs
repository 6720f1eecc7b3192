//! Wraps a Julia method that is reached by dynamic dispatch, through the `invoke` pointers of its compiled code.

use std::sync::OnceLock;

use crate::julia::library::function_at;
use crate::julia::{Object, methods};

/// Julia's generic calling convention: the function, its arguments, their count and the `CodeInstance`.
pub type Invoke = extern "C" fn(Object, *const Object, u32, Object) -> Object;

#[derive(Clone, Copy)]
pub struct Call {
    function: Object,
    arguments: *const Object,
    count: u32,
    code: Object,
    original: Invoke,
}

impl Call {
    pub fn argument(self, index: u32) -> Option<Object> {
        // SAFETY: Julia passed `count` rooted arguments.
        (index < self.count).then(|| unsafe { self.arguments.add(index as usize).read() })
    }

    /// The same call with other rooted arguments of the same types, which must outlive it.
    pub fn with_arguments(self, arguments: &[Object]) -> Self {
        Self { arguments: arguments.as_ptr(), count: arguments.len() as u32, ..self }
    }

    pub fn forward(self) -> Object {
        (self.original)(self.function, self.arguments, self.count, self.code)
    }
}

/// One wrapped method.
pub trait Wrapper {
    fn originals() -> &'static Originals;
    fn call(call: Call) -> Object;
}

/// The `invoke` pointer that each `CodeInstance` had.
pub type Originals = OnceLock<Vec<(Object, Invoke)>>;

pub fn wrap<W: Wrapper>(method: Object) -> Result<(), String> {
    let compiled: Vec<(Object, usize, usize)> = methods::instances(method)
        .flat_map(methods::code_instances)
        .filter_map(|code| Some((code, code.data().field_address("invoke")?, code.integer_field("invoke")? as usize)))
        .filter(|&(_, _, original)| original != 0)
        .collect();
    if compiled.is_empty() {
        return Err("the system image has no native code for the method to observe".to_owned());
    }
    // SAFETY: every `invoke` pointer follows the generic calling convention.
    W::originals()
        .get_or_init(|| compiled.iter().map(|&(code, _, original)| (code, unsafe { function_at(original) })).collect());
    for (_, slot, _) in compiled {
        // SAFETY: it is a pointer field of a mutable object, and no other task runs yet.
        unsafe { (slot as *mut Invoke).write_volatile(dispatch::<W>) };
    }
    Ok(())
}

extern "C" fn dispatch<W: Wrapper>(function: Object, arguments: *const Object, count: u32, code: Object) -> Object {
    let originals = W::originals().get().expect("a wrapper is installed after its originals are known");
    // Julia may copy an `invoke` pointer to a new `CodeInstance` of the same instance.
    let same_instance =
        || originals.iter().find(|(known, _)| methods::instance_of(*known) == methods::instance_of(code));
    let found = originals.iter().find(|(known, _)| *known == code).or_else(same_instance);
    let (_, original) = *found.unwrap_or(&originals[0]);
    W::call(Call { function, arguments, count, code, original })
}
