//! The patterns of `java.text.SimpleDateFormat`, such as `dd.MM.yyyy HH:mm`.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::{Locale, malformed, split_digits, unquote};
use crate::message::shown;
use crate::stage::script::quickjs::time;

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";

/// The zone names that `z` reads, with their hours east of Greenwich.
const ZONES: [(&str, i8); 19] = [
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 1),
    ("BST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("HST", -10),
    ("JST", 9),
];

/// Java's own names for zones, from `ZoneId.SHORT_IDS`. Its `BST` is Bangladesh, and is left out as a trap.
const SHORT_IDS: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo CAT=Africa/Harare CNT=America/St_Johns \
    CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris \
    IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia \
    NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico \
    PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh";

pub struct DateFormat {
    parts: Vec<Part>,
    locale: &'static Locale,
    zone: TimeZone,
}

#[derive(Clone, Copy)]
enum Part {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, u8),
}

impl Part {
    fn is_number(&self) -> bool {
        match *self {
            Part::Field('M' | 'L', count) => count <= 2,
            Part::Field(letter, _) => !"GEazZX".contains(letter),
            Part::Literal(_) => false,
        }
    }
}

/// What has been read of a date. Values past their range roll over, as in Java's lenient calendar.
#[derive(Default)]
struct Fields {
    year: Option<i64>,
    before_christ: bool,
    months: i64,
    days: i64,
    hour_of_day: Option<i64>,
    half_day_hours: i64,
    milliseconds: i64,
    offset: Option<Offset>,
}

impl DateFormat {
    pub fn new(pattern: Option<&str>, locale: &'static Locale, zone: Option<&str>) -> Result<Self, String> {
        let pattern = pattern.unwrap_or("M/d/yy h:mm a");
        let mut parts = Vec::new();
        for (c, quoted) in unquote(pattern)? {
            match parts.last_mut() {
                _ if quoted || !c.is_ascii_alphabetic() => parts.push(Part::Literal(c)),
                Some(Part::Field(letter, count)) if *letter == c => *count = count.saturating_add(1),
                _ if LETTERS.contains(c) => parts.push(Part::Field(c, 1)),
                _ => return Err(malformed(pattern, &format!("`{c}` is no field; put text in 'quotes'"))),
            }
        }
        Ok(DateFormat { parts, locale, zone: zone.map_or_else(|| Ok(TimeZone::system()), time_zone)? })
    }

    pub fn format(&self, milliseconds: f64) -> Option<String> {
        let (time, later_years) = time::zoned(milliseconds, &self.zone)?;
        let mut out = String::new();
        for &part in &self.parts {
            match part {
                Part::Literal(c) => out.push(c),
                Part::Field(letter, count) => out += &self.field(&time, later_years, letter, count.into()),
            }
        }
        Some(out)
    }

    /// The milliseconds since 1970. As in Java, what follows the date is ignored.
    pub fn parse(&self, text: &str) -> Result<i64, String> {
        if self.parts.iter().any(|part| matches!(part, Part::Field('Y' | 'w' | 'W' | 'F', _))) {
            return Err("a date cannot be read by its week (`Y`, `w`, `W`, `F`); the year is `yyyy`".into());
        }
        self.read(text).and_then(|fields| fields.resolve(&self.zone)).ok_or_else(|| {
            let example = self.format(981_173_106_000.0).unwrap_or_default();
            format!("`{}` is not a date like `{}`", shown(text), shown(&example))
        })
    }

    fn field(&self, time: &ZonedDateTime, later_years: i16, letter: char, count: usize) -> String {
        let name = |short: &str, long: &str, index: i8| {
            let names = if count < 4 { short } else { long };
            names.split(' ').nth(index as usize).unwrap_or_default().to_owned()
        };
        let year = |year: i16| {
            let of_era = if year > 0 { year + later_years } else { 1 - year };
            if count == 2 { of_era % 100 } else { of_era }
        };
        let (locale, date, hour) = (self.locale, time.date(), i16::from(time.hour()));
        let number = match letter {
            'G' => return if date.year() > 0 { "AD" } else { "BC" }.into(),
            'a' => return if hour < 12 { "AM" } else { "PM" }.into(),
            'M' | 'L' if count > 2 => return name(locale.short_months, locale.months, date.month() - 1),
            'E' => return name(locale.short_days, locale.days, date.weekday().to_monday_zero_offset()),
            'z' => return self.zone.to_offset_info(time.timestamp()).abbreviation().into(),
            'X' if time.offset().is_zero() => return "Z".into(),
            'X' => return offset_text(time.offset(), count),
            'Z' => return offset_text(time.offset(), 2),
            'y' => year(date.year()),
            'Y' => year(self.decisive_day(date).year()),
            'w' => (self.decisive_day(date).day_of_year() + 6) / 7,
            'W' => (i16::from(date.day()) + self.days_to_decisive(date) + 6) / 7,
            'M' | 'L' => date.month().into(),
            'D' => date.day_of_year(),
            'd' => date.day().into(),
            'F' => (i16::from(date.day()) + 6) / 7,
            'u' => date.weekday().to_monday_one_offset().into(),
            'H' => hour,
            'k' => (hour + 23) % 24 + 1,
            'K' => hour % 12,
            'h' => (hour + 11) % 12 + 1,
            'm' => time.minute().into(),
            's' => time.second().into(),
            _ => time.millisecond(),
        };
        format!("{number:0count$}")
    }

    /// The day that decides which year a week belongs to: Thursday, where weeks are ISO's.
    fn decisive_day(&self, date: Date) -> Date {
        date.saturating_add(SignedDuration::from_hours(24 * i64::from(self.days_to_decisive(date))))
    }

    fn days_to_decisive(&self, date: Date) -> i16 {
        7 - self.locale.first_week - i16::from(date.weekday().since(self.locale.week_start))
    }

    fn read(&self, mut text: &str) -> Option<Fields> {
        let mut fields = Fields::default();
        for (index, &part) in self.parts.iter().enumerate() {
            text = match part {
                Part::Literal(c) => text.strip_prefix(c)?,
                Part::Field(letter, count) => {
                    let next = self.parts.get(index + 1);
                    self.read_field(text.trim_start_matches([' ', '\t']), letter, count, next, &mut fields)?
                }
            };
        }
        Some(fields)
    }

    fn read_field<'t>(
        &self,
        text: &'t str,
        letter: char,
        count: u8,
        next: Option<&Part>,
        fields: &mut Fields,
    ) -> Option<&'t str> {
        let locale = self.locale;
        // Numbers with nothing between them are told apart by their widths.
        let width = next.is_some_and(Part::is_number).then_some(count.into());
        // A name must leave the dot that the pattern has after it.
        let newer = |names| if matches!(next, Some(Part::Literal('.'))) { "" } else { names };
        let (value, rest) = match letter {
            'G' => read_name(text, &["BC AD"]),
            'a' => read_name(text, &["AM PM"]),
            'M' | 'L' if count > 2 => {
                read_name(text, &[locale.months, locale.short_months, newer(locale.newer_short_months)])
            }
            'E' => read_name(text, &[locale.days, locale.short_days, newer(locale.newer_short_days)]),
            'z' | 'Z' | 'X' => read_offset(text),
            _ => read_number(text, width),
        }?;
        match letter {
            'G' => fields.before_christ = value == 1,
            'y' if count <= 2 && text.len() - rest.len() == 2 => fields.year = Some(nearest_year(value)),
            'y' => fields.year = Some(value),
            'M' | 'L' => fields.months = value - 1,
            'd' | 'D' => fields.days = value - 1,
            'a' => fields.half_day_hours += 12 * (value - 1),
            'H' => fields.hour_of_day = Some(value),
            'k' => fields.hour_of_day = Some(if value == 24 { 0 } else { value }),
            'K' => fields.half_day_hours += value,
            'h' => fields.half_day_hours += if value == 12 { 0 } else { value },
            'm' => fields.milliseconds += value * 60_000,
            's' => fields.milliseconds += value * 1000,
            'S' => fields.milliseconds += value,
            'z' | 'Z' | 'X' => fields.offset = Some(Offset::from_seconds(value as i32).ok()?),
            _ => {}
        }
        Some(rest)
    }
}

impl Fields {
    fn resolve(self, zone: &TimeZone) -> Option<i64> {
        let year = self.year.unwrap_or(1970);
        let year = if self.before_christ { 1 - year } else { year } + self.months.div_euclid(12);
        let month = Date::new(year.try_into().ok()?, self.months.rem_euclid(12) as i8 + 1, 1).ok()?;
        let hours = self.days * 24 + self.hour_of_day.unwrap_or(self.half_day_hours);
        let elapsed = SignedDuration::from_hours(hours) + SignedDuration::from_millis(self.milliseconds);
        let local = month.at(0, 0, 0, 0).checked_add(elapsed).ok()?;
        time::milliseconds(local, self.offset.map(TimeZone::fixed).as_ref().unwrap_or(zone))
    }
}

/// A zone by its name in the IANA database, by Java's short name, or as `GMT+2`.
fn time_zone(name: &str) -> Result<TimeZone, String> {
    let long = SHORT_IDS.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let name = long.unwrap_or(name);
    let fixed = match read_offset(name) {
        Some((seconds, "")) => Offset::from_seconds(seconds as i32).ok().map(TimeZone::fixed),
        _ => None,
    };
    let known = TimeZone::get(name).ok().or(fixed);
    known
        .ok_or_else(|| format!("`{}` is no time zone; expected one like Europe/Berlin or GMT+2", shown(name)))
}

/// `+01`, `+0100` or `+01:00`, for a `length` of 1, 2 or 3.
fn offset_text(offset: Offset, length: usize) -> String {
    let (sign, minutes) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
    let (hours, minutes) = (minutes / 60, minutes % 60);
    match length {
        1 => format!("{sign}{hours:02}"),
        2 => format!("{sign}{hours:02}{minutes:02}"),
        _ => format!("{sign}{hours:02}:{minutes:02}"),
    }
}

/// A year of two digits lies within 80 years before and 20 after today.
fn nearest_year(digits: i64) -> i64 {
    let first = i64::from(Offset::UTC.to_datetime(Timestamp::now()).year()) - 80;
    first + (digits - first).rem_euclid(100)
}

fn read_number(text: &str, width: Option<usize>) -> Option<(i64, &str)> {
    let sign = usize::from(text.starts_with('-'));
    let length = (sign + split_digits(&text[sign..]).0.len()).min(width.unwrap_or(usize::MAX));
    Some((text[..length].parse::<i32>().ok()?.into(), &text[length..]))
}

/// The place in its list, from 1, of the longest name that `text` starts with in any letter case.
fn read_name<'t>(text: &'t str, lists: &[&str]) -> Option<(i64, &'t str)> {
    let starts =
        |name: &str| text.get(..name.len()).is_some_and(|it| it.to_lowercase() == name.to_lowercase());
    let names = lists.iter().flat_map(|list| list.split_whitespace().zip(1..));
    let (name, place) = names.filter(|(name, _)| starts(name)).max_by_key(|(name, _)| name.len())?;
    Some((place, &text[name.len()..]))
}

/// Seconds east of Greenwich, from `Z`, `CET`, `+01`, `+0100`, `+01:00` or `GMT+1`.
fn read_offset(text: &str) -> Option<(i64, &str)> {
    let named =
        ZONES.iter().chain(&[("Z", 0)]).find_map(|&(name, hours)| Some((hours, text.strip_prefix(name)?)));
    let signed = match named {
        Some((0, rest)) if rest.starts_with(['+', '-']) => rest,
        Some((hours, rest)) => return Some((i64::from(hours) * 3600, rest)),
        None => text,
    };
    let (hours, rest) = read_number(signed.strip_prefix(['+', '-'])?, Some(2))?;
    let (minutes, rest) = read_number(rest.strip_prefix(':').unwrap_or(rest), Some(2)).unwrap_or((0, rest));
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    ((0..24).contains(&hours) && (0..60).contains(&minutes))
        .then_some((sign * (hours * 60 + minutes) * 60, rest))
}
