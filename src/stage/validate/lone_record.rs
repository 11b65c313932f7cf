//! Judging a record that was cut from its file before: by an earlier stage, or an earlier run.

use super::extract::Extractor;
use super::foresight::recall;
use crate::engine::{Outcome, Verdict};
use crate::message::Message;
use crate::records::{Field, Rewrapped, Surveyed, has_unknown_root, rewrap};
use crate::rows::{Content, Earlier, Failure, Opened, Row, Value};
use crate::stage::Judgement;
use crate::xml::Input;

const NEEDS_FILE: &str = "record.needs-file";
/// The faults that only the other records can settle.
pub(super) const ACROSS_RECORDS: [&str; 5] =
    ["xsd.duplicate-key", "xsd.keyref", "xsd.key-field", "xsd.duplicate-id", "xsd.idref"];

impl Extractor<'_> {
    /// Judges the row by the declaration that it has within the start tags `envelope`.
    pub(super) fn judge_lone(&mut self, row: &mut Row, envelope: &str) -> Result<Judgement, Failure> {
        let limits = &self.stage.validator.options().limits;
        let wrapped = match row
            .open(self.reading, |opened| opened.with_input(|input| rewrap(input, envelope, limits)))
        {
            Ok(Ok(wrapped)) => wrapped,
            Ok(Err(fatal)) | Err(fatal) => return Ok(Outcome::stopped(*fatal).into()),
        };
        if let Some(reason) = row.earlier.as_deref().and_then(|it| needs_file(it, wrapped.depth)) {
            return Ok(Outcome::refused(reason).into());
        }
        let document = Opened::Text(&wrapped.text).into_document(row.origin.base.as_deref());
        let surveyed = self.survey(document, Some(wrapped.depth))?;
        // A schema for single records knows nothing of their envelope.
        if wrapped.depth > 0 && has_unknown_root(&surveyed.outcome) {
            return self.judge_lone(row, "");
        }
        if let Some(earlier) = row.earlier.as_deref().filter(|_| surveyed.is_ambiguous) {
            let why = "the schema declares the record differently by its place among the others";
            return Ok(Outcome::refused(stays(earlier, why)).into());
        }
        let mut outcome = self.unwrap(row, &wrapped, surveyed)?;
        wrapped.restore_columns(&mut outcome.messages);
        recall(self.stage.place, row, &mut outcome);
        Ok(outcome.into())
    }

    fn unwrap(&mut self, row: &mut Row, wrapped: &Rewrapped, surveyed: Surveyed) -> Result<Outcome, Failure> {
        if !matches!(surveyed.outcome.verdict, Verdict::Valid | Verdict::WellFormed) {
            return Ok(surveyed.outcome);
        }
        let (mut text, not_spooled) = (wrapped.text.as_bytes(), |e| self.reading.not_spooled(e));
        let mut cutter = surveyed.cut(Input::Text(&mut text)).map_err(not_spooled)?;
        let Some(record) = cutter.next_record().map_err(not_spooled)? else {
            return Ok(surveyed.outcome.clone());
        };
        // Whoever retyped the record may have left out a namespace, which it then had only from the envelope.
        if (surveyed.has_edits || cutter.inherits_namespaces()) && self.passes(&record.outcome) {
            row.replace_content(Content::Bytes(cutter.fragment(&record, true).map_err(not_spooled)?));
        }
        // What stood in the envelope is gone, so such a field keeps the value that it had.
        let value = |(field, found): (&Field, Option<String>)| match row.get(&field.name) {
            Some(old) if found.is_none() && field.path.is_absolute() => old.clone(),
            _ => Value::from(found),
        };
        let values: Vec<_> = self.stage.records.field.iter().zip(record.fields).map(value).collect();
        self.fields.add(row, values)?;
        Ok(record.outcome)
    }
}

/// `depth` is that of the record's envelope.
fn needs_file(earlier: &Earlier, depth: usize) -> Option<Message> {
    const WHY: &str =
        "a fault of a key, a keyref, an ID or the record's own place cannot be judged in one record";
    let is_of_record = earlier.fields.split(',').any(|path| path.matches('/').count() == depth + 1);
    let is_misplaced = |code: &str| code == "xsd.unexpected-element" && is_of_record && depth > 0;
    earlier
        .each_code()
        .find(|code| *code == NEEDS_FILE || ACROSS_RECORDS.contains(code) || is_misplaced(code))?;
    Some(stays(earlier, WHY))
}

fn stays(earlier: &Earlier, why: &str) -> Message {
    Message {
        path: Some(earlier.fields.clone()).filter(|it| !it.is_empty()),
        ..Message::error(NEEDS_FILE, earlier.still(&format!("{why}: mend the whole file and run that again")))
    }
}
