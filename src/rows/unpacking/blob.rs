//! Bytes that several rows and threads can read, each from a place of its own.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use crate::rows::buffer::{SMALL, Spool};
use crate::rows::checksummed::{ChecksummedFile, ChecksummedReader};

pub type Stream = Box<dyn Read + Send>;

#[derive(Clone, Debug)]
pub enum Blob {
    Seekable(Seekable),
    /// A sender's large file with its size. It gives the same bytes each time, but only in their order.
    Checksummed(Arc<ChecksummedFile>, u64),
}

#[derive(Clone, Debug)]
pub enum Seekable {
    Bytes(Arc<Vec<u8>>),
    /// An open file with its size.
    File(Arc<Mutex<Spool>>, u64),
}

impl Blob {
    pub fn bytes(bytes: Vec<u8>) -> Blob {
        Blob::Seekable(Seekable::Bytes(bytes.into()))
    }

    pub fn size(&self) -> u64 {
        match self {
            Blob::Seekable(seekable) => seekable.size(),
            Blob::Checksummed(_, size) => *size,
        }
    }

    /// A file takes no memory, but only so many can be open.
    pub fn weight(&self) -> usize {
        if let Blob::Seekable(Seekable::Bytes(bytes)) = self { bytes.len() } else { SMALL }
    }

    pub fn stream(&self) -> Stream {
        match self {
            Blob::Seekable(seekable) => Box::new(seekable.reader()),
            Blob::Checksummed(file, _) => Box::new(ChecksummedReader::new(file.clone())),
        }
    }
}

impl Seekable {
    pub fn size(&self) -> u64 {
        match self {
            Seekable::Bytes(bytes) => bytes.len() as u64,
            Seekable::File(_, size) => *size,
        }
    }

    pub fn reader(&self) -> SeekableReader {
        SeekableReader { bytes: self.clone(), at: 0 }
    }
}

#[derive(Debug)]
pub struct SeekableReader {
    bytes: Seekable,
    at: u64,
}

impl Read for SeekableReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match &self.bytes {
            Seekable::Bytes(bytes) => (&bytes[self.at.min(bytes.len() as u64) as usize..]).read(buffer)?,
            Seekable::File(spool, _) => {
                let file = &mut spool.lock().unwrap_or_else(PoisonError::into_inner).file;
                file.seek(SeekFrom::Start(self.at))?;
                file.read(buffer)?
            }
        };
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for SeekableReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(offset) => self.bytes.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.at.checked_add_signed(offset),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
