//! Quick ways to see that a value is valid. A shortcut never refuses: what it does not
//! recognise goes to the full check, so a missed shortcut costs time and changes no verdict.

mod number;
mod number_list;

use super::facet::{Facets, Timezone, WhiteSpace};
use super::primitive::{Calendar, Form, Moment, boolean};
use super::{Shape, SimpleType};
use number::ShortNumber;
use number_list::count_numbers;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(super) enum Shortcut {
    None,
    Anything,
    /// A string whose size in bytes settles its length facets.
    Size(Size),
    /// Such a string with patterns, which white space handling leaves as it is.
    Patterned(Size),
    /// One of the enumerated values, spelt as in the schema.
    Literal,
    /// A number with too few digits to break a facet.
    Number(ShortNumber),
    /// A date, a time or a part of one that no facet narrows.
    Moment(Calendar),
    Boolean,
    /// A list of numbers whose values no facet asks for.
    NumberList(Form),
}

impl Shortcut {
    pub(super) fn new(shape: &Shape, facets: &Facets) -> Self {
        let size = Size::new(facets);
        match shape {
            _ if facets.enumeration.is_some() || !facets.assertions.is_empty() => Shortcut::None,
            Shape::Atomic(Form::String) if !facets.patterns.is_empty() => Shortcut::Patterned(size),
            _ if !facets.patterns.is_empty() => Shortcut::None,
            Shape::Atomic(Form::String) if !facets.length.is_free() => Shortcut::Size(size),
            Shape::Any | Shape::Atomic(Form::String) => Shortcut::Anything,
            Shape::Atomic(form) if form.is_number() => Shortcut::Number(ShortNumber::new(*form, facets)),
            Shape::Atomic(Form::Moment(calendar))
                if facets.range.is_free() && facets.timezone == Timezone::Optional =>
            {
                Shortcut::Moment(*calendar)
            }
            Shape::Atomic(Form::Boolean) => Shortcut::Boolean,
            Shape::List(item) => match item.shape {
                Shape::Atomic(form) if form.is_number() && item.facets.admit_every_number(form) => {
                    Shortcut::NumberList(form)
                }
                _ => Shortcut::None,
            },
            Shape::Union(union) if union.members.iter().any(|member| member.accepts_anything()) => {
                Shortcut::Anything
            }
            Shape::Atomic(_) | Shape::Union(_) => Shortcut::None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    least: usize,
    most: usize,
    /// Whether spaces may vanish before the length is taken.
    collapses: bool,
}

impl Size {
    fn new(facets: &Facets) -> Self {
        let (least, most) = facets.length.bounds();
        Size { least, most, collapses: facets.white_space == WhiteSpace::Collapse }
    }

    /// No text has more characters than bytes, and each byte of a visible ASCII start is one.
    #[inline(always)]
    fn admits(self, raw: &[u8]) -> bool {
        (self.least..=self.most).contains(&raw.len())
            && ((self.least <= 1 && !self.collapses) || self.starts_with_enough(raw))
    }

    #[inline(always)]
    fn starts_with_enough(self, raw: &[u8]) -> bool {
        let lowest = if self.collapses { b'!' } else { 0 };
        raw[..self.least].iter().all(|byte| (lowest..0x80).contains(byte))
    }
}

impl SimpleType {
    #[inline(always)]
    pub(super) fn is_plainly_valid(&self, raw: &str) -> bool {
        match &self.shortcut {
            Shortcut::None => false,
            Shortcut::Anything => true,
            Shortcut::Size(size) => size.admits(raw.as_bytes()),
            Shortcut::Patterned(size) => size.admits(raw.as_bytes()) && self.matches_as_it_stands(raw),
            Shortcut::Literal => {
                self.facets.enumeration.as_ref().is_some_and(|listed| listed.has_literal(raw))
            }
            Shortcut::Number(number) => number.admits(raw.as_bytes()),
            Shortcut::Moment(calendar) => is_moment(raw, *calendar),
            Shortcut::Boolean => boolean(raw).is_some(),
            Shortcut::NumberList(form) => count_numbers(raw.as_bytes(), *form)
                .is_some_and(|count| self.facets.length.check(count).is_ok()),
        }
    }

    #[inline(never)]
    fn matches_as_it_stands(&self, raw: &str) -> bool {
        self.facets.white_space.plainly_keeps(raw)
            && self.facets.patterns.iter().all(|pattern| pattern.matches(raw))
    }
}

#[inline(never)]
fn is_moment(raw: &str, calendar: Calendar) -> bool {
    Moment::parse(raw, calendar).is_some()
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn a_shortcut_accepts_only_what_the_full_check_does() {
        let strings = ["string", "normalizedString", "token"].into_iter().flat_map(|base| {
            [
                &["maxLength=3"][..],
                &["minLength=1", "maxLength=6"],
                &["minLength=2"],
                &["length=1"],
                &["pattern=[a ]*", "minLength=2"],
            ]
            .map(|facets| restrict(base, facets))
        });
        let mut random = fastrand::Rng::with_seed(6);
        for subject in strings {
            for _ in 0..500 {
                let text = random_text(&mut random, &["a", " ", "\n", "é", "😀"], 7);
                assert_eq!(
                    subject.accepts(&text, &Sample),
                    subject.check(&text, &Sample).is_ok(),
                    "{text:?}"
                );
            }
        }
    }
}
