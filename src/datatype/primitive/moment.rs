//! Dates, times and their parts, with the partial order of 3.2.7.4.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{split_digits, split_fraction, whole_number};
use crate::datatype::Version;

/// Which fields a type has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calendar {
    DateTime,
    Time,
    Date,
    YearMonth,
    Year,
    MonthDay,
    Day,
    Month,
}

pub const DAY: i128 = 24 * 60 * 60;
const WIDEST_ZONE_MINUTES: i32 = 14 * 60;

/// The fields of a value as it is written. Those that its type lacks come from [`Moment::BLANK`].
#[derive(Clone, Copy, Debug)]
pub struct Moment<'a> {
    pub year: i64,
    pub month: u8,
    pub day: u8,
    pub second_of_day: u32,
    pub fraction: &'a [u8],
    pub zone_minutes: Option<i32>,
    /// The year before 0001 is -0001 in XSD 1.0, and 0000 in XSD 1.1.
    pub version: Version,
}

impl<'a> Moment<'a> {
    /// In a leap year and a long month, so that `--02-29` and `---31` exist.
    const BLANK: Self = Moment {
        year: 1972,
        month: 1,
        day: 1,
        second_of_day: 0,
        fraction: &[],
        zone_minutes: None,
        version: Version::V1_0,
    };

    /// Reads a value of XSD 1.0.
    #[inline(always)]
    pub fn parse(text: &'a str, calendar: Calendar) -> Option<Self> {
        Self::parse_in(text, calendar, Version::V1_0)
    }

    #[inline(always)]
    pub fn parse_in(text: &'a str, calendar: Calendar, version: Version) -> Option<Self> {
        let mut moment = Moment { version, ..Self::BLANK };
        let text = text.as_bytes();
        let rest = match calendar {
            Calendar::Date => moment.read_date(text)?,
            Calendar::DateTime => {
                let rest = moment.read_date(text)?.strip_prefix(b"T")?;
                moment.read_time(rest)?
            }
            Calendar::Time => {
                let rest = moment.read_time(text)?;
                moment.second_of_day %= DAY as u32;
                rest
            }
            Calendar::Year => moment.read_year(text)?,
            Calendar::YearMonth => moment.read_year(text).and_then(|rest| moment.read_month(rest))?,
            Calendar::Month => moment.read_month(text.strip_prefix(b"-")?)?,
            Calendar::MonthDay => {
                moment.read_month(text.strip_prefix(b"-")?).and_then(|rest| moment.read_day(rest))?
            }
            Calendar::Day => moment.read_day(text.strip_prefix(b"--")?)?,
        };
        moment.zone_minutes = match *rest {
            [] => None,
            [b'Z'] => Some(0),
            [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
                let minutes =
                    i32::from(two_digits(h1, h2, 0, 14)?) * 60 + i32::from(two_digits(m1, m2, 0, 59)?);
                (minutes <= WIDEST_ZONE_MINUTES).then_some(Some(if sign == b'-' {
                    -minutes
                } else {
                    minutes
                }))?
            }
            _ => return None,
        };
        Some(moment)
    }

    #[inline(always)]
    fn read_date(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let rest = self.read_year(text)?;
        let rest = self.read_month(rest)?;
        self.read_day(rest)
    }

    #[inline(always)]
    fn read_year(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let rest;
        (self.year, rest) = match *text {
            [c1 @ b'0'..=b'9', c2, y1, y2, b'-', ..] => (
                i64::from(two_digits(c1, c2, 0, 99)?) * 100 + i64::from(two_digits(y1, y2, 0, 99)?),
                &text[4..],
            ),
            _ => any_year(text)?,
        };
        (self.year != 0 || self.version == Version::V1_1).then_some(rest)
    }

    #[inline(always)]
    fn read_month(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let [b'-', tens, ones, rest @ ..] = text else { return None };
        self.month = two_digits(*tens, *ones, 1, 12)?;
        Some(rest)
    }

    #[inline(always)]
    fn read_day(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let [b'-', tens, ones, rest @ ..] = text else { return None };
        self.day = two_digits(*tens, *ones, 1, 31)?;
        (self.day <= 28 || self.day <= days_in_month(self.year, self.month)).then_some(rest)
    }

    #[inline(always)]
    fn read_time(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let [h1, h2, b':', m1, m2, b':', s1, s2, rest @ ..] = text else { return None };
        let fields =
            [two_digits(*h1, *h2, 0, 24)?, two_digits(*m1, *m2, 0, 59)?, two_digits(*s1, *s2, 0, 59)?];
        self.second_of_day = fields.into_iter().fold(0, |sum, field| sum * 60 + u32::from(field));
        let (fraction, rest) = split_fraction(rest)?;
        self.fraction = fraction;
        let end_of_day = DAY as u32;
        (self.second_of_day < end_of_day || (self.second_of_day == end_of_day && fraction.is_empty()))
            .then_some(rest)
    }

    pub fn has_zone(&self) -> bool {
        self.zone_minutes.is_some()
    }

    pub fn instant(&self) -> Instant<'a> {
        let skipped = if self.year < 0 && self.version == Version::V1_0 { 366 } else { 0 };
        let days = days_before(self.year.into(), self.month) + i128::from(self.day) + skipped;
        let offset = i128::from(self.zone_minutes.unwrap_or(0)) * 60;
        Instant {
            seconds: days * DAY + i128::from(self.second_of_day) - offset,
            fraction: self.fraction.into(),
            is_zoned: self.zone_minutes.is_some(),
        }
    }
}

#[inline(always)]
fn two_digits(tens: u8, ones: u8, least: u8, most: u8) -> Option<u8> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    let value = tens.wrapping_mul(10).wrapping_add(ones);
    ((tens < 10) & (ones < 10) & (least..=most).contains(&value)).then_some(value)
}

/// Four digits, or more without a leading zero, perhaps after a minus sign.
fn any_year(text: &[u8]) -> Option<(i64, &[u8])> {
    let (sign, unsigned) = text.strip_prefix(b"-").map_or((1, text), |unsigned| (-1, unsigned));
    match split_digits(unsigned) {
        (digits @ ([_, _, _, _] | [b'1'..=b'9', _, _, _, ..]), rest) => {
            Some((sign * i64::try_from(whole_number(digits)?).ok()?, rest))
        }
        _ => None,
    }
}

pub fn days_in_month(year: i64, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The days from a fixed origin to the start of a month.
pub fn days_before(year: i128, month: u8) -> i128 {
    // Years that start in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let centuries =
        i64::try_from(year).map_or_else(|_| year.div_euclid(100), |year| year.div_euclid(100).into());
    year * 365 + (year >> 2) - centuries + (centuries >> 2) + i128::from((153 * u32::from(month) + 2) / 5)
}

/// A point on the time line: in UTC if it has a zone, and in an unknown zone otherwise.
#[derive(Clone, Debug)]
pub struct Instant<'a> {
    seconds: i128,
    fraction: Cow<'a, [u8]>,
    is_zoned: bool,
}

impl Instant<'_> {
    pub fn into_owned(self) -> Instant<'static> {
        Instant {
            seconds: self.seconds,
            fraction: self.fraction.into_owned().into(),
            is_zoned: self.is_zoned,
        }
    }

    /// None when only one has a zone, and the order depends on the zone of the other.
    pub fn compare(&self, other: &Instant) -> Option<Ordering> {
        let shifted = |by: i128| {
            (self.seconds + by).cmp(&other.seconds).then_with(|| self.fraction.cmp(&other.fraction))
        };
        if self.is_zoned == other.is_zoned {
            return Some(shifted(0));
        }
        let doubt = i128::from(WIDEST_ZONE_MINUTES) * 60;
        Some(shifted(doubt)).filter(|&order| order == shifted(-doubt))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.seconds.to_le_bytes());
        out.push(self.is_zoned.into());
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
            &xs("date"),
            "2024-02-29|2000-02-29| 2026-03-09Z |-0001-01-01+14:00|12026-01-01",
            "|2023-02-29|1900-02-29|2026-04-31|0000-01-01|02026-01-01|+2026-01-01|2026-1-1|2026-01-01+14:01|2026-01-01+0100",
        );
        assert_values(
            &xs("dateTime"),
            "2026-03-09T24:00:00|2026-03-09T23:59:59.123456789012-05:30",
            "2026-03-09|2026-03-09 10:00:00|2026-03-09T24:00:00.1|2026-03-09T10:00:60|2026-03-09T10:00:00.",
        );
        assert_values(&xs("time"), "00:00:00|24:00:00Z", "24:00:01|1:00:00|10:00");
        assert_values(&xs("gYear"), "2026|2026-05:00|-12026Z", "26|0000|2026-05");
        assert_values(&xs("gYearMonth"), "2026-05|2026-05-05:00", "2026-13|2026");
        assert_values(&xs("gMonthDay"), "--02-29|--12-31Z", "--02-30|-02-01");
        assert_values(&xs("gDay"), "---31", "---32|---00|--01");
        assert_values(&xs("gMonth"), "--12|--01-05:00", "--13|--01--");
    }

    #[test]
    fn a_value_without_a_zone_is_ordered_only_beyond_fourteen_hours() {
        let from_noon = restrict("dateTime", &["minInclusive=2026-01-02T12:00:00Z"]);
        assert_values(
            &from_noon,
            "2026-01-02T13:00:00+01:00|2026-01-03T02:00:00.1",
            "2026-01-02T12:00:00|2026-01-03T02:00:00|2026-01-02T12:59:59.9+01:00",
        );
    }

    #[test]
    fn the_year_before_1_is_minus_1() {
        let subject = xs("dateTime");
        assert_eq!(value(&subject, "-0001-12-31T24:00:00"), value(&subject, "0001-01-01T00:00:00"));
    }

    #[test]
    fn xsd_1_1_has_a_year_zero() {
        let subject = xs_1_1("dateTime");
        assert_eq!(value(&subject, "-0001-12-31T24:00:00"), value(&subject, "0000-01-01T00:00:00"));
        assert_values(&xs_1_1("date"), "0000-02-29|-0004-02-29", "-0001-02-29");
    }

    #[test]
    fn dates_agree_with_a_calendar_library() {
        let seconds = |text: &str| Moment::parse(text, Calendar::Date).map(|moment| moment.instant().seconds);
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5_000 {
            let (year, month, day) = (random.i16(1..=9999), random.i8(0..=13), random.i8(0..=32));
            let expected = jiff::civil::Date::new(year, month, day).ok();
            let expected =
                expected.map(|date| date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs().into());
            let found = seconds(&format!("{year:04}-{month:02}-{day:02}"));
            assert_eq!(found.map(|found| found - seconds("1970-01-01").unwrap()), expected);
        }
    }
}
