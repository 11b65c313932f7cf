//! Writing a document that the run has to keep: into memory while it is small, and then into a temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempPath;

use super::{Decompressed, Failure, Stop};
use crate::limits::Limits;

/// A document up to this size is held in memory.
pub(super) const SMALL: usize = 1 << 20;
/// Writes of this size go to the file directly.
const LARGE_WRITE: usize = 128 << 10;
const WRITE_BEHIND_STEP: usize = 32 << 20;

/// What the reading of documents needs to know about the run.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub limits: Limits,
    pub stop: Stop,
    /// A folder for temporary files that is on a target's file system, and is cleared with that target.
    pub scratch: Option<PathBuf>,
    pub decompressed: Arc<Decompressed>,
}

impl Reading {
    /// The failure to write a [`Spool`].
    pub fn not_spooled(&self, cause: io::Error) -> Failure {
        Failure::not_written(&self.scratch.clone().unwrap_or_else(std::env::temp_dir), cause)
    }
}

/// A temporary file that holds a document.
#[derive(Debug)]
pub(super) struct Spool {
    pub file: File,
    /// Present in a scratch folder, from where the file can be published without another copy.
    pub path: Option<TempPath>,
}

/// A document that is being written. It converts into a [`Content`](super::Content).
pub struct Buffer<'a> {
    reading: &'a Reading,
    most_in_memory: usize,
    /// What comes after the bytes in `spool`.
    pub(super) bytes: Vec<u8>,
    pub(super) spool: Option<Spool>,
    /// With [`Self::write_behind`], how many bytes the system has not yet been asked to send to the disk.
    unsent: Option<usize>,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(reading: &'a Reading, most_in_memory: usize) -> Self {
        Buffer { reading, most_in_memory, bytes: Vec::new(), spool: None, unsent: None }
    }

    /// For a huge file that the run will not read again: sends the bytes on to the disk as they come. The
    /// sync at the end then has little to wait for, and the file does not fill the system's cache.
    pub fn write_behind(&mut self) {
        self.unsent = Some(0);
    }

    /// Moves the bytes in memory, and then `more`, into the temporary file.
    pub(super) fn spill(&mut self, more: &[u8]) -> io::Result<()> {
        let spool = match (self.spool.take(), &self.reading.scratch) {
            (Some(spool), _) => spool,
            (None, None) => Spool { file: tempfile::tempfile()?, path: None },
            (None, Some(folder)) => {
                let named = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
                let (file, path) = named.into_parts();
                Spool { file, path: Some(path) }
            }
        };
        let mut file = &self.spool.insert(spool).file;
        file.write_all(&self.bytes).and_then(|()| file.write_all(more))?;
        self.unsent = self.unsent.map(|unsent| unsent + self.bytes.len() + more.len());
        if self.unsent >= Some(WRITE_BEHIND_STEP) {
            self.unsent = Some(0);
            // Starts to write the dirty pages, and frees the clean ones. A failure to write shows at the sync.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
        }
        self.bytes.clear();
        self.most_in_memory = LARGE_WRITE;
        Ok(())
    }
}

impl Write for Buffer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.most_in_memory {
            self.spill(bytes)?;
        } else {
            self.bytes.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.spool.is_some() { self.spill(&[]) } else { Ok(()) }
    }
}
