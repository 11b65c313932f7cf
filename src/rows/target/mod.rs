//! Where rows go. A target is written in a staging folder, and one commit publishes all the targets of a run.

mod commit;
mod disk;
mod folder;
mod layout;
mod lock;
mod manifest;
mod options;
mod sidecar;
mod staging;
mod step;
mod table;

use std::path::{Path, PathBuf};

pub use commit::{Commit, lock_targets, recover, recover_journal};
pub use disk::{Stamp, is_special, resolved};
pub use folder::is_saved_as;
#[cfg(feature = "parquet")]
pub(super) use folder::remove_written;
pub use lock::Lock;
pub use options::{DatasetOptions, IfExists};
pub(super) use sidecar::SidecarDir;
pub use sidecar::sidecar_path;
pub use staging::{Staging, is_temporary, own_file};
pub use step::Action;

#[cfg(feature = "parquet")]
use super::dataset::Destination;
use super::{Column, Failure, Format, RejectColumns, Rejection, Row};

/// Takes rows in order. Dropped without being published, it leaves nothing behind.
pub trait Target {
    /// Shows a row of the input before any is written, so that its columns can be checked, and given
    /// to a table that gets no rows. `added` are those that a row has once it has passed all the stages.
    fn expect(&mut self, row: &Row, added: &[Column]) -> Result<(), Failure>;

    /// The row's document must be [held](Row::hold). A reject target is told why it gets the row.
    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure>;

    /// Completes the staged files, and returns them with the steps that publish them. The target must be
    /// [locked](lock_targets). With `aside`, the rows go to that new place next to the target, which may be adjusted.
    fn prepare(self: Box<Self>, aside: Option<&mut PathBuf>) -> Result<Vec<Staging>, Failure>;

    /// Its folder also serves for temporary files, and goes when the target does.
    fn staging(&self) -> &Staging;
}

/// What a target is to be.
#[derive(Clone, Copy)]
pub struct TargetOptions<'a> {
    /// Its extension picks the format. Any other name is a folder.
    pub path: &'a Path,
    pub if_exists: IfExists,
    /// Makes it a reject target.
    pub rejects: Option<&'a RejectColumns>,
    /// For an output: the columns that it gets, if not all, and whether those that are not named lack the document.
    pub picked: &'a [String],
    pub omits_document: bool,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub dataset: &'a DatasetOptions,
    /// For the reject target that a replay reads: the saved documents that its old rows name. They go with the
    /// commit even if they were edited.
    pub replaces: Option<&'a [PathBuf]>,
}

impl TargetOptions<'_> {
    #[cfg(feature = "parquet")]
    fn destination(&self) -> Destination {
        Destination {
            takes_rejects: self.rejects.is_some(),
            ..Destination::new(self.path, self.dataset, self.if_exists)
        }
    }

    /// Refuses a target that is in the way, without writing anything.
    pub fn check(&self) -> Result<(), Failure> {
        let refuse =
            |id, problem: &str| Err(Failure::setup(id, format!("{} {problem}", self.path.display())));
        let is_table = Format::of(self.path) != Format::Xml;
        if ["gz", "zip", "json", "xlsx"].iter().any(|it| crate::unpack::has_extension(self.path, it))
            || self.path.as_os_str() == "-"
        {
            return refuse(
                "run.options",
                "cannot be a target: give a folder, or a .csv, .tsv, .jsonl, .parquet or .ds file",
            );
        }
        match std::fs::metadata(self.path) {
            Ok(found) if found.is_dir() && is_table => {
                refuse("run.target-exists", "is a folder, but is named like a table")
            }
            Ok(found) if found.is_file() && !is_table => refuse(
                "run.target-exists",
                "is a file, but only .csv, .tsv, .jsonl, .parquet and .ds files can be targets",
            ),
            #[cfg(feature = "parquet")]
            _ if Format::of(self.path) == Format::Dataset => {
                self.destination().check().map_err(super::dataset::failure)
            }
            #[cfg(not(feature = "parquet"))]
            _ if matches!(Format::of(self.path), Format::Parquet | Format::Dataset) => {
                Err(super::table::no_parquet())
            }
            _ if self.if_exists == IfExists::Fail && disk::is_filled(self.path) => {
                refuse("run.target-exists", "is not empty; pass --if-exists overwrite or --if-exists append")
            }
            _ => Ok(()),
        }
    }
}

/// Whether a target of this name is a folder. A pipe or a device gets a table, whatever its name.
pub fn is_folder_target(path: &Path) -> bool {
    Format::of(path) == Format::Xml && !disk::is_special(path)
}

pub fn create_target(options: TargetOptions) -> Result<Box<dyn Target>, Failure> {
    options.check()?;
    let created = if is_folder_target(options.path) {
        folder::FolderTarget::create(options).map(|it| Box::new(it) as _)
    } else {
        table::TableTarget::create(Format::of(options.path), options).map(|it| Box::new(it) as _)
    };
    created.map_err(|e| Failure::not_written(options.path, e))
}
