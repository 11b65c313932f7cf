//! The types that validation gives the nodes of a tree, as XPath asks for them.

use crate::message::shown;
use crate::xml::dom::{Kind, Node};
use crate::xpath::{self, Atomic, Types};
use crate::xsd::grammar::Grammar;
use crate::xsd::schema::{Content, Derivations, NamespaceId, ProcessContents, TypeId, typed_value};

#[derive(Clone, Copy)]
pub struct Annotation {
    pub ty: TypeId,
    pub is_nil: bool,
}

pub struct Annotations<'a> {
    pub grammar: &'a Grammar,
    /// By element; `None` for one that is skipped. Empty for a tree that has not been validated at all.
    pub elements: &'a [Option<Annotation>],
}

impl Annotations<'_> {
    fn of_element(&self, element: Node<'_>) -> Option<Annotation> {
        *self.elements.get(element.id.element_index())?
    }

    /// The element under test has no type yet, since its assertions decide whether it is valid.
    fn type_of(&self, node: Node<'_>) -> Option<TypeId> {
        let ty = self.of_element(node)?.ty;
        if node.kind() == Kind::Element {
            return (node != node.dom.root()).then_some(ty);
        }
        let (schema, name) = (self.grammar.schema(), node.name());
        if let Some(rule) = self.grammar.attributes(ty).find(name.namespace, name.local) {
            return Some(rule.declaration.ty);
        }
        schema[ty]
            .attribute_wildcard
            .filter(|&wildcard| schema[wildcard].process != ProcessContents::Skip)?;
        Some(schema[schema.global_attribute(schema.names.find(name.namespace, name.local)?)?].ty)
    }

    /// The value of an element with simple content, unless it is nil.
    pub fn simple_value<'a>(&self, element: Node<'a>) -> Option<xpath::Result<Vec<Atomic<'a>>>> {
        let annotation = self.of_element(element).filter(|annotation| !annotation.is_nil)?;
        Some(typed_value(self.grammar.schema()[annotation.ty].datatype()?, element.string(), &element))
    }
}

impl Types for Annotations<'_> {
    fn typed_value<'a>(&self, node: Node<'a>) -> xpath::Result<Option<Vec<Atomic<'a>>>> {
        let Some(ty) = self.type_of(node) else { return Ok(None) };
        match &self.grammar.schema()[ty].content {
            _ if node.kind() == Kind::Element && self.is_nilled(node) => Ok(Some(Vec::new())),
            Content::Simple(datatype) => {
                let scope = if node.kind() == Kind::Element { node } else { node.parent().unwrap_or(node) };
                typed_value(datatype, node.string(), &scope).map(Some)
            }
            Content::Empty => Ok(Some(Vec::new())),
            Content::Elements { mixed: true, .. } => Ok(None),
            Content::Elements { .. } => Err(xpath::Error::new(
                "FOTY0012",
                format!("{} holds only elements, so it has no value", shown(node.name().written)),
            )),
        }
    }

    fn has_type(&self, node: Node<'_>, local: &str) -> bool {
        let schema = self.grammar.schema();
        match self.type_of(node) {
            Some(ty) => {
                let base =
                    schema.names.find_in(NamespaceId::XSD, local).and_then(|name| schema.global_type(name));
                base.is_some_and(|base| schema.derives_from(ty, base, Derivations::NONE))
            }
            None if node.kind() == Kind::Element => {
                local == "anyType" || (local == "untyped" && self.elements.is_empty())
            }
            None => matches!(local, "untypedAtomic" | "anyAtomicType" | "anySimpleType" | "anyType"),
        }
    }

    fn is_nilled(&self, element: Node<'_>) -> bool {
        element != element.dom.root() && self.of_element(element).is_some_and(|annotation| annotation.is_nil)
    }
}
