//! The files of a tar archive, which can be read only in their order.

use std::io::{self, Read, Take};
use std::path::PathBuf;

use super::{damaged, entry_path};

const BLOCK: u64 = 512;
/// The library holds an entry's long name and its extended attributes in memory.
const LONGEST_HEADER: u64 = 1 << 20;

/// Reads as the file that [`Self::next_file`] has last found.
pub struct Tar<R> {
    /// Limited to what is left of the current file.
    stream: Take<R>,
    padding: u64,
}

impl<R: Read> Tar<R> {
    pub fn new(stream: R) -> Self {
        Tar { stream: stream.take(0), padding: 0 }
    }

    /// The path and the size of the next regular file. Links are passed over, and never followed.
    pub fn next_file(&mut self) -> io::Result<Option<(PathBuf, u64)>> {
        self.find_file().map_err(|cause| damaged("tar archive", cause))
    }

    fn find_file(&mut self) -> io::Result<Option<(PathBuf, u64)>> {
        loop {
            self.stream.set_limit(self.stream.limit().saturating_add(self.padding));
            io::copy(self, &mut io::sink())?;
            self.stream.set_limit(LONGEST_HEADER);
            // The library's iterator borrows its archive, so each entry is read as the first of a new one.
            let mut archive = tar::Archive::new(&mut self.stream);
            let found = archive.entries()?.next().transpose()?.map(|entry| {
                let path = entry_path(&String::from_utf8_lossy(&entry.path_bytes()));
                (path, entry.size(), entry.header().entry_type())
            });
            let Some((path, size, kind)) = found else { return self.finish().map(|()| None) };
            if kind.is_gnu_sparse() {
                return Err(io::Error::other("it holds a sparse file; pack it without --sparse"));
            }
            self.stream.set_limit(size);
            self.padding = size.wrapping_neg() % BLOCK;
            if kind.is_file() || kind.is_contiguous() {
                return Ok(Some((path, size)));
            }
        }
    }

    /// Reads to the very end, where a compressed archive has its checksum.
    fn finish(&mut self) -> io::Result<()> {
        // A tar ends with blocks of zeros. Without them, it was cut between two files.
        if self.stream.limit() == LONGEST_HEADER {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let (stream, mut rest) = (self.stream.get_mut(), [0; 8192]);
        while let length @ 1.. = stream.read(&mut rest)? {
            if rest[..length].iter().any(|&byte| byte != 0) {
                return Err(io::Error::other("more data follows its end, as when two archives are joined"));
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for Tar<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(buffer)? {
            0 if self.stream.limit() > 0 && !buffer.is_empty() => {
                Err(damaged("tar archive", io::ErrorKind::UnexpectedEof.into()))
            }
            length => Ok(length),
        }
    }
}
