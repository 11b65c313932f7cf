//! A set of key values, and the references that wait for one. IDs and identity constraints both use it.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;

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

#[derive(Default)]
pub struct Keys {
    /// A short value lies in the table itself, which saves a look-up its second miss of the cache.
    keys: HashMap<SmallVec<[u8; 24]>, Origin>,
}

impl Keys {
    /// Adds a value that stands on `line`. If it is there already, returns the line of the first.
    pub fn insert(&mut self, value: &[u8], line: u64) -> Option<u64> {
        match self.keys.entry(SmallVec::from_slice(value)) {
            Entry::Occupied(found) if let Origin::Own(first) = *found.get() => return Some(first),
            entry => entry.insert_entry(Origin::Own(line)),
        };
        None
    }

    /// Takes in the table of an element within.
    pub fn inherit(&mut self, inner: &Keys) {
        for (value, _) in inner.keys.iter().filter(|&(_, &origin)| origin != Origin::Ambiguous) {
            let clash = |origin: &mut Origin| {
                if *origin == Origin::Inner {
                    *origin = Origin::Ambiguous;
                }
            };
            self.keys.entry(value.clone()).and_modify(clash).or_insert(Origin::Inner);
        }
    }

    fn origin(&self, value: &[u8]) -> Option<Origin> {
        self.keys.get(value).copied()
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
        self.keys.clear();
        self.keys.shrink_to(MOST_KEPT);
    }
}
