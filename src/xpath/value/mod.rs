//! XPath's values: sequences of nodes and atomic values, and the operators on atomic values.

mod arithmetic;
mod atomic;
mod cast;
mod compare;
mod decimal;
mod temporal;
mod text;
mod types;

use std::ops::Deref;
use std::rc::Rc;

pub use arithmetic::{Arithmetic, negate};
pub use atomic::{Atomic, QName};
pub use cast::{parse_double, resolve_qname};
pub use compare::{Comparison, HashKey, order, same_value};
pub use decimal::{Decimal, Rounding};
pub use temporal::{Duration, Moment, NANOS_PER_SECOND};
pub use text::Text;
pub use types::AtomicType;

use super::Result;
use super::error::fail;
use crate::xml::dom::Node;

/// A node or an atomic value.
#[derive(Clone, Debug)]
pub enum Item<'a> {
    Node(Node<'a>),
    Atomic(Atomic<'a>),
}

impl<'a> Item<'a> {
    #[inline]
    pub fn as_node(&self) -> Option<Node<'a>> {
        match self {
            Item::Node(node) => Some(*node),
            Item::Atomic(_) => None,
        }
    }

    /// `fn:string`
    #[inline]
    pub fn string(&self) -> Text<'a> {
        match self {
            Item::Node(node) => node.string().into(),
            Item::Atomic(atomic) => atomic.string(),
        }
    }

    /// How a message refers to it.
    pub fn describe(&self) -> String {
        match self {
            Item::Node(node) if node.name().written.is_empty() => "a node".to_owned(),
            Item::Node(node) => format!("the node {}", crate::message::shown(node.name().written)),
            Item::Atomic(atomic) => atomic.describe(),
        }
    }
}

/// The value of an expression. Copies share their items.
#[derive(Clone, Debug, Default)]
pub enum Sequence<'a> {
    #[default]
    Empty,
    One(Item<'a>),
    Many(Rc<Vec<Item<'a>>>),
}

impl<'a> Sequence<'a> {
    #[inline]
    pub fn push(&mut self, item: Item<'a>) {
        match self {
            Sequence::Empty => *self = Sequence::One(item),
            Sequence::One(first) => {
                let mut items = Vec::with_capacity(8);
                items.extend([first.clone(), item]);
                *self = Sequence::Many(Rc::new(items));
            }
            Sequence::Many(items) => Rc::make_mut(items).push(item),
        }
    }

    #[inline]
    pub fn append(&mut self, other: Sequence<'a>) {
        match other {
            _ if matches!(self, Sequence::Empty) => *self = other,
            Sequence::One(item) => self.push(item),
            _ => other.iter().for_each(|item| self.push(item.clone())),
        }
    }

    /// Puts nodes in document order, each once.
    #[inline]
    pub(super) fn sort_nodes(&mut self) {
        if let Sequence::Many(items) = self
            && !items.is_sorted_by(|first, second| first.as_node() < second.as_node())
        {
            let items = Rc::make_mut(items);
            items.sort_by_key(Item::as_node);
            items.dedup_by_key(|item| item.as_node());
        }
    }

    /// The effective boolean value.
    #[inline]
    pub fn truth(&self) -> Result<bool> {
        match &**self {
            [] => Ok(false),
            [Item::Node(_), ..] => Ok(true),
            [Item::Atomic(atomic)] => atomic.truth(),
            items => fail!("FORG0006", "a sequence of {} values is neither true nor false", items.len()),
        }
    }
}

impl<'a> Deref for Sequence<'a> {
    type Target = [Item<'a>];

    #[inline]
    fn deref(&self) -> &[Item<'a>] {
        match self {
            Sequence::Empty => &[],
            Sequence::One(item) => std::slice::from_ref(item),
            Sequence::Many(items) => items,
        }
    }
}

impl<'a, T: Into<Item<'a>>> FromIterator<T> for Sequence<'a> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut sequence = Sequence::Empty;
        items.into_iter().for_each(|item| sequence.push(item.into()));
        sequence
    }
}

impl<'a> From<Node<'a>> for Item<'a> {
    #[inline]
    fn from(node: Node<'a>) -> Self {
        Item::Node(node)
    }
}

impl<'a, T: Into<Atomic<'a>>> From<T> for Item<'a> {
    #[inline]
    fn from(value: T) -> Self {
        Item::Atomic(value.into())
    }
}

impl<'a, T: Into<Item<'a>>> From<T> for Sequence<'a> {
    #[inline]
    fn from(value: T) -> Self {
        Sequence::One(value.into())
    }
}
