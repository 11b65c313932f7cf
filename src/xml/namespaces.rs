//! The prefixes in scope (Namespaces in XML 1.0).

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::XML_NAMESPACE;
use super::chars::same_name;
use crate::message::{Message, shown};

const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";
const MOST_KNOWN: usize = 4096;

/// Names one prefix bound to one namespace, in every document that this process reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingId(u64);

/// A prefix and the namespace that it stands for.
pub struct Binding {
    pub prefix: Box<str>,
    pub namespace: Box<str>,
    pub id: BindingId,
}

struct Declared {
    binding: Rc<Binding>,
    /// What the prefix meant before.
    hides: Option<usize>,
}

#[derive(Default)]
pub struct Namespaces {
    declared: Vec<Declared>,
    /// The index in `declared` of what each prefix means now.
    in_scope: HashTable<usize>,
    /// The same for the empty prefix, which is asked for most.
    default: usize,
    hasher: RandomState,
    /// The ids of bindings in scope, each in the slot that its number gives. Two may want one slot;
    /// the loser then seems out of scope, which only costs a prediction.
    in_force: Vec<u64>,
    /// Bindings seen before, so that they keep their ids from document to document.
    known: HashTable<Rc<Binding>>,
}

impl Namespaces {
    /// How many bindings every document starts with.
    const BUILT_IN: usize = 2;

    pub fn new() -> Self {
        let mut namespaces = Namespaces { in_force: vec![0; BindingId::SLOTS], ..Namespaces::default() };
        namespaces.bind("", "");
        namespaces.bind("xml", XML_NAMESPACE);
        namespaces
    }

    /// Takes the tables for the next document.
    pub fn take(&mut self) -> Self {
        self.truncate(Self::BUILT_IN);
        std::mem::take(self)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.declared.len()
    }

    #[inline]
    pub fn find(&self, prefix: &str) -> Option<usize> {
        if prefix.is_empty() {
            return Some(self.default);
        }
        self.in_scope
            .find(self.hasher.hash_one(prefix), |&index| same_name(&self.at(index).prefix, prefix))
            .copied()
    }

    /// The binding that [`Self::find`] gave the index of. That at 0 has no prefix and no namespace.
    #[inline(always)]
    pub fn at(&self, index: usize) -> &Binding {
        &self.declared[index].binding
    }

    #[inline]
    pub fn get(&self, prefix: &str) -> Option<&Binding> {
        self.find(prefix).map(|index| self.at(index))
    }

    #[inline]
    pub fn is_in_force(&self, id: BindingId) -> bool {
        self.in_force[id.slot()] == id.0
    }

    /// The bindings declared after the first `count`, hidden ones too, outermost first.
    pub fn since(&self, count: usize) -> impl Iterator<Item = &Binding> {
        self.declared[count..].iter().map(|declared| declared.binding.as_ref())
    }

    /// Takes in `xmlns:prefix="namespace"`, or `xmlns="namespace"` if `prefix` is empty.
    pub fn declare(&mut self, prefix: &str, namespace: &str) -> Result<(), Box<Message>> {
        let (text, rule) = if prefix == "xmlns" || namespace == XMLNS_NAMESPACE {
            ("the prefix xmlns and its namespace must not be declared".to_owned(), RESERVED)
        } else if (prefix == "xml") != (namespace == XML_NAMESPACE) {
            (format!("the prefix xml and the namespace {XML_NAMESPACE} belong only to each other"), RESERVED)
        } else if namespace.is_empty() && !prefix.is_empty() {
            (
                format!("xmlns:{} is empty; a prefix needs a namespace", shown(prefix)),
                super::version::UNDECLARED_PREFIX,
            )
        } else {
            self.bind(prefix, namespace);
            return Ok(());
        };
        Err(Message::fatal("xml.namespace", text).rule(rule).into())
    }

    fn bind(&mut self, prefix: &str, namespace: &str) {
        let binding = self.intern(prefix, namespace);
        let hides = self.find(prefix).filter(|_| !self.declared.is_empty());
        self.declared.push(Declared { binding, hides });
        self.switch(hides, Some(self.declared.len() - 1));
    }

    /// Makes a prefix mean the binding `to` in place of `from`.
    fn switch(&mut self, from: Option<usize>, to: Option<usize>) {
        let hash = |&index: &usize| self.hasher.hash_one(&*self.declared[index].binding.prefix);
        if let Some(from) = from {
            self.in_force[self.declared[from].binding.id.slot()] = 0;
            if let Ok(entry) = self.in_scope.find_entry(hash(&from), |&index| index == from) {
                entry.remove();
            }
        }
        if let Some(to) = to {
            let Binding { prefix, id, .. } = &*self.declared[to].binding;
            self.in_force[id.slot()] = id.0;
            if prefix.is_empty() {
                self.default = to;
            } else {
                self.in_scope.insert_unique(hash(&to), to, hash);
            }
        }
    }

    fn intern(&mut self, prefix: &str, namespace: &str) -> Rc<Binding> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let hash = |prefix: &str, namespace: &str| self.hasher.hash_one((prefix, namespace));
        let is_same =
            |known: &Rc<Binding>| same_name(&known.prefix, prefix) && same_name(&known.namespace, namespace);
        if let Some(known) = self.known.find(hash(prefix, namespace), is_same) {
            return known.clone();
        }
        if self.known.len() == MOST_KNOWN {
            self.known.clear();
        }
        let id = BindingId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let binding = Rc::new(Binding { prefix: prefix.into(), namespace: namespace.into(), id });
        // A namespace may be as long as a tag, and those are not worth keeping.
        if namespace.len() < 1024 {
            let rehash = |known: &Rc<Binding>| hash(&known.prefix, &known.namespace);
            self.known.insert_unique(hash(prefix, namespace), binding.clone(), rehash);
        }
        binding
    }

    /// Ends the scope of all but the first `count` bindings.
    #[inline(never)]
    pub fn truncate(&mut self, count: usize) {
        for index in (count..self.declared.len()).rev() {
            self.switch(Some(index), self.declared[index].hides);
        }
        self.declared.truncate(count);
    }
}

const RESERVED: &str = "NSC: Reserved Prefixes and Namespace Names";

impl BindingId {
    pub const SLOTS: usize = 256;

    /// Spreads the ids that are in use at one time over a small table.
    #[inline]
    pub fn slot(self) -> usize {
        self.0 as usize % Self::SLOTS
    }
}
