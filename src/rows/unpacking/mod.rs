//! From a row as its source found it to the rows of the XML documents inside it.
//!
//! The source opens the archives that are named as such, so that all workers share their files. Everything else
//! happens on a worker, in [`Unpacker::unpack`], and goes by content alone:
//!
//! ```text
//! --base64 ─▶ compression, archives, signatures, PDF ─▶ --joined ─▶ --payload ─▶ a text payload starts again
//! ```

mod blob;
mod layers;
mod members;
mod packed;
mod payloads;

use std::io;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) use blob::{Blob, Seekable, Stream};
pub(super) use members::{Member, Members};
pub use packed::Decompressed;
pub(super) use packed::{Compressed, Packed};

use super::content::unreadable;
use super::{Content, Failure, InputFile, Reading, Row, Value};
use crate::message::Message;
use crate::records::RecordPath;
use crate::unpack::{self, Format, Wrapper, has_extension};
use crate::xml::{Decoded, Input};

/// Why a document could not be read or copied.
pub(super) enum Fault {
    /// The fault is the document's, which is rejected for it.
    Input(io::Error),
    /// The run cannot go on: a temporary file cannot be written, for example.
    Run(Failure),
}

pub(super) type Attempt<T> = Result<T, Fault>;

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::Input(error)
    }
}

impl Fault {
    /// For when it is too late to reject the file `source`.
    pub fn into_failure(self, source: &str) -> Failure {
        match self {
            Fault::Input(error) => Failure::broke_off(source, unreadable(error).text),
            Fault::Run(failure) => failure,
        }
    }
}

/// A signed file or a PDF, which is saved in the place of the XML inside it.
#[derive(Debug)]
pub(crate) struct Original {
    pub bytes: Vec<u8>,
    pub name: PathBuf,
}

/// Takes each row that is ready to be judged.
pub type Unpacked<'a> = dyn FnMut(Result<Row, Failure>) -> ControlFlow<()> + 'a;

/// What a document is wrapped in by the user's word, as far as that has not been undone yet. A reject records it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wrapping {
    pub payload: Option<Arc<RecordPath>>,
    /// With a payload, this is about that.
    pub base64: bool,
    pub joined: bool,
}

impl Wrapping {
    pub fn is_none(&self) -> bool {
        *self == Wrapping::default()
    }
}

pub struct Unpacker {
    pub(super) wrapping: Wrapping,
    /// Which entries of an archive are documents.
    pub(super) is_wanted: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    /// How many were not, in the archives that workers have opened.
    pub(super) left_alone: AtomicU64,
}

/// What a document turns out to be.
enum Found {
    Xml,
    Members(Members),
    Payloads(crate::records::Payloads),
}

impl Unpacker {
    /// For a source: the members of `row` if it turns out to have several, and else its document without compression.
    pub(super) fn open(
        &self,
        row: &mut Row,
        is_named: bool,
        is_table: bool,
        reading: &Reading,
    ) -> Attempt<Option<Members>> {
        let Wrapping { joined, base64, .. } = *self.wrapping_of(row);
        let splits = joined && !base64 && !is_table;
        if !(splits || is_table || Format::is_archive_name(&row.origin.file.name)) {
            return Ok(None);
        }
        match row.decompress(false, reading)? {
            archive @ (Format::Zip | Format::Tar) => {
                Members::of_archive(row, archive, is_named, reading).map(Some)
            }
            Format::Text if splits => Members::of_joined(row, reading).map(Some),
            _ => Ok(None),
        }
    }

    /// Gives `emit` at least one row. A row that cannot be unpacked gets a fault, and keeps its bytes.
    pub fn unpack(&self, mut row: Row, reading: &Reading, emit: &mut Unpacked) -> ControlFlow<()> {
        // At a replay, the user's options count for more than those that the reject has recorded.
        if row.origin.prior.is_some() && !self.wrapping.is_none() {
            Arc::make_mut(&mut row.origin.file).wrapping = None;
        }
        let is_plain =
            self.wrapping_of(&mut row).is_none() && row.document().is_some_and(Format::starts_as_xml);
        if is_plain || row.fault.is_some() || !row.document.exists() || row.origin.envelope.is_some() {
            return emit(Ok(row));
        }
        let cell = row.document.column();
        self.descend(row, cell, reading, emit)
    }

    /// A row that has not been looked into yet gets the wrapping that the options name.
    fn wrapping_of<'a>(&'a self, row: &'a mut Row) -> &'a Wrapping {
        if row.origin.file.wrapping.is_none() && !self.wrapping.is_none() {
            Arc::make_mut(&mut row.origin.file).wrapping = Some(self.wrapping.clone());
        }
        row.origin.file.wrapping.as_ref().unwrap_or(&self.wrapping)
    }

    /// `cell` is the column that the document came from, and goes back into.
    fn descend(
        &self,
        mut row: Row,
        cell: Option<usize>,
        reading: &Reading,
        emit: &mut Unpacked,
    ) -> ControlFlow<()> {
        let as_in_cell = row.document.column().map(|_| row.origin.file.clone());
        // A library that panics on one sender's file must not end the run.
        let found = catch_unwind(AssertUnwindSafe(|| look_into(&mut row, reading)));
        let found = found.unwrap_or_else(|panic| Err(io::Error::other(Message::from_panic(&*panic)).into()));
        let error = match found {
            Ok(Found::Xml) => return emit(Ok(into_cell(row, cell, reading))),
            Ok(Found::Payloads(found)) => return self.take_payloads(&row, &found, cell, reading, emit),
            Ok(Found::Members(members)) => match self.take_members(&row, members, cell, reading, emit)? {
                0 => unpack::not_xml("an archive without any file that --pattern takes"),
                _ => return ControlFlow::Continue(()),
            },
            Err(Fault::Run(failure)) => return emit(Err(failure)),
            Err(Fault::Input(error)) => error,
        };
        row.fault = Some(unreadable(error));
        if let Some((at, file)) = cell.zip(as_in_cell) {
            (row.document, row.original, row.origin.file) = (Content::cell(at), None, file);
        }
        emit(Ok(into_cell(row, cell, reading)))
    }

    /// Returns how many were wanted.
    fn take_members(
        &self,
        whole: &Row,
        mut members: Members,
        cell: Option<usize>,
        reading: &Reading,
        emit: &mut Unpacked,
    ) -> ControlFlow<(), u64> {
        let mut count = 0;
        loop {
            match members.next(&self.is_wanted, reading) {
                Ok(None) => return ControlFlow::Continue(count),
                Ok(Some(Member::LeftAlone(_))) => _ = self.left_alone.fetch_add(1, Relaxed),
                Ok(Some(Member::File(file, content))) => {
                    count += 1;
                    self.descend(member(whole, file, content, cell), cell, reading, emit)?;
                }
                Err(failure) => {
                    emit(Err(failure))?;
                    return ControlFlow::Break(());
                }
            }
        }
    }
}

/// Takes off the layers that hold one document each, up to the XML or to one that holds several.
fn look_into(row: &mut Row, reading: &Reading) -> Attempt<Found> {
    while row.fault.is_none() {
        let format = row.decompress(true, reading)?;
        let Wrapping { payload, base64, joined } = row.origin.file.wrapping.clone().unwrap_or_default();
        match format {
            Format::Text if base64 && payload.is_none() && !row.starts_as_xml(reading)? => {
                let decoded = unpack::base64::decode(&row.read_whole("the size of a base64 text", reading)?)?;
                row.document = Content::bytes(decoded);
                Arc::make_mut(&mut row.origin.file).wrapping =
                    Some(Wrapping { payload, base64: false, joined });
            }
            Format::Wrapped(wrapper) => unwrap(row, wrapper, reading)?,
            Format::Zip | Format::Tar => {
                return Members::of_archive(row, format, false, reading).map(Found::Members);
            }
            Format::Other(extension, media_type) => {
                return Err(unpack::not_xml(&format!("a .{extension} file ({media_type})")).into());
            }
            _ if joined && row.original.is_none() => {
                return Members::of_joined(row, reading).map(Found::Members);
            }
            _ if let Some(path) = payload => {
                return Ok(payloads::find(row, &path, reading)?.map_or(Found::Xml, Found::Payloads));
            }
            _ => break,
        }
    }
    Ok(Found::Xml)
}

/// Puts the XML inside `wrapper` in its place.
fn unwrap(row: &mut Row, wrapper: Wrapper, reading: &Reading) -> io::Result<()> {
    let bytes = row.read_whole(&format!("the size of a .{} file", wrapper.extension()), reading)?;
    let nesting = row.origin.file.nesting.enter(Some(bytes.len() as u64), &reading.limits)?;
    row.document = Content::bytes(wrapper.open(&bytes, nesting, &reading.limits)?);
    let file = Arc::make_mut(&mut row.origin.file);
    row.original.get_or_insert_with(|| Box::new(Original { bytes, name: file.name.clone() }));
    file.nesting = nesting;
    if has_extension(&file.name, wrapper.extension()) {
        file.name.set_extension("");
    }
    if wrapper == Wrapper::Pdf && !has_extension(&file.name, "xml") {
        file.name.add_extension("xml");
    }
    Ok(())
}

/// The row of a document that was inside that of `whole`. A table's row lends it its cells and its place.
fn member(whole: &Row, file: InputFile, document: Content, cell: Option<usize>) -> Row {
    if whole.origin.row.is_none() {
        return Row::file(file, document);
    }
    let name = if cell.is_some() { whole.origin.file.name.clone() } else { file.name };
    let file = InputFile { source: whole.origin.file.source.clone(), name, ..file };
    whole.with_document(file, document, cell)
}

/// Puts a document that came out of a cell back into that cell.
fn into_cell(mut row: Row, cell: Option<usize>, reading: &Reading) -> Row {
    let Some(at) = cell.filter(|_| row.document.column().is_none()) else { return row };
    match row.read_whole("the size of a cell's document", reading) {
        Ok(bytes) if row.cells.values[at].as_bytes().is_some() => row.cells.values[at] = Value::Bytes(bytes),
        Ok(bytes) => row.cells.values[at] = as_text(&bytes).map_or(Value::Bytes(bytes), Value::Text),
        Err(error) => _ = row.fault.get_or_insert_with(|| unreadable(error)),
    }
    (row.document, row.original) = (Content::cell(at), None);
    row
}

/// The document in UTF-8, and declared so.
fn as_text(mut bytes: &[u8]) -> Option<String> {
    let (mut decoded, mut text) = (Decoded::new(Input::Bytes(&mut bytes)), Vec::new());
    decoded.copy_declaration_as_utf8(&mut text).and_then(|_| decoded.copy_rest(&mut text)).ok()?;
    String::from_utf8(text).ok()
}
