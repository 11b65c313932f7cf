//! The validate stage's worker: it judges a document and, if asked, takes records and fields or fills in defaults.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::foresight::Foresight;
use super::rewrite::Rewritten;
use super::{PassedRecords, Validate};
use crate::engine::{Document, Outcome, Verdict};
use crate::log::Level;
use crate::records::{Cutter, Record, RecordOptions, Surveyed, survey};
use crate::rows::{AddedColumns, Content, Failure, Opened, Reading, Row, Value};
use crate::stage::{Action, Check, Judgement, Parts, Worker};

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
        let origin = row.origin.clone();
        let base = origin.base.as_deref();
        let should_stop = || self.reading.stop.is_requested();
        let survey = |opened: Opened| self.survey(opened.into_document(base).until(&should_stop), None);
        let opened = if self.holds(row) {
            row.hold_while(self.reading, survey)?
        } else {
            row.open(self.reading, survey)
        };
        let mut surveyed = match opened {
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
            if surveyed.has_edits
                && let Ok(Rewritten { content, .. }) = self.rewrite(row, &surveyed)?
            {
                row.replace_content(content);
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
        let (mut rest, mut cut_before) = (None, Vec::new().into_iter());
        if is_reassembled && (surveyed.has_faulty_records || surveyed.has_edits) {
            match self.rewrite(row, &surveyed)? {
                Ok(Rewritten { content, left_out }) => {
                    (rest, cut_before) = (Some(content), left_out.into_iter())
                }
                Err(outcome) => return Ok(Outcome { schema: surveyed.outcome.schema, ..outcome }.into()),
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
                let fragment = |record: &Record, passes| {
                    cut_before.next().map_or_else(|| cutter.fragment(record, passes), Ok)
                };
                let (mut part, outcome) = match self.part(whole, record, fragment)? {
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
        if let Some(content) = rest {
            row.replace_content(content);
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
        fragment: impl FnOnce(&Record, bool) -> io::Result<Vec<u8>>,
    ) -> io::Result<Result<(Row, Outcome), Failure>> {
        let passes = self.passes(&record.outcome);
        // A record that is only counted needs no cells, but the first shows the targets what columns to expect.
        if passes && self.stage.passed != PassedRecords::Apart && record.number > 1 {
            let mut part = Row::new(whole.origin.clone(), Arc::default(), Vec::new(), Content::Missing);
            (part.number, part.record) = (whole.number, Some(record.number));
            return Ok(Ok((part, record.outcome)));
        }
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
        if !passes || self.stage.passed == PassedRecords::Apart {
            part.content = cell.map_or(Content::Missing, Content::Cell);
            part.replace_content(Content::Bytes(fragment(&record, passes)?));
        }
        part.envelope = Some(Arc::clone(&record.envelope));
        let values = std::iter::once(record.number.into()).chain(record.fields.drain(..).map(Value::from));
        Ok(self.columns.add(&mut part, values).map(|()| (part, record.outcome)))
    }
}

impl Worker for Extractor<'_> {
    /// A large file that is read more than once. The small ones are in memory by now.
    fn holds(&self, row: &Row) -> bool {
        let is_fresh = row.fault.is_none() && row.envelope.is_none();
        matches!(row.content, Content::File(_))
            && is_fresh
            && self.stage.rereads()
            && self.stage.takes_streams()
    }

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

fn not_noted(cause: io::Error) -> Failure {
    Failure::not_written(&std::env::temp_dir(), cause)
}

/// The document is held by now, so an error is one of a temporary file.
pub(super) fn with_cutter<T>(
    row: &Row,
    surveyed: &Surveyed,
    reading: &Reading,
    work: impl FnOnce(Cutter) -> io::Result<T>,
) -> Result<T, Failure> {
    let done = row.open(reading, |opened| opened.with_input(|input| work(surveyed.cut(input)?)));
    done.unwrap_or_else(|fault| Err(io::Error::other(*fault))).map_err(|e| reading.not_spooled(e))
}
