//! Runs a rewrite on a text.

use super::Candidate;
use crate::model::sketch::Sketch;
use crate::syntax::{File, Kind, Node, Sources, span};

/// The script's text after each candidate that is fit to try.
pub fn texts(sources: &Sources, candidates: impl IntoIterator<Item = Candidate>) -> Vec<String> {
    candidates.into_iter().filter_map(|candidate| Some(candidate.texts(sources)?.remove(0).1)).collect()
}

pub fn rewritten<C: IntoIterator<Item = Candidate>>(source: &str, rewrite: impl Fn(&Sources) -> C) -> Vec<String> {
    let mut sketch = Sketch::new(source);
    // A file is known once something in the run has named it.
    sketch.line(1);
    let profile = sketch.finish();
    let sources = Sources::new(&profile);
    texts(&sources, rewrite(&sources))
}

/// The rewrite is given the smallest expression that has the last occurrence of `start`.
pub fn rewritten_at<C: IntoIterator<Item = Candidate>>(
    source: &str,
    start: &str,
    rewrite: impl Fn(&Sources, &File, &Node) -> C,
) -> Vec<String> {
    rewritten(source, |sources| {
        let (file, at) = (sources.script().unwrap(), source.rfind(start).unwrap());
        let node = file.node_over(&(at..at + start.len())).unwrap();
        assert!(span(&node).start == at && node.kind() != Kind::ROOT, "`{start}` starts no expression");
        rewrite(sources, &file, &node)
    })
}
