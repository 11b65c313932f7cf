//! The few things that publishing asks of a file system.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::is_temporary;

/// Up to this many files, syncing each is quicker than syncing their file system.
#[cfg(target_os = "linux")]
const FEW_FILES: u64 = 16;

/// `path`, absolute and without links, whether or not it exists yet.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let Some((mut real, rest)) = existing else { return path };
    for component in rest.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
        }
    }
    real
}

/// Whether `path` is a pipe or a device.
pub fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Whether `path` is a file with bytes in it, or a folder with anything but our temporary files.
pub(super) fn is_filled(path: &Path) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| !is_temporary(&entry.file_name().to_string_lossy())),
        Err(_) => fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0),
    }
}

/// All but the folders under `root`, each as its relative path. Our temporary files are left out.
pub(super) fn files_under(root: &Path) -> impl Iterator<Item = io::Result<PathBuf>> {
    let is_lasting = |entry: &DirEntry| !is_temporary(&entry.file_name().to_string_lossy());
    let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_lasting);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(entry.path().strip_prefix(root).map(PathBuf::from).map_err(io::Error::other)),
        Err(error) => Some(Err(error.into())),
    })
}

pub(super) fn sync(path: &Path) -> io::Result<()> {
    match path.is_dir() {
        // Some systems cannot sync a folder, and need not.
        true => _ = File::open(path).and_then(|folder| folder.sync_all()),
        false => File::options().append(true).open(path)?.sync_all()?,
    }
    Ok(())
}

/// Syncs all under `root`, where `files` were written.
pub(super) fn sync_tree(root: &Path, files: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if files > FEW_FILES {
        return Ok(rustix::fs::syncfs(File::open(root)?)?);
    }
    if files == 0 {
        return Ok(());
    }
    WalkDir::new(root).into_iter().try_for_each(|entry| sync(entry?.path()))
}

/// Gives two folders each other's names in one step. False where the system cannot.
pub(super) fn exchange(a: &Path, b: &Path) -> bool {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    {
        _ = (a, b);
        false
    }
}

/// Moves each file under `from` to the same place under `to`.
pub(super) fn move_files(from: &Path, to: &Path, may_replace: bool) -> io::Result<()> {
    // All are looked at first, so that a clash leaves none of them published.
    for file in files_under(from).take_while(|_| !may_replace) {
        let target = to.join(file?);
        if fs::symlink_metadata(&target).is_ok() {
            return Err(io::Error::other(format!(
                "someone else wrote {} while the run went on",
                target.display()
            )));
        }
    }
    let mut made = PathBuf::new();
    for file in files_under(from) {
        let file = file?;
        let target = to.join(&file);
        if let Some(folder) = target.parent().filter(|folder| *folder != made) {
            fs::create_dir_all(folder)?;
            made = folder.into();
        }

        fs::rename(from.join(file), target)?;
    }
    Ok(())
}

/// Syncs the names under `root`, and leaves other people's files alone.
pub(super) fn sync_folders(root: &Path) -> io::Result<()> {
    let mut folders = WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    folders.try_for_each(|folder| sync(folder.path()))
}
