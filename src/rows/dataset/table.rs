//! A data set as one more table that rows are read from and written to.

use std::io;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};

use super::{Dataset, Destination, Result, Writer, fault};
use crate::message::Message;
use crate::rows::table::batcher::{self, Batcher};
use crate::rows::table::parquet::{self, Parts};
use crate::rows::table::widening::is_same_kind;
use crate::rows::table::{Cell, ReadOptions, TableReader};
use crate::rows::{Content, Staging};

pub fn reader(content: &Content, options: &ReadOptions) -> Result<Box<dyn TableReader>> {
    let Some(path) = content.path() else {
        return Err(fault(
            "dataset.descriptor",
            "a data set cannot be read from a pipe or an archive".to_owned(),
        ));
    };
    let batches = Dataset::open(path)?.batches(None)?;
    Ok(parquet::rows_of(
        batches.schema(),
        Box::new(batches.map(|batch| batch.map_err(as_io))),
        options.max_row_size,
    ))
}

fn as_io(fault: Box<Message>) -> io::Error {
    io::Error::other(*fault)
}

fn fitted(batch: &RecordBatch, schema: &SchemaRef) -> io::Result<RecordBatch> {
    batcher::fitted(batch, schema).map_err(|cause| as_io(fault("dataset.columns", cause.to_string())))
}

/// Unlike the writers of other tables, it writes its files in place, where no descriptor lists them yet.
pub struct RowWriter {
    to: Destination,
    /// The columns of the data set that is appended to.
    earlier: Option<SchemaRef>,
    batcher: Batcher,
    /// Has the columns of the first rows.
    writer: Option<Writer>,
    /// The rows from the first that needed other columns. If there are any, all are written again at the end.
    later: Parts,
}

impl RowWriter {
    pub fn new(to: Destination, scratch: &Path) -> RowWriter {
        let (earlier, later) = (to.earlier_columns(), Parts::new(scratch));
        RowWriter { to, earlier, batcher: Batcher::default(), writer: None, later }
    }

    /// The rows' columns, in the order and as far as possible with the types that the data set has.
    /// Until the last row, one that it has may yet turn up.
    fn schema(&self, has_all_rows: bool) -> SchemaRef {
        let own = self.batcher.schema();
        let earlier = self.earlier.as_ref().map_or(&[][..], |earlier| earlier.fields());
        let settled = |old: &FieldRef| {
            let Ok(at) = own.index_of(old.name()) else {
                return (!has_all_rows).then(|| Field::clone(old));
            };
            let (seen, had) = (self.batcher.fields[at].data_type(), old.data_type());
            let both = self.batcher.type_with(at, had);
            let fits = *seen == DataType::Null
                || (had.is_numeric() && both == *had)
                || (is_same_kind(seen, had)
                    && !seen.is_numeric()
                    && (both == *had || !self.to.takes_rejects))
                || (self.batcher.is_guessed(old.name()) && !self.to.takes_rejects);
            // Earlier batches may have become doubles already, and cannot go back to integers.
            let other = if had.is_floating() && self.to.takes_rejects { &both } else { seen };
            Some(own.field(at).clone().with_data_type(if fits { had } else { other }.clone()))
        };
        let is_new = |field: &&FieldRef| !earlier.iter().any(|old| old.name() == field.name());
        let new = own.fields().iter().filter(is_new).map(|field| Field::clone(field));
        let fields = earlier.iter().filter_map(settled).chain(new).map(|field| field.with_nullable(true));
        Schema::new(fields.collect::<Vec<_>>()).into()
    }

    /// Writes the waiting rows, and returns the writer of the first ones.
    fn flush(&mut self, schema: &SchemaRef) -> io::Result<Writer> {
        let batch = fitted(&self.batcher.take(&self.batcher.schema())?, schema)?;
        let mut writer =
            self.writer.take().map_or_else(|| Writer::create(&self.to, schema), Ok).map_err(as_io)?;
        if self.later.is_empty() && writer.schema() == schema {
            writer.write(&batch).map_err(as_io)?;
        } else {
            self.later.write(&batch)?;
        }
        Ok(writer)
    }

    fn write_again(&mut self, mut outgrown: Writer, schema: &SchemaRef) -> io::Result<Writer> {
        let mut writer = Writer::create(&self.to, schema).map_err(as_io)?;
        let mut write = |batch: RecordBatch| writer.write(&fitted(&batch, schema)?).map_err(as_io);
        outgrown.written().map_err(as_io)?.try_for_each(|batch| write(batch.map_err(as_io)?))?;
        self.later.read(write)?;
        Ok(writer)
    }

    /// Writes a row that stands for `count` records.
    pub fn write(&mut self, cells: &[Cell], count: usize) -> io::Result<()> {
        if (2..batcher::FEWEST_AT_ONCE).contains(&count) {
            return crate::rows::table::each_row(cells, count, |cells| self.write(cells, 1));
        }
        if self.batcher.is_due_before(count) {
            self.writer = Some(self.flush(&self.schema(false))?);
        }
        if self.batcher.push(cells, count) {
            self.writer = Some(self.flush(&self.schema(false))?);
        }
        Ok(())
    }

    /// Adds the steps that publish the rows: in this data set, or else in a new one at `aside`. A data set that got
    /// no rows has the `blank` columns.
    pub fn prepare(
        mut self,
        blank: Option<&[Cell]>,
        aside: Option<&Path>,
        staging: &mut Staging,
    ) -> io::Result<()> {
        blank.inspect(|cells| self.batcher.declare(cells));
        // Segment files name their descriptor, so those that are begun cannot serve another.
        let is_misplaced =
            aside.inspect(|&path| self.to.path = path.into()).is_some() && self.writer.is_some();
        // Another run may have created the data set meanwhile.
        self.earlier = self.to.earlier_columns();
        if !self.batcher.has_rows {
            if self.earlier.is_some() {
                return Ok(());
            }
            // Without a row, nobody knows which columns the stages would have added.
            self.to.options.partition_by = None;
        }
        if self.batcher.fields.is_empty() {
            self.batcher.place(crate::rows::row::SOURCE, 0, None, false);
        }
        let schema = self.schema(true);
        let mut writer = self.flush(&schema)?;
        if is_misplaced || !self.later.is_empty() {
            writer = self.write_again(writer, &schema)?;
        }
        writer.prepare(staging).map_err(as_io)
    }
}
