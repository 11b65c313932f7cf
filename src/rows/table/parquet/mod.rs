//! Parquet as a table of rows. `read` and `write` handle one file, for data sets too.

mod pandas;
mod read;
mod types;
mod write;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
pub use read::FileReader;
pub use types::{own_type, with_wide_keys};
pub use write::FileWriter;

use super::batcher::{Batcher, FEWEST_AT_ONCE, fitted};
use super::{Cell, Line, ReadOptions, TableReader, TableWriter, arrow, each_row, too_large};
use crate::rows::{Columns, Value};

pub(super) const BATCH_ROWS: usize = 1024;
pub(super) const BATCH_BYTES: usize = 1 << 20;

pub type Batches = Box<dyn Iterator<Item = io::Result<RecordBatch>> + Send>;

pub(super) fn reader(file: File, options: &ReadOptions) -> io::Result<Box<dyn TableReader>> {
    let batches = FileReader::open(file)?;
    Ok(rows_of(batches.schema(), Box::new(batches), options.max_row_size))
}

pub fn rows_of(schema: SchemaRef, batches: Batches, max_row_size: usize) -> Box<dyn TableReader> {
    let (columns, batch) = (arrow::columns(&schema), RecordBatch::new_empty(schema));
    Box::new(Reader { batches, columns, batch, taken: 0, limit: max_row_size })
}

struct Reader {
    batches: Batches,
    columns: Columns,
    batch: RecordBatch,
    taken: usize,
    limit: usize,
}

impl TableReader for Reader {
    fn columns(&self) -> Option<Columns> {
        Some(self.columns.clone())
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        while self.taken == self.batch.num_rows() {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            (self.batch, self.taken) = (batch?, 0);
        }
        let values = arrow::values(&self.batch, self.taken);
        self.taken += 1;
        let fault =
            (values.iter().map(Value::weight).sum::<usize>() > self.limit).then(|| too_large(self.limit));
        Ok(Some(Line { columns: self.columns.clone(), values, fault }))
    }
}

/// Batches in scratch files. A file has one schema, so when a batch has another, a new part begins.
pub struct Parts {
    scratch: PathBuf,
    paths: Vec<PathBuf>,
    open: Option<(FileWriter<File>, SchemaRef)>,
}

impl Parts {
    pub fn new(scratch: &Path) -> Parts {
        Parts { scratch: scratch.into(), paths: Vec::new(), open: None }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if self.open.as_ref().is_some_and(|(_, had)| had != batch.schema_ref()) {
            self.close()?;
        }
        let (out, _) = match &mut self.open {
            Some(part) => part,
            None => {
                let path = self.scratch.join(format!("part-{}.parquet", self.paths.len()));
                self.paths.push(path.clone());
                self.open.insert((FileWriter::new(File::create(path)?, batch.schema())?, batch.schema()))
            }
        };
        out.write(batch)
    }

    fn close(&mut self) -> io::Result<()> {
        self.open.take().map_or(Ok(()), |(out, _)| out.close())
    }

    /// Gives all the batches to `take`, in order.
    pub fn read(&mut self, mut take: impl FnMut(RecordBatch) -> io::Result<()>) -> io::Result<()> {
        self.close()?;
        self.paths.iter().try_for_each(|part| read(part, &mut take))
    }
}

fn read(path: &Path, mut take: impl FnMut(RecordBatch) -> io::Result<()>) -> io::Result<()> {
    FileReader::open(File::open(path)?)?.try_for_each(|batch| take(batch?))
}

pub(super) fn writer(scratch: &Path, takes_rejects: bool) -> Box<dyn TableWriter> {
    Box::new(Writer { batcher: Batcher::default(), parts: Parts::new(scratch), takes_rejects })
}

/// If there is more than one part at the end, they are joined.
struct Writer {
    batcher: Batcher,
    parts: Parts,
    takes_rejects: bool,
}

impl Writer {
    /// Readers of a table count on its types. A column becomes text only where a reject would else be lost.
    fn keep_types(&mut self, path: &Path, earlier: &Schema) -> io::Result<()> {
        self.batcher.take_in(earlier);
        for old in earlier.fields().iter().filter(|old| *old.data_type() != DataType::Null) {
            let place = self.batcher.place(old.name(), 0, None, true);
            let widened = &mut self.batcher.fields[place];
            if widened.data_type() == old.data_type() {
                continue;
            }
            let fits = |batch: RecordBatch, field: &Field| {
                fitted(&batch, &Schema::new([field.clone().with_nullable(true).into()]).into()).map(drop)
            };
            match self.parts.read(|batch| fits(batch, old)) {
                Ok(()) => *widened = Field::clone(old).with_nullable(true),
                Err(_)
                    if !widened.data_type().is_string()
                        && read(path, |batch| fits(batch, widened)).is_ok() => {}
                Err(_) if self.takes_rejects => widened.set_data_type(DataType::Utf8),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.parts.write(&self.batcher.take(&self.batcher.schema())?)
    }

    /// The columns of `earlier` keep their order, and new ones follow.
    fn join(&mut self, earlier: &Schema) -> io::Result<PathBuf> {
        let mut fields = self.batcher.schema().fields().to_vec();
        fields.sort_by_cached_key(|field| earlier.index_of(field.name()).unwrap_or(usize::MAX));
        let (path, schema) = (self.parts.scratch.join("joined.parquet"), SchemaRef::new(Schema::new(fields)));
        let mut joined = FileWriter::new(File::create(&path)?, schema.clone())?;
        self.parts.read(|batch| joined.write(&fitted(&batch, &schema)?))?;
        joined.close()?;
        Ok(path)
    }
}

impl TableWriter for Writer {
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.batcher.declare(cells);
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.write_many(cells, 1)
    }

    fn write_many(&mut self, cells: &[Cell], count: usize) -> io::Result<()> {
        if (2..FEWEST_AT_ONCE).contains(&count) {
            return each_row(cells, count, |cells| self.write(cells));
        }
        if self.batcher.is_due_before(count) {
            self.flush()?;
        }
        if self.batcher.push(cells, count) { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf> {
        // Other readers refuse a file without columns.
        if self.batcher.fields.is_empty() && earlier.is_none() {
            self.batcher.place(crate::rows::row::SOURCE, 0, None, false);
        }
        if !self.batcher.fields.is_empty() {
            self.flush()?;
        }
        self.parts.close()?;
        match (earlier, &self.parts.paths[..]) {
            (None, [only]) => Ok(only.clone()),
            (None, _) => self.join(&Schema::empty()),
            (Some(earlier), _) => {
                let schema = FileReader::open(File::open(earlier)?)?.schema();
                self.keep_types(earlier, &schema)?;
                self.parts.paths.insert(0, earlier.into());
                self.join(&schema)
            }
        }
    }
}
