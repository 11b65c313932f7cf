//! Bytes to well-formed, namespace-resolved events. Knows nothing of schemas.
//!
//! `input` decodes bytes into a window of checked UTF-8, `reader` turns the window into events,
//! and `tree` keeps the elements of the small files that are read more than once. `dom` holds a whole
//! document for XPath.

pub mod chars;
pub mod dom;
mod dtd;
mod excerpt;
mod inherited;
mod input;
mod namespaces;
mod reader;
mod reference;
mod scan;
mod syntax;
mod tree;
mod version;

pub use dtd::{ExternalDtd, ExternalId};
pub(crate) use excerpt::excerpt;
pub(crate) use inherited::inherited_declarations;
pub use input::{Decoded, Input};
pub use namespaces::{Binding, BindingId};
pub use reader::{Ahead, Attribute, Event, ExpectedAttributes, Reader, Tag};
pub use tree::{Node, NodeId, Tree};

use crate::message::Message;

/// The namespace that the prefix `xml` is bound to.
pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

/// The message that ended the reading. Boxed, so that success stays small.
pub type Fatal = Box<Message>;

/// Whether a fatal message says that the document was not judged, rather than that it is malformed.
pub fn is_refusal(fatal: &Message) -> bool {
    !fatal.id.starts_with("xml.") || [reference::NOT_EXPANDED, version::NEEDS_1_1].contains(&&*fatal.id)
}
