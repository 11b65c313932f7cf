//! The second pass: going through a document's records by the notes of the first, and copying its text.

use std::collections::hash_map::Entry;
use std::io::{self, BufRead, Write};
use std::iter::Peekable;
use std::rc::Rc;

use foldhash::HashMap;

use super::defaults::Edit;
use super::envelope::{Context, Insertion};
use super::fields::{Later, Values};
use super::notes::{Note, Start};
use super::spill::SpillReader;
use super::survey::Surveyed;
use crate::engine::{Outcome, Verdict};
use crate::message::{Condition, Id, Message, Position};
use crate::xml::{Decoded, Input};

/// One record of a document.
pub struct Record<'s> {
    /// From 1.
    pub number: u64,
    pub outcome: Outcome,
    pub fields: Values,
    pub context: Rc<Context>,
    /// The DOCTYPE that its fragment starts with, if it needs one.
    pub doctype: &'s str,
    position: Option<Position>,
    start: Start,
    end: u64,
    edits: Vec<Edit>,
}

impl Record<'_> {
    /// Whether `message` is about the record's place in its file, which the record alone does not show.
    pub fn depends_on_file(&self, message: &Message) -> bool {
        let is_of_record = |path: &String| path.matches('/').count() == self.start.depth;
        [Id::DuplicateKey, Id::KeyRef, Id::DuplicateId, Id::IdRef].into_iter().any(|id| message.is(id))
            || message.assertion.as_ref().is_some_and(|it| it.provenance.outermost < self.start.depth)
            || (message.is(Id::UnexpectedElement) && message.path.as_ref().is_some_and(is_of_record))
    }

    /// The record's [fragment](Cutter::fragment), with the schema's default values written in.
    pub fn with_defaults(&self, mut fragment: String) -> String {
        if self.edits.is_empty() {
            return fragment;
        }
        let added = (self.doctype.len() + self.context.declarations.len()) as u64;
        let (plain, mut copied) = (std::mem::take(&mut fragment), 0);
        for Edit { offset, length, text } in &self.edits {
            let at = (offset - self.start.offset + added) as usize;
            fragment.extend([&plain[copied..at], text]);
            copied = at + *length as usize;
        }
        fragment + &plain[copied..]
    }

    /// Turns places in the record's `fragment` into places in its file.
    pub fn place_in_file(&self, fragment: &str, messages: &mut [Message]) {
        let Some(in_file) = self.position else { return };
        let name_end = self.doctype.len() + (self.start.name_end - self.start.offset) as usize;
        Insertion::new(&fragment[..name_end], &self.context.declarations).undo(messages);
        let start = Insertion::new(self.doctype, "").at;
        for at in messages.iter_mut().filter(|it| it.file.is_none()).filter_map(|it| it.position.as_mut()) {
            let within = start.max(*at);
            at.line = within.line - start.line + in_file.line;
            if within.line == start.line {
                at.column = within.column - start.column + in_file.column;
            }
        }
    }
}

/// The records of a surveyed document, in order.
pub struct Records<'s> {
    surveyed: &'s Surveyed,
    notes: SpillReader<'s>,
    late: Peekable<std::slice::Iter<'s, (u64, Message)>>,
    /// For each list of [`Later`] values: its reader, how many it has read, and the last of them.
    later: HashMap<(usize, usize), (SpillReader<'s>, u64, Values)>,
    number: u64,
    context: Rc<Context>,
}

impl Surveyed {
    /// There must be one reader at a time.
    pub fn records(&self) -> io::Result<Records<'_>> {
        let (notes, late) = (self.notes.read()?, self.late.iter().peekable());
        Ok(Records {
            surveyed: self,
            notes,
            late,
            later: HashMap::default(),
            number: 0,
            context: Rc::default(),
        })
    }

    /// Writes `input`, which must be the document that was surveyed, with its default values. A document with
    /// records comes out in UTF-8, and any other in its own encoding.
    ///
    /// `decide` says what becomes of each record, and `left_out` gets the fragments of those that are dropped.
    pub fn rewrite(
        &self,
        input: Input,
        out: &mut dyn Write,
        decide: &mut dyn FnMut() -> io::Result<Fate>,
        left_out: &mut dyn FnMut(&Record, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut records, mut text) = (self.records()?, Cutter::new(input));
        let mut out = if self.record_count > 0 {
            text.offset = text.decoded.copy_declaration_as_utf8(out)?;
            Box::new(out)
        } else {
            text.decoded.encoder(out)?
        };
        while let Some(record) = records.advance(&mut |edit| text.apply(edit, &mut out))? {
            match decide()? {
                Fate::Kept => record.edits.iter().try_for_each(|edit| text.apply(edit, &mut out))?,
                Fate::Replaced(fragment) => {
                    let (offset, text_alone) = (record.start.offset, fragment[record.doctype.len()..].into());
                    text.apply(&Edit { offset, length: record.end - offset, text: text_alone }, &mut out)?;
                }
                Fate::Dropped => {
                    text.copy_to(record.start.offset, &mut out)?;
                    left_out(&record, &text.fragment(&record)?)?;
                }
            }
        }
        text.decoded.copy_rest(&mut out)?;
        out.flush()
    }
}

/// What becomes of a record when its file is rewritten.
pub enum Fate {
    Kept,
    /// This fragment takes its place.
    Replaced(String),
    Dropped,
}

impl<'s> Records<'s> {
    pub fn next(&mut self) -> io::Result<Option<Record<'s>>> {
        self.advance(&mut |_| Ok(()))
    }

    /// Reads the notes up to the end of the next record. The edits before that record go to `on_edit`.
    fn advance(
        &mut self,
        on_edit: &mut dyn FnMut(&Edit) -> io::Result<()>,
    ) -> io::Result<Option<Record<'s>>> {
        let (mut start, mut position, mut edits) = (None, None, Vec::new());
        let mut fields = Values::default();
        while let Some(note) = Note::read(&mut self.notes)? {
            match note {
                Note::Context(context) => self.context = Rc::new(context),
                Note::Position(at) => position = Some(at),
                Note::Start(tag) => start = Some(tag),
                Note::Edit(edit) if start.is_some() => edits.push(edit),
                Note::Edit(edit) => on_edit(&edit)?,
                Note::Values(own, later) => fields = self.completed(own, &later)?,
                Note::End { offset: end, messages, omitted, needs_doctype } => {
                    self.number += 1;
                    let outcome = self.outcome(messages, omitted);
                    let doctype = if needs_doctype { &self.surveyed.doctype[..] } else { "" };
                    let (number, context, start) =
                        (self.number, self.context.clone(), start.unwrap_or_default());
                    return Ok(Some(Record {
                        number,
                        outcome,
                        fields,
                        context,
                        doctype,
                        position,
                        start,
                        end,
                        edits,
                    }));
                }
            }
        }
        Ok(None)
    }

    /// A record's `own` values, with those from its envelope in their places.
    fn completed(&mut self, mut own: Values, later: &[Later]) -> io::Result<Values> {
        for &Later { column, depth, index } in later {
            let (reader, count, last) = match self.later.entry((column, depth)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert((
                    self.surveyed.later_values[column][depth].values.read()?,
                    0,
                    Values::default(),
                )),
            };
            while *count <= index {
                reader.kind()?;
                (*last, *count) = (Values::read(reader)?.0, *count + 1);
            }
            let at: usize = own.iter().take(column).map(<[u8]>::len).sum();
            own.bytes.splice(at..at, last.bytes.iter().copied());
            own.faults.extend_from_slice(&last.faults);
        }
        Ok(own)
    }

    fn outcome(&mut self, mut messages: Vec<Message>, omitted: u64) -> Outcome {
        while let Some((_, message)) = self.late.next_if(|(number, _)| *number == self.number) {
            messages.push(message.clone());
        }
        // Rules count only for what the XSD accepts.
        if messages.iter().any(|it| it.assertion.is_none() && it.condition >= Condition::Error) {
            messages.retain(|message| message.assertion.is_none());
        }
        messages.sort_by_key(|message| message.position);
        let whole = &self.surveyed.outcome;
        let verdict = match whole.verdict {
            _ if messages.iter().any(|message| message.condition >= Condition::Error) => Verdict::Invalid,
            Verdict::WellFormed => Verdict::WellFormed,
            _ => Verdict::Valid,
        };
        Outcome { verdict, messages, omitted, schema: whole.schema.clone(), unchecked: Vec::new() }
    }
}

/// Copies text out of a document, from its start towards its end.
pub struct Cutter<'i> {
    decoded: Decoded<'i>,
    offset: u64,
}

impl<'i> Cutter<'i> {
    /// `input` must be the document that was surveyed.
    pub fn new(input: Input<'i>) -> Self {
        Cutter { decoded: Decoded::new(input), offset: 0 }
    }

    /// The record as a document of its own, which declares the namespaces that it inherited.
    pub fn fragment(&mut self, Record { context, doctype, start, end, .. }: &Record) -> io::Result<String> {
        let mut out = Vec::with_capacity((end - start.offset) as usize + context.declarations.len());
        out.extend(doctype.as_bytes());
        self.copy_to(start.offset, &mut io::sink())?;
        self.copy_to(start.name_end, &mut out)?;
        out.extend(context.declarations.as_bytes());
        self.copy_to(*end, &mut out)?;
        String::from_utf8(out).map_err(io::Error::other)
    }

    fn copy_to(&mut self, end: u64, out: &mut dyn Write) -> io::Result<()> {
        while self.offset < end {
            let available = self.decoded.fill_buf()?;
            let length = (end - self.offset).min(available.len() as u64) as usize;
            if length == 0 {
                return Err(io::Error::other("the document has changed since it was validated"));
            }
            out.write_all(&available[..length])?;
            self.decoded.consume(length);
            self.offset += length as u64;
        }
        Ok(())
    }

    fn apply(&mut self, edit: &Edit, out: &mut dyn Write) -> io::Result<()> {
        self.copy_to(edit.offset, out)?;
        out.write_all(edit.text.as_bytes())?;
        self.copy_to(edit.offset + edit.length, &mut io::sink())
    }
}
