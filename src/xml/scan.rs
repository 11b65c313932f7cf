//! Vector searches over the reader's window.
//!
//! The window ends in [`PADDING`] NUL bytes, and holds no other control character but tab, line
//! feed and carriage return. So a search may load whole blocks, and stops at the end by itself.

use wide::{u8x16, u8x32};

use super::chars::{self, is_name_start_char};

pub const BLOCK: usize = 32;
pub const PADDING: &str = match str::from_utf8(&[0; 2 * BLOCK]) {
    Ok(padding) => padding,
    Err(_) => unreachable!(),
};

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the window is padded")
}

#[inline(always)]
pub fn block(bytes: &[u8], at: usize) -> u8x32 {
    u8x32::from_array(load(bytes, at))
}

#[inline(always)]
fn is(block: u8x32, byte: u8) -> u8x32 {
    block.simd_eq(u8x32::splat(byte))
}

#[inline(always)]
fn within(block: u8x32, first: u8, last: u8) -> u8x32 {
    let shifted = block - u8x32::splat(first);
    shifted.min(u8x32::splat(last - first)).simd_eq(shifted)
}

/// The first index from `at` on whose bit `stops` sets.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, stops: impl Fn(u8x32) -> u32) -> usize {
    loop {
        match stops(block(bytes, at)) {
            0 => at += BLOCK,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

#[inline(always)]
pub fn space_end(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |block| !within(block, 1, b' ').to_bitmask())
}

/// Where the name of a start tag ends, if the tag is well-formed.
#[inline(always)]
pub fn name_end(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |block| (within(block, 0, b' ') | is(block, b'>') | is(block, b'/')).to_bitmask())
}

#[inline(always)]
fn ends_text(block: u8x32) -> u8x32 {
    is(block, b'<') | is(block, b'&') | is(block, b']') | is(block, 0)
}

/// The end of the character data that is right as it stands.
#[inline(always)]
pub fn text_end(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |block| (ends_text(block) | is(block, b'\r')).to_bitmask())
}

/// As [`text_end`], for text that nobody reads and whose line ends may stay as they are.
#[inline(always)]
pub fn unread_text_end(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |block| ends_text(block).to_bitmask())
}

/// The next `first` or `second`, or the end of the window.
#[inline(always)]
pub fn either(bytes: &[u8], at: usize, first: u8, second: u8) -> usize {
    find(bytes, at, |block| (is(block, first) | is(block, second) | is(block, 0)).to_bitmask())
}

/// The next `--`, or the end of the window.
#[inline(always)]
pub fn two_hyphens(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let here = block(bytes, at);
        match ((is(here, b'-') & is(block(bytes, at + 1), b'-')) | is(here, 0)).to_bitmask() {
            0 => at += BLOCK,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

/// The end of the part of an attribute value that is right as it stands.
#[inline(always)]
pub fn value_end<const QUOTE: u8>(bytes: &[u8], mut at: usize) -> usize {
    // Values are short, so half a block at a time is quicker.
    loop {
        let block = u8x16::from_array(load(bytes, at));
        let is = |byte| block.simd_eq(u8x16::splat(byte));
        let control = block.min(u8x16::splat(0x1f)).simd_eq(block);
        match (is(QUOTE) | is(b'<') | is(b'&') | control).to_bitmask() {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

/// How many bytes from the start two blocks agree in.
#[inline(always)]
pub fn common_length(first: u8x32, second: u8x32) -> usize {
    first.simd_eq(second).to_bitmask().trailing_ones() as usize
}

/// Whether the window holds the same `length` bytes at `first` and at `second`.
#[inline(always)]
pub fn same(bytes: &[u8], first: usize, second: usize, length: usize) -> bool {
    common_length(block(bytes, first), block(bytes, second)) >= length
        || (length > BLOCK && bytes.get(first..first + length) == bytes.get(second..second + length))
}

/// Where a qualified name stands in the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Name {
    pub start: usize,
    pub length: usize,
    /// The length of the prefix with its colon; 0 if there is none.
    pub local: usize,
}

impl Name {
    #[inline(always)]
    pub fn end(self) -> usize {
        self.start + self.length
    }

    #[inline(always)]
    pub fn written(self, text: &str) -> &str {
        &text[self.start..self.end()]
    }

    #[inline(always)]
    pub fn prefix(self, text: &str) -> &str {
        &text[self.start..self.start + self.local.saturating_sub(1)]
    }

    #[inline(always)]
    pub fn local(self, text: &str) -> &str {
        &text[self.start + self.local..self.end()]
    }
}

/// Namespaces in XML, `[7] QName`, if one starts at `start`.
#[inline(always)]
pub fn name(text: &str, start: usize) -> Option<Name> {
    let bytes = text.as_bytes();
    let block = block(bytes, start);
    let letters = within(block | u8x32::splat(0x20), b'a', b'z') | is(block, b'_');
    let others = within(block, b'-', b':') & !is(block, b'/');
    let length = (letters | others).to_bitmask().trailing_ones() as usize;
    if length == BLOCK || !bytes[start + length].is_ascii() {
        return long_or_foreign_name(text, start);
    }
    let colons = is(block, b':').to_bitmask() & ((1 << length) - 1);
    let starts = 1 | colons << 1;
    let is_qualified_name = colons & colons.wrapping_sub(1) == 0 && letters.to_bitmask() & starts == starts;
    is_qualified_name.then_some(Name { start, length, local: (u32::BITS - colons.leading_zeros()) as usize })
}

#[inline(never)]
fn long_or_foreign_name(text: &str, start: usize) -> Option<Name> {
    let name = &text[start..];
    let name = &name[..chars::name_chars(name)];
    let local = name.find(':').map_or(0, |colon| colon + 1);
    let is_qualified_name = local != 1
        && name.starts_with(is_name_start_char)
        && name[local..].starts_with(is_name_start_char)
        && !name[local..].contains(':');
    is_qualified_name.then_some(Name { start, length: name.len(), local })
}

/// The index of the first character of `text` that XML forbids. Needs no padding.
pub fn forbidden(text: &str) -> Option<usize> {
    const STRIDE: usize = 8 * BLOCK;
    let suspect = |block| {
        let space = is(block, b'\t') | is(block, b'\n') | is(block, b'\r');
        // U+FFFE and U+FFFF start with this byte.
        (within(block, 0, 0x1f) & !space) | is(block, 0xef)
    };
    let is_forbidden = |&at: &usize| match text.as_bytes()[at] {
        ..0x20 | 0xef => !text[at..].starts_with(chars::is_char),
        _ => false,
    };
    for (number, stride) in text.as_bytes().chunks(STRIDE).enumerate() {
        let (blocks, rest) = stride.as_chunks::<BLOCK>();
        let mut found =
            blocks.iter().fold(u8x32::splat(0), |found, block| found | suspect(u8x32::from_array(*block)));
        if !rest.is_empty() {
            let mut last = [b' '; BLOCK];
            last[..rest.len()].copy_from_slice(rest);
            found |= suspect(u8x32::from_array(last));
        }
        if found.to_bitmask() != 0 {
            let start = number * STRIDE;
            if let Some(at) = (start..start + stride.len()).find(is_forbidden) {
                return Some(at);
            }
        }
    }
    None
}

/// How many lines end in `bytes[from..to]`. A carriage return ends one unless a line feed follows.
pub fn line_ends(bytes: &[u8], from: usize, to: usize) -> u64 {
    // Most documents have no carriage returns, and memchr counts with wider vectors than we can assume.
    if to - from > 8 * BLOCK && memchr::memchr(b'\r', &bytes[from..to]).is_none() {
        return memchr::memchr_iter(b'\n', &bytes[from..to]).count() as u64;
    }
    let ends = |at| {
        let here = block(bytes, at);
        is(here, b'\n') | (is(here, b'\r') & !is(block(bytes, at + 1), b'\n'))
    };
    let (mut at, mut count) = (from, 0);
    while to - at >= BLOCK {
        // A lane counts to 255 at most.
        let blocks = ((to - at) / BLOCK).min(255);
        let lanes = (0..blocks).fold(u8x32::splat(0), |lanes, number| lanes - ends(at + number * BLOCK));
        count += lanes.to_array().into_iter().map(u64::from).sum::<u64>();
        at += blocks * BLOCK;
    }
    count + u64::from((ends(at).to_bitmask() & ((1 << (to - at)) - 1)).count_ones())
}
