//! The attributes of an element (cvc-complex-type.3 to 5, cvc-attribute).

use smallvec::SmallVec;

use super::report::Site;
use super::value::{Given, Value};
use super::{Pass, wording};
use crate::message::{Message, near_miss, shown};
use crate::xml::{Attribute, Reader};
use crate::xsd::grammar::{AttributeRule, AttributeTable};
use crate::xsd::schema::{self, NameId, ProcessContents, TypeId, Wildcard, XSI_NAMESPACE};

const XSI_ATTRIBUTES: [&str; 4] = ["type", "nil", "schemaLocation", "noNamespaceSchemaLocation"];

/// What the attributes that the type does not declare leave to be settled after the rest.
#[derive(Default)]
struct Others {
    /// The declared attributes that wrong ones seem meant to be. They are not reported as missing too.
    meant: SmallVec<[NameId; 2]>,
    has_id: bool,
}

impl<'g> Pass<'g, '_, '_> {
    #[inline(always)]
    pub(super) fn check_attributes(&mut self, reader: &Reader<'_>) {
        let table = self.grammar.attributes(self.frame().child.ty);
        let is_asked = self.work.identity.wants_attributes();
        let (mut required, mut others) = (0, Others::default());
        let mut check = |pass: &mut Self, index, rule: &AttributeRule, value| {
            required += usize::from(rule.is_required);
            if !rule.is_plain || is_asked || !rule.datatype.accepts(value, reader) {
                pass.check_attribute(reader, index, &rule.declaration);
            }
        };
        let matched = reader.matched_attributes(&table.expected);
        let rest = matched.len()..reader.attribute_count();
        for (index, (place, value)) in matched.enumerate() {
            check(self, index, &table.rules[place], value);
        }
        for index in rest {
            let attribute = reader.attribute(index);
            match table.find(attribute.namespace, attribute.local) {
                Some(rule) => check(self, index, rule, attribute.value),
                None => self.check_other_attribute(reader, index, table, &mut others),
            }
        }
        if required < table.required
            || is_asked
            || table.has_active_defaults
            || (table.has_defaults && self.is_observed())
        {
            self.check_absent(reader, table, &others);
        }
    }

    #[inline(never)]
    fn check_attribute(&mut self, reader: &Reader<'_>, index: usize, declaration: &schema::Attribute) {
        let Some(datatype) = self.grammar.schema()[declaration.ty].datatype() else { return };
        let attribute = reader.attribute(index);
        let value = Value { text: attribute.value, datatype, scope: reader };
        if declaration.is_inheritable {
            self.pass_on(attribute.namespace, attribute.name, attribute.value);
        }
        let fixed = declaration.value.as_deref().filter(|constraint| constraint.fixed);
        if self.check_value(reader, Site::Attribute(index), value, fixed, declaration.place) {
            self.offer_attribute(attribute.namespace, attribute.local, value);
        }
    }

    #[inline(never)]
    fn check_other_attribute(
        &mut self,
        reader: &Reader<'_>,
        index: usize,
        table: &AttributeTable,
        others: &mut Others,
    ) {
        let (schema, attribute) = (self.grammar.schema(), reader.attribute(index));
        let is_built_in = attribute.namespace == XSI_NAMESPACE && XSI_ATTRIBUTES.contains(&attribute.local);
        if is_built_in && !self.work.identity.wants_attributes() {
            return;
        }
        let namespace = schema.names.find_namespace(attribute.namespace);
        let wildcard = schema[self.frame().child.ty].attribute_wildcard.map(|wildcard| &schema[wildcard]);
        let name = namespace.and_then(|id| schema.names.find_in(id, attribute.local));
        let global = name.and_then(|name| schema.global_attribute(name));
        let allows = |wildcard: &&Wildcard| {
            wildcard.allows(namespace) && !name.is_some_and(|name| wildcard.excludes(name, global.is_some()))
        };
        let process = match wildcard.filter(allows) {
            _ if is_built_in => ProcessContents::Lax,
            Some(wildcard) => wildcard.process,
            None => return self.not_allowed(reader, index, table, others),
        };

        if global.is_none() && process != ProcessContents::Skip {
            self.look_up_attribute(reader, attribute, process == ProcessContents::Lax);
        }
        match (process, global.map(|global| &schema[global])) {
            (ProcessContents::Strict, None) => self.report(reader, Site::Attribute(index), |pass| {
                let (name, namespace) = (shown(attribute.name), wording::namespace(attribute.namespace));
                let text = format!("the schema does not declare the attribute {name} in {namespace}, and takes only declared ones here");
                pass.declared_at(Message::error("xsd.unexpected-attribute", text).rule("cvc-complex-type.3.2.2").found(attribute.name))
            }),
            (_, None) if is_built_in => {
                if let Some(datatype) = schema[TypeId::ANY_SIMPLE_TYPE].datatype() {
                    let value = Value { text: attribute.value, datatype, scope: reader };
                    self.offer_attribute(attribute.namespace, attribute.local, value);
                }
            }
            // Without a declaration it has no typed value, so it fills no field of a key.
            (ProcessContents::Skip, _) | (_, None) => {}
            (_, Some(declaration)) => {
                if !schema.is_1_1() && schema[declaration.ty].datatype().is_some_and(|datatype| datatype.is_id()) {
                    self.check_one_id(reader, index, table, others);
                }
                self.check_attribute(reader, index, declaration);
            }
        }
    }

    /// cvc-complex-type.5 of XSD 1.0: a wildcard must not give an element a second ID.
    fn check_one_id(
        &mut self,
        reader: &Reader<'_>,
        index: usize,
        table: &AttributeTable,
        others: &mut Others,
    ) {
        if std::mem::replace(&mut others.has_id, true) || table.rules.iter().any(|rule| rule.datatype.is_id())
        {
            self.report(reader, Site::Attribute(index), |pass| {
                let name = reader.attribute(index).name;
                let text = format!(
                    "the attribute {} is an ID, but the element has a place for one already",
                    shown(name)
                );
                pass.declared_at(
                    Message::error("xsd.unexpected-attribute", text).rule("cvc-complex-type.5").found(name),
                )
            });
        }
    }

    #[cold]
    fn not_allowed(
        &mut self,
        reader: &Reader<'_>,
        index: usize,
        table: &AttributeTable,
        others: &mut Others,
    ) {
        let attribute = reader.attribute(index);
        let free: Vec<_> = if self.is_heard() { absent(reader, table).collect() } else { Vec::new() };
        let slip = near_miss(attribute.local, free.iter().map(|rule| &*rule.local));
        let meant = slip.and_then(|slip| free.iter().find(|rule| &*rule.local == slip));
        others.meant.extend(meant.map(|rule| rule.declaration.name));
        self.report(reader, Site::Attribute(index), |pass| {
            let message = pass.explain_not_allowed(reader, attribute, meant.copied(), &free);
            pass.declared_at(message.rule("cvc-complex-type.3.2.1").found(attribute.name))
        });
    }

    fn explain_not_allowed(
        &self,
        reader: &Reader<'_>,
        attribute: Attribute<'_>,
        meant: Option<&AttributeRule>,
        free: &[&AttributeRule],
    ) -> Message {
        let schema = self.grammar.schema();
        let spelled = |rule: &AttributeRule| wording::spelling(schema, reader, rule.declaration.name, true);
        if let Some(rule) = meant.filter(|rule| &*rule.local == attribute.local) {
            let text = wording::wrong_namespace(attribute.name, attribute.namespace, &rule.namespace);
            return Message::error("xsd.namespace", format!("the attribute {text}")).expected(spelled(rule));
        }
        if let Some(message) = self.mistaken_kind(reader, attribute).filter(|_| meant.is_none()) {
            return message;
        }
        let wildcard = schema[self.frame().child.ty].attribute_wildcard;
        let mut choices: Vec<_> = free.iter().map(|rule| spelled(rule)).collect();
        choices.extend(wildcard.map(|wildcard| wording::wildcard(schema, &schema[wildcard], "attribute")));
        let expected = meant.map_or_else(|| wording::one_of(&choices, "no further attribute"), spelled);
        let advice = if meant.is_some() {
            format!("did you mean {expected}?")
        } else {
            format!("expected {expected}")
        };
        let text =
            format!("{} cannot have the attribute {}; {advice}", shown(reader.name()), shown(attribute.name));
        Message::error("xsd.unexpected-attribute", text).expected(expected)
    }

    /// For an attribute that seems meant as one of `xsi:`, or that the schema has as a child element.
    fn mistaken_kind(&self, reader: &Reader<'_>, attribute: Attribute<'_>) -> Option<Message> {
        let (schema, Attribute { name, namespace, local, .. }) = (self.grammar.schema(), attribute);
        // A bare `type` is more likely the document's own.
        if XSI_ATTRIBUTES.contains(&local) && (local != "type" || namespace.contains("XMLSchema")) {
            let text = format!("the attribute {}", wording::wrong_namespace(name, namespace, XSI_NAMESPACE));
            return Some(Message::error("xsd.namespace", text).expected(format!("xsi:{local}")));
        }
        let (advice, expected) = if namespace == XSI_NAMESPACE {
            let slip = if local == "null" { "nil" } else { near_miss(local, XSI_ATTRIBUTES)? };
            (format!("did you mean xsi:{slip}?"), format!("xsi:{slip}"))
        } else {
            let model = self.grammar.model(self.frame().child.ty);
            let mut children = model.leaves().flat_map(|leaf| self.names_of(self.frame().child.ty, leaf));
            let child = children.find(|&child| schema.names.local(child) == local)?;
            let expected = format!("the child element {}", wording::spelling(schema, reader, child, false));
            (format!("write it as {expected}"), expected)
        };
        let text = format!("{} cannot have the attribute {}; {advice}", shown(reader.name()), shown(name));
        Some(Message::error("xsd.unexpected-attribute", text).expected(expected))
    }

    /// The declared attributes that the tag lacks: required ones, and those with a value from the schema.
    #[inline(never)]
    fn check_absent(&mut self, reader: &Reader<'_>, table: &'g AttributeTable, others: &Others) {
        let schema = self.grammar.schema();
        for rule in absent(reader, table) {
            if rule.is_required && !others.meant.contains(&rule.declaration.name) {
                let name = wording::spelling(schema, reader, rule.declaration.name, true);
                self.report(reader, Site::Absent(&name), |_| {
                    let text = format!("{} lacks the required attribute {name}", shown(reader.name()));
                    let message = Message::error("xsd.missing-attribute", text).rule("cvc-complex-type.4");
                    wording::placed(schema, message.expected(&name), rule.declaration.place)
                });
            } else if let Some(default) = rule.declaration.value.as_deref().filter(|_| !rule.is_required) {
                self.observe_default_attribute(reader, rule, default);
                if rule.declaration.is_inheritable {
                    self.pass_on(&rule.namespace, &wording::attribute_name(reader, rule), &default.lexical);
                }
                let value = Value {
                    text: &default.lexical,
                    datatype: &rule.datatype,
                    scope: &Given(default, reader),
                };
                if schema.is_1_1() && rule.datatype.may_name_entities() {
                    self.check_value(reader, Site::Absent(&rule.local), value, None, rule.declaration.place);
                } else if rule.datatype.may_hold_ids() {
                    self.note_ids(reader, Site::Absent(&rule.local), value);
                }
                self.offer_attribute(&rule.namespace, &rule.local, value);
            }
        }
    }
}

fn absent<'t>(
    reader: &Reader<'_>,
    table: &'t AttributeTable,
) -> impl Iterator<Item = &'t AttributeRule> + use<'t> {
    let mut is_present: SmallVec<[bool; 64]> = smallvec::smallvec![false; table.rules.len()];
    for attribute in reader.attributes() {
        if let Some(index) = table.position(attribute.namespace, attribute.local) {
            is_present[index] = true;
        }
    }
    table.rules.iter().zip(is_present).filter(|&(_, is_present)| !is_present).map(|(rule, _)| rule)
}
