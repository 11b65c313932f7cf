//! The parts of character data that are not right as they stand: references, line ends, CDATA.

use super::{Due, Event, Expansion, Reader};
use crate::message::Message;
use crate::xml::Fatal;
use crate::xml::dtd::Allowance;
use crate::xml::reference::{self, Reference};
use crate::xml::scan::{self, PADDING};

impl Reader<'_> {
    /// Reads what stopped a run of plain text, a tag aside.
    #[inline(never)]
    pub(super) fn special_text(&mut self) -> Result<Option<Event>, Fatal> {
        match self.bytes()[self.at] {
            b'&' => self.reference(),
            b'\r' => Ok(self.carriage_return()),
            b']' => {
                self.need(3);
                if self.rest().starts_with("]]>") {
                    let text = "']]>' is not allowed in text: write it as ]]&gt;";
                    return Err(
                        self.fail(self.at, Message::fatal("xml.cdata", text).rule("XML [14] CharData"))
                    );
                }
                Ok(self.take_text(1))
            }
            _ => self.end_of_window().map(|()| None),
        }
    }

    fn take_text(&mut self, length: usize) -> Option<Event> {
        self.text = self.at..self.at + length;
        self.at += length;
        Some(Event::Text)
    }

    /// Reads `length` bytes that stand for `c`.
    fn replace_text(&mut self, length: usize, c: char) -> Option<Event> {
        self.at += length;
        let start = self.drop_rewritten();
        self.window.text.push(c);
        self.text = start..self.window.text.len();
        Some(Event::Text)
    }

    /// Frees the end of the window for values that differ from how they are written.
    pub(super) fn drop_rewritten(&mut self) -> usize {
        self.window.text.truncate(self.end + PADDING.len());
        self.window.text.len()
    }

    /// XML 2.11. In an entity's text a carriage return came from a character reference, and stays.
    fn carriage_return(&mut self) -> Option<Event> {
        if self.is_in_entity() {
            self.take_text(1)
        } else if self.bytes()[self.at + 1] == b'\n' {
            self.at += 1;
            None
        } else {
            self.replace_text(1, '\n')
        }
    }

    /// `[20] CData`: the next piece of the open section.
    pub(super) fn cdata(&mut self) -> Result<Option<Event>, Fatal> {
        self.need(3);
        self.event = self.at;
        let plain = scan::either(self.bytes(), self.at, b']', b'\r') - self.at;
        match self.rest().as_bytes() {
            _ if plain > 0 => Ok(self.take_text(plain)),
            [b']', b']', b'>', ..] => {
                self.at += 3;
                self.due = Due::Nothing;
                Ok(None)
            }
            [b']', ..] => Ok(self.take_text(1)),
            [b'\r', ..] => Ok(self.carriage_return()),
            _ => Err(self.cut_short("a CDATA section")),
        }
    }

    fn reference(&mut self) -> Result<Option<Event>, Fatal> {
        loop {
            let length = reference::open_length(self.rest());
            self.check_name_size(length - 1)?;
            if self.at + length < self.end || !self.refill() {
                break;
            }
        }
        let text = &self.window.text[self.at..self.end];
        let (name, length) = match reference::parse(text).map_err(|fatal| self.fail(self.at, fatal))? {
            (Reference::Number(c) | Reference::Predefined(c), length) => {
                return Ok(self.replace_text(length, c));
            }
            (Reference::Entity(name), length) => (name, length),
        };
        let allowance = Allowance { limits: &self.limits, offset: self.span().start };
        let expanded = self.dtd.expand(name, self.expansions.iter().map(|outer| &outer.text), allowance);
        let reference = self.at..self.at + length;
        match expanded.map_err(|fatal| self.fail(self.at, fatal))? {
            Some(text) => {
                self.at = self.drop_rewritten();
                self.window.text.extend([&text, PADDING]);
                let end = std::mem::replace(&mut self.end, self.at + text.len());
                self.expansions.push(Expansion { text, reference, end, depth: self.open.len() });
                self.floor = self.open.len();
            }
            None => {
                self.place_warnings(self.at);
                self.at = reference.end;
            }
        }
        Ok(None)
    }

    fn end_of_window(&mut self) -> Result<(), Fatal> {
        if self.refill() {
            return Ok(());
        }
        let Some(expansion) = self.expansions.pop_if(|expansion| expansion.depth == self.open.len()) else {
            return Err(self.cut_short(&self.open_element()));
        };
        (self.at, self.end) = (expansion.reference.end, expansion.end);
        self.floor = self.expansions.last().map_or(0, |outer| outer.depth);
        Ok(())
    }
}
