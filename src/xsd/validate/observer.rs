//! Looking on while a document is validated.

use crate::message::Message;
use crate::xml::Reader;
use crate::xsd::schema::ValueConstraint;

/// Sees every element of a document in the pass that validates it.
pub trait Observer {
    /// The document is about to be read again from its start, with another schema.
    fn restart(&mut self);

    /// How many levels of elements, from the root down, only stand in for the envelope that a
    /// record was cut from. They give the record its declaration, and are not checked themselves;
    /// nor are IDREFs, which may point to what was left behind.
    fn unchecked_depth(&self) -> usize {
        0
    }

    /// A start tag. Its faults and its default attributes come after this.
    fn start(&mut self, reader: &Reader<'_>);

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
}
