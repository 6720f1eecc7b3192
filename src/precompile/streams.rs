//! Repeats a signature for each type that `stdout` can have, since a run shows only one: a terminal, a pipe or a file.

use crate::model::{InstanceId, Profile};

const FILE: &str = "IOStream";
const STREAMS: [&str; 3] = ["Base.TTY", "Base.PipeEndpoint", FILE];
const PRINTING: [&str; 6] = ["print", "println", "printstyled", "show", "display", "format"];

/// The signature with each other stream in the place of the one that it names.
pub fn variants(profile: &Profile, instance: InstanceId, signature: &str) -> Vec<String> {
    // Most files are not stdout, so an `IOStream` counts as stdout only in a call that prints.
    let prints = || signature.contains("IOContext{IOStream}") || PRINTING.contains(&&*profile.instance_name(instance));
    let is_named = |stream: &&str| words(signature).any(|word| word == *stream) && (*stream != FILE || prints());
    let Some(named) = STREAMS.into_iter().find(is_named) else { return Vec::new() };
    let with = |other| words(signature).map(|word| if word == named { other } else { word }).collect();
    STREAMS.into_iter().filter(|&other| other != named).map(with).collect()
}

/// Splits code at brackets, commas and spaces, which become pieces too. Qualified names and symbols stay whole.
fn words(code: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| matches!(c, '{' | '}' | '(' | ')' | ',' | ' ');
    code.split_inclusive(is_mark).flat_map(move |piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(is_mark).len());
        [word, mark]
    })
}
