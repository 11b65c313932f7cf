//! The arithmetic operators, on numbers, durations and dates.

use super::{Atomic, AtomicType, Decimal, Duration, Moment, Rounding};
use crate::xpath::error::fail;
use crate::xpath::{Error, Result};

/// Multiplication takes time with the square of a number's length. This allows some 20,000 digits.
const MOST_WORDS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    IntegerDivide,
    Modulo,
}

fn by_zero() -> Error {
    Error::new("FOAR0001", "a division by zero")
}

/// An operand as arithmetic takes it: an untyped value is a double.
#[inline]
fn operand(value: Atomic) -> Result<Atomic> {
    if value.is_untyped() { value.cast(AtomicType::Double) } else { Ok(value) }
}

/// `-value`, or `+value` unless `is_minus`.
pub fn negate(value: Atomic, is_minus: bool) -> Result<Atomic> {
    let value = operand(value)?;
    if !value.is_numeric() {
        fail!("XPTY0004", "{} cannot have a sign", value.describe());
    }
    Arithmetic::Multiply.apply(value, Atomic::from(if is_minus { -1_i64 } else { 1 }), 0)
}

impl Arithmetic {
    /// `zone` is the implicit time zone in minutes.
    #[inline]
    pub fn apply<'a>(self, left: Atomic<'a>, right: Atomic<'a>, zone: i16) -> Result<Atomic<'a>> {
        match (operand(left)?, operand(right)?) {
            (Atomic::Decimal(s, a), Atomic::Decimal(t, b)) => {
                self.on_decimals(&a, &b, s != AtomicType::Decimal && t != AtomicType::Decimal)
            }
            (left, right) if !left.is_numeric() || !right.is_numeric() => self.on_times(&left, &right, zone),
            (left @ Atomic::Double(_), right) | (left, right @ Atomic::Double(_)) => {
                self.on_doubles(left.number(), right.number(), false)
            }
            (left, right) => {
                self.on_doubles((left.number() as f32).into(), (right.number() as f32).into(), true)
            }
        }
    }

    /// XPath 1.0 calculates in doubles, and makes NaN of whatever is no number. The types that it lacks
    /// come from functions of 2.0, and keep their meaning.
    pub fn apply_in_1_0<'a>(self, left: Atomic<'a>, right: Atomic<'a>, zone: i16) -> Result<Atomic<'a>> {
        let is_time = |value: &Atomic| matches!(value, Atomic::Moment(..) | Atomic::Duration(..));
        let is_exact = match (&left, &right) {
            (Atomic::Decimal(s, _), Atomic::Decimal(t, b)) => {
                [*s, *t].contains(&AtomicType::Decimal) && !b.is_zero()
            }
            _ => is_time(&left) || is_time(&right),
        };
        if is_exact {
            self.apply(left, right, zone)
        } else {
            self.on_doubles(left.number(), right.number(), false)
        }
    }

    #[inline]
    fn on_decimals<'a>(self, a: &Decimal, b: &Decimal, are_integers: bool) -> Result<Atomic<'a>> {
        if a.words() + b.words() > MOST_WORDS {
            fail!("FOAR0002", "a number has too many digits to calculate with");
        }
        let (value, is_integer) = match self {
            Arithmetic::Add => (a.add(b), are_integers),
            Arithmetic::Subtract => (a.subtract(b), are_integers),
            Arithmetic::Multiply => (a.multiply(b), are_integers),
            Arithmetic::Divide => (a.divide(b).ok_or_else(by_zero)?, false),
            Arithmetic::IntegerDivide => (a.divide_whole(b).ok_or_else(by_zero)?.0, true),
            Arithmetic::Modulo => (a.divide_whole(b).ok_or_else(by_zero)?.1, are_integers),
        };
        Ok(Atomic::Decimal(if is_integer { AtomicType::Integer } else { AtomicType::Decimal }, value))
    }

    fn on_doubles<'a>(self, a: f64, b: f64, as_float: bool) -> Result<Atomic<'a>> {
        let value = match self {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::Divide | Arithmetic::IntegerDivide => a / b,
            Arithmetic::Modulo => a % b,
        };
        let value = if as_float { Atomic::Float(value as f32) } else { Atomic::Double(value) };
        match self {
            Arithmetic::IntegerDivide if b == 0.0 => Err(by_zero()),
            Arithmetic::IntegerDivide if !value.number().is_finite() => {
                fail!("FOAR0002", "{a} idiv {b} is no integer")
            }
            Arithmetic::IntegerDivide => value.cast(AtomicType::Integer),
            _ => Ok(value),
        }
    }

    fn on_times<'a>(self, left: &Atomic, right: &Atomic, zone: i16) -> Result<Atomic<'a>> {
        use Arithmetic::*;
        use AtomicType as T;
        let sign = if self == Subtract { -1 } else { 1 };
        let is_point = |ty: &T| matches!(ty.primitive(), T::DateTime | T::Date | T::Time);
        match (self, left, right) {
            (_, Atomic::Duration(T::Duration, _), _) | (_, _, Atomic::Duration(T::Duration, _)) => {}
            (Add | Subtract, Atomic::Duration(s, a), Atomic::Duration(t, b)) if s == t => {
                return duration(*s, length(a) + sign * length(b));
            }
            (Divide, Atomic::Duration(s, a), Atomic::Duration(t, b)) if s == t => {
                return Divide.on_decimals(&Decimal::new(length(a), 0), &Decimal::new(length(b), 0), false);
            }
            (Multiply | Divide, Atomic::Duration(ty, a), factor)
            | (Multiply, factor, Atomic::Duration(ty, a))
                if factor.is_numeric() =>
            {
                return duration(*ty, self.scale(length(a), factor)?);
            }
            (Subtract, Atomic::Moment(s, a), Atomic::Moment(t, b))
                if s.primitive() == t.primitive() && is_point(s) =>
            {
                return duration(T::DayTimeDuration, a.instant(zone) - b.instant(zone));
            }
            (Add | Subtract, Atomic::Moment(ty, a), Atomic::Duration(unit, b))
            | (Add, Atomic::Duration(unit, b), Atomic::Moment(ty, a))
                if is_point(ty) && (*ty, *unit) != (T::Time, T::YearMonthDuration) =>
            {
                return shift(*ty, a, sign * b.months(), sign * b.nanos());
            }
            _ => {}
        }
        fail!("XPTY0004", "this arithmetic is not defined for {} and {}", left.describe(), right.describe())
    }

    /// A duration's length, multiplied or divided by `factor`.
    fn scale(self, length: i128, factor: &Atomic) -> Result<i128> {
        let exact = match factor {
            Atomic::Decimal(_, factor) => Some(factor.clone()),
            _ if factor.is_nan() => fail!("FOCA0005", "a duration cannot be scaled by NaN"),
            _ => Decimal::from_f64(factor.number()),
        };
        let scaled = match (self, exact) {
            (Arithmetic::Divide, None) => Some(Decimal::ZERO),
            (Arithmetic::Divide, Some(factor)) => Decimal::new(length, 0).divide(&factor),
            (_, factor) => factor.map(|factor| Decimal::new(length, 0).multiply(&factor)),
        };
        let length = scaled.and_then(|scaled| scaled.round(0, Rounding::HalfUp).to_units(0));
        length.ok_or_else(|| Error::new("FODT0002", "the duration is too long"))
    }
}

/// The months or the nanoseconds of a duration that has only one of the two.
fn length(duration: &Duration) -> i128 {
    duration.months() + duration.nanos()
}

fn duration<'a>(ty: AtomicType, length: i128) -> Result<Atomic<'a>> {
    let (months, nanos) = if ty == AtomicType::YearMonthDuration { (length, 0) } else { (0, length) };
    Ok(Atomic::Duration(ty, Duration::new(months, nanos)?))
}

fn shift<'a>(ty: AtomicType, moment: &Moment, months: i128, nanos: i128) -> Result<Atomic<'a>> {
    const DAY: i128 = 86_400 * super::NANOS_PER_SECOND;
    let shifted =
        moment.add_months(months)?.add_nanos(if ty == AtomicType::Time { nanos % DAY } else { nanos })?;
    Ok(Atomic::Moment(ty.primitive(), ty.calendar().map_or(shifted, |calendar| shifted.cut_to(calendar))))
}
