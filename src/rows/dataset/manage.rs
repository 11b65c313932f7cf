//! A data set as a whole: checking, copying, truncating and deleting it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::reader::damaged;
use super::segment_file::{Ours, measure};
use super::{Descriptor, Result, Segment, SegmentFile, documents_folder, fault, not_committed, not_written};
use crate::message::Message;
use crate::rows::target::{Action, Commit, Lock, Staging, lock_targets, recover, remove_written};

/// A descriptor, and where it stands.
pub struct Dataset {
    pub path: PathBuf,
    pub descriptor: Descriptor,
}

/// What removing a data set's files came to.
#[derive(Default)]
pub struct Removal {
    pub removed: usize,
    /// Listed by the descriptor, but not known to be this data set's.
    pub spared: Vec<PathBuf>,
}

impl Dataset {
    pub fn open(path: &Path) -> Result<Dataset> {
        recover(path).map_err(not_committed)?;
        Ok(Dataset { descriptor: Descriptor::read(path)?, path: settled_path(path)? })
    }

    pub fn locate(&self, file: &SegmentFile) -> PathBuf {
        self.path.with_file_name("").join(&file.path)
    }

    /// Whether the file has the size and the checksum that the descriptor lists.
    pub(super) fn verify(&self, entry: &SegmentFile) -> Result<()> {
        let path = self.locate(entry);
        if !path.is_file() {
            return Err(damaged(&path, format!("of {} is missing", self.path.display())));
        }
        match File::open(&path).and_then(|file| measure(&file)) {
            Err(e) => Err(damaged(&path, format!("cannot be read: {e}"))),
            Ok((bytes, _)) if bytes != entry.bytes => {
                Err(damaged(&path, format!("is damaged: it has {bytes} bytes, not {}", entry.bytes)))
            }
            Ok((_, crc32)) if crc32 != entry.crc32 => {
                Err(damaged(&path, "is damaged: its checksum has changed"))
            }
            Ok(_) => Ok(()),
        }
    }

    /// A message for each file that is missing or damaged.
    pub fn faults(&self) -> Vec<Message> {
        self.descriptor.files().filter_map(|(_, file)| self.verify(file).err()).map(|fault| *fault).collect()
    }

    /// Removes all rows, and keeps the columns.
    pub fn truncate(path: &Path) -> Result<Removal> {
        let (_lock, dataset) = Dataset::open_locked(path)?;
        let mut emptied = dataset.descriptor.clone();
        emptied.segments.clear();
        let mut staging = Staging::next_to(&dataset.path).map_err(|e| not_written(path, e))?;
        emptied.stage(Action::Replace, &dataset.path, &mut staging)?;
        Commit::apply(vec![staging]).map_err(not_committed)?.finish();
        dataset.remove_files()
    }

    /// Removes the segment files first, so that a delete that is cut short can be run again.
    pub fn delete(path: &Path) -> Result<Removal> {
        let (_lock, dataset) = Dataset::open_locked(path)?;
        let removal = dataset.remove_files()?;
        std::fs::remove_file(&dataset.path).map_err(|e| not_removed(path, e))?;
        Ok(removal)
    }

    fn open_locked(path: &Path) -> Result<(Vec<Lock>, Dataset)> {
        Ok((lock_targets(&[Dataset::open(path)?.path]).map_err(not_committed)?, Dataset::open(path)?))
    }

    pub(super) fn remove_files(&self) -> Result<Removal> {
        let mut removal = Removal::default();
        for segment in &self.descriptor.segments {
            let documents = documents_folder(&self.path, &segment.id);
            remove_written(&documents).map_err(|e| not_removed(&documents, e))?;
            _ = std::fs::remove_dir(documents.with_file_name(""));
        }
        for (segment, file) in self.descriptor.files() {
            let path = self.locate(file);
            if self.owns(segment, &path) {
                std::fs::remove_file(&path).map_err(|e| not_removed(&path, e))?;
                removal.removed += 1;
            } else if !path.symlink_metadata().is_err_and(|e| e.kind() == ErrorKind::NotFound) {
                removal.spared.push(path);
            }
        }
        // Goes only if it is empty.
        _ = std::fs::remove_dir(own_folder(&self.path));
        Ok(removal)
    }

    /// The file has to name this very descriptor, or lie in its own folder. A descriptor anywhere else
    /// may be a copy, and nothing tells where the original has gone.
    fn owns(&self, segment: &Segment, path: &Path) -> bool {
        let is = |path: &Path, real: &Path| path.canonicalize().is_ok_and(|path| path == real);
        Ours::open(path).is_some_and(|Ours { mark, .. }| {
            mark.segment == segment.id
                && (is(&mark.descriptor, &self.path) || is(&path.with_file_name(""), &own_folder(&self.path)))
        })
    }

    pub(super) fn lists(&self, path: &Path) -> bool {
        let mut named = self.descriptor.files().filter(|(_, file)| file.path.file_name() == path.file_name());
        named.any(|(_, file)| self.locate(file).canonicalize().ok() == path.canonicalize().ok())
    }
}

pub(super) fn not_removed(path: &Path, cause: std::io::Error) -> Box<Message> {
    fault("dataset.not-written", format!("cannot remove {}: {cause}", path.display()))
}

/// The one spelling of a descriptor's path, whether the file exists yet or not.
pub(super) fn settled_path(path: &Path) -> Result<PathBuf> {
    let in_folder = || {
        let folder = std::path::absolute(path)?.with_file_name("").canonicalize()?;
        Ok(folder.join(path.file_name().unwrap_or_default()))
    };
    path.canonicalize().or_else(|_| in_folder()).map_err(|e: std::io::Error| not_written(path, e))
}

/// Where the partitions sit when there is no configuration.
pub(super) fn own_folder(descriptor: &Path) -> PathBuf {
    descriptor.with_added_extension("parts")
}

/// Removes the files of the data set that stood at `path`, and whose descriptor is now at `old`. The new data set
/// stands, so a file that will not go is an orphan, and no failure.
pub(in crate::rows) fn remove_replaced(old: &Path, path: &Path) {
    _ = Descriptor::read(old).and_then(|descriptor| Dataset { path: path.into(), descriptor }.remove_files());
}
