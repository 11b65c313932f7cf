//! Reading other people's files, which may be swapped, shrink, or unpack without end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::{Reading, Stop};
use crate::limits::exceeded;

/// Opens a file and gives its size. What was a regular file when it was found may since have been
/// swapped for a link or a FIFO.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok((file, metadata.len()))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub(super) fn gunzipped(path: &Path, reading: &Reading) -> io::Result<Expansion<MultiGzDecoder<File>>> {
    let (file, size) = open_regular(path)?;
    Ok(Expansion::new(MultiGzDecoder::new(file), size, reading))
}

/// A file that must be as long as when it was opened. A table cut between two rows looks whole.
pub(super) struct Unshrunk {
    pub file: File,
    pub owed: u64,
}

impl Read for Unshrunk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        if length == 0 && self.owed > 0 && !buffer.is_empty() {
            return Err(io::Error::other("the file shrank while it was read"));
        }
        self.owed = self.owed.saturating_sub(length as u64);
        Ok(length)
    }
}

/// Unpacked bytes, up to the limit on their ratio to the packed ones.
pub(super) struct Expansion<R> {
    unpacked: R,
    pub room: u64,
    ratio: usize,
    stop: Stop,
}

impl<R> Expansion<R> {
    pub fn new(unpacked: R, packed_size: u64, reading: &Reading) -> Self {
        let ratio = reading.limits.max_archive_expansion;
        Expansion {
            unpacked,
            room: packed_size.saturating_mul(ratio as u64),
            ratio,
            stop: reading.stop.clone(),
        }
    }

    pub fn too_much(&self) -> io::Error {
        let what = "the ratio of unpacked to packed size";
        io::Error::other(exceeded("limit.archive-expansion", what, self.ratio, "max-archive-expansion"))
    }
}

impl<R: Read> Read for Expansion<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.is_requested() {
            return Err(stopped());
        }
        let length = self.unpacked.read(buffer)?;
        self.room = self.room.checked_sub(length as u64).ok_or_else(|| self.too_much())?;
        Ok(length)
    }
}

pub(super) fn stopped() -> io::Error {
    io::Error::other("the run is stopping")
}
