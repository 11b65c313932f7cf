//! Telling what a row's document is, and taking off its compression.

use std::io::{self, Read};
use std::sync::Arc;

use super::packed::{Compressed, Packed, Stoppable};
use super::{Attempt, Blob, Stream};
use crate::limits::exceeded;
use crate::rows::{Content, Reading, Row};
use crate::unpack::{Compression, Format};
use crate::xml::Input;

impl Row {
    /// Takes off each layer of compression, and returns the format of what is left.
    ///
    /// With `loads`, a small document is read into memory on the way, as it has to be for validation anyway.
    pub(in crate::rows) fn decompress(&mut self, loads: bool, reading: &Reading) -> Attempt<Format> {
        loop {
            if loads {
                self.load_small(reading)?;
            }
            let format = self.format(reading)?;
            let Format::Compressed(compression) = format else { return Ok(format) };
            let (mut compressed, size) = match self.document.compressed() {
                Some(compressed) => (compressed.clone(), None),
                None => {
                    let (packed, file) = (self.share(false, reading)?, &self.origin.file);
                    let size = Some(packed.size());
                    (
                        Compressed {
                            packed,
                            layers: Vec::new(),
                            source: file.source.clone(),
                            name: file.name.clone(),
                        },
                        size,
                    )
                }
            };
            let file = Arc::make_mut(&mut self.origin.file);
            file.nesting = file.nesting.enter(size, &reading.limits)?;
            if let Some(name) = Compression::unpacked_name(&file.name) {
                file.name = name;
            }
            compressed.layers.push((compression, file.nesting));
            self.document = Content::packed(Packed::Compressed(compressed));
        }
    }

    fn format(&mut self, reading: &Reading) -> io::Result<Format> {
        if let Some(bytes) = self.document() {
            return Ok(Format::of(bytes, &self.origin.file.name));
        }
        Ok(Format::of(&self.document.head(reading)?, &self.origin.file.name))
    }

    pub(super) fn starts_as_xml(&mut self, reading: &Reading) -> io::Result<bool> {
        match self.document() {
            Some(bytes) => Ok(Format::starts_as_xml(bytes)),
            None => Ok(Format::starts_as_xml(&self.document.head(reading)?)),
        }
    }

    /// The whole document, for a reader that cannot stream.
    pub(super) fn read_whole(&self, what: &str, reading: &Reading) -> io::Result<Vec<u8>> {
        let (mut bytes, most) = (Vec::new(), reading.limits.max_record_size);
        let read = |(Input::Bytes(stream) | Input::Text(stream)): Input| {
            stream.take((most as u64).saturating_add(1)).read_to_end(&mut bytes)
        };
        if self
            .open(reading, |opened| opened.with_input(read))
            .map_err(|fault| io::Error::other(*fault))??
            > most
        {
            return Err(io::Error::other(exceeded("limit.record-size", what, most, "max-record-size")));
        }
        Ok(bytes)
    }

    /// A way to read the document from its start, any number of times, that does not borrow the row.
    pub(super) fn streams(&mut self, reading: &Reading) -> Attempt<Streams> {
        Ok(match self.document.compressed() {
            Some(compressed) => Streams::Compressed(compressed.clone()),
            None => Streams::Plain(self.share(false, reading)?),
        })
    }
}

pub(super) enum Streams {
    Plain(Blob),
    Compressed(Compressed),
}

impl Streams {
    pub fn open(&self, reading: &Reading) -> io::Result<Stream> {
        match self {
            Streams::Plain(blob) => Ok(Box::new(Stoppable(blob.stream(), reading.stop.clone()))),
            Streams::Compressed(compressed) => compressed.stream(reading),
        }
    }
}
