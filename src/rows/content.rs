//! The handle of a row's document. It alone knows where the bytes are, and keeps them for as long as is needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::buffer::{Buffer, Reading, SMALL, Spool};
use super::checksummed::ChecksummedFile;
use super::guarded::{Unshrunk, open_regular, stopped};
use super::pipe::Pipe;
use super::unpacking::{Attempt, Blob, Compressed, Fault, Packed, Seekable, Stream};
use super::{Failure, Row, Value};
use crate::engine::{Document, Rewind};
use crate::message::{Id, Message, Position};
use crate::unpack::HEAD;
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
    /// An archive or a compressed file, which the rows that come out of it read too.
    Shared(Blob),
    Packed(Box<Packed>),
    Pipe(Option<PathBuf>),
    /// A pipe whose first bytes have been looked at.
    OpenPipe(Box<Mutex<Pipe>>),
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

    pub(super) fn packed(packed: Packed) -> Content {
        Content(Store::Packed(packed.into()))
    }

    pub(super) fn compressed(&self) -> Option<&Compressed> {
        match &self.0 {
            Store::Packed(packed) if let Packed::Compressed(compressed) = &**packed => Some(compressed),
            _ => None,
        }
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
        matches!(self.0, Store::Pipe(_) | Store::OpenPipe(_))
    }

    /// For a document that is held or pinned: whether it is too large for memory.
    pub fn is_large(&self) -> bool {
        matches!(self.0, Store::Spool(_) | Store::Checksummed(_) | Store::Packed(_))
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
        let start = self.origin.file.starts_at.unwrap_or(Position { line: 1, column: 1 });
        self.open(reading, |opened| {
            read(
                opened.into_document(self.origin.file.base.as_deref()).until(&should_stop).starting_at(start),
            )
        })
    }

    /// Reads a small file into memory, which is the cheapest way to validate it.
    pub(crate) fn load_small(&mut self, reading: &Reading) -> io::Result<()> {
        let mut bytes = Vec::new();
        match &self.document.0 {
            Store::File(path) => {
                let (mut file, size) = open_regular(path)?;
                if size > SMALL as u64 {
                    return Ok(());
                }
                // With room for one more byte, a single read shows that the file ends where its size says.
                bytes = vec![0; size as usize + 1];
                let length = file.read(&mut bytes)?;
                bytes.truncate(length);
                if length as u64 != size {
                    file.take(SMALL as u64 + 1).read_to_end(&mut bytes)?;
                }
            }
            Store::Packed(packed) if packed.size().is_none_or(|size| size <= SMALL as u64) => {
                bytes.reserve(packed.size().map_or(TYPICAL / 4, |size| size as usize + 1));
                self.document.read_start(SMALL + 1, &mut bytes, reading)?;
            }
            _ => return Ok(()),
        }
        if bytes.len() <= SMALL {
            self.document = Content::bytes(bytes);
        }
        Ok(())
    }

    /// Makes the document something that others can read too. It can be read at any place if `seeks`.
    pub(super) fn share(&mut self, seeks: bool, reading: &Reading) -> Attempt<Blob> {
        let file = |spool: Spool, size| Blob::Seekable(Seekable::File(Arc::new(spool.into()), size));
        let blob = match &mut self.document.0 {
            Store::Shared(blob) if !seeks || matches!(blob, Blob::Seekable(_)) => return Ok(blob.clone()),
            Store::Bytes(bytes) => Blob::bytes(std::mem::take(bytes)),
            &mut Store::Cell(at) => Blob::bytes(match &self.cells.values[at] {
                value if let Some(text) = value.as_str() => declared_utf8(text).into_owned().into(),
                value => value.raw().unwrap_or_default().to_vec(),
            }),
            Store::Spool(spool) => file(
                Spool { file: spool.file.try_clone()?, path: spool.path.take() },
                spool.file.metadata()?.len(),
            ),
            Store::File(path) => match open_regular(path)? {
                (mut opened, size) if size <= (SMALL / 16) as u64 => {
                    self.document = Content::copy_of(&mut opened, SMALL, reading)?;
                    return self.share(seeks, reading);
                }
                // Each entry of a zip has a checksum of its own.
                (opened, size) if seeks => file(Spool { file: opened, path: None }, size),
                (opened, size) => Blob::Checksummed(ChecksummedFile::new(opened).into(), size),
            },
            _ => {
                self.document = self.document.copied(reading, SMALL)?;
                return self.share(seeks, reading);
            }
        };
        self.document.0 = Store::Shared(blob.clone());
        Ok(blob)
    }

    /// Takes a copy of the document, so that every later reading gives the same bytes.
    ///
    /// If it cannot be read, that becomes the row's fault. Only a copy that cannot be written is an error.
    pub(crate) fn hold(&mut self, reading: &Reading) -> Result<(), Failure> {
        use Store::{Bytes, Cell, Missing, Spool};
        if matches!(self.document.0, Store::None | Missing | Cell(_) | Bytes(_) | Spool(_)) {
            return Ok(());
        }
        match self.document.copied(reading, SMALL) {
            Ok(copy) => self.document = copy,
            Err(Fault::Run(failure)) => return Err(failure),
            Err(Fault::Input(error)) => {
                let file = &self.origin.file;
                // What cannot be unpacked is kept as it is, unless the row's own cell leads to it.
                let kept = match &self.document.0 {
                    Store::Packed(packed) if file.named_in.is_none() => {
                        packed.as_it_came(&file.name, reading)
                    }
                    _ => None,
                };
                self.lose(error);
                if let Some((bytes, name)) = kept {
                    Arc::make_mut(&mut self.origin.file).name = name;
                    self.document.0 = Store::Shared(bytes);
                    return self.hold(reading);
                }
            }
        }
        Ok(())
    }

    /// Makes every later reading give the same bytes, or else fail. Unlike [`Self::hold`], it copies only a pipe.
    pub(crate) fn pin(&mut self, reading: &Reading) -> Result<(), Failure> {
        let Some(path) = self.document.path() else {
            return if self.document.is_read_once() { self.hold(reading) } else { Ok(()) };
        };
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
        self.original = None;
        match (self.document.column().map(|at| &mut self.cells.values[at]), new.0) {
            (Some(cell), Store::Bytes(bytes)) if cell.as_bytes().is_some() => *cell = Value::Bytes(bytes),
            (Some(cell), Store::Bytes(bytes)) => {
                *cell = String::from_utf8(bytes).map_or_else(|e| Value::Bytes(e.into_bytes()), Value::Text);
            }
            (_, store) => self.document.0 = store,
        }
    }

    /// Writes the document to a file that must not exist yet, and returns its size. One that came signed or in
    /// a PDF is written as it came.
    pub(super) fn save_document(&self, path: &Path) -> io::Result<u64> {
        if let Some(original) = &self.original {
            return File::create_new(path)?.write_all(&original.bytes).map(|()| original.bytes.len() as u64);
        }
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
            Store::Shared(blob) => read(Opened::Stream(&mut blob.stream())),
            Store::Packed(packed) => packed.open(reading, read)?,
            Store::Pipe(path) => read(Opened::Stream(&mut Pipe::open(path.clone(), &reading.stop)?)),
            Store::OpenPipe(pipe) => {
                read(Opened::Stream(&mut *pipe.lock().unwrap_or_else(PoisonError::into_inner)))
            }
        })
    }

    /// Enough of the first bytes to tell the format. They can be read again afterwards, even from a pipe.
    pub(super) fn head(&mut self, reading: &Reading) -> io::Result<Vec<u8>> {
        if let Store::Pipe(path) = &self.0 {
            self.0 = Store::OpenPipe(Mutex::new(Pipe::open(path.clone(), &reading.stop)?).into());
        }
        if let Store::OpenPipe(pipe) = &mut self.0 {
            return pipe.get_mut().unwrap_or_else(PoisonError::into_inner).head();
        }
        let mut head = Vec::with_capacity(HEAD);
        self.read_start(HEAD, &mut head, reading).map(|()| head)
    }

    fn read_start(&self, most: usize, into: &mut Vec<u8>, reading: &Reading) -> io::Result<()> {
        let read =
            |(Input::Bytes(stream) | Input::Text(stream)): Input| stream.take(most as u64).read_to_end(into);
        self.open(reading, |opened| opened.with_input(read))?.map(drop)
    }

    /// The bytes as a stream that owns what it reads from. The inner error is the input's.
    pub(super) fn into_stream(self, reading: &Reading) -> Result<io::Result<Stream>, Failure> {
        fn boxed(stream: impl Read + Send + 'static) -> Stream {
            Box::new(stream)
        }
        Ok(match self.0 {
            Store::Packed(_) if let Some(compressed) = self.compressed() => compressed.stream(reading),
            Store::OpenPipe(pipe) => Ok(boxed(pipe.into_inner().unwrap_or_else(PoisonError::into_inner))),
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
            _ => match self.copied(reading, 0) {
                Ok(copy) => copy.into_file(reading),
                Err(Fault::Input(error)) => Ok(Err(error)),
                Err(Fault::Run(failure)) => Err(failure),
            },
        }
    }

    fn copied(&self, reading: &Reading, small: usize) -> Attempt<Content> {
        let copy =
            |(Input::Bytes(stream) | Input::Text(stream)): Input| Content::copy_of(stream, small, reading);
        self.open(reading, |opened| opened.with_input(copy))?
    }

    /// A copy of the rest of `stream`, which is in memory if it has fewer bytes than `small`.
    pub(super) fn copy_of(stream: &mut dyn Read, small: usize, reading: &Reading) -> Attempt<Content> {
        let mut buffer = Buffer::new(reading, small);
        while !reading.stop.is_requested() {
            let length = stream.take(SMALL as u64).read_to_end(&mut buffer.bytes)?;
            if length >= small || buffer.spool.is_some() {
                buffer.spill(&[]).map_err(|e| Fault::Run(reading.not_spooled(e)))?;
            }
            if length < SMALL {
                return Ok(buffer.into());
            }
        }
        Err(stopped().into())
    }

    pub(super) fn weight(&self) -> usize {
        match &self.0 {
            Store::None | Store::Missing | Store::Cell(_) => 0,
            Store::Bytes(bytes) => bytes.len(),
            // It takes no memory, but only so many files can be open.
            Store::Spool(_) | Store::Checksummed(_) => SMALL,
            Store::Shared(blob) => blob.weight(),
            Store::Packed(packed) => TYPICAL + packed.weight(),
            Store::File(_) | Store::Pipe(_) | Store::OpenPipe(_) => TYPICAL,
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
