//! Segment files that no descriptor lists.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::manage::{Dataset, not_removed, own_folder};
use super::segment_file::{Name, Ours};
use super::{Configuration, Result, fault, is_descriptor};
use crate::rows::{is_temporary, recover, resolved};

#[derive(Debug, Serialize)]
pub struct Orphan {
    pub path: PathBuf,
    /// The descriptor's name, from the file's.
    pub descriptor: String,
    pub age_seconds: u64,
    pub bytes: u64,
    /// Why it must not be deleted.
    pub keep: Option<Keep>,
    pub deleted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keep {
    NotOurs,
    BeingWritten,
    DescriptorStands(PathBuf),
}

impl std::fmt::Display for Keep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Keep::NotOurs => f.write_str("xmlgate did not write it"),
            Keep::BeingWritten => f.write_str("a run is still writing it"),
            Keep::DescriptorStands(path) => write!(f, "its descriptor still stands at {}", path.display()),
        }
    }
}

/// The segment files at least `age` old that no descriptor under `search` lists: on the disks of
/// the configuration, and in the folders under `search` that data sets without one have.
pub fn orphans(
    configuration: Option<&Configuration>,
    search: &[PathBuf],
    age: Duration,
) -> Result<Vec<Orphan>> {
    let mut disks: BTreeSet<_> =
        configuration.map(Configuration::disks).transpose()?.into_iter().flatten().collect();
    let mut listed = Listed::default();
    // A folder that cannot be searched may hold the very descriptor, so that is an error.
    let unreadable = |e: &dyn std::fmt::Display| {
        fault("dataset.descriptor", format!("cannot search for descriptors: {e}"))
    };
    let roots: Vec<_> = search.iter().map(|root| resolved(root)).collect();
    for path in paths_under(search).map_err(|e| unreadable(&e))? {
        let stem = path.with_extension("");
        let is_own_folder = is_descriptor(&stem) && path == own_folder(&stem) && path.is_dir();
        // A link that leads out of the search may save files, but puts no more of them at stake.
        let is_within = |place: &Path| roots.iter().any(|root| resolved(place).starts_with(root));
        if is_own_folder && (is_within(&path) || is_within(&stem)) {
            disks.insert(path.canonicalize().map_err(|e| unreadable(&e))?);
        }
        // The search may start at such a folder, and then does not come by its descriptor.
        let descriptor = if is_own_folder { stem } else { path };
        if is_descriptor(&descriptor) && descriptor.is_file() {
            listed.add(&descriptor)?;
        }
    }
    let mut found = Vec::new();
    for disk in disks {
        let mut paths = std::fs::read_dir(disk)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>())
            .map_err(|e| unreadable(&e))?;
        paths.sort();
        found.extend(paths.into_iter().filter(|path| !listed.contains(path)).filter_map(Orphan::at));
    }
    found.retain(|orphan| orphan.age_seconds >= age.as_secs());
    Ok(found)
}

/// The folders and the descriptors under `search`. Links are followed, and each folder is entered once.
fn paths_under(search: &[PathBuf]) -> std::io::Result<Vec<PathBuf>> {
    let (mut found, mut entered) = (Vec::new(), HashSet::new());
    let mut waiting = search.to_vec();
    while let Some(path) = waiting.pop() {
        let named = |e: std::io::Error| std::io::Error::other(format!("{}: {e}", path.display()));
        let is_folder = match path.metadata() {
            Ok(found) => found.is_dir(),
            Err(e) if search.contains(&path) => return Err(named(e)),
            Err(e) if leads_nowhere(&path, &e) => continue,
            Err(e) => return Err(named(e)),
        };
        if is_folder && entered.insert(path.canonicalize().map_err(named)?) {
            for entry in std::fs::read_dir(&path).map_err(named)? {
                let entry = entry.map_err(named)?;
                waiting.extend((!is_temporary(&entry.file_name().to_string_lossy())).then(|| entry.path()));
            }
        }
        if is_folder || is_descriptor(&path) {
            found.push(path);
        }
    }
    Ok(found)
}

/// Whether `error` only means that `path` has gone, or is a link to nothing or to itself.
fn leads_nowhere(path: &Path, error: &std::io::Error) -> bool {
    // A loop has no stable `ErrorKind`, so it shows as a chain of links without an end.
    const MOST_LINKS: usize = 64;
    let next = |link: &PathBuf| Some(resolved(link.parent()?).join(link.read_link().ok()?));
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        || std::iter::successors(Some(path.to_owned()), next).nth(MOST_LINKS).is_some()
}

/// The files that descriptors refer to.
#[derive(Default)]
struct Listed {
    paths: HashSet<PathBuf>,
    /// Of those that are not where they should be, as when a descriptor was moved without them.
    names: HashSet<OsString>,
}

impl Listed {
    /// A descriptor of ours that cannot be read is an error, or its files would seem to be orphans.
    fn add(&mut self, descriptor: &Path) -> Result<()> {
        let dataset = match Dataset::open(descriptor) {
            Err(fault) if fault.id == "dataset.foreign" => return Ok(()),
            opened => opened?,
        };
        for (_, file) in dataset.descriptor.files() {
            match dataset.locate(file).canonicalize() {
                Ok(path) => _ = self.paths.insert(path),
                Err(_) => self.names.extend(file.path.file_name().map(OsString::from)),
            }
        }
        Ok(())
    }

    fn contains(&self, path: &Path) -> bool {
        self.paths.contains(path) || path.file_name().is_some_and(|name| self.names.contains(name))
    }
}

impl Orphan {
    fn at(path: PathBuf) -> Option<Orphan> {
        let (name, found) = (Name::of(&path)?, path.symlink_metadata().ok().filter(|found| found.is_file())?);
        let age = found.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        Some(Orphan {
            descriptor: name.descriptor,
            age_seconds: age.as_secs(),
            bytes: found.len(),
            keep: keep(&path),
            deleted: false,
            path,
        })
    }

    /// Deletes the file unless it has to be kept, which is asked again just before.
    pub fn delete(&mut self) -> Result<()> {
        self.keep = keep(&self.path);
        if self.keep.is_none() {
            std::fs::remove_file(&self.path).map_err(|e| not_removed(&self.path, e))?;
            self.deleted = true;
        }
        Ok(())
    }
}

fn keep(path: &Path) -> Option<Keep> {
    let Some(ours) = Ours::open(path) else { return Some(Keep::NotOurs) };
    // The order counts: a writer lets go of its files only after it has written the descriptor.
    if ours.is_being_written() {
        return Some(Keep::BeingWritten);
    }
    let home = &ours.mark.descriptor;
    // A killed run's commit may be about to put the descriptor there.
    if recover(home).is_err() {
        return Some(Keep::BeingWritten);
    }
    // A file that a killed writer never completed has no descriptor, whatever stands in that place.
    let was_never_listed =
        !ours.is_complete() && Dataset::open(home).is_ok_and(|standing| !standing.lists(path));
    (home.try_exists().unwrap_or(true) && !was_never_listed).then(|| Keep::DescriptorStands(home.clone()))
}
