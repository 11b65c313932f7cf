//! Splits CSV text into records.
//!
//! The `csv` crate cannot skip a record that is too large, and reads on past a stray quote without a
//! word, so that the rows up to the next quote vanish into one cell.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::iter::repeat_n;

use memchr::{memchr, memchr2, memchr3};

use super::Text;
use super::csv_header::is_markup;

pub(super) struct Records {
    /// What comes before `text`.
    ahead: VecDeque<u8>,
    text: Text,
    pub delimiter: u8,
    /// Within quotes, it makes plain text of a quote or of itself.
    pub escape: Option<u8>,
    pub limit: usize,
    /// How many cells a row should have, once that is known.
    pub usual_width: usize,
    /// Whether a row may start with `<`. If not, a line that does is a part of a document.
    pub may_start_with_markup: bool,
    bytes: Vec<u8>,
    /// Where each cell of the current record ends in `bytes`.
    ends: Vec<usize>,
    is_too_large: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    /// The cell of this index starts with a quote and does not end with it. It is kept as it was written.
    StrayQuote(usize),
    /// The rest of the text is in the last cell.
    OpenQuote,
    /// Only the cells within the limit are kept.
    TooLarge,
}

impl Records {
    pub fn new(head: Vec<u8>, text: Text, delimiter: u8, limit: usize) -> Records {
        let (bytes, ends) = Default::default();
        Records {
            ahead: head.into(),
            text,
            delimiter,
            escape: None,
            limit,
            usual_width: 0,
            may_start_with_markup: false,
            bytes,
            ends,
            is_too_large: false,
        }
    }

    pub fn next(&mut self) -> io::Result<Option<Ending>> {
        self.bytes.clear();
        self.ends.clear();
        self.is_too_large = false;
        while self.skip(b'\n')? || self.skip(b'\r')? {}
        if self.input()?.is_empty() {
            return Ok(None);
        }
        let mut ending = Ending::Whole;
        loop {
            ending = self.take_cell()?.unwrap_or(ending);
            if self.has_room(size_of::<usize>()) {
                self.ends.push(self.bytes.len());
            }
            if !self.skip(self.delimiter)? {
                break;
            }
        }
        match ending {
            Ending::StrayQuote(_) => self.take_markup_lines()?,
            Ending::Whole if self.ends.len() == self.usual_width => {
                let first = self.bytes.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != b'"');
                self.may_start_with_markup |= first == Some(&b'<');
            }
            _ => {}
        }
        Ok(Some(if self.is_too_large { Ending::TooLarge } else { ending }))
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.bytes[start..end])
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells, without the blank ones at the end.
    pub fn filled_width(&self) -> usize {
        let filled = self.cells().enumerate().filter(|(_, cell)| !cell.trim_ascii_start().is_empty());
        filled.last().map_or(0, |(index, _)| index + 1)
    }

    /// Takes the text of a cell, and returns what is wrong with its quotes, if anything.
    fn take_cell(&mut self) -> io::Result<Option<Ending>> {
        if !self.skip(b'"')? {
            return self.take_bare().map(|()| None);
        }
        let start = self.bytes.len();
        let is_open = !self.take_quoted()?;
        let inner_end = self.bytes.len();
        self.take_bare()?;
        let (inner, after) = self.bytes[start..].split_at(inner_end - start);
        if self.is_too_large || (!is_open && after.trim_ascii().is_empty()) {
            return Ok(None);
        }
        let holds_rows = self.holds_rows(inner, is_open);
        if is_open && !holds_rows {
            return Ok(Some(Ending::OpenQuote));
        }
        let written = as_written(inner, (!is_open).then_some(after));
        self.bytes.truncate(start);
        if holds_rows {
            // It is read again, with the quote as a character like any other.
            self.put_back(&written);
            self.take_bare()?;
        } else {
            self.bytes.extend(written);
        }
        Ok(Some(Ending::StrayQuote(self.ends.len())))
    }

    /// Takes what is left of a cell outside any quotes.
    fn take_bare(&mut self) -> io::Result<()> {
        let delimiter = self.delimiter;
        self.take_until(|input| memchr3(delimiter, b'\n', b'\r', input))
    }

    /// Whether most of the lines that a stray quote has taken in look like rows, and not like parts of a document.
    fn holds_rows(&self, inner: &[u8], is_open: bool) -> bool {
        let (mut rows, mut others) = (0, 0);
        let mut lines = inner.split(|byte| b"\r\n".contains(byte)).skip(1).peekable();
        while let Some(line) = lines.next() {
            let width = line.split(|&byte| byte == self.delimiter).count();
            // The line with the closing quote goes on after it.
            let is_cut = !is_open && lines.peek().is_none();
            let is_wide = width >= self.usual_width || (is_cut && (width > 1 || line.is_empty()));
            let is_markup = !self.may_start_with_markup && is_markup(line);
            rows += usize::from(is_wide && !is_markup);
            others += usize::from(is_markup || !(is_wide || is_cut || line.is_empty()));
        }
        self.usual_width > 1 && rows > others
    }

    /// Adds the lines that start with `<` to the last cell, unless rows do so too. They are the rest of its document.
    fn take_markup_lines(&mut self) -> io::Result<()> {
        const MOST_SPACE: usize = 4096;
        if self.usual_width < 2 || self.may_start_with_markup {
            return Ok(());
        }
        loop {
            let mut space = Vec::new();
            while let Some(&byte) =
                self.input()?.first().filter(|it| it.is_ascii_whitespace() && space.len() < MOST_SPACE)
            {
                space.push(byte);
                self.consume(1);
            }
            // A tab may be the delimiter after an empty first cell.
            let is_markup = self.input()?.first() == Some(&b'<') && !space.contains(&self.delimiter);
            if !is_markup {
                self.put_back(&space);
                return Ok(());
            }
            if self.has_room(space.len()) {
                self.bytes.extend(space);
            }
            self.take_until(|input| memchr2(b'\n', b'\r', input))?;
            if let Some(end) = self.ends.last_mut() {
                *end = self.bytes.len();
            }
        }
    }

    fn put_back(&mut self, text: &[u8]) {
        text.iter().rev().for_each(|&byte| self.ahead.push_front(byte));
    }

    /// Takes what follows an opening quote, and returns whether there is a closing one.
    fn take_quoted(&mut self) -> io::Result<bool> {
        loop {
            if let Some(escape) = self.escape {
                self.take_until(|input| memchr2(b'"', escape, input))?;
                if self.skip(escape)? {
                    let is_quote = !self.skip(escape)? && self.skip(b'"')?;
                    if self.has_room(1) {
                        self.bytes.push(if is_quote { b'"' } else { escape });
                    }
                    continue;
                }
            }
            self.take_until(|input| memchr(b'"', input))?;
            if !self.skip(b'"')? {
                return Ok(false);
            }
            if !self.skip(b'"')? {
                return Ok(true);
            }
            if self.has_room(1) {
                self.bytes.push(b'"');
            }
        }
    }

    /// Takes the text before the place that `find` gives, or else all of it.
    fn take_until(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> io::Result<()> {
        loop {
            let input = self.input()?;
            let (found, available) = (find(input), input.len());
            let length = found.unwrap_or(available);
            if self.has_room(length) {
                let input = if self.ahead.is_empty() { self.text.buffer() } else { self.ahead.as_slices().0 };
                self.bytes.extend_from_slice(&input[..length]);
            }
            self.consume(length);
            if found.is_some() || available == 0 {
                return Ok(());
            }
        }
    }

    fn has_room(&mut self, more: usize) -> bool {
        self.is_too_large |= self.bytes.len() + size_of_val(&self.ends[..]) + more > self.limit;
        !self.is_too_large
    }

    /// Passes over `byte`, if that comes next.
    fn skip(&mut self, byte: u8) -> io::Result<bool> {
        let is_next = self.input()?.first() == Some(&byte);
        self.consume(is_next.into());
        Ok(is_next)
    }

    fn input(&mut self) -> io::Result<&[u8]> {
        if self.ahead.is_empty() { self.text.fill_buf() } else { self.ahead.fill_buf() }
    }

    fn consume(&mut self, length: usize) {
        if self.ahead.is_empty() { self.text.consume(length) } else { self.ahead.consume(length) }
    }
}

/// The text of a cell that had `inner` in quotes, and what it has `after` the closing one.
fn as_written(inner: &[u8], after: Option<&[u8]>) -> Vec<u8> {
    let mut written = vec![b'"'];
    for &byte in inner {
        written.extend(repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
    }
    written.extend(after.into_iter().flat_map(|after| b"\"".iter().chain(after)));
    written
}
