//! The files under a folder, in the order of their names.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use crate::rows::target::{is_temporary, recover_journal};

/// What a name in a folder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::rows) enum Kind {
    File,
    Folder,
    /// A symbolic link, a FIFO, a device or a socket.
    Other,
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Kind {
        match (file_type.is_file(), file_type.is_dir()) {
            (true, _) => Kind::File,
            (_, true) => Kind::Folder,
            _ => Kind::Other,
        }
    }
}

/// Yields each entry's relative path, with its kind. A folder comes before what it holds.
pub(super) struct Walk {
    pub root: PathBuf,
    open: Vec<(PathBuf, Listing)>,
}

impl Walk {
    pub fn new(root: PathBuf) -> io::Result<Walk> {
        Ok(Walk { open: vec![(PathBuf::new(), Listing::read(&root)?)], root })
    }

    /// Makes the entries of `folder`, which was just yielded, come next.
    pub fn enter(&mut self, folder: &Path) -> io::Result<()> {
        self.open.push((folder.into(), Listing::read(&self.root.join(folder))?));
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = (PathBuf, Kind);

    fn next(&mut self) -> Option<(PathBuf, Kind)> {
        loop {
            let (folder, listing) = self.open.last_mut()?;
            match listing.pop(folder) {
                Some(entry) => return Some(entry),
                None => self.open.pop(),
            };
        }
    }
}

/// One folder's names, last first. They share a string, since a folder may hold millions.
#[derive(Default)]
struct Listing {
    names: String,
    /// The start and the length of each name.
    entries: Vec<(u32, u16, Kind)>,
    /// Names that are not Unicode.
    others: Vec<(OsString, Kind)>,
}

impl Listing {
    fn read(folder: &Path) -> io::Result<Listing> {
        let mut listing = Listing::default();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?.into());
            match (name.to_str(), listing.names.len().try_into(), name.len().try_into()) {
                (Some(name), ..) if is_temporary(name) => {
                    // A killed run's commit adds and removes files, so the folder is listed anew after it.
                    if recover_journal(&entry.path())
                        .map_err(|it| io::Error::other(it.messages[0].text.clone()))?
                    {
                        return Listing::read(folder);
                    }
                }
                (Some(name), Ok(start), Ok(length)) => {
                    listing.entries.push((start, length, kind));
                    listing.names.push_str(name);
                }
                _ => listing.others.push((name, kind)),
            }
        }
        let Listing { names, entries, others } = &mut listing;
        entries.sort_unstable_by_key(|entry| std::cmp::Reverse(name_of(names, entry)));
        others.sort_unstable_by(|a, b| b.cmp(a));
        Ok(listing)
    }

    fn pop(&mut self, folder: &Path) -> Option<(PathBuf, Kind)> {
        let named = self.entries.pop().map(|entry| (folder.join(name_of(&self.names, &entry)), entry.2));
        named.or_else(|| self.others.pop().map(|(name, kind)| (folder.join(name), kind)))
    }
}

fn name_of<'a>(names: &'a str, &(start, length, _): &(u32, u16, Kind)) -> &'a str {
    &names[start as usize..][..length.into()]
}
