//! Java's patterns for numbers and dates, which Kettle's conversion helpers take.

mod date;
mod locale;
mod number;

pub use date::DateFormat;
pub use locale::Locale;
pub use number::NumberFormat;

/// A pattern's characters, each with whether it was quoted. `''` is a quote, in quotes or not.
fn unquote(pattern: &str) -> Result<Vec<(char, bool)>, String> {
    let (mut chars, mut quoted, mut out) = (pattern.chars().peekable(), false, Vec::new());
    while let Some(c) = chars.next() {
        match c {
            '\'' if chars.next_if_eq(&'\'').is_some() => out.push((c, true)),
            '\'' => quoted = !quoted,
            _ => out.push((c, quoted)),
        }
    }
    if quoted { Err(malformed(pattern, "a quote is not closed")) } else { Ok(out) }
}

fn malformed(pattern: &str, reason: &str) -> String {
    format!("the pattern `{}` is malformed: {reason}", crate::message::shown(pattern))
}

/// The digits that `text` starts with, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
