//! A row: where it comes from, its cells, and its document.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::unpacking::{Original, Wrapping};
use super::{Cells, Column, Columns, Content, PriorRejection, Value};
use crate::log::Place;
use crate::message::{Message, Position};
use crate::unpack::Nesting;

/// The one column of a row that is a file.
pub(super) const SOURCE: &str = "source";
/// The column of a record's number.
pub(crate) const RECORD: &str = "record";

/// One row on its way from a source to a target.
#[derive(Debug)]
pub struct Row {
    pub(crate) origin: Origin,
    pub(crate) cells: Cells,
    pub(crate) document: Content,
    /// The signed file or the PDF that the document came in.
    pub(crate) original: Option<Box<Original>>,
    /// Why the source could not make a proper row of it. The first stage refuses it for that.
    pub(crate) fault: Option<Box<Message>>,
}

/// Where a row comes from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub file: Arc<InputFile>,
    /// Its number in a table, from 1. The header and blank rows do not count.
    pub row: Option<u64>,
    /// Its number among the records that this run has cut from the document, from 1.
    pub record: Option<u64>,
    /// Present if it is a record, whether this run cut it or an earlier one.
    pub envelope: Option<Envelope>,
    /// Present if it was read from a reject target.
    pub prior: Option<Arc<PriorRejection>>,
}

/// The file that a row comes from. The rows of a table share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// The path as the user gave it.
    pub source: String,
    /// The file that relative schema hints start from.
    pub base: Option<PathBuf>,
    /// Its name in a folder target, relative to that folder.
    pub name: PathBuf,
    /// If one of the row's cells holds the document's path: the table that the path starts from, and the column.
    pub named_in: Option<(PathBuf, String)>,
    /// The file in which a reject target has kept the document.
    pub saved_as: Option<PathBuf>,
    /// How deep it lies in archives and wrappers.
    pub nesting: Nesting,
    /// `None` as long as that is what the options say.
    pub wrapping: Option<Wrapping>,
    /// For a payload or one of several joined documents, where it starts in its file.
    pub starts_at: Option<Position>,
}

impl InputFile {
    pub fn new(source: impl Into<String>, base: Option<PathBuf>, name: impl Into<PathBuf>) -> InputFile {
        InputFile {
            source: source.into(),
            base,
            name: name.into(),
            named_in: None,
            saved_as: None,
            nesting: Nesting::default(),
            wrapping: None,
            starts_at: None,
        }
    }
}

/// What a record keeps of the file that it was cut from.
#[derive(Clone, Debug)]
pub struct Envelope {
    /// The start tags that it stood in.
    pub tags: Arc<str>,
    /// Whether it has a fault that only its whole file can settle, such as a duplicate key.
    pub needs_file: bool,
}

impl Row {
    /// A document in memory, as a row with the one column `source`.
    pub fn bytes(source: impl Into<String>, document: impl Into<Vec<u8>>) -> Row {
        let source = source.into();
        let file = InputFile::new(&source, None, Path::new(&source).file_name().unwrap_or_default());
        Row::file(file, Content::bytes(document.into()))
    }

    /// A document of its own, as a row with the one column `source`.
    pub(crate) fn file(file: InputFile, document: Content) -> Row {
        static COLUMNS: LazyLock<Columns> = LazyLock::new(|| Arc::new([Column::new(SOURCE)]));
        let cells = Cells { columns: COLUMNS.clone(), values: vec![file.source.as_str().into()] };
        Row::new(Arc::new(file), cells, document)
    }

    pub(crate) fn new(file: Arc<InputFile>, cells: Cells, document: Content) -> Row {
        Row::at(Origin { file, row: None, record: None, envelope: None, prior: None }, cells, document)
    }

    fn at(origin: Origin, cells: Cells, document: Content) -> Row {
        Row { origin, cells, document, original: None, fault: None }
    }

    /// The row of this row's record `number`, with no cells and no document. That is enough to count it.
    pub(crate) fn bare_record(&self, number: u64) -> Row {
        Row::at(Origin { record: Some(number), ..self.origin.clone() }, Cells::default(), Content::missing())
    }

    /// The row of this row's record `number`, with the same cells. `text` goes where this row has its document.
    pub(crate) fn to_record(&self, number: u64, envelope: Envelope, text: Option<String>) -> Row {
        let mut record = self.without_document();
        (record.origin.record, record.origin.envelope) = (Some(number), Some(envelope));
        if let Some(text) = text {
            record.replace_document(Content::bytes(text.into()));
        }
        record
    }

    /// A copy whose document is missing, or is a null in its cell.
    pub(crate) fn without_document(&self) -> Row {
        let column = self.document.column();
        Row::at(
            self.origin.clone(),
            self.cells_without(column),
            column.map_or(Content::missing(), Content::cell),
        )
    }

    /// A row in this one's place and with its cells, for a document that was inside its own. `cell` is left empty.
    pub(super) fn with_document(&self, file: InputFile, document: Content, cell: Option<usize>) -> Row {
        Row::at(Origin { file: Arc::new(file), ..self.origin.clone() }, self.cells_without(cell), document)
    }

    fn cells_without(&self, column: Option<usize>) -> Cells {
        let copy =
            |(at, value): (usize, &Value)| if Some(at) == column { Value::Null } else { value.clone() };
        let values = self.cells.values.iter().enumerate().map(copy).collect();
        Cells { columns: self.cells.columns.clone(), values }
    }

    /// The path of its file as the user gave it, or the name given to [`Self::bytes`].
    pub fn source(&self) -> &str {
        &self.origin.file.source
    }

    /// Its source, with its number in a table and its number among a document's records, where those apply.
    pub fn place(&self) -> Place<'_> {
        Place { source: self.source(), row: self.origin.row, record: self.origin.record }
    }

    /// Its name in a folder target. A cell and a record are named after their file, with their numbers.
    pub(super) fn file_name(&self) -> PathBuf {
        let Origin { file, row, record, prior, .. } = &self.origin;
        let is_named = prior.as_ref().is_some_and(|prior| prior.details.name.is_some());
        let row = row.filter(|_| self.document.column().is_some() && !is_named);
        if row.is_none() && record.is_none() {
            return file.name.clone();
        }
        let mut name = PathBuf::with_capacity(file.name.as_os_str().len() + 24);
        name.as_mut_os_string().push(&file.name);
        name.set_extension("");
        row.iter().chain(record).for_each(|number| _ = write!(name.as_mut_os_string(), "-{number}"));
        name.as_mut_os_string().push(".xml");
        name
    }

    /// The name under which it is saved as a file. A signed file or a PDF keeps its own.
    pub(super) fn saved_name(&self) -> PathBuf {
        self.original.as_ref().map_or_else(|| self.file_name(), |original| original.name.clone())
    }

    /// Roughly how much memory it takes, or will take once its document is loaded.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Row>()
            + self.original.as_ref().map_or(0, |original| original.bytes.len())
            + self.document.weight()
            + self.cells.values.iter().map(Value::weight).sum::<usize>()
    }
}
