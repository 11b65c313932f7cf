//! What later stages would say of a whole file. They get only its records, and those show nothing of
//! the envelope or of a key across records. So the stage that cuts the file validates it for them too.

use std::io;

use super::lone_record::ACROSS_RECORDS;
use crate::engine::{Outcome, Verdict};
use crate::message::Condition;
use crate::records::{Cutter, Surveyed, has_unknown_root};
use crate::rows::Row;
use crate::xml::Input;

/// One later stage's findings, a record at a time.
pub(super) struct Foresight<'s> {
    stage: usize,
    envelope: &'s Outcome,
    records: Cutter<'s, 's>,
}

impl<'s> Foresight<'s> {
    /// `None` if the stage's schema is one for single records. Only notes are read, so no text is needed.
    pub fn new(stage: usize, surveyed: &'s Surveyed, text: &'s mut io::Empty) -> io::Result<Option<Self>> {
        let envelope = &surveyed.outcome;
        if !matches!(envelope.verdict, Verdict::Valid | Verdict::Invalid) || has_unknown_root(envelope) {
            return Ok(None);
        }
        Ok(Some(Foresight { stage, envelope, records: surveyed.cut(Input::Bytes(text))? }))
    }

    /// Notes the faults of the next record on its row. Defaults that it `is_edited` with may mend its own.
    pub fn tell(&mut self, record: &mut Row, is_edited: bool) -> io::Result<()> {
        let mut own = self.records.next_record()?.map(|it| it.outcome.messages).unwrap_or_default();
        own.retain(|message| !is_edited || ACROSS_RECORDS.contains(&&*message.id));
        let faults = self.envelope.messages.iter().cloned().chain(own);
        record
            .foreseen
            .extend(faults.filter(|it| it.condition > Condition::Warning).map(|it| (self.stage, it)));
        Ok(())
    }
}

/// Puts what was foreseen for `stage` in the place of the faults that the record shows by itself.
pub(super) fn recall(stage: usize, record: &mut Row, outcome: &mut Outcome) {
    let foreseen: Vec<_> = record.foreseen.extract_if(.., |(own, _)| *own == stage).collect();
    if !foreseen.is_empty() && matches!(outcome.verdict, Verdict::Valid | Verdict::Invalid) {
        outcome.messages.retain(|message| message.condition == Condition::Warning);
        outcome.messages.extend(foreseen.into_iter().map(|(_, message)| message));
        outcome.verdict = Verdict::Invalid;
    }
}
