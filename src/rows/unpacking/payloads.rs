//! A row for each element that `--payload` names.

use std::io::{self, Write};
use std::ops::ControlFlow;

use super::{Attempt, Fault, Unpacked, Unpacker, Wrapping, member};
use crate::message::Message;
use crate::records::{Payload, Payloads, RecordPath};
use crate::rows::buffer::{Buffer, SMALL};
use crate::rows::content::{declared_utf8, unreadable};
use crate::rows::{Content, InputFile, Reading, Row};
use crate::xml::Decoded;

/// `None` if the document is to be judged as it is. A malformed envelope is rejected whole.
pub(super) fn find(row: &mut Row, path: &RecordPath, reading: &Reading) -> Attempt<Option<Payloads>> {
    row.pin(reading).map_err(Fault::Run)?;
    let start = row.origin.file.starts_at;
    let found = row.open(reading, |opened| {
        opened.with_input(|input| Payloads::find(input, start, path, &reading.limits))
    });
    let found = found.and_then(|found| found).map_err(|fault| io::Error::other(*fault))?;
    Ok((!found.all.is_empty()).then_some(found))
}

impl Unpacker {
    pub(super) fn take_payloads(
        &self,
        envelope: &Row,
        found: &Payloads,
        cell: Option<usize>,
        reading: &Reading,
        emit: &mut Unpacked,
    ) -> ControlFlow<()> {
        let base64 = envelope.origin.file.wrapping.as_ref().is_some_and(|it| it.base64);
        let wrapping = Wrapping { base64, ..Wrapping::default() };
        let mut take_all = |text: &mut Decoded| {
            for (number, payload) in (1..).zip(&found.all) {
                // A message about a text payload counts lines within that, so it must not seem to be about the file.
                let number = Some(number).filter(|_| found.all.len() > 1 || payload.is_text);
                let file =
                    InputFile { wrapping: Some(wrapping.clone()), ..envelope.origin.file.part(number) };
                let element = cut(found, payload, text, reading)?;
                let mut row =
                    member(envelope, InputFile { starts_at: Some(payload.starts_at), ..file }, element, cell);
                if payload.is_text
                    && let Err(error) = take_text(&mut row, reading)
                {
                    row.fault = Some(unreadable(error));
                }
                if self.descend(row, cell, reading, emit).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let taken =
            envelope.open(reading, |opened| opened.with_input(|input| take_all(&mut Decoded::new(input))));
        match taken.unwrap_or_else(|fault| Err(Fault::Input(io::Error::other(*fault)))) {
            Ok(flow) => flow,
            Err(fault) => emit(Err(fault.into_failure(envelope.source()))),
        }
    }
}

fn cut(found: &Payloads, payload: &Payload, text: &mut Decoded, reading: &Reading) -> Attempt<Content> {
    let mut buffer = Buffer::new(reading, SMALL);
    match found.copy(payload, text, &mut buffer).and_then(|()| buffer.flush()) {
        Ok(()) => Ok(buffer.into()),
        // The decoder's errors are messages, and the temporary file's are not.
        Err(error) if error.get_ref().is_some_and(|it| it.is::<Message>()) => Err(Fault::Input(error)),
        Err(error) => Err(Fault::Run(reading.not_spooled(error))),
    }
}

/// Replaces the row's document, which is one element, with that element's text.
fn take_text(row: &mut Row, reading: &Reading) -> io::Result<()> {
    let text = row.open(reading, |opened| opened.with_input(|input| Payloads::text(input, &reading.limits)));
    let text = text.and_then(|text| text).map_err(|fault| io::Error::other(*fault))?;
    row.document = Content::bytes(declared_utf8(text.trim_ascii()).into_owned().into());
    std::sync::Arc::make_mut(&mut row.origin.file).starts_at = None;
    Ok(())
}
