//! A set of key values. IDs and identity constraints both use it.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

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
    /// It was ambiguous in the table of an element within, and so was not passed on.
    Dropped,
}

impl Origin {
    /// The origin of a value that comes into one table in both ways.
    fn and(self, other: Origin) -> Origin {
        match (self, other) {
            (own @ Origin::Own(_), _) | (_, own @ Origin::Own(_)) => own,
            (Origin::Dropped, only) | (only, Origin::Dropped) => only,
            _ => Origin::Ambiguous,
        }
    }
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
    /// How many of the keys the table had when it last went up to an outer element.
    passed_up: usize,
    /// Those among them whose origin has changed since.
    changed: Vec<usize>,
}

impl Keys {
    /// Adds a value that stands on `line`. If it is there already, returns the line of the first.
    pub fn insert(&mut self, value: &[u8], line: u64) -> Option<u64> {
        match self.add(value, Origin::Own(line))? {
            Origin::Own(first) => Some(first),
            _ => None,
        }
    }

    /// Takes in the table of an element within, and leaves rubbish in that. The smaller table is copied into
    /// the larger, so that a value is not copied once for each level of a deep document.
    pub fn inherit(&mut self, inner: &mut Keys) {
        for index in inner.changed.drain(..).chain(inner.passed_up..inner.keys.len()) {
            let origin = &mut inner.keys[index].1;
            *origin = match *origin {
                Origin::Own(_) | Origin::Inner => Origin::Inner,
                Origin::Ambiguous | Origin::Dropped => Origin::Dropped,
            };
        }
        inner.passed_up = inner.keys.len();
        if inner.keys.len() > self.keys.len() {
            std::mem::swap(self, inner);
        }
        for (index, &(_, origin)) in inner.keys.iter().enumerate() {
            self.add(inner.value(index), origin);
        }
    }

    /// If the value is there already, returns the origin that it had.
    fn add(&mut self, value: &[u8], origin: Origin) -> Option<Origin> {
        let hash = self.hasher.hash_one(value);
        if let Some(index) = self.find(hash, value) {
            let earlier = self.keys[index].1;
            self.keys[index].1 = earlier.and(origin);
            if index < self.passed_up && self.keys[index].1 != earlier {
                self.changed.push(index);
            }
            return Some(earlier);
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
        matches!(self.origin(value), Some(Origin::Own(_) | Origin::Inner))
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
        self.passed_up = 0;
        self.changed.clear();
    }
}
