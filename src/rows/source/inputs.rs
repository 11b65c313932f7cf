//! The source that the command line and job files use: files, folders, archives, tables and pipes.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::{Archive, is_resource_fork};
use super::folder::{Kind, Walk};
use super::options::{Pattern, bad};
use super::table_rows::{Settings, TableRows};
use super::{InputOptions, Source};
use crate::message::Message;
use crate::resolve::Roots;
use crate::rows::content::{open_regular, unreadable};
use crate::rows::format::has_extension;
use crate::rows::reject::{DETAILS, INDEX};
use crate::rows::target::{beside, resolved};
use crate::rows::{Content, Failure, Format, Origin, Reading, RejectColumns, Row};

/// What the user named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Stdin,
    Pipe,
    Entry(Kind),
}

/// The rows of all the inputs, in the order they were given.
pub struct Inputs {
    named: std::vec::IntoIter<(PathBuf, Named)>,
    folders: Vec<PathBuf>,
    pattern: Pattern,
    format: Option<Format>,
    settings: Settings,
    walk: Option<Walk>,
    archive: Option<Archive>,
    table: Option<TableRows>,
    blank: Option<TableRows>,
    has_found: bool,
    left_alone: u64,
    /// Folders that the run writes to.
    own_folders: Vec<PathBuf>,
}

impl Inputs {
    /// Checks the options, and that each input exists.
    ///
    /// Links and path cells may reach `allow` and the inputs' folders. A table that has the error
    /// columns of `rejects` is a reject target, and is read back as the rows that were rejected.
    pub fn new(
        options: &InputOptions,
        allow: &[PathBuf],
        rejects: &RejectColumns,
    ) -> Result<Inputs, Failure> {
        if options.column.is_some() && options.path_column.is_some() {
            return Err(bad("--column and --path-column cannot go together"));
        }
        let named = options.input.iter().map(|path| look_at(path)).collect::<Result<Vec<_>, _>>()?;
        let mut folders: Vec<&Path> =
            named.iter().filter_map(|(path, kind)| folder_of(path, *kind)).collect();
        folders.dedup_by_key(|folder| folder.as_os_str());
        folders.sort_unstable();
        folders.dedup();
        let roots = Roots::new(folders.iter().copied().chain(allow.iter().map(PathBuf::as_path)))
            .map_err(|e| bad(format!("cannot allow the folder {e}")))?;
        Ok(Inputs {
            folders: folders.into_iter().map(|folder| Path::new(".").join(folder)).collect(),
            named: named.into_iter(),
            pattern: Pattern::new(options)?,
            format: options.input_format,
            settings: Settings::new(options, roots, rejects)?,
            walk: None,
            archive: None,
            table: None,
            blank: None,
            has_found: false,
            left_alone: 0,
            own_folders: Vec::new(),
        })
    }

    /// Makes a table without a column of documents an error.
    pub fn require_documents(&mut self) {
        self.settings.needs_document = true;
    }

    /// The folders that were named, and those of the files that were.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Refuses a target that is an input, holds one, or would be read as one.
    pub fn check_apart(&mut self, target: &Path) -> Result<(), Failure> {
        let (real, is_table) = (resolved(target), Format::of(target) != Format::Xml);
        let exists = real.exists();
        for (path, kind) in self.named.as_slice() {
            let overlaps = match kind {
                Named::Entry(Kind::Folder) => {
                    let folder = resolved(path);
                    let inner = real.strip_prefix(&folder).ok();
                    folder.starts_with(&real) || inner.is_some_and(|it| !is_table || self.pattern.matches(it))
                }
                Named::Entry(_) => exists && resolved(path).starts_with(&real),
                Named::Stdin | Named::Pipe => false,
            };
            if overlaps {
                let (target, path) = (target.display(), path.display());
                let text = format!("the target {target} overlaps the input {path}; write to another place");
                return Err(Failure::setup("run.target-is-input", text));
            }
        }
        self.own_folders.extend(is_table.then(|| beside(&real)));
        Ok(())
    }

    fn start(&mut self, path: PathBuf, kind: Named, reading: &Reading) -> Result<Option<Row>, Failure> {
        let source = path.to_string_lossy().into_owned();
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        match kind {
            Named::Stdin => self.take(Origin::new(source, None, "stdin.xml"), Content::Pipe(None), reading),
            Named::Pipe => self.take(Origin::new(source, None, name), Content::Pipe(Some(path)), reading),
            Named::Entry(Kind::Folder) if is_reject_index(&path.join(INDEX)) => {
                self.start(path.join(INDEX), Named::Entry(Kind::File), reading)
            }
            Named::Entry(Kind::Folder) => {
                self.walk = Some(Walk::new(path).map_err(|e| Failure::broke_off(&source, e))?);
                Ok(None)
            }
            Named::Entry(kind) => self.take_file(path, kind, name, true, reading),
        }
    }

    fn step(
        &mut self,
        inner: PathBuf,
        kind: Kind,
        path: PathBuf,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        if kind == Kind::Folder {
            let is_own = |own: &PathBuf| own.file_name() == path.file_name() && *own == resolved(&path);
            if let Some(walk) = self.walk.as_mut().filter(|_| !self.own_folders.iter().any(is_own)) {
                walk.enter(&inner).map_err(|e| Failure::broke_off(&path.to_string_lossy(), e))?;
            }
        } else if self.pattern.matches(&inner) || has_extension(&inner, "zip") {
            return self.take_file(path, kind, inner, false, reading);
        } else {
            self.left_alone += 1;
        }
        Ok(None)
    }

    fn take_file(
        &mut self,
        path: PathBuf,
        kind: Kind,
        name: PathBuf,
        is_named: bool,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        let file = if kind == Kind::File { Ok(path.clone()) } else { admit(&self.settings.roots, &path) };
        let mut origin = Origin::new(path.to_string_lossy().into_owned(), Some(path), name);
        let file = match file {
            Ok(file) => file,
            Err(fault) => return Ok(Some(self.faulty(origin, fault))),
        };
        if has_extension(&origin.name, "zip") {
            let name = if is_named { PathBuf::new() } else { origin.name.with_extension("") };
            match Archive::open(&file, Origin { name, ..origin.clone() }) {
                Ok(archive) => self.archive = Some(archive),
                Err(error) => return Ok(Some(self.faulty(origin, unreadable(error)))),
            }
            return Ok(None);
        }
        if has_extension(&origin.name, "gz") {
            origin.name.set_extension("");
            return self.take(origin, Content::Gzip(file), reading);
        }
        self.take(origin, Content::File(file), reading)
    }

    fn take_entry(
        &mut self,
        inner: &Path,
        origin: Origin,
        entry: Content,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        let is_input = self.pattern.matches(inner);
        if is_resource_fork(inner) || !(is_input || has_extension(inner, "zip")) {
            self.left_alone += 1;
            return Ok(None);
        }
        if has_extension(inner, "zip") || has_extension(inner, "gz") {
            let text = "an archive inside an archive is not opened; unpack the outer one first";
            return Ok(Some(self.faulty(origin, Message::fatal("row.nested-archive", text).into())));
        }
        self.take(origin, entry, reading)
    }

    /// A document is one row. A table is opened, for its rows to follow.
    fn take(&mut self, origin: Origin, content: Content, reading: &Reading) -> Result<Option<Row>, Failure> {
        self.has_found = true;
        match (self.format.unwrap_or_else(|| Format::of(&origin.name)), self.settings.column.as_ref()) {
            (Format::Xml, None) => return Ok(Some(Row::file(Arc::new(origin), content))),
            (Format::Xml, Some(_)) => {
                let source = origin.source;
                return Err(bad(format!(
                    "{source} is not named like a table; say what it is with --input-format"
                )));
            }
            (format, _) => {
                self.table = Some(TableRows::open(format, origin, content, &self.settings, reading)?)
            }
        }
        Ok(None)
    }

    fn faulty(&mut self, origin: Origin, fault: Box<Message>) -> Row {
        self.has_found = true;
        Row { fault: Some(fault), ..Row::file(Arc::new(origin), Content::Missing) }
    }

    fn nothing_found(&self) -> Failure {
        let advice = match self.left_alone {
            0 => String::new(),
            others => format!("; {others} other file(s) were left alone: choose them with --pattern"),
        };
        Failure::setup("run.no-input", format!("no input was found{advice}"))
    }
}

impl Source for Inputs {
    fn next(&mut self, reading: &Reading) -> Result<Option<Row>, Failure> {
        while !reading.stop.is_requested() {
            let row = if let Some(table) = &mut self.table {
                let row = table.next(&self.settings)?;
                if row.is_none() {
                    self.blank = self.table.take();
                }
                row
            } else if let Some((inner, origin, entry)) = self.archive.as_mut().and_then(Archive::next) {
                self.take_entry(&inner, origin, entry, reading)?
            } else if let Some(walk) = &mut self.walk
                && let Some((inner, kind)) = walk.next()
            {
                let path = walk.root.join(&inner);
                self.step(inner, kind, path, reading)?
            } else if let Some((path, kind)) = self.named.next() {
                self.start(path, kind, reading)?
            } else {
                return if self.has_found { Ok(None) } else { Err(self.nothing_found()) };
            };
            if row.is_some() {
                return Ok(row);
            }
        }
        Ok(None)
    }

    fn total(&self) -> Option<u64> {
        let is_document = |(path, kind): &(PathBuf, Named)| {
            *kind != Named::Entry(Kind::Folder)
                && self.format.unwrap_or_else(|| Format::of(path)) == Format::Xml
                && !has_extension(path, "zip")
                && !has_extension(path, "gz")
        };
        self.named.as_slice().iter().all(is_document).then_some(self.named.len() as u64)
    }

    fn blank(&self) -> Option<Row> {
        self.blank.as_ref()?.blank(&self.settings)
    }

    fn left_alone(&self) -> u64 {
        self.left_alone
    }
}

fn look_at(path: &Path) -> Result<(PathBuf, Named), Failure> {
    if path.as_os_str() == "-" {
        return Ok((path.into(), Named::Stdin));
    }
    let missing =
        |e: io::Error| Failure::setup("run.no-input", format!("cannot read {}: {e}", path.display()));
    let own = fs::symlink_metadata(path).map_err(missing)?.file_type();
    // A shell hands pipes over as links under /dev. Any other link may be a sender's, caught by a wildcard.
    let kind = match Kind::from(own) {
        Kind::Other if path.is_dir() => Named::Entry(Kind::Folder),
        Kind::Other if !own.is_symlink() || path.starts_with("/dev") || path.starts_with("/proc") => {
            Named::Pipe
        }
        kind => Named::Entry(kind),
    };
    Ok((path.into(), kind))
}

fn folder_of(path: &Path, kind: Named) -> Option<&Path> {
    match kind {
        Named::Entry(Kind::Folder) => Some(path),
        Named::Entry(_) => path.parent(),
        Named::Stdin | Named::Pipe => None,
    }
}

/// The regular file that a link or a path cell leads to, if it may be read.
pub(super) fn admit(roots: &Roots, path: &Path) -> Result<PathBuf, Box<Message>> {
    roots.admit(path).map_err(|cause| {
        let id = if cause.is_forbidden() { "row.outside" } else { "row.unreadable" };
        Message::fatal(id, cause.to_string()).into()
    })
}

fn is_reject_index(path: &Path) -> bool {
    const LONGEST: u64 = 256 << 20;
    let mut line = Vec::new();
    let read = open_regular(path)
        .and_then(|(file, _)| BufReader::new(file.take(LONGEST)).read_until(b'\n', &mut line));
    read.is_ok() && memchr::memmem::find(&line, format!("\"{DETAILS}\"").as_bytes()).is_some()
}
