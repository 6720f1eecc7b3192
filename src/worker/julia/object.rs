//! Reads Julia objects without allocating, compiling or reaching a safepoint.
//!
//! Fields are found by name and read as their type's layout says, through accessors that are compiled from the headers
//! of the Julia at hand. A value that is not what the caller expects gives `None`. jlrs's typed wrappers are not used:
//! they panic on a name that is not UTF-8, and compute field types on demand.

mod data;
mod datatype;

use std::borrow::Cow;
use std::ffi::CStr;
use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;

use jlrs_sys::*;

use super::heap::{Heap, Held, Kept, Rooted};
pub use data::{Data, Field};
pub use datatype::DataType;
use datatype::Facts;

/// A boxed Julia value.
#[derive(Clone, Copy)]
pub struct Object<'h> {
    address: NonZeroUsize,
    heap: Heap<'h>,
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Eq for Object<'_> {}

impl Hash for Object<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl Rooted<'_> {
    pub fn get(self, heap: Heap<'_>) -> Object<'_> {
        Object { address: self.pointer(), heap }
    }
}

impl<'h> Object<'h> {
    /// # Safety
    /// `pointer` is null, or an object that can be reached from a root.
    pub(super) unsafe fn at<T>(pointer: *const T, heap: Heap<'h>) -> Option<Self> {
        NonZeroUsize::new(pointer as usize).map(|address| Self { address, heap })
    }

    /// # Safety
    /// `pointer` is an object that this one refers to.
    unsafe fn child<T>(self, pointer: *const T) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::at(pointer, self.heap) }.expect("Julia never leaves this reference unset")
    }

    pub fn heap(self) -> Heap<'h> {
        self.heap
    }

    pub fn address(self) -> usize {
        self.address.get()
    }

    pub(super) fn pointer<T>(self) -> *mut T {
        self.address() as *mut T
    }

    /// Keeps the object alive for good. A table that is keyed by address needs this, or the address may be reused.
    pub fn keep(self) -> Kept {
        // SAFETY: it is alive now, and what is in an image or is a symbol always will be.
        let forever = (self.in_image() || self.is("Symbol")).then(|| unsafe { Kept::at(self.address()) });
        // SAFETY: as above.
        forever.flatten().unwrap_or_else(|| unsafe { Kept::new(self.address) })
    }

    pub fn hold(self) -> Held {
        // SAFETY: it is alive now.
        unsafe { Held::new(self.address) }
    }

    /// Whether it came from the system image or a package image.
    pub fn in_image(self) -> bool {
        const IN_IMAGE: usize = 4;
        self.header() & IN_IMAGE != 0
    }

    fn header(self) -> usize {
        // SAFETY: every boxed value follows its one-word header.
        unsafe { self.pointer::<usize>().sub(1).read_volatile() }
    }

    /// The facts about this object's type, cached by its header. The header holds the type's address, or a small number
    /// that stands for it, and four flag bits.
    #[inline]
    fn facts(self) -> Facts {
        // SAFETY: every object has a `DataType`.
        Facts::of(self.header() & !0xf, move || DataType(unsafe { self.child(jlrs_typeof(self.pointer())) }))
    }

    pub fn datatype(self) -> DataType<'h> {
        DataType(Self { address: self.facts().datatype, heap: self.heap })
    }

    /// Whether its type is the one that `Core` has under this name, such as `MethodInstance`.
    #[inline]
    pub fn is(self, type_name: &str) -> bool {
        self.facts().core_name == type_name.as_bytes()
    }

    pub fn as_datatype(self) -> Option<DataType<'h>> {
        self.is("DataType").then_some(DataType(self))
    }

    pub fn as_module(self) -> Option<Module<'h>> {
        self.is("Module").then_some(Module(self))
    }

    pub fn data(self) -> Data<'h> {
        // SAFETY: a boxed value starts at its own address.
        unsafe { Data::at(self.address(), self.datatype()) }
    }

    pub fn field(self, name: &'static str) -> Option<Self> {
        let data = self.data();
        data.reference(data.datatype().slot(name).filter(|slot| slot.is_reference)?)
    }

    pub fn integer_field(self, name: &'static str) -> Option<i64> {
        self.data().field(name)?.data().integer()
    }

    /// The contents of a `String` or the name of a `Symbol`. Neither need be UTF-8.
    pub fn bytes(self) -> Option<&'h [u8]> {
        if self.is("Symbol") {
            return Some(Symbol(self).bytes());
        }
        // SAFETY: a string is its length followed by that many bytes.
        self.is("String").then(|| unsafe {
            std::slice::from_raw_parts(self.pointer::<usize>().add(1).cast(), jlrs_string_len(self.pointer()))
        })
    }

    pub fn text(self) -> Option<Cow<'h, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }

    /// Whether this is the `Symbol` or `String` `text`.
    pub fn says(self, text: &str) -> bool {
        self.bytes() == Some(text.as_bytes())
    }

    /// The slots of a `SimpleVector`. Empty for anything else.
    pub(super) fn slots(self) -> Items<'h> {
        if !self.is("SimpleVector") {
            return Items::none(self.heap);
        }
        // SAFETY: it is a `SimpleVector`, whose slots are nullable references.
        unsafe { Items::at(jlrs_svec_data(self.pointer()) as usize, jlrs_svec_len(self.pointer()), self.heap) }
    }

    /// The members of a `Union`, in Julia's order. Empty for anything else.
    pub fn union_members(self) -> Vec<Self> {
        let (mut members, mut pending) = (Vec::new(), Vec::from_iter(self.is("Union").then_some(self)));
        while let Some(next) = pending.pop() {
            if next.is("Union") {
                pending.extend(["b", "a"].into_iter().filter_map(|side| next.field(side)));
            } else {
                members.push(next);
            }
        }
        members
    }
}

/// Brings objects into the processor's cache. Loads in this tight loop overlap, so it is faster than missing the cache
/// once for each object later.
pub fn preload<'h>(objects: impl IntoIterator<Item = Object<'h>>) {
    objects.into_iter().for_each(|object| _ = object.in_image());
}

/// A row of references, any of which may be unset. Other threads may store into it, so it cannot be a Rust slice.
#[derive(Clone, Copy)]
pub struct Items<'h> {
    address: usize,
    length: usize,
    heap: Heap<'h>,
}

impl<'h> Items<'h> {
    /// # Safety
    /// A reachable object has `length` nullable references at `address`.
    pub(super) unsafe fn at(address: usize, length: usize, heap: Heap<'h>) -> Self {
        Self { address, length, heap }
    }

    pub fn none(heap: Heap<'h>) -> Self {
        Self { address: 0, length: 0, heap }
    }

    pub fn len(self) -> usize {
        self.length
    }

    pub fn get(self, index: usize) -> Option<Object<'h>> {
        let slot = (index < self.length).then(|| (self.address as *const *const u8).wrapping_add(index))?;
        // SAFETY: the slot is within the row.
        unsafe { Object::at(slot.read_volatile(), self.heap) }
    }

    /// The items that are set.
    pub fn objects(self) -> impl DoubleEndedIterator<Item = Object<'h>> {
        (0..self.length).filter_map(move |index| self.get(index))
    }

    /// The items from `first` on, until one is not set.
    pub fn run_from(self, first: usize) -> impl Iterator<Item = Object<'h>> {
        (first..self.length).map_while(move |index| self.get(index))
    }
}

#[derive(Clone, Copy)]
pub struct Symbol<'h>(Object<'h>);

impl<'h> Symbol<'h> {
    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: a symbol's name is a C string, and is never freed.
        unsafe { CStr::from_ptr(jlrs_symbol_name(self.0.pointer())) }.to_bytes()
    }

    pub fn text(self) -> Cow<'h, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// Whether the symbol's name is `text`. The comparison stops at the first difference, without measuring the name.
    pub fn says(self, text: &str) -> bool {
        // SAFETY: a symbol's name is a C string, and the comparison stops at its end.
        unsafe {
            let name = jlrs_symbol_name(self.0.pointer()).cast::<u8>();
            text.bytes().enumerate().all(|(at, byte)| byte != 0 && name.add(at).read() == byte)
                && name.add(text.len()).read() == 0
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Module<'h>(Object<'h>);

impl<'h> Module<'h> {
    pub fn object(self) -> Object<'h> {
        self.0
    }

    pub fn name(self) -> Symbol<'h> {
        // SAFETY: it is a `Module`.
        Symbol(unsafe { self.0.child(jlrs_module_name(self.0.pointer())) })
    }

    /// A top-level module is its own parent.
    pub fn parent(self) -> Self {
        // SAFETY: it is a `Module`.
        unsafe { Object::at(jlrs_module_parent(self.0.pointer()), self.0.heap) }.map_or(self, Self)
    }

    pub fn bindings(self) -> impl Iterator<Item = Object<'h>> {
        // SAFETY: a module starts with its name, its parent and a `SimpleVector` of bindings. Start-up checks that.
        let table = unsafe { Object::at(self.0.pointer::<*const u8>().add(2).read_volatile(), self.0.heap) };
        let table = table.map_or(Items::none(self.0.heap), Object::slots);
        preload(table.objects());
        table.objects().filter(|binding| binding.is("Binding"))
    }
}

/// A type constructor such as `Array`, or the type of a function.
#[derive(Clone, Copy)]
pub struct TypeName<'h>(Object<'h>);

impl<'h> TypeName<'h> {
    pub fn object(self) -> Object<'h> {
        self.0
    }

    pub fn name(self) -> Symbol<'h> {
        // SAFETY: it is a `TypeName`.
        Symbol(unsafe { self.0.child(jlrs_typename_name(self.0.pointer())) })
    }

    pub fn module(self) -> Module<'h> {
        // SAFETY: it is a `TypeName`.
        Module(unsafe { self.0.child(jlrs_typename_module(self.0.pointer())) })
    }

    pub fn is_abstract(self) -> bool {
        // SAFETY: it is a `TypeName`.
        unsafe { jlrs_typename_abstract(self.0.pointer()) != 0 }
    }

    fn field_names(self) -> Items<'h> {
        // SAFETY: it is a `TypeName`.
        let names = unsafe { Object::at(jlrs_typename_names(self.0.pointer()), self.0.heap) };
        names.map_or(Items::none(self.0.heap), Object::slots)
    }
}
