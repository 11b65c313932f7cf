//! Where each element's start tag stands in its document.
//!
//! Only a message asks. So lines and columns are counted when the reader is about to drop a piece of
//! the text, and are then packed as differences, in about three bytes each. The last piece is kept
//! instead, which for most documents is all of it, and is counted only if someone asks.

use std::sync::OnceLock;

use crate::message::Position;

/// Every so many entries, a place is kept whole.
const STRIDE: usize = 64;

/// The start of a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// In the document's decoded text.
    pub offset: u64,
    pub position: Position,
}

#[derive(Default)]
pub(in crate::xml) struct Places {
    packed: Packed,
    /// The entries in the current piece of text, each with its offset in the document.
    waiting: Vec<(u32, u64)>,
    last_piece: String,
    last_start: Option<Place>,
    /// For each of `waiting`, once `last_piece` has been counted.
    counted: OnceLock<Vec<Place>>,
}

/// The places at these offsets, which ascend, in a `text` that begins at `start`.
fn count<'t>(
    text: &'t str,
    start: Place,
    offsets: impl Iterator<Item = u64> + 't,
) -> impl Iterator<Item = Place> + 't {
    let bytes = text.as_bytes();
    let is_line_end = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_line_end).peekable();
    let (mut position, mut done) = (start.position, 0);
    offsets.map(move |offset| {
        let at = (offset - start.offset) as usize;
        while let Some(end) = line_ends.next_if(|end| *end < at) {
            (position, done) = (Position { line: position.line + 1, column: 1 }, end + 1);
        }
        // Each character has one byte that does not continue another.
        position.column += bytes[done..at].iter().filter(|byte| **byte as i8 >= -0x40).count() as u64;
        done = at;
        Place { offset, position }
    })
}

impl Places {
    pub fn clear(&mut self) {
        self.packed.bytes.clear();
        self.packed.anchors.clear();
        (self.packed.last, self.packed.count) = (None, 0);
        self.waiting.clear();
        self.last_piece.clear();
        self.counted.take();
    }

    pub fn size(&self) -> usize {
        self.packed.bytes.len() + size_of_val(&*self.packed.anchors)
    }

    #[inline]
    pub fn note(&mut self, entry: usize, offset: u64) {
        self.waiting.push((entry as u32, offset));
    }

    /// Takes the piece of text that holds all that was noted since the piece before.
    pub fn settle(&mut self, text: &str, start: Place) {
        let places = count(text, start, self.waiting.iter().map(|(_, offset)| *offset));
        for (&(entry, _), place) in self.waiting.iter().zip(places) {
            // A comment takes the place of the element after it.
            while self.packed.count <= entry as usize {
                self.packed.push(place);
            }
        }
        self.waiting.clear();
    }

    /// As [`Self::settle`], for the last piece.
    pub fn keep(&mut self, text: &str, start: Place) {
        let needed = self.waiting.last().map_or(0, |(_, offset)| (offset - start.offset) as usize);
        self.last_piece.push_str(&text[..needed]);
        self.last_start = Some(start);
    }

    pub fn get(&self, entry: usize) -> Option<Place> {
        let Ok(index) = self.waiting.binary_search_by_key(&entry, |(waiting, _)| *waiting as usize) else {
            return self.packed.get(entry);
        };
        let (start, offsets) = (self.last_start?, self.waiting.iter().map(|(_, offset)| *offset));
        self.counted.get_or_init(|| count(&self.last_piece, start, offsets).collect()).get(index).copied()
    }
}

/// One place for each entry.
#[derive(Default)]
struct Packed {
    bytes: Vec<u8>,
    /// A place, and where in `bytes` those after it start.
    anchors: Vec<(Place, usize)>,
    last: Option<Place>,
    count: usize,
}

impl Packed {
    #[inline]
    fn push(&mut self, place: Place) {
        match self.last {
            Some(last) if !self.count.is_multiple_of(STRIDE) => {
                let lines = place.position.line - last.position.line;
                self.write(place.offset - last.offset);
                self.write(lines);
                self.write(place.position.column - if lines == 0 { last.position.column } else { 0 });
            }
            _ => self.anchors.push((place, self.bytes.len())),
        }
        self.last = Some(place);
        self.count += 1;
    }

    /// LEB128
    #[inline(always)]
    fn write(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn get(&self, entry: usize) -> Option<Place> {
        let &(mut place, start) = self.anchors.get(entry / STRIDE).filter(|_| entry < self.count)?;
        let mut numbers = self.bytes[start..]
            .split_inclusive(|byte| *byte < 0x80)
            .map(|bytes| bytes.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)));
        for _ in 0..entry % STRIDE {
            let (offset, lines, column) = (numbers.next()?, numbers.next()?, numbers.next()?);
            place.offset += offset;
            place.position.line += lines;
            place.position.column = column + if lines == 0 { place.position.column } else { 0 };
        }
        Some(place)
    }
}
