//! The contents of arrays, `Memory` and `SimpleVector`.
//!
//! Two kinds of array read as empty: those of an inline union, which jlat never needs, and those whose memory Julia
//! does not own, as after `unsafe_wrap`, since that memory may have been freed.

use jlrs_sys::{jlrs_array_how, jlrs_array_is_pointer_array, jlrs_array_is_union_array, jlrs_array_len};

use super::object::{Data, DataType, Items, Object};

#[derive(Clone, Copy)]
struct Storage<'h> {
    address: usize,
    length: usize,
    /// The element type, unless the elements are references.
    inline: Option<DataType<'h>>,
    stride: usize,
}

impl<'h> Object<'h> {
    /// The slots of a `SimpleVector`, or of an `Array` or `Memory` of references. Empty for anything else.
    pub fn items(self) -> Items<'h> {
        match storage(self) {
            // SAFETY: the storage holds that many nullable references.
            Some(Storage { address, length, inline: None, .. }) => unsafe { Items::at(address, length, self.heap()) },
            _ => self.slots(),
        }
    }

    /// The number of elements in an `Array`, and zero for anything else. It is far cheaper than finding the elements.
    pub fn array_length(self) -> usize {
        // SAFETY: it is an `Array`.
        if self.is("Array") { unsafe { jlrs_array_len(self.pointer()) } } else { 0 }
    }

    /// The items that are set.
    pub fn objects(self) -> impl DoubleEndedIterator<Item = Object<'h>> {
        self.items().objects()
    }

    /// The elements from `first` on, whether they are stored inline or by reference, without those that are not set.
    pub fn elements_from(self, first: usize) -> impl Iterator<Item = Data<'h>> {
        let (inline, items) = (storage(self).filter(|storage| storage.inline.is_some()), self.items());
        (first..inline.map_or(items.len(), |storage| storage.length)).filter_map(move |index| match inline {
            // SAFETY: the index is within the storage, whose elements have this type.
            Some(storage) => Some(unsafe { Data::at(storage.address + index * storage.stride, storage.inline?) }),
            None => items.get(index).map(Object::data),
        })
    }

    pub fn elements(self) -> impl Iterator<Item = Data<'h>> {
        self.elements_from(0)
    }

    /// The elements of an array of pointers or other words. Empty for anything else.
    pub fn words(self) -> Vec<usize> {
        let is_word = |element: DataType| element.is_primitive() && element.size() == Some(size_of::<usize>());
        let Some(storage) = storage(self).filter(|it| it.inline.is_some_and(is_word)) else { return Vec::new() };
        // SAFETY: the storage holds that many words.
        (0..storage.length)
            .map(|index| unsafe { (storage.address as *const usize).add(index).read_volatile() })
            .collect()
    }
}

/// # Safety
/// `array` is the header of an `Array` whose element type is `element`, and which has these elements.
unsafe fn described<'h>(array: *mut u8, element: Object<'h>, address: usize, length: usize) -> Option<Storage<'h>> {
    // SAFETY: the caller's promise.
    let (is_boxed, is_union) =
        unsafe { (jlrs_array_is_pointer_array(array.cast()) != 0, jlrs_array_is_union_array(array.cast()) != 0) };
    if is_boxed {
        return Some(Storage { address, length, inline: None, stride: size_of::<usize>() });
    }
    let inline = element.as_datatype().filter(|_| !is_union)?;
    Some(Storage { address, length, inline: Some(inline), stride: inline.stride()? })
}

#[cfg(julia_minor = "10")]
fn storage(array: Object<'_>) -> Option<Storage<'_>> {
    const IS_SHARED: u16 = 1 << 14;
    let element = array.is("Array").then(|| array.datatype().parameters().get(0))??;
    // SAFETY: it is an `Array`, whose flags follow its data pointer and its length.
    unsafe {
        let is_owned = match jlrs_array_how(array.pointer()) {
            0 => array.in_image() || array.pointer::<usize>().add(2).cast::<u16>().read() & IS_SHARED == 0,
            how => how <= 2,
        };
        // The length is read first, so a concurrent push cannot make it too long.
        let length = jlrs_array_len(array.pointer());
        described(array.pointer(), element, jlrs_sys::jlrs_array_data(array.pointer()) as usize, length)
            .filter(|_| is_owned)
    }
}

/// An array is a view into a `Memory`. Its length is clamped to that memory, since another thread may have just
/// replaced the memory.
#[cfg(not(julia_minor = "10"))]
fn storage(object: Object<'_>) -> Option<Storage<'_>> {
    if !object.is("Array") {
        return memory(object);
    }
    let (reference, sizes) = (object.data().field("ref")?.data(), object.data().field("size")?.data());
    let whole = memory(reference.field("mem")?.boxed()?)?;
    let length = (0..sizes.datatype().field_count())
        .try_fold(1, |length: usize, axis| length.checked_mul(sizes.nth_field(axis)?.data().integer()? as usize))?;
    let first = match whole.stride {
        0 => 0,
        stride => (reference.field("ptr_or_offset")?.data().integer()? as usize).checked_sub(whole.address)? / stride,
    };
    let length = length.min(whole.length.checked_sub(first)?);
    Some(Storage { address: whole.address + first * whole.stride, length, ..whole })
}

#[cfg(not(julia_minor = "10"))]
fn memory(memory: Object<'_>) -> Option<Storage<'_>> {
    let parameters = memory.is("GenericMemory").then(|| memory.datatype().parameters())?;
    // Atomic elements may have locks between them.
    let element = parameters.get(1).filter(|_| parameters.get(0).is_some_and(|kind| kind.says("not_atomic")))?;
    let (address, length) = (memory.integer_field("ptr")? as usize, memory.integer_field("length")? as usize);
    let mut header = [address, memory.address()];
    // SAFETY: an `Array` starts like this header, and the accessors read only its memory.
    unsafe {
        let is_owned = memory.in_image() || jlrs_array_how(header.as_mut_ptr().cast()) <= 1;
        described(header.as_mut_ptr().cast(), element, address, length).filter(|_| is_owned)
    }
}
