//! Internal: lets a test that runs in the worker hand any value to the code that reads objects, through `ccall`.

use std::fmt::Write;

use crate::julia::object::{Data, Field};
use crate::julia::{Object, Rooted, layout, methods, types};
use crate::recorder::{self, Recorder};

/// Writes what the worker sees of a value, down to `depth`, and returns the length. The text is cut to `capacity`.
///
/// # Safety
/// `buffer` has room for `capacity` bytes.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jlat_inspect(value: Rooted, depth: u8, buffer: *mut u8, capacity: usize) -> usize {
    methods::source_statements(value);
    let mut text = String::new();
    recorder::read(|recorder, heap| show(recorder, Field::Boxed(value.get(heap)), depth, &mut text));
    let length = text.len().min(capacity);
    // SAFETY: the caller's promise.
    unsafe { buffer.copy_from(text.as_ptr(), length) };
    length
}

/// Appends a value as `NAME`, then `=BITS` or `"BYTES"`, `(FIELDS)` and `[ELEMENTS]`. A field that is not set is `#`.
fn show(recorder: &mut Recorder, value: Field, depth: u8, text: &mut String) {
    let data: Data = value.data();
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    *text += &hex(data.datatype().type_name().name().bytes());
    if let Some(bits) = data.bits() {
        _ = write!(text, "={bits:x}");
    } else if let Some(bytes) = value.boxed().and_then(Object::bytes) {
        _ = write!(text, "\"{}\"", hex(bytes));
    }
    value.boxed().inspect(|&object| misuse(recorder, object));
    let Some(depth) = depth.checked_sub(1) else { return };
    if let Some(array) =
        value.boxed().filter(|it| ["Array", "GenericMemory", "SimpleVector"].iter().any(|kind| it.is(kind)))
    {
        text.push('[');
        if array.items().len() > 0 {
            array.objects().for_each(|item| show(recorder, Field::Boxed(item), depth, text));
        } else {
            array.elements().for_each(|element| show(recorder, Field::Inline(element), depth, text));
        }
        text.push(']');
    } else {
        text.push('(');
        for index in 0..data.datatype().field_count() {
            match data.nth_field(index) {
                Some(field) => show(recorder, field, depth, text),
                None => text.push('#'),
            }
            text.push(',');
        }
        text.push(')');
    }
}

/// Passes the object to readers that expect other kinds of object, to show that none of them crashes.
fn misuse(recorder: &mut Recorder, object: Object) {
    recorder.type_id(object);
    recorder.write_layouts([object]);
    recorder.method_id(object);
    recorder.inferred(object);
    recorder.location_of(object);
    std::hint::black_box((
        (object.words(), object.data().integer(), object.data().float(), types::parameters(object).len()),
        (
            methods::instances(object).count(),
            methods::code_instances(object).count(),
            methods::hash_table(object).count(),
        ),
        (methods::is_forced_inline(object), methods::statements(object), methods::function_of(object).is_some()),
        (layout::is_exported(object), layout::constant(object), layout::scopes(object, 1).len()),
        object.as_module().map(|module| module.bindings().count()),
    ));
}
