//! Gives Julia's parser another text for some files, so that a rewrite runs under the name and in the folder of the
//! file that it stands for.

use std::path::Path;
use std::sync::OnceLock;

use crate::capture::launch::Launch;
use crate::julia::{Object, roots};
use crate::patch::invoke::Call;

struct Overlaid {
    name: String,
    /// `include_string` may give other code the same name.
    on_disk: Vec<u8>,
    text: Object,
}

static FILES: OnceLock<Vec<Overlaid>> = OnceLock::new();

/// Call it on Julia's main thread, before the script starts.
pub fn load(launch: &Launch) {
    let files = launch.overlay.iter().filter_map(|(name, file)| {
        let bytes = read(file.as_ref());
        // SAFETY: Julia copies that many bytes into a new string, which is kept before anything else is allocated.
        let text = unsafe { Object::at(jl_sys::jl_pchar_to_string(bytes.as_ptr().cast(), bytes.len()) as usize) };
        Some(Overlaid { name: name.clone(), on_disk: read(name.as_ref()), text: roots::keep(text?) })
    });
    FILES.get_or_init(|| files.collect());
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| crate::fail(format_args!("cannot read {}: {error}", path.display())))
}

/// The arguments of `Core._parse` with the other text, if it is asked for the whole of an overlaid file.
pub fn parser_arguments(call: Call) -> Option<[Object; 5]> {
    let (text, name, rule) = (call.argument(0)?.bytes()?, call.argument(1)?, call.argument(4)?);
    let file = FILES.get()?.iter().find(|file| name.says(&file.name) && rule.says("all") && file.on_disk == text)?;
    Some([file.text, name, call.argument(2)?, call.argument(3)?, rule])
}
