//! A table in one file, with a folder beside it for the documents that do not fit in a cell.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::layout::{Layout, Saved};
use super::staging::Staging;
use super::{Beside, IfExists, Target, TargetOptions, beside, disk};
use crate::rows::content::declared_utf8;
use crate::rows::table::{self, TableWriter};
use crate::rows::{Failure, Format, Reading, Rejection, Row};
use crate::xml::{Decoded, Input};

/// The largest passed document in a cell.
const PASSED_CELL: usize = 64 << 20;
const REJECT_CELL: usize = 1 << 20;
/// A spreadsheet cuts a longer cell short.
const SPREADSHEET_CELL: usize = 32_000;

pub(super) struct TableTarget {
    /// As the user gave it.
    path: PathBuf,
    if_exists: IfExists,
    layout: Layout,
    writer: Box<dyn TableWriter>,

    has_rows: bool,
    /// A reject is kept byte for byte. A passed document is there to be loaded, so it becomes UTF-8.
    keeps_bytes: bool,
    largest_cell: usize,
    beside: Beside,
    staging: Staging,
}

impl TableTarget {
    pub fn create(format: Format, options: TargetOptions) -> io::Result<TableTarget> {
        let real = disk::resolved(options.path);
        let home = real.parent().filter(|_| !disk::is_special(options.path));
        let staging = Staging::create(&home.map_or_else(std::env::temp_dir, PathBuf::from))?;
        let (writer, documents) = match format {
            #[cfg(feature = "parquet")]
            Format::Dataset => {
                use crate::rows::dataset::{documents_folder, writer};
                let to = options.destination();
                let documents = documents_folder(options.path, &to.segment_id);
                (writer(to, &staging.path), documents)
            }
            _ => (table::writer(format, &staging.path, options.rejects.is_some())?, beside(options.path)),
        };
        Ok(TableTarget {
            path: options.path.into(),
            if_exists: options.if_exists,
            layout: Layout::new(format, options),
            writer,
            has_rows: false,
            keeps_bytes: options.rejects.is_some(),
            largest_cell: match (options.rejects, format) {
                (None, _) => PASSED_CELL,
                (_, Format::Csv | Format::Tsv) => SPREADSHEET_CELL,
                _ => REJECT_CELL,
            },
            beside: Beside::new(options.path, documents, options.if_exists),
            staging,
        })
    }

    fn save(&mut self, row: &Row) -> io::Result<Option<Saved>> {
        let size = row.document().map_or(0, <[u8]>::len);
        let text =
            row.open(&Reading::default(), |opened| opened.with_input(|input| self.cell_text(input, size)));
        if let Some(text) = text.map_err(io::Error::other)? {
            return Ok(Some(Saved::Text(text)));
        }
        // A device has no folder to lie beside.
        if self.path.starts_with("/dev") {
            return Ok(None);
        }
        Ok(Some(Saved::File(self.beside.add(row)?)))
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

    fn finish(mut self) -> io::Result<()> {
        if let Some(cells) = self.layout.blank().filter(|_| !self.has_rows) {
            self.writer.declare(&cells)?;
        }
        let real = disk::resolved(&self.path);
        self.staging.lock(&real)?;
        if Format::of(&self.path) == Format::Dataset {
            self.beside.publish()?;
            return self.writer.finish(None).map(drop);
        }
        let is_filled = disk::is_filled(&real);
        if is_filled && self.if_exists == IfExists::Fail {
            return Err(io::Error::other("it was written by someone else while the run went on"));
        }
        let table = self.writer.finish((is_filled && self.if_exists == IfExists::Append).then_some(&real))?;
        let is_special = disk::is_special(&self.path);
        if !is_special {
            disk::sync(&table)?;
        }
        self.beside.publish()?;
        if is_special {
            return io::copy(&mut File::open(table)?, &mut File::options().write(true).open(&self.path)?)
                .map(drop);
        }
        if let Ok(earlier) = fs::metadata(&real) {
            fs::set_permissions(&table, earlier.permissions())?;
        }
        fs::rename(table, &real)?;
        disk::sync(self.staging.home())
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
    fn expect(&mut self, row: &Row) -> Result<(), Failure> {
        self.layout.expect(row)
    }

    fn write(&mut self, row: &Row, rejection: Option<&Rejection>) -> Result<(), Failure> {
        self.layout.check(row)?;
        self.has_rows = true;
        let saved = if self.layout.saves(row) { self.save(row) } else { Ok(None) };
        let written = saved.and_then(|saved| self.writer.write(&self.layout.cells(row, rejection, saved)?));
        written.map_err(|e| failure(&self.path, e))
    }

    fn reserve(&mut self) -> Result<(), Failure> {
        self.staging.lock(&disk::resolved(&self.path)).map_err(|e| Failure::not_written(&self.path, e))
    }

    fn publish(self: Box<Self>) -> Result<(), Failure> {
        let path = self.path.clone();
        self.finish().map_err(|e| failure(&path, e))
    }

    fn scratch(&self) -> &Path {
        &self.staging.path
    }
}
