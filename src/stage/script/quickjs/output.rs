//! A variable that becomes a column, and the type that may be declared for it.

use std::fmt;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::time;
use crate::message::shown;
use crate::rows::{Column, Value};

const MOST_DIGITS: u8 = 38;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    /// A day of the calendar.
    Date,
    Timestamp,
    /// With this many digits, and this many of them after the point.
    Decimal(u8, u8),
}

const TYPES: [(&str, Type); 6] = [
    ("string", Type::String),
    ("integer", Type::Integer),
    ("number", Type::Number),
    ("boolean", Type::Boolean),
    ("date", Type::Date),
    ("timestamp", Type::Timestamp),
];

pub struct Output {
    pub name: String,
    /// Without one, a target goes by the values.
    pub ty: Option<Type>,
}

impl Output {
    /// Each is `name` or `name:type`. A list that was split at its commas has `decimal(P,S)` in two pieces.
    pub fn parse_all(pieces: &[String]) -> Result<Vec<Output>, String> {
        let outputs = pieces.chunk_by(|piece, _| piece.contains('(') && !piece.contains(')'));
        outputs.map(|pieces| Output::parse(&pieces.join(","))).collect()
    }

    fn parse(text: &str) -> Result<Output, String> {
        let Some((name, ty)) = text.split_once(':') else {
            return Ok(Output { name: text.trim().into(), ty: None });
        };
        match Type::named(&ty.replace(' ', "").to_ascii_lowercase()) {
            Some(ty) => Ok(Output { name: name.trim().into(), ty: Some(ty) }),
            None => Err(format!(
                "the output `{}` has an unknown type; expected one of {}, or decimal(P,S) with up to {MOST_DIGITS} digits",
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

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            _ => f.write_str(TYPES.iter().find(|(_, ty)| ty == self).map_or("", |(name, _)| name)),
        }
    }
}

impl Type {
    fn named(name: &str) -> Option<Type> {
        let Some(digits) = name.strip_prefix("decimal(") else {
            return TYPES.iter().find(|(known, _)| *known == name).map(|&(_, ty)| ty);
        };
        let (precision, scale) = digits.strip_suffix(')')?.split_once(',')?;
        let (precision, scale) = (precision.parse().ok()?, scale.parse().ok()?);
        ((1..=MOST_DIGITS).contains(&precision) && scale <= precision)
            .then_some(Type::Decimal(precision, scale))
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
            (Type::Date, text) => {
                return text.parse().ok().filter(|day: &Date| day.to_string() == text).map(day_cell);
            }
            (Type::Decimal(precision, scale), text) => return decimal_cell(text, precision, scale),
            (Type::Timestamp, _) => return None,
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
            Type::Date => DataType::Date32,
            Type::Decimal(precision, scale) => DataType::Decimal128(precision, scale.cast_signed()),
            Type::Timestamp => DataType::Timestamp(TimeUnit::Millisecond, Some("+00:00".into())),
        }
    }
}

/// The cell for the day that starts at this time: on the local clock, as `str2date` makes it, or else in UTC, as
/// `new Date("2024-01-31")` does.
pub fn day_of(milliseconds: f64) -> Option<Value> {
    [TimeZone::system(), TimeZone::UTC].iter().find_map(|zone| {
        let day = time::civil(milliseconds, zone)?.date();
        (time::milliseconds(day.into(), zone)? == milliseconds as i64).then(|| day_cell(day))
    })
}

fn day_cell(day: Date) -> Value {
    #[cfg(feature = "parquet")]
    {
        let days = day.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24;
        Value::Arrow(std::sync::Arc::new(arrow_array::Date32Array::from(vec![days as i32])), 0)
    }
    #[cfg(not(feature = "parquet"))]
    Value::Text(day.to_string())
}

/// `None` if the text is no number, or if a digit would be lost.
fn decimal_cell(text: &str, precision: u8, scale: u8) -> Option<Value> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction =
        Some(fraction.trim_end_matches('0')).filter(|it| it.bytes().all(|digit| digit.is_ascii_digit()))?;
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = i32::from(exponent.parse::<i16>().ok()?) + i32::from(scale) - fraction.len() as i32;
    let factor = 10_i128.checked_pow(shift.unsigned_abs())?;
    let units =
        if shift >= 0 { digits.checked_mul(factor) } else { (digits % factor == 0).then(|| digits / factor) };
    let units = units.filter(|units| units.unsigned_abs() < 10_u128.pow(precision.into()))?;
    #[cfg(feature = "parquet")]
    {
        let array = arrow_array::Decimal128Array::from(vec![units])
            .with_precision_and_scale(precision, scale.cast_signed());
        Some(Value::Arrow(std::sync::Arc::new(array.ok()?), 0))
    }
    #[cfg(not(feature = "parquet"))]
    {
        let digits = format!("{:01$}", units.unsigned_abs(), usize::from(scale) + 1);
        let (whole, fraction) = digits.split_at(digits.len() - usize::from(scale));
        Some(Value::Json(
            format!("{}{whole}.{fraction}", if units < 0 { "-" } else { "" }).trim_end_matches('.').into(),
        ))
    }
}
