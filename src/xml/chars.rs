//! The character classes of XML 1.0, fifth edition.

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

const ASCII_NAME_START: [bool; 128] = marked([false; 128], NAME_START_RANGES);
const ASCII_NAME: [bool; 128] = marked(ASCII_NAME_START, NAME_RANGES);

const fn marked(mut table: [bool; 128], mut ranges: &[(char, char)]) -> [bool; 128] {
    while let [(first, last), rest @ ..] = ranges {
        let mut code = *first as usize;
        while code <= *last as usize && code < table.len() {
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
    ASCII_NAME_START.get(c as usize).copied().unwrap_or_else(|| in_ranges(c, NAME_START_RANGES))
}

/// `[4a] NameChar`
#[inline]
pub fn is_name_char(c: char) -> bool {
    let beyond_ascii = || in_ranges(c, NAME_START_RANGES) || in_ranges(c, NAME_RANGES);
    ASCII_NAME.get(c as usize).copied().unwrap_or_else(beyond_ascii)
}

/// The length in bytes of the run of name characters that `text` starts with.
#[inline]
pub fn name_chars(text: &str) -> usize {
    let is_ascii_name = |byte: &u8| ASCII_NAME.get(usize::from(*byte)) == Some(&true);
    let ascii = text.bytes().take_while(is_ascii_name).count();
    let rest = &text[ascii..];
    ascii + rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())
}

/// `[5] Name`
pub fn is_name(text: &str) -> bool {
    text.starts_with(is_name_start_char) && is_nmtoken(text)
}

/// Namespaces in XML, `[4] NCName`
pub fn is_ncname(text: &str) -> bool {
    is_name(text) && !text.bytes().any(|byte| byte == b':')
}

/// `[7] Nmtoken`
pub fn is_nmtoken(text: &str) -> bool {
    !text.is_empty() && name_chars(text) == text.len()
}
