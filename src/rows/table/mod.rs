//! Table formats, a file each. They know columns and values, and nothing of documents or rejects.

#[cfg(feature = "parquet")]
pub mod arrow;
#[cfg(feature = "parquet")]
pub mod batcher;
mod csv;
mod csv_header;
mod csv_records;
pub mod formula;
pub mod hive;
pub mod json_lines;
#[cfg(feature = "parquet")]
pub mod parquet;
mod spellings;
#[cfg(feature = "parquet")]
pub mod widening;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Column, Columns, Content, Failure, Format, Reading, Value};
use crate::limits::exceeded;
use crate::message::{Id, Message};
pub use spellings::{Spellings, is_alike};

const BUFFER: usize = 128 << 10;

/// One row as its file has it.
pub struct Line {
    pub columns: Columns,
    pub values: Vec<Value>,
    /// Why it could not be parsed. The values then keep as much of it as they can.
    pub fault: Option<Box<Message>>,
}

pub trait TableReader: Send {
    /// The columns, if the format gives them ahead of the rows.
    fn columns(&self) -> Option<Columns>;

    fn next(&mut self) -> io::Result<Option<Line>>;
}

#[derive(Default)]
pub struct ReadOptions<'a> {
    /// A column that the table is expected to have.
    pub column: Option<&'a str>,
    /// The columns that mark a reject table.
    pub error_columns: [&'a str; 4],
    /// Whether it is known to be one, whatever its columns.
    pub holds_rejects: bool,
    /// The names in the headers of the run's earlier tables.
    pub spellings: Option<&'a Spellings>,
    pub delimiter: Option<u8>,
    /// What stands before a quote within quotes, if not another quote.
    pub escape: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub max_row_size: usize,
}

/// The inner error is the table's; the outer one is a temporary copy's.
pub fn open(
    format: Format,
    content: Content,
    options: &ReadOptions,
    reading: &Reading,
) -> Result<io::Result<Box<dyn TableReader>>, Failure> {
    let text =
        |content: Content| Ok::<_, Failure>(content.into_stream(reading)?.map(|it| decoded(it, options)));
    Ok(match format {
        Format::Xml | Format::Jsonl => text(content)?.map(|text| json_lines::reader(text, options)),
        Format::Csv => text(content)?.and_then(|text| csv::reader(text, b',', options)),
        Format::Tsv => text(content)?.and_then(|text| csv::reader(text, b'\t', options)),
        #[cfg(feature = "parquet")]
        Format::Parquet => content.into_file(reading)?.and_then(|file| parquet::reader(file, options)),
        #[cfg(feature = "parquet")]
        Format::Dataset => Ok(super::dataset::reader(&content, options).map_err(super::dataset::failure)?),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet | Format::Dataset => return Err(no_parquet()),
    })
}

type Text = BufReader<Box<dyn Read + Send>>;

/// Bytes that are not UTF-8 pass unchanged, so that only their row is rejected, and keeps them.
fn decoded(bytes: Box<dyn Read + Send>, options: &ReadOptions) -> Text {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(options.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::with_capacity(BUFFER, Box::new(builder.build(bytes)))
}

/// A value for a named column.
pub struct Cell<'a> {
    pub column: &'a Column,
    pub value: Cow<'a, Value>,
}

/// Calls `write` with each of the `count` rows that `cells` stand for.
pub fn each_row(
    cells: &[Cell],
    count: usize,
    mut write: impl FnMut(&[Cell]) -> io::Result<()>,
) -> io::Result<()> {
    if count == 1 {
        return write(cells);
    }
    let mut row: Vec<_> =
        cells.iter().map(|it| Cell { column: it.column, value: Cow::Borrowed(&*it.value) }).collect();
    let mut typed = Vec::new();
    for (at, cell) in cells.iter().enumerate() {
        if let Value::Typed(column, values) = &*cell.value
            && cell.value.count() > 1
        {
            typed.push((
                at,
                crate::columns::encoding::split(values).map(|it| Value::Typed(column.clone(), it.into())),
            ));
        }
    }
    (0..count).try_for_each(|_| {
        typed
            .iter_mut()
            .for_each(|(at, values)| row[*at].value = Cow::Owned(values.next().unwrap_or_default()));
        write(&row)
    })
}

/// Writes a table in a scratch folder. Rows may differ in their columns: the table gets them all.
pub trait TableWriter {
    /// Gives the table these columns, without a row.
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()>;

    fn write(&mut self, cells: &[Cell]) -> io::Result<()>;

    /// Writes a row that stands for `count` records. See [`Value::Typed`].
    fn write_many(&mut self, cells: &[Cell], count: usize) -> io::Result<()> {
        each_row(cells, count, |cells| self.write(cells))
    }

    /// Returns a complete file, with the rows of the table at `earlier` in front.
    fn finish(self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf>;
}

/// In a table of rejects no cell runs as a formula in a spreadsheet, and an append may change a column's type.
pub fn writer(format: Format, scratch: &Path, takes_rejects: bool) -> io::Result<Box<dyn TableWriter>> {
    match format {
        Format::Xml | Format::Jsonl => json_lines::writer(scratch),
        Format::Csv => csv::writer(scratch, b',', takes_rejects),
        Format::Tsv => csv::writer(scratch, b'\t', takes_rejects),
        #[cfg(feature = "parquet")]
        Format::Parquet => Ok(parquet::writer(scratch, takes_rejects)),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => Err(io::Error::other(no_parquet())),
        Format::Dataset => Err(io::Error::other("a data set is not one file")),
    }
}

#[cfg(not(feature = "parquet"))]
pub fn no_parquet() -> Failure {
    Failure::setup(
        "run.options",
        "this build has no Parquet and no data sets; build it with the cargo feature `parquet`",
    )
}

pub fn is_utf8(table: &Path) -> bool {
    let is_text = |line: String| !line.contains('\0');
    File::open(table).is_ok_and(|file| BufReader::new(file).lines().all(|line| line.is_ok_and(is_text)))
}

/// What is appended is UTF-8, and nothing could read a table of two encodings.
fn not_appendable() -> io::Error {
    io::Error::other(
        "it is no longer UTF-8, so nothing can be appended; save it as UTF-8, or replay it with --encoding",
    )
}

fn too_large(limit: usize) -> Box<Message> {
    exceeded(Id::RecordSize.as_str(), "its size", limit, "max-record-size").into()
}

fn not_utf8() -> Box<Message> {
    Message::fatal(
        Id::RowEncoding.as_str(),
        "it is not UTF-8; name the table's encoding with --encoding, such as windows-1252",
    )
    .into()
}

/// The columns of a table that is being written, in the order they first came.
#[derive(Default)]
struct Header {
    names: Vec<String>,
    places: foldhash::HashMap<String, usize>,
}

impl Header {
    /// The place of the column `name`, which is added if it is new. `likely` is tried first.
    fn place(&mut self, name: &str, likely: usize) -> usize {
        if self.names.get(likely).is_some_and(|known| known == name) {
            return likely;
        }
        *self.places.entry(name.into()).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}
