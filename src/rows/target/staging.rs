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
        let _lock = Lock::take(home.join(format!("{PREFIX}lock")))?;
        clear_leftovers(home);
        let path = home.join(format!("{STAGING}{:016x}", fastrand::u64(..)));
        fs::create_dir(&path)?;
        let owner = File::create(path.join(OWNER)).inspect_err(|_| _ = fs::remove_dir(&path))?;
        _ = owner.try_lock();
        Ok(Staging { path, _owner: owner, lock: None })
    }

    /// The folder that it is in.
    pub fn home(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Moves it to `home`, unless that is read-only or on another mount.
    pub fn try_move(&mut self, home: &Path) {
        let path = home.join(self.path.file_name().unwrap_or_default());
        if fs::rename(&self.path, &path).is_ok() {
            self.path = path;
            if let Ok(_lock) = Lock::take(home.join(format!("{PREFIX}lock"))) {
                clear_leftovers(home);
            }
        }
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

fn clear_leftovers(home: &Path) {
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        let is_abandoned = || match File::options().write(true).open(entry.path().join(OWNER)) {
            Ok(owner) => owner.try_lock().is_ok(),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if entry.file_name().to_string_lossy().starts_with(STAGING) && is_abandoned() {
            _ = fs::remove_dir_all(entry.path());
        }
    }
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
