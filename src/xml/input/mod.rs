//! From a document's bytes to a window of checked UTF-8.

mod codec;
pub(super) mod declaration;
mod decoder;
mod window;

use std::io::{self, Read};

use decoder::Decoder;
pub(super) use window::{Window, WindowBuffers};

/// Where a document comes from.
pub enum Input<'a> {
    /// Bytes in the encoding that their byte order mark or XML declaration names.
    Bytes(&'a mut dyn Read),
    /// UTF-8, whatever the declaration says: a table's cell, say, which was decoded long ago.
    Text(&'a mut dyn Read),
}

/// A document's text as UTF-8 without a byte order mark: what a reader's offsets count.
pub struct Decoded<'a> {
    decoder: Decoder<'a>,
    text: String,
    taken: usize,
}

impl<'a> Decoded<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Decoded { decoder: Decoder::new(input, Vec::new()), text: String::new(), taken: 0 }
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.text.len() {
            self.text.clear();
            self.taken = 0;
            self.decoder.append_to(&mut self.text).map_err(|fatal| io::Error::other(fatal.text))?;
        }
        let length = (&self.text.as_bytes()[self.taken..]).read(out)?;
        self.taken += length;
        Ok(length)
    }
}
