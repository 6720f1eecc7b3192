//! Says what code is at an address.
//!
//! Julia's own lookup reads DWARF, which takes up to 10 ms an address in the system image. So it is asked only
//! about the JIT's code and packages, where lines matter; everything else is named from symbol tables.

use std::ffi::{CStr, CString, c_char, c_int};

use super::image::Image;
use crate::capture::record::FrameKind;
use crate::julia::Kept;
use crate::julia::library::functions;

pub struct Resolved {
    pub function: String,
    pub source: Option<(String, i64)>,
    /// A MethodInstance or CodeInstance. Julia never frees those that it puts in its line tables.
    pub code: Option<Kept>,
    pub kind: FrameKind,
}

#[repr(C)]
struct JuliaFrame {
    function: *mut c_char,
    file: *mut c_char,
    line: c_int,
    code: Option<Kept>,
    from_c: c_int,
    inlined: c_int,
}

functions! { Internal: FUNCTION_INFO = "jl_getFunctionInfo" fn(*mut *mut JuliaFrame, usize, c_int, c_int) -> c_int; }
functions! { Codegen: DEMANGLE = "__cxa_demangle" fn(*const c_char, usize, usize, *mut c_int) -> *mut c_char; }

pub fn prepare() {
    _ = Image::system().map(|image| image.function_at(0));
}

/// The frames at an address, innermost first. Inlining makes several, and jlat's own code has none.
pub fn resolve(address: usize) -> Vec<Resolved> {
    match Image::containing(address) {
        Some(image) if is_jlat(image) => Vec::new(),
        Some(image) if !is_package(image) => Vec::from_iter(image.function_at(address).and_then(from_symbol)),
        _ => from_debug_info(address),
    }
}

fn is_jlat(image: &Image) -> bool {
    Image::containing(is_jlat as *const () as usize).is_some_and(|own| std::ptr::eq(own, image))
}

fn is_package(image: &Image) -> bool {
    let path = image.path.to_string_lossy();
    path.contains("/compiled/v1.") && !path.contains("/share/julia/compiled/")
}

fn from_debug_info(address: usize) -> Vec<Resolved> {
    let Ok(function_info) = *FUNCTION_INFO else { return Vec::new() };
    let mut first = std::ptr::null_mut();
    // SAFETY: the function returns `count` frames. They and their strings are from `malloc`, and ours to free.
    unsafe {
        let count = function_info(&mut first, address, 1, 0) as usize;
        let frames = (0..count).map(|index| first.add(index).read()).filter_map(|frame| {
            let (function, file) = (take(frame.function), take(frame.file));
            let kind = if frame.inlined != 0 { FrameKind::Inlined } else { FrameKind::Julia };
            let source = file.filter(|_| frame.line > 0).map(|file| (file, frame.line.into()));
            (frame.from_c == 0).then_some(Resolved { function: function?, source, code: frame.code, kind })
        });
        let frames = frames.collect();
        libc::free(first.cast());
        frames
    }
}

/// # Safety
/// `text` is null, or a C string from `malloc` that nothing else frees.
unsafe fn take(text: *mut c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe {
        let copy = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
        libc::free(text.cast());
        copy
    }
}

fn from_symbol(symbol: &str) -> Option<Resolved> {
    let julia_name = ["julia_", "japi1_", "japi3_"].iter().find_map(|prefix| symbol.strip_prefix(prefix));
    let (function, kind) = match julia_name.and_then(julia_function) {
        Some(function) => (function, FrameKind::Julia),
        None if symbol.starts_with("jfptr_") => return None,
        None if symbol.starts_with("jl_f__apply_iterate") || symbol == "do_apply" => {
            ("splat".to_owned(), FrameKind::Splat)
        }
        None => (demangle(symbol).unwrap_or_else(|| symbol.to_owned()), FrameKind::Native),
    };
    Some(Resolved { function, source: None, code: None, kind })
}

/// The Julia name in a symbol such as `name_123.clone_1`, with spelled-out operators such as `NOT.` restored.
fn julia_function(symbol: &str) -> Option<String> {
    const SPELLINGS: [(&str, &str); 11] = [
        ("YY.", "#"),
        ("NOT.", "!"),
        ("DOT.", "."),
        ("AT.", "@"),
        ("SUM.", "+"),
        ("SUB.", "-"),
        ("MUL.", "*"),
        ("DIV.", "/"),
        ("EQ.", "="),
        ("LT.", "<"),
        ("GT.", ">"),
    ];
    let symbol = symbol.split(".clone_").next()?;
    let (name, _) = symbol.rsplit_once('_').filter(|(_, number)| number.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(SPELLINGS.iter().fold(name.to_owned(), |name, (spelled, meant)| name.replace(spelled, meant)))
}

/// A C++ name without its arguments.
fn demangle(symbol: &str) -> Option<String> {
    let mangled = CString::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?;
    // SAFETY: given no buffer, it returns null or a string from `malloc`.
    let name = unsafe { take(DEMANGLE.as_ref().ok()?(mangled.as_ptr(), 0, 0, &mut 0)) }?;
    name.replace("(anonymous namespace)::", "").split('(').next().map(str::to_owned)
}
