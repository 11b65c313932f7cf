//! The few things that publishing asks of a file system.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::is_temporary;

/// Up to this many files, syncing each is quicker than syncing their file system.
#[cfg(target_os = "linux")]
const FEW_FILES: usize = 16;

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

pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

/// What tells a file from a changed one, and from another of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: u64,
    pub inode: u64,
}

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> io::Result<Option<Stamp>> {
        match fs::symlink_metadata(path) {
            Err(e) if matches!(e.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            found => Ok(Some(Stamp::from(&found?))),
        }
    }
}

impl From<&Metadata> for Stamp {
    fn from(found: &Metadata) -> Stamp {
        let age = found.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(found);
        #[cfg(not(unix))]
        let inode = 0;
        Stamp { size: found.len(), modified: age.unwrap_or_default().as_nanos() as u64, inode }
    }
}

/// `a~2.xml` for `a.xml`.
pub(super) fn numbered(name: &Path, number: u64) -> PathBuf {
    let mut numbered = name.file_stem().unwrap_or_default().to_owned();
    numbered.push(format!("~{number}"));
    name.with_file_name(numbered).with_added_extension(name.extension().unwrap_or_default())
}

/// `name`, with a number if it is taken. The number is found by bisection, as thousands may be taken.
pub(super) fn free_name(name: &Path, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    if !is_taken(name) {
        return name.into();
    }
    let (mut taken, mut free) = (1, 2);
    while is_taken(&numbered(name, free)) {
        (taken, free) = (free, free * 2);
    }
    while let middle = taken.midpoint(free)
        && middle > taken
    {
        *if is_taken(&numbered(name, middle)) { &mut taken } else { &mut free } = middle;
    }
    numbered(name, free)
}

/// Renames `from`, and makes the folders that `to` needs.
pub(super) fn move_to(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::rename(from, to))
        }
        moved => moved,
    }
}

pub(super) fn sync(path: &Path) -> io::Result<()> {
    if path.is_file() {
        return File::options().read(true).write(!cfg!(unix)).open(path)?.sync_all();
    }
    match File::open(path).map(|folder| folder.sync_all()) {
        // Some systems cannot open or sync a folder, and need not.
        Ok(Err(e)) if !matches!(e.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Err(e),
        _ => Ok(()),
    }
}

/// Syncs all the files and folders under `root`.
pub(super) fn sync_tree(root: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if WalkDir::new(root).into_iter().nth(FEW_FILES).is_some() {
        return Ok(rustix::fs::syncfs(File::open(root)?)?);
    }
    WalkDir::new(root).into_iter().try_for_each(|entry| sync(entry?.path()))
}

/// Gives two folders each other's names in one step, where the system can.
pub(super) fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    {
        _ = (a, b);
        Err(io::ErrorKind::Unsupported.into())
    }
}
