//! The first pass: validating a document, and noting its records, fields and defaults.

use std::borrow::Cow;
use std::io;

use foldhash::HashSet;

use super::defaults::{Edit, Filler};
use super::envelope::Envelope;
use super::fields::{FieldSet, Fields, LaterValues, Values};
use super::notes::{Note, Start};
use super::path::RecordPath;
use super::possible::check_root;
use super::spill::Spill;
use crate::engine::{Document, Outcome, Validator, Verdict};
use crate::limits::{self, Limits};
use crate::message::{Condition, Id, Message, shown};
use crate::xml::{Attribute, Reader};
use crate::xsd::schema::{Schema, ValueConstraint};
use crate::xsd::validate::Observer;

/// What to note about a document while it is validated.
#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub record: Option<&'r RecordPath>,
    pub fields: &'r FieldSet,
    pub fills_defaults: bool,
    /// Whether to note the line and column of each record, for [`Record::place_in_file`](super::Record).
    pub notes_positions: bool,
    /// For a [rewrapped](super::rewrap) record, the number of elements around it. Those are not checked.
    pub wrappers: usize,
}

/// A document that has been validated, and can be cut.
#[derive(Debug)]
pub struct Surveyed {
    /// Of the whole document or, if it has records, of what is not in one.
    pub outcome: Outcome,
    /// The fields of the same.
    pub fields: Values,
    /// For each field, whether its path leads into the last record, and not past it.
    pub own_fields: Vec<bool>,
    pub record_count: u64,
    /// For a document without records, why its schema lets its root hold none, if that is so.
    pub holds_no_record: Option<String>,
    /// Whether any default is to be written in.
    pub has_edits: bool,
    /// Whether a rewrapped record may have been judged by another declaration than it had in its file.
    pub is_ambiguous: bool,
    pub(super) notes: Spill,
    /// By column and depth.
    pub(super) later_values: Vec<Vec<LaterValues>>,
    /// The messages that came after their record had ended, by the record's number.
    pub(super) late: Vec<(u64, Message)>,
    pub(super) doctype: String,
}

/// Validates a document. An error is one of a temporary file.
pub fn survey(validator: &Validator, document: Document<'_>, request: Request) -> io::Result<Surveyed> {
    let options = validator.options();
    let mut survey = Survey::new(request, options.max_messages.max(1), &options.limits);
    let outcome = validator.validate_observed(document, &mut survey);
    survey.conclude(outcome)
}

/// The messages of one row, up to `--max-messages`.
#[derive(Default)]
struct KeptMessages {
    messages: Vec<Message>,
    omitted: u64,
}

impl KeptMessages {
    fn has_fault(&self) -> bool {
        self.messages.iter().any(|message| message.condition >= Condition::Error)
    }

    fn push(&mut self, message: &Message, most: usize) {
        // Whether a record can be replayed depends on the kinds of its faults, so each kind is kept.
        if self.messages.len() < most || self.messages.iter().all(|kept| kept.id != message.id) {
            self.messages.push(message.clone());
        } else {
            self.omitted += 1;
        }
    }
}

/// The record being read.
struct OpenRecord {
    offset: u64,
    depth: usize,
    kept: KeptMessages,
}

struct Survey<'o> {
    request: Request<'o>,
    most_messages: usize,
    envelope: Option<Envelope<'o>>,
    fields: Fields<'o>,
    filler: Filler,
    record: Option<OpenRecord>,
    records: u64,
    /// The namespace and the local name of the root, if there may be records.
    root: (String, String),
    holds_no_record: Option<String>,
    /// The IDs of the messages that were given a place. Those of the others are about the whole document.
    placed_ids: HashSet<Cow<'static, str>>,
    has_edits: bool,
    is_ambiguous: bool,
    notes: Spill,
    /// The messages outside the open record, with offset and depth. They may belong to an earlier one.
    strays: Vec<(u64, usize, Message)>,
    /// Those that cannot.
    outside: KeptMessages,
    shallowest_record: usize,
    doctype: String,
    limits: &'o Limits,
    /// Why the document cannot be cut. From then on nothing more is noted.
    refusal: Option<Message>,
    error: Option<io::Error>,
}

impl<'o> Survey<'o> {
    fn new(request: Request<'o>, most_messages: usize, limits: &'o Limits) -> Self {
        Survey {
            request,
            most_messages,
            envelope: request.record.map(Envelope::new),
            fields: Fields::new(request.fields, limits),
            filler: Filler::default(),
            record: None,
            records: 0,
            root: Default::default(),
            holds_no_record: None,
            placed_ids: HashSet::default(),
            has_edits: false,
            is_ambiguous: false,
            notes: Spill::default(),
            strays: Vec::new(),
            outside: KeptMessages::default(),
            shallowest_record: usize::MAX,
            doctype: String::new(),
            limits,
            refusal: None,
            error: None,
        }
    }

    fn is_in_envelope(&self) -> bool {
        self.record.is_none() && self.envelope.is_some()
    }

    fn note(&mut self, note: &Note) {
        if self.error.is_none() && self.refusal.is_none() {
            self.error = note.write(&mut self.notes).err();
        }
    }

    fn edit(&mut self, reader: &Reader<'_>, edit: Edit) {
        self.refuse_entity(reader, "a default value");
        self.has_edits = true;
        self.note(&Note::Edit(edit));
    }

    fn refuse_entity(&mut self, reader: &Reader<'_>, what: &str) {
        if reader.is_in_entity() {
            let text = format!(
                "{} comes from an entity, so {what} has no place of its own: write the element out",
                shown(reader.name())
            );
            self.refusal.get_or_insert(Message::fatal("record.in-entity", text).at(reader.position()));
        }
    }

    /// Takes a start tag outside any record, and returns whether it starts one.
    fn start_outside(&mut self, reader: &Reader<'_>) -> bool {
        if !self.envelope.as_mut().is_some_and(|envelope| envelope.start(reader)) {
            return false;
        }
        self.refuse_entity(reader, "the record");
        if let Some(context) = self.envelope.as_mut().and_then(|envelope| envelope.context(reader)) {
            self.note(&Note::Context(context));
        }
        let (offset, depth) = (reader.span().start, reader.depth());
        if self.request.notes_positions {
            self.note(&Note::Position(reader.position()));
        }
        self.note(&Note::Start(Start { offset, name_end: offset + 1 + reader.name().len() as u64, depth }));
        self.record = Some(OpenRecord { offset, depth, kept: KeptMessages::default() });
        self.shallowest_record = self.shallowest_record.min(depth);
        true
    }

    fn end_record(&mut self, reader: &Reader<'_>, OpenRecord { offset, depth, kept }: OpenRecord) {
        let end = reader.span().end;
        if end - offset > self.limits.max_record_size as u64 {
            self.refusal
                .get_or_insert(too_large(self.limits.max_record_size).at(reader.position_at(depth - 1)));
        }
        self.records += 1;
        let (values, later) = self.fields.end_record();
        if !self.request.fields.columns.is_empty() && self.error.is_none() && self.refusal.is_none() {
            self.error = values.write(later, &mut self.notes).err();
        }
        let (KeptMessages { messages, omitted }, needs_doctype) = (kept, reader.needs_doctype_since(offset));
        self.note(&Note::End { offset: end, messages, omitted, needs_doctype });
    }

    /// Gives each stray message to the record that it lies in, or else to the envelope.
    fn place_strays(&mut self) -> io::Result<Vec<(u64, Message)>> {
        self.strays.sort_by_key(|&(offset, ..)| offset);
        let (mut strays, mut late) = (self.strays.drain(..).peekable(), Vec::new());
        let (mut notes, mut number, mut record) = (self.notes.read()?, 0, (0, 0));
        while strays.peek().is_some() {
            let end = match Note::read(&mut notes)? {
                Some(Note::Start(Start { offset, depth, .. })) => {
                    (number, record) = (number + 1, (offset, depth));
                    continue;
                }
                Some(Note::End { offset, .. }) => offset,
                Some(_) => continue,
                None => {
                    record = (u64::MAX, 0);
                    u64::MAX
                }
            };
            while let Some((offset, depth, message)) = strays.next_if(|&(offset, ..)| offset < end) {
                if offset >= record.0 && depth >= record.1 {
                    late.push((number, message));
                } else {
                    self.outside.push(&message, self.most_messages);
                }
            }
        }
        Ok(late)
    }

    fn conclude(mut self, mut outcome: Outcome) -> io::Result<Surveyed> {
        self.error.take().map_or(Ok(()), Err)?;
        self.refusal = self.refusal.take().or(self.fields.refusal.take());
        let is_read_whole = outcome.messages.iter().all(|message| message.condition < Condition::Fatal);
        if let Some(refusal) = self.refusal.take().filter(|_| is_read_whole) {
            outcome.verdict = Verdict::Refused;
            outcome.messages.push(refusal);
        }
        let late = if self.request.record.is_some() { self.place_strays()? } else { Vec::new() };
        if self.request.record.is_some() && (outcome.is_ok() || outcome.verdict == Verdict::Invalid) {
            self.separate_envelope(&mut outcome);
        }
        let own_fields = self.fields.are_own();
        let (fields, later_values) = self.fields.finish(self.request.record.is_some())?;
        let Survey {
            records: record_count, holds_no_record, has_edits, is_ambiguous, notes, doctype, ..
        } = self;
        Ok(Surveyed {
            outcome,
            fields,
            own_fields,
            record_count,
            holds_no_record,
            has_edits,
            is_ambiguous,
            notes,
            later_values,
            late,
            doctype,
        })
    }

    /// Turns the `outcome` of a file into that of its envelope.
    fn separate_envelope(&mut self, outcome: &mut Outcome) {
        let is_unplaced = |message: &Message| !self.placed_ids.contains(&message.id);
        let has_unplaced_fault =
            outcome.messages.iter().any(|it| it.condition >= Condition::Error && is_unplaced(it));
        if !self.outside.has_fault() && !has_unplaced_fault {
            outcome.messages.retain(is_unplaced);
            outcome.omitted = self.outside.omitted + self.outside.messages.len() as u64;
            if outcome.verdict == Verdict::Invalid {
                outcome.verdict = Verdict::Valid;
            }
        }
        // No number of the records' messages may crowd out the envelope's own.
        let crowded_out: Vec<_> =
            self.outside.messages.drain(..).filter(|it| !outcome.messages.contains(it)).collect();
        outcome.omitted = outcome.omitted.saturating_sub(crowded_out.len() as u64);
        outcome.messages.extend(crowded_out);
    }
}

fn too_large(limit: usize) -> Message {
    limits::exceeded(Id::RecordSize.as_str(), "a record", limit, "max-record-size")
}

impl Observer for Survey<'_> {
    fn restart(&mut self) {
        *self = Survey::new(self.request, self.most_messages, self.limits);
    }

    fn judges_parts(&self) -> bool {
        self.request.record.is_some()
    }

    fn is_around_parts(&self) -> bool {
        self.judges_parts() && self.record.is_none()
    }

    fn unchecked_depth(&self) -> usize {
        self.request.wrappers
    }

    fn ambiguous_declaration(&mut self) {
        self.is_ambiguous = true;
    }

    fn start(&mut self, reader: &Reader<'_>) -> bool {
        if reader.depth() == 1 && self.request.record.is_some() {
            self.root = (reader.namespace().to_owned(), reader.local().to_owned());
            self.doctype = reader.doctype().unwrap_or_default().to_owned();
        }
        let is_record = match self.request.record {
            Some(_) => self.record.is_none() && self.start_outside(reader),
            None => reader.depth() == 1,
        };
        let looks_below = self.fields.start(reader, is_record);
        let wants_all = self.request.fills_defaults || self.is_in_envelope();
        if wants_all {
            self.filler.start(reader);
        }
        wants_all || looks_below
    }

    fn default_attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        value: &ValueConstraint,
    ) {
        self.fields
            .default_attribute(reader, Attribute { namespace, local, name: local, value: &value.lexical });
        if self.request.fills_defaults || self.is_in_envelope() {
            let edit = self.filler.attribute(reader, namespace, local, value);
            if let (None, Some(envelope)) = (&self.record, &mut self.envelope) {
                envelope.add(&edit.text);
            }
            if self.request.fills_defaults {
                self.edit(reader, edit);
            }
        }
    }

    fn text(&mut self, text: &str) {
        self.fields.text(text);
    }

    fn default_text(&mut self, reader: &Reader<'_>, value: &ValueConstraint) {
        self.text(&value.lexical);
        if self.request.fills_defaults && !value.lexical.is_empty() {
            self.filler.content(reader, value).into_iter().for_each(|edit| self.edit(reader, edit));
        }
    }

    fn end(&mut self, reader: &Reader<'_>) {
        if let Err(error) = self.fields.end(reader) {
            self.error.get_or_insert(error);
        }
        match (self.record.take_if(|record| record.depth == reader.depth()), &mut self.envelope) {
            (Some(record), _) => self.end_record(reader, record),
            (None, Some(envelope)) if self.record.is_none() => envelope.end(),
            _ => {}
        }
    }

    fn finish(&mut self, schema: &Schema) {
        if let Some(path) = self.request.record.filter(|_| self.records == 0) {
            self.holds_no_record = check_root(schema, (&self.root.0, &self.root.1), path).err();
        }
    }

    fn message(&mut self, message: &Message, offset: u64, depth: usize) {
        self.placed_ids.insert(message.id.clone());
        match &mut self.record {
            _ if self.request.record.is_none() => {}
            Some(record) if offset >= record.offset && depth >= record.depth => {
                record.kept.push(message, self.most_messages);
            }
            // Once the envelope has a fault the whole file is rejected, and it no longer matters where the others lie.
            _ if depth < self.shallowest_record || self.outside.has_fault() => {
                self.outside.push(message, self.most_messages);
            }
            _ => self.strays.push((offset, depth, message.clone())),
        }
    }
}
