//! Reading other people's files, which may be swapped or shrink meanwhile.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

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

pub(super) fn stopped() -> io::Error {
    io::Error::other("the run is stopping")
}
