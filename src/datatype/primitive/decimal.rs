//! `xs:decimal` and `xs:integer`, exact at any length: a value is its digits.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Form, split_digits, split_sign, without_trailing_zeros};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal<'a> {
    /// False for zero.
    pub negative: bool,
    /// Without leading zeros.
    pub whole: Cow<'a, [u8]>,
    /// Without trailing zeros.
    pub fraction: Cow<'a, [u8]>,
}

impl<'a> Decimal<'a> {
    #[inline(always)]
    pub fn parse(text: &'a str, form: Form) -> Option<Self> {
        match Self::split(text.as_bytes(), form != Form::Integer)? {
            (decimal, []) => Some(decimal),
            _ => None,
        }
    }

    /// The number that `bytes` starts with, and the rest.
    #[inline(always)]
    pub(super) fn split(bytes: &'a [u8], allows_point: bool) -> Option<(Self, &'a [u8])> {
        let (minus, unsigned) = split_sign(bytes);
        let (mut whole, rest) = split_digits(unsigned);
        let (fraction, rest) = match rest {
            [b'.', after @ ..] if allows_point => split_digits(after),
            _ => (&[][..], rest),
        };
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        while let [b'0', significant @ ..] = whole {
            whole = significant;
        }
        let fraction = without_trailing_zeros(fraction);
        let negative = minus && !(whole.is_empty() && fraction.is_empty());
        Some((Decimal { negative, whole: whole.into(), fraction: fraction.into() }, rest))
    }

    /// The value in units of the digit `scale` places after the point, if that is an integer that fits.
    #[inline]
    pub fn to_units(&self, scale: usize) -> Option<i128> {
        let zeros = u32::try_from(scale.checked_sub(self.fraction.len())?).ok()?;
        let mut digits = self.whole.iter().chain(&*self.fraction).map(|digit| digit - b'0');
        let units = match self.total_digits() {
            ..=19 => digits.fold(0, |sum, digit| sum * 10 + u64::from(digit)).into(),
            _ => digits.try_fold(0_u128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?,
        };
        let units = i128::try_from(units.checked_mul(10_u128.checked_pow(zeros)?)?).ok()?;
        Some(if self.negative { -units } else { units })
    }

    pub fn into_owned(self) -> Decimal<'static> {
        let Decimal { negative, whole, fraction } = self;
        Decimal { negative, whole: whole.into_owned().into(), fraction: fraction.into_owned().into() }
    }

    #[inline(always)]
    pub fn total_digits(&self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    #[inline(always)]
    pub fn fraction_digits(&self) -> usize {
        self.fraction.len()
    }

    /// A non-negative integer as a count. One too great to be reached becomes the greatest.
    pub fn to_count(&self) -> Option<usize> {
        let count = super::whole_number(&self.whole).and_then(|count| count.try_into().ok());
        (!self.negative).then_some(count.unwrap_or(usize::MAX))
    }

    #[inline(always)]
    pub fn compare(&self, other: &Decimal) -> Ordering {
        if self.negative != other.negative {
            return other.negative.cmp(&self.negative);
        }
        // These runs are too short to be worth a call of `memcmp`.
        let magnitude = (self.whole.len().cmp(&other.whole.len()))
            .then_with(|| self.whole.iter().cmp(other.whole.iter()))
            .then_with(|| self.fraction.iter().cmp(other.fraction.iter()));
        if self.negative { magnitude.reverse() } else { magnitude }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.whole);
        out.push(if self.negative { b'-' } else { b'+' });
        out.extend_from_slice(&self.fraction);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(
            &xs("decimal"),
            "0|-0|+1.|.5| 007.250\n|1.0837000000000000632383034826489165425300598",
            "|.|-|+-1|1e3|1,5|1 000|1.2.3|٣",
        );
        assert_values(
            &xs("integer"),
            "0|-12|+0012|123456789012345678901234567890123456789012",
            "|1.|1.0|0x1",
        );
    }

    #[test]
    fn integer_types_end_where_they_should() {
        assert_values(&xs("byte"), "-128|127|+000127", "-129|128");
        assert_values(&xs("long"), "-9223372036854775808|9223372036854775807", "9223372036854775808");
        assert_values(&xs("unsignedLong"), "0|-0|18446744073709551615", "-1|18446744073709551616");
        assert_values(&xs("negativeInteger"), "-1", "0|-0");
        assert_values(&xs("positiveInteger"), "1", "0|-1");
    }

    #[test]
    fn order_agrees_with_arithmetic() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let [first, second] = [(); 2].map(|()| random.i64(-1_200..1_200) * 10_i64.pow(random.u32(..4)));
            let [one, other] = [first, second].map(|thousandths| {
                let (width, places) = (random.usize(..12), random.usize(3..6));
                format!("{:0width$.places$}", thousandths as f64 / 1000.0)
            });
            let parse = |text| Decimal::parse(text, Form::Decimal).unwrap();
            assert_eq!(parse(&one).compare(&parse(&other)), first.cmp(&second), "{one} {other}");
        }
    }
}
