//! A document's text for copying, and the way back to its encoding.

use std::io::{self, BufRead, Read, Write};

use super::codec::Codec;
use super::decoder::Decoder;
use super::{Input, declaration};

/// A document's text as UTF-8 without a byte order mark: what a reader's offsets count.
pub struct Decoded<'a> {
    decoder: Decoder<'a>,
    text: String,
    taken: usize,
}

impl<'a> Decoded<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Decoded { decoder: Decoder::new(input), text: String::new(), taken: 0 }
    }

    /// Writes the rest of the text, in pieces that end with a character.
    pub fn copy_rest(&mut self, out: &mut dyn Write) -> io::Result<()> {
        while let piece @ [_, ..] = self.fill_buf()? {
            out.write_all(piece)?;
            self.taken = self.text.len();
        }
        Ok(())
    }

    /// Before anything is read: starts a copy in UTF-8, with an XML declaration that says so.
    /// Returns how much of the text that has taken.
    pub fn copy_declaration_as_utf8(&mut self, out: &mut dyn Write) -> io::Result<u64> {
        self.fill_buf()?;
        let label = declaration::encoding(&self.text).filter(|label| !label.eq_ignore_ascii_case("UTF-8"));
        if let Some((before, label)) =
            label.and_then(|label| Some((&self.text[..self.text.find(label)?], label)))
        {
            write!(out, "{before}UTF-8")?;
            self.taken = before.len() + label.len();
        }
        Ok(self.taken as u64)
    }

    /// Before anything is read: a writer that turns UTF-8 into the document's own encoding, byte
    /// order mark and all. It takes whole characters.
    pub fn encoder<'w>(&mut self, out: &'w mut dyn Write) -> io::Result<Box<dyn Write + 'w>> {
        self.fill_buf()?;
        let mut encoder: Box<dyn Write> = match &self.decoder.codec {
            None | Some(Codec::Utf8) => Box::new(out),
            Some(codec) => Box::new(Encoder { codec: codec.afresh(), out }),
        };
        if self.decoder.has_mark {
            encoder.write_all("\u{feff}".as_bytes())?;
        }
        Ok(encoder)
    }
}

impl BufRead for Decoded<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken == self.text.len() {
            self.text.clear();
            self.taken = 0;
            self.decoder.append_to(&mut self.text).map_err(|fatal| io::Error::other(*fatal))?;
        }
        Ok(&self.text.as_bytes()[self.taken..])
    }

    fn consume(&mut self, length: usize) {
        self.taken += length;
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

struct Encoder<'w> {
    codec: Codec,
    out: &'w mut dyn Write,
}

impl Write for Encoder<'_> {
    fn write(&mut self, utf8: &[u8]) -> io::Result<usize> {
        let text = simdutf8::basic::from_utf8(utf8).map_err(io::Error::other)?;
        self.out.write_all(&self.codec.encode(text)).map(|()| utf8.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
