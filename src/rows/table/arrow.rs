//! Between [`Value`]s and Arrow arrays.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Date64Type, TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
    TimestampSecondType,
};
use arrow_array::{
    Array, ArrayRef, BinaryArray, FixedSizeListArray, MapArray, RecordBatch, StringArray, StructArray,
    downcast_dictionary_array, new_null_array,
};
use arrow_cast::display::array_value_to_string;
use arrow_cast::{CastOptions, can_cast_types, cast, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, TimeUnit};
use serde_json::value::RawValue;

use super::json_lines::{write_object, write_value};
use super::widening::is_same_kind;
use crate::columns::{Type, encoding};
use crate::message::shown;
use crate::rows::{Column, Columns, Value};

pub fn columns(schema: &Schema) -> Columns {
    schema
        .fields()
        .iter()
        .map(|field| Column { field: Some(field.clone()), ..Column::new(field.name()) })
        .collect()
}

/// One row of `batch`. No data is copied.
pub fn values(batch: &RecordBatch, index: usize) -> Vec<Value> {
    batch.columns().iter().map(|array| Value::Arrow(array.clone(), index)).collect()
}

/// The array and the index where the element really is, past a dictionary. `None` if it is null.
pub fn element(array: &dyn Array, index: usize) -> Option<(&dyn Array, usize)> {
    downcast_dictionary_array! {
        array => element(array.values(), array.key(index)?),
        DataType::Null => None,
        _ => array.is_valid(index).then_some((array, index)),
    }
}

pub fn text(array: &dyn Array, index: usize) -> Option<&str> {
    let (array, index) = element(array, index)?;
    match array.data_type() {
        DataType::Utf8 => Some(array.as_string::<i32>().value(index)),
        DataType::LargeUtf8 => Some(array.as_string::<i64>().value(index)),
        DataType::Utf8View => Some(array.as_string_view().value(index)),
        _ => None,
    }
}

pub fn bytes(array: &dyn Array, index: usize) -> Option<&[u8]> {
    let (array, index) = element(array, index)?;
    match array.data_type() {
        DataType::Binary => Some(array.as_binary::<i32>().value(index)),
        DataType::LargeBinary => Some(array.as_binary::<i64>().value(index)),
        DataType::BinaryView => Some(array.as_binary_view().value(index)),
        DataType::FixedSizeBinary(_) => Some(array.as_fixed_size_binary().value(index)),
        _ => None,
    }
}

/// The number that stands for a date or a timestamp, in the unit of its type.
pub fn ticks(array: &dyn Array, index: usize) -> Option<i64> {
    Some(match array.data_type() {
        DataType::Date32 => array.as_primitive::<Date32Type>().value(index).into(),
        DataType::Date64 => array.as_primitive::<Date64Type>().value(index),
        DataType::Timestamp(TimeUnit::Second, _) => array.as_primitive::<TimestampSecondType>().value(index),
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            array.as_primitive::<TimestampMillisecondType>().value(index)
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            array.as_primitive::<TimestampMicrosecondType>().value(index)
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            array.as_primitive::<TimestampNanosecondType>().value(index)
        }
        _ => return None,
    })
}

/// The element as text formats hold it: dates and times in ISO 8601, lists and structs as JSON.
pub fn plain(array: &dyn Array, index: usize) -> Value {
    let Some((array, index)) = element(array, index) else { return Value::Null };
    if let Some(value) =
        text(array, index).map(Value::from).or_else(|| Some(Value::Bytes(bytes(array, index)?.into())))
    {
        return value;
    }
    // DuckDB and PostgreSQL keep the infinities of time as the largest numbers.
    let largest = if *array.data_type() == DataType::Date32 { i32::MAX.into() } else { i64::MAX };
    if let Some(ticks) = ticks(array, index).filter(|ticks| ticks.saturating_abs() >= largest) {
        return if ticks > 0 { "infinity" } else { "-infinity" }.into();
    }
    let printed =
        |array: &dyn Array, index| array_value_to_string(array, index).unwrap_or_else(|e| e.to_string());
    match array.data_type() {
        DataType::List(_) => list(&array.as_list::<i32>().value(index)),
        DataType::LargeList(_) => list(&array.as_list::<i64>().value(index)),
        DataType::FixedSizeList(..) => list(&array.as_fixed_size_list().value(index)),
        DataType::Map(..) => list(&array.as_map().value(index)),
        DataType::Struct(fields) => json(|out| {
            let members = fields.iter().zip(array.as_struct().columns());
            write_object(
                out,
                members.map(|(field, array)| (&**field.name(), Cow::Owned(plain(array, index)))),
            )
        }),
        // The instant is the same in every zone, and Arrow knows no zone by name without a database.
        DataType::Timestamp(unit, Some(_)) => {
            let instant = cast(&array.slice(index, 1), &in_utc(*unit));
            Value::Text(instant.map_or_else(|e| e.to_string(), |array| printed(&array, 0)))
        }
        kind => {
            let text = printed(array, index);
            // JSON has no word for NaN and the infinities.
            let is_number = kind.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit());
            if is_number || *kind == DataType::Boolean { Value::Json(text) } else { Value::Text(text) }
        }
    }
}

fn list(items: &dyn Array) -> Value {
    json(|out| {
        out.write_all(b"[")?;
        for index in 0..items.len() {
            out.write_all(if index == 0 { b"" } else { b"," })?;
            write_value(out, &plain(items, index))?;
        }
        out.write_all(b"]")
    })
}

fn json(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Value {
    let mut out = Vec::new();
    write(&mut out).map_or(Value::Null, |()| Value::Json(String::from_utf8_lossy(&out).into_owned()))
}

/// A type that holds the value without loss, and that is `known` if that does.
pub(super) fn type_for<'a>(value: &'a Value, known: &'a DataType) -> &'a DataType {
    let is_text = matches!(known, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View);
    match value {
        Value::Arrow(array, _) => array.data_type(),
        // Only records' numbers and text come in a column without a type.
        Value::Typed(column, _) if *known == DataType::Null => {
            if column.ty == Type::TEXT {
                &DataType::Utf8
            } else {
                &DataType::Int64
            }
        }
        Value::Null | Value::Typed(..) => known,
        Value::Text(_) if is_text || known.is_binary() => known,
        Value::Bytes(_) if known.is_binary() => known,
        Value::Bytes(_) => &DataType::Binary,
        Value::Json(raw) if raw == "true" || raw == "false" => &DataType::Boolean,
        Value::Json(raw) if raw.parse::<i64>().is_ok() => &DataType::Int64,
        Value::Json(raw) if raw.contains(['.', 'e', 'E']) && is_double(raw) => &DataType::Float64,
        Value::Json(_) | Value::Text(_) => &DataType::Utf8,
    }
}

/// Whether the number would be read back from a double with the same digits.
fn is_double(raw: &str) -> bool {
    fn digits(number: &str) -> String {
        let mantissa = number.chars().take_while(|c| !matches!(c, 'e' | 'E'));
        mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').into()
    }
    raw.parse::<f64>().is_ok_and(|double| {
        let is_short = raw.len() <= f64::DIGITS as usize && double.is_normal();
        is_short || (double.is_finite() && digits(&format!("{double:e}")) == digits(raw))
    })
}

/// An array of type `kind`, which must hold all of `values`.
pub(super) fn array(values: &[Value], kind: &DataType) -> Result<ArrayRef, ArrowError> {
    if values.iter().all(Value::is_null) {
        return Ok(new_null_array(kind, values.len()));
    }
    if let Some(array) = built(values, kind).or_else(|| gathered(values, kind)) {
        return array;
    }
    let array: ArrayRef = if kind.is_binary() {
        Arc::new(values.iter().map(Value::raw).collect::<BinaryArray>())
    } else {
        Arc::new(values.iter().map(Value::to_text).collect::<StringArray>())
    };
    cast_with_options(&array, kind, &CastOptions { safe: false, ..CastOptions::default() })
}

/// The values as the narrower type of `field`, if it holds each of them exactly. An empty number is null.
pub(super) fn narrowed(values: &[Value], field: &Field) -> io::Result<ArrayRef> {
    let kind = field.data_type();
    if kind.is_binary() {
        let mut values = values.to_vec();
        values.iter_mut().for_each(Value::restore_bytes);
        return array(&values, kind).map_err(io::Error::other);
    }
    let takes_empty = kind.is_string() || matches!(kind, DataType::Dictionary(..));
    let texts: StringArray =
        values.iter().map(|value| value.to_text().filter(|it| takes_empty || !it.is_empty())).collect();
    let parsed = match kind {
        DataType::Timestamp(unit, Some(_)) => cast(&texts, &in_utc(*unit)).and_then(|it| cast(&it, kind)),
        _ if can_cast_types(&DataType::Utf8, kind) => cast(&texts, kind),
        _ => Ok(new_null_array(kind, texts.len())),
    }
    .map_err(io::Error::other)?;
    fn bare<'t>(text: &'t str, kind: &DataType) -> &'t str {
        let has_fraction = kind.is_numeric() && text.contains('.') && !text.contains(['e', 'E']);
        if has_fraction { text.trim_end_matches('0').trim_end_matches('.') } else { text }
    }
    for (at, text) in texts.iter().enumerate().filter_map(|(at, text)| Some((at, text?))) {
        if plain(&parsed, at).to_text().is_none_or(|back| bare(&back, kind) != bare(text, kind)) {
            let (name, text) = (shown(field.name()), shown(text));
            let cause = format!("an append keeps the type of the column `{name}`, and '{text}' is no {kind}");
            return Err(io::Error::other(cause));
        }
    }
    Ok(parsed)
}

/// `value` as the type of `field`, if that holds it exactly. This undoes [`plain`].
pub fn converted(value: &Value, field: &Field) -> Option<Value> {
    match value {
        Value::Arrow(array, _) if array.data_type() == field.data_type() => Some(value.clone()),
        // Arrow prints these, and cannot read them again.
        _ if matches!(field.data_type(), DataType::Duration(_) | DataType::Union(..)) => Some(value.clone()),
        _ => parsed(value, field).map(|array| Value::Arrow(array, 0)),
    }
}

/// An array whose one element is `value`. Lists and structs are read from JSON.
fn parsed(value: &Value, field: &Field) -> Option<ArrayRef> {
    let (kind, text) = (field.data_type(), value.to_text());
    let Some(json) = text.filter(|_| kind.is_nested()) else {
        return narrowed(std::slice::from_ref(value), field).ok();
    };
    let member = |raw: &RawValue, field: &Field| match serde_json::from_str::<Option<String>>(raw.get()) {
        Ok(text) => parsed(&text.into(), field),
        Err(_) => parsed(&Value::Json(raw.get().into()), field),
    };
    let list = |item: &FieldRef| {
        let raw: Vec<&RawValue> = serde_json::from_str(&json).ok()?;
        let mut items = raw.iter().map(|raw| member(raw, item)).collect::<Option<Vec<_>>>()?;
        items.push(new_null_array(item.data_type(), 0));
        let items =
            arrow_select::concat::concat(&items.iter().map(AsRef::as_ref).collect::<Vec<_>>()).ok()?;
        FixedSizeListArray::try_new_with_length(item.clone(), raw.len().try_into().ok()?, items, None, 1).ok()
    };
    match kind {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            cast_with_options(&list(item)?, kind, &CastOptions { safe: false, ..CastOptions::default() }).ok()
        }
        DataType::Map(entry, is_sorted) => {
            let entries = cast(&list(entry)?, &DataType::List(entry.clone())).ok()?;
            let (entry, offsets, entries, nulls) = entries.as_list::<i32>().clone().into_parts();
            Some(Arc::new(
                MapArray::try_new(entry, offsets, entries.as_struct().clone(), nulls, *is_sorted).ok()?,
            ))
        }
        DataType::Struct(fields) => {
            let raw: foldhash::HashMap<String, &RawValue> = serde_json::from_str(&json).ok()?;
            let members =
                fields.iter().map(|field| member(raw.get(field.name())?, field)).collect::<Option<_>>()?;
            Some(Arc::new(StructArray::try_new(fields.clone(), members, None).ok()?))
        }
        _ => None,
    }
}

fn in_utc(unit: TimeUnit) -> DataType {
    DataType::Timestamp(unit, Some("+00:00".into()))
}

/// The array, if each value is null or that of one typed field.
fn built(values: &[Value], kind: &DataType) -> Option<Result<ArrayRef, ArrowError>> {
    let Value::Typed(column, _) = values.iter().find(|value| **value != Value::Null)? else { return None };
    let encoded = values.iter().map(|value| match value {
        Value::Typed(own, values) if Arc::ptr_eq(own, column) => Some(&**values),
        other => (*other == Value::Null).then_some(encoding::NULL_VALUE),
    });
    let encoded = encoded.collect::<Option<Vec<_>>>().filter(|_| column.ty.data_type() == *kind)?;
    Some(crate::columns::arrow::array(&column.ty, kind, encoded.into_iter().flat_map(encoding::split)))
}

/// The array, if each value is null or an element of an array of the same kind.
fn gathered(values: &[Value], kind: &DataType) -> Option<Result<ArrayRef, ArrowError>> {
    let null = new_null_array(kind, 1);
    let (mut arrays, mut places) = (Vec::<&ArrayRef>::new(), Vec::with_capacity(values.len()));
    for value in values {
        let (array, index) = match value {
            Value::Null => (&null, 0),
            Value::Arrow(array, index) => (array, *index),
            _ => return None,
        };
        if !arrays.last().is_some_and(|last| Arc::ptr_eq(last, array)) {
            arrays.push(Some(array).filter(|array| is_same_kind(array.data_type(), kind))?);
        }
        places.push((arrays.len() - 1, index));
    }
    // The cast makes null of what does not fit, which is harmless only in the elements that are left out.
    let arrays = arrays.into_iter().map(|array| cast(array, kind).ok()).collect::<Option<Vec<_>>>()?;
    let gathered =
        arrow_select::interleave::interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places);
    let nulls = values.iter().filter(|value| value.is_null()).count();
    Some(gathered).filter(|array| !array.as_ref().is_ok_and(|array| array.logical_null_count() > nulls))
}
