//! cvc-identity-constraint: unique, key and keyref.
//!
//! `select` matches selectors and fields against the open elements, and collects the fields'
//! values. `judge` puts them in the tables of the elements that declare the constraints.
//!
//! In a recursive schema an element can lie in the scopes of thousands of its ancestors. It is still picked once,
//! and goes only into the tables that can make a difference.

mod judge;
mod select;

use std::cell::Cell;
use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::keys::Keys;
use super::report::Spot;
use super::value::Value;
use crate::xsd::schema::{ConstraintId, ElementId, NameTest};

/// How deep the constraints may nest whose cost grows with each level.
const MOST_NESTED: usize = 100;

/// An open element that declares constraints. A constraint gets its table on first use, so that
/// 1,500 of them cost what the few in use do.
struct Scope {
    depth: usize,
    element: ElementId,
    tables: HashMap<ConstraintId, Keys>,
    waiting: Vec<(ConstraintId, Rc<KeyRef>)>,
    /// How many elements had been skipped for a fault at its start tag.
    skipped: u64,
}

/// A reference whose key has not come yet.
struct KeyRef {
    value: Box<[u8]>,
    /// The value as a message quotes it.
    shown: String,
    spot: Spot,
    is_told: Cell<bool>,
}

/// An open element that a selector has picked.
struct Target {
    depth: usize,
    /// The scopes whose tables it goes into, the outermost first.
    scopes: SmallVec<[usize; 2]>,
    constraint: ConstraintId,
    fields: Vec<Field>,
    /// How many faults the document had at its start tag.
    faults: u64,
}

#[derive(Default)]
struct Field {
    matches: usize,
    has_value: bool,
    /// Why what it matched cannot serve.
    flaw: Option<&'static str>,
    value: Vec<u8>,
    /// The start of the value as it is written.
    text: String,
}

/// A field of a target.
#[derive(Clone, Copy, PartialEq)]
struct FieldRef {
    target: usize,
    field: usize,
}

/// A stack that keeps what is popped, for the sake of its buffers.
struct Pool<T> {
    items: Vec<T>,
    length: usize,
}

#[derive(Default)]
pub struct Identity {
    scopes: Pool<Scope>,
    /// The open scopes of each element declaration, the outermost first.
    scopes_of: Vec<Vec<usize>>,
    targets: Pool<Target>,
    /// The open targets that have a field at any depth below them, as `.//code` is.
    far_targets: Vec<usize>,
    /// The most steps that the path of any target's field has had.
    longest_field: usize,
    /// The fields that are the text of the open element at a depth.
    texts: Vec<(usize, FieldRef)>,
    /// The fields that attributes of the current start tag may be.
    attributes: Vec<(NameTest, FieldRef)>,
    spare_tables: Vec<Keys>,
    /// The values of a target's fields, as one.
    key: Vec<u8>,
}

impl Identity {
    pub fn clear(&mut self) {
        if self.scopes.length > 0 {
            *self = Identity::default();
        }
    }

    fn scopes_of(&self, element: ElementId) -> &[usize] {
        self.scopes_of.get(element.index()).map_or(&[], Vec::as_slice)
    }

    #[inline(always)]
    pub fn wants_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    #[inline(always)]
    pub fn leave_attributes(&mut self) {
        self.attributes.clear();
    }

    /// Takes the valid value of the element that lies `depth` deep.
    pub fn take_text(&mut self, depth: usize, value: Value<'_>) {
        for &(_, at) in self.texts.iter().rev().take_while(|(of, _)| *of == depth) {
            self.targets.items[at.target].fields[at.field].set(value);
        }
    }
}

impl Field {
    fn set(&mut self, value: Value<'_>) {
        const QUOTED: usize = 400;
        self.has_value = true;
        self.value.clear();
        value.write(&mut self.value);
        self.text.clear();
        self.text.push_str(&value.text[..value.text.floor_char_boundary(QUOTED)]);
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), length: 0 }
    }
}

impl<T> Pool<T> {
    fn open(&self) -> &[T] {
        &self.items[..self.length]
    }

    /// The next item, as its last use left it.
    fn push(&mut self, new: impl FnOnce() -> T) -> &mut T {
        if self.length == self.items.len() {
            self.items.push(new());
        }
        self.length += 1;
        &mut self.items[self.length - 1]
    }
}
