//! `xs:notation`. It has no component, since only its name matters.

use std::sync::Arc;

use foldhash::HashSet;

use super::Builder;

use crate::datatype::{Assertion, Scope, SimpleType};
use crate::message::{Message, shown};
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::Built;
use crate::xsd::schema::{Content, TypeId};

/// The namespace and the local name of each notation, as a condition on the values of `xs:NOTATION`.
#[derive(Debug)]
struct Declared(HashSet<(String, String)>);

impl Assertion for Declared {
    fn holds(&self, _: &SimpleType, raw: &str, scope: &dyn Scope) -> bool {
        let (prefix, local) = lexical::split_qname(raw.trim_ascii());
        self.0.contains(&(scope.resolve_prefix(prefix).unwrap_or_default().into(), local.into()))
    }

    fn explain(&self, _: &SimpleType, raw: &str, _: &dyn Scope) -> Message {
        let text = format!("'{}' is not a notation that the schema declares", shown(raw.trim_ascii()));
        Message::error("xsd.datatype", text).rule("cvc-datatype-valid.1.2.1").found(raw)
    }
}

impl Builder<'_, '_> {
    pub(super) fn notation(&mut self, item: Item) -> Built<usize> {
        if item.token("public").or(item.token("system")).is_none() {
            let text = "xs:notation needs the attribute 'public' or 'system'";
            self.problems.error(item.place(), "schema.attribute", "s4s-att-must-appear", text);
        }
        Ok(0)
    }

    /// A declaration may have `xs:NOTATION` itself as its type only in XSD 1.1 (enumeration-required-notation).
    /// The type then takes the names of all notations of the schema.
    pub(super) fn check_notation_use(&mut self, item: Item, ty: TypeId) {
        let Some(datatype) = self.schema[ty].datatype().filter(|datatype| datatype.is_bare_notation()) else {
            return;
        };
        if !self.schema.is_1_1() {
            let text = "xs:NOTATION can be used only through a type that enumerates notations";
            self.problems.error(item.place(), "schema.declaration", "enumeration-required-notation", text);
            return;
        }
        if !self.narrowed_notations.insert(ty) {
            return;
        }
        let names = &self.schema.names;
        let notations =
            self.definitions.all.iter().filter(|it| it.space == Space::Notation).map(|it| it.name);
        let declared = Declared(
            notations
                .map(|name| (names.uri(names.namespace(name)).into(), names.local(name).into()))
                .collect(),
        );
        let content = Content::Simple(datatype.with_assertions(vec![Arc::new(declared)]));
        self.schema.types[ty.index()].content = content;
    }
}
