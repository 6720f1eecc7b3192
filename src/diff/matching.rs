//! Pairs each method and finding of one run with its counterpart in the other, trying the most reliable keys first.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{FindingSnapshot, MethodSnapshot, without_numbering};

type Pairing<'a, T> = (Option<&'a T>, Option<&'a T>);

pub fn methods<'a>(old: &'a [MethodSnapshot], new: &'a [MethodSnapshot]) -> Vec<Pairing<'a, MethodSnapshot>> {
    let name = |row: &'a MethodSnapshot| (&row.module, &row.stable_name);
    let mut matching = Matching::new(old, new);
    matching.pair_by(|row| Some((name(row), row.anchor.context)), Multiplicity::Any);
    matching.pair_by(|row| Some((name(row), row.anchor.line)), Multiplicity::Any);
    matching.pair_by(|row| Some((name(row), row.signature.as_ref()?)), Multiplicity::Any);
    // A user's method that is still unpaired had its first line edited, so only its name is left to go by.
    matching.pair_by(|row| row.anchor.has_text.then(|| name(row)), Multiplicity::Equal);
    matching.finish()
}

pub fn findings<'a>(old: &'a [FindingSnapshot], new: &'a [FindingSnapshot]) -> Vec<Pairing<'a, FindingSnapshot>> {
    let mut matching = Matching::new(old, new);
    matching.pair_by(|row| Some((row.rule, without_numbering(&row.function), row.anchor.line)), Multiplicity::Any);
    matching.pair_by(|row| Some((row.rule, row.anchor.line)), Multiplicity::Any);
    matching.pair_by(|row| Some((row.rule, without_numbering(&row.function))), Multiplicity::Any);
    matching.finish()
}

/// How many items with one key each side must have for them to be paired.
#[derive(PartialEq)]
enum Multiplicity {
    Any,
    Equal,
}

struct Matching<'a, T> {
    /// The old and the new items that have no partner yet.
    unpaired: [Vec<Option<&'a T>>; 2],
    pairs: Vec<Pairing<'a, T>>,
}

impl<'a, T> Matching<'a, T> {
    fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { unpaired: [old, new].map(|items| items.iter().map(Some).collect()), pairs: Vec::new() }
    }

    /// Items with the same key are paired in order.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> Option<K>, counts: Multiplicity) {
        let mut groups: FxHashMap<K, [Vec<usize>; 2]> = FxHashMap::default();
        for (side, items) in self.unpaired.iter().enumerate() {
            for (index, key) in items.iter().enumerate().filter_map(|(index, item)| Some((index, key((*item)?)?))) {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        for [old, new] in
            groups.into_values().filter(|[old, new]| counts == Multiplicity::Any || old.len() == new.len())
        {
            for (old, new) in old.into_iter().zip(new) {
                self.pairs.push((self.unpaired[0][old].take(), self.unpaired[1][new].take()));
            }
        }
    }

    fn finish(mut self) -> Vec<Pairing<'a, T>> {
        let [old, new] = self.unpaired.map(|items| items.into_iter().flatten());
        self.pairs.extend(old.map(|old| (Some(old), None)).chain(new.map(|new| (None, Some(new)))));
        self.pairs
    }
}
