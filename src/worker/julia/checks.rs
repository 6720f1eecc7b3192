//! Checks at start-up what the worker assumes of Julia's memory layout, on objects whose answer is known.
//!
//! Fields that are found by name need no check.

use super::{heap, layout, methods, process, runtime};

pub fn verify() -> Result<(), String> {
    let (base, exported) = (runtime::global(&["Base"])?, runtime::global(&["Base", "include_string"])?);
    let (options, fresh) = (runtime::global(&["Base", "JLOptions"])?, runtime::new_vector()?);
    let facts = heap::read(|heap| {
        let base = base.get(heap).as_module()?;
        let (public, private) = (methods::binding(base, b"include_string")?, methods::binding(base, b"_start")?);
        let image_file = options.get(heap).as_datatype()?.slot("image_file")?.offset;
        Some([
            ("the headers of objects", base.object().in_image() && !fresh.get(heap).in_image()),
            ("modules", base.bindings().any(|binding| binding == public)),
            ("exports", layout::is_exported(public) && !layout::is_exported(private)),
            ("constants", layout::constant(public) == Some(exported.get(heap))),
            ("its options", image_file == process::IMAGE_FILE_OFFSET),
        ])
    });
    match facts.flatten().map_or(Some("bindings"), |facts| Some(facts.into_iter().find(|(_, holds)| !holds)?.0)) {
        Some(what) => Err(format!("this Julia lays out {what} in a way that jlat does not know")),
        None => Ok(()),
    }
}
