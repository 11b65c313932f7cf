//! The folder beside a table, for the documents that the table names and does not hold.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::IfExists;
use super::folder::Folder;
use crate::rows::Row;

pub fn beside(table: &Path) -> PathBuf {
    table.with_added_extension("files")
}

/// The folder is made only once a document needs it.
pub struct Beside {
    path: PathBuf,
    /// The same, from the table's folder.
    relative: PathBuf,
    if_exists: IfExists,
    folder: Option<Folder>,
}

impl Beside {
    /// `path` is [`beside`] the table, or a folder in that.
    pub fn new(table: &Path, path: PathBuf, if_exists: IfExists) -> Beside {
        let relative = path.strip_prefix(table.with_file_name("")).unwrap_or(&path).to_owned();
        // A table that is new says nothing about files that are there already.
        let if_exists = if if_exists == IfExists::Fail { IfExists::Append } else { if_exists };
        Beside { path, relative, if_exists, folder: None }
    }

    /// Saves the row's document, and returns its path from the table's folder.
    pub fn add(&mut self, row: &Row) -> io::Result<PathBuf> {
        let name = self.folder()?.add_listed(row)?;
        Ok(self.relative.join(name))
    }

    fn folder(&mut self) -> io::Result<&mut Folder> {
        let folder = self.folder.take().map_or_else(|| Folder::create(&self.path, self.if_exists), Ok)?;
        Ok(self.folder.insert(folder))
    }

    pub fn publish(mut self) -> io::Result<()> {
        if self.if_exists == IfExists::Overwrite && self.path.is_dir() {
            self.folder()?;
        }
        if let Some(folder) = self.folder {
            folder.publish(None)?;
            // Goes only if it is empty.
            _ = fs::remove_dir(self.path);
        }
        Ok(())
    }
}
