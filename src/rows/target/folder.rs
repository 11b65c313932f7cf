//! A folder with a file for each document.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Component, Path, PathBuf};

use super::layout::{Layout, Saved};
use super::manifest::{Manifest, untouched};
use super::staging::{Staging, is_temporary, own_file};
use super::{IfExists, Target, TargetOptions, disk};
use crate::rows::reject::INDEX;
use crate::rows::table::{self, TableWriter};
use crate::rows::{Content, Failure, Format, Reading, Rejection, Row, Spool};

/// File systems allow 255 bytes, and a number may have to be added.
const LONGEST_NAME: usize = 240;
const DEEPEST_PATH: usize = 64;

/// Files on their way into a folder.
pub(super) struct Folder {
    path: PathBuf,
    if_exists: IfExists,
    staging: Staging,
    /// In the staging folder: the new files, as they will lie in the target.
    tree: PathBuf,
    manifest: Manifest,
    files: u64,
    /// The last number that was given to each name that came more than once.
    numbers: foldhash::HashMap<PathBuf, u64>,
}

impl Folder {
    pub fn create(path: &Path, if_exists: IfExists) -> io::Result<Folder> {
        let path = disk::resolved(path);
        let parent = path.parent().unwrap_or(&path);
        let staging = if path.is_dir() {
            Staging::create_above(&path, parent).or_else(|_| Staging::create(&path))?
        } else {
            Staging::create(parent)?
        };
        let tree = staging.path.join("new");
        fs::create_dir(&tree)?;
        let manifest = Manifest::create(staging.path.join("manifest"))?;
        Ok(Folder { path, if_exists, staging, tree, manifest, files: 0, numbers: Default::default() })
    }

    /// Writes the row's document under a name that nothing else has, and returns that.
    pub fn add(&mut self, row: &Row) -> io::Result<PathBuf> {
        self.add_as(row, &row.file_name())
    }

    /// As [`Self::add`], for a file that a table will name: a cell holds only Unicode.
    pub fn add_listed(&mut self, row: &Row) -> io::Result<PathBuf> {
        let mut name = row.file_name();
        // A reject that stays keeps its number: someone may still have open the file whose name is now free.
        if let Some(file) = row.origin.saved_as.as_deref().filter(|file| is_saved_as(&name, file)) {
            name.set_file_name(file.file_name().unwrap_or_default());
        }
        self.add_as(row, Path::new(&*name.to_string_lossy()))
    }

    fn add_as(&mut self, row: &Row, name: &Path) -> io::Result<PathBuf> {
        let mut wanted = harmless(name);
        let mut name = wanted.clone();
        loop {
            match self.write_new(&name, row) {
                Ok(size) => {
                    self.files += 1;
                    return self.manifest.add(&name, size).map(|()| name);
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let number =
                        self.numbers.entry(wanted.clone()).and_modify(|last| *last += 1).or_insert(2);
                    name = numbered(&wanted, *number);
                }
                // A file has the name of one of its folders, or the path is too long.
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
                        && wanted.iter().count() > 1 =>
                {
                    wanted = wanted.file_name().unwrap_or_default().into();
                    name = wanted.clone();
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn write_new(&self, name: &Path, row: &Row) -> io::Result<u64> {
        if self.if_exists == IfExists::Append {
            match fs::symlink_metadata(self.path.join(name)) {
                Ok(_) => return Err(ErrorKind::AlreadyExists.into()),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                Err(_) => {}
            }
        }
        let path = self.tree.join(name);
        match write_document(&path, row) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(path.parent().unwrap_or(&self.tree))?;
                write_document(&path, row)
            }
            written => written,
        }
    }

    /// With `index`, that table becomes the folder's `rejects.jsonl`.
    pub fn publish(mut self, index: Option<Box<dyn TableWriter>>) -> io::Result<()> {
        self.staging.lock(&self.path)?;
        let is_filled = disk::is_filled(&self.path);
        if is_filled && self.if_exists == IfExists::Fail {
            return Err(io::Error::other("it was filled by someone else while the run went on"));
        }
        if let Some(index) = index {
            let earlier =
                Some(self.path.join(INDEX)).filter(|it| self.if_exists == IfExists::Append && it.is_file());
            fs::rename(index.finish(earlier.as_deref())?, self.tree.join(INDEX))?;
            self.manifest.add(INDEX.as_ref(), fs::metadata(self.tree.join(INDEX))?.len())?;
            self.files += 1;
        }
        let listed = own_file(self.staging.home(), "files", &self.path);
        let mut stale = Manifest::create(self.staging.path.join("stale"))?;
        let (kept, mut earlier_files) = (self.if_exists == IfExists::Append, 0);
        for (file, size) in untouched(&listed, &self.path) {
            if kept { &mut self.manifest } else { &mut stale }.add(&file, size)?;
            earlier_files += 1;
        }
        let (manifest, stale) = (self.manifest.finish()?, stale.finish()?);
        disk::sync_tree(&self.tree, self.files)?;
        let is_all_stale = !is_filled || (!kept && disk::files_under(&self.path).count() == earlier_files);
        let is_swapped = is_all_stale && swap(&self.tree, &self.path)?;
        if !is_swapped {
            merge(&self.tree, &self.path, &stale, self.if_exists)?;
            disk::sync_folders(&self.path)?;
        }
        // Before the slow part: if the run is killed there, the next must know whose the files are.
        fs::rename(manifest, listed)?;
        disk::sync(self.staging.home())?;
        if is_swapped && self.tree.exists() {
            // It now holds the old files, and perhaps one that somebody added at the last moment.
            untouched(&stale, &self.tree).try_for_each(|(file, _)| fs::remove_file(self.tree.join(file)))?;
            disk::move_files(&self.tree, &self.path, false)?;
        }
        Ok(())
    }
}

/// Removes the files that were published in `folder`, and the folder if it has no others.
#[cfg(feature = "parquet")]
pub(in crate::rows) fn remove_written(folder: &Path) -> io::Result<()> {
    let listed = own_file(&folder.with_file_name(""), "files", folder);
    if listed.exists() {
        untouched(&listed, folder).try_for_each(|(file, _)| remove_with_parents(folder, &file))?;
        _ = fs::remove_dir(folder);
        fs::remove_file(listed)?;
    }
    Ok(())
}

/// Removes `file` from `folder`, with the folders between them that this leaves empty.
fn remove_with_parents(folder: &Path, file: &Path) -> io::Result<()> {
    fs::remove_file(folder.join(file))?;
    let mut parents = file.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    _ = parents.try_for_each(|parent| fs::remove_dir(folder.join(parent)));
    Ok(())
}

/// Puts `new` in the place of `folder` in one step, so that nobody sees a mix. False if that cannot be done.
fn swap(new: &Path, folder: &Path) -> io::Result<bool> {
    let Ok(old) = fs::metadata(folder) else { return fs::rename(new, folder).map(|()| true) };
    // A shell that stands in the folder would be left in a deleted one.
    let is_in_use =
        new.starts_with(folder) || std::env::current_dir().is_ok_and(|here| here.starts_with(folder));
    #[cfg(unix)]
    let is_in_use = {
        use std::os::unix::fs::{MetadataExt, chown};
        is_in_use || chown(new, Some(old.uid()), Some(old.gid())).is_err()
    };
    Ok(!is_in_use && fs::set_permissions(new, old.permissions()).is_ok() && disk::exchange(new, folder))
}

/// Moves the files of `new` in one by one, and leaves those of other people alone.
fn merge(new: &Path, folder: &Path, stale: &Path, if_exists: IfExists) -> io::Result<()> {
    for (file, _) in untouched(stale, folder).filter(|(file, _)| !new.join(file).is_file()) {
        remove_with_parents(folder, &file)?;
    }
    // The index goes last, so that it never names a file that is not there.
    let index = new.with_file_name(INDEX);
    let has_index = fs::rename(new.join(INDEX), &index).is_ok();
    disk::move_files(new, folder, if_exists == IfExists::Overwrite)?;
    if has_index { fs::rename(index, folder.join(INDEX)) } else { Ok(()) }
}

/// Writes a file that must not exist yet, and returns its size.
fn write_document(path: &Path, row: &Row) -> io::Result<u64> {
    if let Content::Spool(Spool { file, path: Some(spool) }) = &row.content
        && fs::hard_link(spool, path).is_ok()
    {
        return Ok(file.metadata()?.len());
    }
    let mut file = File::create_new(path)?;
    row.open(&Reading::default(), |opened| opened.write_to(&mut file)).map_err(io::Error::other)??;
    if let Content::Bytes(bytes) = &row.content { Ok(bytes.len() as u64) } else { file.stream_position() }
}

/// A relative path that stays in the folder and is none of our own, whatever an archive or a table says.
fn harmless(name: &Path) -> PathBuf {
    let steps = name
        .components()
        .rev()
        .filter_map(|it| if let Component::Normal(step) = it { Some(step) } else { None });
    let mut steps: Vec<OsString> = steps.take(DEEPEST_PATH).map(OsString::from).collect();
    for step in &mut steps {
        let text = step.to_string_lossy();
        if is_temporary(&text)
            || text == INDEX
            || text.len() > LONGEST_NAME
            || text.contains(char::is_control)
        {
            let end = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_NAME - 1))..];
            *step = format!("_{}", end.replace(char::is_control, "_")).into();
        }
    }
    if steps.is_empty() { "document.xml".into() } else { steps.into_iter().rev().collect() }
}

/// `a~2.xml` for `a.xml`.
fn numbered(name: &Path, number: u64) -> PathBuf {
    let mut numbered = name.file_stem().unwrap_or_default().to_owned();
    numbered.push(format!("~{number}"));
    name.with_file_name(numbered).with_added_extension(name.extension().unwrap_or_default())
}

/// Whether a target would save a document of this name as `file`. Any other file is somebody's own copy.
pub fn is_saved_as(name: &Path, file: &Path) -> bool {
    let [own, saved] = [name, file].map(|it| it.file_stem().unwrap_or_default().to_string_lossy());
    let is_number = |rest: &str| rest.strip_prefix('~').is_some_and(|it| it.parse::<u64>().is_ok());
    saved.strip_prefix(&*own).is_some_and(|rest| rest.is_empty() || is_number(rest))
}

/// The passed documents; or the rejected ones, with a table that says why.
pub(super) struct FolderTarget {
    path: PathBuf,
    folder: Folder,
    index: Option<(Layout, Box<dyn TableWriter>)>,
}

impl FolderTarget {
    pub fn create(options: TargetOptions) -> io::Result<FolderTarget> {
        let folder = Folder::create(options.path, options.if_exists)?;
        let index =
            options.rejects.map(|_| table::writer(Format::Jsonl, &folder.staging.path, true)).transpose()?;
        let index = index.map(|index| (Layout::of_index(options), index));
        Ok(FolderTarget { path: options.path.into(), folder, index })
    }
}

impl Target for FolderTarget {
    fn expect(&mut self, row: &Row) -> Result<(), Failure> {
        match &mut self.index {
            Some((layout, _)) => layout.expect(row),
            None if matches!(row.content, Content::None) && row.fault.is_none() => {
                Err(no_documents(&self.path))
            }
            None => Ok(()),
        }
    }

    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        let not_written = |e| Failure::not_written(&self.path, e);
        let Some((layout, index)) = &mut self.index else {
            return match row.content {
                // The file that these records are from is written in their stead.
                Content::Missing if row.record.is_some() => Ok(()),
                Content::None => Err(no_documents(&self.path)),
                _ => self.folder.add(row).map(drop).map_err(not_written),
            };
        };
        layout.check(row)?;
        let file = layout.saves(row).then(|| self.folder.add_listed(row)).transpose().map_err(not_written)?;
        let cells = layout.cells(row, rejection, file.map(Saved::File)).map_err(not_written)?;
        index.write(&cells).map_err(not_written)
    }

    fn reserve(&mut self) -> Result<(), Failure> {
        self.folder.staging.lock(&self.folder.path).map_err(|e| Failure::not_written(&self.path, e))
    }

    fn publish(self: Box<Self>) -> Result<(), Failure> {
        self.folder
            .publish(self.index.map(|(_, index)| index))
            .map_err(|e| Failure::not_written(&self.path, e))
    }

    fn scratch(&self) -> &Path {
        &self.folder.staging.path
    }
}

fn no_documents(path: &Path) -> Failure {
    let text =
        format!("the rows have no documents to put in the folder {}; write them to a table", path.display());
    Failure::setup("run.columns", text)
}
