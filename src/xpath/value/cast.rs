//! Casting between atomic types (Functions and Operators, section 17).

use std::sync::Arc;

use base64::Engine;

use super::{Atomic, AtomicType, Decimal, Duration, Moment, QName, Rounding, Text};
use crate::datatype::primitive::{self, Form, binary, float};
use crate::datatype::{NoScope, Scope, Version, WhiteSpace, trim};
use crate::message::shown;
use crate::xml::XML_NAMESPACE;
use crate::xml::chars::is_ncname;
use crate::xpath::error::fail;
use crate::xpath::{Error, Result};

/// Texts are read as XSD 1.1 does, which allows `+INF` and the year 0000. Saxon does the same.
pub(super) const VERSION: Version = Version::V1_1;

/// Reading a number takes time with the square of its length.
const MOST_DIGITS: usize = 20_000;

/// From the lexical space of `xs:double`.
#[inline]
pub fn parse_double(text: &str) -> Option<f64> {
    let text = trim(text);
    float::is_float_in(text, VERSION).then(|| float::value(text, Form::Double))
}

/// A name as it is written, with its namespace from `scope`.
pub fn resolve_qname(text: &str, scope: &dyn Scope) -> Result<QName> {
    let text = trim(text);
    let (prefix, local) = text.split_once(':').unwrap_or(("", text));
    if !is_ncname(local) || (local.len() < text.len() && !is_ncname(prefix)) {
        fail!("FOCA0002", "'{}' is not a valid name", shown(text));
    }
    let namespace = match scope.resolve_prefix(prefix) {
        _ if prefix == "xml" => XML_NAMESPACE,
        None if !prefix.is_empty() => fail!("FONS0004", "the prefix of '{}' is not declared", shown(text)),
        namespace => namespace.unwrap_or(""),
    };
    Ok(QName { prefix: prefix.to_owned(), namespace: namespace.to_owned(), local: local.to_owned() })
}

#[cold]
fn invalid(text: &str, target: AtomicType) -> Error {
    Error::new("FORG0001", format!("'{}' is not a valid {target}", shown(text)))
}

impl<'a> Atomic<'a> {
    /// The value of `target` that `raw` spells. `scope` gives a QName its namespace.
    pub fn parse(target: AtomicType, raw: Text<'a>, scope: &dyn Scope) -> Result<Atomic<'a>> {
        use AtomicType as T;
        let text = trim(&raw);
        let parsed = match target {
            T::String | T::Untyped | T::Any => return Ok(Atomic::Text(target, raw)),
            _ if text.len() > MOST_DIGITS && target.is(T::Decimal) => {
                fail!("FOCA0006", "a number may have {MOST_DIGITS} digits at most")
            }
            T::Decimal => Decimal::parse(text, Form::Decimal).map(Atomic::from),
            T::Integer => Decimal::parse(text, Form::Integer).map(|value| Atomic::Decimal(target, value)),
            T::Double => parse_double(text).map(Atomic::Double),
            T::Float => float::is_float_in(text, VERSION)
                .then(|| Atomic::Float(float::value(text, Form::Float) as f32)),
            T::Boolean => primitive::boolean(text).map(Atomic::Boolean),
            T::QName | T::Notation => match resolve_qname(text, scope) {
                Err(error) if error.code() != "FOCA0002" => return Err(error),
                name => name.ok().map(|name| Atomic::QName(target, Arc::new(name))),
            },
            T::Hex | T::Base64 => {
                parse_binary(text, target).map(|bytes| Atomic::Binary(target, Arc::new(bytes)))
            }
            T::Duration | T::YearMonthDuration | T::DayTimeDuration => parse_duration(text, target)?,
            _ => match target.calendar() {
                Some(calendar) => match primitive::Moment::parse_in(text, calendar, VERSION) {
                    Some(read) if read.zone_minutes.is_some() || target != T::DateTimeStamp => {
                        Some(Atomic::Moment(target, Moment::of(&read)?))
                    }
                    _ => None,
                },
                None if !target.accepts(&raw) => None,
                None if target.is_numeric() => {
                    Decimal::parse(text, Form::Integer).map(|it| Atomic::Decimal(target, it))
                }
                None => {
                    let spaces = if target == T::NormalizedString {
                        WhiteSpace::Replace
                    } else {
                        WhiteSpace::Collapse
                    };
                    Some(Atomic::Text(target, raw.map(|raw| spaces.apply(raw))))
                }
            },
        };
        parsed.ok_or_else(|| invalid(&raw, target))
    }

    /// `self cast as target`
    #[inline]
    pub fn cast(self, target: AtomicType) -> Result<Atomic<'a>> {
        match self {
            _ if self.ty() == target => Ok(self),
            Atomic::Text(ty, text) if ty != AtomicType::Uri && target != AtomicType::QName => {
                Atomic::parse(target, text, &NoScope)
            }
            _ => self.convert(target),
        }
    }

    fn convert(self, target: AtomicType) -> Result<Atomic<'a>> {
        use AtomicType as T;
        let is_number = self.is_numeric() || self.ty() == T::Boolean;
        Ok(match (&self, target.primitive()) {
            (_, T::String | T::Untyped) => return Atomic::parse(target, self.string(), &NoScope),
            (Atomic::Text(ty, text), T::QName) if ty.is(T::String) => {
                Atomic::parse(target, text.clone(), &NoScope)?
            }
            (_, T::Boolean) if is_number => self.truth()?.into(),
            (_, T::Double) if is_number => self.number().into(),
            (Atomic::Decimal(_, value), T::Float) => {
                Atomic::Float(value.to_string().parse().unwrap_or(f32::NAN))
            }
            (_, T::Float) if is_number => Atomic::Float(self.number() as f32),
            (_, T::Decimal) if is_number => self.convert_to_decimal(target)?,
            (Atomic::Duration(_, value), T::Duration) => Atomic::Duration(target, value.cut_to(target)),
            (Atomic::Binary(_, bytes), T::Hex | T::Base64) => Atomic::Binary(target, bytes.clone()),
            (Atomic::Moment(_, value), _) if target == T::DateTimeStamp && value.zone_minutes.is_none() => {
                return Err(invalid(&self.string(), target));
            }
            (Atomic::Moment(ty, value), _)
                if let Some(calendar) = target.calendar()
                    && (ty.is(T::DateTime) || (*ty == T::Date && target != T::Time)) =>
            {
                Atomic::Moment(target, value.cut_to(calendar))
            }
            _ => fail!("XPTY0004", "{} cannot be cast to {target}", self.describe()),
        })
    }

    fn convert_to_decimal(&self, target: AtomicType) -> Result<Atomic<'a>> {
        let value = match self {
            Atomic::Decimal(_, value) => Some(value.clone()),
            _ => Decimal::from_f64(self.number()),
        };
        let Some(value) = value else { fail!("FOCA0002", "{} is not an {target}", self.string()) };
        match target {
            AtomicType::Decimal => Ok(value.into()),
            AtomicType::Integer => Ok(Atomic::Decimal(target, value.round(0, Rounding::TowardsZero))),
            _ => Atomic::parse(target, value.round(0, Rounding::TowardsZero).to_string().into(), &NoScope),
        }
    }
}

fn parse_duration<'a>(text: &str, target: AtomicType) -> Result<Option<Atomic<'a>>> {
    let read = primitive::Duration::parse(text).filter(|_| target.accepts(text));
    read.map(|read| Ok(Atomic::Duration(target, Duration::of(&read)?))).transpose()
}

fn parse_binary(text: &str, target: AtomicType) -> Option<Vec<u8>> {
    if target == AtomicType::Hex {
        let octet = |index: usize| u8::from_str_radix(&text[2 * index..][..2], 16).ok();
        return (0..binary::octets(text, Form::Hex)?).map(octet).collect();
    }
    let mut digits = Vec::new();
    binary::write_base64(text, &mut digits);
    base64::engine::general_purpose::STANDARD.decode(digits).ok()
}
