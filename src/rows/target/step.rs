//! One change that a commit makes to the file system.
//!
//! A step tells from the files alone whether it is done, so it can be repeated after a kill at any point. What it
//! replaces or removes stays in the journal's folder, so it can be undone until the commit ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{self, Stamp, exists};
use super::manifest::untouched;

/// In the journal's folder: the manifest of the files that a swap discards.
pub(super) const STALE: &str = "stale";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Action {
    /// Gives the staged file or folder a name that must be free.
    Add,
    Replace,
    /// Replaces a descriptor, and in the end removes the files of the old data set.
    ReplaceDataset,
    /// Replaces a folder with the staged one, which has this inode.
    Swap(u64),
    /// Adds the staged bytes to a file that has this size.
    Append(u64),
    /// Removes the file unless it has changed, and then at most this many of its parents if they are empty.
    Remove(Stamp, usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    pub number: usize,
    pub action: Action,
    /// From the folder in which the journal's folder lies.
    pub path: OsString,
}

impl Step {
    pub fn staged(&self, journal: &Path) -> PathBuf {
        journal.join(self.number.to_string())
    }

    pub fn target(&self, journal: &Path) -> PathBuf {
        journal.with_file_name(&self.path)
    }

    /// The staged file, the target, and the place for what the target held before.
    fn paths(&self, journal: &Path) -> [PathBuf; 3] {
        [self.staged(journal), self.target(journal), self.staged(journal).with_extension("old")]
    }

    pub fn apply(&self, journal: &Path) -> io::Result<()> {
        let [staged, target, old] = &self.paths(journal);
        match self.action {
            Action::Remove(stamp, parents) => {
                if !exists(old) && Stamp::of(target)? == Some(stamp) {
                    fs::rename(target, old)?;
                    _ = target.ancestors().skip(1).take(parents).try_for_each(fs::remove_dir);
                }
                // Another file may have taken the name between the look and the rename.
                if Stamp::of(old)?.is_some_and(|moved| moved != stamp) { self.undo(journal) } else { Ok(()) }
            }
            _ if !staged.try_exists()? => Ok(()),
            Action::Swap(inode) if is_swapped(staged, inode)? || disk::exchange(staged, target).is_ok() => {
                Ok(())
            }
            Action::Append(size) => append(staged, target, size).and_then(|()| fs::rename(staged, old)),
            action => {
                if exists(target) && !exists(old) {
                    if matches!(action, Action::Add) || target.is_dir() != staged.is_dir() {
                        return Err(io::Error::other("it was written by someone else while the run went on"));
                    }
                    // With a link, readers find the target at every moment.
                    fs::hard_link(target, old).or_else(|_| fs::rename(target, old))?;
                }
                disk::move_to(staged, target)
            }
        }
    }

    /// Also restores the staged file, so that a run that is killed meanwhile leaves a commit that can be completed.
    pub fn undo(&self, journal: &Path) -> io::Result<()> {
        let [staged, target, old] = &self.paths(journal);
        match self.action {
            Action::Remove(..) if exists(old) => disk::move_to(old, &disk::free_name(target, exists)),
            Action::Remove(..) => Ok(()),
            Action::Swap(inode) if is_swapped(staged, inode)? => disk::exchange(staged, target),
            Action::Append(size) => {
                if exists(old) {
                    fs::rename(old, staged)?;
                }
                let has_grown = Stamp::of(target)?.is_some_and(|found| found.size > size);
                if has_grown { File::options().write(true).open(target)?.set_len(size) } else { Ok(()) }
            }
            _ => {
                if !exists(staged) {
                    fs::rename(target, staged)?;
                }
                if exists(old) && !exists(target) { fs::rename(old, target) } else { Ok(()) }
            }
        }
    }

    /// What is left to do once the commit can no longer be undone.
    pub fn finish(&self, journal: &Path) -> io::Result<()> {
        let [staged, target, old] = &self.paths(journal);
        match self.action {
            #[cfg(feature = "parquet")]
            Action::ReplaceDataset => super::super::dataset::remove_replaced(old, target),
            Action::Swap(_) => {
                let former = if exists(old) { old } else { staged };
                untouched(&journal.join(STALE), former)
                    .try_for_each(|it| fs::remove_file(former.join(it.1)))?;
                // Whatever is left was added or edited by somebody else at the last moment.
                for file in disk::files_under(former).map_while(Result::ok) {
                    disk::move_to(&former.join(&file), &disk::free_name(&target.join(file), exists))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn is_swapped(staged: &Path, inode: u64) -> io::Result<bool> {
    Ok(Stamp::of(staged)?.is_some_and(|found| found.inode != inode))
}

/// Writes those bytes of `staged` that an earlier attempt has not added to `target` yet.
fn append(staged: &Path, target: &Path, size: u64) -> io::Result<()> {
    let (mut new, mut out) =
        (File::open(staged)?, File::options().read(true).append(true).create(true).open(target)?);
    let (mut added, mut expected) = (Vec::new(), Vec::new());
    out.seek(SeekFrom::Start(size))?;
    let length = out.read_to_end(&mut added)?;
    (&new).take(length as u64).read_to_end(&mut expected)?;
    if added != expected {
        new.rewind()?;
    }
    io::copy(&mut new, &mut out).and_then(|_| out.sync_all())
}
