//! A variable that becomes a column, and the type that may be declared for it.

use crate::message::shown;
use crate::rows::{Column, Value};

/// Kettle's types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Date,
}

const TYPES: [(&str, Type); 5] = [
    ("string", Type::String),
    ("integer", Type::Integer),
    ("number", Type::Number),
    ("boolean", Type::Boolean),
    ("date", Type::Date),
];

pub struct Output {
    pub name: String,
    /// Without one, a target goes by the values.
    pub ty: Option<Type>,
}

impl Output {
    /// `name` or `name:type`.
    pub fn parse(text: &str) -> Result<Output, String> {
        let Some((name, ty)) = text.split_once(':') else {
            return Ok(Output { name: text.trim().into(), ty: None });
        };
        match TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(ty.trim())) {
            Some(&(_, ty)) => Ok(Output { name: name.trim().into(), ty: Some(ty) }),
            None => Err(format!(
                "the output `{}` has an unknown type; expected one of {}",
                shown(text),
                TYPES.map(|(name, _)| name).join(", ")
            )),
        }
    }

    pub fn column(&self) -> Column {
        Column {
            #[cfg(feature = "parquet")]
            field: self.ty.map(|ty| arrow_schema::Field::new(&self.name, ty.arrow(), true).into()),
            ..Column::new(&self.name)
        }
    }
}

impl Type {
    pub fn name(self) -> &'static str {
        TYPES.iter().find(|(_, ty)| *ty == self).map_or("", |(name, _)| name)
    }

    /// The cell for a value with this text, if the type has such a value. Fields and CSV cells are all
    /// text, so a string counts as what it spells.
    pub fn parse(self, text: &str) -> Option<Value> {
        let json = match (self, text.trim()) {
            (Type::String, _) => return Some(text.into()),
            (_, "") => return Some(Value::Null),
            (Type::Integer, text) => {
                let whole =
                    text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|it| it == b'0'));
                whole.map_or(text, |(whole, _)| whole).parse::<i64>().ok()?.to_string()
            }
            (Type::Number, text) => match text.parse().ok().filter(|it: &f64| it.is_finite())? {
                // Written out, it would be taken for a long integer.
                large if large.abs() >= 1e15 => format!("{large:e}"),
                number => number.to_string(),
            },
            (Type::Boolean, text) => text.parse::<bool>().ok()?.to_string(),
            (Type::Date, _) => return None,
        };
        Some(Value::Json(json))
    }

    #[cfg(feature = "parquet")]
    fn arrow(self) -> arrow_schema::DataType {
        use arrow_schema::{DataType, TimeUnit};
        match self {
            Type::String => DataType::Utf8,
            Type::Integer => DataType::Int64,
            Type::Number => DataType::Float64,
            Type::Boolean => DataType::Boolean,
            Type::Date => DataType::Timestamp(TimeUnit::Millisecond, Some("+00:00".into())),
        }
    }
}
