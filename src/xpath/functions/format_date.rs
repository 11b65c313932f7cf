//! `format-date`, `format-time` and `format-dateTime`, in English and the Gregorian calendar (XSLT 2.0, 16.5).

use super::{Arguments, Function, TEXT, function};
use crate::datatype::primitive::days_before;
use crate::message::shown;
use crate::xpath::value::{AtomicType, Moment, Sequence};
use crate::xpath::{Error, Result};

pub const FUNCTIONS: &[Function] = &[
    function("format-dateTime", (2, 5), TEXT, |call| format(call, AtomicType::DateTime)),
    function("format-date", (2, 5), TEXT, |call| format(call, AtomicType::Date)),
    function("format-time", (2, 5), TEXT, |call| format(call, AtomicType::Time)),
];

const MONTHS: &str = "January February March April May June July August September October November December";
const DAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

fn format<'a>(call: &Arguments<'_, 'a>, ty: AtomicType) -> Result<Sequence<'a>> {
    let Some(moment) = call.moment(0, ty)? else { return Ok(Sequence::Empty) };
    let picture = call.required_text(1)?;
    let wrong = |part: &str| {
        Error::new("FOFD1340", format!("'{}' cannot be used in the picture of an {ty}", shown(part)))
    };
    let (mut text, mut rest) = (String::new(), &*picture);
    while let Some(at) = rest.find(['[', ']']) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("[[") || rest.starts_with("]]") {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let (marker, after) =
            rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).ok_or_else(|| wrong(rest))?;
        let compact: String = marker.split_whitespace().collect();
        text += &Marker::parse(&compact)
            .and_then(|marker| marker.format(&moment, ty))
            .ok_or_else(|| wrong(marker))?;
        rest = after;
    }
    Ok((text + rest).into())
}

/// Such as `[MNn,3-3]`: a component, how to present it, and the least and the greatest width.
struct Marker<'m> {
    component: char,
    presentation: &'m str,
    least: Option<usize>,
    most: Option<usize>,
}

impl<'m> Marker<'m> {
    fn parse(text: &'m str) -> Option<Self> {
        let component = text.chars().next().filter(char::is_ascii)?;
        let (presentation, widths) = text[1..].rsplit_once(',').unwrap_or((&text[1..], "*"));
        let (least, most) = widths.split_once('-').unwrap_or((widths, "*"));
        let width = |text: &str| {
            if text == "*" { Some(None) } else { text.parse::<u8>().ok().map(|it| Some(it.into())) }
        };
        Some(Marker { component, presentation, least: width(least)?, most: width(most)? })
    }

    /// `None` for a component that `ty` lacks, or a presentation that is not supported.
    fn format(&self, moment: &Moment, ty: AtomicType) -> Option<String> {
        let lacking = match ty {
            AtomicType::Date => "HhPmsf",
            AtomicType::Time => "YMDdFWwE",
            _ => "",
        };
        let (hour, day_in_year) = (
            i128::from(moment.second_of_day / 3600),
            moment.day_number() - days_before(moment.year.into(), 1),
        );
        // The day number counts from a Wednesday.
        let weekday = (moment.day_number() + 2).rem_euclid(7);
        let (number, default, name) = match self.component {
            component if lacking.contains(component) => return None,
            'Y' => (moment.year.unsigned_abs().into(), "1", None),
            'M' => (moment.month.into(), "1", MONTHS.split(' ').nth(usize::from(moment.month) - 1)),
            'D' => (moment.day.into(), "1", None),
            'd' => (day_in_year + 1, "1", None),
            'F' => (weekday + 1, "n", DAYS.split(' ').nth(weekday as usize)),
            'W' => (week_in_year(moment, weekday), "1", None),
            'H' => (hour, "1", None),
            'h' => ((hour + 11) % 12 + 1, "1", None),
            'P' => (0, "n", Some(if hour < 12 { "a.m." } else { "p.m." })),
            'E' => (0, "N", Some(if moment.year > 0 { "AD" } else { "BC" })),
            'm' => ((moment.second_of_day / 60 % 60).into(), "01", None),
            's' => ((moment.second_of_day % 60).into(), "01", None),
            'f' => return Some(self.fraction(moment.nanos)),
            'Z' | 'z' => return Some(self.zone(moment)),
            _ => return None,
        };
        match (if self.presentation.is_empty() { default } else { self.presentation }, name) {
            (case @ ("N" | "n" | "Nn"), Some(name)) => Some(self.name(name, case)),
            (digits, _) => self.number(number, digits),
        }
    }

    fn name(&self, name: &str, case: &str) -> String {
        let name = if self.most.is_some_and(|most| most < name.len()) {
            name.replace('.', "")
        } else {
            name.to_owned()
        };
        let name = format!("{name:0$.1$}", self.least.unwrap_or(0), self.most.unwrap_or(name.len()));
        match case {
            "N" => name.to_uppercase(),
            "n" => name.to_lowercase(),
            _ => name,
        }
    }

    fn number(&self, number: i128, presentation: &str) -> Option<String> {
        let digits = presentation.trim_end_matches(['o', 'c', 't']);
        if !digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'#') {
            return None;
        }
        let text = format!("{number:00$}", self.least.unwrap_or(digits.trim_start_matches('#').len()));
        // Only a year loses its first digits.
        let most = self.most.or((digits.len() > 1).then_some(digits.len())).filter(|_| self.component == 'Y');
        let ending = match (number % 10, number / 10 % 10) {
            _ if !presentation.ends_with('o') => "",
            (1..=3, tens) if tens != 1 => ["st", "nd", "rd"][number as usize % 10 - 1],
            _ => "th",
        };
        Some([&text[most.map_or(0, |most| text.len().saturating_sub(most))..], ending].concat())
    }

    fn fraction(&self, nanos: u32) -> String {
        let written = self.presentation.len();
        let (least, most) = (
            self.least.unwrap_or(written.max(1)),
            self.most.unwrap_or(if written > 1 { written } else { 9 }),
        );
        format!("{:0<least$}", format!("{nanos:09}")[..most.min(9)].trim_end_matches('0'))
    }

    fn zone(&self, moment: &Moment) -> String {
        let offset = moment.format_offset();
        let has_no_colon = self.presentation.len() >= 3 && !self.presentation.contains(':');
        match moment.zone_minutes {
            None => offset,
            Some(0) if self.presentation.ends_with(['t', 'N']) => "Z".to_owned(),
            _ if self.component == 'z' => format!("GMT{offset}"),
            _ if has_no_colon => offset.replace(':', ""),
            _ => offset,
        }
    }
}

/// ISO 8601: a week belongs to the year of its Thursday.
fn week_in_year(moment: &Moment, weekday: i128) -> i128 {
    let (thursday, year) = (moment.day_number() - weekday + 3, i128::from(moment.year));
    let start = (year - 1..=year + 1).map(|year| days_before(year, 1)).rfind(|start| *start <= thursday);
    (thursday - start.unwrap_or(thursday)) / 7 + 1
}
