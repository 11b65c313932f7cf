//! The source that the command line and job files use: files, folders, archives, tables and pipes.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::documents::admit;
use super::folder::{Kind, Walk};
use super::named::{Named, folder_of, look_at};
use super::options::{Pattern, bad};
use super::settings::Settings;
use super::table_rows::TableRows;
use super::{InputOptions, Intake, Selection, Source};
use crate::log::LeftAlone;
use crate::message::Message;
use crate::resolve::Roots;
use crate::rows::content::unreadable;
use crate::rows::guarded::open_regular;
use crate::rows::reject::{INDEX, INDEX_MARK};
use crate::rows::table::hive;
use crate::rows::target::{resolved, sidecar_path};
use crate::rows::unpacking::{Fault, Member, Members};
use crate::rows::{Content, Failure, Format, InputFile, Reading, RejectColumns, Row, Unpacker};
use crate::unpack::{self, Compression, is_metadata};

/// The rows of all the inputs, in the order they were given.
pub struct Inputs {
    named: std::vec::IntoIter<(PathBuf, Named)>,
    folders: Vec<PathBuf>,
    pattern: Pattern,
    format: Option<Format>,
    settings: Settings,
    walk: Option<Walk>,
    unpacker: Arc<Unpacker>,
    /// The archives that are being read, the innermost last.
    archives: Vec<Members>,
    table: Option<TableRows>,
    blank: Option<TableRows>,
    has_found: bool,
    left_alone: LeftAlone,
    /// The input that is being read, until it yields a row.
    without_row: Option<PathBuf>,
    empty_inputs: Vec<PathBuf>,
    /// While the walk is in a folder of rejects: the files that were read through its index.
    indexed: Option<foldhash::HashSet<PathBuf>>,
    /// Folders that the run writes to.
    own_folders: Vec<PathBuf>,
    intake: Option<Arc<dyn Intake>>,
    /// The file from a drop folder that is being read, as its reject if it turns out to have no row.
    dropped: Option<Row>,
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
            unpacker: options.unpacker()?.into(),
            archives: Vec::new(),
            table: None,
            blank: None,
            has_found: false,
            left_alone: LeftAlone::default(),
            without_row: None,
            empty_inputs: Vec::new(),
            indexed: None,
            own_folders: Vec::new(),
            intake: None,
            dropped: None,
        })
    }

    /// Makes a table without a column of documents an error.
    pub fn require_documents(&mut self) {
        self.settings.needs_document = true;
    }

    /// Reads a reject target that is to be written anew. A row that cannot be parsed is then an error.
    pub fn replay(&mut self, selection: Selection) {
        self.settings.replayed = Some(selection);
    }

    /// Reads the inputs as drop folders, which may be empty.
    pub fn through(&mut self, intake: Arc<dyn Intake>) {
        (self.intake, self.has_found) = (Some(intake), true);
    }

    /// Unless the user has given a pattern, takes files whatever their names, both loose and in archives.
    pub fn take_everything(&mut self) {
        if matches!(self.pattern, Pattern::Documents) {
            let unpacker = Arc::get_mut(&mut self.unpacker).expect("the reading has not started");
            unpacker.is_wanted = Box::new(|path| Pattern::Everything.takes(path));
        }
        if !matches!(self.pattern, Pattern::Globs(..)) {
            self.pattern = Pattern::Everything;
        }
    }

    /// The folders that were named, and those of the files that were.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Refuses a target that is an input, holds one, or would be read as one.
    pub fn check_apart(&mut self, target: &Path) -> Result<(), Failure> {
        let is_table = Format::of(target) != Format::Xml;
        self.own_folders.extend(is_table.then(|| sidecar_path(&resolved(target))));
        self.check_unread("target", target, is_table)
    }

    /// Refuses a place to write, a file or else a folder, that would be read. `role` says what it is.
    pub fn check_unread(&self, role: &str, target: &Path, is_file: bool) -> Result<(), Failure> {
        let real = resolved(target);
        let exists = real.exists();
        for (path, kind) in self.named.as_slice() {
            let overlaps = match kind {
                Named::Entry(Kind::Folder) => {
                    let folder = resolved(path);
                    let inner = real.strip_prefix(&folder).ok();
                    folder.starts_with(&real) || inner.is_some_and(|it| !is_file || self.pattern.takes(it))
                }
                Named::Entry(_) => exists && resolved(path).starts_with(&real),
                Named::Stdin | Named::Pipe => false,
            };
            if overlaps {
                let (target, path) = (target.display(), path.display());
                let text = format!("the {role} {target} overlaps the input {path}; write to another place");
                return Err(Failure::setup("run.target-is-input", text));
            }
        }

        Ok(())
    }

    fn start(&mut self, path: PathBuf, kind: Named, reading: &Reading) -> Result<Option<Row>, Failure> {
        let source = path.to_string_lossy().into_owned();
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        match kind {
            Named::Stdin => {
                self.open(InputFile::new(source, None, "stdin.xml"), Content::pipe(None), true, reading)
            }
            Named::Pipe => {
                self.open(InputFile::new(source, None, name), Content::pipe(Some(path)), true, reading)
            }
            Named::Entry(Kind::Folder) => {
                let index = path.join(INDEX);
                self.walk = Some(Walk::new(path).map_err(|e| Failure::broke_off(&source, e))?);
                self.indexed = (self.intake.is_none() && is_reject_index(&index))
                    .then(|| [resolved(&index)].into_iter().collect());
                match self.indexed {
                    Some(_) => self.take_file(index, Kind::File, INDEX.into(), true, reading),
                    None => Ok(None),
                }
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
        let is_input = self.pattern.takes(&inner)
            && !(Format::of(&inner) != Format::Xml && hive::is_bookkeeping(&inner));
        if self.intake.as_ref().is_some_and(|intake| intake.passes_over(&path)) {
            return Ok(None);
        } else if kind == Kind::Folder {
            let is_own = |own: &PathBuf| own.file_name() == path.file_name() && *own == resolved(&path);
            if let Some(walk) = self.walk.as_mut().filter(|_| !self.own_folders.iter().any(is_own)) {
                walk.enter(&inner).map_err(|e| Failure::broke_off(&path.to_string_lossy(), e))?;
            }
        } else if self.indexed.as_ref().is_some_and(|indexed| indexed.contains(&resolved(&path))) {
            return Ok(None);
        } else if let Some(intake) = &self.intake
            && (is_input || (matches!(self.pattern, Pattern::Everything) && !is_metadata(&inner)))
        {
            let Some(copy) = intake.take(&path)? else { return Ok(None) };
            return self.take_dropped(path, kind, inner, copy, reading);
        } else if is_input {
            return self.take_file(path, kind, inner, false, reading);
        } else {
            self.left_alone.add(|| path.to_string_lossy().into_owned());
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
        let origin = InputFile::new(path.to_string_lossy().into_owned(), Some(path), name);
        match file {
            Ok(file) => self.open(origin, Content::file(file), is_named, reading),
            Err(fault) => Ok(Some(self.faulty(origin, fault))),
        }
    }

    /// Nobody watches a drop folder, so a file that cannot be used is a reject, and does not end the run.
    fn take_dropped(
        &mut self,
        path: PathBuf,
        kind: Kind,
        name: PathBuf,
        copy: PathBuf,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        let origin = InputFile::new(path.to_string_lossy().into_owned(), Some(path.clone()), name);
        let file = match if kind == Kind::File { Ok(copy) } else { admit(&self.settings.roots, &path) } {
            Ok(file) => file,
            Err(fault) => return Ok(Some(self.faulty(origin, fault))),
        };
        let reject =
            |fault| Row { fault: Some(fault), ..Row::file(origin.clone(), Content::file(file.clone())) };
        match self.open(origin.clone(), Content::file(file.clone()), false, reading) {
            Err(failure) => Ok(Some(reject(as_fault(failure)?))),
            Ok(None) if self.table.is_none() => {
                self.dropped = Some(reject(
                    Message::fatal("row.empty", "the archive holds no file that this job reads").into(),
                ));
                Ok(None)
            }
            opened => opened,
        }
    }

    /// An archive is opened, for its members to follow. A document's other packing is left to the workers.
    fn open(
        &mut self,
        file: InputFile,
        content: Content,
        is_named: bool,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        let inner = Compression::unpacked_name(&file.name);
        let name = inner.as_ref().unwrap_or(&file.name);
        let is_archive = unpack::Format::is_archive_name(name);
        let is_table = !is_archive && self.format.unwrap_or_else(|| Format::of(name)) != Format::Xml;
        let mut row = Row::file(file, content);
        match self.unpacker.open(&mut row, is_named, is_table, reading) {
            Ok(Some(members)) => self.archives.push(members),
            Ok(None) if is_table || self.settings.column.is_some() => {
                let file = Arc::unwrap_or_clone(row.origin.file);
                let file = InputFile { name: inner.unwrap_or(file.name), ..file };
                return self.open_table(file, row.document, reading);
            }
            Err(fault @ Fault::Run(_)) => return Err(fault.into_failure(row.source())),
            Err(fault) if is_table => return Err(fault.into_failure(row.source())),
            opened => {
                if let Err(Fault::Input(error)) = opened {
                    row.fault = Some(unreadable(error));
                }
                self.has_found = true;
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    fn take_member(&mut self, reading: &Reading) -> Result<Option<Row>, Failure> {
        let Some(archive) = self.archives.last_mut() else { return Ok(None) };
        match archive.next(|path| self.pattern.takes(path), reading)? {
            Some(Member::File(file, content)) => {
                let origin = self.intake.is_some().then(|| file.clone());
                return self.open(file, content, false, reading).or_else(|failure| match origin {
                    Some(origin) => Ok(Some(self.faulty(origin, as_fault(failure)?))),
                    None => Err(failure),
                });
            }
            Some(Member::LeftAlone(source)) => self.left_alone.add(|| source),
            None => _ = self.archives.pop(),
        }
        Ok(None)
    }

    /// Opens a table, for its rows to follow.
    fn open_table(
        &mut self,
        file: InputFile,
        content: Content,
        reading: &Reading,
    ) -> Result<Option<Row>, Failure> {
        self.has_found = true;
        let format = self.format.unwrap_or_else(|| Format::of(&file.name));
        if format == Format::Xml {
            return Err(bad(format!(
                "{} is not named like a table; say what it is with --input-format",
                file.source
            )));
        }
        let table = TableRows::open(format, file.clone(), content, &mut self.settings, reading)?;
        if matches!(format, Format::Csv | Format::Tsv)
            && self.settings.column.is_some()
            && !table.has_header()
        {
            let fault = Message::fatal("row.empty", "the table is empty: it has not even a header");
            return Ok(Some(self.faulty(file, fault.into())));
        }
        self.table = Some(table);
        Ok(None)
    }

    fn faulty(&mut self, origin: InputFile, fault: Box<Message>) -> Row {
        self.has_found = true;
        Row { fault: Some(fault), ..Row::file(origin, Content::missing()) }
    }

    fn nothing_found(&self) -> Failure {
        let advice = match self.left_alone.count {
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
                match (row.as_ref().map(|row| row.document.path()), &mut self.indexed) {
                    (None, _) => self.blank = self.table.take(),
                    (Some(Some(file)), Some(indexed)) => _ = indexed.insert(file.into()),
                    _ => {}
                }
                row
            } else if !self.archives.is_empty() {
                self.take_member(reading)?
            } else if self.dropped.is_some() {
                self.dropped.take()
            } else if let Some(walk) = &mut self.walk
                && let Some((inner, kind)) = walk.next()
            {
                let path = walk.root.join(&inner);
                self.step(inner, kind, path, reading)?
            } else {
                self.empty_inputs.extend(self.without_row.take());
                let Some((path, kind)) = self.named.next() else {
                    return if self.has_found { Ok(None) } else { Err(self.nothing_found()) };
                };
                (self.indexed, self.without_row) = (None, Some(path.clone()));
                self.start(path, kind, reading)?
            };
            if row.is_some() {
                (self.without_row, self.dropped) = (None, None);
                return Ok(row);
            }
        }
        Ok(None)
    }

    fn total(&self) -> Option<u64> {
        let is_document = |(path, kind): &(PathBuf, Named)| {
            *kind != Named::Entry(Kind::Folder)
                && self.format.unwrap_or_else(|| Format::of(path)) == Format::Xml
                && !unpack::Format::is_archive_name(path)
                && Compression::unpacked_name(path).is_none_or(|inner| Format::of(&inner) == Format::Xml)
        };
        let splits = self.unpacker.wrapping.joined || self.unpacker.wrapping.payload.is_some();
        (!splits && self.named.as_slice().iter().all(is_document)).then_some(self.named.len() as u64)
    }

    fn unpacker(&self) -> Option<Arc<Unpacker>> {
        Some(self.unpacker.clone())
    }

    fn packed_bytes(&self, passes: u64) -> Option<u64> {
        let bytes = |(path, kind): &(PathBuf, Named)| {
            let passes = match Compression::unpacked_name(path) {
                // Once to check it, and once for its members.
                Some(inner) if self.unpacker.wrapping.joined || unpack::Format::is_archive_name(&inner) => 2,
                Some(inner) if Format::of(&inner) != Format::Xml => 1,
                Some(_) => passes,
                None => unpack::has_extension(path, "zip").then_some(passes)?,
            };
            Some(path.metadata().ok().filter(|_| *kind == Named::Entry(Kind::File))?.len() * passes)
        };
        self.named.as_slice().iter().map(bytes).sum()
    }

    fn blank(&mut self) -> Option<Row> {
        self.blank.as_mut()?.blank(&self.settings)
    }

    fn left_alone(&self) -> LeftAlone {
        let count = self.left_alone.count + self.unpacker.left_alone.load(Relaxed);
        LeftAlone { count, ..self.left_alone.clone() }
    }

    fn empty_inputs(&self) -> &[PathBuf] {
        &self.empty_inputs
    }
}

/// Why a file could not be opened, as the fault of its row. The error is a failure to write, which is not the file's.
fn as_fault(failure: Failure) -> Result<Box<Message>, Failure> {
    match &failure.messages[0] {
        cause if cause.id == "run.not-written" => Err(failure),
        cause => Ok(Message::fatal("row.unreadable", &*cause.text).into()),
    }
}

/// A reject table that merely has this name does not make its folder a folder of rejects.
fn is_reject_index(path: &Path) -> bool {
    const LONGEST: u64 = 256 << 20;
    let mut line = Vec::new();
    let read = open_regular(path)
        .and_then(|(file, _)| BufReader::new(file.take(LONGEST)).read_until(b'\n', &mut line));
    read.is_ok() && memchr::memmem::find(&line, format!("\"{INDEX_MARK}\"").as_bytes()).is_some()
}
