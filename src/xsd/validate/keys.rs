//! A set of key values, and the references that wait for one. IDs and identity constraints both use it.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::report::Spot;

/// A table that grew past this is given back rather than kept for the next use.
const MOST_KEPT: usize = 1024;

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

struct Key {
    hash: u64,
    value: Range<usize>,
    origin: Origin,
}

/// A reference whose key has not come yet.
pub struct Reference {
    pub value: Box<[u8]>,
    /// The value as a message quotes it.
    pub shown: String,
    pub spot: Spot,
}

#[derive(Default)]
pub struct Keys {
    hasher: RandomState,
    /// All values, end to end.
    values: Vec<u8>,
    keys: HashTable<Key>,
}

impl Keys {
    /// Adds a value that stands on `line`. If it is there already, returns the line of the first.
    pub fn insert(&mut self, value: &[u8], line: u64) -> Option<u64> {
        let origin = self.add(value, Origin::Own(line))?;
        match *origin {
            Origin::Own(first) => return Some(first),
            Origin::Inner | Origin::Ambiguous => *origin = Origin::Own(line),
        }
        None
    }

    /// Takes in the table of an element within.
    pub fn inherit(&mut self, inner: &Keys) {
        for key in inner.keys.iter().filter(|key| key.origin != Origin::Ambiguous) {
            if let Some(origin @ Origin::Inner) = self.add(&inner.values[key.value.clone()], Origin::Inner) {
                *origin = Origin::Ambiguous;
            }
        }
    }

    /// Adds a value, or returns the origin of the equal one that is there.
    fn add(&mut self, value: &[u8], origin: Origin) -> Option<&mut Origin> {
        let hash = self.hasher.hash_one(value);
        match self.keys.entry(hash, |key| self.values[key.value.clone()] == *value, |key| key.hash) {
            Entry::Occupied(found) => Some(&mut found.into_mut().origin),
            Entry::Vacant(free) => {
                free.insert(Key { hash, value: self.values.len()..self.values.len() + value.len(), origin });
                self.values.extend_from_slice(value);
                None
            }
        }
    }

    fn origin(&self, value: &[u8]) -> Option<Origin> {
        let found =
            self.keys.find(self.hasher.hash_one(value), |key| self.values[key.value.clone()] == *value);
        found.map(|key| key.origin)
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
        if self.keys.capacity() > MOST_KEPT || self.values.capacity() > 64 * MOST_KEPT {
            (self.keys, self.values) = Default::default();
        }
        self.keys.clear();
        self.values.clear();
    }
}
