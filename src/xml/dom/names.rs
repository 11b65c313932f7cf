//! Names as numbers, so that a name test is one comparison.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::xml::chars::same_name;
use crate::xml::{BindingId, Reader};

/// An expanded name that some expression mentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// For a node that is neither an element nor an attribute.
    pub const NONE: Symbol = Symbol(u32::MAX);
    /// For every name that is not in the vocabulary.
    pub const OTHER: Symbol = Symbol(u32::MAX - 1);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The names that a set of expressions mentions. A tree is built for one vocabulary.
#[derive(Debug, Default)]
pub struct Vocabulary {
    names: Vec<(Box<str>, Box<str>)>,
    table: HashTable<Symbol>,
    hasher: RandomState,
}

impl Vocabulary {
    pub fn intern(&mut self, namespace: &str, local: &str) -> Symbol {
        if let Some(symbol) = self.find(namespace, local) {
            return symbol;
        }
        let symbol = Symbol(self.names.len() as u32);
        self.names.push((namespace.into(), local.into()));
        let hash = |symbol: &Symbol| self.hasher.hash_one(&*self.names[symbol.index()].1);
        self.table.insert_unique(hash(&symbol), symbol, hash);
        symbol
    }

    pub fn find(&self, namespace: &str, local: &str) -> Option<Symbol> {
        self.table
            .find(self.hasher.hash_one(local), |&symbol| self.name(symbol) == (namespace, local))
            .copied()
    }

    /// The namespace and the local name.
    pub fn name(&self, symbol: Symbol) -> (&str, &str) {
        let (namespace, local) = &self.names[symbol.index()];
        (namespace, local)
    }

    pub(super) fn len(&self) -> usize {
        self.names.len()
    }
}

/// A node's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Empty if it has none.
    pub namespace: &'a str,
    pub local: &'a str,
    /// With its prefix.
    pub written: &'a str,
}

impl<'a> Name<'a> {
    pub fn new(namespace: &'a str, written: &'a str) -> Self {
        Name { namespace, local: written.split_once(':').map_or(written, |(_, local)| local), written }
    }

    pub fn prefix(self) -> &'a str {
        self.written.split_once(':').map_or("", |(prefix, _)| prefix)
    }

    pub fn is(self, namespace: &str, local: &str) -> bool {
        self.local == local && self.namespace == namespace
    }
}

/// A name as it is written, with its namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NameId(pub u32);

impl NameId {
    pub const DOCUMENT: NameId = NameId(0);
    pub const COMMENT: NameId = NameId(1);
    pub const TEXT: NameId = NameId(2);
    const NAMELESS: usize = 3;
}

#[derive(Clone, Default)]
struct Known {
    namespace: Box<str>,
    written: Box<str>,
    local_start: usize,
    /// The binding that last gave this spelling its namespace. While it is in force, the namespace
    /// need not be compared.
    binding: Option<BindingId>,
}

impl Known {
    #[inline(always)]
    fn is(&self, written: &[u8], is_in_force: impl Fn(BindingId) -> bool) -> bool {
        self.written.as_bytes() == written && self.binding.is_some_and(is_in_force)
    }
}

/// The names that a tree has met, in all the documents that it has held.
pub(super) struct Names {
    pub vocabulary: Arc<Vocabulary>,
    pub generation: u64,
    known: Vec<Known>,
    table: HashTable<(NameId, Symbol)>,
    hasher: RandomState,
    size: usize,
    /// The element name that was looked up last.
    last: (NameId, Symbol),
}

impl Names {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Self {
        let (known, hasher) = (vec![Known::default(); NameId::NAMELESS], RandomState::default());
        Names {
            vocabulary,
            generation: 0,
            known,
            table: HashTable::new(),
            hasher,
            size: 0,
            last: (NameId::TEXT, Symbol::NONE),
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Starts afresh if documents have brought more names than any standard has.
    pub fn trim(&mut self) {
        const MOST_KEPT: usize = 1 << 20;
        if self.size > MOST_KEPT {
            *self = Names { generation: self.generation + 1, ..Names::new(self.vocabulary.clone()) };
        }
    }

    #[inline]
    pub fn get(&self, id: NameId) -> Name<'_> {
        let Known { namespace, written, local_start, .. } = &self.known[id.0 as usize];
        Name { namespace, local: &written[*local_start..], written }
    }

    /// For a name whose prefix is bound as it was, where its local part starts.
    #[inline]
    pub fn foresee(&mut self, written: &[u8], is_in_force: impl Fn(BindingId) -> bool) -> Option<usize> {
        let is_it = |(id, _): &(NameId, Symbol)| self.known[id.0 as usize].is(written, &is_in_force);
        self.last = *self.table.find(self.hasher.hash_one(written), is_it)?;
        Some(self.known[self.last.0.0 as usize].local_start)
    }

    /// The name of the reader's current element.
    #[inline]
    pub fn of_element(&mut self, reader: &Reader<'_>) -> (NameId, Symbol) {
        let (written, is_in_force) = (reader.name(), |binding| reader.is_in_force(binding));
        if !self.known[self.last.0.0 as usize].is(written.as_bytes(), is_in_force)
            && self.foresee(written.as_bytes(), is_in_force).is_none()
        {
            self.last = self.intern(reader.namespace(), written);
            self.known[self.last.0.0 as usize].binding =
                reader.binding_of(Name::new("", written).prefix()).map(|it| it.id);
        }
        self.last
    }

    #[inline]
    pub fn intern(&mut self, namespace: &str, written: &str) -> (NameId, Symbol) {
        let is_it = |(id, _): &(NameId, Symbol)| {
            let known = &self.known[id.0 as usize];
            same_name(&known.written, written) && same_name(&known.namespace, namespace)
        };
        match self.table.find(self.hasher.hash_one(written.as_bytes()), is_it) {
            Some(&found) => found,
            None => self.add(Name::new(namespace, written)),
        }
    }

    #[cold]
    fn add(&mut self, Name { namespace, local, written }: Name) -> (NameId, Symbol) {
        let symbol = self.vocabulary.find(namespace, local).unwrap_or(Symbol::OTHER);
        let added = (NameId(self.known.len() as u32), symbol);
        let local_start = written.len() - local.len();
        self.known.push(Known {
            namespace: namespace.into(),
            written: written.into(),
            local_start,
            binding: None,
        });
        self.size += size_of::<Known>() + namespace.len() + written.len();
        let hash =
            |(id, _): &(NameId, Symbol)| self.hasher.hash_one(self.known[id.0 as usize].written.as_bytes());
        self.table.insert_unique(hash(&added), added, hash);
        added
    }
}
