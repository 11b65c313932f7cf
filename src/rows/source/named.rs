//! What kind of thing each of the paths is that the user gave.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::folder::Kind;
use crate::rows::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Named {
    Stdin,
    Pipe,
    Entry(Kind),
}

pub(super) fn look_at(path: &Path) -> Result<(PathBuf, Named), Failure> {
    if path.as_os_str() == "-" {
        return Ok((path.into(), Named::Stdin));
    }
    let missing =
        |e: io::Error| Failure::setup("run.no-input", format!("cannot read {}: {e}", path.display()));
    let own = fs::symlink_metadata(path).map_err(missing)?.file_type();
    // A shell hands pipes over as links under /dev. Any other link may be a sender's, caught by a wildcard.
    let kind = match Kind::from(own) {
        Kind::Other if path.is_dir() => Named::Entry(Kind::Folder),
        Kind::Other if !own.is_symlink() || path.starts_with("/dev") || path.starts_with("/proc") => {
            Named::Pipe
        }
        kind => Named::Entry(kind),
    };
    Ok((path.into(), kind))
}

pub(super) fn folder_of(path: &Path, kind: Named) -> Option<&Path> {
    match kind {
        Named::Entry(Kind::Folder) => Some(path),
        Named::Entry(_) => path.parent(),
        Named::Stdin | Named::Pipe => None,
    }
}
