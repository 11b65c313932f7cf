//! Where each entry's start tag stands in its document.
//!
//! Only a message asks, so places are packed as differences, in about three bytes each.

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

const START: Place = Place { offset: 0, position: Position { line: 1, column: 1 } };

#[derive(Default)]
pub(super) struct Places {
    bytes: Vec<u8>,
    /// A place, and where in `bytes` those after it start.
    anchors: Vec<(Place, usize)>,
    last: Option<Place>,
    count: usize,
}

impl Places {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.anchors.clear();
        (self.last, self.count) = (None, 0);
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&*self.anchors)
    }

    /// Gives `entry` its place. Entries before it that got none share the last place.
    #[inline]
    pub fn set(&mut self, entry: usize, place: Place) {
        while self.count < entry {
            self.push(self.last.unwrap_or(START));
        }
        self.push(place);
    }

    #[inline]
    fn push(&mut self, place: Place) {
        match self.last {
            Some(last) if !self.count.is_multiple_of(STRIDE) => {
                self.write(place.offset.wrapping_sub(last.offset));
                self.write(place.position.line.wrapping_sub(last.position.line));
                let is_same_line = place.position.line == last.position.line;
                self.write(place.position.column.wrapping_sub(if is_same_line {
                    last.position.column
                } else {
                    0
                }));
            }
            _ => self.anchors.push((place, self.bytes.len())),
        }
        self.last = Some(place);
        self.count += 1;
    }

    /// LEB128
    #[inline]
    fn write(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn get(&self, entry: usize) -> Option<Place> {
        let &(mut place, start) = self.anchors.get(entry / STRIDE).filter(|_| entry < self.count)?;
        let mut numbers = self.bytes[start..]
            .split_inclusive(|byte| *byte < 0x80)
            .map(|bytes| bytes.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)));
        for _ in 0..entry % STRIDE {
            let (offset, lines, column) = (numbers.next()?, numbers.next()?, numbers.next()?);
            place.offset = place.offset.wrapping_add(offset);
            place.position.line = place.position.line.wrapping_add(lines);
            place.position.column = column.wrapping_add(if lines == 0 { place.position.column } else { 0 });
        }
        Some(place)
    }
}
