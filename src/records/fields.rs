//! The values that field paths find as a document streams by.

use super::path::{Field, FieldPath};
use crate::xml::{Attribute, Reader};
use crate::xsd::schema::XSI_NAMESPACE;

/// Follows one path through the open elements.
pub(super) struct Matcher<'p> {
    path: &'p FieldPath,
    /// The depth that the path starts from, and that down to which the open elements match it.
    span: Option<(usize, usize)>,
    /// The text so far of the element that the whole path matches.
    pub text: Option<String>,
}

impl<'p> Matcher<'p> {
    pub fn new(path: &'p FieldPath) -> Self {
        Matcher { path, span: path.is_absolute.then_some((0, 0)), text: None }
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

    /// Returns the element's text, if the path matches it.
    #[inline]
    pub fn end(&mut self, depth: usize) -> Option<String> {
        let (from, _) = self.span.filter(|_| self.is_at(depth))?;
        self.span = (from < depth).then_some((from, depth - 1));
        self.text.take()
    }
}

/// The value of a record's field.
pub enum Found {
    Now(Option<String>),
    /// It is in the envelope, further on: see [`Fields::finish`].
    Later(usize),
}

/// The first match within one open element of the envelope that the path goes through.
#[derive(Default)]
struct Level {
    value: Option<String>,
    /// Where the records that came before the value will look for it.
    later: Option<usize>,
}

struct Column<'p> {
    matcher: Matcher<'p>,
    /// The first match within the current record.
    own: Option<String>,
    /// Whether the path goes into the current record, rather than past it.
    is_own: bool,
    /// By depth, from the document itself on. A record gets the value nearest to it, so that an
    /// entry has the account of its own statement.
    levels: Vec<Level>,
}

/// The fields of a document and of its records.
pub struct Fields<'p> {
    columns: Vec<Column<'p>>,
    later: Vec<Option<String>>,
    in_record: bool,
    /// The size of the longest text being collected.
    pub longest: usize,
}

impl<'p> Fields<'p> {
    pub fn new(fields: &'p [Field]) -> Self {
        let column = |field: &'p Field| Column {
            matcher: Matcher::new(&field.path),
            own: None,
            is_own: false,
            levels: vec![Level::default()],
        };
        Fields {
            columns: fields.iter().map(column).collect(),
            later: Vec::new(),
            in_record: false,
            longest: 0,
        }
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
                self.found(index, found.value.to_owned());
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
                self.found(index, attribute.value.to_owned());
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

    #[inline]
    pub fn end(&mut self, depth: usize) {
        for index in 0..self.columns.len() {
            if self.columns[index].matcher.is_at(depth) {
                if let Some(text) = self.columns[index].matcher.end(depth) {
                    self.found(index, text);
                }
                if !self.in_record {
                    self.columns[index].levels.pop();
                }
            }
        }
    }

    fn found(&mut self, index: usize, value: String) {
        let column = &mut self.columns[index];
        if self.in_record && column.is_own {
            column.own.get_or_insert(value);
            return;
        }
        for level in column.levels.iter_mut().filter(|level| level.value.is_none()) {
            level.value = Some(value.clone());
            if let Some(later) = level.later {
                self.later[later] = Some(value.clone());
            }
        }
    }

    /// The values of the record that has just ended, or that a fatal fault has cut short.
    pub fn end_record(&mut self) -> impl Iterator<Item = Found> {
        self.in_record = false;
        self.columns.iter_mut().map(|column| match column.levels.last_mut() {
            Some(Level { value: None, later }) if !column.is_own => {
                Found::Later(*later.get_or_insert_with(|| {
                    self.later.push(None);
                    self.later.len() - 1
                }))
            }
            Some(level) if !column.is_own => Found::Now(level.value.clone()),
            _ => Found::Now(column.own.take()),
        })
    }

    /// The values in the envelope, and those that [`Found::Later`] points to.
    pub fn finish(self) -> (Vec<Option<String>>, Vec<Option<String>>) {
        let first = |column: Column<'_>| column.levels.into_iter().next().and_then(|level| level.value);
        (self.columns.into_iter().map(first).collect(), self.later)
    }
}
