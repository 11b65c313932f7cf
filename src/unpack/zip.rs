//! The entries of a zip archive, which can be read in any order and by several threads.

use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;

use zip::read::{Config, OwnedZipFileEntry, ZipReadOptions};
use zip::result::ZipError;
// `ZipArchive` keeps only the last of the entries that share a name.
use zip::unstable::read::ZipIterable;
use zip::{ZipArchive, ZipWriter};

use super::{Nesting, damaged, entry_path};

#[derive(Debug)]
pub struct ZipEntry {
    entry: OwnedZipFileEntry,
    pub nesting: Nesting,
}

impl ZipEntry {
    /// The files in the archive `zip`, which has `size` bytes. `nesting` is that of its content.
    pub fn list(zip: impl Read + Seek, size: u64, nesting: Nesting) -> io::Result<Vec<ZipEntry>> {
        let listed = ZipIterable::try_new(zip, Config::default()).and_then(|mut listing| {
            listing.files()?.map(|entry| entry.map(OwnedZipFileEntry::from)).collect::<Result<Vec<_>, _>>()
        });
        let entries = listed.map_err(|cause| failure("zip archive", cause))?;
        // The limit on expansion holds for each entry, and so for the whole only if no two share bytes.
        if entries.iter().map(|entry| u128::from(entry.compressed_size())).sum::<u128>() > size.into() {
            return Err(damaged("zip archive", io::Error::other("its entries overlap")));
        }
        let files = entries.into_iter().filter(|entry| !entry.is_dir());
        Ok(files
            .map(|entry| ZipEntry { nesting: nesting.share(entry.compressed_size(), size), entry })
            .collect())
    }

    pub fn path(&self) -> PathBuf {
        entry_path(&self.entry.name().unwrap_or_else(|_| String::from_utf8_lossy(self.entry.name_raw())))
    }

    /// Its unpacked size, as the archive states it.
    pub fn size(&self) -> u64 {
        self.entry.size()
    }

    /// Reads it from `zip`, the archive that it was listed from.
    pub fn read<'a, R: Read + Seek>(&'a self, zip: &'a mut R) -> io::Result<impl Read + 'a> {
        if self.size() > self.nesting.room() {
            return Err(self.nesting.too_much());
        }
        let unpacked = OwnedZipFileEntry::as_ref(&self.entry).with_reader(zip, ZipReadOptions::new());
        Ok(self.nesting.limit(unpacked.map_err(|cause| failure("zip entry", cause))?, "zip entry"))
    }
}

/// An archive from which entries are copied as they are, because they cannot be unpacked.
#[derive(Debug)]
pub struct Zip<R>(ZipArchive<R>);

impl<R: Read + Seek> Zip<R> {
    pub fn new(zip: R) -> io::Result<Self> {
        Ok(Zip(ZipArchive::new(zip)?))
    }

    /// A zip archive that holds only `entry`, if that has at most `most` bytes.
    pub fn copy(&mut self, ZipEntry { entry, .. }: &ZipEntry, most: usize) -> Option<Vec<u8>> {
        let raw = self.0.by_index_raw(self.0.index_for_name(&entry.name().ok()?)?).ok()?;
        if raw.header_start() != entry.header_start() || raw.compressed_size() > most as u64 {
            return None;
        }
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        copy.raw_copy_file(raw).ok()?;
        Some(copy.finish().ok()?.into_inner())
    }
}

fn failure(what: &str, cause: ZipError) -> io::Error {
    let cause = match cause {
        ZipError::Io(cause) => cause,
        other => io::Error::other(other),
    };
    damaged(what, cause)
}
