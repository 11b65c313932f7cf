//! From a refused value to a message that its sender can act on.

mod cause;
mod expected;

use super::check::Flaw;
use super::facet::{Enumeration, FacetKind, Ordered, Timezone, items, trim};
use super::primitive::{Decimal, Form, binary};
use super::{Scope, Shape, SimpleType, Union, quoted};
use crate::message::Message;

impl SimpleType {
    /// Why [`accepts`](Self::accepts) refuses `raw`. The caller adds where it stands.
    pub fn explain(&self, raw: &str, scope: &dyn Scope) -> Message {
        let flaw = self.flaw_to_report(raw, scope);
        match (flaw, &self.shape) {
            (Flaw::Item, Shape::List(item)) => return self.explain_item(item, raw, scope),
            (Flaw::Facet(FacetKind::Assertion), _)
                if let Some(failed) = self.failed_assertion(raw, scope) =>
            {
                return failed.explain(self, raw, scope);
            }
            (Flaw::NoMember, Shape::Union(union)) if union.members.len() == 1 => {
                return union.members[0].explain(raw, scope);
            }
            _ => {}
        }
        let text = self.facets.white_space.apply(raw);
        let expected = self.expected(flaw, raw, scope);
        let (id, rule) = classify(flaw, &self.shape);
        let subject = if text.is_empty() { "the empty value".to_owned() } else { quoted(&text) };
        let mut sentence = format!("{subject} {}", self.complaint(flaw, &text, &expected));
        if let Some(cause) = cause::find(self, flaw, &text, scope) {
            sentence = format!("{sentence}; {cause}");
        }
        Message::error(id, sentence).rule(rule).found(&text).expected(expected)
    }

    /// A list of codes says more than the length or the pattern that its codes have in common.
    fn flaw_to_report(&self, raw: &str, scope: &dyn Scope) -> Flaw {
        match (self.check(raw, scope).err(), &self.facets.enumeration) {
            (Some(Flaw::Facet(_) | Flaw::NoMember), Some(listed)) if !listed.admits(self, raw, scope) => {
                Flaw::Facet(FacetKind::Enumeration)
            }
            (flaw, _) => flaw.unwrap_or(Flaw::Form),
        }
    }

    fn explain_item(&self, item: &SimpleType, raw: &str, scope: &dyn Scope) -> Message {
        let (index, text) =
            items(raw).enumerate().find(|(_, text)| !item.accepts(text, scope)).unwrap_or((0, raw));
        let mut message = item.explain(text, scope);
        message.text = format!("{} (item {} of the list)", message.text, index + 1);
        if cause::is_separated_wrongly(self, raw, scope) {
            message.text.push_str("; the items of a list are separated by spaces only");
        }
        message
    }

    /// What is wrong, as the predicate of a sentence about the value.
    fn complaint(&self, flaw: Flaw, text: &str, expected: &str) -> String {
        use FacetKind::*;
        let of_type = self.name.as_ref().map(|_| format!(" of {}", self.label())).unwrap_or_default();
        match flaw {
            Flaw::Form | Flaw::Item => format!("is not a valid xs:{}: expected {expected}", self.builtin),
            Flaw::NoMember => format!("fits none of the alternatives{of_type}: expected {expected}"),
            Flaw::UnboundPrefix => {
                "has a prefix that is not declared; bind it with an xmlns attribute".to_owned()
            }
            Flaw::UndeclaredEntity => "is not an unparsed entity that the document's DTD declares".to_owned(),
            Flaw::UndeclaredNotation => "is not a notation that the schema declares".to_owned(),
            Flaw::Facet(Enumeration) => format!("is not an allowed value{of_type}: expected {expected}"),
            Flaw::Facet(Pattern | WhiteSpace) => {
                format!("does not match the pattern{of_type}: expected {expected}")
            }
            Flaw::Facet(Length | MinLength | MaxLength) => {
                format!("has {}: expected {expected}", counted(self.length_of(text), self.length_unit()))
            }
            Flaw::Facet(kind @ (TotalDigits | FractionDigits)) => {
                let count =
                    if kind == TotalDigits { Decimal::total_digits } else { Decimal::fraction_digits };
                let digits = Decimal::parse(text, Form::Decimal).as_ref().map_or(0, count);
                format!("has {}: expected {expected}", counted(digits, digits_unit(kind)))
            }
            Flaw::Facet(ExplicitTimezone) if self.facets.timezone == Timezone::Required => {
                format!("has no time zone: expected {expected}")
            }
            Flaw::Facet(ExplicitTimezone) => format!("has a time zone: expected {expected}"),
            Flaw::Facet(Assertion) => format!("fails an assertion{of_type}"),
            Flaw::Facet(kind) if self.is_incomparable(kind, text) => {
                format!("cannot be ordered against its bound{}: expected {expected}", self.why_incomparable())
            }
            Flaw::Facet(_) => {
                format!("is out of range{}: expected {expected}", of_type.replacen("of", "for", 1))
            }
        }
    }

    fn length_of(&self, text: &str) -> usize {
        match self.shape {
            Shape::List(_) => items(text).count(),
            Shape::Atomic(form @ (Form::Hex | Form::Base64)) => binary::octets(text, form).unwrap_or(0),
            _ => text.chars().count(),
        }
    }

    fn length_unit(&self) -> &'static str {
        match self.shape {
            Shape::List(_) => "item",
            Shape::Atomic(Form::Hex | Form::Base64) => "byte",
            _ => "character",
        }
    }

    fn is_incomparable(&self, kind: FacetKind, text: &str) -> bool {
        let Shape::Atomic(form) = self.shape else { return false };
        let range = &self.facets.range;
        let bound = range.lower.iter().chain(&range.upper).find(|bound| bound.kind == kind);
        bound
            .zip(Ordered::parse(trim(text), form, self.version))
            .is_some_and(|(bound, value)| value.compare(&bound.value).is_none())
    }

    fn why_incomparable(&self) -> &'static str {
        match self.shape {
            Shape::Atomic(Form::Duration) => ", as months differ in length",
            Shape::Atomic(Form::Moment(_)) => ", as only one of the two has a time zone",
            _ => "",
        }
    }

    /// The code lists that a value may be meant to come from.
    fn code_lists(&self) -> Vec<&Enumeration> {
        match (&self.facets.enumeration, &self.shape) {
            (Some(listed), _) => vec![listed],
            (None, Shape::Union(union)) => union.leading_members().flat_map(SimpleType::code_lists).collect(),
            _ => Vec::new(),
        }
    }
}

impl Union {
    /// The members that a message has room for.
    fn leading_members(&self) -> impl Iterator<Item = &SimpleType> {
        self.members.iter().take(6).map(|member| &**member)
    }
}

/// The message ID and the W3C's rule.
fn classify(flaw: Flaw, shape: &Shape) -> (&'static str, &'static str) {
    use FacetKind::*;
    let Flaw::Facet(kind) = flaw else {
        return match shape {
            Shape::Union(_) => ("xsd.union", "cvc-datatype-valid.1.2.3"),
            _ => ("xsd.datatype", "cvc-datatype-valid.1.2.1"),
        };
    };
    let id = match kind {
        Length | MinLength | MaxLength => "xsd.length",
        Pattern | WhiteSpace => "xsd.pattern",
        Enumeration => "xsd.enumeration",
        MinInclusive | MinExclusive | MaxInclusive | MaxExclusive => "xsd.range",
        TotalDigits | FractionDigits => "xsd.digits",
        ExplicitTimezone => "xsd.timezone",
        Assertion => "xsd.assert",
    };
    (id, kind.validation_rule())
}

fn digits_unit(kind: FacetKind) -> &'static str {
    if kind == FacetKind::TotalDigits { "digit" } else { "decimal place" }
}

fn counted(count: usize, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests;
