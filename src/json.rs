//! JSON that is safe to print: other people's text in it neither ends a line nor reaches a terminal raw.

use std::io::{self, Write};

use serde::Serialize;

pub(crate) fn write(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Escaping))?)
}

/// JSON asks only for the ASCII controls to be escaped. This adds the others, and Unicode's line ends.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        let mut done = 0;
        if !fragment.is_ascii() {
            for (at, found) in
                fragment.match_indices(|c| matches!(c, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}'))
            {
                out.write_all(&fragment.as_bytes()[done..at])?;
                found.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
                done = at + found.len();
            }
        }
        out.write_all(&fragment.as_bytes()[done..])
    }
}
