//! Reading a Parquet file: with every value intact, and in batches that are small however large the cells are.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};

use super::types::{self, INTERVAL, WHOLE_INTERVALS};
use super::{BATCH_BYTES, BATCH_ROWS, pandas};

/// A column of a row group that is no larger than this is harmless, however its bytes are spread over the rows.
const SMALL_CHUNK: i64 = 8 << 20;

/// Yields the batches of one row group after another.
pub struct FileReader {
    file: Arc<File>,
    /// With the types that the library is asked for.
    metadata: ArrowReaderMetadata,
    /// With the types that the batches have.
    schema: SchemaRef,
    groups: Range<usize>,
    group: Option<ParquetRecordBatchReader>,
}

impl FileReader {
    pub fn open(file: File) -> io::Result<FileReader> {
        let (found, file) = (ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?, Arc::new(file));
        let pairs = found.metadata().file_metadata().key_value_metadata();
        let value_of = |key: &str| pairs?.iter().find(|pair| pair.key == key)?.value.as_deref();
        // Arrow's own writer keeps only one part of an interval, and its schema says which.
        let has_whole_intervals =
            value_of(ARROW_SCHEMA_META_KEY).is_none() || value_of(WHOLE_INTERVALS).is_some();
        let is_interval =
            |leaf: &ColumnDescriptor| has_whole_intervals && leaf.converted_type() == ConvertedType::INTERVAL;
        // Spark's timestamps of this form are instants. Other writers do not say.
        let zone = value_of("org.apache.spark.version").map(|_| "UTC".into());
        let (mut leaves, groups) =
            (found.parquet_schema().columns().iter().enumerate(), found.metadata().row_groups());
        let schema = types::map_leaves(found.schema(), &mut |field: Field| {
            let Some((at, leaf)) = leaves.next() else { return field };
            let kind = match (leaf.physical_type(), field.data_type()) {
                // Nanoseconds would wrap around outside the years 1677 to 2262.
                (Physical::INT96, DataType::Timestamp(TimeUnit::Nanosecond, None))
                    if zone.is_some() || !needs_nanoseconds(&file, groups, at).unwrap_or(false) =>
                {
                    DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
                }
                (Physical::INT32, DataType::Date64) => DataType::Date32,
                _ if is_interval(leaf) => INTERVAL,
                _ => return types::with_wide_keys(field),
            };
            field.with_data_type(kind)
        });
        let mut metadata = found.metadata().clone();
        if found.parquet_schema().columns().iter().any(|leaf| is_interval(leaf)) {
            let bare =
                SchemaDescriptor::new(types::without_intervals(&found.parquet_schema().root_schema_ptr())?);
            let options =
                ArrowReaderOptions::new().with_parquet_schema(bare.into()).with_skip_arrow_metadata(true);
            metadata = ArrowReaderMetadata::load(&*file, options)?.metadata().clone();
        }
        let asked = types::with_intervals_as(&schema, types::INTERVAL_BYTES);
        let metadata = match asked == **found.schema() {
            true => found.clone(),
            false => {
                ArrowReaderMetadata::try_new(metadata, ArrowReaderOptions::new().with_schema(asked.into()))?
            }
        };
        let schema = Schema::new(pandas::noted(schema.fields(), value_of(pandas::KEY))).into();
        Ok(FileReader { file, metadata, schema, groups: 0..groups.len(), group: None })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn rows(&self) -> u64 {
        self.metadata.metadata().file_metadata().num_rows().unsigned_abs()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.group.as_mut().and_then(Iterator::next) {
                return Ok(Some(types::repacked(&batch?, &self.schema)?));
            }
            let Some(number) = self.groups.next() else { return Ok(None) };
            let rows = batch_rows(&self.file, self.metadata.metadata().row_group(number))?;
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.file.try_clone()?,
                self.metadata.clone(),
            );
            self.group = Some(builder.with_row_groups(vec![number]).with_batch_size(rows).build()?);
        }
    }
}

impl Iterator for FileReader {
    type Item = io::Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(io::Error::from).transpose()
    }
}

/// How many rows of `group` make a batch of about [`BATCH_BYTES`], or of at most two pages.
fn batch_rows(file: &Arc<File>, group: &RowGroupMetaData) -> Result<usize> {
    let unencoded = group.columns().iter().filter_map(|column| column.unencoded_byte_array_data_bytes());
    let average =
        unencoded.fold(0, i64::saturating_add).max(group.total_byte_size()) / group.num_rows().max(1);
    let mut rows = BATCH_BYTES / average.max(1) as usize;
    let may_be_large = |chunk: &&ColumnChunkMetaData| {
        chunk.column_type() == Physical::BYTE_ARRAY
            && chunk.unencoded_byte_array_data_bytes().is_none_or(|it| it > SMALL_CHUNK)
    };
    for chunk in group.columns().iter().filter(may_be_large) {
        let (mut pages, mut previous) = (pages(file, group, chunk)?, None);
        while let Some(page) = pages.peek_next_page()? {
            if !page.is_dict {
                // Writers end a page when it is full, so a page with few values has large ones. The last says nothing.
                rows = rows.min(previous.unwrap_or(rows));
                previous = page.num_rows.or(page.num_levels);
                pages.skip_next_page()?;
            } else if let Some(Page::DictionaryPage { buf, .. }) = pages.get_next_page()? {
                // One large value of a dictionary may stand in every row.
                rows = rows.min(SMALL_CHUNK as usize / longest_value(&buf).max(1));
            }
        }
    }
    Ok(rows.clamp(1, BATCH_ROWS))
}

fn pages(
    file: &Arc<File>,
    group: &RowGroupMetaData,
    chunk: &ColumnChunkMetaData,
) -> Result<SerializedPageReader<File>> {
    SerializedPageReader::new(file.clone(), chunk, group.num_rows() as usize, None)
}

/// In Parquet's plain encoding, each value follows its length.
fn longest_value(mut plain: &[u8]) -> usize {
    let mut longest = 0;
    while let Some((length, rest)) = plain.split_first_chunk() {
        let length = u32::from_le_bytes(*length) as usize;
        (longest, plain) = (longest.max(length), rest.get(length..).unwrap_or_default());
    }
    longest
}

/// Whether an INT96 column has digits past the microsecond, and only times that fit in 64 bits of nanoseconds.
fn needs_nanoseconds(file: &Arc<File>, groups: &[RowGroupMetaData], column: usize) -> Result<bool> {
    let (mut has_digits, mut values, mut levels) = (false, Vec::new(), (Vec::new(), Vec::new()));
    for group in groups {
        let chunk = group.column(column);
        let mut reader = ColumnReaderImpl::<Int96Type>::new(
            chunk.column_descr_ptr(),
            Box::new(pages(file, group, chunk)?),
        );
        while reader.read_records(BATCH_ROWS, Some(&mut levels.0), Some(&mut levels.1), &mut values)?.0 > 0 {
            for value in values.drain(..) {
                if value.to_micros().checked_mul(1000).is_none() {
                    return Ok(false);
                }
                has_digits |= value.to_nanos() % 1000 != 0;
            }
            levels = Default::default();
        }
    }
    Ok(has_digits)
}
