//! An atomic value, and its text.

use std::fmt::{Display, LowerExp};
use std::sync::Arc;

use base64::Engine;

use super::{AtomicType, Decimal, Duration, Moment, Text};
use crate::message::shown;
use crate::xpath::Result;
use crate::xpath::error::fail;

/// Where a variant serves several types, it says which.
#[derive(Clone, Debug)]
pub enum Atomic<'a> {
    /// A string of any kind, an `xs:untypedAtomic` or an `xs:anyURI`.
    Text(AtomicType, Text<'a>),
    Boolean(bool),
    /// An `xs:decimal`, or an integer of any kind.
    Decimal(AtomicType, Decimal),
    Float(f32),
    Double(f64),
    Duration(AtomicType, Duration),
    Moment(AtomicType, Moment),
    Binary(AtomicType, Arc<Vec<u8>>),
    /// An `xs:QName` or an `xs:NOTATION`.
    QName(AtomicType, Arc<QName>),
}

/// Two are equal whatever their prefixes.
#[derive(Clone, Debug, Default)]
pub struct QName {
    pub prefix: String,
    pub namespace: String,
    pub local: String,
}

impl<'a> Atomic<'a> {
    #[inline]
    pub fn untyped(text: impl Into<Text<'a>>) -> Self {
        Atomic::Text(AtomicType::Untyped, text.into())
    }

    pub fn uri(text: impl Into<Text<'a>>) -> Self {
        Atomic::Text(AtomicType::Uri, text.into())
    }

    #[inline]
    pub fn ty(&self) -> AtomicType {
        match *self {
            Atomic::Boolean(_) => AtomicType::Boolean,
            Atomic::Float(_) => AtomicType::Float,
            Atomic::Double(_) => AtomicType::Double,
            Atomic::Text(ty, _)
            | Atomic::Decimal(ty, _)
            | Atomic::Duration(ty, _)
            | Atomic::Moment(ty, _)
            | Atomic::Binary(ty, _)
            | Atomic::QName(ty, _) => ty,
        }
    }

    #[inline]
    pub fn is_untyped(&self) -> bool {
        matches!(self, Atomic::Text(AtomicType::Untyped, _))
    }

    #[inline]
    pub fn is_numeric(&self) -> bool {
        matches!(self, Atomic::Decimal(..) | Atomic::Float(_) | Atomic::Double(_))
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Atomic::Float(_) | Atomic::Double(_)) && self.number().is_nan()
    }

    /// `fn:number`
    #[inline]
    pub fn number(&self) -> f64 {
        match self {
            Atomic::Double(value) => *value,
            Atomic::Decimal(_, value) => value.to_f64(),
            Atomic::Float(value) => (*value).into(),
            Atomic::Boolean(value) => u8::from(*value).into(),
            Atomic::Text(ty, text) if *ty != AtomicType::Uri => super::parse_double(text).unwrap_or(f64::NAN),
            _ => f64::NAN,
        }
    }

    /// The effective boolean value.
    #[inline]
    pub fn truth(&self) -> Result<bool> {
        match self {
            Atomic::Boolean(value) => Ok(*value),
            Atomic::Text(_, text) => Ok(!text.is_empty()),
            Atomic::Decimal(_, value) => Ok(!value.is_zero()),
            Atomic::Float(_) | Atomic::Double(_) => Ok(self.number() != 0.0 && !self.is_nan()),
            _ => fail!("FORG0006", "{} is neither true nor false", self.describe()),
        }
    }

    /// The canonical text, as a cast to `xs:string` gives it.
    #[inline]
    pub fn string(&self) -> Text<'a> {
        match self {
            Atomic::Text(_, text) => text.clone(),
            Atomic::Boolean(value) => if *value { "true" } else { "false" }.into(),
            _ => self.format().into(),
        }
    }

    /// As [`Self::string`], but a number is written as XPath 1.0 does: never with an exponent.
    pub fn string_in_1_0(&self) -> Text<'a> {
        match *self {
            Atomic::Double(value) if value.is_infinite() => {
                if value < 0.0 { "-Infinity" } else { "Infinity" }.into()
            }
            // The addition turns a negative zero into a positive one.
            Atomic::Double(value) => (value + 0.0).to_string().into(),
            _ => self.string(),
        }
    }

    fn format(&self) -> String {
        match self {
            Atomic::Text(..) | Atomic::Boolean(_) => self.string().to_string(),
            Atomic::Decimal(_, value) => value.to_string(),
            Atomic::Float(value) => format_float(value, (1e-6..1e6).contains(&value.abs()) || *value == 0.0),
            Atomic::Double(value) => format_float(value, (1e-6..1e6).contains(&value.abs()) || *value == 0.0),
            Atomic::Duration(ty, value) => value.format(*ty),
            Atomic::Moment(ty, value) => {
                ty.calendar().map(|calendar| value.format(calendar)).unwrap_or_default()
            }
            Atomic::Binary(AtomicType::Hex, bytes) => {
                bytes.iter().map(|byte| format!("{byte:02X}")).collect()
            }
            Atomic::Binary(_, bytes) => base64::engine::general_purpose::STANDARD.encode(&**bytes),
            Atomic::QName(_, name) if name.prefix.is_empty() => name.local.clone(),
            Atomic::QName(_, name) => format!("{}:{}", name.prefix, name.local),
        }
    }

    /// How a message refers to it.
    pub fn describe(&self) -> String {
        match self.ty() {
            AtomicType::Untyped => format!("'{}'", shown(&self.string())),
            ty => format!("the {ty} '{}'", shown(&self.string())),
        }
    }

    /// A copy that shares no counter with this value, so that threads do not contend for it.
    #[inline]
    pub fn borrowed(&'a self) -> Atomic<'a> {
        match self {
            Atomic::Text(ty, text) => Atomic::Text(*ty, Text::Borrowed(text)),
            _ => self.clone(),
        }
    }

    pub fn into_owned(self) -> Atomic<'static> {
        match self {
            Atomic::Text(ty, text) => Atomic::Text(ty, text.into_owned()),
            Atomic::Boolean(value) => Atomic::Boolean(value),
            Atomic::Decimal(ty, value) => Atomic::Decimal(ty, value),
            Atomic::Float(value) => Atomic::Float(value),
            Atomic::Double(value) => Atomic::Double(value),
            Atomic::Duration(ty, value) => Atomic::Duration(ty, value),
            Atomic::Moment(ty, value) => Atomic::Moment(ty, value),
            Atomic::Binary(ty, value) => Atomic::Binary(ty, value),
            Atomic::QName(ty, value) => Atomic::QName(ty, value),
        }
    }
}

fn format_float(value: impl Display + LowerExp, is_plain: bool) -> String {
    if is_plain {
        return value.to_string();
    }
    let text = format!("{value:e}");
    match text.split_once('e') {
        Some((digits, exponent)) if digits.contains('.') => format!("{digits}E{exponent}"),
        Some((digits, exponent)) => format!("{digits}.0E{exponent}"),
        None => text.replace("inf", "INF"),
    }
}

macro_rules! atomic_from {
    ($($source:ty: $value:ident => $atomic:expr,)+) => {
        $(impl<'a> From<$source> for Atomic<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $atomic
            }
        })+
    };
}

atomic_from! {
    bool: value => Atomic::Boolean(value),
    i64: value => Atomic::Decimal(AtomicType::Integer, value.into()),
    usize: value => (value as i64).into(),
    f64: value => Atomic::Double(value),
    Decimal: value => Atomic::Decimal(AtomicType::Decimal, value),
    Text<'a>: text => Atomic::Text(AtomicType::String, text),
    &'a str: text => Text::from(text).into(),
    String: text => Text::from(text).into(),
    QName: name => Atomic::QName(AtomicType::QName, Arc::new(name)),
}
