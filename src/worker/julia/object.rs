//! Reads Julia objects without allocating, compiling or reaching a GC safepoint.
//!
//! Fields are found by name and checked by type, so a layout that jlat does not expect gives `None`.

use std::borrow::Cow;
use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;

use jlrs::data::managed::simple_vector::SimpleVector;
use jlrs::data::types::typecheck::Typecheck;
use jlrs::prelude::{DataType, JuliaString, Managed, Module, Symbol, Value};

/// A boxed Julia value. It stays valid until this thread next reaches a safepoint, or for good once it is
/// [kept](super::roots::keep). Hooks receive their arguments as this type; Julia roots those for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Object(Value<'static, 'static>);

// SAFETY: Julia's heap is shared by all threads and does not move.
unsafe impl Send for Object {}
// SAFETY: as above, and `Object` only reads.
unsafe impl Sync for Object {}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Object {}

impl Hash for Object {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl Object {
    pub fn new<'scope, 'data>(managed: impl Managed<'scope, 'data>) -> Self {
        // SAFETY: only the lifetimes change; `Object` documents how long the value lives.
        Self(unsafe { std::mem::transmute::<Value<'scope, 'data>, Value<'static, 'static>>(managed.as_value()) })
    }

    /// # Safety
    /// `address` is zero or a live Julia object.
    pub unsafe fn at(address: usize) -> Option<Self> {
        // SAFETY: `Value` is a transparent, non-null pointer.
        NonNull::new(address as *mut u8)
            .map(|pointer| Self(unsafe { std::mem::transmute::<NonNull<u8>, Value>(pointer) }))
    }

    pub fn value(self) -> Value<'static, 'static> {
        self.0
    }

    pub fn address(self) -> usize {
        self.0.data_ptr().as_ptr() as usize
    }

    /// jlrs's own `cast` formats its error through JlrsCore, which is not loaded.
    pub fn downcast<T: Managed<'static, 'static> + Typecheck>(self) -> Option<T> {
        // SAFETY: the type was just checked.
        self.0.is::<T>().then(|| unsafe { self.0.cast_unchecked() })
    }

    /// Whether the object's type has this name, such as `MethodInstance`.
    pub fn is(self, type_name: &str) -> bool {
        self.data().is(type_name)
    }

    /// Whether it came from the system image or a package image.
    pub fn in_image(self) -> bool {
        const IN_IMAGE: usize = 4;
        // SAFETY: every boxed value follows its one-word header.
        unsafe { (self.address() as *const usize).sub(1).read_volatile() & IN_IMAGE != 0 }
    }

    pub fn data(self) -> Data {
        Data { address: self.address(), datatype: self.0.datatype() }
    }

    pub fn field(self, name: &'static str) -> Option<Object> {
        self.data().field(name)?.boxed()
    }

    pub fn integer_field(self, name: &'static str) -> Option<i64> {
        self.data().field(name)?.data().integer()
    }

    /// The contents of a `String` or the name of a `Symbol`.
    pub fn bytes(self) -> Option<&'static [u8]> {
        self.downcast::<Symbol>().map(Symbol::as_bytes).or_else(|| Some(self.downcast::<JuliaString>()?.as_bytes()))
    }

    pub fn text(self) -> Option<Cow<'static, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }

    /// Whether this is the `Symbol` or `String` `text`.
    pub fn says(self, text: &str) -> bool {
        self.bytes() == Some(text.as_bytes())
    }

    /// The slots of a `SimpleVector`, or of an `Array` or `Memory` of references. Empty for anything else.
    pub fn items(self) -> &'static [Option<Object>] {
        match self.storage() {
            // SAFETY: the storage holds `length` nullable references.
            Some(Storage { address, length, inline: None }) if length > 0 => unsafe {
                std::slice::from_raw_parts(address as *const Option<Object>, length)
            },
            _ => &[],
        }
    }

    /// The items that are set.
    pub fn objects(self) -> impl DoubleEndedIterator<Item = Object> {
        self.items().iter().copied().flatten()
    }

    /// The elements of an array, whether they are stored inline or by reference.
    pub fn elements(self) -> impl Iterator<Item = Data> {
        self.elements_from(0)
    }

    pub fn elements_from(self, first: usize) -> impl Iterator<Item = Data> {
        let Storage { address, length, inline } = self.storage().unwrap_or_default();
        (first..length).filter_map(move |index| match inline {
            Some(datatype) => Some(Data { address: address + index * datatype.size()? as usize, datatype }),
            None => Some((*self.items().get(index)?)?.data()),
        })
    }

    /// A module's table of bindings.
    pub fn bindings(self) -> impl Iterator<Item = Object> {
        // SAFETY: a module starts with its name, its parent and a `SimpleVector` of bindings.
        let table =
            self.downcast::<Module>().and_then(|_| unsafe { Self::at((self.address() as *const usize).add(2).read()) });
        table.inspect(|table| preload(table.objects()));
        table.into_iter().flat_map(Self::objects).filter(|binding| binding.is("Binding"))
    }

    fn storage(self) -> Option<Storage> {
        let pointer = self.address() as *mut u8;
        if self.downcast::<SimpleVector>().is_some() {
            // SAFETY: it is a `SimpleVector`.
            let (data, length) =
                unsafe { (jlrs_sys::jlrs_svec_data(pointer.cast()), jlrs_sys::jlrs_svec_len(pointer.cast())) };
            return Some(Storage { address: data as usize, length, inline: None });
        }
        let datatype = self.0.datatype();
        if !Object::new(datatype.type_name().module().name()).says("Core") {
            return None;
        }
        let (element, address, length) = if self.is("Array") {
            // SAFETY: it is an `Array`. The length is read first, so a concurrent push cannot make it too long.
            let (length, data) =
                unsafe { (jlrs_sys::jlrs_array_len(pointer.cast()), jlrs_sys::jlrs_array_data(pointer.cast())) };
            (datatype.parameter(0)?, data as usize, length)
        } else if self.is("GenericMemory") {
            (datatype.parameter(1)?, self.integer_field("ptr")? as usize, self.integer_field("length")? as usize)
        } else {
            return None;
        };
        let inline = Object::new(element).downcast::<DataType>().filter(|element| element.is_inline_alloc());
        Some(Storage { address, length, inline })
    }
}

/// Brings objects into the processor's cache. Here their loads overlap; read one by one, each would wait its turn.
pub fn preload(objects: impl IntoIterator<Item = Object>) {
    objects.into_iter().for_each(|object| _ = object.in_image());
}

#[derive(Default)]
struct Storage {
    address: usize,
    length: usize,
    /// The element type, unless the elements are references.
    inline: Option<DataType<'static>>,
}

/// The memory of a value, boxed or stored inside another.
#[derive(Clone, Copy)]
pub struct Data {
    address: usize,
    datatype: DataType<'static>,
}

#[derive(Clone, Copy)]
pub enum Field {
    Boxed(Object),
    Inline(Data),
}

impl Field {
    pub fn boxed(self) -> Option<Object> {
        match self {
            Self::Boxed(object) => Some(object),
            Self::Inline(_) => None,
        }
    }

    pub fn data(self) -> Data {
        match self {
            Self::Boxed(object) => object.data(),
            Self::Inline(data) => data,
        }
    }
}

impl Data {
    /// # Safety
    /// A value of `datatype` lives at `address`.
    pub unsafe fn at(address: usize, datatype: DataType<'static>) -> Self {
        Self { address, datatype }
    }

    #[cfg(not(julia_minor = "12"))]
    pub fn address(self) -> usize {
        self.address
    }

    pub fn datatype(self) -> DataType<'static> {
        self.datatype
    }

    pub fn is(self, type_name: &str) -> bool {
        self.datatype.type_name().name().as_bytes() == type_name.as_bytes()
    }

    pub fn field_count(self) -> usize {
        self.datatype.n_fields().unwrap_or(0) as usize
    }

    pub fn field(self, name: &'static str) -> Option<Field> {
        self.nth_field(self.field_index(name)?)
    }

    pub fn field_address(self, name: &'static str) -> Option<usize> {
        Some(self.address + self.datatype.field_offset(self.field_index(name)?)? as usize)
    }

    /// Listing instances asks for the same few fields over and over, so answers are remembered by address.
    fn field_index(self, name: &'static str) -> Option<usize> {
        const SLOTS: usize = 251;
        type Answer = ((usize, usize, usize), Option<usize>);
        thread_local!(static KNOWN: [Cell<Answer>; SLOTS] = const { [const { Cell::new(((0, 0, 0), None)) }; SLOTS] });
        let owner = Object::new(self.datatype);
        let key = (owner.address(), name.as_ptr() as usize, name.len());
        KNOWN.with(|known| {
            let slot = &known[(key.0 ^ key.1) % SLOTS];
            if slot.get().0 == key {
                return slot.get().1;
            }
            let index = Object::new(self.datatype.field_names()).objects().position(|field| field.says(name));
            // Any other type may be freed, and its address used again.
            if owner.in_image() {
                slot.set((key, index));
            }
            index
        })
    }

    /// `None` for a field that is not set.
    pub fn nth_field(self, index: usize) -> Option<Field> {
        let address = self.address + self.datatype.field_offset(index)? as usize;
        if self.datatype.is_pointer_field(index)? {
            // SAFETY: the layout says that a nullable reference is stored here.
            return unsafe { Object::at((address as *const usize).read_volatile()) }.map(Field::Boxed);
        }
        let declared = Object::new(self.datatype.field_type(index)?);
        let datatype = declared.downcast::<DataType>().or_else(|| {
            let selector = address + self.datatype.field_size(index)? as usize - 1;
            // SAFETY: an inline union ends with the index of its active variant.
            let variant = unsafe { (selector as *const u8).read() };
            super::methods::union_members(declared).get(variant as usize)?.downcast()
        })?;
        Some(Field::Inline(Data { address, datatype }))
    }

    /// The bits of a primitive value of up to 16 bytes.
    pub fn bits(self) -> Option<u128> {
        let size = self.datatype.size().filter(|&size| self.datatype.is_primitive_type() && size <= 16)? as usize;
        let mut bytes = [0; 16];
        // SAFETY: the value is `size` bytes long.
        bytes[..size].copy_from_slice(unsafe { std::slice::from_raw_parts(self.address as *const u8, size) });
        Some(u128::from_le_bytes(bytes))
    }

    /// Any integer, pointer or `Bool`.
    pub fn integer(self) -> Option<i64> {
        let bits = self.bits()? as i64;
        let unused =
            if self.datatype.name().starts_with("Int") { 64u32.saturating_sub(self.datatype.n_bits()?) } else { 0 };
        Some(bits << unused >> unused)
    }

    pub fn float(self) -> Option<f64> {
        self.bits().filter(|_| self.is("Float64")).map(|bits| f64::from_bits(bits as u64))
    }
}

/// The value of a `Float16`, for which Rust has no stable type.
pub fn float16(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff) / 1024.0);
    let size = match exponent {
        0 => fraction * 2f64.powi(-14),
        0x1f if fraction == 0.0 => f64::INFINITY,
        0x1f => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 { size } else { -size }
}
