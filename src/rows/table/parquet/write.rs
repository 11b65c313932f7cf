//! Writing a Parquet file, so that memory stays small and other programs read the types that came in.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field, IntervalUnit, Schema, SchemaRef};
use foldhash::HashSet;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, ArrowWriter, encode_arrow_schema};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::pandas;
use super::types::{self, WHOLE_INTERVALS};
use crate::rows::table::arrow;

const ROW_GROUP_BYTES: usize = 32 << 20;

pub struct FileWriter<W: Write + Send> {
    pub out: ArrowWriter<W>,
    schema: SchemaRef,
    /// With the types that the library can write.
    stored: SchemaRef,
    /// By column: the keys that its dictionary came with, and its values for as long as those keys suffice.
    narrow: Vec<Option<(DataType, HashSet<String>)>>,
}

impl<W: Write + Send> FileWriter<W> {
    pub fn new(out: W, schema: SchemaRef) -> io::Result<Self> {
        let stored = Arc::new(types::with_intervals_as(&schema, types::INTERVAL_BYTES));
        let declared = types::with_intervals_as(&schema, DataType::Interval(IntervalUnit::DayTime));
        let options = ArrowWriterOptions::new()
            .with_properties(WriterProperties::builder().set_compression(Compression::SNAPPY).build())
            .with_parquet_schema(ArrowSchemaConverter::new().convert(&declared)?)
            .with_skip_arrow_metadata(true);
        let keys = |field: &Field| match types::own_type(field) {
            DataType::Dictionary(keys, _) if keys.primitive_width() < Some(4) => Some(*keys),
            _ => None,
        };
        let narrow =
            schema.fields().iter().map(|field| keys(field).map(|it| (it, HashSet::default()))).collect();
        Ok(FileWriter {
            out: ArrowWriter::try_new_with_options(out, stored.clone(), options)?,
            schema,
            stored,
            narrow,
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        for (narrow, column) in self.narrow.iter_mut().zip(batch.columns()) {
            narrow.take_if(|(keys, seen)| {
                let texts = (0..column.len()).map(|at| arrow::plain(column, at));
                seen.extend(texts.filter_map(|value| value.to_text().map(String::from)));
                let bits = 8 * keys.primitive_width().unwrap_or(0) - usize::from(keys.is_signed_integer());
                seen.len() >= 1 << bits
            });
        }
        self.out.write(&types::repacked(batch, &self.stored)?)?;
        if self.out.memory_size() > ROW_GROUP_BYTES {
            self.out.flush()?;
        }
        Ok(())
    }

    pub fn close(mut self) -> io::Result<()> {
        let mut narrow = self.narrow.into_iter();
        let restored = |field: &Arc<Field>| {
            let kind = narrow.next().flatten().map_or(field.data_type().clone(), |_| types::own_type(field));
            types::without_notes(Field::clone(field).with_data_type(kind))
        };
        let fields: Vec<_> = self.stored.fields().iter().map(restored).collect();
        let pandas = pandas::assembled(self.schema.fields()).map(|json| (pandas::KEY.to_owned(), json));
        let hint = Schema::new_with_metadata(
            fields,
            pandas.iter().cloned().collect::<std::collections::HashMap<_, _>>(),
        );
        let hint = types::map_leaves(&hint, &mut types::without_notes);
        let intervals = (self.stored != self.schema).then(|| (WHOLE_INTERVALS.into(), "true".into()));
        let pairs = pandas
            .into_iter()
            .chain(intervals)
            .chain([(ARROW_SCHEMA_META_KEY.into(), encode_arrow_schema(&hint))]);
        pairs.for_each(|(key, value)| self.out.append_key_value_metadata(KeyValue::new(key, value)));
        Ok(self.out.close().map(drop)?)
    }
}
