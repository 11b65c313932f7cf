//! The tokens of XPath. What a word means depends on where it stands, so the parser asks for what it expects.

use crate::datatype::NoScope;
use crate::message::shown;
use crate::xml::chars::{is_name_char, is_name_start_char};
use crate::xpath::value::{Atomic, AtomicType};
use crate::xpath::{Error, Result};

/// Always stands at a token: white space and comments are passed at once.
#[derive(Clone, Copy)]
pub struct Scanner<'t> {
    text: &'t str,
    rest: &'t str,
}

/// The length of the name without a colon that `text` starts with.
fn ncname_length(text: &str) -> usize {
    let is_part = |(at, c): &(usize, char)| {
        *c != ':' && if *at == 0 { is_name_start_char(*c) } else { is_name_char(*c) }
    };
    text.char_indices().find(|it| !is_part(it)).map_or(text.len(), |(at, _)| at)
}

/// The length of the comment that `text` starts with. Comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"(:" => (at, depth) = (at + 2, depth + 1),
            _ if depth == 0 => return None,
            b":)" if depth == 1 => return Some(at + 2),
            b":)" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut scanner = Scanner { text, rest: text };
        scanner.take(0);
        scanner
    }

    fn take(&mut self, length: usize) -> &'t str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        while let Some(length) = comment_length(self.rest) {
            self.rest = self.rest[length..].trim_ascii_start();
        }
        token
    }

    pub fn rest(&self) -> &'t str {
        self.rest
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn sees(&self, symbol: &str) -> bool {
        self.rest.starts_with(symbol)
    }

    #[inline]
    pub fn eat(&mut self, symbol: &str) -> bool {
        self.sees(symbol).then(|| self.take(symbol.len())).is_some()
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.sees(word) && ncname_length(self.rest) == word.len() && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("'{word}'"))) }
    }

    /// Takes `word` if `symbol` follows it, and leaves the symbol.
    #[inline]
    pub fn eat_word_before(&mut self, word: &str, symbol: &str) -> bool {
        self.sees(word) && self.name_before(symbol) == Some(word) && self.eat(word)
    }

    /// The name that comes next, if `symbol` follows it. Nothing is taken.
    pub fn name_before(&self, symbol: &str) -> Option<&'t str> {
        let mut ahead = *self;
        ahead.name().filter(|_| ahead.sees(symbol))
    }

    /// The length of `prefix:` or of `Q{namespace}`, if one comes next.
    fn qualifier_length(&self) -> usize {
        if self.sees("Q{") {
            return self.rest.find('}').map_or(0, |end| end + 1);
        }
        let length = ncname_length(self.rest);
        if length > 0 && self.rest[length..].starts_with(':') { length + 1 } else { 0 }
    }

    /// `local`, `prefix:local` or `Q{namespace}local`.
    pub fn name(&mut self) -> Option<&'t str> {
        let qualifier = self.qualifier_length();
        let length = match ncname_length(&self.rest[qualifier..]) {
            0 => ncname_length(self.rest),
            local => qualifier + local,
        };
        (length > 0).then(|| self.take(length))
    }

    /// Of `prefix:*` or `Q{namespace}*`, all but the star.
    pub fn namespace_wildcard(&mut self) -> Option<&'t str> {
        let length = self.qualifier_length();
        (length > 0 && self.rest[length..].starts_with('*')).then(|| &self.take(length + 1)[..length])
    }

    /// Of `*:local`, the name.
    pub fn local_wildcard(&mut self) -> Option<&'t str> {
        let length = ncname_length(self.rest.strip_prefix("*:")?);
        (length > 0).then(|| &self.take(length + 2)[2..])
    }

    /// `[42] Literal`, if one comes next.
    pub fn literal(&mut self) -> Result<Option<Atomic<'static>>> {
        match self.rest.as_bytes() {
            [quote @ (b'\'' | b'"'), ..] => self.string(char::from(*quote)).map(Some),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number().map(Some),
            _ => Ok(None),
        }
    }

    /// Within a string, its quote is written twice.
    fn string(&mut self, quote: char) -> Result<Atomic<'static>> {
        let (mut value, mut rest) = (String::new(), self.rest);
        while let Some(opened) = rest.strip_prefix(quote) {
            let Some((piece, after)) = opened.split_once(quote) else {
                return Err(self.expected("a string that is closed"));
            };
            value.extend((rest.len() < self.rest.len()).then_some(quote));
            value.push_str(piece);
            rest = after;
        }
        self.take(self.rest.len() - rest.len());
        Ok(value.into())
    }

    fn number(&mut self) -> Result<Atomic<'static>> {
        let digits = |text: &'t str| text.trim_start_matches(|c: char| c.is_ascii_digit());
        let (mut rest, mut ty) = (digits(self.rest), AtomicType::Integer);
        if let Some(fraction) = rest.strip_prefix('.') {
            (rest, ty) = (digits(fraction), AtomicType::Decimal);
        }
        if let Some(exponent) =
            rest.strip_prefix(['e', 'E']).map(|it| it.strip_prefix(['+', '-']).unwrap_or(it))
            && digits(exponent).len() < exponent.len()
        {
            (rest, ty) = (digits(exponent), AtomicType::Double);
        }
        let text = self.take(self.rest.len() - rest.len());
        Atomic::parse(ty, text.into(), &NoScope).map(Atomic::into_owned)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        let found = match self.rest.split_ascii_whitespace().next() {
            Some(word) => format!("'{}'", shown(&word.chars().take(20).collect::<String>())),
            None => "the end".to_owned(),
        };
        Error::new(
            "XPST0003",
            format!("expected {what} at character {column} of the expression, but found {found}"),
        )
    }
}
