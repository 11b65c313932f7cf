//! Reads a document's bytes a buffer at a time, and decodes them.

use std::cell::Cell;
use std::io::{ErrorKind, Read};

use super::Input;
use super::codec::Codec;
use crate::message::Message;
use crate::xml::Fatal;

/// Small enough that the bytes and their text stay in the processor's cache.
const BUFFER: usize = 64 << 10;

thread_local! {
    /// The last decoder's buffer. Clearing a new one would take longer than reading a small document.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub struct Decoder<'a> {
    source: &'a mut dyn Read,
    is_text: bool,
    /// Unknown until the head of the document has been read.
    pub codec: Option<Codec>,
    pub has_mark: bool,
    buffer: Vec<u8>,
    filled: usize,
    at_end: bool,
    /// Whether `buffer` has bytes that were read ahead.
    is_ahead: bool,
    /// What stands after the text given out so far. Held back, so that faults come in document order.
    fault: Option<Fatal>,
}

impl<'a> Decoder<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let mut buffer = SPARE.take();
        let is_text = matches!(input, Input::Text(_));
        let (Input::Bytes(source) | Input::Text(source)) = input;
        buffer.resize(BUFFER, 0);
        Decoder {
            source,
            is_text,
            codec: None,
            has_mark: false,
            buffer,
            filled: 0,
            at_end: false,
            is_ahead: false,
            fault: None,
        }
    }

    /// Whether all has been given out, and without a fault. It may read ahead to tell.
    pub fn is_at_end(&mut self) -> bool {
        // Other decoders hold back a part of a character in their own state.
        if matches!(self.codec, Some(Codec::Utf8)) && self.filled == 0 && !self.at_end && self.fault.is_none()
        {
            self.fault = self.read().err();
            self.is_ahead = self.filled > 0;
        }
        self.at_end && self.fault.is_none()
    }

    /// Appends more text to `out`, and returns false if there is none.
    pub fn append_to(&mut self, out: &mut String) -> Result<bool, Fatal> {
        let before = out.len();
        while out.len() == before {
            if let Some(fault) = &self.fault {
                return Err(fault.clone());
            }
            if self.at_end {
                return Ok(false);
            }
            self.fault = self.decode_more(out).err();
        }
        Ok(true)
    }

    fn decode_more(&mut self, out: &mut String) -> Result<(), Fatal> {
        if !std::mem::take(&mut self.is_ahead) {
            self.read()?;
        }
        let (mut codec, start) = match self.codec.take() {
            Some(codec) => (codec, 0),
            None => self.detect()?,
        };
        self.has_mark |= start > 0;
        let progress = codec.decode(&self.buffer[start..self.filled], self.at_end, out);
        let rest = start + progress.read..self.filled;
        if progress.is_stuck {
            return Err(codec.stuck(&self.buffer[rest]).into());
        }
        self.filled = rest.len();
        self.buffer.copy_within(rest, 0);
        self.codec = Some(codec);
        Ok(())
    }

    fn detect(&mut self) -> Result<(Codec, usize), Fatal> {
        // The declaration ends at the first '>', which UTF-32 follows with up to three more bytes.
        // EBCDIC writes it otherwise, and so waits for a full buffer.
        let has_head = |bytes: &[u8]| bytes.len() > 4 && bytes[..bytes.len() - 3].contains(&b'>');
        while !self.at_end && self.filled < BUFFER && !has_head(&self.buffer[..self.filled]) {
            self.read()?;
        }
        let head = &self.buffer[..self.filled];
        if self.is_text {
            let mark = "\u{feff}".as_bytes();
            return Ok((Codec::Utf8, if head.starts_with(mark) { mark.len() } else { 0 }));
        }
        Codec::detect(head)
    }

    fn read(&mut self) -> Result<(), Fatal> {
        loop {
            match self.source.read(&mut self.buffer[self.filled..]) {
                Ok(length) => {
                    self.filled += length;
                    self.at_end = length == 0;
                    return Ok(());
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Message::from_io(error).into()),
            }
        }
    }
}

impl Drop for Decoder<'_> {
    fn drop(&mut self) {
        // At the end of a thread there is no next decoder.
        _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.buffer)));
    }
}
