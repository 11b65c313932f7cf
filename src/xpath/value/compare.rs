//! Comparing atomic values.

use std::cmp::Ordering;

use super::{Atomic, AtomicType, Text};
use crate::xpath::Result;
use crate::xpath::error::fail;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// `None` stands for values that are unequal and have no order, as NaN and a number.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Comparison::Equal => order == Some(Ordering::Equal),
            Comparison::NotEqual => order != Some(Ordering::Equal),
            Comparison::Less => order == Some(Ordering::Less),
            Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order == Some(Ordering::Greater),
            Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    #[inline]
    pub fn needs_order(self) -> bool {
        !matches!(self, Comparison::Equal | Comparison::NotEqual)
    }

    /// The one that says the same with its sides exchanged.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Greater => Comparison::Less,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
            same => same,
        }
    }

    /// The one that holds where this one does not, for two ordered values.
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
        }
    }

    /// A value comparison, such as `eq`. `zone` is the implicit time zone in minutes.
    #[inline]
    pub fn of_values(self, left: &Atomic, right: &Atomic, zone: i16) -> Result<bool> {
        match (left, right) {
            (Atomic::Text(_, left), Atomic::Text(_, right)) if !self.needs_order() => {
                Ok((**left == **right) == (self == Comparison::Equal))
            }
            _ => Ok(self.holds(order(left, right, self.needs_order(), zone)?)),
        }
    }

    /// One pair of a general comparison, such as `=`: an untyped value takes the other's type.
    #[inline]
    pub fn of_pair(self, left: &Atomic, right: &Atomic, zone: i16) -> Result<bool> {
        let like = |other: &Atomic| match other.ty() {
            ty if ty.is_numeric() => AtomicType::Double,
            ty if ty.is(AtomicType::Duration) => ty,
            ty => ty.primitive(),
        };
        match (left, right) {
            (Atomic::Text(..), Atomic::Text(..)) => self.of_values(left, right, zone),
            _ if left.is_untyped() => self.of_values(&left.clone().cast(like(right))?, right, zone),
            _ if right.is_untyped() => self.of_values(left, &right.clone().cast(like(left))?, zone),
            _ => self.of_values(left, right, zone),
        }
    }

    /// The same in XPath 1.0, where only `=` and `!=` compare strings. Dates and durations, which that
    /// version lacks, keep their meaning.
    #[inline]
    pub fn of_pair_in_1_0(self, left: &Atomic, right: &Atomic, zone: i16) -> Result<bool> {
        let is_old =
            |value: &Atomic| value.is_numeric() || matches!(value, Atomic::Text(..) | Atomic::Boolean(_));
        let as_numbers = self.needs_order() || left.is_numeric() || right.is_numeric();
        match (left, right) {
            (Atomic::Decimal(..), Atomic::Decimal(..)) => self.of_values(left, right, zone),
            _ if as_numbers && is_old(left) && is_old(right) => {
                Ok(self.holds(left.number().partial_cmp(&right.number())))
            }
            _ => self.of_pair(left, right, zone),
        }
    }
}

/// Fails if the two types cannot be compared, or if `needs_order` and they have none.
pub fn order(left: &Atomic, right: &Atomic, needs_order: bool, zone: i16) -> Result<Option<Ordering>> {
    match try_order(left, right, needs_order, zone) {
        Some(order) => Ok(order),
        None => fail!("XPTY0004", "{} cannot be compared with {}", left.describe(), right.describe()),
    }
}

/// Equality as `fn:deep-equal` and `fn:distinct-values` see it: never an error, and NaN equals itself.
pub fn same_value(left: &Atomic, right: &Atomic, zone: i16) -> bool {
    try_order(left, right, false, zone) == Some(Some(Ordering::Equal)) || (left.is_nan() && right.is_nan())
}

#[inline]
fn try_order(left: &Atomic, right: &Atomic, needs_order: bool, zone: i16) -> Option<Option<Ordering>> {
    use Atomic::*;
    let unordered = |is_equal: bool| (!needs_order).then_some(is_equal.then_some(Ordering::Equal));
    Some(match (left, right) {
        (Text(_, a), Text(_, b)) => Some(str::cmp(a, b)),
        (Decimal(_, a), Decimal(_, b)) => Some(a.cmp(b)),
        (Float(a), Decimal(_, b)) => a.partial_cmp(&(b.to_f64() as f32)),
        (Decimal(_, a), Float(b)) => (a.to_f64() as f32).partial_cmp(b),
        _ if left.is_numeric() && right.is_numeric() => left.number().partial_cmp(&right.number()),
        (Boolean(a), Boolean(b)) => Some(a.cmp(b)),
        (Duration(s, a), Duration(t, b)) if s == t && *s != AtomicType::Duration => {
            Some((a.months(), a.nanos()).cmp(&(b.months(), b.nanos())))
        }
        (Duration(_, a), Duration(_, b)) => unordered(a == b)?,
        (Moment(s, a), Moment(t, b)) if s.primitive() == t.primitive() => match s.primitive() {
            AtomicType::DateTime | AtomicType::Date | AtomicType::Time => {
                Some(a.instant(zone).cmp(&b.instant(zone)))
            }
            _ => unordered(a.instant(zone) == b.instant(zone))?,
        },
        (Binary(s, a), Binary(t, b)) if s == t => unordered(a == b)?,
        (QName(s, a), QName(t, b)) if s == t => unordered(a.local == b.local && a.namespace == b.namespace)?,
        _ => return None,
    })
}

/// Values that are [the same](same_value) have equal keys. Different values mostly have different keys.
#[derive(PartialEq, Eq, Hash)]
pub enum HashKey<'a> {
    Text(Text<'a>),
    Number(i128),
}

impl<'a> HashKey<'a> {
    pub fn of(value: &Atomic<'a>, zone: i16) -> Self {
        match value {
            Atomic::Moment(_, moment) => HashKey::Number(moment.instant(zone)),
            Atomic::Duration(_, duration) => HashKey::Number(duration.months() ^ duration.nanos()),
            Atomic::QName(_, name) => HashKey::Text(name.local.clone().into()),
            _ if value.is_nan() => HashKey::Number(0),
            // Any two numbers may be compared as floats. The addition makes one zero of two.
            _ if value.is_numeric() => HashKey::Number((value.number() as f32 + 0.0).to_bits().into()),
            _ => HashKey::Text(value.string()),
        }
    }
}
