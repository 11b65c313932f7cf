//! A document's bytes, which can be read a second time.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use crate::xml::Input;

/// How much of a stream is kept in memory before the copy moves to a temporary file.
const IN_MEMORY: usize = 4 << 20;

pub(super) struct Source<'a> {
    bytes: Bytes<'a>,
    should_stop: &'a dyn Fn() -> bool,
}

pub(super) enum Bytes<'a> {
    Memory { whole: &'a [u8], rest: &'a [u8], is_text: bool },
    Rewindable(&'a mut dyn Rewind),
    Stream(Recorded<'a>),
}

impl<'a> Bytes<'a> {
    pub fn memory(whole: &'a [u8], is_text: bool) -> Self {
        Bytes::Memory { whole, rest: whole, is_text }
    }

    /// `stream` is copied for as long as `wanted` holds.
    pub fn stream(stream: &'a mut dyn Read, wanted: &'a Cell<bool>) -> Self {
        Bytes::Stream(Recorded { stream, copy: Ok(SpooledTempFile::new(IN_MEMORY)), wanted })
    }

    pub fn until(self, should_stop: &'a dyn Fn() -> bool) -> Source<'a> {
        Source { bytes: self, should_stop }
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.should_stop)() {
            return Err(io::Error::other("the run is stopping"));
        }
        match &mut self.bytes {
            Bytes::Memory { rest, .. } => rest.read(buffer),
            Bytes::Rewindable(bytes) => bytes.read(buffer),
            Bytes::Stream(recorded) => recorded.read(buffer),
        }
    }
}

impl Source<'_> {
    pub fn input(&mut self) -> Input<'_> {
        match self.bytes {
            Bytes::Memory { is_text: true, .. } => Input::Text(self),
            _ => Input::Bytes(self),
        }
    }

    pub fn rewind(&mut self) -> io::Result<()> {
        match &mut self.bytes {
            Bytes::Memory { whole, rest, .. } => *rest = whole,
            Bytes::Rewindable(bytes) => bytes.rewind()?,
            Bytes::Stream(Recorded { copy: Ok(copy), .. }) => copy.rewind()?,
            Bytes::Stream(Recorded { copy: Err(e), .. }) => {
                return Err(io::Error::other(format!("no copy could be kept in the temporary folder: {e}")));
            }
        }
        Ok(())
    }
}

/// Bytes that need no copy to be read again from their start.
pub(crate) trait Rewind: Read {
    fn rewind(&mut self) -> io::Result<()>;
}

/// A file from `start` on.
pub(super) struct Tail<'a> {
    pub file: &'a File,
    pub start: u64,
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl Rewind for Tail<'_> {
    fn rewind(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.start)).map(drop)
    }
}

/// Reads what is left of the copy, and then the stream, adding to the copy.
pub(super) struct Recorded<'a> {
    stream: &'a mut dyn Read,
    /// A failure to keep it matters only if it is needed.
    copy: io::Result<SpooledTempFile>,
    wanted: &'a Cell<bool>,
}

impl Read for Recorded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Ok(copy) = &mut self.copy
            && let length @ 1.. = copy.read(buffer)?
        {
            return Ok(length);
        }
        let length = self.stream.read(buffer)?;
        if self.wanted.get()
            && let Ok(copy) = &mut self.copy
            && let Err(e) = copy.write_all(&buffer[..length])
        {
            self.copy = Err(e);
        }
        Ok(length)
    }
}
