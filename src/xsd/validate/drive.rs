//! The loop that reads a document, by the short cuts that the schema allows.

use super::child::{Declared, Holds};
use super::{Pass, Stop};
use crate::xml::{Ahead, Event, Reader};
use crate::xsd::schema::ProcessContents;

impl Pass<'_, '_, '_> {
    /// Reads from the root's `Start` to its `End`.
    pub(super) fn drive(&mut self, reader: &mut Reader<'_>) -> Result<(), Stop> {
        let predicts = !self.settings.without_prediction;
        let grammar = self.grammar;
        self.start_as(reader, |name| Declared::globally(grammar, name, ProcessContents::Strict))?;
        while let Some(frame) = self.work.frames.last() {
            // An observer wants the white space of mixed content, and a default or fixed value does.
            let ignores_space = frame.child.holds == Holds::Elements
                || (frame.child.holds == Holds::Mixed && frame.child.has_plain_text && !self.is_observed());
            match if predicts && ignores_space { reader.look_ahead()? } else { Ahead::Other } {
                Ahead::Start => self.take_child(reader)?,
                Ahead::End => {
                    self.end(reader, "");
                    reader.leave();
                }
                Ahead::Other => self.take_event(reader)?,
            }
        }
        Ok(())
    }

    /// Reads the start tag ahead, and the rest of the element too if it is a leaf.
    #[inline(always)]
    fn take_child(&mut self, reader: &mut Reader<'_>) -> Result<(), Stop> {
        let (grammar, work) = (self.grammar, &mut *self.work);
        let Some(parent) = work.frames.last_mut() else { return Ok(()) };
        let child = match work.automata.foresee(parent.cursor.state, reader) {
            Some(known) => {
                let holds = reader.take(&known.tag, || &grammar.attributes(known.step.child.ty).expected)?;
                match known.step.from(parent.cursor.register) {
                    Some(cursor) if holds => {
                        parent.cursor = cursor;
                        known.step.child
                    }
                    _ => self.find_child(reader)?,
                }
            }
            None => {
                reader.take_unforeseen()?;
                self.find_child(reader)?
            }
        };
        if child.is_contested {
            return self.contest(reader, child);
        }
        let holds = self.start(reader, child)?;
        if !matches!(holds, Holds::Elements | Holds::Mixed) && reader.take_leaf() {
            let text = reader.text();
            if self.is_observed() {
                self.observe_text(reader, text)?;
            }
            if holds == Holds::Value {
                self.check_value_size(reader, text.len())?;
            } else if matches!(holds, Holds::Nothing | Holds::Nil) && !text.is_empty() {
                self.stray_text(reader);
            }
            self.end(reader, text);
            reader.leave();
        }
        Ok(())
    }

    /// Reads one event the plain way.
    #[inline(never)]
    fn take_event(&mut self, reader: &mut Reader<'_>) -> Result<(), Stop> {
        let event = if self.frame().child.holds == Holds::Unchecked && !self.is_observed() {
            reader.skip_element().map(|()| Event::End)?
        } else {
            reader.next()?
        };
        if event == Event::Start {
            let child = self.find_child(reader)?;
            return if child.is_contested {
                self.contest(reader, child)
            } else {
                self.start(reader, child).map(drop)
            };
        }
        self.handle(reader, event)?;
        if event == Event::End {
            reader.leave();
        }
        Ok(())
    }

    /// Takes an event that someone else has read.
    pub(super) fn handle(&mut self, reader: &Reader<'_>, event: Event) -> Result<(), Stop> {
        match event {
            Event::Start => {
                let child = self.find_child(reader)?;
                self.start(reader, child)?;
            }
            Event::Text => self.text(reader)?,
            Event::End | Event::Done => {
                let mut text = std::mem::take(&mut self.work.text);
                self.end(reader, &text);
                text.clear();
                self.work.text = text;
            }
        }
        Ok(())
    }
}
