//! Expanded names and namespaces as small dense numbers.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::message::shown;
use crate::resolve::XSD_NAMESPACE;
use crate::xml::XML_NAMESPACE;
use crate::xml::chars::same_name;

pub const XSI_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";

ids! {
    /// A namespace name, or the lack of one.
    NamespaceId,
    /// A namespace and a local name.
    NameId,
}

impl NamespaceId {
    /// No namespace, which is spelled `""`.
    pub const NONE: Self = Self(0);
    pub const XSD: Self = Self(1);
    pub const XSI: Self = Self(2);
    pub const XML: Self = Self(3);
}

/// Every name and namespace that a schema mentions.
#[derive(Debug)]
pub struct Names {
    hasher: RandomState,
    /// All spellings, end to end.
    text: String,
    namespaces: Vec<Range<usize>>,
    namespace_table: HashTable<NamespaceId>,
    names: Vec<(NamespaceId, Range<usize>)>,
    name_table: HashTable<NameId>,
}

impl Names {
    pub(in crate::xsd::schema) fn new() -> Self {
        let mut names = Names {
            hasher: RandomState::default(),
            text: String::new(),
            namespaces: Vec::new(),
            namespace_table: HashTable::new(),
            names: Vec::new(),
            name_table: HashTable::new(),
        };
        for namespace in ["", XSD_NAMESPACE, XSI_NAMESPACE, XML_NAMESPACE] {
            names.intern_namespace(namespace);
        }
        names
    }

    /// One more than the highest index of a name.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn find_namespace(&self, namespace: &str) -> Option<NamespaceId> {
        if namespace.is_empty() && !self.namespaces.is_empty() {
            return Some(NamespaceId::NONE);
        }
        let hash = self.hasher.hash_one(namespace);
        self.namespace_table.find(hash, |&id| same_name(self.uri(id), namespace)).copied()
    }

    pub fn find(&self, namespace: &str, local: &str) -> Option<NameId> {
        self.find_in(self.find_namespace(namespace)?, local)
    }

    pub fn find_in(&self, namespace: NamespaceId, local: &str) -> Option<NameId> {
        let hash = self.hasher.hash_one((namespace, local));
        let is_it = |&id: &NameId| self.namespace(id) == namespace && same_name(self.local(id), local);
        self.name_table.find(hash, is_it).copied()
    }

    pub fn uri(&self, namespace: NamespaceId) -> &str {
        &self.text[self.namespaces[namespace.index()].clone()]
    }

    pub fn namespace(&self, name: NameId) -> NamespaceId {
        self.names[name.index()].0
    }

    pub fn local(&self, name: NameId) -> &str {
        &self.text[self.names[name.index()].1.clone()]
    }

    /// The name for a message: `local`, `xs:local` or `{namespace}local`.
    pub fn display(&self, name: NameId) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let local = shown(self.local(name));
            match self.namespace(name) {
                NamespaceId::NONE => f.write_str(&local),
                NamespaceId::XSD => write!(f, "xs:{local}"),
                NamespaceId::XSI => write!(f, "xsi:{local}"),
                NamespaceId::XML => write!(f, "xml:{local}"),
                other => write!(f, "{{{}}}{local}", shown(self.uri(other))),
            }
        })
    }

    pub(in crate::xsd::schema) fn intern_namespace(&mut self, namespace: &str) -> NamespaceId {
        if let Some(id) = self.find_namespace(namespace) {
            return id;
        }
        let id = NamespaceId::new(self.namespaces.len());
        let spelling = self.keep(namespace);
        self.namespaces.push(spelling);
        let hash = |id: &NamespaceId| self.hasher.hash_one(&self.text[self.namespaces[id.index()].clone()]);
        self.namespace_table.insert_unique(hash(&id), id, hash);
        id
    }

    pub(in crate::xsd::schema) fn intern(&mut self, namespace: NamespaceId, local: &str) -> NameId {
        if let Some(id) = self.find_in(namespace, local) {
            return id;
        }
        let id = NameId::new(self.names.len());
        let spelling = self.keep(local);
        self.names.push((namespace, spelling));
        let hash = |id: &NameId| {
            let (namespace, local) = self.names[id.index()].clone();
            self.hasher.hash_one((namespace, &self.text[local]))
        };
        self.name_table.insert_unique(hash(&id), id, hash);
        id
    }

    fn keep(&mut self, spelling: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(spelling);
        start..self.text.len()
    }
}
