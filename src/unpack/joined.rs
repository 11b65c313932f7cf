//! Splitting a file in which several documents follow one another.
//!
//! A document ends where another starts: at an XML declaration, or at a DOCTYPE or start tag after its root has
//! ended. Only markup is told from text here, and no byte is dropped. So a malformed document spoils nothing past
//! the next declaration, and the validator still sees all that is wrong with it.

use std::io::{self, Read, Write};

use crate::message::Position;

const BUFFER: usize = 64 << 10;
/// Enough bytes to tell any kind of markup: a byte order mark, `<?xml` and a space.
const LOOKAHEAD: usize = 9;
const MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Text,
    /// In a tag or in a declaration of the DOCTYPE, with the quote that is open.
    Tag {
        kind: Tag,
        quote: Option<u8>,
    },
    /// In a comment, a processing instruction or a CDATA section, which ends with this.
    Until(&'static [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Start,
    End,
    Declaration,
}

/// What is known of the document that is being copied.
struct Document {
    state: State,
    depth: u64,
    has_root: bool,
    /// Whether it has had anything but white space.
    has_begun: bool,
}

/// The documents of `stream`, which is in UTF-8 or another encoding that writes markup in ASCII.
pub struct Joined<R> {
    stream: R,
    buffer: Vec<u8>,
    at: usize,
    has_ended: bool,
    position: Position,
}

impl<R: Read> Joined<R> {
    pub fn new(stream: R) -> Self {
        Joined {
            stream,
            buffer: Vec::new(),
            at: 0,
            has_ended: false,
            position: Position { line: 1, column: 1 },
        }
    }

    /// Copies the next document to `out`, and returns where it starts. The outer error is that of `out`.
    pub fn copy_next(&mut self, out: &mut dyn Write) -> io::Result<io::Result<Option<Position>>> {
        let (start, mut has_bytes) = (self.position, false);
        let mut document = Document { state: State::Text, depth: 0, has_root: false, has_begun: false };
        loop {
            if let Err(error) = self.fill() {
                return Ok(Err(error));
            }
            let rest = &self.buffer[self.at..];
            let sure = if self.has_ended { rest.len() } else { rest.len() - LOOKAHEAD };
            let (length, is_whole) = document.scan(rest, sure);
            out.write_all(&rest[..length])?;
            advance(&mut self.position, &rest[..length]);
            self.at += length;
            has_bytes |= length > 0;
            if is_whole || self.is_at_end() {
                return Ok(Ok(has_bytes.then_some(start)));
            }
        }
    }

    /// Whether the document that was last copied is the last.
    pub fn is_at_end(&self) -> bool {
        self.has_ended && self.at == self.buffer.len()
    }

    fn fill(&mut self) -> io::Result<()> {
        if !self.has_ended && self.buffer.len() - self.at <= LOOKAHEAD {
            self.buffer.drain(..std::mem::take(&mut self.at));
            self.has_ended = self.stream.by_ref().take(BUFFER as u64).read_to_end(&mut self.buffer)? < BUFFER;
        }
        Ok(())
    }
}

impl Document {
    /// Returns how many of `bytes` are its own, and whether it ends there. It takes at least `sure` if it does not.
    fn scan(&mut self, bytes: &[u8], sure: usize) -> (usize, bool) {
        let mut at = 0;
        while at < sure {
            let rest = &bytes[at..];
            at += match self.state {
                State::Text if self.has_begun && self.is_followed_by(rest) => return (at, true),
                State::Text if rest[0] == b'<' => self.open(rest),
                State::Text if !self.has_begun && rest.starts_with(MARK) => MARK.len(),
                State::Text => {
                    let length =
                        memchr::memchr2(b'<', MARK[0], &rest[1..]).map_or(rest.len(), |stop| stop + 1);
                    self.has_begun |= !rest[..length].trim_ascii().is_empty();
                    length
                }
                State::Until(end) if rest.starts_with(end) => {
                    self.state = State::Text;
                    end.len()
                }
                State::Until(end) => memchr::memchr(end[0], &rest[1..]).map_or(rest.len(), |stop| stop + 1),
                State::Tag { kind, quote } => self.in_tag(kind, quote, rest),
            };
        }
        (at, false)
    }

    fn is_followed_by(&self, rest: &[u8]) -> bool {
        match rest.strip_prefix(MARK).unwrap_or(rest) {
            [b'<', b'?', b'x', b'm', b'l', space, ..] if space.is_ascii_whitespace() => true,
            [b'<', b'/' | b'?', ..] | [b'<', b'!', b'-' | b'[', ..] => false,
            [b'<', ..] => self.has_root && self.depth == 0,
            _ => false,
        }
    }

    fn open(&mut self, markup: &[u8]) -> usize {
        let tag = |kind| State::Tag { kind, quote: None };
        let length;
        (self.state, length) = match markup {
            [_, b'?', ..] => (State::Until(b"?>"), 2),
            [_, b'!', b'-', b'-', ..] => (State::Until(b"-->"), 4),
            [_, b'!', b'[', ..] => (State::Until(b"]]>"), 3),
            [_, b'!', ..] => (tag(Tag::Declaration), 2),
            [_, b'/', ..] => (tag(Tag::End), 2),
            _ => (tag(Tag::Start), 1),
        };
        self.has_begun = true;
        length
    }

    fn in_tag(&mut self, kind: Tag, quote: Option<u8>, rest: &[u8]) -> usize {
        let (state, length) = match (quote, rest) {
            // An entity's value may hold a '<'. Anywhere else it means that the tag is broken off.
            (_, [b'<', ..]) if quote.is_none() || kind != Tag::Declaration => (State::Text, 0),
            (Some(open), [byte, ..]) if *byte == open => (State::Tag { kind, quote: None }, 1),
            (None, [byte @ (b'"' | b'\''), ..]) => (State::Tag { kind, quote: Some(*byte) }, 1),
            (None, [b'/', b'>', ..]) if kind == Tag::Start => {
                self.has_root = true;
                (State::Text, 2)
            }
            (None, [b'>', ..]) => {
                match kind {
                    Tag::Start => (self.depth, self.has_root) = (self.depth + 1, true),
                    Tag::End => self.depth = self.depth.saturating_sub(1),
                    Tag::Declaration => {}
                }
                (State::Text, 1)
            }
            _ => {
                let stop =
                    rest[1..].iter().position(|byte| matches!(byte, b'<' | b'>' | b'/' | b'"' | b'\''));
                (self.state, stop.map_or(rest.len(), |stop| stop + 1))
            }
        };
        self.state = state;
        length
    }
}

fn advance(position: &mut Position, bytes: &[u8]) {
    let last_line = match memchr::memrchr(b'\n', bytes) {
        Some(end) => {
            position.line += memchr::memchr_iter(b'\n', bytes).count() as u64;
            position.column = 1;
            &bytes[end + 1..]
        }
        None => bytes,
    };
    // Columns are counted as in UTF-8. Few files in another encoding have several documents on a line.
    position.column += last_line.iter().filter(|&&byte| !matches!(byte, 0x80..0xc0)).count() as u64;
}
