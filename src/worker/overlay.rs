//! Gives Julia's parser another text for some files, so that a rewrite runs under the name and in the folder of the
//! file that it stands for.

use std::path::Path;
use std::sync::OnceLock;

use crate::capture::launch::Launch;
use crate::julia::{Kept, Rooted, heap, runtime};
use crate::patch::invoke::Call;

struct Overlaid {
    name: String,
    /// The file's real text. It is compared too, since `include_string` may give other code the same name.
    on_disk: Vec<u8>,
    text: Kept,
}

static FILES: OnceLock<Vec<Overlaid>> = OnceLock::new();

/// Reads the replacement texts. Call this on Julia's main thread, before the script starts.
pub fn load(launch: &Launch) {
    let files = launch.overlay.iter().map(|(name, file)| {
        let text = runtime::new_string(&read(file.as_ref())).unwrap_or_else(|error| crate::fail(error));
        Overlaid { name: name.clone(), on_disk: read(name.as_ref()), text }
    });
    FILES.get_or_init(|| files.collect());
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| crate::fail(format_args!("cannot read {}: {error}", path.display())))
}

/// The arguments of `Core._parse` with the replacement text, if the call parses the whole of an overlaid file.
pub fn parser_arguments(call: Call<'_>) -> Option<[Rooted<'_>; 5]> {
    let (text, name, rule) = (call.argument(0)?, call.argument(1)?, call.argument(4)?);
    let files = FILES.get().filter(|files| !files.is_empty())?;
    let file = heap::read(|heap| {
        let text = Some(text.get(heap)).filter(|text| text.is("String") && rule.get(heap).says("all"))?.bytes()?;
        files.iter().find(|file| name.get(heap).says(&file.name) && file.on_disk == text)
    })??;
    Some([file.text, name, call.argument(2)?, call.argument(3)?, rule])
}
