//! The validate stage's worker: it judges a document and, if asked, takes records and fields or fills in defaults.

use std::io;
use std::sync::Arc;

use super::Validate;
use super::rewrite::Rewritten;
use crate::engine::{Document, Outcome, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::records::{Cutter, Surveyed, survey};
use crate::rows::{AddedColumns, Content, Failure, Reading, Row, Value};
use crate::stage::{Action, Check, Judgement, Parts, Worker};

const RECORD: &str = "record";

pub(super) struct Extractor<'a> {
    pub stage: &'a Validate,
    pub reading: &'a Reading,
    /// The record's number, if there are records, and the fields.
    pub columns: AddedColumns,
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
        if self.holds(row) {
            row.seal();
        }
        let mut surveyed = match row.open_document(self.reading, |document| self.survey(document, None)) {
            Ok(surveyed) => surveyed?,
            Err(fault) => return Ok(Outcome::refused(*row.fault.clone().unwrap_or(fault)).into()),
        };
        let number = self.stage.records.record.as_ref().map(|_| Value::Null);
        let values: Vec<_> = number.into_iter().chain(surveyed.fields.drain(..).map(Value::from)).collect();
        let is_whole = !self.passes(&surveyed.outcome) || surveyed.outcome.verdict == Verdict::Malformed;
        let mut judgement = if is_whole {
            surveyed.outcome.into()
        } else if self.stage.records.record.is_some() {
            self.split(row, surveyed, parts)?
        } else if surveyed.has_edits {
            match self.rewrite(row, &surveyed)? {
                Ok(Rewritten { content, .. }) => {
                    row.replace_content(content);
                    surveyed.outcome.into()
                }
                Err(outcome) => outcome.into(),
            }
        } else {
            surveyed.outcome.into()
        };
        // A file that goes on as it is needs its copy now.
        if matches!(row.content, Content::Sealed(_)) && judgement.action != Action::Split {
            row.hold(self.reading)?;
        }
        if let Some(fault) = &row.fault {
            judgement = Outcome::refused((**fault).clone()).into();
        }
        self.columns.add(row, values)?;
        // A reject table has the same columns whether it gets records or whole files.
        row.envelope = self.stage.records.record.as_ref().map(|_| Arc::default());
        Ok(judgement)
    }

    pub fn survey(&self, document: Document, lone_depth: Option<usize>) -> Result<Surveyed, Failure> {
        survey(&self.stage.validator, document, &self.stage.records, lone_depth).map_err(not_noted)
    }

    pub fn passes(&self, outcome: &Outcome) -> bool {
        outcome.verdict != Verdict::Refused
            && outcome
                .all_messages()
                .all(|message| self.stage.mapping.level(message.condition, false) < Level::Reject)
    }
}

impl Worker for Extractor<'_> {
    /// A large file that is read more than once. The small ones are in memory by now.
    fn holds(&self, row: &Row) -> bool {
        let is_fresh = row.fault.is_none() && row.envelope.is_none();
        matches!(row.content, Content::File(_)) && is_fresh && self.stage.rereads()
    }

    fn judge(&mut self, row: &mut Row, parts: &mut Parts) -> Result<Judgement, Failure> {
        if let Some(envelope) = row.envelope.clone().filter(|tags| !tags.is_empty()) {
            return self.judge_lone(row, &envelope);
        }
        if !self.stage.records.is_plain() {
            return self.extract(row, parts);
        }
        let outcome = row.open_document(self.reading, |document| self.stage.validator.validate(document));
        Ok(outcome.unwrap_or_else(|fault| Outcome::refused(*fault)).into())
    }
}

pub(super) fn not_noted(cause: io::Error) -> Failure {
    Failure::not_written(&std::env::temp_dir(), cause)
}

/// The inner error says why the document could not be read again. The outer is one of a temporary file.
pub(super) fn with_cutter<T>(
    row: &Row,
    surveyed: &Surveyed,
    reading: &Reading,
    work: impl FnOnce(Cutter) -> io::Result<T>,
) -> Result<Result<T, Message>, Failure> {
    let done = row.open(reading, |opened| opened.with_input(|input| work(surveyed.cut(input)?)));
    match done {
        Ok(Ok(value)) => Ok(Ok(value)),
        Ok(Err(error)) => error.downcast().map(Err).map_err(|e| reading.not_spooled(e)),
        Err(fault) => Ok(Err(*fault)),
    }
}
