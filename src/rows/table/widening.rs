//! The type of a column that gets values of several types.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};

use super::arrow::{element, ticks};
use crate::rows::Value;

/// Whether it is an integer that a double would round, or a time that nanoseconds in 64 bits cannot reach.
pub fn is_extreme(value: &Value) -> bool {
    let is_long = |integer: i64| integer.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
    match value {
        Value::Json(raw) => raw.parse().is_ok_and(is_long),
        Value::Arrow(array, index) => {
            element(array, *index).is_some_and(|(array, at)| match array.data_type() {
                DataType::Timestamp(unit, _) => ticks(array, at).is_some_and(|it| {
                    it.checked_mul(1000_i64.pow(TimeUnit::Nanosecond as u32 - *unit as u32)).is_none()
                }),
                _ => {
                    array.as_primitive_opt::<Int64Type>().is_some_and(|integers| is_long(integers.value(at)))
                }
            })
        }
        _ => false,
    }
}

/// As [`common`], for a column that may have [extreme values](is_extreme).
pub fn lossless(a: &DataType, b: &DataType, has_extremes: bool) -> DataType {
    match common(a, b) {
        DataType::Float64 | DataType::Timestamp(TimeUnit::Nanosecond, _) if has_extremes => DataType::Utf8,
        kind => kind,
    }
}

/// A type for a column that has values of both. Where no other fits, that is text.
pub fn common(a: &DataType, b: &DataType) -> DataType {
    match (a, b) {
        (DataType::Timestamp(own, zone), DataType::Timestamp(other, other_zone))
            if zone.is_some() == other_zone.is_some() =>
        {
            DataType::Timestamp(*own.max(other), if own < other { other_zone } else { zone }.clone())
        }
        _ if let Some(kind) = exact(a, b) => kind,
        _ if [a, b].iter().all(|kind| kind.is_floating() || kind.is_signed_integer()) => DataType::Float64,
        _ => DataType::Utf8,
    }
}

/// A type of the same kind that holds every value of both.
fn exact(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    let both = |is: fn(&DataType) -> bool| is(a) && is(b);
    let member = |a: &FieldRef, b: &FieldRef| {
        let field = Field::clone(a).with_data_type(exact(a.data_type(), b.data_type())?);
        Some(FieldRef::new(field.with_nullable(a.is_nullable() || b.is_nullable())))
    };
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if both(DataType::is_signed_integer) => Int64,
        _ if both(DataType::is_unsigned_integer) => UInt64,
        _ if both(DataType::is_string) => Utf8,
        _ if both(DataType::is_binary) => Binary,
        (Date32 | Date64, Date32 | Date64) => Date64,
        _ if let Some(((whole, scale), (other_whole, other_scale))) = digits(a).zip(digits(b)) => {
            let scale = scale.max(other_scale);
            match u8::try_from(whole.max(other_whole) + i16::from(scale)).ok()? {
                precision @ ..=38 => Decimal128(precision, scale),
                precision @ ..=76 => Decimal256(precision, scale),
                _ => return None,
            }
        }
        (List(a), List(b)) => List(member(a, b)?),
        (List(a) | LargeList(a), List(b) | LargeList(b)) => LargeList(member(a, b)?),
        (Struct(a), Struct(b)) if a.iter().map(|it| it.name()).eq(b.iter().map(|it| it.name())) => {
            Struct(a.iter().zip(b).map(|(a, b)| member(a, b)).collect::<Option<_>>()?)
        }
        (Dictionary(_, a), Dictionary(_, b)) => Dictionary(Int32.into(), exact(a, b)?.into()),
        _ => return None,
    })
}

/// How many digits a decimal has before and after its point.
fn digits(kind: &DataType) -> Option<(i16, i8)> {
    use DataType::*;
    match *kind {
        Decimal32(all, scale) | Decimal64(all, scale) | Decimal128(all, scale) | Decimal256(all, scale) => {
            Some((i16::from(all) - i16::from(scale), scale))
        }
        _ => None,
    }
}

/// Whether Arrow's cast between the two keeps a value's meaning, where the value fits.
pub fn is_same_kind(a: &DataType, b: &DataType) -> bool {
    exact(a, b).is_some() || matches!(common(a, b), DataType::Timestamp(..))
}

/// The array as another type of the same kind, if that holds each of its values.
pub fn narrowed(array: &ArrayRef, kind: &DataType) -> Option<ArrayRef> {
    let narrowed = cast(array, kind).ok().filter(|_| is_same_kind(array.data_type(), kind))?;
    (*cast(&narrowed, array.data_type()).ok()? == **array).then_some(narrowed)
}
