//! A small cache of fixed size, indexed by a hash of an address. A new answer evicts the one in its place.

use std::cell::Cell;

const PLACES: usize = 256;

pub struct Memo<K, V>([Cell<Option<(K, V)>>; PLACES]);

impl<K: Copy + PartialEq, V: Copy> Memo<K, V> {
    pub const fn new() -> Self {
        Self([const { Cell::new(None) }; PLACES])
    }

    /// The cached value for `key`, or else that of `answer`, which also says whether it may be cached. `word` is hashed
    /// to choose the place.
    #[inline]
    pub fn get(&self, word: usize, key: K, answer: impl FnOnce() -> (V, bool)) -> V {
        const SPREAD: usize = 0x9e37_79b9_7f4a_7c15;
        let place = &self.0[word.wrapping_mul(SPREAD) >> (usize::BITS - PLACES.ilog2())];
        match place.get() {
            Some((known, value)) if known == key => value,
            _ => Self::fill(place, key, answer),
        }
    }

    #[cold]
    fn fill(place: &Cell<Option<(K, V)>>, key: K, answer: impl FnOnce() -> (V, bool)) -> V {
        let (value, is_lasting) = answer();
        if is_lasting {
            place.set(Some((key, value)));
        }
        value
    }
}
