//! The start tags that have come in one state of a content model, each with its step.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::automaton::Step;
use crate::xml::{Reader, Tag};

/// Up to this many are tried in turn, which is quicker than a hash.
const FEW: usize = 8;

pub struct Prediction {
    pub tag: Tag,
    pub step: Step,
}

#[derive(Default)]
pub struct Predictions {
    first: Vec<Prediction>,
    /// For a wide choice or a wildcard.
    more: Option<Box<ByName>>,
}

/// One prediction for each written name: the latest.
#[derive(Default)]
struct ByName {
    table: HashTable<Prediction>,
    hasher: RandomState,
}

impl Predictions {
    #[inline(always)]
    pub fn find(&self, reader: &Reader<'_>) -> Option<&Prediction> {
        self.first.iter().find(|known| reader.sees(&known.tag)).or_else(|| self.more.as_ref()?.find(reader))
    }

    /// Predicts the reader's current tag from now on. Returns by how many the predictions have grown.
    pub fn add(&mut self, reader: &Reader<'_>, step: Step) -> usize {
        let Some(tag) = reader.tag().filter(|tag| self.first.iter().all(|known| known.tag != *tag)) else {
            return 0;
        };
        let new = Prediction { tag, step };
        if self.first.len() < FEW {
            self.first.push(new);
        } else if let Some(stale) = self.first.iter_mut().find(|known| !reader.holds(&known.tag)) {
            *stale = new;
        } else {
            return self.more.get_or_insert_default().add(new);
        }
        0
    }
}

impl ByName {
    #[inline(never)]
    fn find(&self, reader: &Reader<'_>) -> Option<&Prediction> {
        self.table.find(self.hasher.hash_one(reader.name_ahead()), |known| reader.sees(&known.tag))
    }

    fn add(&mut self, new: Prediction) -> usize {
        let (hash, before) = (|known: &Prediction| self.hasher.hash_one(known.tag.name()), self.table.len());
        self.table.entry(hash(&new), |known| known.tag.name() == new.tag.name(), hash).insert(new);
        self.table.len() - before
    }
}
