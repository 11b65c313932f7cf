//! Dates and times as databases, spreadsheets and people write them.

use super::Case;
use crate::datatype::primitive::{Calendar, Moment};
use crate::datatype::quoted;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

pub fn find(case: &Case) -> Option<String> {
    let text = case.text;
    let (date, time) = split(text);
    let clock = time.map(mended_time);
    let with_time =
        |date: &str| clock.as_ref().map_or_else(|| date.to_owned(), |time| format!("{date}T{time}"));
    let has_offset = time.is_some_and(|time| time.contains(['+', '-']));
    // Where a time belongs, no advice may drop it or put midnight in its place.
    let takes_time = (case.fits)("2000-01-01T00:00:00");
    case.repair("it has a space in place of the T", &text.replacen(' ', "T", 1))
        .or_else(|| case.repair(TIME_SPELLING, &with_time(date)))
        .or_else(|| case.repair(TIME_SPELLING, &mended_time(text)))
        .or_else(|| {
            case.repair("it has both an offset and a Z", text.strip_suffix('Z').filter(|_| has_offset)?)
        })
        .or_else(|| {
            case.repair("its hyphens are not the ASCII ones", &text.replace(['‐', '‑', '–', '−'], "-"))
        })
        .or_else(|| case.repair("it has a time, where only a date belongs", date).filter(|_| !takes_time))
        .or_else(|| case.repair("it has a date, where only a time belongs", clock.as_ref()?))
        .or_else(|| case.repair("the time is missing", &format!("{text}T00:00:00")))
        .or_else(|| {
            let (cause, dates) = readings(date)?;
            let spellings = dates.iter().flat_map(|date| match clock {
                Some(_) if takes_time => vec![with_time(date)],
                Some(_) => vec![with_time(date), date.clone()],
                None => vec![date.clone(), format!("{date}T00:00:00")],
            });
            let mut mended: Vec<_> =
                spellings.filter(|date| case.is_mended_by(date)).map(|date| quoted(&date)).collect();
            mended.dedup();
            (!mended.is_empty()).then(|| format!("{cause}: write {}", mended.join(" or ")))
        })
}

/// Durations without their T, or written as a time of day.
pub fn find_for_duration(case: &Case) -> Option<String> {
    let text = case.text;
    let with_t = || {
        let (days, time) = text.split_at(text.find('D').or(text.find('P'))? + 1);
        case.repair("a T comes before hours, minutes and seconds", &format!("{days}T{time}"))
    };
    let [hours, minutes, seconds] = text.split(':').collect::<Vec<_>>()[..] else { return with_t() };
    case.repair("it is written as a time of day", &format!("PT{hours}H{minutes}M{seconds}S"))
}

const TIME_SPELLING: &str = "a time is hh:mm:ss, and its zone Z or +hh:mm";

/// What precedes the time, and the time if there is one.
fn split(text: &str) -> (&str, Option<&str>) {
    let before_colon = text.split_once(':').map_or("", |(before, _)| before);
    before_colon.rfind(['T', ' ']).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

/// With two-digit fields, seconds, a decimal point, and a colon in the zone.
fn mended_time(time: &str) -> String {
    let time = time.replace(' ', "").replace(',', ".").replace("UTC", "Z");
    let (clock, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let mut fields: Vec<_> = clock.split(':').map(|field| format!("{field:0>2}")).collect();
    if fields.len() == 2 {
        fields.push("00".to_owned());
    }
    let zone = match zone.split_at_checked(3) {
        Some((hours, minutes)) if !zone.contains(':') => format!("{hours}:{minutes:0>2}"),
        _ => zone.to_owned(),
    };
    fields.join(":") + &zone
}

/// The dates that `text` may mean, as YYYY-MM-DD, and how it differs from that.
fn readings(text: &str) -> Option<(&'static str, Vec<String>)> {
    const SPELLING: &str = "a date has hyphens, and two digits each for month and day";
    const ORDER: &str = "the date is in another order than year, month, day";
    let fields: Vec<_> = text.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty()).collect();
    let date = |year: &str, month: &str, day: &str| {
        let named = MONTHS.iter().position(|name| month.to_lowercase().starts_with(name));
        let month = named.map_or_else(|| month.to_owned(), |index| (index + 1).to_string());
        format!("{year}-{month:0>2}-{day:0>2}")
    };
    match fields[..] {
        [digits] if digits.len() == 8 && digits.is_ascii() => {
            Some((SPELLING, vec![date(&digits[..4], &digits[4..6], &digits[6..])]))
        }
        [year, day, month] if year.len() == 4 && day.parse().is_ok_and(|day: u8| day > 12) => {
            Some((ORDER, vec![date(year, month, day)]))
        }
        [year, month, day] if year.len() == 4 && year.parse::<u16>().is_ok() => {
            Some((SPELLING, vec![date(year, month, day)]))
        }
        // Only the day-first order is written with points.
        [day, month, year] if year.len() == 4 && text.contains('.') => {
            Some((ORDER, vec![date(year, month, day)]))
        }
        [first, second, year] if year.len() == 4 => {
            Some((ORDER, vec![date(year, second, first), date(year, first, second)]))
        }
        _ => None,
    }
}

/// Says so if `text` is laid out rightly, and only its numbers are wrong.
pub fn defect(text: &str, calendar: Calendar) -> Option<&'static str> {
    let ones =
        (text.len() <= super::LONGEST_REPAIRED).then(|| text.replace(|c: char| c.is_ascii_digit(), "1"))?;
    Moment::parse(&ones, calendar).map(|_| "there is no such date or time")
}
