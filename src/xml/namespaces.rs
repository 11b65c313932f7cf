//! The prefixes in scope (Namespaces in XML 1.0).

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use hashbrown::HashTable;

use super::XML_NAMESPACE;
use crate::message::{Message, shown};

const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";
const MOST_KNOWN: usize = 4096;
const SLOTS: usize = 256;

/// Names one prefix bound to one namespace, in every document that this process reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingId(u64);

pub struct Binding {
    pub prefix: Rc<str>,
    pub namespace: Box<str>,
    pub id: BindingId,
}

struct Declared {
    binding: Rc<Binding>,
    /// What the prefix meant before.
    hides: Option<Rc<Binding>>,
}

#[derive(Default)]
pub struct Namespaces {
    declared: Vec<Declared>,
    in_scope: HashMap<Rc<str>, Rc<Binding>>,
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
        let mut namespaces = Namespaces { in_force: vec![0; SLOTS], ..Namespaces::default() };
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
    pub fn get(&self, prefix: &str) -> Option<&Binding> {
        self.in_scope.get(prefix).map(Rc::as_ref)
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
                "NSC: No Prefix Undeclaring",
            )
        } else {
            self.bind(prefix, namespace);
            return Ok(());
        };
        Err(Message::fatal("xml.namespace", text).rule(rule).into())
    }

    fn bind(&mut self, prefix: &str, namespace: &str) {
        let binding = self.intern(prefix, namespace);
        let hides = self.in_scope.insert(binding.prefix.clone(), binding.clone());
        if let Some(hidden) = &hides {
            self.in_force[hidden.id.slot()] = 0;
        }
        self.in_force[binding.id.slot()] = binding.id.0;
        self.declared.push(Declared { binding, hides });
    }

    fn intern(&mut self, prefix: &str, namespace: &str) -> Rc<Binding> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let hash = |prefix: &str, namespace: &str| self.in_scope.hasher().hash_one((prefix, namespace));
        let is_same = |known: &Rc<Binding>| &*known.prefix == prefix && &*known.namespace == namespace;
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
        for Declared { binding, hides } in self.declared.drain(count..).rev() {
            self.in_force[binding.id.slot()] = 0;
            match hides {
                Some(hidden) => {
                    self.in_force[hidden.id.slot()] = hidden.id.0;
                    self.in_scope.insert(hidden.prefix.clone(), hidden)
                }
                None => self.in_scope.remove(&binding.prefix),
            };
        }
    }
}

const RESERVED: &str = "NSC: Reserved Prefixes and Namespace Names";

impl BindingId {
    #[inline]
    fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }
}
