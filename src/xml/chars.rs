//! The character classes of XML 1.0, fifth edition.

use wide::u8x16;

/// `[4] NameStartChar`, the colon included.
pub const NAME_START_RANGES: &[(char, char)] = &[
    (':', ':'),
    ('A', 'Z'),
    ('_', '_'),
    ('a', 'z'),
    ('\u{c0}', '\u{d6}'),
    ('\u{d8}', '\u{f6}'),
    ('\u{f8}', '\u{2ff}'),
    ('\u{370}', '\u{37d}'),
    ('\u{37f}', '\u{1fff}'),
    ('\u{200c}', '\u{200d}'),
    ('\u{2070}', '\u{218f}'),
    ('\u{2c00}', '\u{2fef}'),
    ('\u{3001}', '\u{d7ff}'),
    ('\u{f900}', '\u{fdcf}'),
    ('\u{fdf0}', '\u{fffd}'),
    ('\u{10000}', '\u{effff}'),
];

/// What `[4a] NameChar` adds to [`NAME_START_RANGES`].
pub const NAME_RANGES: &[(char, char)] =
    &[('-', '.'), ('0', '9'), ('\u{b7}', '\u{b7}'), ('\u{300}', '\u{36f}'), ('\u{203f}', '\u{2040}')];

const ASCII_NAME_START: [bool; 256] = marked([false; 256], NAME_START_RANGES);
const ASCII_NAME: [bool; 256] = marked(ASCII_NAME_START, NAME_RANGES);

const ASCII_NCNAME: [bool; 256] = {
    let mut table = ASCII_NAME;
    table[b':' as usize] = false;
    table
};

const fn marked(mut table: [bool; 256], mut ranges: &[(char, char)]) -> [bool; 256] {
    while let [(first, last), rest @ ..] = ranges {
        let mut code = *first as usize;
        while code <= *last as usize && code < 128 {
            table[code] = true;
            code += 1;
        }
        ranges = rest;
    }
    table
}

fn in_ranges(c: char, ranges: &[(char, char)]) -> bool {
    ranges.iter().any(|&(first, last)| (first..=last).contains(&c))
}

/// `[2] Char`
pub fn is_char(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

/// `[3] S`
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// `[4] NameStartChar`
#[inline]
pub fn is_name_start_char(c: char) -> bool {
    if c.is_ascii() { ASCII_NAME_START[c as usize] } else { in_ranges(c, NAME_START_RANGES) }
}

/// `[4a] NameChar`
#[inline]
pub fn is_name_char(c: char) -> bool {
    if c.is_ascii() {
        ASCII_NAME[c as usize]
    } else {
        in_ranges(c, NAME_START_RANGES) || in_ranges(c, NAME_RANGES)
    }
}

/// The length in bytes of the run of name characters that `text` starts with.
#[inline]
pub fn name_chars(text: &str) -> usize {
    let ascii = text.bytes().take_while(|&byte| ASCII_NAME[usize::from(byte)]).count();
    let rest = &text[ascii..];
    ascii + rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())
}

/// The length of the NCName of ASCII characters that `bytes` start with; 0 if there is none.
#[inline(always)]
pub fn ascii_ncname(bytes: &[u8]) -> usize {
    match bytes.first() {
        Some(&first) if ASCII_NAME_START[usize::from(first)] => {
            bytes.iter().take_while(|&&byte| ASCII_NCNAME[usize::from(byte)]).count()
        }
        _ => 0,
    }
}

/// `[5] Name`
pub fn is_name(text: &str) -> bool {
    text.starts_with(is_name_start_char) && is_nmtoken(text)
}

/// Namespaces in XML, `[4] NCName`
pub fn is_ncname(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_plain = match bytes.last_chunk() {
        // IDs are often long. The last block overlaps the one before it.
        Some(last) => {
            ASCII_NAME_START[usize::from(bytes[0])]
                && bytes.as_chunks().0.iter().chain([last]).all(is_ascii_ncname_block)
        }
        None => !bytes.is_empty() && ascii_ncname(bytes) == bytes.len(),
    };
    is_plain || (is_name(text) && !text.contains(':'))
}

#[inline(always)]
fn is_ascii_ncname_block(block: &[u8; 16]) -> bool {
    let block = u8x16::from_array(*block);
    let within =
        |bytes: u8x16, first, last| bytes.max(u8x16::splat(first)).min(u8x16::splat(last)).simd_eq(bytes);
    let letters = within(block | u8x16::splat(0x20), b'a', b'z') | block.simd_eq(u8x16::splat(b'_'));
    (letters | within(block, b'0', b'9') | within(block, b'-', b'.')).to_bitmask() == 0xffff
}

/// `[7] Nmtoken`
pub fn is_nmtoken(text: &str) -> bool {
    !text.is_empty() && name_chars(text) == text.len()
}

/// Equality without a call to `memcmp`, which costs more than it saves on short names.
#[inline(always)]
pub fn same_name(first: &str, second: &str) -> bool {
    fn same_ends<const N: usize>(first: &[u8], second: &[u8]) -> bool {
        first.first_chunk::<N>() == second.first_chunk() && first.last_chunk::<N>() == second.last_chunk()
    }
    let (first, second) = (first.as_bytes(), second.as_bytes());
    first.len() == second.len()
        && match first.len() {
            0 => true,
            1 => first[0] == second[0],
            2..4 => same_ends::<2>(first, second),
            4..8 => same_ends::<4>(first, second),
            8..=16 => same_ends::<8>(first, second),
            _ => first == second,
        }
}

/// A hash of a name that costs next to nothing, and that tells most names of one tag apart. Below 64.
#[inline(always)]
pub fn sketch(name: &[u8]) -> usize {
    let [first, middle, last] = [0, name.len() / 2, name.len().wrapping_sub(1)]
        .map(|at| name.get(at).map_or(0, |&byte| usize::from(byte)));
    (first * 5 + middle * 9 + last * 3 + name.len() * 11) % 64
}
