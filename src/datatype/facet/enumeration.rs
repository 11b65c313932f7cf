//! `enumeration`: a set of values, found by hash.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{FacetKind, Step};
use crate::datatype::{Scope, Shape, SimpleType};

#[derive(Debug)]
pub struct Enumeration {
    /// The values as the schema spells them, with white space treated as their base type says.
    literals: ByteSet,
    /// What `write_value` gives for each. Empty if the values are their texts.
    values: ByteSet,
    /// Whether a literal means the same in a document as in the schema.
    is_scope_free: bool,
}

impl Enumeration {
    /// The enumeration that a restriction gives, if it gives one.
    pub(super) fn new(step: &mut Step) -> Option<Self> {
        step.single(FacetKind::Enumeration)?;
        let base = step.base;
        let is_text = matches!(base.shape, Shape::Atomic(form) if form.is_text());
        let (mut literals, mut values) = (ByteSet::default(), ByteSet::default());
        for (index, facet) in step.all(FacetKind::Enumeration) {
            if !base.accepts(facet.value, facet.scope) {
                step.not_in_base(index);
                continue;
            }
            literals.push(|out| out.extend_from_slice(base.facets.white_space.apply(facet.value).as_bytes()));
            if !is_text {
                values.push(|out| base.write_value(facet.value, facet.scope, out));
            }
        }
        Some(Enumeration { literals, values, is_scope_free: is_text || !base.depends_on_scope() })
    }

    #[inline]
    pub fn has_literal(&self, text: &str) -> bool {
        self.literals.contains(text.as_bytes())
    }

    /// Whether `raw`, which is otherwise a value of `owner`, is one of these.
    pub fn admits(&self, owner: &SimpleType, raw: &str, scope: &dyn Scope) -> bool {
        if self.is_scope_free && self.has_literal(&owner.facets.white_space.apply(raw)) {
            return true;
        }
        !self.values.ends.is_empty() && {
            let mut value = Vec::with_capacity(64);
            owner.write_value(raw, scope, &mut value);
            self.values.contains(&value)
        }
    }

    /// In the schema's order.
    pub fn literals(&self) -> impl ExactSizeIterator<Item = &str> {
        self.literal_bytes().map(|literal| str::from_utf8(literal).unwrap_or_default())
    }

    pub fn literal_bytes(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.literals.ends.len()).map(|number| self.literals.get(number))
    }
}

/// Byte strings laid end to end. They are indexed when the first is looked up, as a run reaches
/// few of a standard's code lists.
#[derive(Debug, Default)]
struct ByteSet {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    index: OnceLock<HashTable<(Sketch, usize)>>,
    hasher: RandomState,
}

/// Two words that stand for a string. For a short one they say all, so most codes are compared
/// without a look at their bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sketch {
    word: u64,
    length: usize,
}

const SHORT: usize = size_of::<u64>();

impl ByteSet {
    fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    fn get(&self, number: usize) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }

    #[inline]
    fn contains(&self, bytes: &[u8]) -> bool {
        self.is_in(self.index.get_or_init(|| self.build_index()), bytes)
    }

    #[inline(always)]
    fn is_in(&self, index: &HashTable<(Sketch, usize)>, bytes: &[u8]) -> bool {
        let sketch = self.sketch(bytes);
        let is_same =
            |&(other, number): &_| sketch == other && (bytes.len() <= SHORT || self.get(number) == bytes);
        index.find(self.hash(sketch), is_same).is_some()
    }

    #[cold]
    fn build_index(&self) -> HashTable<(Sketch, usize)> {
        let mut index = HashTable::with_capacity(self.ends.len());
        for number in 0..self.ends.len() {
            let bytes = self.get(number);
            if !self.is_in(&index, bytes) {
                let sketch = self.sketch(bytes);
                index.insert_unique(self.hash(sketch), (sketch, number), |&(sketch, _)| self.hash(sketch));
            }
        }
        index
    }

    #[inline(always)]
    fn sketch(&self, bytes: &[u8]) -> Sketch {
        let length = bytes.len();
        let word = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if length > SHORT => self.hasher.hash_one(bytes),
            (Some(&head), Some(&tail)) => {
                u64::from(u32::from_le_bytes(head)) << 32 | u64::from(u32::from_le_bytes(tail))
            }
            _ if length == 0 => 0,
            _ => u64::from_le_bytes([bytes[0], bytes[length / 2], bytes[length - 1], 0, 0, 0, 0, 0]),
        };
        Sketch { word, length }
    }

    #[inline(always)]
    fn hash(&self, sketch: Sketch) -> u64 {
        self.hasher.hash_one(sketch.word)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn values_are_compared_and_not_spellings() {
        assert_values(&restrict("string", &["enumeration=EUR", "enumeration="]), "EUR|", "eur| EUR");
        assert_values(&restrict("token", &["enumeration= a  b"]), "a b|\ta\nb ", "ab");
        assert_values(&restrict("decimal", &["enumeration=1.0"]), "1|+01.00", "10|-1");
        assert_values(&restrict("QName", &["enumeration=p:a"]), "q:a", "r:a|a");
        assert_values(&try_restrict(&list(xs("int")), &["enumeration=1 2"]).unwrap(), "01  +2", "12|1|2 1");
    }

    #[test]
    fn other_facets_still_apply_to_a_listed_value() {
        let base = restrict("string", &["enumeration=a", "enumeration=bb", "enumeration= a"]);
        for facet in ["maxLength=1", "pattern=a"] {
            assert_values(&try_restrict(&base, &[facet]).unwrap(), "a", "bb|c");
        }
        assert_fault(&base, &["enumeration=a", "enumeration=c"], 1, "enumeration-valid-restriction");
    }

    #[test]
    fn a_byte_set_agrees_with_a_hash_set() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut text = || random_text(&mut random, &["a", "b"], 12);
        let expected: HashSet<_> =
            (0..400).map(|_| text()).filter(|text| text.len() % 2 == 0 || text.ends_with('a')).collect();
        let mut set = ByteSet::default();
        expected.iter().for_each(|text| set.push(|out| out.extend(text.bytes())));
        for text in (0..5_000).map(|_| text()) {
            assert_eq!(set.contains(text.as_bytes()), expected.contains(&text), "{text}");
        }
    }
}
