//! The handle of a row's document. It alone knows where the bytes are, and keeps them for as long as is needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zip::read::{OwnedZipFileEntry, ZipReadOptions};

use super::buffer::{Buffer, Reading, SMALL, Spool};
use super::checksummed::ChecksummedFile;
use super::guarded::{Expansion, Unshrunk, gunzipped, open_regular, stopped};
use super::pipe::Pipe;
use super::{Failure, Row, Value};
use crate::engine::{Document, Rewind};
use crate::message::{Id, Message};
use crate::xml::Input;

/// What a file that has not been opened is taken to weigh.
const TYPICAL: usize = 16 << 10;

/// A row's document, or a table that is yet to be read. A source leaves it where it is, so that the workers
/// do the reading. The default is that of a row which has no document by design.
#[derive(Debug, Default)]
pub struct Content(Store);

#[derive(Debug, Default)]
enum Store {
    #[default]
    None,
    Missing,
    Cell(usize),
    Bytes(Vec<u8>),
    Spool(Spool),
    File(PathBuf),
    Checksummed(Box<ChecksummedFile>),
    Gzip(PathBuf),
    Entry(Arc<Path>, Box<OwnedZipFileEntry>),
    Pipe(Option<PathBuf>),
}

impl Content {
    /// A document that could not be read, or was not kept.
    pub fn missing() -> Content {
        Content(Store::Missing)
    }

    /// The value in the row's column `index`.
    pub fn cell(index: usize) -> Content {
        Content(Store::Cell(index))
    }

    pub fn bytes(bytes: Vec<u8>) -> Content {
        Content(Store::Bytes(bytes))
    }

    /// A regular file. A symbolic link in its place is not followed.
    pub fn file(path: PathBuf) -> Content {
        Content(Store::File(path))
    }

    pub fn gzip(path: PathBuf) -> Content {
        Content(Store::Gzip(path))
    }

    pub fn zip_entry(archive: Arc<Path>, entry: OwnedZipFileEntry) -> Content {
        Content(Store::Entry(archive, entry.into()))
    }

    /// A named pipe, or else standard input.
    pub fn pipe(path: Option<PathBuf>) -> Content {
        Content(Store::Pipe(path))
    }

    /// Whether the row is meant to have a document. One from a table without XML is not.
    pub fn is_expected(&self) -> bool {
        !matches!(self.0, Store::None)
    }

    pub fn exists(&self) -> bool {
        !matches!(self.0, Store::None | Store::Missing)
    }

    /// Whether it is gone once it has been read, unless it is [held](Row::hold).
    pub fn is_read_once(&self) -> bool {
        matches!(self.0, Store::Pipe(_))
    }

    /// For a document that is held or pinned: whether it is too large for memory.
    pub fn is_large(&self) -> bool {
        matches!(self.0, Store::Spool(_) | Store::Checksummed(_))
    }

    /// The row's column that holds the document, if one does.
    pub fn column(&self) -> Option<usize> {
        if let Store::Cell(index) = self.0 { Some(index) } else { None }
    }

    /// The path, for a plain file that has not been read yet.
    pub fn path(&self) -> Option<&Path> {
        if let Store::File(path) = &self.0 { Some(path) } else { None }
    }

    /// Frees the memory or the temporary file of a document that nobody will look at again.
    pub fn release(&mut self) {
        if let Store::Bytes(_) | Store::Spool(_) = self.0 {
            self.0 = Store::Missing;
        }
    }
}

/// The buffer must have been flushed.
impl From<Buffer<'_>> for Content {
    fn from(buffer: Buffer) -> Content {
        Content(buffer.spool.map_or(Store::Bytes(buffer.bytes), Store::Spool))
    }
}

/// A document, ready to be read from its start.
pub enum Opened<'a> {
    /// Decoded already, whatever it declares.
    Text(&'a str),
    Bytes(&'a [u8]),
    File(&'a File),
    Rewindable(&'a mut dyn Rewind),
    Stream(&'a mut dyn Read),
}

impl<'a> Opened<'a> {
    /// Its hints start from the folder of `base`.
    pub fn into_document<'b>(self, base: Option<&'b Path>) -> Document<'b>
    where
        'a: 'b,
    {
        let document = match self {
            Opened::Text(text) => Document::text(text),
            Opened::Bytes(bytes) => Document::bytes(bytes),
            Opened::File(file) => Document::file(file),
            Opened::Rewindable(bytes) => Document::rewindable(bytes),
            Opened::Stream(stream) => Document::stream(stream),
        };
        base.into_iter().fold(document, Document::base)
    }

    pub fn with_input<T>(self, read: impl FnOnce(Input) -> T) -> T {
        match self {
            Opened::Text(text) => read(Input::Text(&mut text.as_bytes())),
            Opened::Bytes(mut bytes) => read(Input::Bytes(&mut bytes)),
            Opened::File(mut file) => read(Input::Bytes(&mut file)),
            Opened::Rewindable(bytes) => read(Input::Bytes(bytes)),
            Opened::Stream(stream) => read(Input::Bytes(stream)),
        }
    }

    /// Writes the document as a file of its own would hold it.
    fn write_to(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Opened::Text(text) => out.write_all(declared_utf8(text).as_bytes()),
            Opened::Bytes(bytes) => out.write_all(bytes),
            Opened::File(mut file) => io::copy(&mut file, out).map(drop),
            Opened::Rewindable(bytes) => io::copy(bytes, out).map(drop),
            Opened::Stream(stream) => io::copy(stream, out).map(drop),
        }
    }
}

impl Row {
    /// Its document, if that is in memory, as it always is for a row from [`Self::bytes`].
    pub fn document(&self) -> Option<&[u8]> {
        match &self.document.0 {
            Store::Bytes(bytes) => Some(bytes),
            Store::Cell(at) => self.cells.values[*at].raw(),
            _ => None,
        }
    }

    /// Lets `read` have the document. The error says why it could not be opened.
    pub(crate) fn open<T>(
        &self,
        reading: &Reading,
        read: impl FnOnce(Opened) -> T,
    ) -> Result<T, Box<Message>> {
        match self.document.0 {
            Store::Cell(at) => Ok(read(open_cell(&self.cells.values[at], &self.cells.columns[at].name)?)),
            Store::None | Store::Missing => {
                let text = "the row has no document; name its column with --column or --path-column";
                Err(Message::fatal(Id::NoDocument.as_str(), text).into())
            }
            _ => self.document.open(reading, read).map_err(unreadable),
        }
    }

    /// As [`Self::open`], for a validator: hints start from the row's file, and the reading ends when the run stops.
    pub(crate) fn open_document<T>(
        &self,
        reading: &Reading,
        read: impl FnOnce(Document) -> T,
    ) -> Result<T, Box<Message>> {
        let should_stop = || reading.stop.is_requested();
        self.open(reading, |opened| {
            read(opened.into_document(self.origin.file.base.as_deref()).until(&should_stop))
        })
    }

    /// Reads a small file into memory, which is the cheapest way to validate it.
    pub(crate) fn load_small(&mut self) {
        let Some(path) = self.document.path() else { return };
        let loaded = open_regular(path).and_then(|(mut file, size)| {
            if size > SMALL as u64 {
                return Ok(None);
            }
            // With room for one more byte, a single read shows that the file ends where its size says.
            let mut bytes = vec![0; size as usize + 1];
            let length = file.read(&mut bytes)?;
            bytes.truncate(length);
            if length as u64 != size {
                file.take(SMALL as u64 + 1).read_to_end(&mut bytes)?;
            }
            Ok((bytes.len() <= SMALL).then_some(bytes))
        });
        match loaded {
            Ok(Some(bytes)) => self.document = Content::bytes(bytes),
            Ok(None) => {}
            Err(error) => self.lose(error),
        }
    }

    /// Takes a copy of the document, so that every later reading gives the same bytes.
    ///
    /// If it cannot be read, that becomes the row's fault. Only a copy that cannot be written is an error.
    pub(crate) fn hold(&mut self, reading: &Reading) -> Result<(), Failure> {
        use Store::{Checksummed, Entry, File, Gzip, Pipe};
        if let File(_) | Checksummed(_) | Gzip(_) | Entry(..) | Pipe(_) = self.document.0 {
            match self.document.copied(reading, SMALL)? {
                Ok(copy) => self.document = copy,
                Err(error) => {
                    let packed = if let Gzip(path) = &self.document.0 { Some(path.clone()) } else { None };
                    self.lose(error);
                    // What cannot be unpacked is kept as it is, unless the row's own cell leads to it.
                    if let Some(path) = packed.filter(|_| self.origin.file.named_in.is_none()) {
                        Arc::make_mut(&mut self.origin.file).name.add_extension("gz");
                        self.document = Content::file(path);
                        return self.hold(reading);
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes every later reading give the same bytes, or else fail. Unlike [`Self::hold`], it copies no plain file.
    pub(crate) fn pin(&mut self, reading: &Reading) -> Result<(), Failure> {
        let Some(path) = self.document.path() else { return self.hold(reading) };
        match open_regular(path) {
            Ok((file, _)) => self.document.0 = Store::Checksummed(ChecksummedFile::new(file).into()),
            Err(error) => self.lose(error),
        }
        Ok(())
    }

    /// A place to write a new version of the document, for [`Self::replace_document`].
    pub(crate) fn buffer<'a>(&self, reading: &'a Reading) -> Buffer<'a> {
        Buffer::new(reading, if self.document.column().is_some() { usize::MAX } else { SMALL })
    }

    /// Puts `new` in the place of the row's document: in its cell, if it is in one.
    pub(crate) fn replace_document(&mut self, new: Content) {
        match (self.document.column().map(|at| &mut self.cells.values[at]), new.0) {
            (Some(cell), Store::Bytes(bytes)) if cell.as_bytes().is_some() => *cell = Value::Bytes(bytes),
            (Some(cell), Store::Bytes(bytes)) => {
                *cell = String::from_utf8(bytes).map_or_else(|e| Value::Bytes(e.into_bytes()), Value::Text);
            }
            (_, store) => self.document.0 = store,
        }
    }

    /// Writes the document to a file that must not exist yet, and returns its size.
    pub(super) fn save_document(&self, path: &Path) -> io::Result<u64> {
        if let Store::Spool(Spool { file, path: Some(spool) }) = &self.document.0
            && std::fs::hard_link(spool, path).is_ok()
        {
            return Ok(file.metadata()?.len());
        }
        let mut file = File::create_new(path)?;
        self.open(&Reading::default(), |opened| opened.write_to(&mut file)).map_err(io::Error::other)??;
        if let Store::Bytes(bytes) = &self.document.0 {
            Ok(bytes.len() as u64)
        } else {
            file.stream_position()
        }
    }

    fn lose(&mut self, error: io::Error) {
        self.document = Content::missing();
        self.fault.get_or_insert_with(|| unreadable(error));
    }
}

impl Content {
    pub fn open<T>(&self, reading: &Reading, read: impl FnOnce(Opened) -> T) -> io::Result<T> {
        Ok(match &self.0 {
            Store::None | Store::Missing | Store::Cell(_) => return Err(io::ErrorKind::NotFound.into()),
            Store::Bytes(bytes) => read(Opened::Bytes(bytes)),
            Store::Spool(Spool { file, .. }) => read(Opened::File(rewound(file)?)),
            Store::File(path) => read(Opened::File(&open_regular(path)?.0)),
            Store::Checksummed(file) => read(Opened::Rewindable(&mut file.read())),
            Store::Gzip(path) => read(Opened::Stream(&mut gunzipped(path, reading)?)),
            Store::Pipe(path) => read(Opened::Stream(&mut Pipe::open(path.clone(), &reading.stop)?)),
            Store::Entry(archive, entry) => {
                let mut file = BufReader::new(open_regular(archive)?.0);
                let unpacked =
                    OwnedZipFileEntry::as_ref(entry).with_reader(&mut file, ZipReadOptions::new())?;
                let mut expansion = Expansion::new(unpacked, entry.compressed_size(), reading);
                if entry.size() > expansion.room {
                    return Err(expansion.too_much());
                }
                read(Opened::Stream(&mut expansion))
            }
        })
    }

    /// The bytes as a stream that owns what it reads from. The inner error is the input's.
    pub(super) fn into_stream(self, reading: &Reading) -> Result<io::Result<Box<dyn Read + Send>>, Failure> {
        fn boxed(stream: impl Read + Send + 'static) -> Box<dyn Read + Send> {
            Box::new(stream)
        }
        Ok(match self.0 {
            Store::Gzip(path) => gunzipped(&path, reading).map(boxed),
            Store::Pipe(path) => Pipe::open(path, &reading.stop).map(boxed),
            Store::File(path) => open_regular(&path).map(|(file, owed)| boxed(Unshrunk { file, owed })),
            _ => self.into_file(reading)?.map(boxed),
        })
    }

    /// The bytes as a file: a temporary one, unless they are in a file already.
    pub(super) fn into_file(self, reading: &Reading) -> Result<io::Result<File>, Failure> {
        match self.0 {
            Store::File(path) => Ok(open_regular(&path).map(|(file, _)| file)),
            Store::Spool(Spool { mut file, .. }) => Ok(file.rewind().map(|()| file)),
            _ => self.copied(reading, 0)?.map_or_else(|error| Ok(Err(error)), |it| it.into_file(reading)),
        }
    }

    /// A copy, which is in memory if it has fewer bytes than `small`. The inner error is the original's.
    fn copied(&self, reading: &Reading, small: usize) -> Result<io::Result<Content>, Failure> {
        let copy = |(Input::Bytes(stream) | Input::Text(stream)): Input| {
            let mut buffer = Buffer::new(reading, small);
            while !reading.stop.is_requested() {
                let length = match stream.take(SMALL as u64).read_to_end(&mut buffer.bytes) {
                    Ok(length) => length,
                    Err(error) => return Ok(Err(error)),
                };
                if length >= small || buffer.spool.is_some() {
                    buffer.spill(&[]).map_err(|e| reading.not_spooled(e))?;
                }
                if length < SMALL {
                    return Ok(Ok(buffer.into()));
                }
            }
            Ok(Err(stopped()))
        };
        self.open(reading, |opened| opened.with_input(copy)).unwrap_or_else(|error| Ok(Err(error)))
    }

    pub(super) fn weight(&self) -> usize {
        match &self.0 {
            Store::None | Store::Missing | Store::Cell(_) => 0,
            Store::Bytes(bytes) => bytes.len(),
            // It takes no memory, but only so many files can be open.
            Store::Spool(_) | Store::Checksummed(_) => SMALL,
            Store::File(_) | Store::Gzip(_) | Store::Entry(..) | Store::Pipe(_) => TYPICAL,
        }
    }
}

fn rewound(mut file: &File) -> io::Result<&File> {
    file.rewind().map(|()| file)
}

fn open_cell<'a>(value: &'a Value, column: &str) -> Result<Opened<'a>, Box<Message>> {
    match value.as_str().map(Opened::Text).or_else(|| value.as_bytes().map(Opened::Bytes)) {
        Some(opened) => Ok(opened),
        None => {
            let text = format!("the column `{}` holds no text", crate::message::shown(column));
            Err(Message::fatal("row.not-text", text).into())
        }
    }
}

pub(super) fn unreadable(error: io::Error) -> Box<Message> {
    let own = error.downcast::<Message>();
    own.unwrap_or_else(|error| Message::fatal("row.unreadable", format!("the file cannot be read: {error}")))
        .into()
}

/// `text` with a declaration that stays true when it is saved as UTF-8.
pub(super) fn declared_utf8(text: &str) -> Cow<'_, str> {
    let label = || {
        let is_declaration = |rest: &str| rest.starts_with([' ', '\t', '\r', '\n']);
        text.trim_start_matches('\u{feff}').strip_prefix("<?xml").filter(|rest| is_declaration(rest))?;
        let declaration = &text[..text.find("?>")?];
        let key = declaration.find("encoding")?;
        let start = key + declaration[key..].find(['"', '\''])? + 1;
        Some(start..start + declaration[start..].find(['"', '\''])?)
    };
    match label().filter(|label| !text[label.clone()].eq_ignore_ascii_case("UTF-8")) {
        Some(label) => format!("{}UTF-8{}", &text[..label.start], &text[label.end..]).into(),
        None => text.into(),
    }
}
