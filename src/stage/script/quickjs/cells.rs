//! Between the cells of a row and the values of JavaScript.

use jiff::tz::TimeZone;
use rquickjs::function::{Constructor, This};
use rquickjs::{Coerced, Ctx, Exception, Function, IntoJs, Object, Result, Type};

use super::output::{self, Output};
use super::time;
use crate::message::shown;
use crate::rows::{Column, Value};

/// The largest integer up to which a JavaScript number holds them all.
const MAX_SAFE: u64 = (1 << 53) - 1;

/// A cell as a script sees it.
enum Typed<'v> {
    Null,
    Text(std::borrow::Cow<'v, str>),
    Integer(i64),
    Number(f64),
    Boolean(bool),
    /// In milliseconds since 1970.
    Date(i64),
    /// An array or an object.
    Json(String),
}

impl Typed<'_> {
    fn of(cell: &Value) -> Typed<'_> {
        if let Some(text) = cell.as_str() {
            return Typed::Text(text.into());
        }
        if let Some(time) = instant(cell) {
            return Typed::Date(time);
        }
        let Value::Json(json) = &*cell.plain() else {
            return cell.to_text().map_or(Typed::Null, Typed::Text);
        };
        match (json.parse::<i64>(), json.parse(), json.parse()) {
            (Ok(integer), ..) if integer.unsigned_abs() <= MAX_SAFE => Typed::Integer(integer),
            (_, Ok(number), _) if json.contains(['.', 'e', 'E']) => Typed::Number(number),
            // So long an integer is a key of some kind, and a number would lose its last digits.
            (_, Ok(_), _) => Typed::Text(json.clone().into()),
            (.., Ok(boolean)) => Typed::Boolean(boolean),
            _ => Typed::Json(json.clone()),
        }
    }
}

/// Kettle's name for the type of a cell.
pub fn type_name(cell: &Value) -> &'static str {
    match Typed::of(cell) {
        Typed::Null | Typed::Json(_) => "None",
        Typed::Text(_) => "String",
        Typed::Integer(_) => "Integer",
        Typed::Number(_) => "Number",
        Typed::Boolean(_) => "Boolean",
        Typed::Date(_) => "Date",
    }
}

pub struct Converter<'js> {
    ctx: Ctx<'js>,
    /// Taken before a column or a script can replace it.
    date: Constructor<'js>,
    get_time: Function<'js>,
}

impl<'js> Converter<'js> {
    pub fn new(ctx: &Ctx<'js>) -> Result<Self> {
        let date: Constructor = ctx.globals().get("Date")?;
        let get_time = date.get::<_, Object>("prototype")?.get("getTime")?;
        Ok(Converter { ctx: ctx.clone(), date, get_time })
    }

    /// Runs no code of a script.
    pub fn to_js(&self, column: &Column, cell: &Value) -> Result<rquickjs::Value<'js>> {
        let ctx = &self.ctx;
        match Typed::of(cell) {
            Typed::Null => rquickjs::Null.into_js(ctx),
            Typed::Text(text) if text.is_empty() && column.is_empty_null => rquickjs::Null.into_js(ctx),
            Typed::Text(text) => (&*text).into_js(ctx),
            Typed::Integer(integer) => integer.into_js(ctx),
            Typed::Number(number) => number.into_js(ctx),
            Typed::Boolean(boolean) => boolean.into_js(ctx),
            Typed::Date(time) => self.date.construct((time as f64,)),
            Typed::Json(json) => ctx.json_parse(json),
        }
    }

    /// Throws if the value does not fit the output's type.
    pub fn to_output(&self, value: rquickjs::Value<'js>, output: &Output) -> Result<Value> {
        let cell = self.to_cell(value.clone())?;
        let Some(ty) = output.ty.filter(|_| !value.type_of().is_void()) else { return Ok(cell) };
        let date = self.milliseconds(&value)?;
        // NaN, an invalid date and a function have no text, and fit no type.
        let text = match (cell.to_text(), date) {
            (Some(_), Some(_)) if ty == output::Type::Timestamp => return Ok(cell),
            (_, Some(time))
                if ty == output::Type::Date
                    && let Some(day) = output::day_of(time) =>
            {
                return Ok(day);
            }
            (Some(text), _) if let Some(fitted) = ty.parse(&text) => return Ok(fitted),
            (Some(text), _) => text.into_owned(),
            (None, _) => value.get::<Coerced<String>>()?.0,
        };
        let advice = match ty {
            output::Type::Date if date.is_some_and(f64::is_finite) => {
                "; for a time of day, declare it a timestamp"
            }
            output::Type::Decimal(..) if text.parse::<f64>().is_ok_and(f64::is_finite) => {
                "; round it with toFixed, or declare more digits"
            }
            _ => "",
        };
        let text = format!("the output `{}` is '{}', which is no {ty}{advice}", output.name, shown(&text));
        Err(Exception::throw_type(&self.ctx, &text))
    }

    /// The time of the value, if it is a `Date`.
    fn milliseconds(&self, value: &rquickjs::Value<'js>) -> Result<Option<f64>> {
        let is_date = value.as_object().is_some_and(|object| object.is_instance_of(&self.date));
        is_date.then(|| self.get_time.call((This(value.clone()),))).transpose()
    }

    fn to_cell(&self, value: rquickjs::Value<'js>) -> Result<Value> {
        if value.type_of() == Type::BigInt {
            return Ok(Value::Json(value.get::<Coerced<String>>()?.0));
        }
        if let Some(text) = value.as_string() {
            return Ok(Value::Text(text.to_string_lossy()?));
        }
        if let Some(milliseconds) = self.milliseconds(&value)? {
            return Ok(timestamp_cell(milliseconds).unwrap_or_default());
        }
        let json = self.ctx.json_stringify(value)?.map(|json| json.to_string()).transpose()?;
        Ok(match json {
            Some(json) if json.starts_with('"') => serde_json::from_str::<String>(&json).ok().into(),
            Some(json) if json != "null" => Value::Json(json),
            _ => Value::Null,
        })
    }
}

/// The time in a cell whose type is a date or a timestamp. One without a zone is local, as in Kettle.
#[cfg(feature = "parquet")]
fn instant(cell: &Value) -> Option<i64> {
    use arrow_array::cast::AsArray;
    use arrow_schema::{DataType, TimeUnit};

    use crate::columns::{Scalar, Type};

    if let Value::Typed(column, value) = cell
        && let Type::Scalar(Scalar::Date | Scalar::Timestamp(_)) = column.ty
    {
        let array = crate::columns::arrow::array(&column.ty, &column.ty.data_type(), [&**value].into_iter());
        return instant(&Value::Arrow(array.ok()?, 0));
    }
    let Value::Arrow(array, index) = cell else { return None };
    let DataType::Timestamp(_, zone @ Some(_)) = array.data_type() else {
        let local = array.data_type().is_temporal().then(|| cell.to_text())??.parse().ok()?;
        return time::milliseconds(local, &TimeZone::system());
    };
    let time =
        arrow_cast::cast(&array.slice(*index, 1), &DataType::Timestamp(TimeUnit::Millisecond, zone.clone()))
            .ok()?;
    let time = time.as_primitive::<arrow_array::types::TimestampMillisecondType>().iter().next()??;
    time::zoned(time as f64, &TimeZone::UTC).map(|_| time)
}

#[cfg(feature = "parquet")]
fn timestamp_cell(milliseconds: f64) -> Option<Value> {
    time::zoned(milliseconds, &TimeZone::UTC)?;
    let array = arrow_array::TimestampMillisecondArray::from(vec![milliseconds as i64]);
    Some(Value::Arrow(std::sync::Arc::new(array.with_timezone_utc()), 0))
}

#[cfg(not(feature = "parquet"))]
fn instant(_: &Value) -> Option<i64> {
    None
}

#[cfg(not(feature = "parquet"))]
fn timestamp_cell(milliseconds: f64) -> Option<Value> {
    Some(Value::Text(format!("{}Z", time::civil(milliseconds, &TimeZone::UTC)?)))
}
