//! `xs:float` and `xs:double`. The spelling is checked without working out the value.

use std::cmp::Ordering;

use super::{Decimal, Form, split_digits, split_sign};
use crate::datatype::Version;

#[inline]
pub fn is_float(text: &str) -> bool {
    match Decimal::split(text.as_bytes(), true) {
        Some((_, [])) => true,
        Some((_, [b'e' | b'E', exponent @ ..])) => {
            matches!(split_digits(split_sign(exponent).1), ([_, ..], []))
        }
        Some(_) => false,
        None => matches!(text, "INF" | "-INF" | "NaN"),
    }
}

/// XSD 1.1 adds one spelling to those that [`is_float`] knows.
#[inline]
pub fn is_float_in(text: &str, version: Version) -> bool {
    is_float(text) || (version == Version::V1_1 && text == "+INF")
}

/// The value of a text that [`is_float`], rounded to the precision of `form`.
pub fn value(text: &str, form: Form) -> f64 {
    let parsed = if form == Form::Float { text.parse::<f32>().map(f64::from) } else { text.parse() };
    parsed.unwrap_or(f64::NAN)
}

/// For facets and keys, NaN equals itself and there is one zero.
pub fn compare(first: f64, second: f64) -> Option<Ordering> {
    if first.is_nan() && second.is_nan() { Some(Ordering::Equal) } else { first.partial_cmp(&second) }
}

pub fn write(value: f64, out: &mut Vec<u8>) {
    if !value.is_nan() {
        // The addition turns a negative zero into a positive one.
        out.extend((value + 0.0).to_le_bytes());
    }
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(
            &xs("double"),
            "1|-1.5E+10|.5e-3|1.e2|INF|-INF|NaN| 1e999 ",
            "|e1|1e|1e1.5|+INF|inf|Infinity|nan|1f|1 e2",
        );
        assert_values(&xs_1_1("float"), "+INF|INF", "+NaN|+inf");
    }

    #[test]
    fn values_are_rounded_to_the_type() {
        assert_values(&restrict("float", &["maxInclusive=1"]), "1.00000001|-INF", "1.000001|INF|NaN");
        assert_values(&restrict("double", &["maxInclusive=1"]), "1", "1.00000001");
        assert_values(&restrict("double", &["enumeration=NaN", "enumeration=0"]), "NaN|-0|0e5", "1|INF");
    }
}
