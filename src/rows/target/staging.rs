//! The folder in which a target is written until it is published, and the lock on its name.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

/// Starts the names of all that xmlgate keeps for itself next to a target.
const PREFIX: &str = ".xmlgate-";
const STAGING: &str = ".xmlgate-tmp-";
/// In a staging folder. Its run holds a lock on it, which the system releases however the run ends.
const OWNER: &str = "owner";

/// Whether a file of this name is xmlgate's own bookkeeping.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// The path in `home` of a file of this `kind` that belongs to `target`.
pub(super) fn own_file(home: &Path, kind: &str, target: &Path) -> PathBuf {
    let mut name = OsString::from(format!("{PREFIX}{kind}-"));
    name.push(target.file_name().unwrap_or_default());
    home.join(name)
}

/// Removed, with all in it, when dropped.
pub(super) struct Staging {
    pub path: PathBuf,
    _owner: File,
    lock: Option<Lock>,
}

impl Staging {
    /// Makes one in `home`, and clears those that killed runs left there.
    pub fn create(home: &Path) -> io::Result<Staging> {
        fs::create_dir_all(home)?;
        let _lock = clear_leftovers(home)?;
        let path = home.join(new_name());
        fs::create_dir(&path)?;
        Staging::own(path)
    }

    /// Makes one in `folder` and moves it up to `home`, so that a rename is sure to lead back. Fails if `home` is
    /// read-only or on another mount. It moves while it is empty, so that a killed run leaves no file in `folder`.
    pub fn create_above(folder: &Path, home: &Path) -> io::Result<Staging> {
        if stagings(folder).next().is_some() {
            clear_leftovers(folder)?;
        }
        let (_lock, name) = (clear_leftovers(home)?, new_name());
        let (inside, path) = (folder.join(&name), home.join(&name));
        fs::create_dir(&inside)?;
        fs::rename(&inside, &path).inspect_err(|_| _ = fs::remove_dir(&inside))?;
        Staging::own(path)
    }

    fn own(path: PathBuf) -> io::Result<Staging> {
        let owner = File::create(path.join(OWNER)).inspect_err(|_| _ = fs::remove_dir(&path))?;
        _ = owner.try_lock();
        Ok(Staging { path, _owner: owner, lock: None })
    }

    /// The folder that it is in.
    pub fn home(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Keeps other runs from publishing `target` for as long as the staging folder lives.
    pub fn lock(&mut self, target: &Path) -> io::Result<()> {
        if self.lock.is_none() {
            self.lock = Some(Lock::take(own_file(self.home(), "lock", target))?);
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
    }
}

fn new_name() -> String {
    format!("{STAGING}{:016x}", fastrand::u64(..))
}

fn stagings(home: &Path) -> impl Iterator<Item = fs::DirEntry> {
    let entries = fs::read_dir(home).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGING))
}

/// Returns the lock under which a new staging folder is safe from this until it has its owner.
fn clear_leftovers(home: &Path) -> io::Result<Lock> {
    let lock = Lock::take(home.join(format!("{PREFIX}lock")))?;
    for entry in stagings(home) {
        let is_abandoned = match File::options().write(true).open(entry.path().join(OWNER)) {
            Ok(owner) => owner.try_lock().is_ok(),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if is_abandoned {
            _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(lock)
}

/// A lock file that exists only while it is held.
struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    fn take(path: PathBuf) -> io::Result<Lock> {
        loop {
            let file = File::options().create(true).append(true).open(&path)?;
            // A file system without locks can still serve one run at a time.
            _ = file.lock();
            let held = Handle::from_file(file)?;
            // The one who held it before has removed the file, so this may be a lock on nothing.
            match Handle::from_path(&path) {
                Ok(named) if named == held => return Ok(Lock { path, _held: held }),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
