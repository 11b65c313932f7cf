//! What an evaluation takes from its surroundings.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::limits::Limits;
use crate::xml::dom::{Dom, Node, Vocabulary};
use crate::xpath::Result;
use crate::xpath::value::{Atomic, Moment};

/// Make new settings for each document, since they own the trees that its evaluation loads or constructs.
#[derive(Default)]
pub struct Settings<'a> {
    pub limits: Limits,
    /// What `current-dateTime()` gives; its zone is the implicit one. By default the clock, in UTC.
    pub now: Option<Moment>,
    /// Without it, no document can be opened by a computed address.
    pub documents: Option<&'a dyn Documents>,
    /// Without it, all nodes are untyped.
    pub types: Option<&'a dyn Types>,
    pub trees: Trees,
}

/// Opens the documents whose addresses an expression computes.
pub trait Documents {
    /// `address` is absolute, if the expression has a base URI.
    fn open(&self, address: &str, vocabulary: &Arc<Vocabulary>) -> Result<Dom>;
}

/// What a schema says of the nodes.
pub trait Types {
    /// The typed value, or `None` for an untyped node.
    fn typed_value<'a>(&self, node: Node<'a>) -> Result<Option<Vec<Atomic<'a>>>>;

    /// Whether the node's type is, or is derived from, the built-in type with this local name.
    fn has_type(&self, node: Node<'_>, local: &str) -> bool;

    fn is_nilled(&self, element: Node<'_>) -> bool;
}

/// A list that can grow while its members are borrowed.
#[derive(Default)]
pub struct Trees {
    pub(super) first: Link,
}

#[derive(Default)]
pub(super) struct Link(OnceCell<Box<(Dom, Link)>>);

impl Link {
    /// Numbers the trees from here on, past those that a program holds.
    const FIRST_SERIAL: u32 = 1 << 30;

    /// Returns where the tree now is, and the link that holds it.
    pub fn append(&self, mut dom: Dom) -> (&Dom, &Link) {
        let mut last = self;
        dom.serial = Link::FIRST_SERIAL;
        while let Some(next) = last.0.get() {
            (dom.serial, last) = (next.0.serial + 1, &next.1);
        }
        let added = last.0.get_or_init(|| Box::new((dom, Link::default())));
        (&added.0, last)
    }
}

impl Drop for Trees {
    /// Without recursion, since the list may be long.
    fn drop(&mut self) {
        while let Some(first) = self.first.0.take() {
            self.first = first.1;
        }
    }
}
