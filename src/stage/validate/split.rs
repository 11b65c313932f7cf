//! A row for each record of a file whose envelope has passed.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::PassedRecords;
use super::extract::{Extractor, not_noted, with_cutter};
use super::foresight::Foresight;
use super::rewrite::Rewritten;
use crate::engine::Outcome;
use crate::records::{Record, RecordOptions, Surveyed, survey};
use crate::rows::{Content, Failure, Row, Value};
use crate::stage::{Action, Judgement, Parts};

/// Few enough that a stop is heard, and progress shown, in good time.
const MOST_FOLLOWERS: u32 = 10_000;

impl Extractor<'_> {
    /// Hands the records to `parts`, and returns the judgement of the file itself.
    pub(super) fn split(
        &mut self,
        row: &mut Row,
        surveyed: Surveyed,
        parts: &mut Parts,
    ) -> Result<Judgement, Failure> {
        let is_reassembled = self.stage.passed == PassedRecords::InTheirFile;
        let (mut rest, mut cut_before) = (None, Vec::new().into_iter());
        if is_reassembled && (surveyed.has_faulty_records || surveyed.has_edits) {
            match self.rewrite(row, &surveyed)? {
                Ok(Rewritten { content, left_out }) => {
                    (rest, cut_before) = (Some(content), left_out.into_iter())
                }
                Err(outcome) => return Ok(Outcome { schema: surveyed.outcome.schema, ..outcome }.into()),
            }
        } else if is_reassembled {
            row.hold(self.reading)?;
        }
        let (whole, reading) = (&*row, self.reading);
        let later = self.survey_for_later(whole)?;
        let mut of_later = later.iter().flat_map(|(_, surveyed)| &surveyed.outcome.messages);
        if let Some(fault) = whole.fault.as_deref().or(of_later.find(|it| it.id == "row.unreadable")) {
            return Ok(Outcome::refused(fault.clone()).into());
        }
        let merges = reading.merges_records && self.stage.passed != PassedRecords::Apart;
        let mut no_texts = vec![io::empty(); later.len()];
        let cut = with_cutter(whole, &surveyed, reading, |mut cutter| {
            let mut foresights = Vec::new();
            for ((place, surveyed), text) in later.iter().zip(&mut no_texts) {
                foresights.extend(Foresight::new(*place, surveyed, text)?);
            }
            let mut next = cutter.next_record()?;
            while let Some(record) = next {
                let continues = is_reassembled && record.number > 1;
                let fragment = |record: &Record, passes| {
                    cut_before.next().map_or_else(|| cutter.fragment(record, passes), Ok)
                };
                let (mut part, outcome) = match self.part(whole, record, fragment)? {
                    Ok(part) => part,
                    Err(failure) => return Ok(Err(failure)),
                };
                foresights.iter_mut().try_for_each(|it| it.tell(&mut part, surveyed.has_edits))?;
                next = cutter.next_record()?;
                while merges
                    && part.followers < MOST_FOLLOWERS
                    && outcome.messages.is_empty()
                    && next.as_ref().is_some_and(|it| it.outcome.messages.is_empty())
                {
                    part.followers += 1;
                    next = cutter.next_record()?;
                }
                if parts(part, Judgement { continues, ..outcome.into() }) == ControlFlow::Break(()) {
                    break;
                }
            }
            Ok(Ok(()))
        })?;
        // Some of its records may have gone on, so it is too late to reject the file.
        cut.map_err(|fault| Failure::broke_off(whole.source(), fault.text))??;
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

    /// The same records, as each later validate stage finds them in the whole file.
    fn survey_for_later(&self, row: &Row) -> Result<Vec<(usize, Surveyed)>, Failure> {
        let options = RecordOptions { record: self.stage.records.record.clone(), ..Default::default() };
        let surveys = self.stage.later.iter().map(|(place, validator)| {
            let surveyed =
                row.open_document(self.reading, |document| survey(validator, document, &options, None));
            Ok((*place, surveyed.map_err(io::Error::other)??))
        });
        surveys.collect::<io::Result<_>>().map_err(not_noted)
    }
}
