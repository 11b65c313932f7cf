//! The second pass: copying a document's text by the notes of the first.

use std::io::{self, BufRead, Write};
use std::iter::Peekable;
use std::sync::Arc;

use super::defaults::Edit;
use super::notes::{Note, NoteReader};
use super::survey::Surveyed;
use crate::engine::{Outcome, Verdict};
use crate::message::{Condition, Message};
use crate::xml::{Decoded, Input};

/// One record of a document.
pub struct Record {
    /// From 1.
    pub number: u64,
    pub outcome: Outcome,
    pub fields: Vec<Option<String>>,
    /// The start tags around it, which [`rewrap`](super::rewrap) puts it back into.
    pub envelope: Arc<str>,
    start: u64,
    name_end: u64,
    end: u64,
    edits: Vec<Edit>,
}

/// Goes through a document's records, and through its text as far as that is asked for.
pub struct Cutter<'s, 'i> {
    surveyed: &'s Surveyed,
    notes: NoteReader<'s>,
    late: Peekable<std::slice::Iter<'s, (u64, Message)>>,
    text: Text<'i>,
    number: u64,
    envelope: Arc<str>,
    declarations: String,
}

impl Surveyed {
    /// `input` must be the document that was surveyed.
    pub fn cut<'i>(&self, input: Input<'i>) -> io::Result<Cutter<'_, 'i>> {
        Ok(Cutter {
            surveyed: self,
            notes: self.notes.read()?,
            late: self.late.iter().peekable(),
            text: Text { decoded: Decoded::new(input), offset: 0 },
            number: 0,
            envelope: Arc::default(),
            declarations: String::new(),
        })
    }
}

impl Cutter<'_, '_> {
    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        self.advance(&mut |_, _| Ok(()))
    }

    /// Whether the last record has namespaces in scope that it does not declare itself.
    pub fn inherits_namespaces(&self) -> bool {
        !self.declarations.is_empty()
    }

    /// The record as a document of its own in UTF-8, which declares the namespaces that it inherited.
    /// Records must be asked for in their order.
    pub fn fragment(&mut self, record: &Record, with_defaults: bool) -> io::Result<Vec<u8>> {
        let mut out = Vec::with_capacity((record.end - record.start) as usize + self.declarations.len());
        out.extend(self.surveyed.doctype.as_bytes());
        self.text.copy_to(record.start, &mut io::sink())?;
        self.text.copy_to(record.name_end, &mut out)?;
        out.extend(self.declarations.as_bytes());
        for edit in record.edits.iter().filter(|_| with_defaults) {
            self.text.apply(edit, &mut out)?;
        }
        self.text.copy_to(record.end, &mut out)?;
        Ok(out)
    }

    /// Writes the document with its defaults, and with only the records that `keep` holds for. One
    /// with records comes out in UTF-8, and any other in its own encoding.
    ///
    /// Returns the [fragments](Self::fragment) of the first records that were left out, as far as they
    /// take little memory. A few bad records then need no further reading of a huge file.
    pub fn rewrite(
        mut self,
        out: &mut dyn Write,
        keep: &mut dyn FnMut(&Record) -> bool,
    ) -> io::Result<Vec<Vec<u8>>> {
        const MOST_RETURNED: u64 = 4 << 20;
        let (mut fragments, mut weight) = (Vec::new(), 0);
        let mut out = if self.surveyed.records > 0 {
            self.text.offset = self.text.decoded.copy_declaration_as_utf8(out)?;
            Box::new(out)
        } else {
            self.text.decoded.encoder(out)?
        };
        while let Some(record) = self.advance(&mut |text, edit| text.apply(edit, &mut out))? {
            if keep(&record) {
                record.edits.iter().try_for_each(|edit| self.text.apply(edit, &mut out))?;
            } else {
                self.text.copy_to(record.start, &mut out)?;
                let added = self.surveyed.doctype.len() + self.declarations.len() + size_of::<Vec<u8>>();
                weight += record.end - record.start + added as u64;
                if weight <= MOST_RETURNED {
                    fragments.push(self.fragment(&record, false)?);
                } else {
                    self.text.copy_to(record.end, &mut io::sink())?;
                }
            }
        }
        self.text.decoded.copy_rest(&mut out)?;
        out.flush().map(|()| fragments)
    }

    /// Reads the notes up to the end of the next record. The edits before it go to `on_edit`.
    fn advance(
        &mut self,
        on_edit: &mut dyn FnMut(&mut Text<'_>, &Edit) -> io::Result<()>,
    ) -> io::Result<Option<Record>> {
        let (mut start, mut edits) = (None, Vec::new());
        while let Some(note) = self.notes.next()? {
            match note {
                Note::Context(context) => {
                    (self.envelope, self.declarations) = (context.tags.into(), context.declarations)
                }
                Note::Start { offset, name_end, .. } => start = Some((offset, name_end)),
                Note::Edit(edit) if start.is_some() => edits.push(edit),
                Note::Edit(edit) => on_edit(&mut self.text, &edit)?,
                Note::End { offset: end, fields, messages, omitted } => {
                    self.number += 1;
                    let (start, name_end) = start.unwrap_or_default();
                    let fields =
                        fields.into_iter().map(|found| found.value(&self.surveyed.later_fields)).collect();
                    let (number, outcome, envelope) =
                        (self.number, self.outcome(messages, omitted), self.envelope.clone());
                    return Ok(Some(Record {
                        number,
                        outcome,
                        fields,
                        envelope,
                        start,
                        name_end,
                        end,
                        edits,
                    }));
                }
            }
        }
        Ok(None)
    }

    fn outcome(&mut self, mut messages: Vec<Message>, omitted: u64) -> Outcome {
        while let Some((_, message)) = self.late.next_if(|(number, _)| *number == self.number) {
            messages.push(message.clone());
        }
        messages.sort_by_key(|message| message.position);
        let whole = &self.surveyed.outcome;
        let verdict = match whole.verdict {
            _ if messages.iter().any(|message| message.condition > Condition::Warning) => Verdict::Invalid,
            Verdict::WellFormed => Verdict::WellFormed,
            _ => Verdict::Valid,
        };
        Outcome { verdict, messages, omitted, schema: whole.schema.clone(), unchecked: Vec::new() }
    }
}

/// The decoded document, and how far it has been read.
struct Text<'i> {
    decoded: Decoded<'i>,
    offset: u64,
}

impl Text<'_> {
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
