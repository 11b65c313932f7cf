//! The values of elements and attributes: their types, and fixed and default values.

use super::child::Holds;
use super::report::Site;
use super::{Pass, wording};
use crate::datatype::{Scope, SimpleType};
use crate::message::{Message, shown};
use crate::xml::Reader;
use crate::xsd::schema::{Place, TypeId, ValueConstraint};

impl Scope for Reader<'_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        Reader::resolve_prefix(self, prefix)
    }

    fn is_unparsed_entity(&self, name: &str) -> bool {
        Reader::is_unparsed_entity(self, name)
    }
}

/// The prefixes in a value from the schema are the schema's, and its entities the document's.
pub struct Given<'a, 'r>(pub &'a ValueConstraint, pub &'a Reader<'r>);

impl Scope for Given<'_, '_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        self.0.resolve_prefix(prefix)
    }

    fn is_unparsed_entity(&self, name: &str) -> bool {
        self.1.is_unparsed_entity(name)
    }
}

/// Text with what is needed to make sense of it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub text: &'a str,
    pub datatype: &'a SimpleType,
    pub scope: &'a dyn Scope,
}

impl Value<'_> {
    #[inline(always)]
    pub fn is_valid(self) -> bool {
        self.datatype.accepts(self.text, self.scope)
    }

    /// Appends the bytes by which values are compared.
    pub fn write(self, out: &mut Vec<u8>) {
        self.datatype.write_value(self.text, self.scope, out);
    }
}

impl Pass<'_, '_, '_> {
    /// For an element of which only its type's verdict is asked.
    #[inline(always)]
    pub(super) fn check_plain_value(&mut self, reader: &Reader<'_>, ty: TypeId, text: &str) {
        if let Some(datatype) = self.grammar.schema()[ty].datatype()
            && !datatype.accepts(text, reader)
            && !self.frame().is_spoilt
        {
            self.report(reader, Site::Element, |pass| {
                pass.declared_at(pass.offer_nil(datatype.explain(text, reader), Site::Element, text))
            });
        }
    }

    /// A wrong empty value of a nillable element has a third way out.
    fn offer_nil(&self, mut message: Message, site: Site<'_>, text: &str) -> Message {
        let is_nillable =
            self.frame().child.declared.element().is_some_and(|it| self.grammar.schema()[it].nillable);
        if is_nillable && matches!(site, Site::Element) && text.trim_ascii().is_empty() {
            message.text.push_str("; or leave it empty with xsi:nil=\"true\"");
        }
        message
    }

    /// cvc-elt.5: the text of an element that has a default or fixed value, holds IDs, or is part of a key.
    pub(super) fn check_text(&mut self, reader: &Reader<'_>, text: &str) {
        let (schema, frame) = (self.grammar.schema(), *self.frame());
        if frame.is_spoilt || !matches!(frame.child.holds, Holds::Value | Holds::Mixed) {
            return;
        }
        let element = frame.child.declared.element().map(|element| &schema[element]);
        let place = element.map_or(schema[frame.child.ty].place, |element| element.place);
        let constraint = element.and_then(|element| element.value.as_deref());
        let default = constraint.filter(|_| text.is_empty() && !self.has_children());
        let fixed = constraint.filter(|constraint| constraint.fixed && default.is_none());
        if let Some(default) = default {
            self.observe_default_text(reader, default);
        }
        let Some(datatype) = schema[frame.child.ty].datatype() else {
            if let Some(fixed) = fixed.filter(|fixed| self.has_children() || *fixed.lexical != *text) {
                self.not_fixed(reader, Site::Element, text, fixed, place);
            }
            return;
        };
        let given = default.map(|default| Given(default, reader));
        let value = match &given {
            Some(given) => Value { text: &given.0.lexical, datatype, scope: given },
            None => Value { text, datatype, scope: reader },
        };
        if self.check_value(reader, Site::Element, value, fixed, place) && frame.child.is_watched {
            self.work.identity.take_text(self.work.frames.len(), value);
        }
    }

    /// Checks a value against its type and its fixed value, and notes the IDs in it. Returns whether it is right.
    pub(super) fn check_value(
        &mut self,
        reader: &Reader<'_>,
        site: Site<'_>,
        value: Value<'_>,
        fixed: Option<&ValueConstraint>,
        place: Place,
    ) -> bool {
        if !value.is_valid() {
            let explained = || value.datatype.explain(value.text, value.scope);
            self.report(reader, site, |pass| {
                wording::placed(pass.grammar.schema(), pass.offer_nil(explained(), site, value.text), place)
            });
            return false;
        }
        if let Some(fixed) = fixed.filter(|fixed| !self.equals(reader, value, fixed)) {
            self.not_fixed(reader, site, value.text, fixed, place);
            return false;
        }
        if value.datatype.may_hold_ids() {
            self.note_ids(reader, site, value);
        }
        true
    }

    fn equals(&mut self, reader: &Reader<'_>, value: Value<'_>, fixed: &ValueConstraint) -> bool {
        let written = &mut self.work.value;
        written.clear();
        value.write(written);
        if **written == *fixed.value {
            return true;
        }
        // With xsi:type, the fixed value is to be read as that type reads it.
        let (length, given) = (written.len(), Given(fixed, reader));
        let retyped = Value { text: &fixed.lexical, scope: &given, ..value };
        if retyped.is_valid() {
            retyped.write(written);
        }
        written.len() > length && written[..length] == written[length..]
    }

    fn not_fixed(
        &mut self,
        reader: &Reader<'_>,
        site: Site<'_>,
        text: &str,
        fixed: &ValueConstraint,
        place: Place,
    ) {
        self.report(reader, site, |pass| {
            let rule = if matches!(site, Site::Element) { "cvc-elt.5.2.2" } else { "cvc-attribute.4" };
            let expected = format!("'{}'", shown(&fixed.lexical));
            let text_of_message =
                format!("'{}' is not the value that the schema fixes; expected {expected}", shown(text));
            let message =
                Message::error("xsd.fixed", text_of_message).rule(rule).found(text).expected(expected);
            wording::placed(pass.grammar.schema(), message, place)
        });
    }
}
