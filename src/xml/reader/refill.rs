//! Moving the window on.

use quick_xml::parser::{ElementParser, Parser};

use super::Reader;
use crate::limits;
use crate::message::{Message, shown};
use crate::xml::Fatal;

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8] {
        self.window.text.as_bytes()
    }

    /// The text that is not read yet, as far as the window has it.
    pub(super) fn rest(&self) -> &str {
        &self.window.text[self.at..self.end]
    }

    /// Drops what has been read and adds more. Returns false at the end of the document or entity.
    #[inline(never)]
    pub(super) fn refill(&mut self) -> bool {
        if self.is_in_entity() {
            return false;
        }
        if self.window.is_at_end() {
            self.event = self.at;
            return false;
        }
        // The names of open elements move to the front, where end tags are compared with them.
        let moved = self.open.iter().rposition(|open| open.position.is_some()).map_or(0, |level| level + 1);
        let front = self.open[..moved].last().map_or(0, |open| open.name.end());
        let mut names = String::new();
        for open in &mut self.open[moved..] {
            open.position = Some(self.window.position(open.name.start - 1));
            let start = front + names.len();
            names.push_str(open.name.written(&self.window.text));
            open.name.start = start;
        }
        self.settle_places();
        self.window.forget(self.at, front, &names);
        let more = self.window.extend();
        (self.at, self.end) = (self.window.document.start, self.window.document.end);
        self.event = self.at;
        more
    }

    /// Makes `length` bytes visible, if the text has them.
    #[inline]
    pub(super) fn need(&mut self, length: usize) {
        while self.end - self.at < length && self.refill() {}
    }

    /// Doubles the visible text, for a parser that starts again. Returns whether it grew.
    pub(super) fn widen(&mut self, what: &str) -> Result<bool, Fatal> {
        let length = self.end - self.at;
        self.check_tag_size(length, what)?;
        self.need((2 * length).min(self.limits.max_tag_size) + 1);
        Ok(self.end - self.at > length)
    }

    /// Makes all of the tag that starts here visible. Returns whether that took more text.
    pub(super) fn complete_tag(&mut self) -> Result<bool, Fatal> {
        let before = self.end - self.at;
        let (mut parser, mut fed) = (ElementParser::default(), 1);
        loop {
            let fresh = &self.bytes()[self.at + fed..self.end];
            // No tag holds a '<', so an unclosed quote does not draw the whole document in.
            if parser.feed(fresh).is_some() || fresh.contains(&b'<') {
                break;
            }
            fed = self.end - self.at;
            self.check_tag_size(fed, "a tag")?;
            if !self.refill() {
                break;
            }
        }
        Ok(self.end - self.at > before)
    }

    #[inline]
    pub(super) fn check_tag_size(&self, length: usize, what: &str) -> Result<(), Fatal> {
        self.check_limit(length, self.limits.max_tag_size, "limit.tag-size", what, "max-tag-size")
    }

    #[inline]
    pub(super) fn check_name_size(&self, length: usize) -> Result<(), Fatal> {
        self.check_limit(length, self.limits.max_name_size, "limit.name-size", "a name", "max-name-size")
    }

    #[inline(always)]
    pub(super) fn check_limit(
        &self,
        amount: usize,
        limit: usize,
        id: &'static str,
        what: &str,
        option: &str,
    ) -> Result<(), Fatal> {
        if amount > limit { Err(self.past_limit(limit, id, what, option)) } else { Ok(()) }
    }

    #[cold]
    fn past_limit(&self, limit: usize, id: &'static str, what: &str, option: &str) -> Fatal {
        self.fail(self.at, limits::exceeded(id, what, limit, option))
    }

    /// The fault of a text that ends inside `what`.
    #[cold]
    pub(super) fn cut_short(&self, what: &str) -> Fatal {
        let fatal = if self.is_in_entity() {
            Message::fatal("xml.entity", format!("an entity's text ends inside {what}")).rule("XML 4.3.2")
        } else {
            let text = format!("the document ends inside {what}; it may have been cut off in transfer");
            Message::fatal("xml.truncated", text).rule("XML [1] document")
        };
        self.fail(self.end, fatal)
    }

    /// The innermost open element, as a message names it.
    pub(super) fn open_element(&self) -> String {
        format!("<{}> of line {}", shown(self.name()), self.position_at(self.depth() - 1).line)
    }
}
