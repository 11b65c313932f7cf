//! What an accepted text means: its normalised form, its identity as a value, and the IDs in it.

use std::borrow::Cow;

use super::facet::{items, trim};
use super::primitive::{Decimal, Duration, Form, Moment, binary, boolean, float, name};
use super::{Scope, Shape, SimpleType, Version};

/// Whether a name declares an ID or refers to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdRole {
    Id,
    IdRef,
}

impl SimpleType {
    /// `raw` with its white space treated as the type says; for a union, as the accepting member says.
    #[inline]
    pub fn normalized<'a>(&self, raw: &'a str, scope: &dyn Scope) -> Cow<'a, str> {
        self.actual(raw, scope).facets.white_space.apply(raw)
    }

    /// The type that gives `raw` its value, which is not a union unless `raw` is invalid.
    #[inline]
    fn actual(&self, raw: &str, scope: &dyn Scope) -> &SimpleType {
        let mut actual = self;
        while let Shape::Union(union) = &actual.shape
            && let Some(member) = union.member_for(raw, scope)
        {
            actual = member;
        }
        actual
    }

    /// Appends bytes for an accepted value. They equal those of another, of whatever type, exactly
    /// when the two are equal as values: `1.0` and `01`, but not the string `1` and the number 1.
    pub fn write_value(&self, raw: &str, scope: &dyn Scope, out: &mut Vec<u8>) {
        let actual = self.actual(raw, scope);
        match &actual.shape {
            Shape::Any | Shape::Union(_) => actual.write_atomic(Form::String, raw, scope, out),
            Shape::Atomic(form) => actual.write_atomic(*form, raw, scope, out),
            // In XSD 1.1, a list of one item equals that item.
            Shape::List(item) if self.version == Version::V1_1 && items(raw).take(2).count() == 1 => {
                item.write_value(trim(raw), scope, out);
            }
            Shape::List(item) => {
                out.push(b'L');
                for text in items(raw) {
                    let start = out.len();
                    item.write_value(text, scope, out);
                    out.extend((out.len() - start).to_le_bytes());
                }
            }
        }
    }

    fn write_atomic(&self, form: Form, raw: &str, scope: &dyn Scope, out: &mut Vec<u8>) {
        out.push(form.primitive());
        let text = trim(raw);
        match form {
            Form::String | Form::Uri => out.extend_from_slice(self.facets.white_space.apply(raw).as_bytes()),
            Form::Boolean => out.extend(boolean(text).map(u8::from)),
            Form::Decimal | Form::Integer => {
                Decimal::parse(text, form).iter().for_each(|value| value.write(out))
            }
            Form::Float | Form::Double => float::write(float::value(text, form), out),
            Form::Duration | Form::DayTimeDuration | Form::YearMonthDuration => {
                Duration::parse(text).iter().for_each(|value| value.write(out))
            }
            Form::Moment(calendar) => {
                Moment::parse_in(text, calendar, self.version)
                    .iter()
                    .for_each(|value| value.instant().write(out));
            }
            Form::Hex => out.extend(text.bytes().map(|digit| digit.to_ascii_uppercase())),
            Form::Base64 => binary::write_base64(text, out),
            Form::QName | Form::Notation => {
                let (namespace, local) = name::resolve(text, scope).unwrap_or_default();
                [local, " ", namespace].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            }
            Form::Language
            | Form::Nmtoken
            | Form::Name
            | Form::NcName
            | Form::Id
            | Form::IdRef
            | Form::Entity => {
                out.extend_from_slice(text.as_bytes());
            }
        }
    }

    /// Calls `visit` with each atomic value of an accepted text: the local name of its nearest built-in type,
    /// and its normalised spelling. A list has one for each item.
    pub fn visit_atoms(&self, raw: &str, scope: &dyn Scope, visit: &mut dyn FnMut(&'static str, &str)) {
        let actual = self.actual(raw, scope);
        match &actual.shape {
            Shape::List(item) => items(raw).for_each(|text| item.visit_atoms(text, scope, visit)),
            _ => visit(actual.builtin, &actual.facets.white_space.apply(raw)),
        }
    }

    /// Calls `visit` with each ID that an accepted value declares or refers to.
    pub fn visit_ids(&self, raw: &str, scope: &dyn Scope, visit: &mut dyn FnMut(IdRole, &str)) {
        match &self.actual(raw, scope).shape {
            Shape::Atomic(Form::Id) => visit(IdRole::Id, trim(raw)),
            Shape::Atomic(Form::IdRef) => visit(IdRole::IdRef, trim(raw)),
            Shape::List(item) => items(raw).for_each(|text| item.visit_ids(text, scope, visit)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datatype::testing::*;

    #[test]
    fn bytes_are_equal_exactly_when_values_are() {
        let classes: &[&[(Type, &str)]] = &[
            &[(xs("decimal"), "1.0"), (xs("byte"), "+01"), (union(&[xs("date"), xs("int")]), " 1 ")],
            &[(xs("decimal"), "-1")],
            &[(xs("decimal"), "0.1")],
            &[(xs("string"), "1"), (xs("NMTOKEN"), " 1"), (xs("anySimpleType"), "1")],
            &[(xs("string"), " 1")],
            &[(xs("anyURI"), "1")],
            &[(xs("boolean"), "1"), (xs("boolean"), "true")],
            &[(xs("float"), "1"), (xs("float"), "10e-1")],
            &[(xs("double"), "1")],
            &[(xs("dateTime"), "2026-01-01T00:30:00+01:00"), (xs("dateTime"), "2025-12-31T23:30:00.0Z")],
            &[(xs("dateTime"), "2025-12-31T23:30:00")],
            &[(xs("time"), "24:00:00"), (xs("time"), "00:00:00")],
            &[(xs("duration"), "P1Y1D"), (xs("duration"), "P12MT24H")],
            &[(xs("hexBinary"), "0a"), (xs("hexBinary"), "0A")],
            &[(xs("base64Binary"), "Cg=="), (xs("base64Binary"), "C g==")],
            &[(xs("QName"), "p:a"), (xs("QName"), "q:a")],
            &[(xs("NMTOKENS"), "a sb"), (list(xs("string")), " a  sb")],
            &[(xs("NMTOKENS"), "as b")],
        ];
        let values = classes.iter().enumerate().flat_map(|(class, members)| {
            members.iter().map(move |(subject, text)| (class, text, value(subject, text)))
        });
        for first in values.clone() {
            for second in values.clone() {
                assert_eq!(first.2 == second.2, first.0 == second.0, "{} and {}", first.1, second.1);
            }
        }
    }

    #[test]
    fn ids_are_found_through_lists_and_unions() {
        let subject = list(union(&[xs("int"), xs("IDREF")]));
        let mut found = Vec::new();
        subject.visit_ids("a 1 b", &Sample, &mut |role, name| found.push((role, name.to_owned())));
        assert_eq!(found, [(IdRole::IdRef, "a".to_owned()), (IdRole::IdRef, "b".to_owned())]);
        assert!(subject.may_hold_ids() && !xs("NCName").may_hold_ids());
    }
}
