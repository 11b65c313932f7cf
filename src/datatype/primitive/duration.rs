//! `xs:duration`, with the partial order of 3.2.6.2.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::moment::{DAY, days_before};
use super::{Form, split_digits, split_fraction, whole_number};

#[derive(Clone, Debug)]
pub struct Duration<'a> {
    /// False for zero.
    pub negative: bool,
    pub months: i128,
    pub seconds: i128,
    pub fraction: Cow<'a, [u8]>,
}

/// Two durations are ordered if they are so from the start of each of these months.
const STARTS: [(i128, i128); 4] = [(1696, 9), (1697, 2), (1903, 3), (1903, 7)];

impl<'a> Duration<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let mut rest = unsigned.strip_prefix('P').filter(|parts| !parts.is_empty())?.as_bytes();
        let months = take(&mut rest, b'Y') * 12 + take(&mut rest, b'M');
        let mut seconds = take(&mut rest, b'D') * DAY;
        let mut fraction = &[][..];
        if !rest.is_empty() {
            rest = rest.strip_prefix(b"T").filter(|parts| !parts.is_empty())?;
            seconds += take(&mut rest, b'H') * 3600 + take(&mut rest, b'M') * 60;
        }
        if !rest.is_empty() {
            let (whole @ [_, ..], after) = split_digits(rest) else { return None };
            let (digits, b"S") = split_fraction(after)? else { return None };
            seconds += i128::from(whole_number(whole)?);
            fraction = digits;
        }
        let negative = unsigned.len() < text.len() && (months != 0 || seconds != 0 || !fraction.is_empty());
        Some(Duration { negative, months, seconds, fraction: fraction.into() })
    }

    /// Like [`Self::parse`], but a form that has only some of the units refuses the others.
    pub fn parse_as(text: &'a str, form: Form) -> Option<Self> {
        let fits = match form {
            Form::YearMonthDuration => !text.contains(['D', 'T']),
            Form::DayTimeDuration => !text.split('T').next()?.contains(['Y', 'M']),
            _ => true,
        };
        Self::parse(text).filter(|_| fits)
    }

    pub fn into_owned(self) -> Duration<'static> {
        let Duration { negative, months, seconds, fraction } = self;
        Duration { negative, months, seconds, fraction: fraction.into_owned().into() }
    }

    /// None when the order depends on the lengths of months.
    pub fn compare(&self, other: &Duration) -> Option<Ordering> {
        if self.negative != other.negative {
            return Some(other.negative.cmp(&self.negative));
        }
        let from =
            |start| self.span(start).cmp(&other.span(start)).then_with(|| self.fraction.cmp(&other.fraction));
        let order = from(STARTS[0]);
        let is_certain = self.months == other.months || STARTS[1..].iter().all(|&start| from(start) == order);
        is_certain.then_some(if self.negative { order.reverse() } else { order })
    }

    /// How many whole seconds it covers, forwards or backwards, from the start of a month.
    fn span(&self, (year, month): (i128, i128)) -> i128 {
        let days = |months: i128| days_before(months.div_euclid(12), months.rem_euclid(12) as u8 + 1);
        let start = year * 12 + month - 1;
        let end = if self.negative { start - self.months } else { start + self.months };
        (days(end) - days(start)).abs() * DAY + self.seconds
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(self.negative.into());
        out.extend(self.months.to_le_bytes());
        out.extend(self.seconds.to_le_bytes());
        out.extend_from_slice(&self.fraction);
    }
}

/// Consumes a number followed by `unit`, if `rest` starts with one.
fn take(rest: &mut &[u8], unit: u8) -> i128 {
    if let (digits @ [_, ..], [found, after @ ..]) = split_digits(rest)
        && *found == unit
        && let Some(number) = whole_number(digits)
    {
        *rest = after;
        return number.into();
    }
    0
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering::{Equal, Greater, Less};

    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(
            &xs("duration"),
            "P1Y2M3DT4H5M6.7S|-P120D|PT0S|P0Y|PT1M|P18446744073709551615Y",
            "|P|PT|P1DT|1Y|P1M1Y|P1S|P1.5D|PT1.S|P-1D|+P1D|P1W",
        );
    }

    #[test]
    fn two_types_have_only_some_units() {
        assert_values(&xs_1_1("dayTimeDuration"), "P1D|-PT1M|P1DT2H3M4.5S", "P1M|P0Y1D");
        assert_values(&xs_1_1("yearMonthDuration"), "P1Y|-P1Y2M", "P1D|PT1M|P1Y0D");
    }

    #[test]
    fn order_is_partial() {
        for (first, second, order) in [
            ("P1Y", "P364D", Some(Greater)),
            ("P1Y", "P365D", None),
            ("P1Y", "P367D", Some(Less)),
            ("P1M", "P30D", None),
            ("P1Y", "P12M", Some(Equal)),
            ("P1D", "PT24H", Some(Equal)),
            ("-P0D", "PT0.0S", Some(Equal)),
            ("-PT1.5S", "-PT1.25S", Some(Less)),
            ("-P1M", "-P27D", Some(Less)),
            ("-P1D", "PT1S", Some(Less)),
            ("P18446744073709551615Y", "P18446744073709551615D", Some(Greater)),
        ] {
            let parse = |text| Duration::parse(text).unwrap();
            assert_eq!(parse(first).compare(&parse(second)), order, "{first} {second}");
        }
    }
}
