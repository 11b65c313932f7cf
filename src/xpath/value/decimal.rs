//! Exact decimal arithmetic at any size. Amounts of money fit in 64 bits and allocate nothing.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::datatype::primitive::{self, Form};

/// Up to this scale, two small numbers can be aligned within 128 bits.
const FINEST_SMALL: u32 = 18;
/// How many more digits after the point a quotient has than its operands call for, as in Saxon.
const QUOTIENT_DIGITS: u32 = 18;

const POWERS: [i64; FINEST_SMALL as usize + 1] = {
    let (mut powers, mut index) = ([1; _], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `units / 10^scale`. The fraction has no trailing zero, and a number that fits is always `Small`,
/// so equal numbers have equal fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Decimal {
    Small { units: i64, scale: u8 },
    Large(Arc<(BigInt, u32)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    TowardsZero,
    /// A tie goes towards positive infinity.
    HalfUp,
    HalfEven,
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

impl Decimal {
    pub const ZERO: Decimal = Decimal::Small { units: 0, scale: 0 };

    #[inline]
    pub fn new(units: i128, mut scale: u32) -> Decimal {
        match i64::try_from(units) {
            Ok(mut units) if scale <= FINEST_SMALL => {
                while scale > 0 && units % 10 == 0 {
                    (units, scale) = (units / 10, scale - 1);
                }
                Decimal::Small { units, scale: scale as u8 }
            }
            _ => Decimal::from_large(units.into(), scale),
        }
    }

    #[cold]
    fn from_large(mut units: BigInt, mut scale: u32) -> Decimal {
        for digits in [9, 1] {
            while scale >= digits && (&units % POWERS[digits as usize]).is_zero() {
                (units, scale) = (units / POWERS[digits as usize], scale - digits);
            }
        }
        match units.to_i64() {
            Some(units) if scale <= FINEST_SMALL => Decimal::Small { units, scale: scale as u8 },
            _ => Decimal::Large(Arc::new((units, scale))),
        }
    }

    /// From the lexical space of `xs:decimal`, or of `xs:integer`.
    #[inline]
    pub fn parse(text: &str, form: Form) -> Option<Decimal> {
        let primitive::Decimal { negative, whole, fraction } = primitive::Decimal::parse(text, form)?;
        let digits = whole.iter().chain(fraction.iter()).map(|digit| digit - b'0');
        if whole.len() + fraction.len() <= FINEST_SMALL as usize {
            let units = digits.fold(0, |units, digit| units * 10 + i64::from(digit));
            return Some(Decimal::Small {
                units: if negative { -units } else { units },
                scale: fraction.len() as u8,
            });
        }
        let sign = if negative { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
        let units = BigInt::from_radix_be(sign, &digits.collect::<Vec<_>>(), 10)?;
        Some(Decimal::from_large(units, fraction.len() as u32))
    }

    /// The exact value of a finite double.
    pub fn from_f64(value: f64) -> Option<Decimal> {
        if value.fract() == 0.0 && value.abs() < 1e18 {
            return Some(Decimal::from(value as i64));
        }
        let (mantissa, exponent, sign) =
            num_traits::Float::integer_decode(value.is_finite().then_some(value)?);
        let (units, places) = (BigInt::from(mantissa) * sign, u32::from(exponent.unsigned_abs()));
        Some(match exponent {
            0.. => Decimal::from_large(units << places, 0),
            _ => Decimal::from_large(units * BigInt::from(5).pow(places), places),
        })
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        match *self {
            // Both operands are exact, so the quotient is rounded only once.
            Decimal::Small { units, scale } if units.unsigned_abs() < 1 << 53 => {
                units as f64 / POWERS[usize::from(scale)] as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    /// Its value, if it is a whole number that fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match *self {
            Decimal::Small { units, scale: 0 } => Some(units),
            _ => None,
        }
    }

    /// Its value times `10^scale`, if that is a whole number that fits.
    pub fn to_units(&self, scale: u32) -> Option<i128> {
        let (units, own) = self.parts();
        (units * power(scale.checked_sub(own)?)).to_i128()
    }

    /// How many digits it has after the point.
    pub fn scale(&self) -> u32 {
        match self {
            Decimal::Small { scale, .. } => (*scale).into(),
            Decimal::Large(large) => large.1,
        }
    }

    /// About how many 64-bit words it takes to write it down.
    #[inline]
    pub fn words(&self) -> usize {
        match self {
            Decimal::Small { .. } => 1,
            Decimal::Large(large) => (large.0.bits() as usize / 64).max(large.1 as usize / 19) + 1,
        }
    }

    fn parts(&self) -> (BigInt, u32) {
        match self {
            Decimal::Small { units, scale } => ((*units).into(), (*scale).into()),
            Decimal::Large(large) => (**large).clone(),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self, Decimal::Small { units: 0, .. })
    }

    pub fn is_negative(&self) -> bool {
        *self < Decimal::ZERO
    }

    /// The units of both at one scale, and that scale, if both are small.
    #[inline]
    fn aligned(&self, other: &Decimal) -> Option<(i128, i128, u32)> {
        let (&Decimal::Small { units: a, scale: s }, &Decimal::Small { units: b, scale: t }) = (self, other)
        else {
            return None;
        };
        let at_finer =
            |units: i64, scale: u8| i128::from(units) * i128::from(POWERS[usize::from(s.max(t) - scale)]);
        Some((at_finer(a, s), at_finer(b, t), s.max(t).into()))
    }

    #[cold]
    fn aligned_large(&self, other: &Decimal) -> (BigInt, BigInt, u32) {
        let ((a, s), (b, t)) = (self.parts(), other.parts());
        (a * power(s.max(t) - s), b * power(s.max(t) - t), s.max(t))
    }

    #[inline]
    pub fn add(&self, other: &Decimal) -> Decimal {
        if let Some((a, b, scale)) = self.aligned(other) {
            return Decimal::new(a + b, scale);
        }
        let (a, b, scale) = self.aligned_large(other);
        Decimal::from_large(a + b, scale)
    }

    #[inline]
    pub fn subtract(&self, other: &Decimal) -> Decimal {
        self.aligned(other)
            .map_or_else(|| self.add(&other.negated()), |(a, b, scale)| Decimal::new(a - b, scale))
    }

    pub fn negated(&self) -> Decimal {
        self.multiply(&Decimal::from(-1))
    }

    pub fn abs(&self) -> Decimal {
        if self.is_negative() { self.negated() } else { self.clone() }
    }

    #[inline]
    pub fn multiply(&self, other: &Decimal) -> Decimal {
        if let (&Decimal::Small { units: a, scale: s }, &Decimal::Small { units: b, scale: t }) =
            (self, other)
        {
            return Decimal::new(i128::from(a) * i128::from(b), u32::from(s + t));
        }
        let ((a, s), (b, t)) = (self.parts(), other.parts());
        Decimal::from_large(a * b, s + t)
    }

    /// `None` for a divisor of zero. A tie in the last digit goes towards zero.
    pub fn divide(&self, divisor: &Decimal) -> Option<Decimal> {
        if divisor.is_zero() {
            return None;
        }
        // Most divisors are 100 or 1, which leave a few digits and no remainder.
        if let Some((a, b, _)) = self.aligned(divisor)
            && let (Ok(a), Ok(b @ 1..)) = (i64::try_from(a), i64::try_from(b))
            && let Some((widened, scale)) = [0, 2, 6].into_iter().find_map(|scale| {
                Some((a.checked_mul(POWERS[scale]).filter(|widened| widened % b == 0)?, scale as u32))
            })
        {
            return Some(Decimal::new((widened / b).into(), scale));
        }
        let scale = QUOTIENT_DIGITS + self.scale().saturating_sub(divisor.scale());
        let (a, b, _) = self.aligned_large(divisor);
        let widened = a * power(scale);
        let is_past_half = (&widened % &b).abs() * 2 > b.abs();
        let step = if is_past_half { widened.signum() * b.signum() } else { BigInt::ZERO };
        Some(Decimal::from_large(widened / b + step, scale))
    }

    /// The quotient cut to a whole number, and the remainder. `None` for a divisor of zero.
    pub fn divide_whole(&self, divisor: &Decimal) -> Option<(Decimal, Decimal)> {
        if divisor.is_zero() {
            return None;
        }
        if let Some((a, b, scale)) = self.aligned(divisor) {
            return Some((Decimal::new(a / b, 0), Decimal::new(a % b, scale)));
        }
        let (a, b, scale) = self.aligned_large(divisor);
        Some((Decimal::from_large(&a / &b, 0), Decimal::from_large(a % b, scale)))
    }

    /// Rounded to `places` digits after the point, or before it if that is negative.
    pub fn round(&self, places: i64, rounding: Rounding) -> Decimal {
        if places >= i64::from(self.scale()) {
            return self.clone();
        }
        // Rounding to more digits than it has before the point gives the same at each of them.
        let places = places.max(-20 * self.words() as i64 - 1);
        let step = match places.unsigned_abs() as u32 {
            digits if places >= 0 => Decimal::new(1, digits),
            digits => Decimal::from_large(power(digits), 0),
        };
        let Some((whole, rest)) = self.divide_whole(&step).filter(|(_, rest)| !rest.is_zero()) else {
            return self.clone();
        };
        let (is_negative, to_half) = (rest.is_negative(), rest.add(&rest).abs().cmp(&step));
        let is_odd = || whole.divide_whole(&2.into()).is_some_and(|(_, rest)| !rest.is_zero());
        let goes_outwards = match rounding {
            Rounding::Floor => is_negative,
            Rounding::Ceiling => !is_negative,
            Rounding::TowardsZero => false,
            Rounding::HalfUp => to_half.is_gt() || (to_half.is_eq() && !is_negative),
            Rounding::HalfEven => to_half.is_gt() || (to_half.is_eq() && is_odd()),
        };
        whole.add(&Decimal::from(i64::from(goes_outwards) * if is_negative { -1 } else { 1 })).multiply(&step)
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(units: i64) -> Decimal {
        Decimal::Small { units, scale: 0 }
    }
}

impl Ord for Decimal {
    #[inline]
    fn cmp(&self, other: &Decimal) -> Ordering {
        if let Some((a, b, _)) = self.aligned(other) {
            return a.cmp(&b);
        }
        let (a, b, _) = self.aligned_large(other);
        a.cmp(&b)
    }
}

impl PartialOrd for Decimal {
    #[inline]
    fn partial_cmp(&self, other: &Decimal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, scale) = match self {
            Decimal::Small { units, scale: 0 } => return write!(f, "{units}"),
            Decimal::Small { units, scale } => (units.unsigned_abs().to_string(), usize::from(*scale)),
            Decimal::Large(large) => (large.0.magnitude().to_string(), large.1 as usize),
        };
        let padded = "0".repeat((scale + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = padded.split_at(padded.len() - scale);
        let (sign, point) = (if self.is_negative() { "-" } else { "" }, if scale > 0 { "." } else { "" });
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}
