//! The folder beside a table, for the documents that the table names and does not hold.

use std::io;
use std::path::{Path, PathBuf};

use super::folder::{Folder, Role};
use super::{IfExists, Staging};
use crate::rows::Row;

/// `rejects.csv.files` for `rejects.csv`.
pub fn sidecar_path(table: &Path) -> PathBuf {
    table.with_added_extension("files")
}

/// The folder is made only once a document needs it.
pub struct SidecarDir {
    path: PathBuf,
    /// A data set has a subfolder for each segment.
    subfolder: Option<String>,
    if_exists: IfExists,
    folder: Option<Folder>,
}

impl SidecarDir {
    pub fn new(table: &Path, subfolder: Option<String>, if_exists: IfExists) -> SidecarDir {
        // A table that is new says nothing about files that are there already.
        let if_exists = if if_exists == IfExists::Fail { IfExists::Append } else { if_exists };
        SidecarDir { path: sidecar_path(table), subfolder, if_exists, folder: None }
    }

    /// Saves the row's document, and returns its path from the table's folder.
    pub fn add(&mut self, row: &Row) -> io::Result<PathBuf> {
        let name = self.folder()?.add_listed(row)?;
        let folders = self.path.file_name().into_iter().chain(self.subfolder.as_ref().map(AsRef::as_ref));
        Ok(folders.collect::<PathBuf>().join(name))
    }

    fn folder(&mut self) -> io::Result<&mut Folder> {
        let create = || Folder::create(&self.path, self.subfolder.as_deref(), Role::Sidecar, self.if_exists);
        let folder = self.folder.take().map_or_else(create, Ok)?;
        Ok(self.folder.insert(folder))
    }

    /// See [`Folder::prepare`].
    pub fn prepare(mut self, replaced: &[PathBuf], is_aside: bool) -> io::Result<Option<Staging>> {
        if self.if_exists == IfExists::Overwrite && self.subfolder.is_none() && self.path.is_dir() {
            self.folder()?;
        }
        self.folder.map(|folder| folder.prepare(None, replaced, !is_aside)).transpose()
    }
}
