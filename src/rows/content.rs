//! Where a row's document is, and how it is read and held.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempPath;
use zip::read::{OwnedZipFileEntry, ZipReadOptions};

use super::guarded::{Expansion, Unshrunk, gunzipped, open_regular, stopped};
use super::pipe::Pipe;
use super::sealed::Sealed;
use super::{Failure, Row, Stop, Value};
use crate::engine::{Document, Rewind};
use crate::limits::Limits;
use crate::message::Message;
use crate::xml::Input;

/// A document up to this size is held in memory, and a larger one in a temporary file.
const SMALL: usize = 1 << 20;
/// What a file that has not been opened is taken to weigh.
const TYPICAL: usize = 16 << 10;

/// A row's document. Sources leave it where it is, so that the workers do the reading.
#[derive(Debug, Default)]
pub enum Content {
    /// The row has no document by design: it is from a table without XML.
    #[default]
    None,
    /// The row's document could not be read, or was not kept.
    Missing,
    /// The value of this column.
    Cell(usize),
    Bytes(Vec<u8>),
    Spool(Spool),
    /// A regular file. A symbolic link in its place is not followed.
    File(PathBuf),
    /// A file that a stage is reading several times.
    Sealed(Box<Sealed>),
    Gzip(PathBuf),
    /// An entry of the zip archive at this path.
    Entry(Arc<Path>, Box<OwnedZipFileEntry>),
    /// A named pipe, or else standard input. It can be read once.
    Pipe(Option<PathBuf>),
}

/// What the reading of documents needs to know about the run.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub limits: Limits,
    pub stop: Stop,
    /// A folder for spools that is on a target's file system, and is cleared with that.
    pub scratch: Option<PathBuf>,
    /// Whether consecutive records that are only counted may travel as one row.
    pub merges_records: bool,
}

/// A temporary file that holds a document.
#[derive(Debug)]
pub struct Spool {
    pub file: File,
    /// Present in a scratch folder, from where it can be published without another copy.
    pub(super) path: Option<TempPath>,
}

impl Reading {
    pub fn spool(&self) -> io::Result<Spool> {
        let Some(folder) = &self.scratch else {
            return Ok(Spool { file: tempfile::tempfile()?, path: None });
        };
        let spool = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let (file, path) = spool.into_parts();
        Ok(Spool { file, path: Some(path) })
    }

    /// The failure to write a spool.
    pub fn not_spooled(&self, cause: io::Error) -> Failure {
        Failure::not_written(&self.scratch.clone().unwrap_or_else(std::env::temp_dir), cause)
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
    pub(super) fn write_to(self, out: &mut impl Write) -> io::Result<()> {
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
    /// Lets `read` have the document. The error says why it could not be opened.
    pub(crate) fn open<T>(
        &self,
        reading: &Reading,
        read: impl FnOnce(Opened) -> T,
    ) -> Result<T, Box<Message>> {
        match self.content {
            Content::Cell(index) => Ok(read(open_cell(&self.values[index], &self.columns[index].name)?)),
            Content::None | Content::Missing => {
                let text = "the row has no document; name its column with --column or --path-column";
                Err(Message::fatal("row.no-document", text).into())
            }
            _ => self.content.open(reading, read).map_err(unreadable),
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
            read(opened.into_document(self.origin.base.as_deref()).until(&should_stop))
        })
    }

    /// Reads a small file into memory, which is the cheapest way to validate it.
    pub(crate) fn load_small(&mut self) {
        let Content::File(path) = &self.content else { return };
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
            Ok(Some(bytes)) => self.content = Content::Bytes(bytes),
            Ok(None) => {}
            Err(error) => self.lose(error),
        }
    }

    /// Takes a copy of the document, so that every later reading gives the same bytes.
    ///
    /// If it cannot be read, that becomes the row's fault. Only a copy that cannot be written is an error.
    pub(crate) fn hold(&mut self, reading: &Reading) -> Result<(), Failure> {
        use Content::{Entry, File, Gzip, Pipe, Sealed};
        if let File(_) | Sealed(_) | Gzip(_) | Entry(..) | Pipe(_) = self.content {
            match self.content.copied(reading)? {
                Ok(copy) => self.content = copy,
                Err(error) => {
                    let packed = if let Gzip(path) = &self.content { Some(path.clone()) } else { None };
                    self.lose(error);
                    // What cannot be unpacked is kept as it is, unless the row's own cell leads to it.
                    if let Some(path) = packed.filter(|_| self.origin.named_in.is_none()) {
                        Arc::make_mut(&mut self.origin).name.add_extension("gz");
                        self.content = File(path);
                        return self.hold(reading);
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes every later reading of a plain file give the same bytes or else fail, without a copy.
    pub(crate) fn seal(&mut self) {
        let Content::File(path) = &self.content else { return };
        match open_regular(path) {
            Ok((file, _)) => self.content = Content::Sealed(Box::new(Sealed::new(file))),
            Err(error) => self.lose(error),
        }
    }

    fn lose(&mut self, error: io::Error) {
        self.content = Content::Missing;
        self.fault.get_or_insert_with(|| unreadable(error));
    }
}

impl Content {
    pub(super) fn open<T>(&self, reading: &Reading, read: impl FnOnce(Opened) -> T) -> io::Result<T> {
        Ok(match self {
            Content::None | Content::Missing | Content::Cell(_) => return Err(io::ErrorKind::NotFound.into()),
            Content::Bytes(bytes) => read(Opened::Bytes(bytes)),
            Content::Spool(Spool { file, .. }) => read(Opened::File(rewound(file)?)),
            Content::File(path) => read(Opened::File(&open_regular(path)?.0)),
            Content::Sealed(sealed) => read(Opened::Rewindable(&mut sealed.read())),
            Content::Gzip(path) => read(Opened::Stream(&mut gunzipped(path, reading)?)),
            Content::Pipe(path) => read(Opened::Stream(&mut Pipe::open(path.clone(), &reading.stop)?)),
            Content::Entry(archive, entry) => {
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
        Ok(match self {
            Content::Gzip(path) => gunzipped(&path, reading).map(boxed),
            Content::Pipe(path) => Pipe::open(path, &reading.stop).map(boxed),
            Content::File(path) => open_regular(&path).map(|(file, owed)| boxed(Unshrunk { file, owed })),
            other => other.into_file(reading)?.map(boxed),
        })
    }

    /// The bytes as a file: a temporary one, unless they are in a file already.
    pub(super) fn into_file(self, reading: &Reading) -> Result<io::Result<File>, Failure> {
        match self {
            Content::File(path) => Ok(open_regular(&path).map(|(file, _)| file)),
            Content::Spool(Spool { mut file, .. }) => Ok(file.rewind().map(|()| file)),
            Content::Bytes(bytes) => Content::Spool(spooled(&bytes, reading)?).into_file(reading),
            other => other.copied(reading)?.map_or_else(|error| Ok(Err(error)), |it| it.into_file(reading)),
        }
    }

    fn copied(&self, reading: &Reading) -> Result<io::Result<Content>, Failure> {
        let copied = self.open(reading, |opened| {
            opened.with_input(|(Input::Bytes(stream) | Input::Text(stream))| copy(stream, reading))
        });
        copied.unwrap_or_else(|error| Ok(Err(error)))
    }

    pub(super) fn weight(&self) -> usize {
        match self {
            Content::None | Content::Missing | Content::Cell(_) => 0,
            Content::Bytes(bytes) => bytes.len(),
            // It takes no memory, but only so many files can be open.
            Content::Spool(_) | Content::Sealed(_) => SMALL,
            Content::File(_) | Content::Gzip(_) | Content::Entry(..) | Content::Pipe(_) => TYPICAL,
        }
    }
}

fn copy(stream: &mut dyn Read, reading: &Reading) -> Result<io::Result<Content>, Failure> {
    let (mut chunk, mut spool) = (Vec::new(), None::<Spool>);
    while !reading.stop.is_requested() {
        chunk.clear();
        if let Err(error) = stream.take(SMALL as u64).read_to_end(&mut chunk) {
            return Ok(Err(error));
        }
        match &mut spool {
            None if chunk.len() < SMALL => return Ok(Ok(Content::Bytes(chunk))),
            None => spool = Some(spooled(&chunk, reading)?),
            Some(spool) => spool.file.write_all(&chunk).map_err(|e| reading.not_spooled(e))?,
        }
        if let Some(whole) = spool.take_if(|_| chunk.len() < SMALL) {
            return Ok(Ok(Content::Spool(whole)));
        }
    }
    Ok(Err(stopped()))
}

fn spooled(bytes: &[u8], reading: &Reading) -> Result<Spool, Failure> {
    let spool = reading.spool().and_then(|mut spool| spool.file.write_all(bytes).map(|()| spool));
    spool.map_err(|e| reading.not_spooled(e))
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
