//! What would have been right, in words of bounded length.

use super::{counted, digits_unit};
use crate::datatype::check::Flaw;
use crate::datatype::facet::{Enumeration, FacetKind, Timezone};
use crate::datatype::pattern::Pattern;
use crate::datatype::primitive::{Calendar, Form};
use crate::datatype::{Scope, Shape, SimpleType, quoted};
use crate::message::visible;

const SHOWN_CODES: usize = 12;
const SHOWN_PATTERNS: usize = 4;
/// A pattern is of no use to the reader unless it is whole, so it gets more room than a value.
const LONGEST_PHRASE: usize = 500;

impl SimpleType {
    pub(super) fn expected(&self, flaw: Flaw, raw: &str, scope: &dyn Scope) -> String {
        use FacetKind::*;
        let facets = &self.facets;
        let phrase = match (flaw, &self.shape) {
            (Flaw::Facet(Length | MinLength | MaxLength), _) => self.expected_length(),
            (Flaw::Facet(Pattern), _) => {
                self.unmatched_pattern(raw, scope).map(|step| matching(&facets.patterns[step]))
            }
            (Flaw::Facet(kind @ (TotalDigits | FractionDigits)), _) => {
                let most = if kind == TotalDigits { facets.digits.total } else { facets.digits.fraction };
                most.map(|most| format!("at most {}", counted(most, digits_unit(kind))))
            }
            (Flaw::Facet(MinInclusive | MinExclusive | MaxInclusive | MaxExclusive), _) => {
                self.expected_range()
            }
            (Flaw::Facet(ExplicitTimezone), _) if facets.timezone == Timezone::Required => {
                Some("Z or an offset such as +01:00 at its end".to_owned())
            }
            (Flaw::Facet(ExplicitTimezone), _) => Some("no Z and no offset at its end".to_owned()),
            (Flaw::Form, Shape::Atomic(form)) => Some(spelling(*form).to_owned()),
            _ => None,
        };
        phrase.unwrap_or_else(|| self.description())
    }

    /// The type as a whole, by the facet that says most.
    fn description(&self) -> String {
        if let Some(listed) = &self.facets.enumeration {
            return one_of(listed);
        }
        if let Some(pattern) = self.facets.patterns.last() {
            return matching(pattern);
        }
        let kind = match &self.shape {
            Shape::Any => spelling(Form::String).to_owned(),
            Shape::Atomic(form) => spelling(*form).to_owned(),
            Shape::List(item) => format!("a list, each item {}", item.description()),
            Shape::Union(union) if union.members.is_empty() => "no value at all".to_owned(),
            Shape::Union(union) => {
                let members = union.leading_members().map(SimpleType::description);
                shortened(some_of(members, union.members.len(), ", or "))
            }
        };
        match self.expected_range().or_else(|| self.expected_length()) {
            Some(bounds) => format!("{kind} ({bounds})"),
            None => kind,
        }
    }

    fn expected_length(&self) -> Option<String> {
        let unit = self.length_unit();
        Some(match self.facets.length.bounds() {
            (0, usize::MAX) => return None,
            (least, most) if least == most => format!("exactly {}", counted(most, unit)),
            (least, usize::MAX) => format!("at least {}", counted(least, unit)),
            (0, most) => format!("at most {}", counted(most, unit)),
            (least, most) => format!("{least} to {}", counted(most, unit)),
        })
    }

    fn expected_range(&self) -> Option<String> {
        let range = &self.facets.range;
        let is_time = matches!(self.shape, Shape::Atomic(Form::Moment(_)));
        let bounds = range.lower.iter().chain(&range.upper).map(|bound| {
            let (of_amounts, of_times) = match bound.kind {
                FacetKind::MinInclusive => ("at least", "no earlier than"),
                FacetKind::MinExclusive => ("more than", "later than"),
                FacetKind::MaxInclusive => ("at most", "no later than"),
                _ => ("less than", "earlier than"),
            };
            format!("{} {}", if is_time { of_times } else { of_amounts }, bound.text)
        });
        (!range.is_free()).then(|| bounds.collect::<Vec<_>>().join(" and "))
    }
}

fn one_of(listed: &Enumeration) -> String {
    let total = listed.literals().len();
    let codes = some_of(listed.literals().take(SHOWN_CODES).map(quoted), total, ", ");
    if total == 1 { codes } else { format!("one of {codes}") }
}

fn matching(pattern: &Pattern) -> String {
    let sources = pattern.sources();
    let shown =
        sources.iter().take(SHOWN_PATTERNS).map(|source| format!("'{}'", shortened(visible(source).into())));
    format!("a value that matches {}", some_of(shown, sources.len(), " or "))
}

fn some_of(shown: impl Iterator<Item = String>, total: usize, separator: &str) -> String {
    let shown: Vec<_> = shown.collect();
    match total - shown.len() {
        0 => shown.join(separator),
        others => format!("{} and {others} more", shown.join(separator)),
    }
}

fn shortened(mut phrase: String) -> String {
    if phrase.len() > LONGEST_PHRASE {
        phrase.truncate(phrase.floor_char_boundary(LONGEST_PHRASE));
        phrase.push('…');
    }
    phrase
}

fn spelling(form: Form) -> &'static str {
    match form {
        Form::String => "text",
        Form::Language => "a language code such as en or de-CH",
        Form::Nmtoken => "one word of letters, digits and . - _ :",
        Form::Name => "a name of letters, digits and . - _ : that starts with a letter, _ or :",
        Form::NcName | Form::Id | Form::IdRef | Form::Entity => {
            "a name of letters, digits and . - _ that starts with a letter or _"
        }
        Form::Boolean => "true, false, 1 or 0",
        Form::Decimal => "a number such as 1234.56",
        Form::Integer => "a whole number",
        Form::Float | Form::Double => "a number such as 1234.56 or 1.2E-3",
        Form::Duration => "a duration such as P1Y2M3D or PT4H30M",
        Form::DayTimeDuration => "a duration without years and months, such as P3D or PT4H30M",
        Form::YearMonthDuration => "a duration in years and months, such as P1Y2M",
        Form::Moment(Calendar::DateTime) => "a date and time as YYYY-MM-DDThh:mm:ss",
        Form::Moment(Calendar::Time) => "a time as hh:mm:ss",
        Form::Moment(Calendar::Date) => "a date as YYYY-MM-DD",
        Form::Moment(Calendar::YearMonth) => "a month as YYYY-MM",
        Form::Moment(Calendar::Year) => "a year as YYYY",
        Form::Moment(Calendar::MonthDay) => "a day of the year as --MM-DD",
        Form::Moment(Calendar::Day) => "a day of the month as ---DD",
        Form::Moment(Calendar::Month) => "a month as --MM",
        Form::Hex => "pairs of hexadecimal digits",
        Form::Base64 => "base64 text",
        Form::Uri => "a URI",
        Form::QName | Form::Notation => "a name with an optional prefix, such as p:name",
    }
}
