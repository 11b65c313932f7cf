//! The first pass: validating a document, and noting its records, fields and defaults.

use std::io;

use super::RecordOptions;
use super::defaults::{Edit, Filler};
use super::envelope::Envelope;
use super::fields::{Fields, Found};
use super::notes::{Note, Notes};
use super::path::RecordPath;
use crate::engine::{Document, Outcome, Validator, Verdict};
use crate::limits;
use crate::message::{Condition, Message, shown};
use crate::xml::{Attribute, Reader};
use crate::xsd::schema::ValueConstraint;
use crate::xsd::validate::Observer;

/// A document that has been validated, and can be cut.
pub struct Surveyed {
    /// Of the whole document or, if it has records, of what is not in one.
    pub outcome: Outcome,
    /// The fields of the same.
    pub fields: Vec<Option<String>>,
    pub records: u64,
    /// Whether any record has a message.
    pub has_faulty_records: bool,
    /// Whether any default is to be written in.
    pub has_edits: bool,
    /// Whether a lone record may have been judged by another declaration than it had in its file.
    pub is_ambiguous: bool,
    pub(super) notes: Notes,
    pub(super) later_fields: Vec<Option<String>>,
    /// The messages that came after their record had ended, by the record's number.
    pub(super) late: Vec<(u64, Message)>,
    /// A record may use what the internal subset declares, so each gets a copy.
    pub(super) doctype: String,
}

/// Validates a document. With `lone_depth` it is one record, [rewrapped](super::rewrap) in that many
/// elements. An error is one of the temporary file.
pub fn survey(
    validator: &Validator,
    document: Document<'_>,
    options: &RecordOptions,
    lone_depth: Option<usize>,
) -> io::Result<Surveyed> {
    let (lone, unchecked) =
        (lone_depth.map(|depth| RecordPath::at_depth(depth + 1)), lone_depth.unwrap_or(0));
    let path = lone.as_ref().or(options.record.as_ref());
    let settings =
        Settings { options, path, unchecked, most_messages: validator.options().max_messages.max(1) };
    let mut survey = Survey::new(settings);
    let outcome = validator.validate_observed(document, &mut survey);
    survey.finish(outcome, validator.options().limits.max_record_size)
}

#[derive(Clone, Copy)]
struct Settings<'o> {
    options: &'o RecordOptions,
    path: Option<&'o RecordPath>,
    unchecked: usize,
    most_messages: usize,
}

/// The messages of one row.
#[derive(Default)]
struct Told {
    messages: Vec<Message>,
    omitted: u64,
}

impl Told {
    fn push(&mut self, message: &Message, most: usize) {
        // Whether a record can be replayed hangs on the kinds of its faults, so each kind is kept.
        if self.messages.len() < most || self.messages.iter().all(|kept| kept.id != message.id) {
            self.messages.push(message.clone());
        } else {
            self.omitted += 1;
        }
    }
}

/// The record being read.
struct Open {
    offset: u64,
    depth: usize,
    told: Told,
}

struct Survey<'o> {
    settings: Settings<'o>,
    envelope: Option<Envelope<'o>>,
    fields: Fields<'o>,
    filler: Filler,
    record: Option<Open>,
    records: u64,
    has_faulty_records: bool,
    has_edits: bool,
    is_ambiguous: bool,
    notes: Notes,
    /// The messages outside the open record, with offset and depth. They may belong to an earlier one.
    strays: Vec<(u64, usize, Message)>,
    /// Those that cannot.
    outside: Told,
    shallowest_record: usize,
    doctype: String,
    most_size: usize,
    /// Why the document cannot be cut. From then on nothing more is noted.
    refusal: Option<Message>,
    error: Option<io::Error>,
}

impl<'o> Survey<'o> {
    fn new(settings: Settings<'o>) -> Self {
        Survey {
            settings,
            envelope: settings.path.map(Envelope::new),
            fields: Fields::new(&settings.options.field),
            filler: Filler::default(),
            record: None,
            records: 0,
            has_faulty_records: false,
            has_edits: false,
            is_ambiguous: false,
            notes: Notes::default(),
            strays: Vec::new(),
            outside: Told::default(),
            shallowest_record: usize::MAX,
            doctype: String::new(),
            most_size: usize::MAX,
            refusal: None,
            error: None,
        }
    }

    fn is_in_envelope(&self) -> bool {
        self.record.is_none() && self.envelope.is_some()
    }

    fn note(&mut self, note: &Note) {
        if self.error.is_none() && self.refusal.is_none() {
            self.error = self.notes.push(note).err();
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
        self.note(&Note::Start { offset, name_end: offset + 1 + reader.name().len() as u64, depth });
        self.record = Some(Open { offset, depth, told: Told::default() });
        self.shallowest_record = self.shallowest_record.min(depth);
        true
    }

    fn end_record(&mut self, reader: &Reader<'_>, Open { offset, depth, told }: Open) {
        let end = reader.span().end;
        if end - offset > self.most_size as u64 {
            self.refusal
                .get_or_insert(too_large("a record", self.most_size).at(reader.position_at(depth - 1)));
        }
        self.records += 1;
        self.has_faulty_records |= !told.messages.is_empty();
        let fields = self.fields.end_record().collect();
        self.note(&Note::End { offset: end, fields, messages: told.messages, omitted: told.omitted });
    }

    /// Gives each stray message to the record that it lies in, or else to the envelope.
    fn place_strays(&mut self) -> io::Result<Vec<(u64, Message)>> {
        self.strays.sort_by_key(|&(offset, ..)| offset);
        let (mut strays, mut late) = (self.strays.drain(..).peekable(), Vec::new());
        let (mut notes, mut number, mut record) = (self.notes.read()?, 0, (0, 0));
        while strays.peek().is_some() {
            let end = match notes.next()? {
                Some(Note::Start { offset, depth, .. }) => {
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
                    self.outside.push(&message, self.settings.most_messages);
                }
            }
        }
        Ok(late)
    }

    fn finish(mut self, mut outcome: Outcome, most_size: usize) -> io::Result<Surveyed> {
        self.error.take().map_or(Ok(()), Err)?;
        if self.fields.longest > most_size {
            self.refusal.get_or_insert(too_large("a field", most_size));
        }
        let is_judged = matches!(outcome.verdict, Verdict::Valid | Verdict::WellFormed | Verdict::Invalid);
        if let Some(refusal) = self.refusal.take().filter(|_| is_judged) {
            outcome.verdict = Verdict::Refused;
            outcome.messages.push(refusal);
        }
        let mut late = Vec::new();
        if let Some(path) = self.settings.path {
            late = self.place_strays()?;
            let is_envelope_sound =
                self.outside.messages.is_empty() && (self.has_faulty_records || !late.is_empty());
            if outcome.verdict == Verdict::Invalid && is_envelope_sound {
                outcome.messages.retain(|message| message.condition == Condition::Warning);
                (outcome.verdict, outcome.omitted) = (Verdict::Valid, 0);
            } else if outcome.verdict == Verdict::Invalid {
                // The envelope's faults are why the file is rejected, so no number of others may crowd them out.
                let crowded_out: Vec<_> =
                    self.outside.messages.drain(..).filter(|m| !outcome.messages.contains(m)).collect();
                outcome.omitted = outcome.omitted.saturating_sub(crowded_out.len() as u64);
                outcome.messages.extend(crowded_out);
            }
            if self.records == 0 && (outcome.is_ok() || outcome.verdict == Verdict::Invalid) {
                let text = format!("no element matches the record path {}", shown(&path.to_string()));
                outcome.messages.push(Message::warning("record.none", text));
            }
        }
        let own: Option<Vec<_>> = self.settings.path.is_none().then(|| self.fields.end_record().collect());
        let (in_envelope, later_fields) = self.fields.finish();
        let fields =
            own.map_or(in_envelope, |own| own.into_iter().map(|found| found.value(&later_fields)).collect());
        let Survey { records, has_edits, is_ambiguous, notes, doctype, .. } = self;
        let has_faulty_records = self.has_faulty_records || !late.is_empty();
        Ok(Surveyed {
            outcome,
            fields,
            records,
            has_faulty_records,
            has_edits,
            is_ambiguous,
            notes,
            later_fields,
            late,
            doctype,
        })
    }
}

impl Found {
    pub(super) fn value(self, later: &[Option<String>]) -> Option<String> {
        match self {
            Found::Now(value) => value,
            Found::Later(index) => later[index].clone(),
        }
    }
}

fn too_large(what: &str, limit: usize) -> Message {
    limits::exceeded("limit.record-size", what, limit, "max-record-size")
}

impl Observer for Survey<'_> {
    fn restart(&mut self) {
        *self = Survey::new(self.settings);
    }

    fn unchecked_depth(&self) -> usize {
        self.settings.unchecked
    }

    fn ambiguous_declaration(&mut self) {
        self.is_ambiguous = true;
    }

    fn start(&mut self, reader: &Reader<'_>) -> bool {
        if reader.depth() == 1 {
            self.most_size = reader.limits().max_record_size;
            self.doctype = self.settings.path.and(reader.doctype()).unwrap_or_default().to_owned();
        }
        let is_record = match self.settings.path {
            Some(_) => self.record.is_none() && self.start_outside(reader),
            None => reader.depth() == 1,
        };
        self.fields.start(reader, is_record);
        let wants_all = self.settings.options.fill_defaults || self.is_in_envelope();
        if wants_all {
            self.filler.start(reader);
        }
        wants_all || self.fields.look_below(reader.depth())
    }

    fn default_attribute(
        &mut self,
        reader: &Reader<'_>,
        namespace: &str,
        local: &str,
        value: &ValueConstraint,
    ) {
        self.fields.default_attribute(
            reader.depth(),
            Attribute { namespace, local, name: local, value: &value.lexical },
        );
        if self.settings.options.fill_defaults || self.is_in_envelope() {
            let edit = self.filler.attribute(reader, namespace, local, value);
            if let (None, Some(envelope)) = (&self.record, &mut self.envelope) {
                envelope.add(&edit.text);
            }
            if self.settings.options.fill_defaults {
                self.edit(reader, edit);
            }
        }
    }

    fn text(&mut self, text: &str) {
        if self.fields.longest <= self.most_size {
            self.fields.text(text);
        }
    }

    fn default_text(&mut self, reader: &Reader<'_>, value: &ValueConstraint) {
        self.text(&value.lexical);
        if self.settings.options.fill_defaults && !value.lexical.is_empty() {
            self.filler.content(reader, value).into_iter().for_each(|edit| self.edit(reader, edit));
        }
    }

    fn end(&mut self, reader: &Reader<'_>) {
        self.fields.end(reader.depth());
        match (self.record.take_if(|record| record.depth == reader.depth()), &mut self.envelope) {
            (Some(record), _) => self.end_record(reader, record),
            (None, Some(envelope)) if self.record.is_none() => envelope.end(),
            _ => {}
        }
    }

    fn message(&mut self, message: &Message, offset: u64, depth: usize) {
        match &mut self.record {
            _ if self.settings.path.is_none() => {}
            Some(record) if offset >= record.offset && depth >= record.depth => {
                record.told.push(message, self.settings.most_messages);
            }
            // Once the envelope has a fault the whole file is rejected, and it no longer matters where the others lie.
            _ if depth < self.shallowest_record || !self.outside.messages.is_empty() => {
                self.outside.push(message, self.settings.most_messages);
            }
            _ => self.strays.push((offset, depth, message.clone())),
        }
    }
}
