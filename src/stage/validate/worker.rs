//! Judging one row by one validate stage: a whole document, or a record from a reject target.

use super::rewrite::{Rewriting, held};
use super::run::RECORD_NUMBER;
use super::stage::Validate;
use crate::columns::{self, Type};
use crate::engine::{CacheStats, Outcome, Verdict};
use crate::message::{Id, Message};
use crate::records::{Fate, Values};
use crate::rows::{AddedColumns, Column, Content, Failure, Reading, Row, Value};
use crate::stage::{Check, Judgement, Worker};

impl Check for Validate {
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Validating { stage: self, reading, fields: AddedColumns::new(self.columns()) }))
    }

    fn rereads(&self) -> bool {
        self.rewrites() || self.cases.is_some()
    }

    fn added_columns(&self) -> Vec<Column> {
        let number = self.cuts().then(|| Column::typed(&RECORD_NUMBER));
        let as_text = |column: Column| match column.typed {
            Some(_) => column,
            None => Column::typed(
                &columns::Column { name: column.name, ty: Type::TEXT, is_automatic: false }.into(),
            ),
        };
        number.into_iter().chain(self.columns().map(as_text)).collect()
    }

    fn as_validate(&self) -> Option<&Validate> {
        Some(self)
    }

    fn cache_stats(&self) -> CacheStats {
        let mut stats = self.validator.cache_stats();
        self.cases.iter().flat_map(|(_, stages)| stages).for_each(|stage| stats += stage.cache_stats());
        stats
    }
}

struct Validating<'a> {
    stage: &'a Validate,
    reading: &'a Reading,
    fields: AddedColumns,
}

impl Worker for Validating<'_> {
    fn judge(&mut self, row: &mut Row) -> Result<Judgement, Failure> {
        let outcome = match (self.stage.choose(row, self.reading), row.origin.envelope.clone()) {
            (Err(outcome), Some(_)) => outcome,
            (Err(outcome), None) => self.add(row, None, &Values::default()).map(|()| outcome)?,
            (Ok(case), Some(envelope)) => self.judge_record(row, case, &envelope.tags)?,
            (Ok(case), None) if self.stage.of_case(case).records.is_plain() => {
                case.map(|_| self.add(row, case, &Values::default())).transpose()?;
                let validator = &self.stage.of_case(case).validator;
                let judged = row.open_document(self.reading, |document| validator.validate(document));
                judged.unwrap_or_else(|fault| Outcome::refused(*fault))
            }
            (Ok(case), None) => self.judge_document(row, case)?,
        };
        Ok(outcome.into())
    }
}

impl Validating<'_> {
    fn add(&mut self, row: &mut Row, case: Option<usize>, fields: &Values) -> Result<(), Failure> {
        self.fields.add(row, self.stage.cells(case, fields))
    }

    fn judge_document(&mut self, row: &mut Row, case: Option<usize>) -> Result<Outcome, Failure> {
        let (stage, reading) = (self.stage.of_case(case), self.reading);
        let mut surveyed = match stage.survey_row(row, stage.request(), reading)? {
            Ok(surveyed) => surveyed,
            Err(outcome) => return Ok(outcome),
        };
        self.add(row, case, &surveyed.fields)?;
        stage.judge_values(&surveyed.fields, &mut surveyed.outcome);
        let outcome = &surveyed.outcome;
        if surveyed.has_edits && stage.passes(outcome) && outcome.verdict != Verdict::Malformed {
            let rewriting = Rewriting { row, surveyed: &surveyed, checks: &[], reading };
            match rewriting.run(&mut || Ok(Fate::Kept), &mut |_, _| Ok(()))? {
                Ok(filled) => row.replace_document(filled),
                Err(fault) => surveyed.outcome = fault.into_outcome(),
            }
        }
        let lost = if stage.rewrites() { held(row, reading)? } else { None };
        Ok(lost.unwrap_or(surveyed.outcome))
    }

    fn judge_record(&mut self, row: &mut Row, case: Option<usize>, tags: &str) -> Result<Outcome, Failure> {
        let (stage, base) = (self.stage.of_case(case), row.origin.file.base.as_deref());
        let element = row.origin.prior.as_ref().and_then(|prior| prior.details.element.as_deref());
        let judge = |input: crate::xml::Input| stage.judge_alone(input, tags, element, base);
        let mut alone = match row.open(self.reading, |opened| opened.with_input(judge)) {
            Ok(alone) => alone?,
            Err(fault) => return Ok(Outcome::refused(*fault)),
        };
        if alone.is_ambiguous {
            let text = "the schema declares the record differently by its place among the others: mend the \
                        whole file and run that again";
            alone.outcome.verdict = Verdict::Refused;
            alone.outcome.messages.insert(0, Message::error(Id::NeedsFile.as_str(), text));
            return Ok(alone.outcome);
        }
        if !alone.fields.bytes.is_empty() {
            // The rest of the file is gone, so a field from there keeps the value that the reject recorded.
            let cell = |at: usize| row.cells.get(&stage.fields.columns[at].name);
            let recorded = stage
                .fields
                .values_of((0..alone.own_fields.len()).map(|at| cell(at).and_then(Value::to_text)));
            let is_recorded =
                |at: usize, _| (stage.is_before_cut || !alone.own_fields[at]) && cell(at).is_some();
            let fields = alone.fields.or(&recorded, is_recorded);
            stage.judge_values(&fields, &mut alone.outcome);
            self.add(row, case, &fields)?;
        }
        if let Some(text) = alone.edited.filter(|_| stage.passes(&alone.outcome)) {
            row.replace_document(Content::bytes(text.into()));
        }
        Ok(alone.outcome)
    }
}
