//! The types without parts: which texts fit each, and what values they stand for.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};

use crate::datatype::primitive::{Calendar, Decimal, Form, Moment, boolean, days_before, float};
use crate::datatype::{Version, WhiteSpace, trim};

/// The most that Parquet's usual readers take.
pub const MOST_DIGITS: u8 = 38;
const MICROS: i64 = 1_000_000;
const DAY: i64 = 86_400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    String(WhiteSpace),
    Boolean,
    /// True for an element that is there, and that can hold nothing.
    Presence,
    Int32,
    Int64,
    Double,
    /// With this many digits, and this many of them after the point.
    Decimal(u8, u8),
    Date,
    Time,
    /// With the zone of the values that name none.
    Timestamp(TimeZone),
}

/// The value of a text.
pub enum Datum<'t> {
    Null,
    String(Cow<'t, str>),
    Boolean(bool),
    /// An integer; or days since 1970; or microseconds since midnight, or since 1970 in UTC.
    Integer(i64),
    Double(f64),
    /// In units of the last digit.
    Decimal(i128),
}

impl Scalar {
    /// Text as it is written.
    pub const TEXT: Scalar = Scalar::String(WhiteSpace::Preserve);
    /// For decimals of which a schema does not say how long they are.
    pub const DECIMAL: Scalar = Scalar::Decimal(MOST_DIGITS, 10);

    /// `None` if the text is no value of this type, or could be one only if it were rounded or cut.
    #[inline]
    pub fn read<'t>(&self, raw: &'t str) -> Option<Datum<'t>> {
        match self {
            Scalar::String(white_space) => Some(Datum::String(white_space.apply(raw))),
            _ => self.read_trimmed(trim(raw)),
        }
    }

    #[inline]
    pub fn fits(&self, raw: &str) -> bool {
        matches!(self, Scalar::String(_)) || self.read_trimmed(trim(raw)).is_some()
    }

    fn read_trimmed<'t>(&self, text: &'t str) -> Option<Datum<'t>> {
        let units = |scale: u8| Decimal::parse(text, Form::Decimal)?.to_units(scale.into());
        let moment = |calendar| Moment::parse_in(text, calendar, Version::V1_1);
        Some(match self {
            Scalar::String(_) => Datum::String(text.into()),
            Scalar::Presence => text.is_empty().then_some(Datum::Boolean(true))?,
            _ if text.is_empty() => Datum::Null,
            Scalar::Boolean => Datum::Boolean(boolean(text)?),
            Scalar::Int32 => Datum::Integer(i32::try_from(units(0)?).ok()?.into()),
            Scalar::Int64 => Datum::Integer(units(0)?.try_into().ok()?),
            Scalar::Double => {
                let value = float::is_float_in(text, Version::V1_1).then(|| float::value(text, Form::Double));
                Datum::Double(value.filter(|value| !value.is_infinite() || text.ends_with("INF"))?)
            }
            &Scalar::Decimal(precision, scale) => {
                let number = Decimal::parse(text, Form::Decimal)?;
                let has_room = number.whole.len() <= usize::from(precision - scale);
                Datum::Decimal(number.to_units(scale.into()).filter(|_| has_room)?)
            }
            Scalar::Date => Datum::Integer(days(&moment(Calendar::Date)?)?),
            Scalar::Time => Datum::Integer(micros(&moment(Calendar::Time).filter(|it| !it.has_zone())?)?),
            Scalar::Timestamp(zone) => Datum::Integer(instant(&moment(Calendar::DateTime)?, zone)?),
        })
    }

    /// A type for a column that must hold `raw` too, which does not fit this one.
    pub fn wider_for(&self, raw: &str) -> Scalar {
        let number = Decimal::parse(trim(raw), Form::Decimal).filter(|_| self.digits().is_some());
        let fitted = number.map(|number| {
            let (own, needed) = (self.digits().map_or(0, |(_, scale)| scale.into()), number.fraction.len());
            // The next value may well be a little longer.
            let scale = if needed > own { needed + 4 } else { own };
            Scalar::Decimal(MOST_DIGITS, scale.min(MOST_DIGITS.into()) as u8)
        });
        fitted.filter(|wider| wider.fits(raw)).unwrap_or(Scalar::TEXT)
    }

    /// For an exact number, how many digits it may have before the point and after it.
    pub fn digits(&self) -> Option<(u8, u8)> {
        match *self {
            Scalar::Int32 => Some((10, 0)),
            Scalar::Int64 => Some((19, 0)),
            Scalar::Decimal(precision, scale) => Some((precision - scale, scale)),
            _ => None,
        }
    }

    /// A type of the same kind that holds the values of both, if there is one.
    pub fn common(&self, other: &Scalar) -> Option<Scalar> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Scalar::String(_), Scalar::String(_)) => Some(Scalar::TEXT),
            (Scalar::Int32 | Scalar::Int64, Scalar::Int32 | Scalar::Int64) => Some(Scalar::Int64),
            _ => {
                let ((whole, scale), (other_whole, other_scale)) = self.digits().zip(other.digits())?;
                let scale = scale.max(other_scale);
                Some(Scalar::Decimal((whole.max(other_whole) + scale).min(MOST_DIGITS), scale))
            }
        }
    }

    /// The value as ISO 8601 or JSON spells it.
    pub fn spell<'t>(&self, datum: Datum<'t>) -> Option<Cow<'t, str>> {
        let date =
            |days: i64| Date::constant(1970, 1, 1).checked_add(jiff::SignedDuration::from_hours(24 * days));
        let time = |micros: i64| Time::midnight() + jiff::SignedDuration::from_micros(micros);
        Some(Cow::Owned(match (datum, self) {
            (Datum::Null, _) => return None,
            (Datum::String(text), _) => return Some(text),
            (Datum::Boolean(value), _) => value.to_string(),
            (Datum::Integer(days), Scalar::Date) => date(days).ok()?.to_string(),
            (Datum::Integer(micros), Scalar::Time) => time(micros).to_string(),
            (Datum::Integer(micros), Scalar::Timestamp(_)) => {
                let (days, micros) = (micros.div_euclid(DAY * MICROS), micros.rem_euclid(DAY * MICROS));
                format!("{}T{}Z", date(days).ok()?, time(micros))
            }
            (Datum::Integer(value), _) => value.to_string(),
            (Datum::Double(value), _) => format!("{value:?}"),
            (Datum::Decimal(units), _) => {
                let scale = self.digits().map_or(0, |(_, scale)| scale.into());
                crate::xpath::Decimal::new(units, scale).to_string()
            }
        }))
    }
}

fn days_since_1970(year: i64, month: u8, day: u8) -> i64 {
    (days_before(year.into(), month) - days_before(1970, 1)) as i64 + i64::from(day) - 1
}

/// Few readers of tables know other years than these.
fn days(moment: &Moment) -> Option<i64> {
    (1..=9999).contains(&moment.year).then(|| days_since_1970(moment.year, moment.month, moment.day))
}

fn micros(moment: &Moment) -> Option<i64> {
    let (kept, rest) = moment.fraction.split_at(moment.fraction.len().min(6));
    let digits = kept.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    let fraction = digits * 10_i64.pow(6 - kept.len() as u32);
    rest.iter().all(|&digit| digit == b'0').then(|| i64::from(moment.second_of_day) * MICROS + fraction)
}

fn instant(moment: &Moment, zone: &TimeZone) -> Option<i64> {
    let local = days(moment)? * DAY * MICROS + micros(moment)?;
    let offset = match moment.zone_minutes {
        Some(minutes) => minutes * 60,
        None => {
            let day = Date::new(moment.year as i16, moment.month as i8, moment.day as i8).ok()?;
            let since_midnight = jiff::SignedDuration::from_secs(moment.second_of_day.into());
            let clock = day.to_datetime(Time::midnight()).checked_add(since_midnight).ok()?;
            match zone.to_ambiguous_timestamp(clock).offset() {
                AmbiguousOffset::Unambiguous { offset }
                | AmbiguousOffset::Gap { before: offset, .. }
                | AmbiguousOffset::Fold { before: offset, .. } => offset.seconds(),
            }
        }
    };
    let instant = local - i64::from(offset) * MICROS;
    // A day earlier is the year 0, which ISO 8601 still has. There is no spelling for a day later.
    (instant < days_since_1970(10_000, 1, 1) * DAY * MICROS).then_some(instant)
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Scalar::String(_) => "string",
            Scalar::Boolean | Scalar::Presence => "boolean",
            Scalar::Int32 => "int32",
            Scalar::Int64 => "int",
            Scalar::Double => "double",
            Scalar::Decimal(precision, scale) => return write!(f, "decimal({precision},{scale})"),
            Scalar::Date => "date",
            Scalar::Time => "time",
            Scalar::Timestamp(_) => "timestamp",
        })
    }
}

impl FromStr for Scalar {
    type Err = ();

    /// Takes a name in lower case and without spaces. Those of SQL and of scripts' outputs are known too.
    fn from_str(name: &str) -> Result<Scalar, ()> {
        Ok(match name {
            "string" | "text" => Scalar::TEXT,
            "boolean" | "bool" => Scalar::Boolean,
            "int32" => Scalar::Int32,
            "int" | "integer" | "int64" | "bigint" => Scalar::Int64,
            "double" | "number" => Scalar::Double,
            "decimal" => Scalar::DECIMAL,
            "date" => Scalar::Date,
            "time" => Scalar::Time,
            "timestamp" => Scalar::Timestamp(TimeZone::UTC),
            _ => {
                let digits =
                    name.strip_prefix("decimal(").and_then(|rest| rest.strip_suffix(')')).ok_or(())?;
                let (precision, scale) = digits.split_once(',').unwrap_or((digits, "0"));
                let (precision, scale) = precision.parse().ok().zip(scale.parse().ok()).ok_or(())?;
                let is_possible = (1..=MOST_DIGITS).contains(&precision) && scale <= precision;
                is_possible.then_some(Scalar::Decimal(precision, scale)).ok_or(())?
            }
        })
    }
}
