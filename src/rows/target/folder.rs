//! A folder with a file for each document.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use super::layout::{Layout, Saved};
use super::lock::Lock;
use super::manifest::{self, Entry, untouched};
use super::staging::{PREFIX, Staging, is_temporary, own_file};
use super::step::{Action, STALE};
use super::{IfExists, Stamp, Target, TargetOptions, disk};
use crate::rows::reject::INDEX;
use crate::rows::table::{self, TableWriter};
use crate::rows::{Failure, Format, Rejection, Row};

/// File systems allow 255 bytes, and a number may have to be added.
const LONGEST_NAME: usize = 240;
const DEEPEST_PATH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Output,
    /// Its index names the files, so their names are final once they are written.
    Rejects,
    /// The same, but a table outside it names the files. It goes when it is empty.
    Sidecar,
}

/// Files on their way into a folder.
pub(super) struct Folder {
    path: PathBuf,
    role: Role,
    if_exists: IfExists,
    staging: Staging,
    /// In the staging folder: the new files, as they will lie in the target.
    tree: PathBuf,
    /// The place of the manifest.
    listed: PathBuf,
    /// Of the runs that append at one time, only one may choose the final names of its files freely.
    /// The others put this random number into each name.
    name_number: Option<u64>,
}

impl Folder {
    pub fn create(
        root: &Path,
        subfolder: Option<&str>,
        role: Role,
        if_exists: IfExists,
    ) -> io::Result<Folder> {
        let root = disk::resolved(root);
        let mut staging = Staging::for_folder(&root)?;
        let (path, tree) = (subfolder.map_or(root.clone(), |it| root.join(it)), staging.path.join("new"));
        fs::create_dir(&tree)?;
        let listed = own_file(subfolder.map_or(&staging.anchor, |_| &path), "files");
        let mut name_number = None;
        if role != Role::Output && subfolder.is_none() {
            match Lock::try_take(own_file(&staging.anchor, "names")) {
                Ok(lock) => staging.on_commit = Some(Box::new(|| drop(lock))),
                Err(_) => {
                    name_number = (if_exists == IfExists::Append).then(|| fastrand::u64(1 << 30..1 << 40))
                }
            }
        }
        Ok(Folder { path, role, if_exists, staging, tree, listed, name_number })
    }

    /// Writes the row's document under a name that nothing else has, and returns that.
    pub fn add(&mut self, row: &Row) -> io::Result<PathBuf> {
        self.add_as(row, &row.saved_name())
    }

    /// As [`Self::add`], for a file that a table will name: a cell holds only Unicode.
    pub fn add_listed(&mut self, row: &Row) -> io::Result<PathBuf> {
        let mut name = row.saved_name();
        // A reject that stays keeps its number: someone may still have open the file whose name is now free.
        if let Some(file) = row.origin.file.saved_as.as_deref().filter(|file| is_saved_as(&name, file)) {
            name.set_file_name(file.file_name().unwrap_or_default());
        }
        self.add_as(row, Path::new(&*name.to_string_lossy()))
    }

    fn add_as(&mut self, row: &Row, name: &Path) -> io::Result<PathBuf> {
        let mut wanted = harmless(name);
        if let Some(number) = self.name_number {
            wanted = disk::numbered(&wanted, number);
        }
        let mut name = wanted.clone();
        loop {
            match self.write_new(&name, row) {
                Ok(_) => return Ok(name),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => name = self.free_name(&wanted),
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

    fn free_name(&self, name: &Path) -> PathBuf {
        let is_published =
            |name: &Path| self.if_exists == IfExists::Append && disk::exists(&self.path.join(name));
        disk::free_name(name, |name| disk::exists(&self.tree.join(name)) || is_published(name))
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
        match row.save_document(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(path.parent().unwrap_or(&self.tree))?;
                row.save_document(&path)
            }
            written => written,
        }
    }

    /// Works out the steps that publish the files. `index` becomes the folder's `rejects.jsonl`. The `replaced`
    /// files go even if they were edited. Unless `is_listed`, the new files are left out of the manifest.
    pub fn prepare(
        mut self,
        index: Option<Box<dyn TableWriter>>,
        replaced: &[PathBuf],
        is_listed: bool,
    ) -> io::Result<Staging> {
        let is_filled = disk::is_filled(&self.path);
        if is_filled && self.if_exists == IfExists::Fail {
            return Err(io::Error::other("it was filled by someone else while the run went on"));
        }
        let (appends, stale) =
            (is_filled && self.if_exists == IfExists::Append, self.staging.change().join(STALE));
        let earlier_index = Some(self.path.join(INDEX)).filter(|it| appends && it.is_file());
        // An index that an editor has saved in another form is converted by its writer, which copies it.
        let index_size = earlier_index.as_deref().and_then(size_if_appendable);
        if let Some(index) = index {
            fs::rename(
                index.finish(earlier_index.as_deref().filter(|_| index_size.is_none()))?,
                self.tree.join(INDEX),
            )?;
        }
        let stale_count = match self.if_exists {
            IfExists::Overwrite => manifest::write(&stale, untouched(&self.listed, &self.path).map(Ok))?,
            _ => 0,
        };
        let is_all_stale = !is_filled || (!appends && disk::files_under(&self.path).count() == stale_count);
        let is_wanted = self.role != Role::Sidecar || disk::is_filled(&self.tree);
        let list = self.staging.path.join("manifest");
        if is_all_stale
            && is_wanted
            && let Some(action) = self.action_as_whole()?
        {
            let files = disk::files_under(&self.tree);
            manifest::write(
                &list,
                files.map(|name| name.and_then(|it| Entry::new(&self.tree.join(&it), &it))),
            )?;
            self.staging.add_step(action, Some(&self.tree), &self.path)?;
        } else {
            self.remove(manifest::read(&stale).map(|it| it.1.into()), replaced)?;
            manifest::write(&list, self.move_in(index_size)?.into_iter().map(Ok))?;
        }
        if is_listed {
            let action = if appends { self.action_on_manifest(&list)? } else { Action::Replace };
            self.staging.add_step(action, Some(&list), &self.listed)?;
        }
        Ok(self.staging)
    }

    /// How the staged tree can take the folder's place in one step, so that nobody sees a mix.
    fn action_as_whole(&self) -> io::Result<Option<Action>> {
        let Ok(old) = fs::metadata(&self.path) else { return Ok(Some(Action::Add)) };
        // A shell that stands in the folder would be left in a deleted one.
        let is_in_use = self.tree.starts_with(&self.path)
            || std::env::current_dir().is_ok_and(|here| here.starts_with(&self.path));
        #[cfg(unix)]
        let is_in_use = {
            use std::os::unix::fs::{MetadataExt, chown};
            is_in_use || chown(&self.tree, Some(old.uid()), Some(old.gid())).is_err()
        };
        let can_swap = !is_in_use && fs::set_permissions(&self.tree, old.permissions()).is_ok();
        Ok(Stamp::of(&self.tree)?.filter(|_| can_swap).map(|new| Action::Swap(new.inode)))
    }

    /// Adds the steps that remove old files, except those that new ones will replace.
    fn remove(&mut self, stale: impl Iterator<Item = PathBuf>, replaced: &[PathBuf]) -> io::Result<()> {
        let replaced =
            replaced.iter().filter_map(|file| file.strip_prefix(&self.path).ok()).map(PathBuf::from);
        for name in stale.chain(replaced.collect::<Vec<_>>()).filter(|name| !self.tree.join(name).is_file()) {
            let (file, parents) =
                (self.path.join(&name), name.iter().count() - usize::from(self.role != Role::Sidecar));
            if let Some(stamp) = Stamp::of(&file)? {
                self.staging.add_step(Action::Remove(stamp, parents), None, &file)?;
            }
        }
        Ok(())
    }

    /// Adds the steps that move the new files in one by one, and returns their entries for the manifest.
    fn move_in(&mut self, index_size: Option<u64>) -> io::Result<Vec<Entry>> {
        let mut names = disk::files_under(&self.tree).collect::<io::Result<Vec<_>>>()?;
        // The index goes last, so that it never names a file that is not there.
        names.sort_by_key(|name| name == Path::new(INDEX));
        let (mut moves, mut entries) = (Vec::new(), Vec::new());
        for mut name in names {
            let (file, is_index) = (self.tree.join(&name), name == Path::new(INDEX));
            // Another run may have taken the name since the file was written.
            if self.role == Role::Output
                && self.if_exists == IfExists::Append
                && disk::exists(&self.path.join(&name))
            {
                name = self.free_name(&name);
            }
            let (entry, action) = match (Entry::new(&file, &name)?, index_size.filter(|_| is_index)) {
                (Entry(0, ..), Some(_)) => continue,
                (Entry(added, name, _), Some(size)) => {
                    (Entry(size + added, name, Some(u64::MAX)), Action::Append(size))
                }
                (entry, None) if is_index || self.if_exists == IfExists::Overwrite => {
                    (entry, Action::Replace)
                }
                (entry, None) => (entry, Action::Add),
            };
            entries.push(entry);
            moves.push((action, file, self.path.join(name)));
        }
        moves
            .into_iter()
            .try_for_each(|(action, file, to)| self.staging.add_step(action, Some(&file), &to))?;
        Ok(entries)
    }

    /// The manifest is added to in place. Whenever its size has doubled, it is written anew without the files that
    /// have gone. So is one of version 0.1, whose own time would change.
    fn action_on_manifest(&self, list: &Path) -> io::Result<Action> {
        let (size, added) = (Stamp::of(&self.listed)?.map_or(0, |it| it.size), fs::metadata(list)?.len());
        let is_due = size > 1 << 20 && size.ilog2() != (size + added).ilog2();
        if !is_due && manifest::read(&self.listed).next().is_some_and(|first| first.2.is_some()) {
            return Ok(Action::Append(size));
        }
        let new: Vec<_> = manifest::read(list).collect();
        manifest::write(list, untouched(&self.listed, &self.path).chain(new).map(Ok)).map(|_| Action::Replace)
    }
}

/// The size of an index that ends as xmlgate leaves it.
fn size_if_appendable(index: &Path) -> Option<u64> {
    let (mut file, mut end) = (File::open(index).ok()?, [0; 2]);
    let at = file.seek(SeekFrom::End(-2)).ok()?;
    file.read_exact(&mut end).ok().filter(|()| end == *b"}\n").map(|()| at + 2)
}

/// Removes the files that were published in `folder`, and the folder if it has no others.
#[cfg(feature = "parquet")]
pub(in crate::rows) fn remove_written(folder: &Path) -> io::Result<()> {
    let listed = own_file(folder, "files");
    for Entry(_, name, _) in untouched(&listed, folder) {
        let file = folder.join(&name);
        fs::remove_file(&file)?;
        _ = file.ancestors().skip(1).take(Path::new(&name).iter().count()).try_for_each(fs::remove_dir);
    }
    if listed.exists() { fs::remove_file(listed) } else { Ok(()) }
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
    replaced: Vec<PathBuf>,
    index: Option<(Layout, Box<dyn TableWriter>)>,
}

impl FolderTarget {
    pub fn create(options: TargetOptions) -> io::Result<FolderTarget> {
        let role = if options.rejects.is_some() { Role::Rejects } else { Role::Output };
        let folder = Folder::create(options.path, None, role, options.if_exists)?;
        let index =
            options.rejects.map(|_| table::writer(Format::Jsonl, &folder.staging.path, true)).transpose()?;
        let index = index.map(|index| (Layout::of_index(options), index));
        Ok(FolderTarget {
            path: options.path.into(),
            folder,
            replaced: options.replaces.unwrap_or_default().into(),
            index,
        })
    }
}

impl Target for FolderTarget {
    fn expect(&mut self, row: &Row, added: &[crate::rows::Column]) -> Result<(), Failure> {
        match &mut self.index {
            Some((layout, _)) => layout.expect(row, added),
            None if !row.document.is_expected() && row.fault.is_none() => Err(no_documents(&self.path)),
            None => Ok(()),
        }
    }

    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        let not_written = |e| Failure::not_written(&self.path, e);
        let Some((layout, index)) = &mut self.index else {
            if !row.document.is_expected() {
                return Err(no_documents(&self.path));
            }
            return self.folder.add(row).map(drop).map_err(not_written);
        };
        layout.check(row)?;
        let file = layout.saves(row).then(|| self.folder.add_listed(row)).transpose().map_err(not_written)?;
        let cells = layout.cells(row, rejection, file.map(Saved::File)).map_err(not_written)?;
        index.write(&cells).map_err(not_written)
    }

    fn prepare(self: Box<Self>, aside: Option<&mut PathBuf>) -> Result<Vec<Staging>, Failure> {
        let FolderTarget { path, mut folder, replaced, index } = *self;
        if let Some(aside) = aside {
            let mut name = aside.file_name().unwrap_or_default().to_owned();
            // No rename leads out of a mount point, and in it the folder must not pass for more rejects.
            if folder.staging.anchor != folder.path {
                name = format!("{PREFIX}{}", name.display()).into();
                *aside = path.join(&name);
            }
            folder.path = folder.staging.anchor.with_file_name(name);
            folder.listed = own_file(&folder.path, "files");
        }
        let staging = folder.prepare(index.map(|(_, index)| index), &replaced, true);
        Ok(vec![staging.map_err(|e| Failure::not_written(&path, e))?])
    }

    fn staging(&self) -> &Staging {
        &self.folder.staging
    }
}

fn no_documents(path: &Path) -> Failure {
    let text =
        format!("the rows have no documents to put in the folder {}; write them to a table", path.display());
    Failure::setup("run.columns", text)
}
