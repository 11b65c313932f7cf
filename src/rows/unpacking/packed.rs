//! A document that is unpacked anew each time that it is read, so that it needs no copy.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::blob::{Blob, Seekable, SeekableReader, Stream};
use crate::engine::Rewind;
use crate::message::Message;
use crate::rows::buffer::SMALL;
use crate::rows::guarded::stopped;
use crate::rows::{Opened, Reading, Stop};
use crate::unpack::{Compression, Nesting, Zip, ZipEntry};

/// What the reading of a run's compressed files has shown so far.
#[derive(Debug, Default)]
pub struct Decompressed {
    /// How many packed bytes have been read, and how many will be. Those that are read twice count twice.
    read: AtomicU64,
    expected: AtomicU64,
    /// How often the stages read a large document.
    passes: AtomicU64,
    /// The files that have other bytes after their compressed data.
    with_surplus: Mutex<BTreeSet<String>>,
}

impl Decompressed {
    pub(crate) fn expect(&self, packed_bytes: u64, passes: u64) {
        self.expected.store(packed_bytes, Relaxed);
        self.passes.store(passes, Relaxed);
    }

    /// How far the reading has come.
    pub fn percent(&self) -> u64 {
        (self.read.load(Relaxed).saturating_mul(100) / self.expected.load(Relaxed).max(1)).min(100)
    }

    pub(crate) fn take_warnings(&self) -> impl Iterator<Item = Message> + use<> {
        let files = std::mem::take(&mut *self.with_surplus.lock().unwrap_or_else(PoisonError::into_inner));
        let text = "other bytes follow the end of the compressed data, and were ignored";
        files.into_iter().map(move |file| Message::warning("row.trailing-bytes", text).in_file(file))
    }
}

#[derive(Debug)]
pub enum Packed {
    Compressed(Compressed),
    Entry(Arc<ZipFile>, ZipEntry),
}

#[derive(Clone, Debug)]
pub struct Compressed {
    pub packed: Blob,
    /// The outermost first, each with the nesting of what it holds.
    pub layers: Vec<(Compression, Nesting)>,
    /// What messages call the packed file, and its name in a folder.
    pub source: String,
    pub name: PathBuf,
}

#[derive(Debug)]
pub struct ZipFile {
    pub bytes: Seekable,
    /// What each of its entries adds to a batch for keeping it open.
    pub weight: usize,
    /// Made for the first entry that cannot be unpacked.
    pub raw: Mutex<Option<Zip<BufReader<SeekableReader>>>>,
}

impl Packed {
    pub fn open<T>(&self, reading: &Reading, read: impl FnOnce(Opened) -> T) -> io::Result<T> {
        match self {
            Packed::Compressed(compressed) => {
                let stream = compressed.stream(reading)?;
                Ok(read(Opened::Rewindable(&mut Rereader { compressed, reading, stream })))
            }
            Packed::Entry(zip, entry) => {
                // A small entry is read once, into memory, for all the passes.
                let weight =
                    if entry.size() <= SMALL as u64 { reading.decompressed.passes.load(Relaxed) } else { 1 };
                let mut file = Counted {
                    packed: BufReader::new(zip.bytes.reader()),
                    seen: reading.decompressed.clone(),
                    weight,
                };
                let mut unpacked = entry.read(&mut file)?;
                Ok(read(Opened::Stream(&mut unpacked)))
            }
        }
    }

    /// The unpacked size, if that is known beforehand.
    pub fn size(&self) -> Option<u64> {
        if let Packed::Entry(_, entry) = self { Some(entry.size()) } else { None }
    }

    pub fn weight(&self) -> usize {
        match self {
            Packed::Compressed(compressed) => compressed.packed.weight(),
            Packed::Entry(zip, _) => zip.weight,
        }
    }

    /// What a reject keeps of the document `name` if it cannot be unpacked: a file, and the name for that.
    pub fn as_it_came(&self, name: &Path, reading: &Reading) -> Option<(Blob, PathBuf)> {
        match self {
            Packed::Compressed(Compressed { packed, name, .. }) => Some((packed.clone(), name.clone())),
            Packed::Entry(zip, entry) => {
                let mut raw = zip.raw.lock().unwrap_or_else(PoisonError::into_inner);
                if raw.is_none() {
                    *raw = Zip::new(BufReader::new(zip.bytes.reader())).ok();
                }
                let copy = raw.as_mut()?.copy(entry, reading.limits.max_record_size)?;
                Some((Blob::bytes(copy), name.with_added_extension("zip")))
            }
        }
    }
}

impl Compressed {
    pub fn stream(&self, reading: &Reading) -> io::Result<Stream> {
        let counted = Counted { packed: self.packed.stream(), seen: reading.decompressed.clone(), weight: 1 };
        let mut stream: Stream = Box::new(counted);
        for &(compression, nesting) in &self.layers {
            let (seen, source) = (reading.decompressed.clone(), self.source.clone());
            let on_surplus =
                move || _ = seen.with_surplus.lock().unwrap_or_else(PoisonError::into_inner).insert(source);
            stream = Box::new(compression.decompress(stream, nesting, on_surplus)?);
        }
        Ok(Box::new(Stoppable(stream, reading.stop.clone())))
    }
}

struct Counted<R> {
    packed: R,
    seen: Arc<Decompressed>,
    weight: u64,
}

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.packed.seek(to)
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.packed
            .read(buffer)
            .inspect(|&length| _ = self.seen.read.fetch_add(self.weight * length as u64, Relaxed))
    }
}

pub struct Stoppable(pub Stream, pub Stop);

impl Read for Stoppable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_requested() { Err(stopped()) } else { self.0.read(buffer) }
    }
}

struct Rereader<'a> {
    compressed: &'a Compressed,
    reading: &'a Reading,
    stream: Stream,
}

impl Read for Rereader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

impl Rewind for Rereader<'_> {
    fn rewind(&mut self) -> io::Result<()> {
        self.compressed.stream(self.reading).map(|stream| self.stream = stream)
    }
}
