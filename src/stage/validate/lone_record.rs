//! Judging a record without the rest of its file: in a replay, or by a schema for single records.

use std::path::Path;

use super::stage::{Validate, not_noted};
use crate::engine::{Outcome, Verdict};
use crate::message::{Message, shown};
use crate::records::{Cutter, RecordPath, Request, Values, has_unknown_root, rewrap};
use crate::rows::{Failure, Opened};
use crate::xml::Input;

/// What a stage makes of a record alone.
pub(super) struct Alone {
    pub outcome: Outcome,
    /// Empty if the record could not be read.
    pub fields: Values,
    /// For each field, whether its path leads into the record.
    pub own_fields: Vec<bool>,
    /// The record's new text, if it passes and gets defaults or namespace declarations.
    pub edited: Option<String>,
    /// Whether only its place among the other records could tell which declaration it has.
    pub is_ambiguous: bool,
}

impl From<Outcome> for Alone {
    fn from(outcome: Outcome) -> Alone {
        Alone {
            outcome,
            fields: Values::default(),
            own_fields: Vec::new(),
            edited: None,
            is_ambiguous: false,
        }
    }
}

impl Validate {
    /// Judges `record` by the declaration that it has within the start tags `tags`. It must be an `element`.
    pub(super) fn judge_alone(
        &self,
        record: Input,
        tags: &str,
        element: Option<&str>,
        base: Option<&Path>,
    ) -> Result<Alone, Failure> {
        let wrapped = match rewrap(record, tags, &self.validator.options().limits) {
            Ok(wrapped) => wrapped,
            Err(fatal) => return Ok(Outcome::stopped(*fatal).into()),
        };
        let path = RecordPath::within(wrapped.depth, element);
        let request = Request { record: Some(&path), wrappers: wrapped.depth, ..self.request() };
        let surveyed = self.survey(Opened::Text(&wrapped.text).into_document(base), request)?;
        let (mut outcome, own_fields) = (surveyed.outcome.clone(), surveyed.own_fields.clone());
        let is_for_records = wrapped.depth > 0 && has_unknown_root(&outcome);
        let Some(mut record) = surveyed.records().and_then(|mut all| all.next()).map_err(not_noted)? else {
            if let Some(name) = element.filter(|_| is_for_records || outcome.verdict != Verdict::Refused) {
                let text = format!(
                    "the record was the element {0}, and is no longer: make it {0} again",
                    shown(name)
                );
                outcome = Outcome::refused(Message::error("record.other-element", text));
            }
            return Ok(outcome.into());
        };
        if is_for_records {
            let bare = self.judge_alone(Input::Text(&mut wrapped.bare.as_bytes()), "", None, base)?;
            return Ok(Alone {
                fields: self.fields.combined(record.fields, &bare.fields),
                own_fields,
                ..bare
            });
        }
        if outcome.is_ok() {
            outcome.messages.append(&mut record.outcome.messages);
            (outcome.verdict, outcome.omitted) = (record.outcome.verdict, record.outcome.omitted);
        }
        wrapped.start_tags.undo(&mut outcome.messages);
        // Whoever retyped the record may have left out a namespace, which it then has only from the envelope.
        let is_edited =
            (surveyed.has_edits || !record.context.declarations.is_empty()) && self.passes(&outcome);
        let cut = is_edited.then(|| Cutter::new(Input::Text(&mut wrapped.text.as_bytes())).fragment(&record));
        let edited = cut.transpose().map_err(not_noted)?.map(|fragment| record.with_defaults(fragment));
        Ok(Alone { outcome, fields: record.fields, own_fields, edited, is_ambiguous: surveyed.is_ambiguous })
    }
}
