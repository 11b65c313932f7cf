//! A set of key values, and the references that wait for one. IDs and identity constraints both use it.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::report::Spot;

/// A table keeps room for this many values for its next use.
const MOST_KEPT: usize = 200;

/// How a value came into an element's table (XSD 1.0, 3.11.5).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// From the element's own constraint, on this line.
    Own(u64),
    /// From the table of one element within it.
    Inner,
    /// From those of several, so that it identifies nothing.
    Ambiguous,
}

/// A reference whose key has not come yet.
pub struct Reference {
    pub value: Box<[u8]>,
    /// The value as a message quotes it.
    pub shown: String,
    pub spot: Spot,
}

/// The values share one buffer, so that a million of them are not a million allocations.
#[derive(Default)]
pub struct Keys {
    values: Vec<u8>,
    /// Where each value ends in `values`.
    keys: Vec<(usize, Origin)>,
    /// The hash of each key with its index, so that growing reads no value again.
    table: HashTable<(u64, usize)>,
    hasher: RandomState,
}

impl Keys {
    /// Adds a value that stands on `line`. If it is there already, returns the line of the first.
    pub fn insert(&mut self, value: &[u8], line: u64) -> Option<u64> {
        match self.find_or_add(value, Origin::Own(line))? {
            Origin::Own(first) => return Some(*first),
            inherited => *inherited = Origin::Own(line),
        }
        None
    }

    /// Takes in the table of an element within.
    pub fn inherit(&mut self, inner: &Keys) {
        for index in (0..inner.keys.len()).filter(|&index| inner.keys[index].1 != Origin::Ambiguous) {
            if let Some(origin @ Origin::Inner) = self.find_or_add(inner.value(index), Origin::Inner) {
                *origin = Origin::Ambiguous;
            }
        }
    }

    fn find_or_add(&mut self, value: &[u8], origin: Origin) -> Option<&mut Origin> {
        let hash = self.hasher.hash_one(value);
        if let Some(index) = self.find(hash, value) {
            return Some(&mut self.keys[index].1);
        }
        self.table.insert_unique(hash, (hash, self.keys.len()), |&(hash, _)| hash);
        self.values.extend_from_slice(value);
        self.keys.push((self.values.len(), origin));
        None
    }

    fn find(&self, hash: u64, value: &[u8]) -> Option<usize> {
        let found = self.table.find(hash, |&(known, index)| known == hash && self.value(index) == value);
        found.map(|&(_, index)| index)
    }

    fn value(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.keys[before].0);
        &self.values[start..self.keys[index].0]
    }

    fn origin(&self, value: &[u8]) -> Option<Origin> {
        self.find(self.hasher.hash_one(value), value).map(|index| self.keys[index].1)
    }

    /// Whether the value is here to stay, whatever comes later.
    pub fn owns(&self, value: &[u8]) -> bool {
        matches!(self.origin(value), Some(Origin::Own(_)))
    }

    pub fn identifies(&self, value: &[u8]) -> bool {
        self.origin(value).is_some_and(|origin| origin != Origin::Ambiguous)
    }

    pub fn is_ambiguous(&self, value: &[u8]) -> bool {
        self.origin(value) == Some(Origin::Ambiguous)
    }

    pub fn clear(&mut self) {
        if self.keys.len() > MOST_KEPT || self.values.len() > 64 * MOST_KEPT {
            *self = Keys::default();
        }
        self.values.clear();
        self.keys.clear();
        self.table.clear();
    }
}
