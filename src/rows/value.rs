//! The value of one cell.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::columns::{self, encoding};

/// How a text format holds bytes that are not UTF-8. No XML document starts this way.
const BASE64_PREFIX: &str = "data:;base64,";

/// A cell, in the form that its source had it, so that it comes out as it went in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Null,
    Text(String),
    Bytes(Vec<u8>),
    /// A number, a boolean, an array or an object, as JSON text.
    Json(String),
    /// The [encoded](encoding) value of a typed field. In a row that stands for several records, one for each.
    #[serde(skip)]
    Typed(Arc<columns::Column>, Box<[u8]>),
    /// One element of an Arrow array.
    #[cfg(feature = "parquet")]
    #[serde(skip)]
    Arrow(arrow_array::ArrayRef, usize),
}

impl Value {
    /// The same value as any variant but `Typed` and `Arrow`.
    pub fn plain(&self) -> Cow<'_, Value> {
        if let Value::Typed(column, value) = self {
            return Cow::Owned(match column.ty.spell(value, false) {
                Some((json, true)) => Value::Json(json.into()),
                text => text.map(|(text, _)| text.into_owned()).into(),
            });
        }
        #[cfg(feature = "parquet")]
        if let Value::Arrow(array, index) = self {
            return Cow::Owned(super::table::arrow::plain(array, *index));
        }
        Cow::Borrowed(self)
    }

    pub fn is_null(&self) -> bool {
        match self {
            #[cfg(feature = "parquet")]
            Value::Arrow(array, index) => super::table::arrow::element(array, *index).is_none(),
            Value::Typed(_, value) => encoding::is_null(value) && self.count() == 1,
            value => matches!(value, Value::Null),
        }
    }

    /// Whether it is an element of an Arrow array, and so must be made [plain](Self::plain) to be serialized.
    pub fn is_arrow(&self) -> bool {
        !matches!(self, Value::Null | Value::Text(_) | Value::Bytes(_) | Value::Json(_) | Value::Typed(..))
    }

    /// How many records it has a value for.
    pub(crate) fn count(&self) -> usize {
        if let Value::Typed(_, values) = self { encoding::split(values).count() } else { 1 }
    }

    /// The value, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            #[cfg(feature = "parquet")]
            Value::Arrow(array, index) => super::table::arrow::text(array, *index),
            _ => None,
        }
    }

    /// The value, if it is binary.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Value::Bytes(bytes) => Some(bytes),
            #[cfg(feature = "parquet")]
            Value::Arrow(array, index) => super::table::arrow::bytes(array, *index),
            _ => None,
        }
    }

    /// The bytes of a string or of a binary value.
    pub fn raw(&self) -> Option<&[u8]> {
        self.as_str().map(str::as_bytes).or_else(|| self.as_bytes())
    }

    /// The value as a CSV cell would hold it. `None` if it is null.
    pub fn to_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Value::Null => None,
            Value::Text(text) | Value::Json(text) => Some(text.into()),
            Value::Typed(column, value) => column.ty.spell(value, false).map(|(text, _)| text),
            Value::Bytes(bytes) => Some(match simdutf8::basic::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => format!("{BASE64_PREFIX}{}", STANDARD.encode(bytes)).into(),
            }),
            #[cfg(feature = "parquet")]
            Value::Arrow(..) => match self.as_str() {
                Some(text) => Some(text.into()),
                None => self.plain().to_text().map(|text| text.into_owned().into()),
            },
        }
    }

    /// Undoes what [`Self::to_text`] does to bytes that are not UTF-8.
    pub(super) fn restore_bytes(&mut self) {
        let encoded = self.as_str().and_then(|text| text.strip_prefix(BASE64_PREFIX));
        if let Some(Ok(bytes)) = encoded.map(|encoded| STANDARD.decode(encoded)) {
            *self = Value::Bytes(bytes);
        }
    }

    /// Whether it is bytes that are not UTF-8, as such or as a text format holds them.
    pub(super) fn is_undecoded(&self) -> bool {
        self.to_text().is_some_and(|text| text.starts_with(BASE64_PREFIX))
    }

    /// Text if `bytes` are UTF-8.
    pub(super) fn from_bytes(bytes: &[u8]) -> Value {
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => Value::Text(text.into()),
            Err(_) => Value::Bytes(bytes.into()),
        }
    }

    /// Roughly how many bytes it takes.
    pub(super) fn weight(&self) -> usize {
        let length = match self {
            Value::Json(text) => text.len(),
            Value::Typed(_, values) => values.len(),
            _ => self.raw().map_or(0, <[u8]>::len),
        };
        size_of::<Value>() + length
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.into())
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Value {
        Value::Json(number.to_string())
    }
}

impl From<Option<String>> for Value {
    fn from(text: Option<String>) -> Value {
        text.map_or(Value::Null, Value::Text)
    }
}
