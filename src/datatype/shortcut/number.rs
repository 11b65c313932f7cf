//! Short numbers, judged by how many digits they have and without a loop over them.

use wide::u8x16;

use crate::datatype::Version;
use crate::datatype::facet::{Facets, Ordered};
use crate::datatype::primitive::Form;

const LONGEST: usize = 16;

/// The numbers of the form `-?d+(.d*)?` that are sure to pass a type's facets.
#[derive(Clone, Copy, Debug)]
pub struct ShortNumber {
    /// The most digits before the point: without a minus sign, and with one.
    whole: [u8; 2],
    /// The most bytes from the point on.
    fraction: u8,
    total: u8,
    /// `1` if zero is out of range.
    least_first_digit: u8,
}

impl ShortNumber {
    pub fn new(form: Form, facets: &Facets) -> Self {
        // A range that holds two numbers holds all between them.
        let holds = |text: &str| {
            let form = if form == Form::Integer { Form::Decimal } else { form };
            Ordered::parse(text, form, Version::V1_0)
                .is_some_and(|value| facets.range.check(|| value).is_ok())
        };
        let widest = |sign: &str| {
            let holds_all = |&digits: &usize| holds(&[sign, "1", &"0".repeat(digits)].concat());
            std::array::from_fn::<_, LONGEST, _>(|index| index + 1).partition_point(holds_all) as u8
        };
        let (whole, least_first_digit) = match () {
            _ if facets.range.is_free() => ([LONGEST as u8; 2], b'0'),
            _ if holds("0") => ([widest(""), widest("-")], b'0'),
            _ if holds("1") => ([widest(""), 0], b'1'),
            _ => ([0, 0], b'0'),
        };
        let capped = |most: Option<usize>| most.unwrap_or(LONGEST).min(LONGEST) as u8;
        let fraction = if form == Form::Integer { 0 } else { capped(facets.digits.fraction) + 1 };
        ShortNumber { whole, fraction, total: capped(facets.digits.total), least_first_digit }
    }

    #[inline]
    pub fn admits(&self, raw: &[u8]) -> bool {
        let is_negative = raw.first() == Some(&b'-');
        let unsigned = &raw[usize::from(is_negative)..];
        let Some(word) = padded(unsigned) else { return false };
        let bytes = u8x16::from_array(word.to_le_bytes());
        let digits = bytes.max(u8x16::splat(b'0')).min(u8x16::splat(b'9')).simd_eq(bytes).to_bitmask();
        let points = bytes.simd_eq(u8x16::splat(b'.')).to_bitmask();
        let (length, whole) = (unsigned.len() as u8, digits.trailing_ones() as u8);
        (digits | (points & 1 << whole) == (1 << length) - 1)
            & (word as u8 >= self.least_first_digit)
            & (whole <= self.whole[usize::from(is_negative)])
            & (length - whole <= self.fraction)
            & (length - u8::from(points != 0) <= self.total)
    }
}

/// One to sixteen bytes followed by zeros, from loads that may overlap.
#[inline(always)]
fn padded(bytes: &[u8]) -> Option<u128> {
    let length = bytes.len();
    Some(match length {
        1..4 => {
            let placed = |at: usize| u32::from(bytes[at]) << (8 * at);
            (placed(0) | placed(length / 2) | placed(length - 1)).into()
        }
        4..=8 => {
            let [head, tail] =
                [bytes.first_chunk()?, bytes.last_chunk()?].map(|part| u64::from(u32::from_le_bytes(*part)));
            (head | tail << (8 * (length - 4))).into()
        }
        9..=LONGEST => {
            let [head, tail] =
                [bytes.first_chunk()?, bytes.last_chunk()?].map(|part| u64::from_le_bytes(*part));
            u128::from(head) | u128::from(tail >> (8 * (LONGEST - length))) << 64
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn accepts_only_what_the_full_check_does() {
        let subjects = [
            xs("decimal"),
            xs("double"),
            xs("int"),
            xs("positiveInteger"),
            xs("nonPositiveInteger"),
            restrict("decimal", &["totalDigits=4", "fractionDigits=2", "minInclusive=0"]),
            restrict("decimal", &["minExclusive=-10", "maxExclusive=1000"]),
            restrict("decimal", &["minExclusive=0", "maxInclusive=99.5", "fractionDigits=0"]),
            restrict("decimal", &["minInclusive=5"]),
            restrict("float", &["maxExclusive=100"]),
        ];
        let mut random = fastrand::Rng::with_seed(10);
        for subject in &subjects {
            for _ in 0..5_000 {
                let text = random_text(&mut random, &["0", "1", "9", "9", "99999", ".", ".", "-", "/"], 7);
                assert_eq!(subject.accepts(&text, &Sample), subject.check(&text, &Sample).is_ok(), "{text}");
            }
        }
        for text in ["7", "-12.5", "123456789.012345"] {
            assert!(subjects[0].is_plainly_valid(text));
        }
    }
}
