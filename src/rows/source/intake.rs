//! What a drop folder has to say about the reading of its files.

use std::path::{Path, PathBuf};

use crate::rows::{Failure, Finding, Row, Staging};

/// Decides which files of the input folders a run takes, and makes their removal a part of its commit.
pub trait Intake: Send + Sync {
    /// Whether the walk is to ignore this file or folder.
    fn passes_over(&self, path: &Path) -> bool;

    /// Takes the file for this run, and returns a copy to read in its place. `None` if it is left for a later run.
    fn take(&self, path: &Path) -> Result<Option<PathBuf>, Failure>;

    /// No row after this one will be handled, although later files may have been taken.
    fn stop_after(&self, row: &Row) -> Result<(), Failure>;

    /// The steps that move the handled files away, and what to tell of it. There are none if no file was taken.
    fn prepare(&self) -> Result<(Vec<Staging>, Vec<Finding>), Failure>;
}
