//! The validate stage's worker: it judges a document and, if asked, takes records and fields or fills in defaults.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::foresight::Foresight;
use super::{PassedRecords, Validate};
use crate::engine::{Document, Outcome, Verdict};
use crate::log::Level;
use crate::message::{Condition, Message};
use crate::records::{Cutter, Record, RecordOptions, Surveyed, survey};
use crate::rows::{AddedColumns, Content, Failure, Opened, Reading, Row, Value};
use crate::stage::{Action, Judgement, Parts, Worker};

const RECORD: &str = "record";

pub(super) struct Extractor<'a> {
    pub stage: &'a Validate,
    pub reading: &'a Reading,
    /// The record's number, if there are records, and the fields.
    columns: AddedColumns,
    pub fields: AddedColumns,
}

impl<'a> Extractor<'a> {
    pub fn new(stage: &'a Validate, reading: &'a Reading) -> Self {
        let options = &stage.records;
        let fields = options.field.iter().map(|field| field.name.clone());
        let number = options.record.as_ref().map(|_| RECORD.to_owned());
        let columns = AddedColumns::new(number.into_iter().chain(fields.clone()).collect());
        Extractor { stage, reading, columns, fields: AddedColumns::new(fields.collect()) }
    }

    fn extract(&mut self, row: &mut Row, parts: &mut Parts) -> Result<Judgement, Failure> {
        let base = row.origin.base.as_deref();
        let should_stop = || self.reading.stop.is_requested();
        let survey = |opened: Opened| self.survey(opened.into_document(base).until(&should_stop), None);
        let mut surveyed = match row.open(self.reading, survey) {
            Ok(surveyed) => surveyed?,
            Err(fault) => return Ok(Outcome::refused(*fault).into()),
        };
        let number = self.stage.records.record.as_ref().map(|_| Value::Null);
        let values: Vec<_> = number.into_iter().chain(surveyed.fields.drain(..).map(Value::from)).collect();
        let is_whole = !self.passes(&surveyed.outcome) || surveyed.outcome.verdict == Verdict::Malformed;
        let judgement = if is_whole {
            surveyed.outcome.into()
        } else if self.stage.records.record.is_some() {
            self.split(row, surveyed, parts)?
        } else {
            if surveyed.has_edits {
                row.replace_content(self.rewrite(row, &surveyed)?.0);
            }
            surveyed.outcome.into()
        };
        self.columns.add(row, values)?;
        // A reject table has the same columns whether it gets records or whole files.
        row.envelope = self.stage.records.record.as_ref().map(|_| Arc::default());
        Ok(judgement)
    }

    pub fn survey(&self, document: Document, lone_depth: Option<usize>) -> Result<Surveyed, Failure> {
        survey(&self.stage.validator, document, &self.stage.records, lone_depth).map_err(not_noted)
    }

    /// The same records, as each later validate stage finds them in the whole file.
    fn survey_for_later(&self, row: &Row) -> Result<Vec<(usize, Surveyed)>, Failure> {
        let options = RecordOptions { record: self.stage.records.record.clone(), ..Default::default() };
        let should_stop = || self.reading.stop.is_requested();
        let surveys = self.stage.later.iter().map(|(place, validator)| {
            let surveyed = row.open(self.reading, |opened| {
                let document = opened.into_document(row.origin.base.as_deref()).until(&should_stop);
                survey(validator, document, &options, None)
            });
            Ok((*place, surveyed.map_err(io::Error::other)??))
        });
        surveys.collect::<io::Result<_>>().map_err(not_noted)
    }

    pub fn passes(&self, outcome: &Outcome) -> bool {
        outcome.verdict != Verdict::Refused
            && outcome
                .all_messages()
                .all(|message| self.stage.mapping.level(message.condition, false) < Level::Reject)
    }

    /// Makes a row of each record of a file whose envelope has passed.
    fn split(&mut self, row: &mut Row, surveyed: Surveyed, parts: &mut Parts) -> Result<Judgement, Failure> {
        let is_reassembled = self.stage.passed == PassedRecords::InTheirFile;
        let mut rest = None;
        if is_reassembled && (surveyed.has_faulty_records || surveyed.has_edits) {
            let (content, dropped) = self.rewrite(row, &surveyed)?;
            let file = rest.insert(Row::file(row.origin.clone(), content));
            if let Some(outcome) = self.judge_rest(file, dropped) {
                return Ok(Outcome { schema: surveyed.outcome.schema, ..outcome }.into());
            }
        }
        let (whole, reading) = (&*row, self.reading);
        let later = self.survey_for_later(whole)?;
        let mut no_texts = vec![io::empty(); later.len()];
        with_cutter(whole, &surveyed, reading, |mut cutter| {
            let mut foresights = Vec::new();
            for ((place, surveyed), text) in later.iter().zip(&mut no_texts) {
                foresights.extend(Foresight::new(*place, surveyed, text)?);
            }
            while let Some(record) = cutter.next_record()? {
                let continues = is_reassembled && record.number > 1;
                let (mut part, outcome) = match self.part(whole, record, &mut cutter)? {
                    Ok(part) => part,
                    Err(failure) => return Ok(Err(failure)),
                };
                foresights.iter_mut().try_for_each(|it| it.tell(&mut part, surveyed.has_edits))?;
                if parts(part, Judgement { continues, ..outcome.into() }) == ControlFlow::Break(()) {
                    break;
                }
            }
            Ok(Ok(()))
        })??;
        if let Some(file) = rest {
            row.replace_content(file.content);
        }
        Ok(Judgement {
            action: if is_reassembled { Action::Publish } else { Action::Split },
            ..surveyed.outcome.into()
        })
    }

    fn part(
        &mut self,
        whole: &Row,
        mut record: Record,
        cutter: &mut Cutter,
    ) -> io::Result<Result<(Row, Outcome), Failure>> {
        let cell = if let Content::Cell(index) = whole.content { Some(index) } else { None };
        let own = whole
            .values
            .iter()
            .enumerate()
            .map(|(index, value)| if Some(index) == cell { Value::Null } else { value.clone() });
        let mut values = Vec::with_capacity(own.len() + 1 + record.fields.len());
        values.extend(own);
        let mut part = Row::new(whole.origin.clone(), whole.columns.clone(), values, Content::Missing);
        (part.number, part.record, part.earlier) =
            (whole.number, Some(record.number), whole.earlier.as_ref().map(|_| Box::default()));
        let passes = self.passes(&record.outcome);
        if !passes || self.stage.passed == PassedRecords::Apart {
            part.content = cell.map_or(Content::Missing, Content::Cell);
            part.replace_content(Content::Bytes(cutter.fragment(&record, passes)?));
        }
        part.envelope = Some(Arc::clone(&record.envelope));
        let values = std::iter::once(record.number.into()).chain(record.fields.drain(..).map(Value::from));
        Ok(self.columns.add(&mut part, values).map(|()| (part, record.outcome)))
    }

    /// The document with its defaults and without the records that do not pass, and the faults of those.
    fn rewrite(&self, row: &Row, surveyed: &Surveyed) -> Result<(Content, Dropped), Failure> {
        let (mut dropped, most) = (Dropped::default(), self.stage.validator.options().max_messages);
        let mut keep = |record: &Record| {
            let passes = self.passes(&record.outcome);
            if !passes {
                dropped.add(&record.outcome, most);
            }
            passes
        };
        let mut write = |out: &mut dyn Write| {
            with_cutter(row, surveyed, self.reading, |cutter| cutter.rewrite(out, &mut keep))
        };
        let content = if let Content::Spool(_) = row.content {
            let spool = self.reading.spool().map_err(|e| self.reading.not_spooled(e))?;
            write(&mut BufWriter::with_capacity(256 << 10, &spool.file))?;
            Content::Spool(spool)
        } else {
            let mut bytes = Vec::new();
            write(&mut bytes)?;
            Content::Bytes(bytes)
        };
        Ok((content, dropped))
    }

    /// Why the whole file has to be rejected, if what is left of it without the dropped records does not pass.
    fn judge_rest(&self, rest: &Row, Dropped { records, mut messages, omitted }: Dropped) -> Option<Outcome> {
        let validate =
            |opened: Opened| self.stage.validator.validate(opened.into_document(rest.origin.base.as_deref()));
        let outcome = (records > 0)
            .then(|| rest.open(self.reading, validate))?
            .unwrap_or_else(|fault| Outcome::refused(*fault));
        let cause = outcome
            .messages
            .iter()
            .find(|it| it.condition > Condition::Warning)
            .filter(|_| !self.passes(&outcome))?;
        let text = format!(
            "without its {records} rejected record(s) the file would not be valid; mend those, and send it again"
        );
        // The cause's place is one in the shortened file, which nobody will see.
        let cause = Message {
            position: None,
            path: None,
            text: format!("without them: {}", cause.text),
            ..cause.clone()
        };
        messages.splice(..0, [Message::error("record.rest-invalid", text), cause]);
        Some(Outcome { verdict: Verdict::Invalid, messages, omitted, schema: None })
    }
}

impl Worker for Extractor<'_> {
    fn judge(&mut self, row: &mut Row, parts: &mut Parts) -> Result<Judgement, Failure> {
        if let Some(envelope) = row.envelope.clone().filter(|tags| !tags.is_empty()) {
            return self.judge_lone(row, &envelope);
        }
        if !self.stage.records.is_plain() {
            return self.extract(row, parts);
        }
        let should_stop = || self.reading.stop.is_requested();
        let outcome = row.open(self.reading, |opened| {
            self.stage
                .validator
                .validate(opened.into_document(row.origin.base.as_deref()).until(&should_stop))
        });
        Ok(outcome.unwrap_or_else(|fault| Outcome::refused(*fault)).into())
    }
}

/// The records that are left out of a file.
#[derive(Default)]
struct Dropped {
    records: u64,
    messages: Vec<Message>,
    omitted: u64,
}

impl Dropped {
    fn add(&mut self, outcome: &Outcome, most: usize) {
        let room = most.saturating_sub(self.messages.len()).min(outcome.messages.len());
        self.records += 1;
        self.messages.extend_from_slice(&outcome.messages[..room]);
        self.omitted += outcome.omitted + (outcome.messages.len() - room) as u64;
    }
}

fn not_noted(cause: io::Error) -> Failure {
    Failure::not_written(&std::env::temp_dir(), cause)
}

/// The document is held by now, so an error is one of a temporary file.
fn with_cutter<T>(
    row: &Row,
    surveyed: &Surveyed,
    reading: &Reading,
    work: impl FnOnce(Cutter) -> io::Result<T>,
) -> Result<T, Failure> {
    let done = row.open(reading, |opened| opened.with_input(|input| work(surveyed.cut(input)?)));
    done.unwrap_or_else(|fault| Err(io::Error::other(*fault))).map_err(|e| reading.not_spooled(e))
}
