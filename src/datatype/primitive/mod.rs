//! The lexical spaces and value spaces of the built-in atomic types. Texts arrive trimmed.

pub mod binary;
mod decimal;
mod duration;
pub mod float;
mod moment;
pub mod name;
pub mod uri;

pub use decimal::Decimal;
pub use duration::Duration;
pub use moment::{Calendar, Instant, Moment, days_before, days_in_month};

/// A lexical space: that of a primitive type, or of a built-in type that narrows one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    String,
    Language,
    Nmtoken,
    Name,
    NcName,
    Id,
    IdRef,
    Entity,
    Boolean,
    Decimal,
    Integer,
    Float,
    Double,
    Duration,
    DayTimeDuration,
    YearMonthDuration,
    Moment(Calendar),
    Hex,
    Base64,
    Uri,
    QName,
    Notation,
}

impl Form {
    /// A byte for its primitive type. Values of different primitive types are never equal.
    pub fn primitive(self) -> u8 {
        use Form::*;
        match self {
            String | Language | Nmtoken | Name | NcName | Id | IdRef | Entity => b's',
            Boolean => b'b',
            Decimal | Integer => b'n',
            Float => b'f',
            Double => b'd',
            Duration | DayTimeDuration | YearMonthDuration => b'p',
            Moment(calendar) => b'0' + calendar as u8,
            Hex => b'x',
            Base64 => b'B',
            Uri => b'u',
            QName => b'q',
            Notation => b'N',
        }
    }

    /// Whether its values are their normalised texts.
    pub fn is_text(self) -> bool {
        self == Form::Uri || self.primitive() == Form::String.primitive()
    }

    pub fn is_number(self) -> bool {
        matches!(self, Form::Decimal | Form::Integer | Form::Float | Form::Double)
    }

    pub fn is_duration(self) -> bool {
        self.primitive() == Form::Duration.primitive()
    }

    pub fn is_ordered(self) -> bool {
        self.is_number() || self.is_duration() || matches!(self, Form::Moment(_))
    }
}

#[inline]
pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// The digits that `bytes` starts with, and the rest.
#[inline(always)]
fn split_digits(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(bytes.len()))
}

/// Whether `bytes` starts with a minus sign, and what follows either sign.
#[inline(always)]
fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, bytes),
    }
}

/// The digits after a point, without trailing zeros, and the rest. A point needs a digit after it.
#[inline(always)]
fn split_fraction(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let [b'.', after @ ..] = bytes else { return Some((&[], bytes)) };
    let (digits, rest) = split_digits(after);
    (!digits.is_empty()).then(|| (without_trailing_zeros(digits), rest))
}

#[inline(always)]
fn without_trailing_zeros(mut digits: &[u8]) -> &[u8] {
    while let [rest @ .., b'0'] = digits {
        digits = rest;
    }
    digits
}

/// The value of some digits. The years of dates and the parts of durations are limited to 64
/// bits, as the specification allows (5.4).
fn whole_number(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0_u64, |value, digit| value.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}
