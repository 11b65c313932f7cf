//! The folders that other people's input may reach.

use std::io;
use std::path::{Path, PathBuf};

use super::location::normalized;
use super::unresolved::{Cause, Unresolved};

/// A set of allowed folders, with all that lies under them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roots {
    /// Canonical.
    folders: Vec<PathBuf>,
}

impl Roots {
    /// Fails, naming the folder, if one does not exist. The empty path is the working folder.
    pub fn new(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> io::Result<Roots> {
        let mut canonical = Vec::new();
        for folder in folders {
            let folder = folder.as_ref();
            let named = |e: io::Error| io::Error::new(e.kind(), format!("{}: {e}", folder.display()));
            canonical.push(Path::new(".").join(folder).canonicalize().map_err(named)?);
        }
        // Sorted, a folder comes right before those under it, which then add nothing.
        canonical.sort();
        canonical.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Roots { folders: canonical })
    }

    /// Whether the canonical `path` lies under one of the folders.
    pub fn contains(&self, path: &Path) -> bool {
        let after = self.folders.partition_point(|folder| folder.as_path() <= path);
        after > 0 && path.starts_with(&self.folders[after - 1])
    }

    /// The canonical form of `path`, if that is a regular file under one of the folders.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, Unresolved> {
        let found = path.canonicalize().and_then(|file| Ok((file.metadata()?.is_file(), file)));
        judge(path, found, |file| self.contains(file))
            .map_err(|cause| Unresolved::new(&path.to_string_lossy(), cause))
    }
}

/// Decides on what a look at `path` has `found`: whether it is a regular file, and its canonical path.
pub(super) fn judge(
    path: &Path,
    found: io::Result<(bool, PathBuf)>,
    allowed: impl Fn(&Path) -> bool,
) -> Result<PathBuf, Cause> {
    match found {
        Ok((_, file)) if !allowed(&file) => Err(Cause::Outside),
        Ok((true, file)) => Ok(file),
        Ok((false, _)) => Err(Cause::NotRegular),
        // The answer must not tell a sender which files exist beyond the allowed folders.
        Err(_) if !allowed(&nearest_existing(path)) => Err(Cause::Outside),
        Err(e) if matches!(e.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Err(Cause::Missing(path.to_owned()))
        }
        Err(e) => Err(Cause::Unreadable(e.to_string())),
    }
}

fn nearest_existing(path: &Path) -> PathBuf {
    let path = normalized(&std::path::absolute(path).unwrap_or_default());
    path.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default()
}
