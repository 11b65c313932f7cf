//! The types that differ between a Parquet file and the rows in memory: intervals, and the keys of dictionaries.

use std::io;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::IntervalMonthDayNanoType as Interval;
use arrow_array::{
    ArrayRef, FixedSizeBinaryArray, PrimitiveArray, RecordBatch, RecordBatchOptions, make_array,
};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, IntervalUnit, Schema, SchemaRef};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::schema::types::{Type, TypePtr};

/// Parquet's interval has months, days and milliseconds. The library drops either the first or the others, so
/// intervals pass through it as bytes.
pub const INTERVAL: DataType = DataType::Interval(IntervalUnit::MonthDayNano);
pub const INTERVAL_BYTES: DataType = DataType::FixedSizeBinary(12);
/// In a file's metadata, if its intervals were written that way.
pub const WHOLE_INTERVALS: &str = "xmlgate:whole-intervals";
/// In a field's metadata: the type that the keys of its dictionary had in the file.
const NARROW_KEYS: &str = "xmlgate:keys";

/// Changes the fields that have no children, in the order of Parquet's columns.
pub fn map_leaves(schema: &Schema, change: &mut dyn FnMut(Field) -> Field) -> Schema {
    fn map(field: &FieldRef, change: &mut dyn FnMut(Field) -> Field) -> FieldRef {
        let kind = match field.data_type() {
            DataType::List(item) => DataType::List(map(item, change)),
            DataType::LargeList(item) => DataType::LargeList(map(item, change)),
            DataType::ListView(item) => DataType::ListView(map(item, change)),
            DataType::LargeListView(item) => DataType::LargeListView(map(item, change)),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(map(item, change), *size),
            DataType::Map(entry, is_sorted) => DataType::Map(map(entry, change), *is_sorted),
            DataType::Struct(members) => DataType::Struct(members.iter().map(|it| map(it, change)).collect()),
            _ => return change(Field::clone(field)).into(),
        };
        Field::clone(field).with_data_type(kind).into()
    }
    let fields: Vec<_> = schema.fields().iter().map(|field| map(field, change)).collect();
    Schema::new_with_metadata(fields, schema.metadata().clone())
}

/// The values of several files may be too many for the small keys that each has.
pub fn with_wide_keys(mut field: Field) -> Field {
    if let DataType::Dictionary(keys, values) = field.data_type().clone()
        && keys.primitive_width() < Some(4)
    {
        field.metadata_mut().insert(NARROW_KEYS.to_owned(), keys.to_string());
        field.set_data_type(DataType::Dictionary(DataType::Int32.into(), values));
    }
    field
}

/// The type that the field had before its keys were widened.
pub fn own_type(field: &Field) -> DataType {
    match (field.metadata().get(NARROW_KEYS).and_then(|keys| keys.parse().ok()), field.data_type()) {
        (Some(keys), DataType::Dictionary(_, values)) => DataType::Dictionary(Box::new(keys), values.clone()),
        (_, kind) => kind.clone(),
    }
}

/// The field without what the reader has noted in it.
pub fn without_notes(mut field: Field) -> Field {
    field.metadata_mut().retain(|key, _| !key.starts_with("xmlgate:"));
    field
}

pub fn with_intervals_as(schema: &Schema, kind: DataType) -> Schema {
    map_leaves(schema, &mut |it| {
        if *it.data_type() == INTERVAL { it.with_data_type(kind.clone()) } else { it }
    })
}

/// The Parquet type, with each interval as plain bytes.
pub fn without_intervals(node: &TypePtr) -> parquet::errors::Result<TypePtr> {
    let info = node.get_basic_info();
    match &**node {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(without_intervals).collect::<Result<_, _>>()?;
            Ok(Type::GroupType { basic_info: basic_info.clone(), fields }.into())
        }
        _ if info.converted_type() == ConvertedType::INTERVAL => {
            let bytes =
                Type::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
            Ok(bytes
                .with_repetition(info.repetition())
                .with_id(info.has_id().then(|| info.id()))
                .build()?
                .into())
        }
        _ => Ok(node.clone()),
    }
}

/// `batch` with `schema`, whose types differ from its own at most in the form of their intervals.
pub fn repacked(batch: &RecordBatch, schema: &SchemaRef) -> io::Result<RecordBatch> {
    let columns =
        batch.columns().iter().zip(schema.fields()).map(|(array, field)| repack(array, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    let batch = |columns| RecordBatch::try_new_with_options(schema.clone(), columns, &options);
    columns.collect::<Result<_, _>>().and_then(batch).map_err(io::Error::other)
}

fn repack(array: &ArrayRef, kind: &DataType) -> Result<ArrayRef, ArrowError> {
    const NANOSECONDS: i64 = 1_000_000;
    let children: Vec<_> = match kind {
        _ if array.data_type() == kind => return Ok(array.clone()),
        DataType::Interval(_) => {
            let unpack = |bytes: &[u8]| {
                let [months, days, time] = [0, 1, 2].map(|at| u32::from_le_bytes(bytes.as_chunks().0[at]));
                Interval::make_value(months.cast_signed(), days.cast_signed(), i64::from(time) * NANOSECONDS)
            };
            let intervals = array.as_fixed_size_binary().iter().map(|bytes| bytes.map(unpack));
            return Ok(Arc::new(intervals.collect::<PrimitiveArray<Interval>>()));
        }
        DataType::FixedSizeBinary(_) => {
            let pack = |interval| {
                let (months, days, time) = Interval::to_parts(interval);
                [months, days, (time / NANOSECONDS) as i32].map(i32::to_le_bytes).concat()
            };
            let bytes = array.as_primitive::<Interval>().iter().map(|interval| interval.map(pack));
            return Ok(Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes, 12)?));
        }
        DataType::Struct(members) => members.iter().collect(),
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => vec![item],
        _ => Vec::new(),
    };
    let data = array.to_data();
    let repacked = data
        .child_data()
        .iter()
        .zip(children)
        .map(|(it, field)| repack(&make_array(it.clone()), field.data_type()));
    let children = repacked.map(|array| Ok(array?.to_data())).collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().data_type(kind.clone()).child_data(children).build()?))
}
