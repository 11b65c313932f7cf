//! Writing a document anew, with its defaults and without some of its records. What is left must be valid too.

use std::io::{self, BufWriter, Write};
use std::panic::resume_unwind;
use std::thread;

use super::stage::Validate;
use crate::engine::Outcome;
use crate::message::Message;
use crate::records::{Fate, Record, Surveyed};
use crate::rows::{Content, Failure, Opened, Pipe, Reading, Row};

pub(super) struct Rewriting<'a> {
    pub row: &'a Row,
    pub surveyed: &'a Surveyed,
    /// The stages that the new document has to pass.
    pub checks: &'a [&'a Validate],
    pub reading: &'a Reading,
}

/// Why a document could not be written anew.
pub(super) enum Fault {
    Unreadable(Message),
    /// The new one does not pass the check at this index, with this outcome.
    Invalid(usize, Outcome),
}

impl Fault {
    pub fn into_outcome(self) -> Outcome {
        match self {
            Fault::Unreadable(why) => Outcome::refused(why),
            Fault::Invalid(_, outcome) => outcome,
        }
    }
}

impl Rewriting<'_> {
    /// See [`Surveyed::rewrite`] for the arguments. The outer error is one of a temporary file.
    pub fn run(
        &self,
        decide: &mut dyn FnMut() -> io::Result<Fate>,
        left_out: &mut dyn FnMut(&Record, &str) -> io::Result<()>,
    ) -> Result<Result<Content, Fault>, Failure> {
        let Rewriting { row, surveyed, checks, reading } = *self;
        let base = row.origin.file.base.as_deref();
        let validate =
            |stage: &Validate, opened: Opened| stage.validator.validate(opened.into_document(base));
        let mut write = |out: &mut dyn Write| {
            let written =
                row.open(reading, |it| it.with_input(|input| surveyed.rewrite(input, out, decide, left_out)));
            written.unwrap_or_else(|fault| Err(io::Error::other(*fault)))
        };
        let (mut buffer, mut first_outcome) = (row.buffer(reading), None);
        let written = match checks.first().filter(|first| row.document.is_large() && takes_streams(first)) {
            None => write(&mut buffer),
            // A large file is validated while it is written.
            Some(first) => thread::scope(|scope| {
                if checks.len() == 1 {
                    buffer.write_behind();
                }
                let (tee, mut copy) = Pipe::tee(&mut buffer, &reading.stop);
                let validating = scope.spawn(move || validate(first, Opened::Stream(&mut copy)));
                let written = write(&mut BufWriter::with_capacity(256 << 10, tee));
                first_outcome = Some(validating.join().unwrap_or_else(|panic| resume_unwind(panic)));
                written
            }),
        };
        if let Err(error) = written {
            return Ok(Err(Fault::Unreadable(cause_of(error, reading)?)));
        }
        let new = Content::from(buffer);
        for (index, stage) in checks.iter().enumerate() {
            let outcome =
                first_outcome.take().map_or_else(|| new.open(reading, |it| validate(stage, it)), Ok);
            let outcome = outcome.map_err(|e| reading.not_spooled(e))?;
            if !stage.passes(&outcome) {
                return Ok(Err(Fault::Invalid(index, outcome)));
            }
        }
        Ok(Ok(new))
    }
}

/// Whether a stream is as cheap as a file. Where the document may be read a second time, it has to be copied.
fn takes_streams(stage: &Validate) -> bool {
    let options = stage.validator.options();
    !options.schema.is_empty()
        && !options.follow_hints
        && options.schema_dir.is_none()
        && options.catalog.is_empty()
}

/// Why a document could not be read again. The error is a failure of anything else.
pub(super) fn cause_of(error: io::Error, reading: &Reading) -> Result<Message, Failure> {
    error.downcast().map_err(|other| other.downcast().unwrap_or_else(|other| reading.not_spooled(other)))
}

/// Copies a pinned file that goes on as it is. Returns the outcome of one that has changed since it was judged.
pub(super) fn held(row: &mut Row, reading: &Reading) -> Result<Option<Outcome>, Failure> {
    row.hold(reading)?;
    Ok(row.fault.as_deref().cloned().map(Outcome::refused))
}
