//! The streaming reader: its state, and what it tells of the current event.
//!
//! `content` finds the next event, with `tags`, `attributes`, `text` and `markup` for the parts.
//! `predict` and `expected` are the short cuts for a caller who knows what comes next.

mod attributes;
mod content;
mod expected;
mod markup;
mod predict;
mod recording;
mod refill;
mod tags;
mod text;

use std::cell::RefCell;
use std::mem;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub use attributes::Attribute;
pub use expected::ExpectedAttributes;
pub use predict::{Ahead, Tag};

use super::dom::Dom;
use super::dtd::{Dtd, ExternalDtd, ExternalId};
use super::input::Window;
use super::namespaces::{Binding, BindingId, Namespaces};
use super::scan::Name;
use super::{Fatal, Input, version};
use crate::limits::Limits;
use crate::message::{Message, Position};
use attributes::Written;
use expected::Matched;

/// What the reader has just read. Its methods tell the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Start,
    /// An end tag, or the end of an empty-element tag. The element counts as open until the next event.
    End,
    /// A piece of character data. One run of text may come in any number of pieces.
    Text,
    /// The end of a well-formed document.
    Done,
}

/// What must happen before anything more is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Due {
    Nothing,
    /// The `End` of an empty-element tag.
    End,
    /// Forgetting the element that has just ended.
    Leave,
    /// More of a CDATA section.
    Cdata,
    /// Everything up to the root's start tag.
    Prolog,
}

struct Open {
    name: Name,
    /// How many bindings were declared before this element's own.
    bindings: usize,
    /// Worked out when the start tag leaves the window.
    position: Option<Position>,
}

/// An entity whose replacement text is being read.
struct Expansion {
    text: Rc<str>,
    /// Where the reference stands, and where the text that holds it ends.
    reference: Range<usize>,
    end: usize,
    /// How many elements were open at the reference.
    depth: usize,
}

/// Reads one document and checks that it is well-formed, in constant memory.
pub struct Reader<'a> {
    window: Window<'a>,
    /// The next index to read, and the end of the document's or the entity's text.
    at: usize,
    end: usize,
    due: Due,
    /// Where the current event starts.
    event: usize,
    open: Vec<Open>,
    attributes: Vec<Written>,
    matched: Matched,
    text: Range<usize>,
    namespaces: Namespaces,
    dtd: Dtd,
    expansions: Vec<Expansion>,
    /// How many open elements an end tag here must leave alone: those outside the current entity.
    floor: usize,
    is_version_1_1: bool,
    limits: Limits,
    recording: Option<Box<Dom>>,
    find_dtd: Option<FindDtd<'a>>,
}

type FindDtd<'a> = &'a dyn Fn(&ExternalId) -> Option<Arc<ExternalDtd>>;

/// What a finished reader leaves to the next one on its thread, so that a document allocates nothing.
struct Spare {
    window: String,
    open: Vec<Open>,
    attributes: Vec<Written>,
    matched: Matched,
    namespaces: Namespaces,
}

thread_local! {
    static SPARES: RefCell<Vec<Spare>> = const { RefCell::new(Vec::new()) };
}

impl<'a> Reader<'a> {
    pub fn new(input: Input<'a>, limits: &Limits) -> Self {
        let spare = SPARES.with_borrow_mut(Vec::pop).unwrap_or_else(|| Spare {
            window: String::new(),
            open: Vec::new(),
            attributes: Vec::new(),
            matched: Matched::default(),
            namespaces: Namespaces::new(),
        });
        Reader {
            window: Window::new(input, spare.window),
            at: 0,
            end: 0,
            due: Due::Prolog,
            event: 0,
            open: spare.open,
            attributes: spare.attributes,
            matched: spare.matched,
            text: 0..0,
            namespaces: spare.namespaces,
            dtd: Dtd::default(),
            expansions: Vec::new(),
            floor: 0,
            is_version_1_1: false,
            limits: *limits,
            find_dtd: None,
            recording: None,
        }
    }

    /// Before anything is read: takes entities from the DTD that `find` gives for the document's DOCTYPE.
    pub fn read_dtds_with(&mut self, find: FindDtd<'a>) -> &mut Self {
        self.find_dtd = Some(find);
        self
    }

    /// Before anything is read: counts lines and columns as in a file that has the document at `start`.
    pub fn start_at(&mut self, start: Position) {
        self.window.start_at(start);
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// How many elements are open.
    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    fn current(&self) -> Name {
        self.open.last().map(|open| open.name).unwrap_or_default()
    }

    /// The innermost open element's name as it is written.
    #[inline]
    pub fn name(&self) -> &str {
        self.current().written(&self.window.text)
    }

    /// The written name of the open element at `level`; the root is at 0.
    pub fn name_at(&self, level: usize) -> &str {
        self.open[level].name.written(&self.window.text)
    }

    #[inline]
    pub fn local(&self) -> &str {
        self.current().local(&self.window.text)
    }

    /// The innermost open element's namespace; empty if it has none.
    #[inline]
    pub fn namespace(&self) -> &str {
        &self.binding().namespace
    }

    /// The binding that gives the innermost open element its namespace.
    #[inline]
    pub fn binding(&self) -> &Binding {
        self.binding_of(self.current().prefix(&self.window.text)).unwrap_or(self.namespaces.at(0))
    }

    #[inline]
    pub fn binding_of(&self, prefix: &str) -> Option<&Binding> {
        self.namespaces.get(prefix)
    }

    /// Whether a prefix is still bound as it was. It may say no where the answer is yes.
    #[inline(always)]
    pub fn is_in_force(&self, binding: BindingId) -> bool {
        self.namespaces.is_in_force(binding)
    }

    /// The namespace of `prefix` in the innermost open element. The empty prefix always has one, if
    /// only the empty one.
    #[inline]
    pub fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        self.binding_of(prefix).map(|binding| &*binding.namespace)
    }

    /// The prefixes and namespaces that the open elements from `level` on declare, outermost first.
    pub fn declarations(&self, level: usize) -> impl Iterator<Item = (&str, &str)> {
        let first = self.open.get(level).map_or(self.namespaces.count(), |open| open.bindings);
        self.namespaces.since(first).map(|binding| (&*binding.prefix, &*binding.namespace))
    }

    /// The text of a `Text` event.
    #[inline]
    pub fn text(&self) -> &str {
        &self.window.text[self.text.clone()]
    }

    /// Whether the current `Start` is a tag such as `<a/>`.
    #[inline]
    pub fn is_empty_element(&self) -> bool {
        self.due == Due::End
    }

    /// Whether what was read from `offset` on may mean something else, or be malformed, without the DOCTYPE.
    pub fn needs_doctype_since(&self, offset: u64) -> bool {
        self.dtd.has_declarations() || self.not_expanded_since(offset).is_some()
    }

    /// The warning for an entity at `offset` or later whose text we do not have, and have left out.
    #[inline]
    pub fn not_expanded_since(&self, offset: u64) -> Option<Message> {
        self.dtd.not_expanded_since(offset)
    }

    /// The DOCTYPE as it is written.
    pub fn doctype(&self) -> Option<&str> {
        self.dtd.written.as_deref()
    }

    pub fn is_unparsed_entity(&self, name: &str) -> bool {
        self.dtd.is_unparsed_entity(name)
    }

    /// Whether the current event comes from an entity's text rather than from the document's.
    pub fn is_in_entity(&self) -> bool {
        !self.expansions.is_empty()
    }

    /// Where the current event stands in the document's [`Decoded`](super::Decoded) text. Both
    /// events of an empty-element tag span all of it, and those from an entity span its reference.
    pub fn span(&self) -> Range<u64> {
        let range =
            self.expansions.first().map_or(self.event..self.at, |outermost| outermost.reference.clone());
        self.window.offset(range.start)..self.window.offset(range.end)
    }

    /// Where the current event starts.
    pub fn position(&self) -> Position {
        self.position_of(self.event)
    }

    /// Where the current `Text` has its first character other than white space.
    pub fn position_past_space(&self) -> Position {
        self.position_of(self.text.end - self.text().trim_ascii_start().len())
    }

    /// Where the start tag of the open element at `level` starts.
    pub fn position_at(&self, level: usize) -> Position {
        let open = &self.open[level];
        open.position.unwrap_or_else(|| self.position_of(open.name.start - 1))
    }

    fn position_of(&self, at: usize) -> Position {
        let outside = || self.expansions.first().map_or(self.event, |outermost| outermost.reference.start);
        self.window.position(if at <= self.window.document.end { at } else { outside() })
    }

    /// A warning for each entity so far that XML allows but whose text we do not have. Without that
    /// text a document can be called well-formed, but not valid.
    pub fn not_expanded(&self) -> &[Message] {
        &self.dtd.not_expanded
    }

    /// Gives the warnings that have no place yet the place `at`.
    fn place_warnings(&mut self, at: usize) {
        if self.dtd.not_expanded.last().is_some_and(|warning| warning.position.is_none()) {
            let position = self.position_of(at);
            self.dtd.not_expanded.iter_mut().for_each(|warning| _ = warning.position.get_or_insert(position));
        }
    }

    /// Completes the message of a fault at `at`.
    #[cold]
    fn fail(&self, at: usize, fatal: impl Into<Fatal>) -> Fatal {
        // Running into the end of the text is only a symptom if a wrong byte cut it short.
        let cause = if at == self.window.document.end { self.window.fault() } else { None };
        let mut fatal = cause.map_or_else(|| fatal.into(), Box::new);
        if self.is_version_1_1
            && let Some(instead) = version::instead_of(&fatal, self.window.text.get(at..).unwrap_or_default())
        {
            *fatal = instead;
        }
        fatal.position = Some(self.position_of(at));
        if !self.open.is_empty() {
            fatal.path = Some((0..self.depth()).flat_map(|level| ["/", self.name_at(level)]).collect());
        }
        fatal
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        const MOST_KEPT: usize = 1 << 20;
        if self.window.text.capacity() > MOST_KEPT {
            return;
        }
        self.open.clear();
        self.attributes.clear();
        let spare = Spare {
            window: mem::take(&mut self.window.text),
            open: mem::take(&mut self.open),
            attributes: mem::take(&mut self.attributes),
            matched: mem::take(&mut self.matched),
            namespaces: self.namespaces.take(),
        };
        // At the end of a thread there is no next reader.
        let _ = SPARES.try_with(|spares| spares.borrow_mut().push(spare));
    }
}
