//! Reads the fields and bits of a value, wherever it is stored.

use super::Object;
use super::datatype::{DataType, Facts, Slot};

/// The memory of a value, boxed or stored inside another.
#[derive(Clone, Copy)]
pub struct Data<'h> {
    address: usize,
    datatype: DataType<'h>,
}

#[derive(Clone, Copy)]
pub enum Field<'h> {
    Boxed(Object<'h>),
    Inline(Data<'h>),
}

impl<'h> Field<'h> {
    pub fn boxed(self) -> Option<Object<'h>> {
        match self {
            Self::Boxed(object) => Some(object),
            Self::Inline(_) => None,
        }
    }

    pub fn data(self) -> Data<'h> {
        match self {
            Self::Boxed(object) => object.data(),
            Self::Inline(data) => data,
        }
    }
}

impl<'h> Data<'h> {
    /// # Safety
    /// A value of `datatype` lives at `address` during `'h`.
    pub(in crate::julia) unsafe fn at(address: usize, datatype: DataType<'h>) -> Self {
        Self { address, datatype }
    }

    #[cfg(not(julia_minor = "12"))]
    pub fn address(self) -> usize {
        self.address
    }

    pub fn datatype(self) -> DataType<'h> {
        self.datatype
    }

    pub fn field(self, name: &'static str) -> Option<Field<'h>> {
        self.read(self.datatype.slot(name)?)
    }

    /// `None` for a field that is not set.
    pub fn nth_field(self, index: usize) -> Option<Field<'h>> {
        self.read(self.datatype.nth_slot(index)?)
    }

    /// `slot` is one of this value's own type.
    fn read(self, slot: Slot) -> Option<Field<'h>> {
        if slot.is_reference {
            return self.reference(slot).map(Field::Boxed);
        }
        let address = self.address + slot.offset;
        if let Some(known) = slot.inline_type {
            let datatype = DataType(Object { address: known, heap: self.datatype.0.heap });
            return Some(Field::Inline(Self { address, datatype }));
        }
        let declared = self.datatype.field_type(slot)?;
        let datatype = declared.as_datatype().or_else(|| {
            // SAFETY: an inline union ends with the index of its active member. No member holds a reference.
            let selector = unsafe { ((address + slot.size.checked_sub(1)?) as *const u8).read_volatile() };
            declared.union_members().get(usize::from(selector))?.as_datatype()
        })?;
        Some(Field::Inline(Self { address, datatype }))
    }

    /// `slot` is one of this value's own type, and holds a reference.
    pub(super) fn reference(self, slot: Slot) -> Option<Object<'h>> {
        // SAFETY: the layout says that a nullable reference is stored here.
        unsafe { Object::at(((self.address + slot.offset) as *const *const u8).read_volatile(), self.datatype.0.heap) }
    }

    /// The bits of a primitive value of up to 16 bytes.
    pub fn bits(self) -> Option<u128> {
        let size = self.datatype.facts().primitive_bytes.filter(|&size| size <= 16)? as usize;
        let mut bytes = [0; 16];
        // SAFETY: the value is `size` bytes long.
        unsafe { bytes.as_mut_ptr().copy_from(self.address as *const u8, size) };
        Some(u128::from_le_bytes(bytes))
    }

    /// Any integer, pointer or `Bool`.
    pub fn integer(self) -> Option<i64> {
        let bits = self.bits()? as i64;
        let Facts { core_name, primitive_bytes, .. } = self.datatype.facts();
        let unused = if core_name.starts_with(b"Int") { 64 - 8 * primitive_bytes?.clamp(1, 8) } else { 0 };
        Some(bits << unused >> unused)
    }

    pub fn float(self) -> Option<f64> {
        self.bits().filter(|_| self.datatype.is("Float64")).map(|bits| f64::from_bits(bits as u64))
    }
}
