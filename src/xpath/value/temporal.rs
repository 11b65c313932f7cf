//! Dates, times and durations, exact to the nanosecond. XSD's datatypes read their texts.

use std::fmt::Write;

use super::AtomicType;
use crate::datatype::primitive::{self, Calendar, days_before, days_in_month};
use crate::xpath::{Error, Result};

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * NANOS_PER_SECOND;
const DAY: i128 = 24 * 60 * MINUTE;

/// A date, a time, or a part of one. The fields that its type lacks are those of 1972-01-01T00:00:00.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub year: i32,
    pub month: u8,
    pub day: u8,
    pub zone_minutes: Option<i16>,
    pub second_of_day: u32,
    pub nanos: u32,
}

fn year_of(year: i128) -> Result<i32> {
    year.try_into().map_err(|_| Error::new("FODT0001", "the year is too far off"))
}

fn duration_overflow() -> Error {
    Error::new("FODT0002", "the duration is too long")
}

/// The first nine digits of a fraction.
fn nanos_of(fraction: &[u8]) -> u32 {
    fraction.iter().chain(b"000000000").take(9).fold(0, |nanos, digit| nanos * 10 + u32::from(digit - b'0'))
}

fn write_fraction(out: &mut String, nanos: u32) {
    if nanos > 0 {
        out.push_str(format!(".{nanos:09}").trim_end_matches('0'));
    }
}

impl Moment {
    pub(super) fn of(read: &primitive::Moment) -> Result<Moment> {
        let moment = Moment {
            year: year_of(read.year.into())?,
            month: read.month,
            day: read.day,
            zone_minutes: read.zone_minutes.map(|minutes| minutes as i16),
            second_of_day: read.second_of_day,
            nanos: nanos_of(read.fraction),
        };
        // 24:00:00 is the start of the next day.
        if i128::from(moment.second_of_day) * NANOS_PER_SECOND == DAY {
            moment.add_nanos(0)
        } else {
            Ok(moment)
        }
    }

    /// A time in UTC, from the nanoseconds since 1970.
    pub fn from_unix(nanos: i128) -> Result<Moment> {
        Moment { year: 1970, month: 1, day: 1, zone_minutes: Some(0), second_of_day: 0, nanos: 0 }
            .add_nanos(nanos)
    }

    /// The days since a fixed Wednesday.
    pub fn day_number(&self) -> i128 {
        days_before(self.year.into(), self.month) + i128::from(self.day) - 1
    }

    fn local_nanos(&self) -> i128 {
        self.day_number() * DAY + i128::from(self.second_of_day) * NANOS_PER_SECOND + i128::from(self.nanos)
    }

    /// Its place on the time line, in nanoseconds.
    pub fn instant(&self, implicit_zone: i16) -> i128 {
        self.local_nanos() - i128::from(self.zone_minutes.unwrap_or(implicit_zone)) * MINUTE
    }

    pub fn add_nanos(&self, nanos: i128) -> Result<Moment> {
        let local = self.local_nanos() + nanos;
        let (days, within) = (local.div_euclid(DAY), local.rem_euclid(DAY));
        // 400 years have 146,097 days. The estimate is at most one year early.
        let year = (days * 400).div_euclid(146_097) + 2;
        let year = (year - 3..=year).rfind(|&year| days_before(year, 1) <= days).unwrap_or(year);
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days).unwrap_or(1);
        Ok(Moment {
            year: year_of(year)?,
            month,
            day: (days - days_before(year, month) + 1) as u8,
            zone_minutes: self.zone_minutes,
            second_of_day: (within / NANOS_PER_SECOND) as u32,
            nanos: (within % NANOS_PER_SECOND) as u32,
        })
    }

    /// A day that the new month lacks becomes its last.
    pub fn add_months(&self, months: i128) -> Result<Moment> {
        let total = i128::from(self.year) * 12 + i128::from(self.month) - 1 + months;
        let (year, month) = (year_of(total.div_euclid(12))?, total.rem_euclid(12) as u8 + 1);
        Ok(Moment { year, month, day: self.day.min(days_in_month(year.into(), month)), ..*self })
    }

    /// The same instant in another zone. With no zone before or after, the same fields.
    pub fn in_zone(&self, zone_minutes: Option<i16>) -> Result<Moment> {
        let shift = self.zone_minutes.zip(zone_minutes).map_or(0, |(from, to)| i128::from(to - from));
        Ok(Moment { zone_minutes, ..self.add_nanos(shift * MINUTE)? })
    }

    /// With only the fields that `calendar` has.
    pub fn cut_to(&self, calendar: Calendar) -> Moment {
        use Calendar::*;
        let has = |calendars: &[Calendar]| calendar == DateTime || calendars.contains(&calendar);
        Moment {
            year: if has(&[Date, YearMonth, Year]) { self.year } else { 1972 },
            month: if has(&[Date, YearMonth, MonthDay, Month]) { self.month } else { 1 },
            day: if has(&[Date, MonthDay, Day]) { self.day } else { 1 },
            zone_minutes: self.zone_minutes,
            second_of_day: if has(&[Time]) { self.second_of_day } else { 0 },
            nanos: if has(&[Time]) { self.nanos } else { 0 },
        }
    }

    /// The canonical text.
    pub fn format(&self, calendar: Calendar) -> String {
        let Moment { month, day, second_of_day: second, .. } = *self;
        let year = format!("{}{:04}", if self.year < 0 { "-" } else { "" }, self.year.unsigned_abs());
        let time = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
        let mut text = match calendar {
            Calendar::DateTime => format!("{year}-{month:02}-{day:02}T{time}"),
            Calendar::Time => time,
            Calendar::Date => format!("{year}-{month:02}-{day:02}"),
            Calendar::YearMonth => format!("{year}-{month:02}"),
            Calendar::Year => year,
            Calendar::MonthDay => format!("--{month:02}-{day:02}"),
            Calendar::Day => format!("---{day:02}"),
            Calendar::Month => format!("--{month:02}"),
        };
        write_fraction(&mut text, self.nanos);
        match self.zone_minutes {
            None => text,
            Some(0) => text + "Z",
            Some(_) => text + &self.format_offset(),
        }
    }

    /// As `+01:00`; empty without a zone.
    pub fn format_offset(&self) -> String {
        let format = |zone: i16| {
            format!("{}{:02}:{:02}", if zone < 0 { '-' } else { '+' }, zone.abs() / 60, zone.abs() % 60)
        };
        self.zone_minutes.map(format).unwrap_or_default()
    }
}

/// All three fields have the same sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Duration {
    months: i32,
    seconds: i64,
    nanos: i32,
}

impl Duration {
    pub fn new(months: i128, nanos: i128) -> Result<Duration> {
        Ok(Duration {
            months: months.try_into().map_err(|_| duration_overflow())?,
            seconds: (nanos / NANOS_PER_SECOND).try_into().map_err(|_| duration_overflow())?,
            nanos: (nanos % NANOS_PER_SECOND) as i32,
        })
    }

    pub(super) fn of(read: &primitive::Duration) -> Result<Duration> {
        let sign = if read.negative { -1 } else { 1 };
        let nanos =
            read.seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(nanos_of(&read.fraction).into());
        Duration::new(sign * read.months, sign * nanos)
    }

    pub fn months(&self) -> i128 {
        self.months.into()
    }

    /// Its days and time together.
    pub fn nanos(&self) -> i128 {
        i128::from(self.seconds) * NANOS_PER_SECOND + i128::from(self.nanos)
    }

    /// With only the parts that `ty` has.
    pub fn cut_to(self, ty: AtomicType) -> Duration {
        match ty {
            AtomicType::YearMonthDuration => Duration { seconds: 0, nanos: 0, ..self },
            AtomicType::DayTimeDuration => Duration { months: 0, ..self },
            _ => self,
        }
    }

    /// The canonical text.
    pub fn format(&self, ty: AtomicType) -> String {
        if self.months == 0 && self.nanos() == 0 {
            return if ty == AtomicType::YearMonthDuration { "P0M" } else { "PT0S" }.to_owned();
        }
        let (months, seconds) = (u64::from(self.months.unsigned_abs()), self.seconds.unsigned_abs());
        let parts = |parts: &[(u64, char)]| {
            parts
                .iter()
                .filter(|part| part.0 > 0)
                .map(|(count, unit)| format!("{count}{unit}"))
                .collect::<String>()
        };
        let date = parts(&[(months / 12, 'Y'), (months % 12, 'M'), (seconds / 86_400, 'D')]);
        let mut time = parts(&[(seconds / 3600 % 24, 'H'), (seconds / 60 % 60, 'M')]);
        if !seconds.is_multiple_of(60) || self.nanos != 0 {
            let _ = write!(time, "{}", seconds % 60);
            write_fraction(&mut time, self.nanos.unsigned_abs());
            time.push('S');
        }
        let sign = if self.months < 0 || self.nanos() < 0 { "-" } else { "" };
        format!("{sign}P{date}{}{time}", if time.is_empty() { "" } else { "T" })
    }
}
