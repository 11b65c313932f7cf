//! `xs:decimal` and `xs:integer`, exact at any length: a value is its digits.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Form, split_digits, split_sign, without_trailing_zeros};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal<'a> {
    /// False for zero.
    negative: bool,
    /// Without leading zeros.
    whole: Cow<'a, [u8]>,
    /// Without trailing zeros.
    fraction: Cow<'a, [u8]>,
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
