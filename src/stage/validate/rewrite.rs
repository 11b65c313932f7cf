//! A document with its defaults and without its rejected records. What is left must be valid too.

use std::io::{BufWriter, Write};
use std::panic::resume_unwind;
use std::thread;

use super::extract::{Extractor, with_cutter};
use crate::engine::{Outcome, Verdict};
use crate::message::{Condition, Message};
use crate::records::{Record, Surveyed};
use crate::rows::{Content, Failure, Opened, Pipe, Row, WriteBehind};

pub(super) struct Rewritten {
    pub content: Content,
    /// The first of the records that it lacks.
    pub left_out: Vec<Vec<u8>>,
}

impl Extractor<'_> {
    /// The new document, or else why the whole file has to be rejected.
    pub(super) fn rewrite(
        &self,
        row: &Row,
        surveyed: &Surveyed,
    ) -> Result<Result<Rewritten, Outcome>, Failure> {
        let (mut dropped, options) = (Dropped::default(), self.stage.validator.options());
        let mut keep = |record: &Record| {
            let passes = self.passes(&record.outcome);
            if !passes {
                dropped.add(&record.outcome, options.max_messages);
            }
            passes
        };
        let mut write = |out: &mut dyn Write| {
            with_cutter(row, surveyed, self.reading, |cutter| cutter.rewrite(out, &mut keep))
        };
        let validate =
            |opened: Opened| self.stage.validator.validate(opened.into_document(row.origin.base.as_deref()));
        let mut has_passed = false;
        let (written, content) = if let Content::Spool(_) | Content::Sealed(_) = row.content {
            let spool = self.reading.spool().map_err(|e| self.reading.not_spooled(e))?;
            let mut file = &spool.file;
            // A large file is validated while it is written.
            let written = if surveyed.has_faulty_records && self.stage.takes_streams() {
                let (tee, mut copy) = Pipe::tee(WriteBehind::new(file), &self.reading.stop);
                thread::scope(|scope| {
                    let writing = scope.spawn(|| write(&mut buffered(tee)));
                    has_passed = self.passes(&validate(Opened::Stream(&mut copy)));
                    drop(copy);
                    writing.join().unwrap_or_else(|panic| resume_unwind(panic))
                })?
            } else {
                write(&mut buffered(&mut file))?
            };
            (written, Content::Spool(spool))
        } else {
            let mut bytes = Vec::new();
            (write(&mut bytes)?, Content::Bytes(bytes))
        };
        let left_out = match written {
            Ok(left_out) => left_out,
            Err(fault) => return Ok(Err(Outcome::refused(fault))),
        };
        let rest = Row::file(row.origin.clone(), content);
        if dropped.records > 0 && !has_passed {
            let outcome = rest.open(self.reading, validate).unwrap_or_else(|fault| Outcome::refused(*fault));
            let cause = outcome.messages.iter().find(|it| it.condition > Condition::Warning);
            if let Some(cause) = cause.filter(|_| !self.passes(&outcome)) {
                return Ok(Err(dropped.blame(cause)));
            }
        }
        Ok(Ok(Rewritten { content: rest.content, left_out }))
    }
}

fn buffered(out: impl Write) -> BufWriter<impl Write> {
    BufWriter::with_capacity(256 << 10, out)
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

    /// The outcome of a file that has the fault `cause` without these records.
    fn blame(self, cause: &Message) -> Outcome {
        let Dropped { records, mut messages, omitted } = self;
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
        Outcome { verdict: Verdict::Invalid, messages, omitted, schema: None, unchecked: Vec::new() }
    }
}
