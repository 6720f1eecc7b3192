//! What a `DataType` says of its values: their size, and where each field lies.

use std::ffi::c_int;
use std::num::NonZeroUsize;

use jlrs_sys::*;

use super::{Items, Object, TypeName};
use crate::julia::memo::Memo;

#[derive(Clone, Copy)]
pub struct DataType<'h>(pub(super) Object<'h>);

/// The properties of a type that nearly every read needs. Each answer takes several calls into C, so those for a type
/// in an image are remembered. Any other type may be freed, and its address used again.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub datatype: NonZeroUsize,
    /// Empty unless `Core` defines it.
    pub core_name: &'static [u8],
    pub primitive_bytes: Option<u32>,
}

impl Facts {
    #[inline]
    pub fn of<'h>(key: usize, datatype: impl FnOnce() -> DataType<'h>) -> Self {
        thread_local!(static KNOWN: Memo<usize, Facts> = const { Memo::new() });
        KNOWN.with(|known| known.get(key, key, || Self::look_up(datatype())))
    }

    fn look_up(datatype: DataType) -> (Self, bool) {
        let own = datatype.type_name();
        // SAFETY: the global is set once, before any object is read.
        let is_cores = own.module().0.pointer() == unsafe { jl_sys::jl_core_module } && own.0.in_image();
        let core_name = if is_cores { own.name().bytes() } else { &[] };
        let primitive_bytes = datatype.is_primitive().then(|| datatype.size()).flatten().map(|size| size as u32);
        (Self { datatype: datatype.0.address, core_name, primitive_bytes }, datatype.0.in_image())
    }
}

/// Where a field lies in a value.
#[derive(Clone, Copy)]
pub struct Slot {
    index: usize,
    pub offset: usize,
    pub(super) size: usize,
    pub is_reference: bool,
    /// The type of a value that is stored inline, if `DataType::slot` has looked it up. The owner keeps it alive.
    pub(super) inline_type: Option<NonZeroUsize>,
}

impl<'h> DataType<'h> {
    pub fn object(self) -> Object<'h> {
        self.0
    }

    pub fn type_name(self) -> TypeName<'h> {
        // SAFETY: it is a `DataType`.
        TypeName(unsafe { self.0.child(jlrs_datatype_typename(self.0.pointer())) })
    }

    /// Whether it is the type that `Core` has under this name. A script may give its own types any name.
    #[inline]
    pub fn is(self, name: &str) -> bool {
        self.facts().core_name == name.as_bytes()
    }

    pub(super) fn facts(self) -> Facts {
        Facts::of(self.0.address(), || self)
    }

    pub fn parameters(self) -> Items<'h> {
        // SAFETY: it is a `DataType`.
        let parameters = unsafe { Object::at(jlrs_datatype_parameters(self.0.pointer()), self.0.heap) };
        parameters.map_or(Items::none(self.0.heap), Object::slots)
    }

    pub fn is_concrete(self) -> bool {
        // SAFETY: the function takes any object.
        unsafe { jlrs_is_concrete_type(self.0.pointer()) != 0 }
    }

    pub fn is_primitive(self) -> bool {
        // SAFETY: the function takes any object.
        unsafe { jlrs_is_primitivetype(self.0.pointer()) != 0 }
    }

    pub fn is_mutable(self) -> bool {
        // SAFETY: it is a `DataType`.
        unsafe { jlrs_datatype_mutable(self.0.pointer()) != 0 }
    }

    fn has_layout(self) -> bool {
        // SAFETY: it is a `DataType`.
        self.is_concrete() && unsafe { jlrs_datatype_has_layout(self.0.pointer()) != 0 }
    }

    /// The bytes of a value, without what it refers to.
    pub fn size(self) -> Option<usize> {
        // SAFETY: it has a layout.
        self.has_layout().then(|| unsafe { jlrs_datatype_size(self.0.pointer()) } as usize)
    }

    /// The distance between values in an array.
    pub(in crate::julia) fn stride(self) -> Option<usize> {
        // SAFETY: it has a layout, since it has a size.
        self.size()?.checked_next_multiple_of(unsafe { jlrs_datatype_align(self.0.pointer()) }.into())
    }

    pub fn field_count(self) -> usize {
        // SAFETY: it has a layout.
        if self.has_layout() { (unsafe { jlrs_datatype_nfields(self.0.pointer()) }) as usize } else { 0 }
    }

    pub fn nth_slot(self, index: usize) -> Option<Slot> {
        let (datatype, at) = (self.0.pointer(), (index < self.field_count()).then_some(index as c_int)?);
        // SAFETY: the layout has this field.
        Some(unsafe {
            let (offset, size) = (jlrs_field_offset(datatype, at) as usize, jlrs_field_size(datatype, at) as usize);
            Slot { index, offset, size, is_reference: jlrs_field_isptr(datatype, at) != 0, inline_type: None }
        })
    }

    /// Finds a field by name. Listing instances asks for the same few fields over and over, so answers are remembered
    /// by address.
    pub fn slot(self, name: &'static str) -> Option<Slot> {
        thread_local!(static KNOWN: Memo<[usize; 3], Option<Slot>> = const { Memo::new() });
        let key = [self.0.address(), name.as_ptr() as usize, name.len()];
        let look_up = || {
            let index = self.type_name().field_names().run_from(0).position(|field| field.says(name));
            let slot = index.and_then(|index| self.nth_slot(index)).map(|slot| {
                let declared = (!slot.is_reference).then(|| self.field_type(slot)?.as_datatype()).flatten();
                Slot { inline_type: declared.map(|declared| declared.0.address), ..slot }
            });
            (slot, self.0.in_image())
        };
        KNOWN.with(|known| known.get(key[0] ^ key[1], key, look_up))
    }

    /// The declared type of a field.
    pub fn field_type(self, slot: Slot) -> Option<Object<'h>> {
        self.0.field("types")?.slots().get(slot.index)
    }
}
