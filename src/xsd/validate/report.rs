//! Raising a message. Its place and its words are worked out only if someone will read them.

use std::fmt::Write;

use super::labels::Label;
use super::{Pass, wording};
use crate::message::{Message, Position};
use crate::xml::Reader;

/// What a fault is in.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    /// The innermost element.
    Element,
    /// The current start tag, which is not opened yet.
    Child(Label),
    /// The current text, from its first character other than white space.
    Text,
    /// An attribute of the current start tag.
    Attribute(usize),
    /// An attribute that the current start tag lacks.
    Absent(&'a str),
}

/// A place that can still be named after the reader has moved on.
#[derive(Clone, Debug)]
pub struct Spot {
    pub position: Position,
    pub path: String,
    pub offset: u64,
    pub depth: usize,
    pub rank: Rank,
}

/// Where a message is listed among those of its document, so that a cause comes before its effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Where the fault shows. For a child that is missing at the end, that is the parent's end tag.
    At(Position),
    /// A dangling reference, which any other fault may have caused.
    Last(Position),
}

/// Faults that are not told yet.
#[derive(Default)]
pub struct Held {
    faults: Vec<(Spot, Message)>,
    omitted: u64,
}

impl Spot {
    pub fn mark(self, message: Message) -> Message {
        message.at(self.position).path(self.path)
    }
}

impl Pass<'_, '_, '_> {
    /// One is always kept, so that no invalid document goes without a reason.
    fn most_messages(&self) -> usize {
        self.settings.max_messages.max(1)
    }

    /// Whether the next message will be read, rather than only counted.
    pub(super) fn is_heard(&self) -> bool {
        self.findings.messages.len() < self.most_messages() || self.settings.observer.is_some()
    }

    #[cold]
    pub(super) fn report(
        &mut self,
        reader: &Reader<'_>,
        site: Site<'_>,
        message: impl FnOnce(&Self) -> Message,
    ) {
        self.report_at(|pass| (pass.spot(reader, site), message(pass)));
    }

    #[cold]
    pub(super) fn report_at(&mut self, fault: impl FnOnce(&Self) -> (Spot, Message)) {
        let most = self.most_messages();
        if self.held.as_ref().is_some_and(|held| held.faults.len() >= most) || !self.is_heard() {
            return self.count_fault();
        }
        self.faults += 1;
        let fault = fault(self);
        match &mut self.held {
            Some(held) => held.faults.push(fault),
            None => self.tell(fault),
        }
    }

    /// Notes a fault whose message nobody will read.
    pub(super) fn count_fault(&mut self) {
        self.faults += 1;
        *self.held.as_mut().map_or(&mut self.findings.omitted, |held| &mut held.omitted) += 1;
    }

    fn tell(&mut self, (spot, message): (Spot, Message)) {
        let (offset, depth, rank) = (spot.offset, spot.depth, spot.rank);
        let message = spot.mark(message);
        if let Some(observer) = &mut self.settings.observer {
            observer.message(&message, offset, depth);
        }
        if self.findings.messages.len() < self.most_messages() {
            self.findings.messages.push(message);
            self.ranks.push(rank);
        } else {
            self.findings.omitted += 1;
        }
    }

    /// Reports a reference that points at nothing. It is dropped if `skipped` shows that a fault has since left
    /// an element unchecked, for that may hold its target. An observer hears all, as each may reject a record.
    pub(super) fn report_dangling(&mut self, spot: Spot, skipped: u64, message: impl FnOnce() -> Message) {
        if self.skipped == skipped || self.faults == 0 || self.settings.observer.is_some() {
            self.report_at(|_| (Spot { rank: Rank::Last(spot.position), ..spot }, message()));
        }
    }

    pub(super) fn sort_messages(&mut self) {
        if self.ranks.len() > 1 {
            let mut ranked: Vec<_> = self.ranks.drain(..).zip(self.findings.messages.drain(..)).collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            self.findings.messages.extend(ranked.into_iter().map(|(_, message)| message));
        }
    }

    pub(super) fn release_held(&mut self) {
        if let Some(Held { faults, omitted }) = self.held.take() {
            faults.into_iter().for_each(|fault| self.tell(fault));
            self.findings.omitted += omitted;
        }
    }

    pub(super) fn spot(&self, reader: &Reader<'_>, site: Site<'_>) -> Spot {
        let mut depth = self.work.frames.len();
        let mut path = self.path(reader, depth);
        let position = match site {
            Site::Element => reader.position_at(depth - 1),
            Site::Text => reader.position_past_space(),
            Site::Child(label) => {
                depth += 1;
                self.push_step(&mut path, reader.name(), label, self.work.labels.next_number(label, depth));
                reader.position()
            }
            Site::Attribute(index) => {
                path.extend(["/@", reader.attribute(index).name]);
                reader.attribute_position(index)
            }
            Site::Absent(name) => {
                path.extend(["/@", name]);
                reader.position_at(depth - 1)
            }
        };
        Spot { position, path, offset: reader.span().start, depth, rank: Rank::At(position) }
    }

    /// The path of the open element that lies `depth` deep, such as `/Invoice/Line[3]/Price`.
    pub(super) fn path(&self, reader: &Reader<'_>, depth: usize) -> String {
        // Of a very deep path both ends are shown, so that its cost has a bound.
        const MOST_STEPS: usize = 64;
        let skipped = MOST_STEPS / 2..depth.saturating_sub(MOST_STEPS / 2).max(MOST_STEPS / 2);
        let mut path = String::with_capacity(64);
        for level in (0..depth.min(skipped.start)).chain(skipped.end..depth) {
            if level == skipped.end && !skipped.is_empty() {
                path.push_str("/…");
            }
            match self.work.frames.get(level) {
                Some(frame) => {
                    self.push_step(&mut path, reader.name_at(level), frame.child.label, frame.number)
                }
                None => path.extend(["/", reader.name_at(level)]),
            }
        }
        path
    }

    fn push_step(&self, path: &mut String, name: &str, label: Label, number: u32) {
        path.extend(["/", name]);
        if number > 1 && self.work.labels.is_distinct(label) {
            let _ = write!(path, "[{number}]");
        }
    }

    /// Adds where the schema declares the innermost element, or else its type.
    pub(super) fn declared_at(&self, message: Message) -> Message {
        let (schema, child) = (self.grammar.schema(), self.frame().child);
        let place = child.declared.element().map_or(schema[child.ty].place, |element| schema[element].place);
        wording::placed(schema, message, place)
    }
}
