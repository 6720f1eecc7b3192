//! Runs a script with other texts for some of its files, which stay as they are on disk.
//!
//! The worker hands Julia's parser the other text, so `@__DIR__`, includes, data files and the project are the user's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::session::Request;

/// Returns `request` with an overlay for each pair of a file's name and its new text. The texts are stored in `folder`.
pub fn overlaid<'a>(
    request: &Request,
    texts: impl IntoIterator<Item = (&'a str, &'a str)>,
    folder: &Path,
) -> Result<Request> {
    let mut request = request.clone();
    for (name, text) in texts {
        let file = folder.join(format!("overlay-{}.jl", request.overlay.len()));
        fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
        request.overlay.push((name.to_owned(), file.into()));
    }
    Ok(request)
}
