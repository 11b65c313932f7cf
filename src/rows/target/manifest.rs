//! The list of the files that xmlgate wrote to a folder, which alone it may delete again.
//!
//! It lies next to the folder. Each line is a JSON array: a file's size, and its relative path.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

pub(super) struct Manifest {
    path: PathBuf,
    out: BufWriter<File>,
}

impl Manifest {
    pub fn create(path: PathBuf) -> io::Result<Manifest> {
        Ok(Manifest { out: BufWriter::new(File::create(&path)?), path })
    }

    pub fn add(&mut self, file: &Path, size: u64) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, &(size, file.to_string_lossy()))?;
        self.out.write_all(b"\n")
    }

    /// The path of the list, now that it is complete. It is younger than all the files that it names.
    pub fn finish(mut self) -> io::Result<PathBuf> {
        self.out.write_all(b"\n")?;
        self.out.flush().map(|()| self.path)
    }
}

/// The files on the list at `path` that are still in `folder`, and that nobody has changed since.
pub(super) fn untouched(path: &Path, folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> {
    let listed_at = fs::metadata(path).and_then(|list| list.modified()).ok();
    let lines =
        File::open(path).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    lines.filter_map(move |line| {
        let (size, file): (u64, PathBuf) = serde_json::from_str(&line).ok()?;
        let is_inside = file.components().all(|it| matches!(it, std::path::Component::Normal(_)));
        let found = fs::symlink_metadata(folder.join(&file)).ok().filter(|_| is_inside)?;
        (found.is_file() && found.len() == size && found.modified().ok() <= listed_at).then_some((file, size))
    })
}
