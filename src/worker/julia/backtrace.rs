//! Decodes the words of Julia's backtraces and samples.

use super::Object;

#[derive(Clone, Copy)]
pub enum Entry {
    Native(usize),
    /// `statement` counts from 1.
    Interpreted {
        code: Option<Object>,
        statement: usize,
    },
}

impl Entry {
    pub fn address(&self) -> Option<usize> {
        match *self {
            Self::Native(address) => Some(address),
            Self::Interpreted { .. } => None,
        }
    }
}

/// # Safety
/// The code of the interpreter's frames is still alive.
pub unsafe fn live_entries(words: &[usize]) -> Vec<Entry> {
    // SAFETY: the caller's promise.
    decode(words, |address| unsafe { Object::at(address) })
}

/// Leaves out the code of the interpreter's frames, which may have been freed since the sample was taken.
pub fn sampled_entries(words: &[usize]) -> Vec<Entry> {
    decode(words, |_| None)
}

fn decode(mut words: &[usize], object_at: impl Fn(usize) -> Option<Object>) -> Vec<Entry> {
    const INTERPRETER_TAG: usize = 1;
    let mut entries = Vec::with_capacity(words.len());
    loop {
        match *words {
            // The descriptor packs the counts of objects and of integers that follow, a tag and the statement.
            [usize::MAX, descriptor, ref rest @ ..] => {
                let (objects, integers) = (descriptor & 7, (descriptor >> 3) & 7);
                if (descriptor >> 6) & 15 == INTERPRETER_TAG {
                    let code = rest.first().filter(|_| objects > 0).and_then(|&address| object_at(address));
                    entries.push(Entry::Interpreted { code, statement: (descriptor >> 10) + 1 });
                }
                words = rest.get(objects + integers..).unwrap_or_default();
            }
            [address, ref rest @ ..] => {
                entries.push(Entry::Native(address));
                words = rest;
            }
            [] => return entries,
        }
    }
}
