//! Faults of syntax: what was expected, and where.

use super::chars::{is_name_start_char, name_chars};
use crate::message::{Message, shown};

/// Where a parse stopped. It may only mean that the window ended there, so it costs nothing to
/// make, and becomes a message once no more text can mend it.
#[derive(Clone, Copy, Debug)]
pub struct SyntaxError {
    pub at: usize,
    pub expected: &'static str,
}

impl SyntaxError {
    /// No parser looks further than this past the place of its error.
    const LOOKAHEAD: usize = 16;

    #[cold]
    pub fn new(at: usize, expected: &'static str) -> Self {
        SyntaxError { at, expected }
    }

    /// The error of a name at `at` that is missing or no qualified name. It is at the first
    /// fault, since the window may end before a later one.
    #[cold]
    pub fn name(text: &str, at: usize, expected: &'static str) -> Self {
        let name = &text[at..at + name_chars(&text[at..])];
        let starts_well = |part: &str| part.starts_with(|c| c != ':' && is_name_start_char(c));
        let colon = match name.split_once(':') {
            Some((prefix, _)) if !prefix.is_empty() && !starts_well(prefix) => None,
            Some((prefix, local)) if !prefix.is_empty() && starts_well(local) => {
                local.find(':').map(|second| prefix.len() + 1 + second)
            }
            parts => parts.map(|(prefix, _)| prefix.len()),
        };
        match colon {
            Some(colon) => {
                SyntaxError::new(at + colon, "a name with at most one colon, between a prefix and a letter")
            }
            None => SyntaxError::new(at, expected),
        }
    }

    pub fn is_near(self, end: usize) -> bool {
        self.at + Self::LOOKAHEAD >= end
    }

    /// The message for an error in `part` of `text`.
    pub fn message(self, id: &'static str, rule: &'static str, part: &str, text: &str) -> Message {
        let found = match text[self.at..].chars().next().filter(|&c| c != '\0') {
            Some(c) => format!("'{}'", shown(c.encode_utf8(&mut [0; 4]))),
            None => "the end of the text".to_owned(),
        };
        Message::fatal(id, format!("found {found} in {part}; expected {}", self.expected))
            .rule(rule)
            .found(found.strip_prefix('\'').and_then(|c| c.strip_suffix('\'')).unwrap_or(""))
            .expected(self.expected)
    }
}

/// A place in a short piece of markup, for the parsers of the XML declaration and the DTD.
pub struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn error(&self, expected: &'static str) -> SyntaxError {
        SyntaxError::new(self.at, expected)
    }

    pub fn eat(&mut self, literal: &str) -> bool {
        let found = self.rest().starts_with(literal);
        self.at += if found { literal.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, literal: &str, expected: &'static str) -> Result<(), SyntaxError> {
        if self.eat(literal) { Ok(()) } else { Err(self.error(expected)) }
    }

    pub fn skip_space(&mut self) -> bool {
        let length = self.rest().bytes().take_while(|&byte| super::chars::is_space(byte)).count();
        self.at += length;
        length > 0
    }

    pub fn space(&mut self) -> Result<(), SyntaxError> {
        if self.skip_space() { Ok(()) } else { Err(self.error("white space")) }
    }

    /// The text up to `end`, which is passed too.
    pub fn until(&mut self, end: &str, expected: &'static str) -> Result<&'t str, SyntaxError> {
        let rest = self.rest();
        let length = rest.find(end).ok_or(SyntaxError::new(self.text.len(), expected))?;
        self.at += length + end.len();
        Ok(&rest[..length])
    }

    /// The text between a pair of quotes.
    pub fn quoted(&mut self) -> Result<&'t str, SyntaxError> {
        let rest = self.rest();
        let quote = rest.bytes().next().filter(|byte| matches!(byte, b'"' | b'\''));
        let quote = quote.ok_or(self.error("a value in quotes"))?;
        let length = rest[1..].bytes().position(|byte| byte == quote);
        let length = length.ok_or(SyntaxError::new(self.text.len(), "the closing quote"))?;
        self.at += length + 2;
        Ok(&rest[1..=length])
    }
}
