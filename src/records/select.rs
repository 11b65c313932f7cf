//! All the values that a path has in one row's document, as a field would find the first.

use std::path::Path;

use super::envelope::{has_unknown_root, rewrap};
use super::fields::{Found, Matcher};
use super::path::{FieldPath, Step};
use crate::engine::{Document, Outcome, Validator, Verdict};
use crate::limits::Limits;
use crate::message::{Message, shown};
use crate::xml::{Attribute, Event, Fatal, Input, Reader};
use crate::xsd::schema::ValueConstraint;
use crate::xsd::validate::Observer;

/// A question about one document. An error is a text for the one who asked.
pub struct Query<'q> {
    pub path: &'q FieldPath,
    /// The start tags that the document stood in, if it is a record.
    pub envelope: &'q str,
    pub limits: &'q Limits,
}

impl Query<'_> {
    /// The values as they are written.
    pub fn read(&self, input: Input<'_>) -> Result<Vec<String>, String> {
        self.answer(|selection| selection.read(Reader::new(input, self.limits)))
    }

    /// The values with the schema's defaults, which only validating the document again can tell.
    pub fn validate(&self, validator: &Validator, document: Document<'_>) -> Result<Vec<String>, String> {
        self.answer(|selection| read_through(selection.validate(validator, document, 0)))
    }

    /// The same for a record, whose declaration depends on the elements around it.
    pub fn validate_record(
        &self,
        validator: &Validator,
        record: Input<'_>,
        base: Option<&Path>,
    ) -> Result<Vec<String>, String> {
        self.answer(|selection| {
            let wrapped = rewrap(record, self.envelope, self.limits)?;
            let mut validate = |text: &str, wrappers| {
                selection.validate(
                    validator,
                    base.into_iter().fold(Document::text(text), Document::base),
                    wrappers,
                )
            };
            let outcome = validate(&wrapped.text, wrapped.depth);
            read_through(if has_unknown_root(&outcome) { validate(&wrapped.bare, 0) } else { outcome })
        })
    }

    /// Follows an absolute path down the envelope, and lets `search` do what is left of it in the document.
    fn answer(
        &self,
        search: impl FnOnce(&mut Selection) -> Result<(), Fatal>,
    ) -> Result<Vec<String>, String> {
        let mut tags = if self.path.is_absolute { self.envelope.as_bytes() } else { &[] };
        let (length, mut steps) = (tags.len() as u64, &self.path.steps[..]);
        let (mut reader, mut end) = (Reader::new(Input::Text(&mut tags), self.limits), 0);
        while end < length {
            reader.next_tag().map_err(|fatal| format!("the record's envelope is damaged: {fatal}"))?;
            end = reader.span().end;
            match (steps, &self.path.attribute) {
                // No part of a file with another root has a match.
                ([step, ..], _) if !step.takes_element(&reader) && reader.depth() == 1 => {
                    return Ok(Vec::new());
                }
                ([step], Some(name)) if step.takes_element(&reader) => {
                    let found = reader.attributes().filter(|&it| name.takes_attribute(it));
                    return Ok(found.map(|it| it.value.to_owned()).collect());
                }
                ([step, rest @ ..], _) if step.takes_element(&reader) && !rest.is_empty() => steps = rest,
                _ => return Err(self.out_of_reach()),
            }
        }
        let root = if self.path.is_absolute { steps.split_off_first() } else { None };
        let inner = self.path.relative(steps);
        let mut selection = Selection::new(root, &inner, 0);
        search(&mut selection).map_err(|fatal| fatal.to_string())?;
        if length > 0 && selection.is_root == Some(false) {
            return Err(self.out_of_reach());
        }
        let text = |found| match found {
            Found::Text(text) => Some(Ok(text)),
            Found::Incomplete(why) => Some(Err(why.text)),
            Found::Null | Found::Later { .. } => None,
        };
        selection.values.into_iter().filter_map(text).collect()
    }

    fn out_of_reach(&self) -> String {
        format!(
            "{0} leads outside the record, where the row has only the start tags around it; take it with --field NAME={0}",
            shown(&self.path.to_string())
        )
    }
}

/// Faults have been told by the stage that validates. Only one that cut the reading short matters here.
fn read_through(mut outcome: Outcome) -> Result<(), Fatal> {
    let is_cut_short = matches!(outcome.verdict, Verdict::Malformed | Verdict::Refused);
    outcome.messages.pop().filter(|_| is_cut_short).map_or(Ok(()), |fault| Err(fault.into()))
}

struct Selection<'p> {
    /// What the path asks of the root element, if it is absolute.
    root: Option<&'p Step>,
    /// The path from the root element on.
    path: &'p FieldPath,
    /// How many elements have been put around the root.
    wrappers: usize,
    matcher: Matcher<'p>,
    /// Whether the root element passed, once it has come.
    is_root: Option<bool>,
    values: Vec<Found>,
}

impl<'p> Selection<'p> {
    fn new(root: Option<&'p Step>, path: &'p FieldPath, wrappers: usize) -> Self {
        Selection { root, path, wrappers, matcher: Matcher::new(path), is_root: None, values: Vec::new() }
    }

    fn read(&mut self, mut reader: Reader<'_>) -> Result<(), Fatal> {
        loop {
            match if self.matcher.text.is_some() { reader.next()? } else { reader.next_tag()? } {
                Event::Start => _ = self.start(&reader),
                Event::Text => self.text(reader.text()),
                Event::End => self.end(&reader),
                Event::Done => return Ok(()),
            }
        }
    }

    fn validate(&mut self, validator: &Validator, document: Document<'_>, wrappers: usize) -> Outcome {
        *self = Selection::new(self.root, self.path, wrappers);
        validator.validate_observed(document, self)
    }

    fn attribute(&mut self, reader: &Reader<'_>, attribute: Attribute<'_>) {
        if self.matcher.wants(reader.depth(), attribute) {
            self.values.push(Found::of_attribute(attribute, reader));
        }
    }
}

impl Observer for Selection<'_> {
    fn restart(&mut self) {
        *self = Selection::new(self.root, self.path, self.wrappers);
    }

    fn unchecked_depth(&self) -> usize {
        self.wrappers
    }

    fn start(&mut self, reader: &Reader<'_>) -> bool {
        let is_origin = reader.depth() == self.wrappers + 1
            && *self.is_root.insert(self.root.is_none_or(|step| step.takes_element(reader)));
        if self.matcher.start(reader, is_origin) {
            reader.attributes().for_each(|attribute| self.attribute(reader, attribute));
        }
        true
    }

    fn default_attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        value: &ValueConstraint,
    ) {
        self.attribute(reader, Attribute { namespace, local, name: local, value: &value.lexical });
    }

    fn text(&mut self, piece: &str) {
        self.matcher.text.iter_mut().for_each(|text| text.push_str(piece));
    }

    fn default_text(&mut self, _: &Reader<'_>, value: &ValueConstraint) {
        self.text(&value.lexical);
    }

    fn end(&mut self, reader: &Reader<'_>) {
        self.values.extend(self.matcher.end(reader));
    }

    fn message(&mut self, _: &Message, _: u64, _: usize) {}
}
