//! From encoded values to Arrow arrays.
//!
//! A struct may have thousands of members, of which a document uses few. So a member is not told of the rows that
//! lack it: it fills those in at once when its next value comes.

use std::sync::Arc;

use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int32Builder, Int64Builder,
    NullBufferBuilder, StringBuilder,
};
use arrow_array::{ArrayRef, ListArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use super::encoding::{Encoded, decode};
use super::scalar::{Datum, Scalar};
use super::types::Type;

impl Type {
    pub fn data_type(&self) -> DataType {
        match self {
            Type::Scalar(ty) => scalar_type(ty),
            Type::Xml => DataType::Utf8,
            Type::Tokens(item) => DataType::new_list(scalar_type(item), true),
            Type::List(item) => DataType::new_list(item.data_type(), true),
            Type::Struct(it) => DataType::Struct(
                it.members.iter().map(|it| Field::new(&it.name, it.ty.data_type(), true)).collect(),
            ),
        }
    }
}

fn scalar_type(ty: &Scalar) -> DataType {
    match *ty {
        Scalar::String(_) => DataType::Utf8,
        Scalar::Boolean | Scalar::Presence => DataType::Boolean,
        Scalar::Int32 => DataType::Int32,
        Scalar::Int64 => DataType::Int64,
        Scalar::Double => DataType::Float64,
        Scalar::Decimal(precision, scale) => DataType::Decimal128(precision, scale as i8),
        Scalar::Date => DataType::Date32,
        Scalar::Time => DataType::Time64(TimeUnit::Microsecond),
        Scalar::Timestamp(_) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
    }
}

/// An array of `values`, which must fit `ty`. `kind` is its [`Type::data_type`].
pub fn array<'v>(
    ty: &Type,
    kind: &DataType,
    values: impl Iterator<Item = &'v [u8]>,
) -> Result<ArrayRef, ArrowError> {
    let (mut builder, mut rows) = (Builder::new(ty), 0);
    for value in values {
        match (ty, decode(value)) {
            (Type::List(_), Encoded::Group(items)) => {
                items.for_each(|(_, item)| builder.put(rows, decode(item)))
            }
            (_, Encoded::Null) => {}
            (_, value) => builder.put(rows, value),
        }
        rows += 1;
    }
    builder.finish(rows, kind)
}

enum Builder<'t> {
    Scalars(&'t Scalar, Scalars),
    /// `starts` has the place in `items` of each row's first. `valid` is there for a list that is one text.
    List {
        items: Box<Builder<'t>>,
        starts: Vec<i32>,
        count: usize,
        valid: Option<NullBufferBuilder>,
    },
    /// A member's builder is made when its first value comes.
    Struct {
        ty: &'t super::Struct,
        members: Vec<Option<Builder<'t>>>,
        valid: NullBufferBuilder,
    },
}

enum Scalars {
    String(StringBuilder),
    Boolean(BooleanBuilder),
    Int32(Int32Builder),
    Int64(Int64Builder),
    Double(Float64Builder),
    Decimal(Decimal128Builder),
}

/// Runs `$body` with `$builder` bound to whichever builder `$scalars` holds.
macro_rules! each_kind {
    ($scalars:expr, $builder:ident => $body:expr) => {
        match $scalars {
            Scalars::String($builder) => $body,
            Scalars::Boolean($builder) => $body,
            Scalars::Int32($builder) => $body,
            Scalars::Int64($builder) => $body,
            Scalars::Double($builder) => $body,
            Scalars::Decimal($builder) => $body,
        }
    };
}

impl Scalars {
    #[inline]
    fn pad(&mut self, rows: usize) {
        each_kind!(self, builder => if builder.len() < rows { builder.append_nulls(rows - builder.len()) });
    }
}

impl<'t> Builder<'t> {
    fn new(ty: &'t Type) -> Self {
        static TEXT: Scalar = Scalar::TEXT;
        let list = |items: Builder<'t>, valid| Builder::List {
            items: items.into(),
            starts: Vec::new(),
            count: 0,
            valid,
        };
        match ty {
            Type::Scalar(ty) => Builder::of_scalars(ty),
            Type::Xml => Builder::of_scalars(&TEXT),
            Type::Tokens(item) => list(Builder::of_scalars(item), Some(NullBufferBuilder::new(0))),
            Type::List(item) => list(Builder::new(item), None),
            Type::Struct(ty) => {
                let members = ty.members.iter().map(|_| None).collect();
                Builder::Struct { ty, members, valid: NullBufferBuilder::new(0) }
            }
        }
    }

    fn of_scalars(ty: &'t Scalar) -> Self {
        let scalars = match ty {
            Scalar::String(_) => Scalars::String(StringBuilder::with_capacity(0, 0)),
            Scalar::Boolean | Scalar::Presence => Scalars::Boolean(BooleanBuilder::with_capacity(0)),
            Scalar::Int32 | Scalar::Date => Scalars::Int32(Int32Builder::with_capacity(0)),
            Scalar::Int64 | Scalar::Time | Scalar::Timestamp(_) => {
                Scalars::Int64(Int64Builder::with_capacity(0))
            }
            Scalar::Double => Scalars::Double(Float64Builder::with_capacity(0)),
            Scalar::Decimal(..) => Scalars::Decimal(Decimal128Builder::with_capacity(0)),
        };
        Builder::Scalars(ty, scalars)
    }

    /// Gives `row` its value or, in a list of elements, one more item. The rows must come in order.
    fn put(&mut self, row: usize, value: Encoded) {
        match (self, value) {
            (Builder::Scalars(ty, scalars), Encoded::Text(text)) => {
                scalars.pad(row);
                match (scalars, ty.read(text)) {
                    (Scalars::String(out), Some(Datum::String(text))) => out.append_value(text),
                    (Scalars::Boolean(out), Some(Datum::Boolean(value))) => out.append_value(value),
                    (Scalars::Int32(out), Some(Datum::Integer(value))) => out.append_value(value as i32),
                    (Scalars::Int64(out), Some(Datum::Integer(value))) => out.append_value(value),
                    (Scalars::Double(out), Some(Datum::Double(value))) => out.append_value(value),
                    (Scalars::Decimal(out), Some(Datum::Decimal(units))) => out.append_value(units),
                    _ => {}
                }
            }
            (Builder::List { items, starts, count, valid: None }, item) => {
                starts.resize(row + 1, *count as i32);
                items.put(*count, item);
                *count += 1;
            }
            (Builder::List { items, starts, count, valid: Some(valid) }, Encoded::Text(text)) => {
                starts.resize(row + 1, *count as i32);
                mark_valid(valid, row);
                for item in text.split_ascii_whitespace() {
                    items.put(*count, Encoded::Text(item));
                    *count += 1;
                }
            }
            (Builder::Struct { ty, members, valid }, Encoded::Group(entries)) => {
                mark_valid(valid, row);
                for (number, value) in entries {
                    members[number]
                        .get_or_insert_with(|| Builder::new(&ty.members[number].ty))
                        .put(row, decode(value));
                }
            }
            _ => {}
        }
    }

    fn finish(self, rows: usize, kind: &DataType) -> Result<ArrayRef, ArrowError> {
        let nulls = |mut valid: NullBufferBuilder| {
            pad_with_nulls(&mut valid, rows);
            valid.finish()
        };
        Ok(match (self, kind) {
            (Builder::Scalars(_, mut scalars), _) => {
                scalars.pad(rows);
                let array = each_kind!(&mut scalars, builder => ArrayBuilder::finish(builder));
                if array.data_type() == kind {
                    return Ok(array);
                }
                arrow_array::make_array(array.to_data().into_builder().data_type(kind.clone()).build()?)
            }
            (Builder::List { items, mut starts, count, valid }, DataType::List(item)) => {
                starts.resize(rows + 1, count as i32);
                let (offsets, items) =
                    (OffsetBuffer::new(starts.into()), items.finish(count, item.data_type())?);
                Arc::new(ListArray::try_new(item.clone(), offsets, items, valid.and_then(nulls))?)
            }
            (Builder::Struct { ty, members, valid }, DataType::Struct(fields)) => {
                let members =
                    members.into_iter().zip(&ty.members).zip(fields).map(|((builder, member), field)| {
                        builder.unwrap_or_else(|| Builder::new(&member.ty)).finish(rows, field.data_type())
                    });
                Arc::new(StructArray::try_new(
                    fields.clone(),
                    members.collect::<Result<_, _>>()?,
                    nulls(valid),
                )?)
            }
            _ => return Err(ArrowError::SchemaError(format!("a column of documents cannot become {kind}"))),
        })
    }
}

#[inline]
fn pad_with_nulls(valid: &mut NullBufferBuilder, rows: usize) {
    if valid.len() < rows {
        valid.append_n_nulls(rows - valid.len());
    }
}

#[inline]
fn mark_valid(valid: &mut NullBufferBuilder, row: usize) {
    pad_with_nulls(valid, row);
    valid.append_non_null();
}
