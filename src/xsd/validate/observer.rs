//! Looking on while a document is validated.

use super::assertions::Buffer;
use super::child::Holds;
use super::{Pass, Stop, wording};
use crate::message::Message;
use crate::xml::Reader;
use crate::xsd::grammar::AttributeRule;
use crate::xsd::schema::{Schema, ValueConstraint};

/// Sees the elements of a document in the pass that validates it.
pub trait Observer {
    /// The document is about to be read again from its start, with another schema.
    fn restart(&mut self);

    /// How many levels of elements, from the root down, only stand in for the envelope that a
    /// record was cut from. They give the record its declaration, and are not checked themselves;
    /// nor are their keyrefs and any IDREFs, which may point to what was left behind.
    fn unchecked_depth(&self) -> usize {
        0
    }

    /// Whether it gives parts of the document verdicts of their own, so that a fault in one part must not
    /// end the checks of the others.
    fn judges_parts(&self) -> bool {
        false
    }

    /// Whether it judges parts, and none is open. A fault within the current element may then reject only a part.
    fn is_around_parts(&self) -> bool {
        false
    }

    /// Within those levels, the schema has several different declarations for the record, and only
    /// its place among its siblings could tell which is meant. It gets the first.
    fn ambiguous_declaration(&mut self) {}

    /// A start tag. Its faults and its default attributes come after this.
    ///
    /// Returns whether the elements within this one matter. If not, they may be left out, but for their messages.
    fn start(&mut self, reader: &Reader<'_>) -> bool;

    /// An attribute that the current start tag lacks, and that the schema gives a value.
    fn default_attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        value: &ValueConstraint,
    );

    /// A piece of the innermost element's text. White space between elements may be left out.
    fn text(&mut self, text: &str);

    /// The value that the schema gives the innermost element, which is empty. Its `end` comes next.
    fn default_text(&mut self, reader: &Reader<'_>, value: &ValueConstraint);

    /// The end of the innermost element.
    fn end(&mut self, reader: &Reader<'_>);

    /// Every message, those past the most that are kept too. The element at fault lies `depth` deep
    /// (the root at 1), and spans `offset`. A fault may show only after its element has ended: a
    /// dangling reference, or a child that turns out to be in the wrong place.
    fn message(&mut self, message: &Message, offset: u64, depth: usize);

    /// The document has been validated against this schema.
    fn finish(&mut self, _schema: &Schema) {}
}

/// Two may look on: the caller's observer, and the buffer of an element that has assertions. Where neither does,
/// an element pays for one comparison.
impl<'o> Pass<'_, '_, 'o> {
    /// Whether anyone wants to hear of the innermost element.
    #[inline(always)]
    pub(super) fn is_observed(&self) -> bool {
        self.work.frames.len() <= self.observed_depth
    }

    /// The caller's observer, if it wants to hear of the innermost element.
    #[inline(always)]
    fn observer(&mut self) -> Option<&mut (dyn Observer + 'o)> {
        if self.work.frames.len() <= self.observer_depth {
            self.settings.observer.as_deref_mut()
        } else {
            None
        }
    }

    #[inline(always)]
    fn buffer(&mut self) -> Option<&mut Buffer> {
        self.work.buffer.as_deref_mut().filter(|buffer| buffer.is_open())
    }

    #[inline(never)]
    pub(super) fn observe_start(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        if self.observer().is_some_and(|observer| !observer.start(reader)) {
            self.observer_depth = self.work.frames.len();
        }
        match self.buffer() {
            Some(buffer) => buffer.start(reader)?,
            None => self.observed_depth = self.observer_depth,
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn observe_text(&mut self, reader: &Reader<'_>, text: &str) -> Result<(), Stop> {
        if let Some(observer) = self.observer() {
            observer.text(text);
        }
        // XPath sees no white space between the children of an element that holds only elements.
        let is_data = self.frame().child.holds != Holds::Elements;
        self.buffer().filter(|_| is_data).map_or(Ok(()), |buffer| buffer.text(reader, text))
    }

    pub(super) fn observe_default_attribute(
        &mut self,
        reader: &Reader<'_>,
        rule: &AttributeRule,
        value: &ValueConstraint,
    ) {
        if let Some(observer) = self.observer() {
            observer.default_attribute(reader, &rule.namespace, &rule.local, value);
        }
        if let Some(buffer) = self.buffer() {
            buffer.default_attribute(reader, &rule.namespace, &wording::attribute_name(reader, rule), value);
        }
    }

    pub(super) fn observe_default_text(&mut self, reader: &Reader<'_>, value: &ValueConstraint) {
        if let Some(observer) = self.observer() {
            observer.default_text(reader, value);
        }
        if let Some(buffer) = self.buffer() {
            buffer.default_text(reader, value);
        }
    }

    #[inline(never)]
    pub(super) fn observe_end(&mut self, reader: &Reader<'_>) {
        self.end_buffered(reader);
        if let Some(observer) = self.observer() {
            observer.end(reader);
            self.observer_depth = usize::MAX;
        }
        if self.buffer().is_none() {
            self.observed_depth = self.observer_depth;
        }
    }
}
