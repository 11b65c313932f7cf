//! A large file that is read several times where it lies, and must give the same bytes each time.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use foldhash::quality::RandomState;

use crate::engine::Rewind;

/// Small enough to stay in the processor's cache between the check and the use.
const BLOCK: usize = 128 << 10;

/// An open file, with a checksum of each block that has been read. It takes the place of a copy.
///
/// It does no harm if the file is renamed, deleted or added to. Any other change fails the next
/// reading, before that gets a byte of the changed block.
#[derive(Debug)]
pub struct ChecksummedFile {
    seen: Mutex<Seen>,
    /// Its seed is random, so that no change can be made to fit a checksum.
    hasher: RandomState,
}

#[derive(Debug)]
struct Seen {
    file: File,
    checksums: Vec<u64>,
    /// Where the first reading to get that far found the end.
    size: Option<u64>,
}

impl ChecksummedFile {
    pub fn new(file: File) -> ChecksummedFile {
        let seen = Seen { file, checksums: Vec::new(), size: None };
        ChecksummedFile { seen: Mutex::new(seen), hasher: RandomState::default() }
    }

    pub fn read(&self) -> ChecksummedReader<&Self> {
        ChecksummedReader::new(self)
    }

    /// Blocks must first be asked for in their order. One that is not full is the last.
    fn load(&self, index: usize, block: &mut Vec<u8>) -> io::Result<()> {
        let Seen { file, checksums, size } = &mut *self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let start = index as u64 * BLOCK as u64;
        let wanted = size.map_or(u64::MAX, |size| size.saturating_sub(start)).min(BLOCK as u64);
        file.seek(SeekFrom::Start(start))?;
        block.clear();
        let length = file.take(wanted).read_to_end(block)?;
        let checksum = self.hasher.hash_one(&block[..]);
        match checksums.get(index) {
            Some(first) if *first != checksum => {
                return Err(io::Error::other(
                    "it was changed while it was read; run it again once it is complete",
                ));
            }
            Some(_) => {}
            None => checksums.push(checksum),
        }
        if length < BLOCK {
            size.get_or_insert(start + length as u64);
        }
        Ok(())
    }
}

pub struct ChecksummedReader<F> {
    checksummed: F,
    block: Vec<u8>,
    taken: usize,
    next: usize,
}

impl<F> ChecksummedReader<F> {
    pub fn new(checksummed: F) -> Self {
        ChecksummedReader { checksummed, block: Vec::with_capacity(BLOCK), taken: 0, next: 0 }
    }
}

impl<F: Deref<Target = ChecksummedFile>> Read for ChecksummedReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.block.len() {
            self.taken = 0;
            self.checksummed.load(self.next, &mut self.block).inspect_err(|_| self.block.clear())?;
            self.next += 1;
        }
        let length = (&self.block[self.taken..]).read(buffer)?;
        self.taken += length;
        Ok(length)
    }
}

impl<F: Deref<Target = ChecksummedFile>> Rewind for ChecksummedReader<F> {
    fn rewind(&mut self) -> io::Result<()> {
        (self.taken, self.next) = (self.block.len(), 0);
        Ok(())
    }
}
