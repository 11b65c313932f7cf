//! The values that field paths find as a document streams by.

use std::io;

use super::path::{Field, FieldPath};
use super::spill::Spill;
use crate::engine::{Outcome, Verdict};
use crate::message::{Condition, Message};
use crate::xml::{Attribute, Reader};
use crate::xsd::schema::XSI_NAMESPACE;

/// Follows one path through the open elements.
pub(super) struct Matcher<'p> {
    path: &'p FieldPath,
    /// The depth that the path starts from, and that down to which the open elements match it.
    span: Option<(usize, usize)>,
    /// The text so far of the element that the whole path matches.
    pub text: Option<String>,
    /// The offset at which that text starts.
    text_start: u64,
}

impl<'p> Matcher<'p> {
    pub fn new(path: &'p FieldPath) -> Self {
        Matcher { path, span: path.is_absolute.then_some((0, 0)), text: None, text_start: 0 }
    }

    /// Returns whether the element takes the match one step further. A relative path starts at an `origin`.
    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>, is_origin: bool) -> bool {
        let depth = reader.depth();
        match &mut self.span {
            None if is_origin => self.span = Some((depth, depth)),
            Some((from, to))
                if *to + 1 == depth
                    && self.path.steps.get(*to - *from).is_some_and(|step| step.takes_element(reader)) =>
            {
                *to = depth;
            }
            _ => return false,
        }
        let is_nil = |a: Attribute<'_>| {
            a.local == "nil" && a.namespace == XSI_NAMESPACE && matches!(a.value.trim(), "true" | "1")
        };
        if self.is_whole(depth) && self.path.attribute.is_none() && !reader.attributes().any(is_nil) {
            self.text = Some(String::new());
            // All that comes from an entity has the span of its reference.
            self.text_start = if reader.is_in_entity() { reader.span().start } else { reader.span().end };
        }
        true
    }

    #[inline]
    fn is_whole(&self, depth: usize) -> bool {
        self.span.is_some_and(|(from, to)| to == depth && to - from == self.path.steps.len())
    }

    pub fn wants(&self, depth: usize, attribute: Attribute<'_>) -> bool {
        self.is_whole(depth)
            && self.path.attribute.as_ref().is_some_and(|step| step.takes_attribute(attribute))
    }

    #[inline]
    fn is_at(&self, depth: usize) -> bool {
        self.span.is_some_and(|(_, to)| to == depth)
    }

    /// Takes the end of the current element, and returns its text if the path matches it.
    #[inline]
    pub fn end(&mut self, reader: &Reader<'_>) -> Option<Found> {
        let depth = reader.depth();
        let (from, _) = self.span.filter(|_| self.is_at(depth))?;
        self.span = (from < depth).then_some((from, depth - 1));
        self.text.take().map(|text| Found::since(self.text_start, text, reader))
    }
}

/// The value of a field.
#[derive(Clone, Debug)]
pub enum Found {
    Null,
    Text(String),
    /// It holds an entity that could not be expanded, as this message says.
    Incomplete(Box<Message>),
    /// It comes in the envelope after the record, and will be in this place among the [`LaterValues`].
    Later {
        list: usize,
        index: u64,
    },
}

impl Found {
    /// The value of an attribute of the current start tag.
    pub fn of_attribute(attribute: Attribute<'_>, reader: &Reader<'_>) -> Found {
        Found::since(reader.span().start, attribute.value.to_owned(), reader)
    }

    /// `text`, which was read from `offset` on.
    #[inline]
    fn since(offset: u64, text: String, reader: &Reader<'_>) -> Found {
        let Some(lacking) = reader.not_expanded_since(offset) else { return Found::Text(text) };
        let text = format!("the value of a field would be incomplete: {}", lacking.text);
        let message = Message { condition: Condition::Fatal, text, ..lacking };
        Found::Incomplete(message.at(reader.position_at(reader.depth() - 1)).into())
    }

    /// The value for a cell. An incomplete one is null, and makes `outcome` a refusal.
    pub fn into_value(self, outcome: &mut Outcome) -> Option<String> {
        match self {
            Found::Text(text) => return Some(text),
            Found::Incomplete(why) if outcome.verdict != Verdict::Malformed => {
                outcome.verdict = Verdict::Refused;
                outcome.messages.push(*why);
            }
            _ => {}
        }
        None
    }
}

/// The values that records had to wait for, in order, for one field and one depth in the envelope.
#[derive(Debug, Default)]
pub struct LaterValues {
    pub values: Spill,
    count: u64,
}

/// The first match within one open element of the envelope that the path goes through.
#[derive(Default)]
struct Level {
    value: Option<Found>,
    /// Whether a record in this element has ended before there was a value.
    is_awaited: bool,
}

struct Column<'p> {
    matcher: Matcher<'p>,
    /// The first match within the current record.
    own: Option<Found>,
    /// Whether the path goes into the current record, rather than past it.
    is_own: bool,
    /// By depth, from the document itself on. A record gets the value nearest to it, so that an
    /// entry has the account of its own statement.
    levels: Vec<Level>,
    /// The place of its first level's list in [`Fields::later`]. Those of the other levels follow.
    first_list: usize,
}

/// The fields of a document and of its records.
pub struct Fields<'p> {
    columns: Vec<Column<'p>>,
    later: Vec<LaterValues>,
    in_record: bool,
    /// The size of the longest text being collected.
    pub longest: usize,
}

impl<'p> Fields<'p> {
    pub fn new(fields: &'p [Field]) -> Self {
        let mut later = Vec::new();
        let column = |Field { path, .. }: &'p Field| {
            let first_list = later.len();
            if path.is_absolute {
                later.resize_with(first_list + path.steps.len() + 1, LaterValues::default);
            }
            let levels = vec![Level::default()];
            Column { matcher: Matcher::new(path), own: None, is_own: !path.is_absolute, levels, first_list }
        };
        Fields { columns: fields.iter().map(column).collect(), later, in_record: false, longest: 0 }
    }

    #[inline]
    pub fn start(&mut self, reader: &Reader<'_>, is_record: bool) {
        self.in_record |= is_record;
        for index in 0..self.columns.len() {
            let column = &mut self.columns[index];
            let goes_on = column.matcher.start(reader, is_record);
            if is_record {
                column.is_own = goes_on;
            } else if goes_on && !self.in_record {
                column.levels.push(Level::default());
            }
            if goes_on
                && let Some(found) = reader.attributes().find(|&a| column.matcher.wants(reader.depth(), a))
            {
                self.found(index, Found::of_attribute(found, reader));
            }
        }
    }

    /// Whether any field may take something from the elements within the one that has just started.
    #[inline]
    pub fn look_below(&self, depth: usize) -> bool {
        let mut matchers = self.columns.iter().map(|column| &column.matcher);
        matchers.any(|it| it.text.is_some() || (it.is_at(depth) && !it.is_whole(depth)))
    }

    pub fn default_attribute(&mut self, depth: usize, attribute: Attribute<'_>) {
        for index in 0..self.columns.len() {
            if self.columns[index].matcher.wants(depth, attribute) {
                self.found(index, Found::Text(attribute.value.to_owned()));
            }
        }
    }

    #[inline]
    pub fn text(&mut self, piece: &str) {
        for text in self.columns.iter_mut().filter_map(|column| column.matcher.text.as_mut()) {
            text.push_str(piece);
            self.longest = self.longest.max(text.len());
        }
    }

    /// An error is one of a temporary file.
    #[inline]
    pub fn end(&mut self, reader: &Reader<'_>) -> io::Result<()> {
        for index in 0..self.columns.len() {
            if self.columns[index].matcher.is_at(reader.depth()) {
                if let Some(found) = self.columns[index].matcher.end(reader) {
                    self.found(index, found);
                }
                if !self.in_record {
                    self.columns[index].leave_level(&mut self.later)?;
                }
            }
        }
        Ok(())
    }

    fn found(&mut self, index: usize, value: Found) {
        let column = &mut self.columns[index];
        if self.in_record && column.is_own {
            column.own.get_or_insert(value);
        } else {
            column.levels.iter_mut().for_each(|level| _ = level.value.get_or_insert_with(|| value.clone()));
        }
    }

    /// For each field, whether its path leads into the last record.
    pub fn are_own(&self) -> Vec<bool> {
        self.columns.iter().map(|column| column.is_own).collect()
    }

    /// The values of the record that has just ended, or that a fatal fault has cut short.
    pub fn end_record(&mut self) -> impl Iterator<Item = Found> {
        self.in_record = false;
        self.columns.iter_mut().map(|column| {
            let list = column.first_list + column.levels.len() - 1;
            match column.levels.last_mut().filter(|_| !column.is_own) {
                Some(Level { value: Some(value), .. }) => value.clone(),
                Some(level) => {
                    level.is_awaited = true;
                    Found::Later { list, index: self.later[list].count }
                }
                None => column.own.take().unwrap_or(Found::Null),
            }
        })
    }

    /// The first value of each field in the envelope, and the values that [`Found::Later`] points to.
    pub fn finish(mut self) -> io::Result<(Vec<Found>, Vec<LaterValues>)> {
        let mut first = Vec::new();
        for column in &mut self.columns {
            first.push(column.levels[0].value.clone().unwrap_or(Found::Null));
            (0..column.levels.len()).try_for_each(|_| column.leave_level(&mut self.later))?;
        }
        Ok((first, self.later))
    }
}

impl Column<'_> {
    fn leave_level(&mut self, later: &mut [LaterValues]) -> io::Result<()> {
        let Some(Level { value, is_awaited: true }) = self.levels.pop() else { return Ok(()) };
        let list = &mut later[self.first_list + self.levels.len()];
        list.count += 1;
        value.unwrap_or(Found::Null).write(&mut list.values)
    }
}
