//! What each field has found: within the current record, and within each open element around it.

use std::io;

use super::values::{Later, LaterValues, Values};
use crate::columns::encoding::{Entries, close_group, open_group, put_member, put_null};
use crate::columns::{Column, Misfit};
use crate::message::Message;
use crate::records::path::Start;

/// The matches of one field within one element.
#[derive(Default)]
pub struct Matches {
    /// For a list, an entry for each. For any other column, the first as a value.
    bytes: Vec<u8>,
    fault: Option<Box<Message>>,
}

impl Matches {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Adds a match, and returns whether it has a place. In a list it goes to the offset `at`, since an element ends
    /// after those within it.
    #[inline]
    pub fn add(&mut self, column: &Column, value: &[u8], at: usize) -> bool {
        if column.ty.is_list() {
            let (end, at) = (self.bytes.len(), at.min(self.bytes.len()));
            put_member(&mut self.bytes, 0);
            self.bytes.extend_from_slice(value);
            self.bytes[at..].rotate_left(end - at);
        } else if self.bytes.is_empty() {
            self.bytes.extend_from_slice(value);
        } else {
            return false;
        }
        true
    }

    /// Keeps the gravest fault, and of those the first.
    #[cold]
    pub fn fail(&mut self, fault: Message) {
        if self.fault.as_ref().is_none_or(|known| known.condition < fault.condition) {
            self.fault = Some(fault.into());
        }
    }

    /// Adds the column's value to `values`, as that of the column `number`.
    #[inline]
    fn write(&self, column: &Column, number: usize, values: &mut Values) {
        if column.ty.is_list() {
            let start = open_group(&mut values.bytes);
            values.bytes.extend_from_slice(&self.bytes);
            close_group(&mut values.bytes, start);
        } else if self.bytes.is_empty() {
            put_null(&mut values.bytes);
        } else {
            values.bytes.extend_from_slice(&self.bytes);
        }
        if let Some(fault) = &self.fault {
            values.faults.push((number, (**fault).clone()));
        }
    }
}

/// An open element outside any record.
#[derive(Default)]
struct Level {
    matches: Matches,
    /// Whether a record takes its value from here.
    is_awaited: bool,
    /// Whether one does from here, or from an element within this one.
    has_served: bool,
}

pub struct Found<'p> {
    pub column: &'p Column,
    /// Whether it must hold every match. A field without a type takes the first.
    pub is_typed: bool,
    start: Start,
    own: Matches,
    /// Whether the path goes into the current record, rather than past it.
    pub is_own: bool,
    /// How deep the open elements are on an absolute path.
    pub reached: usize,
    /// By depth, from the document itself on. A record gets the value nearest to it, so that an entry has the
    /// account of its own statement.
    levels: Vec<Level>,
    /// By depth too.
    pub later: Vec<LaterValues>,
    /// The number of the last node that it has taken. Two routes may lead to one.
    pub last_node: u64,
}

impl<'p> Found<'p> {
    pub fn new(column: &'p Column, is_typed: bool, start: Start) -> Self {
        let (own, is_own, levels) = (Matches::default(), start == Start::Record, vec![Level::default()]);
        Found { column, is_typed, start, own, is_own, reached: 0, levels, later: Vec::new(), last_node: 0 }
    }

    /// The depth of the level that gets what a route finds now, or `None` for the record. The route has started
    /// at the depth `origin`.
    #[inline]
    pub fn level(&self, is_in_record: bool, origin: usize) -> Option<usize> {
        match self.start {
            Start::Record => None,
            Start::Document => (!is_in_record).then_some(self.reached),
            Start::Ancestor(_) => Some(origin),
        }
    }

    #[inline]
    pub fn matches(&mut self, level: Option<usize>) -> &mut Matches {
        match level {
            Some(depth) => &mut self.levels[depth].matches,
            None => &mut self.own,
        }
    }

    pub fn enter_level(&mut self) {
        self.levels.push(Level::default());
    }

    /// An error is one of a temporary file.
    pub fn leave_level(&mut self, number: usize) -> io::Result<()> {
        let Some(Level { matches, is_awaited, has_served }) = self.levels.pop() else { return Ok(()) };
        if is_awaited {
            let (mut values, list) = (Values::default(), &mut self.later[self.levels.len()]);
            matches.write(self.column, number, &mut values);
            list.count += 1;
            values.write(&[], &mut list.values)?;
        }
        let Some(outer) = self.levels.last_mut().filter(|_| self.start == Start::Document) else {
            return Ok(());
        };
        outer.has_served |= has_served;
        if outer.matches.bytes.is_empty() {
            outer.matches = matches;
        } else if self.is_typed && !has_served && !matches.bytes.is_empty() {
            // What belongs to the records of one element is not gathered for those of others.
            matches.fault.into_iter().for_each(|fault| outer.matches.fail(*fault));
            if self.column.ty.is_list() {
                Entries(&matches.bytes)
                    .for_each(|(_, item)| _ = outer.matches.add(self.column, item, usize::MAX));
            } else {
                outer.matches.fail(Misfit::repeated(&self.column.ty).message(&self.column.name));
            }
        }
        Ok(())
    }

    /// Adds its value for the record that has ended to `values`, or else says where that will be.
    #[inline]
    pub fn end_record(&mut self, number: usize, values: &mut Values) -> Option<Later> {
        let depth = match self.start {
            Start::Document if !self.is_own => self.reached,
            Start::Ancestor(levels) => self.levels.len().saturating_sub(levels),
            _ => {
                self.own.write(self.column, number, values);
                self.own.bytes.clear();
                self.own.fault = None;
                return None;
            }
        };
        (self.levels[depth].is_awaited, self.levels[depth].has_served) = (true, true);
        self.later.resize_with(self.later.len().max(depth + 1), LaterValues::default);
        Some(Later { column: number, depth, index: self.later[depth].count })
    }

    /// Adds its value for the document as a whole to `values`, and leaves all levels.
    pub fn finish(&mut self, number: usize, has_records: bool, values: &mut Values) -> io::Result<()> {
        (1..self.levels.len()).try_for_each(|_| self.leave_level(number))?;
        let matches = if has_records { &self.levels[0].matches } else { &self.own };
        matches.write(self.column, number, values);
        self.leave_level(number)
    }
}
