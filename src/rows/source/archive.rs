//! The entries of a zip archive.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zip::read::{Config, OwnedZipFileEntry};
// `ZipArchive` keeps only the last of the entries that share a name.
use zip::unstable::read::ZipIterable;

use crate::rows::guarded::open_regular;
use crate::rows::{Content, InputFile};

pub(super) struct Archive {
    origin: InputFile,
    path: Arc<Path>,
    entries: std::vec::IntoIter<OwnedZipFileEntry>,
}

impl Archive {
    /// The entries' names in a folder target start with the name in `origin`.
    pub fn open(path: &Path, origin: InputFile) -> io::Result<Archive> {
        let (file, size) = open_regular(path)?;
        let mut listing = ZipIterable::try_new(BufReader::new(file), Config::default())?;
        let mut entries = listing
            .files()?
            .map(|entry| entry.map(OwnedZipFileEntry::from))
            .collect::<Result<Vec<_>, _>>()?;
        // The limit on expansion holds for each entry, and so for the whole only if no two share bytes.
        if entries.iter().map(|entry| u128::from(entry.compressed_size())).sum::<u128>() > size.into() {
            return Err(io::Error::other("the archive's entries overlap"));
        }
        entries.retain(|entry| !entry.is_dir());
        Ok(Archive { origin, path: path.into(), entries: entries.into_iter() })
    }

    /// The next entry, with its path in the archive.
    pub fn next(&mut self) -> Option<(PathBuf, InputFile, Content)> {
        let entry = self.entries.next()?;
        let name = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
        let inner = PathBuf::from(name.replace('\\', "/").trim_start_matches('/'));
        let origin = InputFile::new(
            format!("{}/{}", self.origin.source, inner.display()),
            self.origin.base.clone(),
            self.origin.name.join(&inner),
        );
        Some((inner, origin, Content::zip_entry(self.path.clone(), entry)))
    }
}

/// Whether this is one of the resource forks that macOS adds to an archive under the names of its files.
pub(super) fn is_resource_fork(inner: &Path) -> bool {
    inner.starts_with("__MACOSX")
}
