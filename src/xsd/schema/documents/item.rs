//! An element of a schema document, as the later steps read it.

use super::{Source, lexical, place};
use crate::xml::Node;
use crate::xsd::schema::{Derivations, NamespaceId, Place};

/// The syntax check has reported the values that are invalid, so the accessors take those as absent.
#[derive(Clone, Copy)]
pub struct Item<'d> {
    pub source: &'d Source,
    pub node: Node<'d>,
    /// The target namespace in force, which a file without one takes from the file that includes it.
    pub target: NamespaceId,
}

impl<'d> Item<'d> {
    /// The local name, such as `element`.
    pub fn kind(self) -> &'d str {
        self.node.local()
    }

    pub fn place(self) -> Place {
        if self.source.is_built_in() { Place::BUILT_IN } else { place(self.source.file, self.node) }
    }

    /// The children, without annotations and without what is excluded or has no place.
    pub fn children(self) -> impl Iterator<Item = Item<'d>> {
        self.node
            .children()
            .filter(move |child| child.local() != "annotation" && !self.source.ignored.contains(&child.id()))
            .map(move |node| Item { node, ..self })
    }

    pub fn child(self, kinds: &[&str]) -> Option<Item<'d>> {
        self.children().find(|child| kinds.contains(&child.kind()))
    }

    /// An attribute's value without the white space around it.
    pub fn token(self, name: &str) -> Option<&'d str> {
        self.node.attribute(name).map(str::trim_ascii)
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.token(name).and_then(lexical::boolean)
    }

    pub fn block(self) -> Derivations {
        self.token("block").and_then(lexical::methods).unwrap_or(self.source.block_default)
    }

    pub fn finals(self) -> Derivations {
        self.token("final").and_then(lexical::methods).unwrap_or(self.source.final_default)
    }

    /// The namespace of a local element or attribute declaration.
    pub fn local_namespace(self, qualified_by_default: bool) -> NamespaceId {
        let qualified = self.token("form").map_or(qualified_by_default, |form| form == "qualified");
        if qualified { self.target } else { NamespaceId::NONE }
    }
}
