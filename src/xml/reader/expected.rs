//! The short cut for a caller who knows which attributes a tag can have.
//!
//! It takes the attributes at the start of a tag that are expected and plainly written. It finds no
//! fault: from the first that it does not take, the plain way goes on.

use wide::u8x32;

use super::Reader;
use super::attributes::Written;
use crate::xml::chars::is_ncname;
use crate::xml::scan::{self, BLOCK, Name};

const MOST_NAMES: usize = u64::BITS as usize;

/// Unprefixed names, each with its place in the caller's list.
pub struct ExpectedAttributes(Vec<Entry>);

struct Entry {
    /// A space, the name and a `=`.
    bytes: u8x32,
    /// A bit for each of those bytes.
    mask: u32,
    place: u8,
    length: u8,
}

impl ExpectedAttributes {
    /// `None` keeps a place empty. Names that are long, or late in the list, are left out.
    pub fn new<'n>(names: impl Iterator<Item = Option<&'n str>>) -> ExpectedAttributes {
        let entry = |(place, name): (usize, Option<&str>)| {
            let name = name.filter(|&name| name.len() + 2 < BLOCK && is_ncname(name) && name != "xmlns")?;
            let (mut bytes, length) = ([0; BLOCK], name.len());
            bytes[..length + 2].copy_from_slice(format!(" {name}=").as_bytes());
            let mask = (1 << (length + 2)) - 1;
            Some(Entry { bytes: u8x32::from_array(bytes), mask, place: place as u8, length: length as u8 })
        };
        ExpectedAttributes(names.take(MOST_NAMES).enumerate().filter_map(entry).collect())
    }

    /// Attributes mostly come in the list's order, so the search starts at `likely`.
    #[inline(always)]
    fn find(&self, block: u8x32, likely: usize) -> Option<usize> {
        let is_it = |entry: &Entry| block.simd_eq(entry.bytes).to_bitmask() & entry.mask == entry.mask;
        let (earlier, later) = self.0.split_at_checked(likely)?;
        later.iter().position(is_it).map(|index| likely + index).or_else(|| earlier.iter().position(is_it))
    }
}

/// What the current start tag has from a list.
#[derive(Default)]
pub(super) struct Matched {
    /// The list's address.
    expected: usize,
    /// The place of each of the tag's first attributes.
    pub places: Vec<u8>,
}

impl Reader<'_> {
    /// The places and the values of the current `Start`'s first attributes, if it was read with this very list.
    #[inline(always)]
    pub fn matched_attributes(
        &self,
        expected: &ExpectedAttributes,
    ) -> impl ExactSizeIterator<Item = (usize, &str)> {
        let is_same = self.matched.expected == std::ptr::from_ref(expected).addr();
        let (places, text) =
            (if is_same { &self.matched.places[..] } else { &[] }, self.window.text.as_str());
        places.iter().zip(&self.attributes).map(move |(&place, it)| (place.into(), &text[it.value.clone()]))
    }

    /// Takes attributes from `at` on, and returns where it stopped.
    #[inline(always)]
    pub(super) fn take_expected(&mut self, mut at: usize, expected: &ExpectedAttributes) -> usize {
        if self.limits.max_attributes < MOST_NAMES || self.limits.max_name_size < BLOCK {
            return at;
        }
        self.matched.expected = std::ptr::from_ref(expected).addr();
        let (bytes, mut likely, mut seen) = (self.window.text.as_bytes(), 0, 0u64);
        while bytes[at] == b' ' {
            let Some(index) = expected.find(scan::block(bytes, at), likely) else { break };
            let Entry { place, length, .. } = expected.0[index];
            let name = Name { start: at + 1, length: length.into(), local: 0 };
            let (quote, start) = (bytes[name.end() + 1], name.end() + 2);
            let end = match quote {
                b'"' => scan::value_end::<b'"'>(bytes, start),
                b'\'' => scan::value_end::<b'\''>(bytes, start),
                _ => break,
            };
            if bytes[end] != quote || seen & 1 << index != 0 {
                break;
            }
            self.attributes.push(Written { name, value: start..end, is_raw: false, binding: 0 });
            self.matched.places.push(place);
            (at, likely, seen) = (end + 1, index + 1, seen | 1 << index);
        }
        at
    }
}
