//! The part of the document that the reader can see, and where in the document that is.

use std::cell::Cell;
use std::mem;
use std::ops::Range;

use super::Input;
use super::decoder::Decoder;
use crate::message::{Message, Position};
use crate::xml::Fatal;
use crate::xml::scan::{self, PADDING};

/// Everything that the reader refers to lives in one string, so that a range of it is all that an
/// event needs:
///
/// ```text
/// names of open elements | document text | padding | entity text | padding | rewritten values
/// ```
pub struct Window<'a> {
    pub text: String,
    /// Where the document's text stands in `text`.
    pub document: Range<usize>,
    decoder: Decoder<'a>,
    /// The offset and the position of the first character of `document`.
    offset: u64,
    origin: Position,
    /// The last index whose position was asked for. Lines are counted from there.
    counted: Cell<(usize, Position)>,
    /// A carriage return at the end waits for what follows it, so that a line end is never cut in two.
    holds_return: bool,
    /// Why no text comes after `document`, if that is a fault.
    fault: Option<Fatal>,
}

impl<'a> Window<'a> {
    pub fn new(input: Input<'a>, mut text: String) -> Self {
        text.clear();
        text.push_str(PADDING);
        let origin = Position { line: 1, column: 1 };
        Window {
            text,
            document: 0..0,
            decoder: Decoder::new(input),
            offset: 0,
            origin,
            counted: Cell::new((0, origin)),
            holds_return: false,
            fault: None,
        }
    }

    pub fn start_at(&mut self, start: Position) {
        self.origin = start;
        self.counted.set((0, start));
    }

    /// Whether [`Self::extend`] is sure to find neither text nor a fault.
    pub fn is_at_end(&mut self) -> bool {
        !self.holds_return && self.decoder.is_at_end()
    }

    /// Forgets the document before `keep`, and all of the names after the first `names` bytes but
    /// for `more_names`.
    pub fn forget(&mut self, keep: usize, names: usize, more_names: &str) {
        self.origin = self.position(keep);
        self.offset = self.offset(keep);
        self.text.replace_range(names..keep, more_names);
        let start = names + more_names.len();
        self.document = start..start + self.document.end - keep;
        self.counted.set((start, self.origin));
    }

    /// Adds more of the document, and returns false if there is none. See [`Self::fault`] for why.
    pub fn extend(&mut self) -> bool {
        let before = self.document.end;
        self.text.truncate(before);
        let mut more = self.fault.is_none();
        while more && self.text.len() == before {
            more = self.append();
        }
        self.document.end = self.text.len();
        self.text.push_str(PADDING);
        self.document.end > before
    }

    fn append(&mut self) -> bool {
        if mem::take(&mut self.holds_return) {
            self.text.push('\r');
        }
        let start = self.text.len();
        let more = self.decoder.append_to(&mut self.text).unwrap_or_else(|fault| {
            self.fault = Some(fault);
            false
        });
        if let Some(at) = scan::forbidden(&self.text[start..]) {
            self.fault = self.text[start + at..].chars().next().map(|c| forbidden(c).into());
            self.text.truncate(start + at);
            return false;
        }
        if more && self.text.ends_with('\r') {
            self.holds_return = true;
            self.text.pop();
        }
        more
    }

    /// Why the text ends where it does, unless the document ends there too.
    pub fn fault(&self) -> Option<Message> {
        self.fault.as_deref().map(|fault| fault.clone().at(self.position(self.document.end)))
    }

    /// How many bytes of the document's UTF-8 come before `at`.
    #[inline]
    pub fn offset(&self, at: usize) -> u64 {
        self.offset + (at - self.document.start) as u64
    }

    pub fn position(&self, at: usize) -> Position {
        let bytes = self.text.as_bytes();
        let (from, known) = self.counted.get();
        let between = from.min(at)..from.max(at);
        let lines = scan::line_ends(bytes, between.start, between.end);
        let width = |range: Range<usize>| self.text[range].chars().count() as u64;
        let column = match lines {
            0 if at >= from => known.column + width(between),
            0 => known.column - width(between),
            _ => match memchr::memrchr2(b'\n', b'\r', &bytes[self.document.start..at]) {
                Some(line_end) => 1 + width(self.document.start + line_end + 1..at),
                None => self.origin.column + width(self.document.start..at),
            },
        };
        let position =
            Position { line: if at >= from { known.line + lines } else { known.line - lines }, column };
        self.counted.set((at, position));
        position
    }
}

fn forbidden(c: char) -> Message {
    let advice = match c {
        '\0' => "remove it, or, if the file is UTF-16, start it with a byte order mark",
        '\x1f' | '\x03' => "remove it, or, if the input is packed, unpack it",
        _ => "remove it; a character reference is not allowed for it either",
    };
    Message::fatal(
        "xml.character",
        format!("XML does not allow the character U+{:04X}: {advice}", u32::from(c)),
    )
    .rule("XML [2] Char")
    .found(c.encode_utf8(&mut [0; 4]))
}
