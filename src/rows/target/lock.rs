//! Locks between runs. They are on files, which unlike locks on folders also hold between the hosts of an NFS share.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use same_file::Handle;

/// A lock file that exists only while it is held, or after its holder was killed.
pub struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    /// Waits until nobody else holds the lock.
    pub fn take(path: PathBuf) -> io::Result<Lock> {
        Lock::take_with(path, |file| file.lock().map_err(TryLockError::Error))
    }

    /// Fails with [`io::ErrorKind::WouldBlock`] if somebody else holds the lock.
    pub fn try_take(path: PathBuf) -> io::Result<Lock> {
        Lock::take_with(path, File::try_lock)
    }

    fn take_with(path: PathBuf, lock: fn(&File) -> Result<(), TryLockError>) -> io::Result<Lock> {
        loop {
            let file = File::options().create(true).append(true).open(&path)?;
            // Other errors pass: a file system without locks can still serve one run at a time.
            if let Err(TryLockError::WouldBlock) = lock(&file) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            let held = Handle::from_file(file)?;
            // The previous holder has removed the file, so this may be a lock on a file without a name.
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
