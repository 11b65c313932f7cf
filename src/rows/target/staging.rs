//! The hidden folder in which a target is written, and the steps that will publish it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::step::{Action, Step};

/// Starts the names of all that xmlgate keeps for itself next to a target.
pub(super) const PREFIX: &str = ".xmlgate-";
const STAGING: &str = ".xmlgate-tmp-";
/// In a target that is staged from within, the parent of the staging folders. It keeps the search for leftovers from
/// listing all of the target's files.
const WITHIN: &str = ".xmlgate-staging";
/// In a staging folder. Its run holds a lock on it, which the system releases however the run ends.
const OWNER: &str = "owner";

/// Whether a file of this name is xmlgate's own bookkeeping.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// The path of the hidden file of this `kind` that lies next to `target`.
pub fn own_file(target: &Path, kind: &str) -> PathBuf {
    let mut name = OsString::from(format!("{PREFIX}{kind}-"));
    name.push(target.file_name().unwrap_or_default());
    target.with_file_name(name)
}

/// Removed, with all in it, when dropped.
pub struct Staging {
    pub path: PathBuf,
    /// The path after which the target's lock and journal are named. It is the target's own, except that a
    /// folder which must be staged from within has its name twice. No step leads out of the anchor's folder.
    pub anchor: PathBuf,
    pub(super) steps: Vec<Step>,
    /// For a pipe or a device, which has no steps: the staged table, and the path to copy it to.
    pub(super) stream: Option<(PathBuf, PathBuf)>,
    /// What must live until the commit is decided. It is called if the steps stand, and else only dropped.
    pub on_commit: Option<Box<dyn FnOnce() + Send>>,
    _owner: File,
}

impl Staging {
    /// Makes one next to `target`, which must be [resolved](super::resolved).
    pub fn next_to(target: &Path) -> io::Result<Staging> {
        Staging::create(target.into(), target.parent().unwrap_or(target), |path| fs::create_dir(path))
    }

    /// Makes one next to `folder`, or within it if it is a mount point or its parent is read-only.
    pub fn for_folder(folder: &Path) -> io::Result<Staging> {
        let Some(name) = folder.file_name().filter(|_| folder.is_dir()) else {
            return Staging::next_to(folder);
        };
        // If a folder can be renamed from inside to outside, files can be renamed the other way.
        let probe = folder.join(format!("{STAGING}probe"));
        let move_out = |path: &Path| {
            _ = fs::create_dir(&probe);
            fs::rename(&probe, path).inspect_err(|_| _ = fs::remove_dir(&probe))
        };
        Staging::create(folder.into(), &folder.with_file_name(""), move_out).or_else(|error| {
            match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Err(error),
                _ => Staging::create(folder.join(name), &folder.join(WITHIN), |path| fs::create_dir(path)),
            }
        })
    }

    /// Also clears the staging folders that killed runs have left in `parent`.
    fn create(anchor: PathBuf, parent: &Path, make: impl Fn(&Path) -> io::Result<()>) -> io::Result<Staging> {
        // The lock keeps other runs from taking the new folder for a leftover before it has its owner.
        let lock =
            || fs::create_dir_all(parent).and_then(|()| Lock::take(parent.join(format!("{PREFIX}lock"))));
        // A run that ends at this moment may remove an empty parent.
        let _lock = lock().or_else(|_| lock())?;
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGING)) {
            let is_abandoned = match File::options().write(true).open(entry.path().join(OWNER)) {
                Ok(owner) => owner.try_lock().is_ok(),
                Err(error) => error.kind() == io::ErrorKind::NotFound,
            };
            if is_abandoned {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        let path = parent.join(new_name());
        make(&path)?;
        let owner = File::create(path.join(OWNER)).inspect_err(|_| _ = fs::remove_dir(&path))?;
        _ = owner.try_lock();
        let staging =
            Staging { path, anchor, steps: Vec::new(), stream: None, on_commit: None, _owner: owner };
        fs::create_dir(staging.change()).map(|()| staging)
    }

    /// The subfolder with the files of the steps, which becomes the journal's folder.
    pub(super) fn change(&self) -> PathBuf {
        self.path.join("change")
    }

    /// Adds a step that does `action` to `target`, with the staged `file` if the action needs one.
    pub fn add_step(&mut self, action: Action, file: Option<&Path>, target: &Path) -> io::Result<()> {
        let path = target.strip_prefix(self.anchor.with_file_name("")).map_err(io::Error::other)?.into();
        let step = Step { number: self.steps.len(), action, path };
        file.map_or(Ok(()), |file| fs::rename(file, step.staged(&self.change())))?;
        self.steps.push(step);
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
        _ = self.path.parent().filter(|parent| parent.ends_with(WITHIN)).map(fs::remove_dir);
    }
}

pub(super) fn new_name() -> String {
    format!("{STAGING}{:016x}", fastrand::u64(..))
}
