//! The forms in which a document can be handed over.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Rewind;
use crate::message::Position;

/// One document to validate. Bytes, text, a path and an open file all convert to it.
///
/// ```
/// use xmlgate::Document;
///
/// let mut stdin = std::io::stdin();
/// // Its hints start from `incoming/`, as if it had been read from this file.
/// let document = Document::stream(&mut stdin).base("incoming/order.xml");
/// ```
pub struct Document<'a> {
    pub(super) content: Content<'a>,
    pub(super) base: Option<&'a Path>,
    pub(super) should_stop: &'a dyn Fn() -> bool,
    pub(super) start: Position,
}

pub(super) enum Content<'a> {
    Bytes(&'a [u8]),
    Text(&'a str),
    Path(&'a Path),
    File(&'a File),
    Rewindable(&'a mut dyn Rewind),
    Stream(&'a mut dyn Read),
}

impl<'a> Document<'a> {
    fn new(content: Content<'a>) -> Self {
        Document { content, base: None, should_stop: &|| false, start: Position { line: 1, column: 1 } }
    }

    /// Bytes in the encoding that their byte order mark or XML declaration names.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Document::new(Content::Bytes(bytes))
    }

    /// Text that is decoded already, such as a table's cell. Its encoding declaration is ignored.
    pub fn text(text: &'a str) -> Self {
        Document::new(Content::Text(text))
    }

    /// A file that the caller has chosen. Its hints start from its folder, and may reach all under it.
    pub fn path(path: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        Document::new(Content::Path(path.as_ref()))
    }

    /// An open file, from its current position.
    pub fn file(file: &'a File) -> Self {
        Document::new(Content::File(file))
    }

    pub(crate) fn rewindable(bytes: &'a mut dyn Rewind) -> Self {
        Document::new(Content::Rewindable(bytes))
    }

    /// Bytes that can be read only once. After a fatal message the rest is left unread.
    ///
    /// Unless the options name every schema, what has been read is kept (past a few megabytes, in a temporary
    /// file), since an inner element that calls for another schema makes validation start again.
    pub fn stream(stream: &'a mut dyn Read) -> Self {
        Document::new(Content::Stream(stream))
    }

    /// The path that the document is taken to have: its relative hints start from that file's folder.
    pub fn base(mut self, path: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        self.base = Some(path.as_ref());
        self
    }

    /// Counts lines and columns as in a file that has the document at `start`.
    pub(crate) fn starting_at(mut self, start: Position) -> Self {
        self.start = start;
        self
    }

    /// Asks `should_stop` before each piece is read. If it says so, the document is refused as unreadable.
    pub fn until(mut self, should_stop: &'a dyn Fn() -> bool) -> Self {
        self.should_stop = should_stop;
        self
    }
}

macro_rules! document_from {
    ($($source:ty => $constructor:ident,)+) => {
        $(impl<'a> From<&'a $source> for Document<'a> {
            fn from(source: &'a $source) -> Self {
                Document::$constructor(source)
            }
        })+
    };
}

document_from! {
    [u8] => bytes,
    Vec<u8> => bytes,
    str => text,
    String => text,
    Path => path,
    PathBuf => path,
    File => file,
}

impl<'a, const N: usize> From<&'a [u8; N]> for Document<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        Document::bytes(bytes)
    }
}
