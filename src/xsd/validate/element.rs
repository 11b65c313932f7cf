//! The start, the text and the end of an element (cvc-elt, cvc-type, cvc-complex-type).

use super::automaton::{Cursor, leaves};
use super::child::{Child, Declared, Holds};
use super::contest::differ;
use super::labels::Label;
use super::report::Site;
use super::{Pass, Stop, wording};
use crate::limits;
use crate::message::{Id, Message, near_miss, shown};
use crate::xml::Reader;
use crate::xml::chars::{is_ncname, is_space};
use crate::xsd::schema::{Derivations, NameId, TypeId, XSI_NAMESPACE};

/// An open element.
#[derive(Clone, Copy)]
pub struct Frame {
    pub child: Child,
    pub cursor: Cursor,
    /// Its number among the siblings of its name.
    pub number: u32,
    /// Where the counts of its children start.
    mark: usize,
    /// Whether its content has had a fault that makes further checks of its text pointless.
    pub is_spoilt: bool,
    /// Tells it from the other elements that have IDs, in XSD 1.1. It is 0 until it has one.
    pub id_owner: u32,
    /// Whether it has attributes that the elements within it inherit.
    pub has_inheritable: bool,
}

impl Pass<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn frame(&self) -> &Frame {
        &self.work.frames[self.work.frames.len() - 1]
    }

    #[inline(always)]
    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        let last = self.work.frames.len() - 1;
        &mut self.work.frames[last]
    }

    /// Whether the innermost element has had child elements.
    pub(super) fn has_children(&self) -> bool {
        self.work.labels.mark() > self.frame().mark
    }

    /// Opens the first element of a pass, with the declaration that `declare` gives its name.
    pub(super) fn start_as(
        &mut self,
        reader: &Reader<'_>,
        declare: impl FnOnce(Option<NameId>) -> Declared,
    ) -> Result<(), Stop> {
        let work = &mut *self.work;
        let label = work.labels.label(self.grammar.schema(), reader);
        let declared = declare(work.labels.name(label));
        let child = Child::new(self.grammar, &mut work.automata, &work.labels, label, declared);
        self.start(reader, child).map(drop)
    }

    /// Moves the parent's content model past the current start tag, found by its name.
    #[inline(never)]
    pub(super) fn find_child(&mut self, reader: &Reader<'_>) -> Result<Child, Stop> {
        let (grammar, work) = (self.grammar, &mut *self.work);
        work.automata.make_room(grammar, work.frames.iter_mut().map(|frame| &mut frame.cursor));
        work.text.clear();
        let label = work.labels.label(grammar.schema(), reader);
        let Frame { cursor, child: Child { holds, .. }, .. } = *self.frame();
        let (label, declared) = match holds {
            Holds::Elements | Holds::Mixed if let Some(declared) = self.declared_in_envelope(label) => {
                (label, declared)
            }
            Holds::Elements | Holds::Mixed => {
                let work = &mut *self.work;
                if let Some((cursor, child)) =
                    work.automata.step(grammar, &work.labels, cursor, label, work.frames.len(), reader)
                {
                    self.frame_mut().cursor = cursor;
                    return self.check_ambiguity(reader).map(|()| child);
                }
                self.recover(reader, label)
            }
            Holds::Unchecked => (label, Declared::Skipped),
            _ => {
                self.stray_child(reader, label);
                self.skipped += 1;
                (label, Declared::Skipped)
            }
        };
        Ok(Child::new(grammar, &mut self.work.automata, &self.work.labels, label, declared))
    }

    /// The children of a stand-in for an envelope are found by their names, in any order.
    fn declared_in_envelope(&mut self, label: Label) -> Option<Declared> {
        let ty = (self.work.frames.len() <= self.unchecked_depth).then_some(self.frame().child.ty)?;
        let mut all = leaves(self.grammar, &self.work.labels, ty, label).map(|(_, declared)| declared);
        let first = all.next()?;
        let is_record = self.work.frames.len() == self.unchecked_depth;
        let is_rival = |other| match (first, other) {
            (Declared::By(_), _) => is_record && differ(self.grammar.schema(), first, other),
            (_, other) => matches!(other, Declared::By(_)),
        };
        if all.any(is_rival) {
            self.settings.observer.iter_mut().for_each(|observer| observer.ambiguous_declaration());
        }
        Some(first)
    }

    /// Large bounds within large bounds can be counted in very many ways, and each is compared with each.
    fn check_ambiguity(&self, reader: &Reader<'_>) -> Result<(), Stop> {
        let limit = reader.limits().max_model_size;
        if self.work.automata.ambiguity(self.frame().cursor).pow(2) <= limit {
            return Ok(());
        }
        let what =
            "the square of the number of ways in which nested occurrence bounds can count these elements";
        let fatal = limits::exceeded("limit.model-size", what, limit, "max-model-size");
        Err(Stop::Fatal(fatal.at(reader.position()).into()))
    }

    /// Opens the current start tag as `child`, and returns what it may hold.
    #[inline(always)]
    pub(super) fn start(&mut self, reader: &Reader<'_>, child: Child) -> Result<Holds, Stop> {
        let work = &mut *self.work;
        let number = work.labels.count(child.label, work.frames.len() + 1);
        let cursor = Cursor { state: child.start, register: 0 };
        work.frames.push(Frame {
            child,
            cursor,
            number,
            mark: work.labels.mark(),
            is_spoilt: false,
            id_owner: 0,
            has_inheritable: false,
        });
        if child.has_plain_start && reader.attribute_count() == 0 {
            if !self.is_observed() {
                return Ok(child.holds);
            }
            if !child.has_default_attributes {
                self.observe_start(reader)?;
                return Ok(child.holds);
            }
        }
        self.start_with_attributes(reader)?;
        Ok(self.frame().child.holds)
    }

    #[inline(never)]
    fn start_with_attributes(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        let is_usual = self.frame().child.has_plain_type
            && self.work.frames.len() > self.observed_depth.max(self.unchecked_depth)
            && reader.prefixed_attributes().next().is_none();
        if !is_usual {
            return self.start_in_full(reader);
        }
        self.check_attributes(reader);
        Ok(())
    }

    #[inline(never)]
    fn start_in_full(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        if self.is_observed() {
            self.observe_start(reader)?;
        }
        let (mut xsi_type, mut xsi_nil) = (None, None);
        for index in reader.prefixed_attributes() {
            let attribute = reader.attribute(index);
            match attribute.local {
                _ if attribute.namespace != XSI_NAMESPACE => {}
                "type" => xsi_type = Some(index),
                "nil" => xsi_nil = Some(index),
                "schemaLocation" | "noNamespaceSchemaLocation" => self.check_hints(reader)?,
                _ => {}
            }
        }
        if self.frame().child.holds == Holds::Unchecked {
            return Ok(());
        }
        if self.look_up_element(reader, xsi_type.is_some())? || !self.settle_type(reader, xsi_type)? {
            self.skipped += 1;
            let child = &mut self.frame_mut().child;
            (child.holds, child.is_watched, child.has_plain_text) = (Holds::Unchecked, false, true);
            return Ok(());
        }
        let is_checked = reader.depth() > self.unchecked_depth;
        let child = &self.frame().child;
        if !child.has_plain_type && is_checked && !self.grammar.schema()[child.ty].assertions.is_empty() {
            self.start_asserted(reader)?;
        }
        if let Some(index) = xsi_nil.filter(|_| is_checked) {
            self.check_nil(reader, index);
        }
        if self.frame().child.is_watched {
            self.watch_start(reader)?;
        }
        if is_checked {
            self.check_attributes(reader);
        }
        self.work.identity.leave_attributes();
        Ok(())
    }

    fn check_hints(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        // An element that a wildcard skips needs no schema. One that is skipped for a fault may.
        let has_fault = self.faults > 0 || !self.work.recoveries.is_empty();
        let is_wanted = reader.depth() > 1 && (self.frame().child.holds != Holds::Unchecked || has_fault);
        let needs_schema = is_wanted && self.settings.on_hints.as_mut().is_some_and(|check| check(reader));
        if needs_schema { Err(Stop::NeedsSchema) } else { Ok(()) }
    }

    /// Applies type alternatives and `xsi:type`, and returns whether the element has a type to be validated against.
    #[inline(always)]
    fn settle_type(&mut self, reader: &Reader<'_>, xsi_type: Option<usize>) -> Result<bool, Stop> {
        let (schema, child) = (self.grammar.schema(), self.frame().child);
        if child.has_plain_type && xsi_type.is_none() {
            return Ok(true);
        }
        if let Some(element) = child.declared.element() {
            if schema[element].is_abstract {
                self.report(reader, Site::Element, |pass| {
                    wording::abstract_element(pass.grammar, reader, element)
                });
                return Ok(false);
            }
            if !schema[element].alternatives.is_empty() && !self.choose_type(reader, element)? {
                return Ok(false);
            }
        }
        if let Some(index) = xsi_type {
            let Some(ty) = self.named_type(reader, index) else { return Ok(false) };
            self.retype(ty);
        } else if child.declared == Declared::Lacking {
            self.report(reader, Site::Element, |pass| pass.undeclared_element(reader));
            return Ok(false);
        }
        let ty = self.frame().child.ty;
        if child.has_local_namesake && (xsi_type.is_some() || child.declared != Declared::Lax) {
            self.check_against_namesake(reader);
        }
        if schema[ty].is_abstract {
            self.report(reader, Site::Element, |pass| wording::abstract_type(pass.grammar, reader, ty));
        }
        Ok(!schema[ty].is_abstract)
    }

    /// Gives the innermost element, which has just started, another type than its declared one.
    pub(super) fn retype(&mut self, ty: TypeId) {
        let child = self.frame().child.of_type(self.grammar, &mut self.work.automata, ty);
        let frame = self.frame_mut();
        (frame.child, frame.cursor.state) = (child, child.start);
    }

    /// cvc-complex-type.5 of XSD 1.1: a wildcard must not give a name a type that contradicts its local declaration.
    #[cold]
    fn check_against_namesake(&mut self, reader: &Reader<'_>) {
        let ([.., parent, frame], schema) = (&self.work.frames[..], self.grammar.schema()) else { return };
        let (ty, name) = (frame.child.ty, self.work.labels.name(frame.child.label));
        let local = name.and_then(|name| self.grammar.locally_declared_type(parent.child.ty, name));
        if let Some(local) = local.filter(|&local| !schema.derives_from(ty, local, Derivations::NONE)) {
            self.report(reader, Site::Element, |pass| {
                let text = format!(
                    "the element {} cannot stand here: a wildcard gives it {}, but its parent declares it with {}",
                    shown(reader.name()),
                    schema.describe_type(ty),
                    schema.describe_type(local)
                );
                let message = Message::error(Id::UnexpectedElement.as_str(), text).rule("cvc-complex-type.5");
                pass.declared_at(message.found(reader.name()))
            });
        }
    }

    /// cvc-elt.4: the type that the `xsi:type` at `index` names, if it may stand for the declared one.
    fn named_type(&mut self, reader: &Reader<'_>, index: usize) -> Option<TypeId> {
        let (schema, child) = (self.grammar.schema(), self.frame().child);
        let value = reader.attribute(index).value.trim_ascii();
        let (prefix, local) = match value.bytes().position(|byte| byte == b':') {
            Some(colon @ 1..) => (&value[..colon], &value[colon + 1..]),
            _ => ("", value),
        };
        let namespace =
            reader.binding_of(prefix).map(|binding| self.work.labels.namespace_of(schema, binding));
        let named =
            namespace.and_then(|namespace| schema.global_type(schema.names.find_in(namespace?, local)?));
        let by_element = child.declared.element().map_or(Derivations::NONE, |element| schema[element].block);
        let blocked = by_element | schema[child.ty].block;
        if let Some(ty) = named.filter(|&ty| schema.derives_from(ty, child.ty, blocked)) {
            return Some(ty);
        }
        self.report(reader, Site::Attribute(index), |pass| {
            let (why, rule) = match (namespace, named) {
                (Some(_), None) if !is_ncname(local) => ("is no qualified name".to_owned(), "cvc-elt.4.1"),
                (None, _) => (format!("has the undeclared prefix {}", shown(prefix)), "cvc-elt.4.1"),
                (Some(_), None) => ("names no type of the schema".to_owned(), "cvc-elt.4.2"),
                (_, Some(ty)) if schema.derives_from(ty, child.ty, Derivations::NONE) => {
                    ("is derived in a way that the schema blocks here".to_owned(), "cvc-elt.4.3")
                }
                _ => ("is not derived from the element's type".to_owned(), "cvc-elt.4.3"),
            };
            let choices = wording::types_for(pass.grammar, reader, child.ty, blocked);
            let slip = near_miss(value, choices.iter().map(String::as_str)).map(str::to_owned);
            let expected = slip.unwrap_or_else(|| wording::one_of(&choices, "no xsi:type"));
            let text = format!("xsi:type '{}' {why}; expected {expected}", shown(value));
            let message = Message::error("xsd.xsi-type", text).rule(rule).found(value).expected(expected);
            wording::placed(schema, message, schema[child.ty].place)
        });
        None
    }

    /// cvc-elt.3
    fn check_nil(&mut self, reader: &Reader<'_>, index: usize) {
        let schema = self.grammar.schema();
        let value = reader.attribute(index).value.trim_ascii();
        let element = self.frame().child.declared.element().map(|element| &schema[element]);
        let is_nil = matches!(value, "true" | "1");
        let fault = match element {
            Some(element) if !element.nillable => Some(("cvc-elt.3.1", "is not nillable: remove xsi:nil")),
            _ if !is_nil && !matches!(value, "false" | "0") => {
                Some(("cvc-datatype-valid", "needs xsi:nil to be true or false"))
            }
            Some(element) if is_nil && element.value.as_ref().is_some_and(|value| value.fixed) => {
                Some(("cvc-elt.3.2.2", "has a fixed value, so it cannot be nil: remove xsi:nil"))
            }
            _ => None,
        };
        if let Some((rule, why)) = fault {
            self.report(reader, Site::Attribute(index), |pass| {
                let message =
                    Message::error("xsd.nil", format!("the element {} {why}", shown(reader.name())));
                pass.declared_at(message.rule(rule).found(value))
            });
        }
        // An element that was meant to be nil is not blamed for being empty as well.
        if fault.is_some() && value.eq_ignore_ascii_case("true") {
            let child = &mut self.frame_mut().child;
            (child.holds, child.has_plain_text) = (Holds::Unchecked, true);
        } else if is_nil && element.is_some() {
            self.frame_mut().child.holds = Holds::Nil;
        }
    }

    /// A piece of the innermost element's text.
    pub(super) fn text(&mut self, reader: &Reader<'_>) -> Result<(), Stop> {
        let (text, child) = (reader.text(), self.frame().child);
        if self.is_observed() {
            self.observe_text(reader, text)?;
        }
        match child.holds {
            Holds::Elements if text.bytes().all(is_space) => {}
            Holds::Elements | Holds::Nothing | Holds::Nil => self.stray_text(reader),
            Holds::Mixed if child.has_plain_text || self.has_children() => {}
            Holds::Value | Holds::Mixed => {
                self.check_value_size(reader, self.work.text.len() + text.len())?;
                self.work.text.push_str(text);
            }
            Holds::AnyValue | Holds::Unchecked => {}
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn check_value_size(&self, reader: &Reader<'_>, size: usize) -> Result<(), Stop> {
        if size > reader.limits().max_value_size { Err(self.value_too_large(reader)) } else { Ok(()) }
    }

    #[cold]
    fn value_too_large(&self, reader: &Reader<'_>) -> Stop {
        let fatal =
            limits::exceeded("limit.value-size", "a value", reader.limits().max_value_size, "max-value-size");
        Stop::Fatal(fatal.at(reader.position_at(reader.depth() - 1)).into())
    }

    #[cold]
    pub(super) fn stray_text(&mut self, reader: &Reader<'_>) {
        if self.frame().child.holds != Holds::Elements {
            return self.stray(reader, Site::Element, "text or white space");
        }
        // Only the first character is the same wherever the input is cut.
        let first = reader.text().trim_ascii_start().chars().take(1).collect::<String>();
        self.stray(reader, Site::Text, &format!("text that starts with '{}'", shown(&first)));
    }

    #[cold]
    fn stray_child(&mut self, reader: &Reader<'_>, label: Label) {
        self.stray(reader, Site::Child(label), &format!("the element {}", shown(reader.name())));
    }

    /// Content of a kind that the innermost element cannot hold, told once for each element.
    fn stray(&mut self, reader: &Reader<'_>, site: Site<'_>, what: &str) {
        if std::mem::replace(&mut self.frame_mut().is_spoilt, true) {
            return;
        }
        let (why, expected, rule) = match self.frame().child.holds {
            Holds::Elements => ("holds only elements", "child elements", "cvc-complex-type.2.3"),
            Holds::Nothing => ("must be empty", "no content", "cvc-complex-type.2.1"),
            Holds::Nil => ("has xsi:nil=\"true\", so it must be empty", "no content", "cvc-elt.3.2.1"),
            _ => ("holds only text", "text", "cvc-type.3.1.2"),
        };
        self.report(reader, site, |pass| {
            let name = shown(reader.name_at(pass.work.frames.len() - 1));
            let message =
                Message::error("xsd.content", format!("found {what} in {name}, which {why}: remove it"));
            pass.declared_at(message.rule(rule).expected(expected))
        });
    }

    /// Closes the innermost element, whose whole text, if it is needed, is `text`.
    #[inline(always)]
    pub(super) fn end(&mut self, reader: &Reader<'_>, text: &str) {
        let Frame { child, cursor, mark, .. } = *self.frame();
        match child.holds {
            Holds::Elements | Holds::Mixed if !self.work.automata.may_end(cursor) => self.end_early(reader),
            Holds::Value if child.has_plain_text => {
                self.check_plain_value(reader, child.ty, text);
            }
            _ => {}
        }
        if !child.has_plain_text || child.is_watched || reader.depth() == 1 {
            self.end_in_full(reader, text);
        }
        if self.is_observed() {
            self.observe_end(reader);
        }
        self.work.labels.leave(mark);
        self.work.frames.pop();
    }

    #[inline(never)]
    fn end_in_full(&mut self, reader: &Reader<'_>, text: &str) {
        let child = self.frame().child;
        if !child.has_plain_text {
            self.check_text(reader, text);
        }
        if child.is_watched {
            self.watch_end(reader);
        }
        if reader.depth() == 1 && self.unchecked_depth == 0 {
            self.check_references();
        }
    }
}
