//! A table in one file, with a folder beside it for the documents that do not fit in a cell.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::layout::{Layout, SPREADSHEET_CELL, Saved};
use super::staging::Staging;
use super::{Action, IfExists, SidecarDir, Target, TargetOptions, disk};
use crate::rows::content::declared_utf8;
#[cfg(feature = "parquet")]
use crate::rows::dataset::RowWriter;
use crate::rows::table::{self, TableWriter};
use crate::rows::{Column, Failure, Format, RECORD, Reading, Rejection, Row, Value};
use crate::xml::{Decoded, Input};

/// The largest passed document in a cell.
const PASSED_CELL: usize = 64 << 20;
const REJECT_CELL: usize = 1 << 20;

enum Writer {
    File(Box<dyn TableWriter>),
    #[cfg(feature = "parquet")]
    Dataset(Box<RowWriter>),
}

impl Writer {
    fn write(&mut self, cells: &[table::Cell], count: usize) -> io::Result<()> {
        match self {
            Writer::File(writer) => writer.write_many(cells, count),
            #[cfg(feature = "parquet")]
            Writer::Dataset(writer) => writer.write(cells, count),
        }
    }
}

pub(super) struct TableTarget {
    /// As the user gave it.
    path: PathBuf,
    if_exists: IfExists,
    layout: Layout,
    writer: Writer,
    replaced: Vec<PathBuf>,
    has_rows: bool,
    /// A reject is kept byte for byte. A passed document is there to be loaded, so it becomes UTF-8.
    keeps_bytes: bool,
    largest_cell: usize,
    sidecars: SidecarDir,
    staging: Staging,
}

impl TableTarget {
    pub fn create(format: Format, options: TargetOptions) -> io::Result<TableTarget> {
        let staging = Staging::next_to(&match disk::is_special(options.path) {
            true => disk::resolved(&std::env::temp_dir()).join(fastrand::u64(..).to_string()),
            false => disk::resolved(options.path),
        })?;
        let (writer, subfolder) = match format {
            #[cfg(feature = "parquet")]
            Format::Dataset => {
                let to = options.destination();
                let segment = to.segment_id.clone();
                (Writer::Dataset(RowWriter::new(to, &staging.path).into()), Some(segment))
            }
            _ => (Writer::File(table::writer(format, &staging.path, options.rejects.is_some())?), None),
        };
        Ok(TableTarget {
            path: options.path.into(),
            if_exists: options.if_exists,
            layout: Layout::new(format, options),
            writer,
            replaced: options.replaces.unwrap_or_default().into(),
            has_rows: false,
            keeps_bytes: options.rejects.is_some(),
            largest_cell: match (options.rejects, format) {
                (None, _) => PASSED_CELL,
                (_, Format::Csv | Format::Tsv) => SPREADSHEET_CELL,
                _ => REJECT_CELL,
            },
            sidecars: SidecarDir::new(options.path, subfolder, options.if_exists),
            staging,
        })
    }

    fn save(&mut self, row: &Row) -> io::Result<Option<Saved>> {
        let size = row.document().map_or(0, <[u8]>::len);
        // A record that this run has cut is UTF-8 and has no XML declaration, so it needs no decoder.
        let record = row.document().filter(|_| row.origin.record.is_some() && size <= self.largest_cell);
        let text = match record.and_then(|bytes| simdutf8::basic::from_utf8(bytes).ok()) {
            Some(text) => Ok(Some(text.to_owned())),
            None => row.open(&Reading::default(), |it| it.with_input(|input| self.cell_text(input, size))),
        };
        // A reject keeps its signature, or its PDF.
        let is_enough = !self.keeps_bytes || row.original.is_none();
        if let Some(text) = text.map_err(io::Error::other)?.filter(|_| is_enough) {
            return Ok(Some(Saved::Text(text)));
        }
        // A device has no folder to lie beside.
        if self.path.starts_with("/dev") {
            return Ok(None);
        }
        Ok(Some(Saved::File(self.sidecars.add(row)?)))
    }

    /// The document as text, if a cell can hold it so that every reader gets it back. `size` is a guess.
    fn cell_text(&self, input: Input, size: usize) -> Option<String> {
        let (mut text, most) = (String::with_capacity(size), self.largest_cell as u64 + 1);
        match input {
            Input::Bytes(bytes) if self.keeps_bytes => bytes.take(most).read_to_string(&mut text).ok()?,
            input => Decoded::new(input).take(most).read_to_string(&mut text).ok()?,
        };
        let fits = (1..=self.largest_cell).contains(&text.len()) && !text.contains('\0');
        match declared_utf8(&text) {
            _ if !fits => None,
            Cow::Owned(relabelled) if !self.keeps_bytes => Some(relabelled),
            // In a cell these would look like characters that somebody has typed, and be relabelled.
            Cow::Owned(_) if !text.is_ascii() => None,
            _ => Some(text),
        }
    }

    fn finish(mut self, aside: Option<&Path>) -> io::Result<Vec<Staging>> {
        let real = self
            .staging
            .anchor
            .with_file_name(aside.unwrap_or(&self.staging.anchor).file_name().unwrap_or_default());
        let blank = self.layout.blank().filter(|_| !self.has_rows);
        let sidecars = self.sidecars.prepare(&self.replaced, aside.is_some())?;
        match self.writer {
            #[cfg(feature = "parquet")]
            Writer::Dataset(writer) => {
                writer.prepare(blank.as_deref(), aside.map(|_| &*real), &mut self.staging)?
            }
            Writer::File(mut writer) => {
                blank.map_or(Ok(()), |cells| writer.declare(&cells))?;
                let is_special = disk::is_special(&self.path);
                let is_filled = !is_special && disk::is_filled(&real);
                if is_filled && self.if_exists == IfExists::Fail {
                    return Err(io::Error::other("it was written by someone else while the run went on"));
                }
                let table =
                    writer.finish((is_filled && self.if_exists == IfExists::Append).then_some(&real))?;
                if is_special {
                    self.staging.stream = Some((table, self.path));
                } else {
                    fs::metadata(&real)
                        .map_or(Ok(()), |old| fs::set_permissions(&table, old.permissions()))?;
                    self.staging.add_step(Action::Replace, Some(&table), &real)?;
                }
            }
        }
        Ok([self.staging].into_iter().chain(sidecars).collect())
    }
}

/// A data set says for itself what went wrong.
fn failure(path: &Path, error: io::Error) -> Failure {
    #[cfg(feature = "parquet")]
    if let Some(fault) = error.get_ref().and_then(|inner| inner.downcast_ref::<crate::message::Message>())
        && fault.id.starts_with("dataset.")
    {
        return crate::rows::dataset::failure(fault.clone().into());
    }
    Failure::not_written(path, error)
}

impl Target for TableTarget {
    fn expect(&mut self, row: &Row, added: &[Column]) -> Result<(), Failure> {
        self.layout.expect(row, added)
    }

    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        self.layout.check(row)?;
        self.has_rows = true;
        let saved = if self.layout.saves(row) { self.save(row) } else { Ok(None) };
        let count = row.origin.record.and(row.cells.get(RECORD)).map_or(1, Value::count);
        let written =
            saved.and_then(|saved| self.writer.write(&self.layout.cells(row, rejection, saved)?, count));
        written.map_err(|e| failure(&self.path, e))
    }

    fn prepare(self: Box<Self>, aside: Option<&mut PathBuf>) -> Result<Vec<Staging>, Failure> {
        let path = self.path.clone();
        self.finish(aside.map(|it| it.as_path())).map_err(|e| failure(&path, e))
    }

    fn staging(&self) -> &Staging {
        &self.staging
    }
}
