//! Picking a few small files out of an archive, and out of the archives within it.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;

use super::{Format, HEAD, Nesting, Tar, ZipEntry, is_metadata, within};
use crate::limits::{Limits, exceeded};

const IN_MEMORY: usize = 4 << 20;

/// The files that `is_wanted` picks from `archive`, each under its path below `path`. `None` if it is no archive.
pub fn collect(
    archive: impl Read + Seek + Send,
    path: &Path,
    is_wanted: fn(&Path) -> bool,
    limits: &Limits,
) -> io::Result<Option<BTreeMap<PathBuf, Vec<u8>>>> {
    let mut collector =
        Collector { is_wanted, limits, files: BTreeMap::new(), left: limits.max_record_size as u64 };
    Ok(collector.in_file(archive, path, Nesting::default())?.then_some(collector.files))
}

struct Collector<'a> {
    is_wanted: fn(&Path) -> bool,
    limits: &'a Limits,
    files: BTreeMap<PathBuf, Vec<u8>>,
    /// How many more bytes the files may have.
    left: u64,
}

impl Collector<'_> {
    fn in_file(&mut self, file: impl Read + Seek + Send, path: &Path, nesting: Nesting) -> io::Result<bool> {
        let mut file = BufReader::new(file);
        let format = Format::of(&head(&mut file)?, path);
        let size = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        if format != Format::Zip {
            return self.in_stream(&mut file, Some(size), path, nesting);
        }
        for entry in ZipEntry::list(&mut file, size, nesting.enter(Some(size), self.limits)?)? {
            let inner = entry.path();
            if self.looks_at(&inner) {
                let taken = entry
                    .read(&mut file)
                    .and_then(|mut it| self.take(&mut it, within(path, &inner), entry.nesting));
                // A damaged archive within is rejected where its documents are read.
                taken.or_else(|error| if (self.is_wanted)(&inner) { Err(error) } else { Ok(()) })?;
            }
        }
        Ok(true)
    }

    fn in_stream(
        &mut self,
        stream: &mut (dyn Read + Send),
        size: Option<u64>,
        path: &Path,
        nesting: Nesting,
    ) -> io::Result<bool> {
        let head = head(stream)?;
        let (format, mut stream) = (Format::of(&head, path), Cursor::new(head).chain(stream));
        match format {
            Format::Compressed(compression) => {
                let nesting = nesting.enter(size, self.limits)?;
                self.in_stream(&mut compression.decompress(stream, nesting, || ())?, None, path, nesting)
            }
            Format::Zip => self.in_file(spooled(&mut stream)?, path, nesting),
            Format::Tar => {
                let (nesting, mut tar, mut read) = (nesting.enter(size, self.limits)?, Tar::new(stream), 0);
                while let Some((inner, size)) = tar.next_file()? {
                    read = size.saturating_add(read);
                    if self.looks_at(&inner) {
                        let taken = self.take(&mut tar, within(path, &inner), nesting.share(size, read));
                        taken.or_else(|error| if (self.is_wanted)(&inner) { Err(error) } else { Ok(()) })?;
                    }
                }
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn looks_at(&self, inner: &Path) -> bool {
        !is_metadata(inner) && ((self.is_wanted)(inner) || Format::is_archive_name(inner))
    }

    fn take(&mut self, entry: &mut dyn Read, path: PathBuf, nesting: Nesting) -> io::Result<()> {
        if !(self.is_wanted)(&path) {
            return self.in_file(spooled(entry)?, &path, nesting).map(drop);
        }
        let mut bytes = Vec::new();
        let length = entry.take(self.left.saturating_add(1)).read_to_end(&mut bytes)?;
        self.left = self.left.checked_sub(length as u64).ok_or_else(|| {
            let (what, limit) = ("the size of the schemas in one archive", self.limits.max_record_size);
            io::Error::other(exceeded("limit.record-size", what, limit, "max-record-size"))
        })?;
        self.files.insert(path, bytes);
        Ok(())
    }
}

fn head(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    stream.take(HEAD as u64).read_to_end(&mut head).map(|_| head)
}

fn spooled(stream: &mut dyn Read) -> io::Result<SpooledTempFile> {
    let mut copy = SpooledTempFile::new(IN_MEMORY);
    io::copy(stream, &mut copy)?;
    copy.rewind().map(|()| copy)
}
