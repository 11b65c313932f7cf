//! The times of scripts: milliseconds since 1970, as JavaScript has them.
//!
//! Warehouses write "for ever" as 9999-12-31, and jiff's timestamps end a day earlier. The calendar and the rules of
//! time zones repeat every 400 years, so late times are worked out that much earlier.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

const CYCLE_YEARS: i16 = 400;
const CYCLE: i64 = 146_097 * 86_400_000;

/// The time on the clocks of `zone`, and the years that are to be added to its own. `None` for an invalid date, or
/// one far past the year 9999.
pub fn zoned(milliseconds: f64, zone: &TimeZone) -> Option<(ZonedDateTime, i16)> {
    let at =
        |milliseconds| Some(Timestamp::from_millisecond(milliseconds).ok()?.to_zoned_datetime(zone.clone()));
    let whole = Some(milliseconds as i64).filter(|_| milliseconds.is_finite())?;
    at(whole).map(|time| (time, 0)).or_else(|| Some((at(whole.checked_sub(CYCLE)?)?, CYCLE_YEARS)))
}

/// When the clocks of `zone` show `local`.
pub fn milliseconds(local: DateTime, zone: &TimeZone) -> Option<i64> {
    let at = |local| Some(zone.to_ambiguous_timestamp(local).later().ok()?.as_millisecond());
    at(local).or_else(|| Some(at(local.with().year(local.year() - CYCLE_YEARS).build().ok()?)? + CYCLE))
}

/// The date and the time of day in `zone`.
pub fn civil(milliseconds: f64, zone: &TimeZone) -> Option<DateTime> {
    let (time, years) = zoned(milliseconds, zone)?;
    time.datetime().with().year(time.year() + years).build().ok()
}
