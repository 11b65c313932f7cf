//! The list of the files that xmlgate wrote to a folder, which alone it may delete again. It lies next to the folder.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::disk::Stamp;

/// One line, as a JSON array: a file's size, its relative path, and when it was last modified. The lists of
/// version 0.1 lack that time, and their own stands for it.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry(pub u64, pub String, #[serde(default)] pub Option<u64>);

impl Entry {
    /// The entry for `file`, which will be published as `name`.
    pub fn new(file: &Path, name: &Path) -> io::Result<Entry> {
        let stamp = Stamp::from(&fs::symlink_metadata(file)?);
        Ok(Entry(stamp.size, name.to_string_lossy().into_owned(), Some(stamp.modified)))
    }
}

/// Returns how many entries there are.
pub(super) fn write(path: &Path, mut entries: impl Iterator<Item = io::Result<Entry>>) -> io::Result<usize> {
    let mut out = BufWriter::new(File::create(path)?);
    let count = entries.try_fold(0, |count, entry| {
        serde_json::to_writer(&mut out, &entry?)?;
        out.write_all(b"\n").map(|()| count + 1)
    })?;
    out.flush().map(|()| count)
}

pub(super) fn read(path: &Path) -> impl Iterator<Item = Entry> + use<> {
    let lines =
        File::open(path).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    lines.filter_map(|line| serde_json::from_str(&line).ok())
}

/// The files on the list at `path` that are still in `folder`, and that nobody has changed since.
pub(super) fn untouched<'a>(path: &Path, folder: &'a Path) -> impl Iterator<Item = Entry> + use<'a> {
    let listed_at = Stamp::of(path).ok().flatten().map(|list| list.modified);
    read(path).filter_map(move |Entry(size, file, time)| {
        let is_inside = Path::new(&file).components().all(|it| matches!(it, Component::Normal(_)));
        let found = fs::symlink_metadata(folder.join(&file)).ok().filter(|it| is_inside && it.is_file())?;
        let Stamp { size: found_size, modified, .. } = Stamp::from(&found);
        (found_size == size && Some(modified) <= time.or(listed_at)).then_some(Entry(
            size,
            file,
            Some(modified),
        ))
    })
}
